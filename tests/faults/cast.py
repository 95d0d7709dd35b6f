"""The relays, links, members and sessions of a run."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from brigade_mcp.wire.ids import terminal_id
from tests.support.host import FakeHost
from tests.support.mcp import ToolError
from tests.support.processes import BRIGADE, clean_env, wait_for
from tests.support.proxies import FaultyProxy
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import UNLIMITED, UNLIMITED_SESSION, Api, Refused, Relay, Team

DEAD = (ConnectionError, ValueError)  # The server's pipe is broken, or closed.
FEWEST_SESSIONS = 6
TERMINAL = "alice's terminal"
CHANNEL = "#builds"

_SLOW_BYTES_PER_SECOND = 64_000
_SLOW_DELAY_SECONDS = 0.1


def patiently(request, *args, **fields):
    """Make a request of the run's own, until a relay is there to answer it."""

    def answer():
        try:
            return [request(*args, **fields)]
        except httpx.TransportError:
            return None
        except Refused as error:
            if error.code != "unavailable":
                raise
        return None

    return wait_for(answer, 300, every=0.2)[0]


@dataclass(kw_only=True, eq=False)
class Session:
    """A real MCP server under a stand-in for Claude Code, or else a bot, which only sends.

    A steady one is online throughout, as its lease outlasts each fault. The others get revoked.
    """

    name: str
    member: str
    repo: str
    is_old: bool = False
    is_slow: bool = False
    is_steady: bool = True
    is_guest: bool = False
    is_bot: bool = False
    id: str = ""
    host: FakeHost | None = None
    has_left: threading.Event = field(default_factory=threading.Event)

    # The latest message that its model was given, and the latest that it can answer with reply_all.
    last_read: int | None = None
    last_read_by_many: int | None = None
    sends_ended: int = 0
    is_sending: bool = True

    @property
    def kind(self):
        if self.is_bot:
            return "a bot"
        return "an old client" if self.is_old else "a new client"

    @property
    def folder(self):
        return Path(self.host.cwd)


def _plan(count):
    """ann has two sessions, and two members work in `shop`, so their addresses have a choice."""
    return [
        Session(name="desk0", member="ann", repo="shop"),
        Session(name="desk1", member="ann", repo="docs", is_old=True),
        Session(name="desk2", member="ben", repo="shop", is_old=True),
        Session(name="desk3", member="cy", repo="far", is_slow=True),
        Session(name="desk4", member="dee", repo="keys", is_steady=False),
        *(
            Session(name=f"desk{n}", member=f"member{n}", repo=f"repo{n}", is_old=n % 6 == 0)
            for n in range(5, count - 1)
        ),
    ]


def _guest(number):
    """The last session is always a guest's, who is removed and replaced again and again."""
    return Session(
        name=f"visit{number}",
        member=f"guest{number}",
        repo=f"trial{number}",
        is_steady=False,
        is_guest=True,
    )


class Cast:
    """Starts a team. `program` is the Brigade that the relays and the new clients run."""

    def __init__(self, folder, database, *, program=BRIGADE):
        self.folder = folder
        self.program = program
        self.database = database
        self.stack = ExitStack()
        self.sessions = []
        self.by_name = {}
        self.subscribers = set()
        self.servers_being_revoked = set()

        # Each member's own token, which goes straight to a relay and is never a session's.
        self.apis = {}
        self._guest_number = 1

    def start(self, count):
        self._start_relays()
        self.old_program = check_out(FIRST_RELEASE, self.folder / "first-release")
        sessions = [*_plan(count), _guest(self._guest_number)]
        for member in dict.fromkeys(session.member for session in sessions):
            self._add_member(member)
        for member in ("ann", "ben", "cy", "dee"):
            self.apis[member]("POST", "/v1/subscriptions", channel=CHANNEL.lstrip("#"))
            self.subscribers.add(member)
        tokens = [self.new_token(session.member) for session in sessions]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._open, sessions, tokens))
        self.sessions = sessions

    def _start_relays(self):
        flags = {"database": self.database, "heartbeat_seconds": 3, **UNLIMITED}
        # Every session has the same IP address, and the revoked ones keep trying.
        flags["failed_logins_per_minute"] = 10**9
        self.team = self._closed_later(Team(self.folder, program=self.program, **flags))
        self.relays = [self.team.relay]
        if str(self.database).startswith("postgresql"):
            second = Relay(clean_env(self.folder / "node"), program=self.program, **flags)
            self.relays.append(self._closed_later(second.launch()).ready())
        ports = [relay.flags["port"] for relay in self.relays]
        self.link = self._closed_later(FaultyProxy(*ports))
        slow = {"bytes_per_second": _SLOW_BYTES_PER_SECOND, "delay_seconds": _SLOW_DELAY_SECONDS}
        self.slow_link = self._closed_later(FaultyProxy(*ports, **slow))
        self.admin = self.team.alice.api
        self.terminal_id = terminal_id(self.admin("GET", "/v1/me")["member_id"])

    def _closed_later(self, thing):
        return self.stack.enter_context(closing(thing))

    def present_and_next_guests(self):
        return [_guest(self._guest_number + ahead) for ahead in range(3)]

    def _add_member(self, member):
        api = self.apis[member] = patiently(self.admin.add, member)
        patiently(api, "POST", "/v1/aliases", member=member, alias=f"{member}@example.com")

    def add_bot(self, name):
        token = self.admin("POST", "/v1/tokens", name=name)["token"]
        self.apis[name] = Api(self.admin.url, token)
        self.by_name[name] = Session(name=name, member=name, repo="", is_bot=True)
        return self.by_name[name]

    def new_token(self, member):
        api = self.apis[member]
        return patiently(api.join, patiently(api, "POST", "/v1/invites")["secret"]).token

    def _open(self, session, token):
        home = self.folder / session.name
        git_folder = home / session.repo / ".git"
        git_folder.mkdir(parents=True)
        (git_folder / "HEAD").write_text("ref: refs/heads/main\n")
        env = clean_env(
            home,
            BRIGADE_URL=(self.slow_link if session.is_slow else self.link).url,
            BRIGADE_TOKEN=token,
            BRIGADE_SESSION_NAME=session.name,
            # With the usual limits a run would take days. The policy's own tests have those.
            **UNLIMITED_SESSION,
        )
        program = self.old_program if session.is_old else self.program
        command = ("sh", "-c", 'exec "$@" 2>>"$HOME/server.log"', "sh", *program, "mcp")
        session.host = FakeHost(env, cwd=git_folder.parent, command=command)
        self._closed_later(session.host)

        def own_id():
            with suppress(ToolError):
                return session.host.id

        session.id = wait_for(own_id, 300, every=0.2)
        session.host.prompt()
        self.by_name[session.name] = session

    def revoke_token(self, session):
        tokens = Api(self.admin.url, session.host.env["BRIGADE_TOKEN"])
        token_id = patiently(tokens, "GET", "/v1/me")["token_id"]
        patiently(self.admin, "DELETE", f"/v1/tokens/{token_id}")

    def remove(self, session):
        patiently(self.admin, "DELETE", f"/v1/members/{session.member}")

    def replace_guest(self):
        """Until this returns, the others go on writing to the guest who has been removed."""
        self._guest_number += 1
        guest = _guest(self._guest_number)
        self._add_member(guest.member)
        self._open(guest, self.new_token(guest.member))
        self.sessions = [*self.sessions[:-1], guest]
        return guest

    def close(self):
        self.stack.close()
