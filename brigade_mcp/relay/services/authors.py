"""Who outside the team wrote a message that a gateway passed on.

The author is stored in place of the sending session's name, with a trait that says so. A client
that knows nothing of authors therefore still shows the name, after the gateway's.
"""

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.messages import Author

_AFTER_SERVICE = ": "


def check_may_name(caller: Caller) -> None:
    if caller.gateway != "slack":
        raise Unauthorized(
            "Only a token from `brigade token create NAME --gateway slack` can name an author."
        )


def trait_of(author: Author) -> int:
    return traits.OUTSIDE_BOT if author.is_bot else traits.OUTSIDE_PERSON


def as_name(author: Author) -> str:
    return f"{author.service}{_AFTER_SERVICE}{author.name}"


def of_message(from_name: str, its_traits: int) -> Author | None:
    if not its_traits & (traits.OUTSIDE_PERSON | traits.OUTSIDE_BOT):
        return None
    service, _, name = from_name.partition(_AFTER_SERVICE)
    return Author(service=service, name=name, is_bot=bool(its_traits & traits.OUTSIDE_BOT))
