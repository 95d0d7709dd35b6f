"""Sends a second on a PostgreSQL that is 1 ms away in each direction."""

import asyncio
import itertools
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager

import psutil

from benchmarks.addresses import FORMS, LONG_LEASE, Ring, copies_of, copies_since, newest_seq
from benchmarks.throughput import SENDERS, load
from brigade_mcp.relay.services import teams
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire.limits import Limits
from tests.support.distance import DistantDatabase
from tests.support.postgres import Postgres
from tests.support.processes import BRIGADE, clean_env
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import UNLIMITED, Api, Relay, Team

DELAY_SECONDS = 0.001
ROUNDS = 3
SECONDS = 2
WARM_UP_SECONDS = 6
TEAMS = 8
FEW_SENDERS = 8


class Site:
    """A relay and its database. The proxy between them adds its delay only under load."""

    def __init__(self, stack, postgres, program):
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.database = postgres.new_database()
        self.proxy = stack.enter_context(closing(DistantDatabase(self.database)))
        self._flags = {**UNLIMITED, **LONG_LEASE, "database": self.proxy.url, "program": program}
        self.team = stack.enter_context(closing(Team(self.folder, **self._flags)))
        self.url = self.team.relay.url

    def second_node(self):
        return closing(Relay(clean_env(f"{self.folder}/node"), **self._flags).start())

    def add_team(self, name):
        """Return its admin."""
        with closing(open_store(self.database)) as store:
            invite = asyncio.run(store.write(lambda tx: teams.create(tx, Limits(), name, "admin")))
        return Api(self.url, None).join(invite.secret)

    def measure(self, senders, *, urls=None, connections=SENDERS, copies=1):
        seq = newest_seq(self.database)
        round_trips = self.proxy.round_trips
        self.proxy.delay = DELAY_SECONDS
        psutil.cpu_percent()
        answered, rate = load(urls or [self.url], senders, seconds=SECONDS, connections=connections)
        busy = psutil.cpu_percent()
        self.proxy.delay = 0
        assert copies_since(self.database, seq, "accepted") >= answered * copies
        return {
            "per_second": rate,
            "round_trips_a_send": (self.proxy.round_trips - round_trips) / answered,
            "machine_busy_percent": busy,
        }


@contextmanager
def _sites(*programs):
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        yield [Site(stack, postgres, program) for program in programs]


def _medians(samples):
    return {
        name: {figure: statistics.median(run[figure] for run in runs) for figure in runs[0]}
        for name, runs in samples.items()
    }


def _ratio(figures, name, other):
    return figures[name]["per_second"] / figures[other]["per_second"]


def measure_addresses():
    """Each form of address against a session's id, and that against the first release."""
    samples = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        _sites(BRIGADE, check_out(FIRST_RELEASE, folder)) as (site, released),
    ):
        ring = Ring(site.team.alice.api, site.database)
        old_ring = Ring(released.team.alice.api, released.database, has_aliases=False)
        for _ in range(ROUNDS):
            samples["first_release_id"].append(released.measure(old_ring.senders("id")))
            for form in FORMS:
                samples[form].append(site.measure(ring.senders(form), copies=copies_of(form)))
    figures = _medians(samples)
    ratios = {f"{form}_to_id": _ratio(figures, form, "id") for form in FORMS[1:]}
    ratios["id_to_first_release"] = _ratio(figures, "id", "first_release_id")
    return {**figures, "ratios": ratios}


def _in_turn(lists):
    return list(itertools.chain.from_iterable(zip(*lists, strict=True)))


def measure_nodes():
    """One team on one node and on two, and eight such teams on two. Every send is to an id."""
    samples = defaultdict(list)
    with _sites(BRIGADE) as (site,):
        rings = [
            Ring(site.add_team(f"team{number}"), site.database, has_aliases=False)
            for number in range(TEAMS)
        ]
        one_team = rings[0].senders("id")
        all_teams = _in_turn(ring.senders("id") for ring in rings)
        for _ in range(ROUNDS):
            samples["one_node"].append(site.measure(one_team))
            samples["few_senders_one_node"].append(site.measure(one_team, connections=FEW_SENDERS))
            with site.second_node() as second:
                urls = [site.url, second.url]
                # The new node opens its connections, and learns every token.
                load(urls, all_teams, seconds=WARM_UP_SECONDS)
                for prefix, each in (("", SENDERS), ("few_senders_", FEW_SENDERS)):
                    samples[f"{prefix}two_nodes"].append(
                        site.measure(one_team, urls=urls, connections=each)
                    )
                    samples[f"{prefix}eight_teams"].append(
                        site.measure(all_teams, urls=urls, connections=each * TEAMS)
                    )
    figures = _medians(samples)
    ratios = {}
    for prefix in ("", "few_senders_"):
        for name in ("two_nodes", "eight_teams"):
            ratios[f"{prefix}{name}_to_one_node"] = _ratio(
                figures, prefix + name, f"{prefix}one_node"
            )
    return {**figures, "ratios": ratios}
