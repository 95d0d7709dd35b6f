"""Members and sessions that use the task board through the relay's rules, without HTTP."""

from dataclasses import dataclass

from brigade_mcp.relay.services import leases, retention, task_absence, task_offers, task_retention
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import new_key, terminal_id
from tests.channels import people
from tests.files.helpers import FileTeam

OLD_CLIENT = "channels,files,groups,pins"

_CHORES = [
    (task_offers.teams_with_stale_offers, task_offers.move_on),
    (leases.teams_with_lapses, leases.lapse),
    (task_absence.teams_with_lost_holders, task_absence.check_holders),
]


@dataclass
class Clock:
    """How many seconds the relay's time is ahead of the real one."""

    ahead: float = 0


class Office:
    """A team of alice, its admin, bob and carol. Each keyword is a limit."""

    def __init__(self, store, clock, **limits):
        self.clock = clock
        self.team = FileTeam(store, f"team{new_key()}", **limits)
        self.alice = Member(self.team, self.team.alice)
        self.bob = Member(self.team, self.team.bob)
        self.carol = Member(self.team, self.team.carol)

    def add_bot(self, name, **fields):
        return Member(self.team, self.team.add_bot(name, **fields))

    def add_device(self, member):
        return Member(self.team, self.team.add_device(member.caller))

    def wait(self, seconds, *online):
        """Let time pass while these sessions stay online, and then do a node's chores."""
        self.clock.ahead += seconds
        for session in online:
            session.report()
        for find, step in _CHORES:
            if self.team.id in self.team.write(find, self.team.limits):
                self._finish(step)

    def sweep(self, seconds):
        """Let time pass, and then forget what is old."""
        team = self.team
        self.wait(seconds)
        self._finish(retention.expire)
        self._finish(task_retention.forget)
        after = 0
        while after is not None:
            old, after = team.write(retention.old_messages, team.limits, after)
            if team.id in old:
                team.write(retention.forget_messages, team.limits, old[team.id])
        self._finish(retention.forget_sessions)

    def _finish(self, step):
        while self.team.write(step, self.team.limits, self.team.id):
            pass


class _AtTheBoard:
    """What both a terminal and a session can do to a task."""

    def add(self, title=None, **fields):
        return self._act(api.ADD_TASK, title=title or new_key(), **fields)

    def take(self, task, **fields):
        return self._act(api.TAKE_TASK, task_id=task.task_id, **fields)

    def release(self, task, text="", **fields):
        return self._act(api.RELEASE_TASK, task_id=task.task_id, text=text, **fields)

    def finish(self, task, text="", **fields):
        return self._act(api.FINISH_TASK, task_id=task.task_id, text=text, **fields)

    def fail(self, task, text="It cannot be done.", **fields):
        return self._act(api.FAIL_TASK, task_id=task.task_id, text=text, **fields)

    def assign(self, task, to, **fields):
        return self._act(api.ASSIGN_TASK, task_id=task.task_id, to=to, **fields)

    def withdraw(self, task, text="", **fields):
        return self._act(api.CLOSE_TASK, task_id=task.task_id, text=text, **fields)

    def do(self, task, text=""):
        self.take(task)
        return self.finish(task, text)

    def events(self):
        """What waits in the inbox, as each message's event and task."""
        return [(mail.task.event, mail.task.task_id) for mail in self.inbox() if mail.task]


class Member(people.Member, _AtTheBoard):
    """A person or a bot, at their terminal."""

    def open(self, **fields):
        return Session(self, **fields)

    def work(self, **fields):
        return self.open(takes_tasks=True, **fields)

    def see(self, task):
        return self.call(api.TASK, task_id=task.task_id)

    def board(self, **fields):
        return self.call(api.TASKS, **fields).tasks

    def thread(self, task, **fields):
        return self.call(api.HISTORY, message_id=task.message_id, **fields).messages

    def search(self, query):
        return self.call(api.SEARCH, query=query).matches

    def inbox(self, shows=f"{OLD_CLIENT},tasks"):
        terminal = terminal_id(self.caller.member_id)
        return self.call(api.INBOX, session_id=terminal, shows=shows).messages

    def _act(self, endpoint, **fields):
        return self.call(endpoint, **{"idempotency_key": new_key()} | fields)


class Session(people.Session, _AtTheBoard):
    """One of a member's sessions."""

    def change(self, **changes):
        self.fields |= changes
        self.report()

    def _act(self, endpoint, **fields):
        return self.member._act(endpoint, from_session_id=self.id, **fields)


def ids(*tasks):
    return [task.task_id for task in tasks]
