"""Every limit of the relay, with its default. Each is a flag of `brigade serve` and a `BRIGADE_…` variable."""

from dataclasses import dataclass, field

DAY = 86_400


def _limit(default: int, meaning: str) -> int:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_bytes: int = _limit(32 * 1024, "Bytes of UTF-8 in a message body.")
    summary_chars: int = _limit(
        200, "Characters in a summary, a status line, a repository's or a branch's name."
    )
    name_chars: int = _limit(64, "Characters in the name of a team, member or session.")
    session_sends_per_minute: int = _limit(60, "Sends a minute from one session.")
    member_sends_per_minute: int = _limit(240, "Sends a minute from one member.")
    backlog_per_sender: int = _limit(
        200, "Unacknowledged messages from one session to one recipient."
    )
    backlog_per_recipient: int = _limit(1000, "Unacknowledged messages to one recipient.")
    automatic_replies: int = _limit(
        32, "Replies back and forth with no human prompt on either side."
    )
    identical_per_minute: int = _limit(3, "Identical messages a minute to one recipient.")
    sessions_per_member: int = _limit(100, "Online sessions of one member.")
    streams_per_member: int = _limit(120, "Open event streams of one member.")
    failed_logins_per_minute: int = _limit(
        20, "Failed joins and logins a minute from one address, on each node."
    )
    lease_seconds: int = _limit(90, "How long a silent session counts as online.")
    heartbeat_seconds: int = _limit(
        30, "How often a session renews its lease; at most a third of the lease."
    )
    retention_seconds: int = _limit(
        30 * DAY, "How long unread mail waits, and how long history is kept after that."
    )
    invite_seconds: int = _limit(7 * DAY, "How long an invite lasts, unless it says otherwise.")

    @property
    def request_bytes(self) -> int:
        """Room for the largest body with every byte escaped, or for a full acknowledgement."""
        return 6 * self.body_bytes + 64 * 1024

    @property
    def heartbeat(self) -> float:
        return min(self.heartbeat_seconds, self.lease_seconds / 3)
