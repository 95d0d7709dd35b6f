"""Reading the lists that a relay sends page by page."""

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.messages import HeldQuery, History, HistoryQuery, InboxQuery, Mail


async def read_inbox(client: RelayClient, session_id: str) -> list[Mail]:
    page = await client.call(api.INBOX, InboxQuery(session_id=session_id))
    mail = list(page.messages)
    while page.next:
        page = await client.call(api.INBOX, InboxQuery(session_id=session_id, after=page.next))
        mail.extend(page.messages)
    return mail


async def read_held(client: RelayClient) -> list[Mail]:
    page = await client.call(api.HELD, HeldQuery())
    mail = list(page.messages)
    while page.next:
        page = await client.call(api.HELD, HeldQuery(after=page.next))
        mail.extend(page.messages)
    return mail


async def count_held(client: RelayClient) -> int:
    page = await client.call(api.HELD, HeldQuery())
    return len(page.messages) + page.left


async def read_history(client: RelayClient, query: HistoryQuery) -> History:
    """Up to `query.limit` messages, which take several pages if they are large."""
    page = await client.call(api.HISTORY, query)
    records = list(page.messages)
    while page.more and page.messages and len(records) < query.limit:
        older = {"before": records[0].message_id, "limit": query.limit - len(records)}
        page = await client.call(api.HISTORY, query.model_copy(update=older))
        records = page.messages + records
    return History(messages=records, more=page.more)
