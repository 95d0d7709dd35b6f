"""Bots for the tests of the Python client, and waiting that lets their tasks run."""

import itertools

import anyio

from brigade_mcp import Team
from tests.support.team import Api

_numbers = itertools.count()


class Bot:
    """A member with a bot's token, and a name that no other test uses."""

    def __init__(self, team, **options):
        self.member = f"bot{next(_numbers)}"
        self.address = f"@{self.member}"
        self.url = team.relay.url
        self._admin = team.alice.api
        self._issued = self._admin("POST", "/v1/tokens", name=self.member, **options)

    @property
    def token(self):
        return self._issued["token"]

    @property
    def api(self):
        return Api(self.url, self.token)

    @property
    def variables(self):
        return {"BRIGADE_URL": self.url, "BRIGADE_TOKEN": self.token}

    def connect(self, name="worker", **options):
        return Team.connect(name=name, url=self.url, token=self.token, **options)

    def revoke(self):
        self._admin("DELETE", f"/v1/tokens/{self._issued['token_id']}")

    def rotate(self):
        """Replace the token, and end the old one at once."""
        successor = self._admin("POST", f"/v1/tokens/{self._issued['token_id']}/rotate")
        self.revoke()
        self._issued = successor

    def online(self):
        """The bot's rows in the roster, apart from its terminal's."""
        roster = self._admin("GET", "/v1/sessions")["sessions"]
        own = [row for row in roster if row["member"] == self.member]
        return [row for row in own if row["delivery"] != "terminal"]


def person(team, **fields):
    """A session of a new member."""
    return team.alice.api.add(f"person{next(_numbers)}").session(**fields)


async def until(condition):
    """The condition's first true value. The deadline only keeps a broken test from hanging."""
    with anyio.fail_after(60):
        while True:
            value = condition()
            if value:
                return value
            await anyio.sleep(0.02)


async def take(team, count, **options):
    """Handle this many messages in a loop, and return them."""
    taken = []
    with anyio.fail_after(60):
        async for message in team.messages(**options):
            taken.append(message)
            if len(taken) == count:
                await message.acknowledge()
                break
    return taken


def bodies(messages):
    return [message.body for message in messages]
