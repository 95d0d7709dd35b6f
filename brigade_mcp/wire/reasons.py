"""Why mail has not arrived, or a session cannot answer, in words for the sender.

A session reports only a code, and the relay picks the words. So a reason never carries a
teammate's text, and it names no particular coding agent.
"""

# The recipient's own choices.
HELD = "the recipient holds incoming mail for review"
REFUSED = "the recipient does not accept this mail"
DISCARDED = "the recipient discarded it after holding it for review"

# Mail that can never be read.
REMOVED = "they are no longer in the team"
EXPIRED = "nobody read it in time"
TASK_MOVED_ON = "the task moved on before the recipient was given this"
SEND_ONLY = "the recipient is a bot that can only send"

POSTED = "given to the recipient's coding agent, which has not confirmed it"

# Mail that is still `accepted`, where no session has reported an obstacle.
NO_SESSION = "the recipient has no session online; it waits for their next one"
NO_SESSION_IN_REPOSITORY = (
    "no session in that repository can take it now; it waits for the next that opens there"
)
MEMBER_NOT_IN_REPOSITORY = (
    "the recipient has no session in that repository; it waits a while for one, "
    "and then goes to any of theirs"
)
UPGRADE = "the recipient's Brigade is too old to show it; it waits until they upgrade"
UPGRADE_TERMINAL = (
    "it waits at the recipient's terminal until they run `brigade inbox`; "
    "if their Brigade is old, they must upgrade first"
)
OFFLINE = "that session is offline; it waits until the session comes back"
OFFLINE_IN_REPOSITORY = "that session is offline; it waits for the next one in the repository"
FOR_PERSON = "it waits for the person to read it with `brigade inbox`, or in the web app"
AT_TERMINAL = (
    "it waits at the recipient's terminal until they run `brigade inbox`, or read it in the web app"
)
ONLY_A_BROWSER = "the recipient has only a browser; it waits until they read it in the web app"
NOTE = "it is a note, which waits for that session's next turn"
NOT_PUSHED = "that session gets mail only when it reads its inbox"
NOT_WOKEN = "that session cannot be woken; it gets mail at its next prompt or tool call"
BUSY = "that session is in the middle of a turn, and has not taken it yet"
NOT_TAKEN = "that session is online, but has not taken it yet"

_BLOCKED = {
    "approval": "waiting for its user's approval",
    "quota": "out of quota",
    "mode": "in a mode that cannot reply",
    "intake": "over its intake limit",
}
_BLOCKED_OTHERWISE = "unable to answer now"

_HOST_DID_NOT_TAKE = "the recipient's coding agent did not take it; it is still in their inbox"
_OBSTACLES = {
    "request_full": "that session's next model request is full; it goes in with a later one",
    "hourly_limit": (
        "that session has taken its hourly limit of mail; it waits for a prompt, or for room"
    ),
    "too_long": "it is too long to be pushed; it waits until that session reads its inbox",
    "unconfirmed": _HOST_DID_NOT_TAKE,
    "host_setting": (
        "a setting of the recipient's coding agent keeps it out; it is still in their inbox"
    ),
}


def blocked(code: str | None) -> str | None:
    """Words that complete "The session is …". A newer session's unknown code gets general ones."""
    if code is None:
        return None
    return _BLOCKED.get(code, _BLOCKED_OTHERWISE)


def acknowledged(status: str, obstacle: str | None) -> str:
    """The reason for mail that a session reports as `posted`, `held` or `waiting`."""
    if status == "posted":
        return POSTED
    if obstacle in _OBSTACLES:
        return _OBSTACLES[obstacle]
    if status == "held":
        return _HOST_DID_NOT_TAKE
    return NOT_TAKEN
