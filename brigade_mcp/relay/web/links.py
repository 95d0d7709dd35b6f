"""Making the links and invites that let a browser in."""

from collections.abc import Awaitable, Callable

from brigade_mcp.relay.http.handler import FunctionHandler, Handler
from brigade_mcp.relay.listening import Listener
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, browsers
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.wire import api, web
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import IssuedInvite, Me
from brigade_mcp.wire.model import Empty

# This is `install.invitation.write_invitation`, which the relay may not import.
WriteInvitation = Callable[[IssuedInvite, RelayAddress, Me, bool], Awaitable[web.Invitation]]


async def _new_link(node: Node, caller: Caller) -> web.SignInLink:
    return await node.store.write(
        lambda tx: browsers.new_link(tx, access.recheck(tx, caller, web.NEW_LINK.access)),
        caller.team_id,
    )


def command_handlers(node: Node) -> list[Handler]:
    """What `brigade web` and `brigade invite --web` call."""

    async def confirm(caller: Caller, request: Empty) -> Empty:
        await node.store.read(lambda tx: access.recheck(tx, caller, web.IS_ON.access))
        return Empty()

    return [
        FunctionHandler(node, web.IS_ON, confirm),
        FunctionHandler(node, web.NEW_LINK, lambda caller, _: _new_link(node, caller)),
    ]


def browser_handlers(node: Node, listener: Listener, write: WriteInvitation) -> list[Handler]:
    """What a page calls. It cannot word these itself, as its address may be a loopback proxy's."""

    async def invite(caller: Caller, request: web.NewInvitation) -> web.Invitation:
        me = await node.call(api.ME, caller, Empty())
        issued = await node.call(api.INVITE, caller, request)
        return await write(issued, listener.local, me, request.web)

    async def share_link(caller: Caller, request: Empty) -> web.SharedLink:
        link = await _new_link(node, caller)
        address = listener.public or listener.local
        return web.SharedLink(
            url=web.sign_in_url(address.url, link.secret, ask_first=True),
            expires_at=link.expires_at,
            notes=web.browser_notes(address),
        )

    return [
        FunctionHandler(node, web.INVITE, invite),
        FunctionHandler(node, web.SHARE_LINK, share_link),
    ]
