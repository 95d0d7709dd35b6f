"""Signing browsers in and out, by a link or by an invite."""

from typing import NamedTuple

from brigade_mcp.relay.services import access, audit, browser_life, invites, tokens, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.tokens import MemberToken
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Table
from brigade_mcp.relay.store.tables import MEMBERS, TEAMS, TOKENS, InviteRow, MemberRow
from brigade_mcp.wire.admin import Join
from brigade_mcp.wire.errors import Conflict, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest, new_token
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.web import LINK_SECONDS, Destination, SignInLink

BROWSERS_PER_MEMBER = 20

_NEW_LINK = "Run `brigade web` again, or make a link under Your devices in another browser."


class LinkRow(NamedTuple):
    """A sign-in link, of whose secret only the hash is kept."""

    made_by: str
    hash: str
    expires_at: float
    used_by: str | None = None


LINKS = Table(LinkRow, "sign_in_links l")


class Arrival(NamedTuple):
    """A browser that wants in: the secret that it shows, and the token and name that it gets."""

    secret: str
    token: str
    name: str


def new_link(tx: Batch, caller: Caller) -> SignInLink:
    """A link that signs a browser in as the caller. It replaces their token's last."""
    if caller.role == "bot":
        raise Unauthorized("A bot cannot sign a browser in. The web app is for people.")
    # It looks like a token, so that it is kept out of messages and errors as one is.
    secret = new_token()
    link = LinkRow(made_by=caller.token_id, hash=digest(secret), expires_at=tx.now + LINK_SECONDS)
    tx.run("DELETE FROM sign_in_links WHERE made_by = ?", caller.token_id)
    LINKS.insert(tx, link)
    return SignInLink(secret=secret, expires_at=link.expires_at)


def _link_with(tx: Tx, secret: str) -> LinkRow:
    link = LINKS.one(tx, "WHERE hash = ?", digest(secret))
    if link is None:
        raise Unauthenticated(f"This link is incomplete, or a newer one replaced it. {_NEW_LINK}")
    return link


def owner_of_link(tx: Tx, secret: str) -> MemberRow:
    maker = TOKENS.only(tx, "WHERE id = ?", _link_with(tx, secret).made_by)
    return MEMBERS.only(tx, "WHERE id = ?", maker.member_id)


def _check_open(tx: Tx, link: LinkRow) -> None:
    if link.used_by:
        raise Unauthenticated(f"This link was already used. {_NEW_LINK}")
    if link.expires_at <= tx.now:
        raise Unauthenticated(f"This link has expired. {_NEW_LINK}")
    try:
        access.check_credential(tx, access.read_credential(tx, link.made_by))
    except Unauthenticated:
        raise Unauthenticated(
            f"The device that made this link is no longer in the team. {_NEW_LINK}"
        ) from None


def preview_link(tx: Tx, secret: str, present: Caller | None) -> Destination:
    """`present` is whoever is signed in at the browser now."""
    link = _link_with(tx, secret)
    owner = owner_of_link(tx, secret)
    destination = Destination(team=_team_name(tx, owner.team_id), member=owner.name)
    if _was_used_by(tx, link.used_by, present):
        destination.is_in = True
        return destination
    _check_open(tx, link)
    if present and present.member_id != owner.id:
        destination.signed_in_as = _described(tx, present)
    return destination


def _was_used_by(tx: Tx, token_id: str | None, present: Caller | None) -> bool:
    """People keep the link that let them in, and open it again."""
    used_by = TOKENS.one(tx, "WHERE id = ?", token_id)
    return bool(used_by and present and used_by.member_id == present.member_id)


def sign_in(tx: Batch, arrival: Arrival, present: Caller | None, *, switch: bool) -> bool:
    """Use a link up. Returns False if the browser is already that member's, and keeps its token."""
    link = _link_with(tx, arrival.secret)
    if _is_retry(tx, link.used_by, arrival):
        return True
    _check_open(tx, link)
    owner = owner_of_link(tx, arrival.secret)
    if present and present.member_id == owner.id:
        _mark_used(tx, link, present.token_id)
        return False
    if present:
        _check_switch(tx, present, switch)

    device_id: str | None = link.made_by
    if browser_life.is_browser(tx, link.made_by):
        device_id = browser_life.device_of(tx, link.made_by)
    _make_room(tx, owner, spared=link.made_by)
    token_id = tokens.add_token(tx, arrival.token, member_id=owner.id, name=arrival.name)
    browser_life.begin(tx, token_id, device_id)
    _mark_used(tx, link, token_id)
    _record(tx, owner, "browser.sign_in", f"{token_id} by {link.made_by}")
    return True


def _is_retry(tx: Tx, used_by: str | None, arrival: Arrival) -> bool:
    return tx.exists(
        "SELECT 1 FROM tokens WHERE id = ? AND hash = ?", used_by, digest(arrival.token)
    )


def _mark_used(tx: Batch, link: LinkRow, token_id: str) -> None:
    LINKS.update(tx, link, link._replace(used_by=token_id))


def _check_switch(tx: Tx, present: Caller, switch: bool) -> None:
    """Anyone can send a link of their own, so one must not replace a member unnoticed."""
    who = _described(tx, present)
    if is_only_device(tx, present):
        raise Conflict(
            f"This browser is the only device of {who}, who would be locked out. "
            "Open the link in a private window, or in another browser."
        )
    if not switch:
        raise Conflict(f"This browser is signed in as {who}. Sign out first.")


def _make_room(tx: Batch, member: MemberRow, spared: str | None = None) -> None:
    """Sign out the browsers that were used longest ago. A private window never signs itself out."""
    own = [token for token in tokens.of_member(tx, member.id) if token.kind == "browser"]
    excess = len(own) + 1 - BROWSERS_PER_MEMBER
    candidates = sorted((token for token in own if token.id != spared), key=_last_use)
    for token in candidates[: max(excess, 0)]:
        _end(tx, member, token.id, f"{token.id}, the least used of {BROWSERS_PER_MEMBER}")


def _last_use(token: MemberToken) -> float:
    return token.last_used_at or token.created_at


def preview_invite(tx: Tx, secret: str, present: Caller | None) -> Destination:
    invite = invites.with_secret(tx, secret)
    is_in = _was_used_by(tx, invite.token_id, present)
    if not is_in:
        invites.check_open(tx, invite)
        _check_meant_for_browser(tx, invite, present)
    inviter = MEMBERS.one(tx, "WHERE id = ?", invite.created_by)
    return Destination(
        team=_team_name(tx, invite.team_id),
        member=invite.name,
        invited_by=inviter.name if inviter and not invite.member_id else None,
        is_in=is_in,
    )


def _check_meant_for_browser(tx: Tx, invite: InviteRow, present: Caller | None) -> None:
    """An admin who tries the link before sending it must not use it up, or be signed out."""
    if present and present.member_id != invite.member_id:
        raise Conflict(
            f"This invite is for {invite.name}, and this browser is signed in as "
            f"{_described(tx, present)}. The invite is still unused: pass it on to {invite.name}. "
            "To use it here, sign out first, or open it in another browser."
        )


def join(tx: Batch, limits: Limits, arrival: Arrival, present: Caller | None) -> None:
    """Use an invite up, with a browser as the new device."""
    invite = invites.with_secret(tx, arrival.secret)
    if _is_retry(tx, invite.token_id, arrival):
        return
    invites.check_open(tx, invite)
    _check_meant_for_browser(tx, invite, present)
    if invite.member_id:
        _make_room(tx, MEMBERS.only(tx, "WHERE id = ?", invite.member_id))
    request = Join(secret=arrival.secret, token=arrival.token, device=arrival.name)
    browser_life.begin(tx, invites.join(tx, limits, request).token_id, device_id=None)


def sign_out(tx: Batch, caller: Caller) -> None:
    """Unlike a revocation, this suspects nobody, so the member's open invites stay."""
    member = MEMBERS.only(tx, "WHERE id = ?", caller.member_id)
    _end(tx, member, caller.token_id, caller.token_id)


def _end(tx: Batch, member: MemberRow, token_id: str, subject: str) -> None:
    if tx.run(
        "UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", tx.now, token_id
    ):
        tx.wake(topics.access(member.id))
        _record(tx, member, "browser.sign_out", subject)


def is_only_device(tx: Tx, caller: Caller) -> bool:
    """Whether the member would have no way in without this token."""
    return [token.id for token in tokens.of_member(tx, caller.member_id)] == [caller.token_id]


def why_signed_out(tx: Tx, token: str) -> str | None:
    """A sentence for a browser whose token no longer works, if the relay ever knew it."""
    row = TOKENS.one(tx, "WHERE hash = ?", digest(token))
    if row is None:
        return None
    if MEMBERS.only(tx, "WHERE id = ?", row.member_id).removed_at is not None:
        return "You are no longer a member of this team."
    if row.revoked_at is not None:
        return "This browser was signed out, from another device or by an admin."
    return "This browser was signed out, as it had not been used for a long time."


def _record(tx: Batch, member: MemberRow, action: str, subject: str) -> None:
    audit.record_as(tx, team_id=member.team_id, actor=member.name, action=action, subject=subject)


def _team_name(tx: Tx, team_id: str) -> str:
    return TEAMS.only(tx, "WHERE id = ?", team_id).name


def _described(tx: Tx, caller: Caller) -> str:
    return f"{caller.member} in {_team_name(tx, caller.team_id)}"
