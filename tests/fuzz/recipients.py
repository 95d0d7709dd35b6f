"""Whatever is typed as a recipient, mail goes only to those whom it names, or is refused."""

import atexit
import tempfile
import unicodedata
from functools import cache

from pydantic import ValidationError

from brigade_mcp.relay.services import addressing, directory, targets
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import features
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import DAY
from brigade_mcp.wire.text import printable
from tests.fuzz import unpack
from tests.support.rules import DirectTeam
from tests.support.team import UNLIMITED

BOBS = "ses_" + "b" * 16
CAROLS = "ses_" + "c" * 16
OUTSIDERS = "ses_" + "e" * 16

# An address that reaches one of these members holds one of their words.
CALLED = {
    "alice": ["alice", "cli_"],
    "bob": ["bob", "fix, then ship", "repo:api", BOBS, "@all", "#general", "cli_"],
    "carol": ["carol", "bob", "repo:web", CAROLS, "@all", "#general", "cli_"],
    "d\u00f6rte": ["d\u00f6rte", "#general", "cli_"],
}

TRACED = [addressing, directory, targets]
WORDS = [
    *(word for words in CALLED.values() for word in words),
    *("did:brigade:", "repo:", "terminal", "eve", "secret", OUTSIDERS),
    *"@#/,- \t\n\x1b\uff20\uff0c\uff0f\u202e",
]
SEEDS = [
    address.encode()
    for address in (
        *("@bob", "BOB/fix, then ship", "@bob/api", "@carol/terminal", "repo:web", "#general"),
        *("@bob, carol/web,@D\u00d6RTE", "@all", f"did:brigade:{CAROLS}", OUTSIDERS, "@eve", "bob"),
    )
]


@cache
def team():
    """alice's team. carol has named her session after bob, and eve is in another team."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    store = open_store(f"{folder.name}/relay.db")
    atexit.register(store.close)
    ours = DirectTeam(store, **UNLIMITED, lease_seconds=DAY)
    ours.session(ours.add("bob"), BOBS, name="fix, then ship", repo="api", shows=features.SHOWN)
    ours.session(ours.add("carol"), CAROLS, name="bob", repo="web", shows=features.SHOWN)
    ours.add("d\u00f6rte")
    theirs = DirectTeam(store, "theirs", lease_seconds=DAY)
    theirs.session(theirs.add("eve"), OUTSIDERS, name="secret", repo="secret")
    return ours


def stored():
    return team().write(lambda tx: tx.number("SELECT coalesce(max(seq), 0) FROM messages"))


def check(data):
    (to,) = unpack(data, 1)
    typed = unicodedata.normalize("NFKC", to).casefold()
    before = stored()
    try:
        sent = team().send(team().alice, to)
    except ValidationError:
        assert not to or "\0" in to or len(to) > 2000
        return
    except BrigadeError as error:
        assert error.http_status < 500, "bad input is not the relay's fault"
        assert printable(error.message) == error.message, "an error is safe to print"
        assert "secret" in typed or "secret" not in error.message, "other teams stay unseen"
        assert stored() == before, "a refusal stores nothing"
        return
    members = [recipient.member for recipient in sent.recipients]
    assert members or sent.channel, "accepted mail goes somewhere"
    assert len(members) == len(set(members)), "nobody gets two copies"
    for member in members:
        assert any(word in "".join(typed.split()) or word in typed for word in CALLED[member])
    if "carol" in members and typed.strip().startswith("@bob") and "," not in typed:
        raise AssertionError("a session's name catches no member's mail")
