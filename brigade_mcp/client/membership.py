"""Getting and replacing this device's token, in an order that no failure half-way can spoil."""

import socket
from contextlib import suppress
from dataclasses import replace

import anyio
from anyio import to_thread

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import Credentials, credentials_of
from brigade_mcp.local.settings import Membership, TokenPlace, edit_settings, load_settings
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import Join, Me, Rotation, TokenRef
from brigade_mcp.wire.errors import BrigadeError, Unauthenticated, Unavailable
from brigade_mcp.wire.ids import digest, new_id, new_token
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import one_line, shorten

# Running sessions need this long to pick up a new token, and to finish requests made with the old.
_HANDOVER_SECONDS = 1.5
_LOOKUP_SECONDS = 5


def _store_token(token: str, token_id: str | None = None) -> TokenPlace:
    slot = new_id("token")
    return TokenPlace(slot=slot, kept_in=vault.store(slot, token), token_id=token_id)


def was_used(invite: Invite) -> bool:
    return digest(invite.secret) in load_settings().used_invites


def begin_join(invite: Invite) -> Join:
    """Make and save a token, and return the request that trades the invite for it.

    The token is saved first, so that no invite is spent on one that cannot be kept, and so that a
    retry uses the same one.
    """
    invite_hash = digest(invite.secret)
    with edit_settings() as settings:
        if invite_hash in settings.used_invites:
            raise Unauthenticated(
                "You have already joined with this invite. `brigade team` shows your teams."
            )
        place = settings.joining.get(invite_hash)
        if place:
            token = vault.fetch(place.slot, place.kept_in)
        else:
            token = new_token()
            settings.joining[invite_hash] = _store_token(token)
    device = shorten(one_line(socket.gethostname()), 32) or "device"
    return Join(secret=invite.secret, token=token, device=device)


def finish_join(invite: Invite, me: Me, *, allow_http: bool = False) -> Membership:
    """Save the membership that the relay has granted, in place of an earlier one in that team."""
    invite_hash = digest(invite.secret)
    with edit_settings() as settings:
        team_ids = [team.team_id for team in settings.teams]
        index = team_ids.index(me.team_id) if me.team_id in team_ids else len(team_ids)
        place = settings.joining.pop(invite_hash, None)
        if place is None:
            # Another process has just finished this join.
            return settings.teams[index]
        place.token_id = me.token_id
        membership = Membership(
            team_id=me.team_id,
            team=me.team,
            member_id=me.member_id,
            member=me.member,
            address=str(invite.address),
            allow_http=allow_http,
            token=place,
            admins=me.admins,
        )
        settings.teams[index : index + 1] = [membership]
        settings.used_invites.append(invite_hash)
        return membership


async def _token_id(membership: Membership) -> str | None:
    """The first release did not save a token's id. Its own relay is asked for it, if it answers."""
    if membership.token.token_id:
        return membership.token.token_id
    with anyio.move_on_after(_LOOKUP_SECONDS), suppress(BrigadeError):
        credentials = await to_thread.run_sync(credentials_of, membership)
        async with RelayClient(credentials) as client:
            me = await client.call(api.ME, Empty(), attempts=1)
        return me.token_id
    return None


async def join(invite: Invite, *, allow_http: bool = False) -> tuple[Membership, Me]:
    """Trade an invite for membership.

    The relay learns the ids of this device's tokens, which are no secret. With them it refuses an
    invite that was made for someone else, and that would replace a working membership.
    """
    anonymous = Credentials(address=invite.address, token="", allow_http=allow_http)
    async with RelayClient(anonymous) as client:
        request = await to_thread.run_sync(begin_join, invite)
        token_ids = [await _token_id(team) for team in load_settings().teams]
        request.held_token_ids = [token_id for token_id in token_ids if token_id]
        me = await client.call(api.JOIN, request)
    return finish_join(invite, me, allow_http=allow_http), me


def _update(membership: Membership, **changes: object) -> None:
    with edit_settings() as settings:
        for index, team in enumerate(settings.teams):
            if team.member_id == membership.member_id:
                settings.teams[index] = team.model_copy(update=changes)


async def rotate(client: RelayClient, membership: Membership) -> str:
    """Replace this device's token, and return the new one's id.

    The old token is revoked last, by the new one, and only once that is saved.
    """
    me = await client.call(api.ME, Empty())
    new = await client.call(api.ROTATE, Rotation(token_id=me.token_id))
    try:
        _update(membership, token=_store_token(new.token, new.token_id))
    except OSError as error:
        await client.call(api.REVOKE, TokenRef(token_id=new.token_id))
        raise Unavailable(
            f"The new token could not be saved ({error}). The old one still works."
        ) from None
    client.credentials = replace(client.credentials, token=new.token)
    await anyio.sleep(_HANDOVER_SECONDS)
    await client.call(api.REVOKE, TokenRef(token_id=me.token_id))
    vault.discard(membership.token.slot, membership.token.kept_in)
    return new.token_id


def set_address(membership: Membership, address: RelayAddress, *, allow_http: bool = False) -> None:
    _update(membership, address=str(address), allow_http=allow_http)


def remember_admins(membership: Membership, admins: list[str]) -> None:
    """Save whom to ask about the relay. The first release's relay names nobody."""
    if admins and admins != membership.admins:
        _update(membership, admins=admins)


def forget(membership: Membership) -> None:
    """Delete a membership and its token from this device. The relay is not told."""
    with edit_settings() as settings:
        settings.teams = [team for team in settings.teams if team.member_id != membership.member_id]
    vault.discard(membership.token.slot, membership.token.kept_in)
