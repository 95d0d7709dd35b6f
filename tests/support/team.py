"""A real relay, and the people who use it."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import httpx

from brigade_mcp.wire.ids import new_id, new_key, new_token
from tests.support.host import FakeHost
from tests.support.mcp import Mcp
from tests.support.processes import BRIGADE, clean_env, free_port, run_brigade, stop, wait_for

UNLIMITED = dict.fromkeys(
    (
        "session_sends_per_minute",
        "member_sends_per_minute",
        "backlog_per_sender",
        "backlog_per_recipient",
        "automatic_replies",
    ),
    10**9,
)
UNLIMITED_SESSION = dict.fromkeys(
    ("BRIGADE_POST_BURST", "BRIGADE_INTAKE_REQUEST_CHARS", "BRIGADE_INTAKE_HOURLY_CHARS"),
    "1000000000",
)


@cache
def http():
    return httpx.Client(
        trust_env=False, verify=False, timeout=30, limits=httpx.Limits(max_keepalive_connections=0)
    )


class Refused(Exception):
    """The relay answered with an error."""

    def __init__(self, response):
        super().__init__(response.text)
        self.response = response
        self.code = response.json()["error"]["code"]


class Relay:
    """`brigade serve`, with each keyword as a flag."""

    def __init__(self, env, *, scheme="http", prefix=(), program=BRIGADE, **flags):
        self.env = env
        self.prefix = prefix
        self.program = program
        self.flags = {"port": free_port(), "admin": "alice", **flags}
        self.url = f"{scheme}://127.0.0.1:{self.flags['port']}"
        self.log = Path(env["HOME"]) / f"relay-{self.flags['port']}.log"

    def launch(self):
        flags = []
        for name, value in self.flags.items():
            flags += [f"--{name.replace('_', '-')}", str(value)]
        with self.log.open("ab") as log:
            command = [*self.prefix, *self.program, "serve", *flags]
            self.process = subprocess.Popen(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return http().get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False

    def ready(self):
        wait_for(self._answers, 60, every=0.05)
        return self

    def start(self):
        return self.launch().ready()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        stop(self.process)


class Api:
    """The HTTP API as one token sees it, written apart from the product's own client."""

    def __init__(self, url, token):
        self.url = url
        self.token = token

    def raw(self, method, path, **options):
        headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        return http().request(method, self.url + path, headers=headers, **options)

    def __call__(self, method, path, /, **fields):
        response = self.raw(
            method, path, **{"json" if method in ("POST", "PUT") else "params": fields}
        )
        if not response.is_success:
            raise Refused(response)
        return response.json()

    @contextmanager
    def stream(self, path, **params):
        headers = {"authorization": f"Bearer {self.token}"}
        with http().stream("GET", self.url + path, headers=headers, params=params) as response:
            if not response.is_success:
                response.read()
                raise Refused(response)
            yield (json.loads(line[5:]) for line in response.iter_lines() if line)

    def join(self, secret, token=None):
        joined = Api(self.url, token or new_token())
        Api(self.url, None)("POST", "/v1/join", secret=secret, token=joined.token, device="test")
        return joined

    def add(self, member, role="member"):
        return self.join(self("POST", "/v1/invites", member=member, role=role)["secret"])

    def session(self, name="work", **more):
        return Session(self, name, **more)

    def record(self, message_id):
        found = self("GET", "/v1/messages", message_id=message_id, limit=1000)["messages"]
        return next(record for record in found if record["message_id"] == message_id)

    def status(self, message_id):
        return self.record(message_id)["status"]


class Session:
    """A session that a test drives by hand, over the HTTP API."""

    def __init__(self, api, name, **more):
        self.api = api
        self.id = new_id("ses")
        self.fields = {"name": name, "epoch": 1, **more}
        self.path = f"/v1/sessions/{self.id}"
        self.report()

    def report(self, **changes):
        return self.api("PUT", self.path, **self.fields | changes)

    def send(self, to, body=None, **more):
        fields = {
            "idempotency_key": new_key(),
            "from_session_id": self.id,
            "body": body or new_key(),
        }
        return self.api("POST", "/v1/messages", **fields | {"to": getattr(to, "id", to)} | more)

    def inbox(self):
        return self.api("GET", f"{self.path}/inbox", epoch=self.fields["epoch"])["messages"]

    def bodies(self):
        return [mail["body"] for mail in self.inbox()]

    def ack(self, *message_ids, status="delivered"):
        return self.api(
            "POST",
            f"{self.path}/ack",
            epoch=self.fields["epoch"],
            message_ids=message_ids,
            status=status,
        )

    def stream(self):
        return self.api.stream(f"{self.path}/stream", epoch=self.fields["epoch"])

    def leave(self, **more):
        self.api("DELETE", self.path, epoch=self.fields["epoch"], **more)


class Person:
    """Someone with a home of their own. `program` is the Brigade that they run."""

    def __init__(self, home, stack, program=BRIGADE, **extra):
        self.env = clean_env(home, **extra)
        self.program = program
        self._stack = stack
        self.home = Path(self.env["BRIGADE_HOME"])

    def run(self, *args, env=None, **options):
        return run_brigade(self.env | (env or {}), *args, program=self.program, **options)

    def ok(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args, **options):
        return json.loads(self.ok(*args, "--json", **options))

    def fails(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode != 0, done.stdout
        assert len(done.stderr.splitlines()) in (1, 2), done.stderr
        assert "unexpected" not in done.stderr, done.stderr
        return done.stderr

    def spawn(self, *args, **options):
        process = subprocess.Popen(
            [*self.program, *args],
            env=self.env,
            cwd=self.env["HOME"],
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )
        self._stack.callback(stop, process)
        return process

    @property
    def api(self):
        if "BRIGADE_TOKEN" in self.env:
            return Api(self.env["BRIGADE_URL"].partition("#")[0], self.env["BRIGADE_TOKEN"])
        team = json.loads((self.home / "settings.json").read_text())["teams"][0]
        return Api(
            team["address"].partition("#")[0],
            (self.home / "tokens" / team["token"]["slot"]).read_text().strip(),
        )

    def mcp(self, conversation=None, cwd=None, **env):
        """An MCP server under a client that has neither inbox socket nor hooks."""
        known = {"CLAUDE_CODE_SESSION_ID": conversation} if conversation else {}
        server = Mcp(self.env | known | env, cwd, (*self.program, "mcp"))
        self._stack.callback(server.close)
        return server

    def host(self, **options):
        options.setdefault("command", (*self.program, "mcp"))
        host = FakeHost(self.env, **options)
        self._stack.callback(host.close)
        return host


class Team:
    """A relay with alice as its admin."""

    def __init__(self, folder, env=None, program=BRIGADE, **flags):
        self.folder = Path(folder)
        self.program = program
        self.stack = ExitStack()
        self.alice = self.stranger("alice")
        self.relay = Relay(self.alice.env | (env or {}), program=program, **flags).launch()
        self.stack.callback(self.relay.close)
        try:
            self.relay.ready()
        except BaseException:
            print(self.relay.log.read_text(), file=sys.stderr)
            self.close()
            raise

    def stranger(self, name, **env):
        return Person(self.folder / name, self.stack, self.program, **env)

    def member(self, name, url=None):
        """Quick to make: their token is in their environment."""
        return self.stranger(
            name, BRIGADE_URL=url or self.relay.url, BRIGADE_TOKEN=self.alice.api.add(name).token
        )

    def joined(self, name):
        """Invited and joined through the command line."""
        person = self.stranger(name)
        person.ok("join", self.alice.json("invite", name)["invite"])
        return person

    def operator(self, *args):
        database = self.relay.flags.get("database")
        return self.alice.json(*args, *(["--database", database] if database else []))

    def close(self):
        self.stack.close()


def session_id(mcp):
    return mcp.call("TeamListSessions")["self"]["session_id"]


def bodies(result):
    return [message["body"] for message in result["messages"]]
