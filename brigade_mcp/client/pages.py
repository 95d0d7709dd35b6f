"""Reading the lists that a relay sends page by page."""

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Members
from brigade_mcp.wire.channels import Channels, ChannelsQuery
from brigade_mcp.wire.edits import Claims, ClaimsQuery
from brigade_mcp.wire.messages import HeldQuery, History, HistoryQuery, InboxQuery, Mail
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import AsSession


async def read_inbox(client: RelayClient, session: AsSession) -> list[Mail]:
    page = await client.call(api.INBOX, InboxQuery(**session.model_dump()))
    mail = list(page.messages)
    while page.next:
        page = await client.call(api.INBOX, InboxQuery(**session.model_dump(), after=page.next))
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


async def read_channels(client: RelayClient) -> Channels:
    page = await client.call(api.CHANNELS, ChannelsQuery())
    channels = list(page.channels)
    while page.next:
        page = await client.call(api.CHANNELS, ChannelsQuery(after=page.next))
        channels.extend(page.channels)
    return Channels(channels=channels, hidden=page.hidden)


async def read_claims(client: RelayClient, repo_key: str | None) -> Claims:
    page = await client.call(api.CLAIMS, ClaimsQuery(repo_key=repo_key))
    claims = list(page.claims)
    while page.next:
        page = await client.call(api.CLAIMS, ClaimsQuery(repo_key=repo_key, after=page.next))
        claims.extend(page.claims)
    return Claims(claims=claims, hidden=page.hidden)


async def read_members(client: RelayClient, *, attended: bool) -> Members:
    """The members. An alias is its owner's text, so hold, refuse and mute keep it from a model."""
    found = await client.call(api.MEMBERS, Empty())
    if attended or not any(each.aliases for each in found.members):
        return found
    me = await client.call(api.ME, Empty())
    for each in found.members:
        is_screened = me.inbound != "accept" or each.member in me.muted
        if is_screened and each.member != me.member:
            each.aliases = []
    return found
