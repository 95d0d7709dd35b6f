"""Each form of address, and whom it must reach according to docs/tools.md."""

from typing import NamedTuple

from tests.faults.cast import CHANNEL, TERMINAL
from tests.faults.record import Copy

# How often each is chosen. Those that make many copies are rarer.
FORMS = {
    "id": 20,
    "did": 4,
    "name": 4,
    "member/name": 4,
    "@member-name": 4,
    "@member": 20,
    "member": 4,
    "email": 4,
    "@member/REPO": 6,
    "email/REPO": 4,
    "repo:": 8,
    "terminal": 2,
    "for_person": 1,
    "reply_to": 8,
    "message id": 4,
    "group": 12,
    "reply_all": 12,
    "#channel": 8,
    "#general": 2,
    "@all": 2,
}
FOR_MANY = ("group", "reply_all", "#channel", "#general", "@all")
WITH_FILES = ("id", "@member", "group", "#channel")

_NOT_IN_FIRST_RELEASE = ("reply_all", "for_person")
# Nobody can look up a removed member's receipts, and a post's may be needed.
_NOT_FOR_GUESTS = ("reply_all", "#channel", "#general")


class Address(NamedTuple):
    """A tool's arguments, and the copies that they ask for.

    Where a copy is not `required`, the relay decides, and the receipt must then say so.
    """

    arguments: dict
    copies: list[Copy]
    channel: str | None = None


def _copy_for(session, *, required=True):
    return Copy(session.member, frozenset([session.name]), required)


_AT_TERMINAL = Copy("alice", frozenset([TERMINAL]))


class AddressBook:
    """Writes addresses for one sender."""

    def __init__(self, cast, record, sender, chance):
        self._cast = cast
        self._record = record
        self._me = sender
        self._chance = chance
        self.forms = [
            form
            for form in FORMS
            if not (sender.is_old and form in _NOT_IN_FIRST_RELEASE)
            and not (sender.is_guest and form in _NOT_FOR_GUESTS)
        ]

    def write(self, form):
        """None if there is nothing to reply to yet."""
        if form in ("reply_to", "message id"):
            return self._reply(form)
        if form == "reply_all":
            return self._reply_to_all()
        if form == "group":
            return self._group()
        if form == "#channel":
            return self._post(CHANNEL)
        if form == "#general":
            return self._post("#general")
        if form == "@all":
            return self._everyone()
        if form == "terminal":
            to = self._chance.choice([self._cast.terminal_id, "alice/terminal"])
            return Address({"to": to}, [_AT_TERMINAL])
        if form == "for_person":
            return Address({"to": "@alice", "for_person": True}, [_AT_TERMINAL])
        to, copy = self._for_one(form, self._chance.choice(self._others()))
        return Address({"to": to}, [copy])

    def _others(self):
        return [each for each in self._cast.sessions if each.member != self._me.member]

    def _copy_for_member(self, member, *, required=True):
        names = [each.name for each in self._cast.by_name.copy().values() if each.member == member]
        return Copy(member, frozenset(names), required)

    def _for_one(self, form, other):
        member = other.member
        if form == "repo:":
            there = [each for each in self._cast.sessions if each.repo == other.repo]
            names = {other.name, *(each.name for each in there if each is not self._me)}
            return f"repo:{other.repo}", Copy(member, frozenset(names))
        for_person = {"@member": f"@{member}", "member": member, "email": f"{member}@example.com"}
        if form in for_person:
            return for_person[form], self._copy_for_member(member)
        for_session = {
            "id": other.id,
            "did": f"did:brigade:{other.id}",
            "name": other.name.upper(),
            "member/name": f"{member}/{other.name}",
            "@member-name": f"@{member}-{other.name}",
            "@member/REPO": f"@{member}/{other.repo}",
            "email/REPO": f"{member}@example.com/{other.repo}",
        }
        return for_session[form], _copy_for(other)

    def _group(self):
        one_each = list({each.member: each for each in self._others()}.values())
        chosen = self._chance.sample(one_each, self._chance.randint(2, 3))
        parts = [
            self._for_one(self._chance.choice(["@member", "email", "@member/REPO"]), other)
            for other in chosen
        ]
        return Address({"to": ",".join(to for to, _ in parts)}, [copy for _, copy in parts])

    def _post(self, channel, arguments=None):
        members = self._cast.subscribers
        copies = []
        if channel == "#general":
            members = {each.member for each in self._cast.sessions if not each.is_guest}
            copies = [_AT_TERMINAL, *self._copies_for_guests()]
        copies += [self._copy_for_member(each) for each in sorted(members - {self._me.member})]
        return Address(arguments or {"to": channel}, copies, channel)

    def _everyone(self):
        copies = [
            _copy_for(each, required=each.is_steady)
            for each in self._cast.sessions
            if each is not self._me and not each.is_guest
        ]
        return Address({"to": "@all"}, [*copies, *self._copies_for_guests()])

    def _copies_for_guests(self):
        """A send can take so long that a later guest has joined by the time it is stored."""
        return [
            _copy_for(guest, required=False)
            for guest in self._cast.present_and_next_guests()
            if guest.name != self._me.name
        ]

    def _parent(self, number):
        parent = self._record.messages.get(number)
        return parent if parent and parent.id else None

    def _reply(self, form):
        parent = self._parent(self._me.last_read)
        if parent is None:
            return None
        arguments = {"reply_to" if form == "reply_to" else "to": parent.id}
        return Address(arguments, [_copy_for(self._cast.by_name[parent.sender])])

    def _reply_to_all(self):
        parent = self._parent(self._me.last_read_by_many)
        if parent is None:
            return None
        arguments = {"reply_to": parent.id, "reply_all": True}
        if parent.channel:
            return self._post(parent.channel, arguments)
        members = {self._cast.by_name[parent.sender].member}
        members |= {copy.member for copy in parent.copies}
        copies = [
            self._copy_for_member(member, required=not member.startswith("guest"))
            for member in sorted(members - {self._me.member})
        ]
        return Address(arguments, copies)
