"""What the team of `brigade demo --web` has been doing. It is all made up."""

from dataclasses import dataclass
from typing import Any

import anyio

from brigade_mcp.cli.demo_session import DemoSession
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.channels import Subscription
from brigade_mcp.wire.edits import NewClaims, SharedEdits
from brigade_mcp.wire.ids import digest, new_key
from brigade_mcp.wire.messages import Ack, Send
from brigade_mcp.wire.tasks import NewTask, Task, TasksQuery, TaskStep

_DAY = 86_400
_PAUSE_SECONDS = 12
_SHOP_KEY = digest("shop")[:32]

_ANSWER = """Use `Money`. It keeps the amount and its currency together:

```python
total = Money.from_cents(order.cents, order.currency)
charge(customer, total)
```

`cents` goes away in 2.4."""


@dataclass(frozen=True)
class Scene:
    """The visitor's own client, and their teammates' sessions."""

    alice: RelayClient
    bob: DemoSession
    carol: DemoSession
    payments: DemoSession
    dave: DemoSession

    @property
    def sessions(self) -> tuple[DemoSession, ...]:
        return self.bob, self.carol, self.payments, self.dave


async def set_scene(scene: Scene) -> None:
    """Make what has happened before the visitor arrives."""
    for session in scene.sessions:
        await session.report()
    await _post(scene)
    await _fill_board(scene)
    await _overlap(scene)
    await _converse(scene)


async def carry_on(scene: Scene) -> None:
    """Make a few more things happen while the visitor watches, and then keep a session at work."""
    bob = scene.bob
    carol = scene.carol
    await anyio.sleep(_PAUSE_SECONDS)
    await carol.change(busy=True, status="Running the refund tests")
    await anyio.sleep(_PAUSE_SECONDS)
    await carol.send("Refunds now round half to even. The fix is in review.", to="#release")
    await carol.change(busy=False, status="Waiting for a review")
    await anyio.sleep(_PAUSE_SECONDS)
    held = await bob.client.call(api.TASKS, TasksQuery(status="taken", member="bob"))
    for task in held.tasks:
        await bob.client.call(api.FINISH_TASK, _step(bob, task, "Done, in 14 files."))
    await bob.change(status="Tidying the checkout's tests")
    while True:
        await anyio.sleep(_PAUSE_SECONDS)
        await bob.change(busy=not bob.presence.busy)


async def _post(scene: Scene) -> None:
    for client in (scene.alice, scene.bob.client, scene.carol.client):
        await client.call(api.SUBSCRIBE, Subscription(channel="release"))
    await scene.payments.send(
        "payments 2.4 ships on Thursday. Merge nothing into its main until then.",
        to="#general",
        pin_seconds=2 * _DAY,
    )
    await scene.payments.send("2.4.0rc1 is on staging. All 412 tests pass.", to="#release")
    await scene.bob.send("Checkout works against rc1. Refunds are next.", to="#release")


async def _converse(scene: Scene) -> None:
    question = Send(
        idempotency_key=new_key(),
        to=scene.payments.id,
        kind="question",
        body="What replaces `cents` in the charge API?",
    )
    asked = await scene.alice.call(api.SEND, question)
    receipt = Ack(**scene.payments.identity, message_ids=[asked.message_id])
    await scene.payments.client.call(api.ACK, receipt)
    await scene.payments.send(_ANSWER, reply_to=asked.message_id)
    await scene.bob.send(
        "Should a guest's cart survive signing in? The spec does not say.",
        to="@alice",
        for_person=True,
    )


async def _add_task(client: RelayClient, title: str, **fields: Any) -> Task:
    return await client.call(
        api.ADD_TASK, NewTask(idempotency_key=new_key(), title=title, **fields)
    )


def _step(session: DemoSession, task: Task, text: str = "") -> TaskStep:
    return TaskStep(
        idempotency_key=new_key(),
        from_session_id=session.id,
        task_id=task.task_id,
        text=text,
        prompted=True,
    )


async def _fill_board(scene: Scene) -> None:
    bob = scene.bob
    payments = scene.payments
    money = await _add_task(bob.client, "Add the Money type", to="repo:payments")
    await payments.client.call(api.TAKE_TASK, _step(payments, money))
    await payments.client.call(api.FINISH_TASK, _step(payments, money, "Merged, with 31 tests."))

    checkout = await _add_task(
        scene.alice,
        "Move checkout to Money",
        body="Replace each use of `cents` in the cart and the checkout.",
        to="repo:shop",
    )
    await bob.client.call(api.TAKE_TASK, _step(bob, checkout))
    await _add_task(
        scene.alice, "Remove cents from the charge API", to="@carol", after=[checkout.task_id]
    )
    await _add_task(scene.carol.client, "Write the release notes for 2.4")


async def _overlap(scene: Scene) -> None:
    changes = {
        scene.bob: ["cart/totals.py", "checkout/views.py"],
        scene.carol: ["cart/totals.py", "refunds/rounding.py"],
    }
    for session, paths in changes.items():
        branch = session.presence.branch
        shared = SharedEdits(
            **session.identity, repo_key=_SHOP_KEY, repo="shop", branch=branch, paths=paths
        )
        await session.client.call(api.SHARE_EDITS, shared)
    claims = NewClaims(
        from_session_id=scene.bob.id,
        repo_key=_SHOP_KEY,
        repo="shop",
        paths=["checkout/**"],
        reason="Moving it to Money",
    )
    await scene.bob.client.call(api.CLAIM, claims)
