"""Members and sessions of a current client, which drive the relay's rules without HTTP."""

from brigade_mcp.relay.services import pin_ending, post_retention, retention
from brigade_mcp.wire import api, features
from tests.support.rules import DirectTeam


class Office:
    """A team of alice, its admin, bob and carol. Each keyword is a limit."""

    def __init__(self, store, name="team", **limits):
        self.team = DirectTeam(store, name, **limits)
        self.alice = Member(self.team, self.team.alice)
        self.bob = self.add("bob")
        self.carol = self.add("carol")

    def add(self, name):
        return Member(self.team, self.team.add(name))

    def add_bot(self, name, **fields):
        return Member(self.team, self.team.add_bot(name, **fields))

    def expire_pins(self, later):
        self.team.write(pin_ending.expire, self.team.limits, self.team.id, later=later)

    def sweep(self, later):
        """Do what a node's sweep would do this many seconds from now."""
        team = self.team
        for step in (retention.expire, post_retention.forget):
            while team.write(step, team.limits, team.id, later=later):
                pass
        old, _ = team.write(retention.old_messages, team.limits, 0, later=later)
        if old:
            team.write(retention.forget_messages, team.limits, old[team.id], later=later)

    def count(self, table):
        return self.team.write(lambda tx: tx.number(f"SELECT count(*) FROM {table}"))


class Member:
    """A person or a bot. What they send comes from their terminal."""

    def __init__(self, team, caller):
        self.team = team
        self.caller = caller

    def call(self, endpoint, **fields):
        return self.team.call(endpoint, self.caller, **fields)

    def open(self, **fields):
        return Session(self, **fields)

    def send(self, to, body=None, **fields):
        if body:
            fields["body"] = body
        return self.team.send(self.caller, to, **fields)

    def pin(self, to, body=None, seconds=3600, **fields):
        return self.send(to, body, pin_seconds=seconds, **fields)

    def unpin(self, sent):
        self.call(api.UNPIN, message_id=sent.message_id)

    def pins(self):
        return self.call(api.PINS).pins

    def join(self, channel):
        return self.call(api.SUBSCRIBE, channel=channel)

    def leave(self, channel):
        return self.call(api.SUBSCRIBE, channel=channel, subscribed=False)

    def channels(self):
        return {channel.name: channel for channel in self.call(api.CHANNELS).channels}

    def held(self):
        return self.call(api.HELD).messages

    def keep_out(self, control, author="alice"):
        if control == "mute":
            self.call(api.MUTE, member=author)
        else:
            self.call(api.INBOUND, policy=control)

    def let_in(self, author="alice"):
        self.call(api.MUTE, member=author, muted=False)
        self.call(api.INBOUND, policy="accept")


class Session:
    """One of a member's sessions."""

    def __init__(self, member, shows=features.SHOWN, **fields):
        self.member = member
        self.fields = {"shows": shows, **fields}
        self.id = member.team.session(member.caller, **self.fields)
        self.address = {"session_id": self.id, "epoch": 1, "shows": shows}

    def report(self, **changes):
        self.member.team.session(self.member.caller, self.id, **self.fields | changes)

    def close(self):
        self.member.call(api.DEPART, pass_on=True, **self.address)
        self.address["epoch"] += 1
        self.fields["epoch"] = self.address["epoch"]

    def send(self, to, body=None, **fields):
        return self.member.send(to, body, from_session_id=self.id, **fields)

    def inbox(self):
        return self.member.call(api.INBOX, **self.address).messages

    def bodies(self):
        return [mail.body for mail in self.inbox()]

    def ack(self, *mail, status="delivered"):
        message_ids = [each.message_id for each in mail]
        return self.member.call(api.ACK, message_ids=message_ids, status=status, **self.address)

    def read(self):
        """Take all that waits, as a turn would."""
        mail = self.inbox()
        self.ack(*mail)
        return mail

    def pins_again(self):
        return [mail.body for mail in self.member.call(api.SESSION_PINS, **self.address).messages]
