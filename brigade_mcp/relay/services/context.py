"""Who is calling, as every rule is told."""

from typing import NamedTuple

from brigade_mcp.wire.limits import Limits


class Caller(NamedTuple):
    """The member and token behind a request, with the limits of the relay that it reached."""

    team_id: str
    member_id: str
    member: str
    role: str
    token_id: str
    send_only: bool
    last_used_at: float | None
    version: str | None
    limits: Limits
    is_browser: bool = False
    gateway: str | None = None
