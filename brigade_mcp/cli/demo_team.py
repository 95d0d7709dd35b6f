"""The team of `brigade demo --web`. Its sessions are scripts that use the relay's ordinary API."""

from contextlib import AsyncExitStack, aclosing, suppress

import anyio

from brigade_mcp.cli.demo_scene import Scene, carry_on, set_scene
from brigade_mcp.cli.demo_session import DemoSession
from brigade_mcp.cli.output import say
from brigade_mcp.cli.web import show_link
from brigade_mcp.client import web_app
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.local.system import signals
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import Join, NewInvite
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import new_token
from brigade_mcp.wire.web import sign_in_url


async def _join(stack: AsyncExitStack, address: RelayAddress, secret: str) -> RelayClient:
    credentials = Credentials(address=address, token=new_token())
    client = await stack.enter_async_context(RelayClient(credentials))
    await client.call(api.JOIN, Join(secret=secret, token=credentials.token, device="laptop"))
    return client


async def _gather(stack: AsyncExitStack, invite: Invite) -> Scene:
    alice = await _join(stack, invite.address, invite.secret)

    async def teammate(name: str) -> RelayClient:
        issued = await alice.call(api.INVITE, NewInvite(member=name))
        return await _join(stack, invite.address, issued.secret)

    bob = await teammate("bob")
    carol = await teammate("carol")
    dave = await teammate("dave")
    return Scene(
        alice=alice,
        bob=DemoSession(
            bob, repo="shop", branch="checkout-v2", status="Moving checkout to Money", busy=True
        ),
        carol=DemoSession(
            carol, repo="shop", branch="fix-rounding", status="Fixing how refunds are rounded"
        ),
        payments=DemoSession(carol, repo="payments", branch="main", status="Preparing 2.4"),
        dave=DemoSession(
            dave, repo="mobile", branch="offline-cart", status="Upgrading", blocked="approval"
        ),
    )


async def _live(session: DemoSession) -> None:
    """A visitor may remove the member, or revoke their token."""
    with suppress(BrigadeError):
        async with aclosing(session.mail()) as arrivals:
            async for mail in arrivals:
                with suppress(BrigadeError):
                    await session.take(mail)


async def _carry_on(scene: Scene) -> None:
    with suppress(BrigadeError):
        await carry_on(scene)


async def run_team(first_invite: str, no_open: bool) -> None:
    """Fill the relay with a team, open it as its admin, and keep it going until Ctrl-C."""
    invite = Invite.parse(first_invite)
    with signals.stop_requests() as stops:
        async with AsyncExitStack() as stack:
            scene = await _gather(stack, invite)
            await set_scene(scene)
            link = await web_app.new_link(scene.alice)
            show_link(sign_in_url(invite.address.url, link.secret), no_open=no_open)
            say("You are alice, the admin. The sessions are scripts: no model runs.", err=True)
            say("Ask one something, and it answers. Ctrl-C ends the demo.", err=True)
            async with anyio.create_task_group() as tasks:
                for session in scene.sessions:
                    tasks.start_soon(session.stay_online)
                    tasks.start_soon(_live, session)
                tasks.start_soon(_carry_on, scene)
                await anext(stops)
                tasks.cancel_scope.cancel()
