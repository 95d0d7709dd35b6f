"""Carries out the policy: posts to the host's socket, checks what the hook shows, and writes hook context."""

import logging
import os
import secrets

import anyio

from brigade_mcp.host import hooks, inbox
from brigade_mcp.host.session import HostSession
from brigade_mcp.host.settings import accepts_peer_messages
from brigade_mcp.local.files import home
from brigade_mcp.pump import frame
from brigade_mcp.pump.mailbox import Handover, Mailbox
from brigade_mcp.pump.policy import Policy, Post, Rules, fitting
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.wire.ids import digest

log = logging.getLogger(__name__)


def host_rules() -> Rules:
    burst = os.environ.get("BRIGADE_POST_BURST", "")
    return Rules(
        burst=max(1, int(burst)) if burst.isdecimal() else inbox.BURST,
        refill_seconds=inbox.REFILL_SECONDS,
        queue=inbox.QUEUE,
        post_chars=inbox.POST_CHARS,
    )


class Courier:
    def __init__(
        self, host: HostSession, policy: Policy, mailbox: Mailbox, receipts: Receipts
    ) -> None:
        self._host, self._policy, self._mailbox, self._receipts = host, policy, mailbox, receipts
        self._posts: dict[str, Post] = {}
        # A restarted server makes the same prefix, and so knows the posts that its predecessor left queued.
        self._prefix = digest(
            str(home()), *((host.inbox.path, host.inbox.token) if host.inbox else ())
        )[:8]

    def observe(self) -> None:
        self._policy.observe(
            anyio.current_time(), hooks_fire=self._host.hooks_fire, busy=self._host.busy
        )
        if self._mailbox:
            self._mailbox.changed.set()

    async def run(self) -> None:
        self.observe()
        while True:
            plan = self._policy.plan(anyio.current_time())
            if plan.held:
                self._receipts.report(plan.held, "held")
            # All are written up before any is sent, as a wait for the socket lets the mailbox change.
            for post, marker, text in [self._write_up(post) for post in plan.posts]:
                await self._post(post, marker, text)
            self._posts = {
                key: post for key, post in self._posts.items() if self._mailbox.has_any(post.ids)
            }
            await self._mailbox.changed.wait(
                None if plan.again_at is None else plan.again_at - anyio.current_time()
            )

    def _write_up(self, post: Post) -> tuple[Post, str, str]:
        marker = self._prefix + secrets.token_hex(6)
        return post, marker, frame.render(self._mailbox.mails(post.ids), marker)

    async def _post(self, post: Post, marker: str, text: str) -> None:
        assert self._host.inbox, "the policy posts only where there is a socket"
        self._posts[marker] = post
        try:
            await self._host.inbox.post(text)
        except OSError as error:
            log.warning("cannot post to Claude Code's inbox: %s", error)
            self._policy.write_failed(anyio.current_time(), post)
            self._mailbox.changed.set()
            return
        if post.blind:
            self._receipts.report(list(post.ids), "posted" if accepts_peer_messages() else "held")

    def own_markers(self, prompt: str) -> list[str]:
        return [marker for marker in frame.markers(prompt) if marker.startswith(self._prefix)]

    def admit(self, markers: list[str]) -> bool:
        """A hook shows these posts on their way to the model. False if they are stale or out of order."""
        admitted = False
        for marker in markers:
            post = self._posts.pop(marker, None)
            if post and self._policy.shown(post):
                self._mailbox.delivered(post.ids)
                admitted = True
        self._mailbox.changed.set()
        return admitted

    def context(self, *, turn_is_ending: bool) -> tuple[str, Handover] | None:
        """The frames that fit in one hook's answer."""
        lanes = self._policy.for_context(anyio.current_time(), turn_is_ending=turn_is_ending)
        if not lanes:
            return None
        if not accepts_peer_messages():
            self._receipts.report([item.id for items in lanes for item in items], "held")
            return None
        room, frames, ids = hooks.CONTEXT_CHARS - 200, [], []
        for items in lanes:
            if chosen := list(fitting(items, room - frame.OVERHEAD)):
                room -= frame.OVERHEAD + sum(item.size for item in chosen)
                frames.append(
                    frame.render(
                        self._mailbox.mails([item.id for item in chosen]), secrets.token_hex(10)
                    )
                )
                ids += [item.id for item in chosen]
        if left := sum(map(len, lanes)) - len(ids):
            frames.append(frame.more_waiting(left))
        return "\n".join(frames), self._mailbox.hand_over(ids)
