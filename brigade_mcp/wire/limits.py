"""Every limit of the relay, with its default.

Each is a flag of `brigade serve` and a `BRIGADE_…` variable.
"""

from dataclasses import dataclass, field

MINUTE = 60
HOUR = 3600
DAY = 86_400

# The seconds by which two nodes' clocks may differ. A stored time further ahead is not believed.
CLOCK_SKEW = 5


def _limit(default: int, meaning: str) -> int:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits of one relay. The limit itself passes, and one more is refused."""

    body_bytes: int = _limit(32 * 1024, "Bytes of UTF-8 in a message body.")
    summary_chars: int = _limit(
        200, "Characters in a summary, a status line, a repository's or a branch's name."
    )
    name_chars: int = _limit(64, "Characters in the name of a team, member or session.")
    header_bytes: int = _limit(64 * 1024, "Bytes in a request's first line and headers.")
    request_seconds: int = _limit(
        20, "How long a client may take to send those, or may pause in a body."
    )
    drain_seconds: int = _limit(60, "How long a client may leave a reply or a stream unread.")
    page_bytes: int = _limit(
        1024 * 1024, "Bytes of mail in one page of an inbox, of held mail or of history."
    )
    event_bytes: int = _limit(64 * 1024, "Bytes of mail in one event of a stream.")
    session_sends_per_minute: int = _limit(60, "Sends a minute from one session.")
    member_sends_per_minute: int = _limit(240, "Sends a minute from one member.")
    backlog_per_sender: int = _limit(
        200, "Unacknowledged messages from one session to one recipient."
    )
    backlog_per_recipient: int = _limit(1000, "Unacknowledged messages to one recipient.")
    automatic_replies: int = _limit(
        32, "Replies back and forth with no human prompt on either side."
    )
    loop_pause_seconds: int = _limit(
        HOUR, "The pause after which the count of automatic replies starts again."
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
    stuck_seconds: int = _limit(
        MINUTE, "How long mail waits before it counts as stuck, and is given a reason."
    )
    retention_seconds: int = _limit(
        30 * DAY, "How long unread mail waits, and how long history is kept after that."
    )
    repository_wait_seconds: int = _limit(
        HOUR, "How long mail to @member/REPO waits for their session in that repository."
    )
    group_members: int = _limit(20, "Members that one group address may name.")
    file_bytes: int = _limit(25 * 1024**2, "Bytes in one file.")
    files_per_message: int = _limit(10, "Files that one message may carry.")
    team_file_bytes: int = _limit(2 * 1024**3, "Bytes in all of a team's files.")
    channels_per_team: int = _limit(1000, "Channels in one team.")
    unread_posts: int = _limit(5, "Posts of one channel that wait for someone who is away.")
    post_retention_seconds: int = _limit(365 * DAY, "How long a channel's posts are kept.")
    pins_per_scope: int = _limit(10, "Pins in force in #general, or in one repository.")
    pin_chars: int = _limit(1000, "Characters in a pin.")
    pin_seconds: int = _limit(30 * DAY, "How long a pin may be in force.")
    unfinished_tasks: int = _limit(2000, "Open and taken tasks in one team.")
    task_dependencies: int = _limit(20, "Tasks that one task may wait for.")
    takes_per_task: int = _limit(20, "Times that one member may take one task.")
    task_offer_seconds: int = _limit(2 * MINUTE, "How long a session has to take an offered task.")
    task_absence_seconds: int = _limit(
        DAY, "How long a task's session may be offline before the task counts as abandoned."
    )
    task_retention_seconds: int = _limit(365 * DAY, "How long finished tasks are kept.")
    claim_seconds: int = _limit(
        2 * HOUR, "The life of a claim or a shared edit, renewed while its session works."
    )
    paths_per_session: int = _limit(2000, "Paths that one session may share, and may claim.")
    aliases_per_member: int = _limit(20, "Aliases of one member.")
    invite_seconds: int = _limit(7 * DAY, "How long an invite lasts, unless it says otherwise.")

    @property
    def request_bytes(self) -> int:
        """Room for the largest body with every byte escaped, or for a full acknowledgement."""
        return 6 * self.body_bytes + 64 * 1024

    @property
    def heartbeat(self) -> float:
        """The seconds between two renewals of a lease."""
        return min(self.heartbeat_seconds, self.lease_seconds / 3)
