"""The relay's rules on a real store, without HTTP, and with a clock that a test can move."""

import asyncio

from brigade_mcp.relay.services import (
    access,
    invites,
    overview,
    questions,
    receipts,
    rules,
    sending,
    sessions,
    teams,
)
from brigade_mcp.wire import api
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

    def call(self, endpoint, caller, **fields):
        async def run():
            return await rules.run(self.store, endpoint, caller, endpoint.request(**fields))

        return asyncio.run(run())

    def bodies(self, caller, session_id):
        page = self.call(api.INBOX, caller, session_id=session_id, epoch=1)
        return [mail.body for mail in page.messages]

    def ack(self, caller, session_id, sent, **fields):
        fields |= {"session_id": session_id, "epoch": 1, "message_ids": [sent.message_id]}
        return self.call(api.ACK, caller, **fields).count

    def overview(self, caller):
        return self.write(overview.overview, caller, overview.Headcounts())

    def updates(self, caller, session_id):
        return self.write(questions.updates, caller, session_id)

    def add_device(self, caller):
        return self._enrol(self.call(api.INVITE, caller))

    def add_bot(self, name, by=None, **fields):
        return self.caller(self.call(api.NEW_TOKEN, by or self.alice, name=name, **fields).token)

    def caller(self, token):
        return self.write(access.authenticate, token, self.limits)

    def _enrol(self, invite):
        request = Join(secret=invite.secret, token=new_token(), device="test")
        self.write(invites.join, self.limits, request)
        return self.caller(request.token)


def contents(tx):
    """Every row of every table, to show that something changed nothing."""
    return {name: sorted(map(repr, tx.all(f"SELECT * FROM {name}"))) for name in tx.tables()}
