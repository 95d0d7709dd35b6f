"""The hook before an edit, in a session whose 50 teammates share 20,000 paths.

Each time is a whole call to a real MCP server, over its pipes.
"""

import itertools
import time
from pathlib import Path

from benchmarks.common import brigade, mebibytes, summary
from brigade_mcp.local.repository_key import repository_key
from tests.support.git import Repository
from tests.support.host import context_of, question_of
from tests.support.processes import wait_for

SESSIONS = 50
PATHS_EACH = 400
CLAIMS_EACH = 4
OWN_CHANGES = 200
ROUNDS = 2000
WARM_UP = 20
PAUSE = 0.005
ROUNDS_A_CHANGE = 100


def path_of(session, number):
    return f"services/part{session}/module{number // 20}/file{number}.py"


class Teammate:
    """A session that shares paths and claims globs, over the HTTP API."""

    def __init__(self, team, number, repo_key):
        self._number = number
        self._place = {"repo_key": repo_key, "repo": "shop"}
        self._session = team.alice.api.add(f"member{number}").session(repo="shop")
        self.share()
        globs = [f"claimed/part{number}/**/*.{kind}" for kind in range(CLAIMS_EACH)]
        self._session.api("POST", "/v1/claims", paths=globs, reason="A migration", **self._place)

    def share(self, *more):
        paths = [path_of(self._number, each) for each in range(PATHS_EACH)]
        fields = {"epoch": 1, "branch": f"work{self._number}", "paths": [*paths, *more]}
        self._session.api("PUT", f"{self._session.path}/edits", **fields, **self._place)


def measure():
    # A warning is given once, so each sample of one is for a new path.
    shared = (path_of(each, number) for number in range(PATHS_EACH) for each in range(SESSIONS))
    claimed = (f"claimed/part{number % SESSIONS}/db/{number}.0" for number in itertools.count())
    free = (f"services/own/module/file{number}.py" for number in itertools.count())

    with brigade() as team:
        origin = Repository.origin(team.folder / "shop.git", {"README.md": ""})
        person = team.member("bob")
        clone = origin.clone(Path(person.env["HOME"]) / "shop")
        clone.write({f"own/file{number}.py": "" for number in range(OWN_CHANGES)})
        person.ok("project", "share-edits", "on", cwd=clone.root)
        repo_key = repository_key(clone.root)
        teammates = [Teammate(team, number, repo_key) for number in range(SESSIONS)]
        host = person.host(cwd=clone.root)

        def hook(path, agent_id=""):
            return host.before_tool("Edit", file_path=clone.root / path, agent_id=agent_id)

        def change(number):
            """Give the session a set to fetch and a worktree to scan, during the next samples."""
            teammates[number % SESSIONS].share(f"new/file{number}.py")
            clone.write({f"own/new{number}.py": ""})
            host.hook("PostToolBatch")

        def sample(paths, is_right, *, is_changing=False):
            times = []
            for number, path in enumerate(itertools.islice(paths, WARM_UP + ROUNDS)):
                if is_changing and number % ROUNDS_A_CHANGE == 0:
                    change(number // ROUNDS_A_CHANGE)
                time.sleep(PAUSE)
                started = time.perf_counter()
                output = hook(path)
                times.append(time.perf_counter() - started)
                assert is_right(output), (path, output)
            return summary(times[WARM_UP:])

        for number in range(SESSIONS):
            wait_for(lambda number=number: hook(path_of(number, 0), agent_id="probe"), 120)
        return {
            "no_overlap": sample(free, lambda output: output == {}),
            "warning": sample(shared, context_of),
            "claim": sample(claimed, question_of),
            "warning_during_changes": sample(shared, context_of, is_changing=True),
            "server_mib": mebibytes(host.mcp.process),
        }
