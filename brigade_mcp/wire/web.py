"""Getting into the web app: its links, and the calls that make and use them."""

from pydantic import Field

from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import InviteInfo, NewInvite
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.model import Empty, Model, Word

# Every write from a browser carries this header. Another site's page cannot add one.
WRITE_HEADER = "x-brigade-web"

LINK_SECONDS = 300


class SignInLink(Model):
    """The secret of a link that signs one browser in, once."""

    secret: str = Field(repr=False)
    expires_at: float


class SharedLink(Model):
    """A sign-in link for its maker to take to another browser."""

    url: str = Field(repr=False)
    expires_at: float
    notes: list[str]


class Entry(Model):
    """A browser's request to use a sign-in link or an invite."""

    secret: str = Field(max_length=4000, repr=False, description="What follows # in the link.")
    attempt: Word = Field(
        min_length=32,
        repr=False,
        description="Random, and the same in a retry, so that a lost reply locks nobody out.",
    )
    switch: bool = Field(False, description="Sign out whoever else is signed in here.")


class Secret(Model):
    """A sign-in link or an invite to look at, without using it."""

    secret: str = Field(max_length=4000, repr=False)


class Destination(Model):
    """Whom a sign-in link or an invite would make a browser."""

    team: str
    member: str
    invited_by: str | None = None
    signed_in_as: str | None = Field(None, description="Someone else, who is signed in here now.")
    is_in: bool = Field(False, description="It is used up, and this browser is that member's.")


class NewInvitation(NewInvite):
    """A request for an invite with its message."""

    web: bool = Field(False, description="For a browser, and not for a terminal.")


class Invitation(InviteInfo):
    """A new invite as a message to forward. It has either a `command` or a `url`."""

    invite: str = Field(repr=False)
    command: str | None = Field(None, repr=False)
    windows_command: str | None = Field(None, repr=False)
    url: str | None = Field(None, repr=False)
    message: str = Field(repr=False)
    notes: list[str] = Field(description="What the inviter should know.")


# A secret follows the #, which no browser sends to a server or puts in a referrer.
def sign_in_url(base: str, secret: str, *, ask_first: bool = False) -> str:
    """With `ask_first` the page waits for a click, as a link that is passed on may be previewed."""
    return f"{base}/sign-in{'?ask' if ask_first else ''}#{secret}"


def join_url(base: str, invite: str) -> str:
    return f"{base}/join#{invite}"


def browser_notes(address: RelayAddress) -> list[str]:
    """What goes wrong when a browser opens this address, and how to avoid it."""
    notes = []
    if address.fingerprint:
        notes.append(
            "The browser will show a certificate warning, as no authority vouches for this relay. "
            "To avoid it, give the relay a certificate from an authority (`brigade serve "
            "--tls-cert FILE --public-url URL`), or put it behind a reverse proxy that has one. "
            "Members who have joined must then run `brigade team set-url URL --unpin`. "
            "Someone who has installed Brigade gets no warning with `brigade web`."
        )
    if address.is_local:
        notes.append(
            "It works on the relay's machine only. "
            "For other machines, run `brigade serve` with --host 0.0.0.0 or --public-url."
        )
    elif not address.is_encrypted:
        notes.append("This address is plain HTTP, so the link and all mail cross it readable.")
    return notes


# A command calls these two with its bearer token. With --no-web a relay has neither.
IS_ON = Endpoint(
    method="GET",
    path="/v1/web",
    access="member",
    request=Empty,
    reply=Empty,
    summary="Succeeds if the relay serves the web app",
)

NEW_LINK = Endpoint(
    method="POST",
    path="/v1/web/links",
    access="member",
    request=Empty,
    reply=SignInLink,
    summary="Make a sign-in link, in place of this token's last",
)

# A browser calls the rest.
PREVIEW_LINK = Endpoint(
    method="POST",
    path="/preview-link",
    access="anyone",
    request=Secret,
    reply=Destination,
    summary="Whose link this is",
)

SIGN_IN = Endpoint(
    method="POST",
    path="/sign-in",
    access="anyone",
    request=Entry,
    reply=Empty,
    summary="Trade a sign-in link for a cookie",
)

PREVIEW_INVITE = Endpoint(
    method="POST",
    path="/preview-invite",
    access="anyone",
    request=Secret,
    reply=Destination,
    summary="Whom this invite is for",
)

JOIN = Endpoint(
    method="POST",
    path="/join",
    access="anyone",
    request=Entry,
    reply=Empty,
    summary="Trade an invite for membership and a cookie",
)

SIGN_OUT = Endpoint(
    method="POST",
    path="/sign-out",
    access="anyone",
    request=Empty,
    reply=Empty,
    summary="End this browser's token, if it has one",
)

INVITE = Endpoint(
    method="POST",
    path="/invite",
    access="member",
    request=NewInvitation,
    reply=Invitation,
    summary="Make an invite, with its message",
)

SHARE_LINK = Endpoint(
    method="POST",
    path="/link",
    access="member",
    request=Empty,
    reply=SharedLink,
    summary="Make a link that signs the caller in on another browser",
)
