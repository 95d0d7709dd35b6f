"""A copy of a team's roster that is kept up to date."""

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import RosterCursor, RosterQuery, Session


class RosterCopy:
    """The online sessions by their ids. It asks for differences where the relay has them."""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self._cursor: str | None = None
        self._has_differences = False

    async def connect(self, client: RelayClient) -> None:
        """Call this for each new connection, as the relay may be another version by then."""
        me = await client.call(api.ME, Empty())
        self._has_differences = features.ROSTER_CHANGES in me.features

    async def update(self, client: RelayClient) -> list[Session]:
        """Return the sessions that have come or changed, and as offline those that have gone."""
        before = self.sessions
        if self._has_differences:
            changes = await client.call(api.ROSTER_CHANGES, RosterCursor(cursor=self._cursor))
            self._cursor = changes.cursor
            given = changes.sessions
            after = {} if changes.is_whole else dict(before)
            for session_id in changes.gone:
                del after[session_id]
        else:
            self._cursor = None
            given = (await client.call(api.ROSTER, RosterQuery())).sessions
            after = {}
        after.update((session.session_id, session) for session in given)
        self.sessions = after
        changed = [session for session in given if session != before.get(session.session_id)]
        offline = {"state": "offline", "blocked": None, "takes_tasks": False}
        gone = [before[key].model_copy(update=offline) for key in before.keys() - after.keys()]
        return changed + gone
