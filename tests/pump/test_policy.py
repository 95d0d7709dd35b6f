"""The delivery policy against a model of Claude Code.

That takes 30 posts at once and one more every 2 s, queues 50, and is busy or idle.
"""

from collections import defaultdict

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from brigade_mcp.host.claude_code.host import LIMITS
from brigade_mcp.pump.intake import Intake, IntakeLimits
from brigade_mcp.pump.policy import Item, Policy


def new_policy():
    """The intake limits are out of the way here. test_promise.py covers them."""
    intake = Intake(IntakeLimits(request_chars=10**12, hourly_chars=10**12))
    return Policy(LIMITS, intake, can_post=True)


class PolicyAndHost(RuleBasedStateMachine):
    """The host is `contended` once anything but Brigade's own posts has got in their way."""

    @initialize(hooks_seen=st.booleans())
    def start(self, hooks_seen):
        self.policy = new_policy()
        self.now = 0.0
        self.again_at = None
        self.allowance = 30.0
        self.queue = []
        self.busy = False
        self.hooks_seen = hooks_seen
        self.holding = False
        self.parked = []
        self.contended = False
        self.items = {}
        self.sent = defaultdict(list)
        self.seen = defaultdict(list)
        self.settle()

    def post(self, post):
        items = [self.items[each] for each in post.ids]
        assert len(items) == 1 or sum(item.size for item in items) <= 60_000
        unseen = self.sent[post.sender][len(self.seen[post.sender]) :]
        assert any(self.items[each].wake for each in unseen), "a note woke"
        is_queued = any(set(post.ids) == set(each.ids) for each in self.queue)
        assert not (self.busy and self.hooks_seen and is_queued) or self.contended
        if self.holding:
            self.parked.append(post)
        elif self.allowance >= 1 and len(self.queue) < 50:
            self.allowance -= 1
            self.queue.append(post)
        else:
            assert self.contended or not self.hooks_seen, "Brigade alone overran the host"

    def hand_to_model(self, sender, ids):
        self.seen[sender] += ids

    def take_queue(self):
        queue = self.queue
        self.queue = []
        for post in queue:
            self.hooks_seen = True
            self.policy.observe(self.now, hooks_fire=True, busy=self.busy)
            if self.policy.shown(self.now, post):
                self.hand_to_model(post.sender, post.ids)
                self.busy = True

    def settle(self):
        while True:
            self.policy.observe(self.now, hooks_fire=self.hooks_seen, busy=self.busy)
            plan = self.policy.plan(self.now)
            self.again_at = plan.again_at
            assert self.again_at is None or self.again_at > self.now
            assert not plan.held or self.contended
            for post in plan.posts:
                self.post(post)
            if self.busy or not self.queue:
                return
            self.take_queue()

    @rule(
        senders=st.lists(st.integers(0, 40), min_size=1, max_size=40),
        size=st.sampled_from([50, 30_000, 70_000]),
        wake=st.booleans(),
    )
    def mail_arrives(self, senders, size, wake):
        for sender in map(str, senders):
            item = Item(len(self.items), f"m{len(self.items)}", sender, size, wake)
            self.items[item.id] = item
            self.sent[sender].append(item.id)
            self.policy.add(item)
            self.settle()

    @rule(seconds=st.sampled_from([0.1, 2, 30]))
    def time_passes(self, seconds):
        """The policy is run only when it asked to be."""
        end = self.now + seconds
        while self.now < end:
            step = min(end, self.again_at or end)
            self.allowance = min(30, self.allowance + (step - self.now) / 2)
            self.now = step
            if self.now == self.again_at:
                self.settle()

    @rule()
    def a_person_types_or_a_tool_returns(self):
        self.busy = self.hooks_seen = True
        for items in self.policy.for_context(self.now, turn_is_ending=False):
            self.hand_to_model(items[0].sender, [item.id for item in items])
            self.policy.remove({item.id for item in items})
        self.take_queue()
        self.settle()

    @rule()
    def the_turn_ends(self):
        self.busy = False
        self.settle()

    @rule(count=st.integers(1, 3))
    def the_model_reads_its_inbox(self, count):
        for item in self.policy.waiting()[:count]:
            self.contended = True
            self.hand_to_model(item.sender, [item.id])
            self.policy.remove({item.id})
        self.settle()

    @rule()
    def other_sessions_use_up_the_allowance(self):
        self.allowance = 0
        self.contended = True

    @rule(approve=st.booleans())
    def the_host_starts_or_stops_holding(self, approve):
        self.holding = not self.holding
        self.contended = True
        self.queue += reversed(self.parked) if approve else []
        self.parked = []
        self.settle()

    @invariant()
    def each_senders_mail_is_seen_once_and_in_order_or_still_waits(self):
        waiting = defaultdict(list)
        for item in self.policy.waiting():
            waiting[item.sender].append(item.id)
        for sender, sent in self.sent.items():
            assert self.seen[sender] + waiting[sender] == sent

    def teardown(self):
        """Left alone with a host that takes posts, all waking mail arrives or is called held."""
        if not hasattr(self, "policy"):
            return
        self.holding = False
        self.hooks_seen = True
        for _ in range(len(self.items) + 5):
            if not any(item.wake and not item.held for item in self.policy.waiting()):
                return
            self.the_turn_ends()
            self.time_passes(10)
        raise AssertionError("mail is stuck")


TestPolicyAgainstTheHost = PolicyAndHost.TestCase
TestPolicyAgainstTheHost.settings = settings(max_examples=120, stateful_step_count=25)


def test_an_unconfirmed_post_waits_for_an_idle_host_is_tried_three_times_and_is_then_held():
    policy = new_policy()
    policy.observe(0, hooks_fire=True, busy=True)
    policy.add(Item(0, "m", "alice", 10, wake=True))
    assert [len(policy.plan(now).posts) for now in (0, 600)] == [1, 0]
    policy.observe(600, hooks_fire=True, busy=False)
    plans = [policy.plan(now) for now in range(600, 700)]
    assert sum(len(plan.posts) for plan in plans) == 2
    assert [plan.held for plan in plans if plan.held] == [["m"]]
    assert policy.for_context(700, turn_is_ending=False) == []


def test_a_dropped_post_goes_again_although_the_host_is_never_idle_for_long():
    policy = new_policy()
    policy.add(Item(0, "m", "alice", 10, wake=True))
    posts = []
    for now in range(6):
        policy.observe(now, hooks_fire=True, busy=now % 2 == 1)
        posts += policy.plan(now).posts
    assert len(posts) == 2
