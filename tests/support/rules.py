"""The relay's rules on a real store, without HTTP, and with a clock that a test can move."""

import asyncio
from functools import partial

from brigade_mcp.relay.services import access, invites, receipts, sending, sessions, teams
from brigade_mcp.wire.admin import Join, NewInvite
from brigade_mcp.wire.ids import new_id, new_key, new_token
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send
from brigade_mcp.wire.sessions import Presence


class DirectTeam:
    """A team with alice as its admin. Each `later` is in seconds from the real time."""

    def __init__(self, store, name="team", **limits):
        self.store = store
        self.limits = Limits(**limits)
        self.tokens = {}
        self.id = ""
        self.alice = self._enrol(self.write(teams.create, self.limits, name, "alice"))
        self.id = self.alice.team_id

    def write(self, rule, *args, later=0):
        def job(tx):
            tx.now += later
            return rule(tx, *args)

        return asyncio.run(self.store.write(job, self.id))

    def add(self, name, role="member"):
        return self._enrol(
            self.write(invites.create, self.alice, NewInvite(member=name, role=role))
        )

    def session(self, caller, session_id=None, later=0, **fields):
        """Open a session or renew it, and return its id."""
        fields = {"name": "work", "epoch": 1, "delivery": "socket"} | fields
        presence = Presence(session_id=session_id or new_id("ses"), **fields)
        return self.write(sessions.report, caller, presence, later=later).session.session_id

    def send(self, caller, to, later=0, **fields):
        request = Send(**{"idempotency_key": new_key(), "body": new_key(), "to": to} | fields)
        return self.write(sending.Draft(caller, request).send, later=later)

    def recipient(self, caller, sent, later=0):
        (recipient,) = self.write(receipts.recipients_of, caller, sent.message_id, later=later)
        return recipient

    def _enrol(self, invite):
        token = new_token()
        self.write(
            invites.join, self.limits, Join(secret=invite.secret, token=token, device="test")
        )
        self.tokens[invite.member] = token
        return self.write(partial(access.authenticate, token=token, limits=self.limits))


def contents(store):
    """Every row of every table, to show that something changed nothing."""

    def read(tx):
        names = tx.tables() - {"wakeups"}
        return {name: sorted(map(repr, tx.all(f"SELECT * FROM {name}"))) for name in names}

    return asyncio.run(store.read(read))
