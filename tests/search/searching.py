"""A team whose members write to each other and search."""

import asyncio

from brigade_mcp.wire import api, features
from tests.support.rules import DirectTeam
from tests.support.team import UNLIMITED


class SearchTeam(DirectTeam):
    """alice, bob and carol. bob has the session `bobs`."""

    def __init__(self, store, name="team", **limits):
        super().__init__(store, name, **UNLIMITED | limits)
        self.bob = self.add("bob")
        self.carol = self.add("carol")
        self.bobs = self.session(self.bob, shows=features.SHOWN)

    def tell_bob(self, body, **fields):
        """Send from alice, and have bob's session take it. Returns the message's id."""
        sent = self.send(self.alice, self.bobs, body=body, **fields)
        self.ack(self.bob, self.bobs, sent, shows=features.SHOWN)
        return sent.message_id

    def post(self, author, channel, body, **fields):
        if channel != "general":
            self.call(api.SUBSCRIBE, author, channel=channel)
        return self.send(author, f"#{channel}", body=body, **fields).message_id

    def search(self, caller, query, **fields):
        return self.call(api.SEARCH, caller, query=query, **fields)

    def found(self, caller, query, **fields):
        """The excerpts of one page."""
        return [match.excerpt for match in self.search(caller, query, **fields).matches]

    def indexed(self):
        """How many messages the full-text index lists."""
        count = "SELECT count(*) FROM search_index"
        return asyncio.run(self.store.read(lambda tx: tx.number(count)))
