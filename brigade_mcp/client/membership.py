"""Getting and replacing this device's token, in an order that no failure half-way can spoil."""

import socket
from dataclasses import replace

import anyio
from anyio import to_thread

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.local.settings import Membership, TokenPlace, edit_settings, load_settings
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import Join, Me, Rotation, TokenRef
from brigade_mcp.wire.errors import Unauthenticated, Unavailable
from brigade_mcp.wire.ids import digest, new_id, new_token
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import one_line, shorten

_HANDOVER_SECONDS = (
    1.5  # for running sessions to pick up a new token, and finish requests made with the old
)


def _keep(token: str) -> TokenPlace:
    slot = new_id("token")
    return TokenPlace(slot=slot, kept_in=vault.store(slot, token))


def was_used(invite: Invite) -> bool:
    return digest(invite.secret) in load_settings().used_invites


def begin_join(invite: Invite) -> Join:
    """Make and save the token first: an invite is never spent on one that cannot be kept, and a retry reuses it."""
    with edit_settings() as settings:
        if digest(invite.secret) in settings.used_invites:
            raise Unauthenticated(
                "You have already joined with this invite. `brigade team` shows your teams."
            )
        if place := settings.joining.get(digest(invite.secret)):
            token = vault.fetch(place.slot, place.kept_in)
        else:
            settings.joining[digest(invite.secret)] = _keep(token := new_token())
    return Join(
        secret=invite.secret,
        token=token,
        device=shorten(one_line(socket.gethostname()), 32) or "device",
    )


def finish_join(invite: Invite, me: Me, *, allow_http: bool = False) -> Membership:
    with edit_settings() as settings:
        index = next(
            (i for i, team in enumerate(settings.teams) if team.team_id == me.team_id),
            len(settings.teams),
        )
        if place := settings.joining.pop(
            digest(invite.secret), None
        ):  # else another process has just finished it
            known = me.model_dump(include={"team_id", "team", "member_id", "member"})
            membership = Membership(
                **known, address=str(invite.address), allow_http=allow_http, token=place
            )
            settings.teams[index : index + 1] = [membership]
            settings.used_invites.append(digest(invite.secret))
        return settings.teams[index]


async def join(invite: Invite, *, allow_http: bool = False) -> tuple[Membership, Me]:
    async with RelayClient(Credentials(invite.address, "", allow_http)) as client:
        me = await client.call(api.JOIN, await to_thread.run_sync(begin_join, invite))
    return finish_join(invite, me, allow_http=allow_http), me


def _update(membership: Membership, **changes: object) -> None:
    with edit_settings() as settings:
        settings.teams = [
            team.model_copy(update=changes) if team.member_id == membership.member_id else team
            for team in settings.teams
        ]


async def rotate(client: RelayClient, membership: Membership) -> str:
    """The old token is revoked last, by the new one, and only once that is saved. Returns the new one's id."""
    old = TokenRef(token_id=(await client.call(api.ME, Empty())).token_id)
    new = await client.call(api.ROTATE, Rotation(token_id=old.token_id))
    try:
        _update(membership, token=_keep(new.token))
    except OSError as error:
        await client.call(api.REVOKE, TokenRef(token_id=new.token_id))
        raise Unavailable(
            f"The new token could not be saved ({error}). The old one still works."
        ) from None
    client.credentials = replace(client.credentials, token=new.token)
    await anyio.sleep(_HANDOVER_SECONDS)
    await client.call(api.REVOKE, old)
    vault.discard(membership.token.slot, membership.token.kept_in)
    return new.token_id


def set_address(membership: Membership, address: RelayAddress, *, allow_http: bool = False) -> None:
    _update(membership, address=str(address), allow_http=allow_http)


def forget(membership: Membership) -> None:
    with edit_settings() as settings:
        settings.teams = [team for team in settings.teams if team.member_id != membership.member_id]
    vault.discard(membership.token.slot, membership.token.kept_in)
