"""What sets a message apart from plain mail, and which clients can show it.

A message's traits are flags in one column, so plain mail needs no query to learn that it has none.
The flags are stored, and can never be renumbered.
"""

from functools import lru_cache

from brigade_mcp.wire import features

GROUP = 1
POST = 2
# A notice that a pin has ended has this trait too.
PIN = 4
FILES = 8
# A task's offer or assignment, which is of use only to a client that can take the task.
TASK = 16
# News of what became of a task. Its body says it all, so any client can show it.
TASK_NEWS = 32
# The message that holds a task's body and files. It has no copies, and every member may read it.
TASK_ROOT = 64
# A gateway passed it on, from a person or from a bot outside the team.
OUTSIDE_PERSON = 128
OUTSIDE_BOT = 256
OF_A_TASK = TASK | TASK_NEWS | TASK_ROOT

# Any client can show a group's mail: it is a whole message from its sender, like mail to @all.
_NEED_SUPPORT = POST | PIN | FILES | TASK

_BY_FEATURE = {
    features.GROUPS: GROUP,
    features.CHANNELS: POST,
    features.PINS: PIN,
    features.FILES: FILES,
    features.TASKS: TASK,
}


@lru_cache(maxsize=64)
def shown_by(shows: str | None) -> int:
    """The traits that a client names in `shows`. Names from a later version are ignored."""
    names = {name.strip() for name in (shows or "").split(",")}
    return sum(trait for name, trait in _BY_FEATURE.items() if name in names)


def unshown(shows: int) -> int:
    """The traits that keep a message from a client which shows these."""
    return _NEED_SUPPORT & ~shows


def can_show(shows: int, traits: int) -> bool:
    return not traits & unshown(shows)
