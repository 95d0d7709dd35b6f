"""Real git repositories. No settings of the machine's are read."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Tester",
    "GIT_AUTHOR_EMAIL": "tester@example.com",
    "GIT_COMMITTER_NAME": "Tester",
    "GIT_COMMITTER_EMAIL": "tester@example.com",
    # A remote can have any address, and is never contacted unless it is a folder.
    "GIT_ALLOW_PROTOCOL": "file",
}


class Repository:
    """A worktree, or a bare repository, at `root`."""

    def __init__(self, root):
        self.root = Path(os.path.realpath(root))

    @classmethod
    def create(cls, root, *, bare=False, branch="main", remote=None):
        """A repository with no commit. `remote` is the URL of its `origin`."""
        repository = cls(root)
        repository.root.mkdir(parents=True, exist_ok=True)
        kind = "--bare" if bare else "--no-bare"
        repository.git("init", kind, "--template=", f"--initial-branch={branch}")
        if remote:
            repository.git("remote", "add", "origin", remote)
        return repository

    @classmethod
    def origin(cls, root, files, *, branch="main"):
        """A bare repository to clone, with one commit of `files`, which maps paths to texts."""
        origin = cls.create(root, bare=True, branch=branch)
        seed = cls.create(f"{root}-seed", branch=branch)
        seed.commit(files)
        seed.git("push", origin.root, branch)
        return origin

    def git(self, *arguments):
        command = ["git", "-c", "maintenance.auto=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=_ENVIRONMENT, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode(errors="surrogateescape").strip()

    def clone(self, root, *options):
        self.git("clone", "--template=", *options, self.root, root)
        return Repository(root)

    def add_worktree(self, root, branch):
        self.git("worktree", "add", "-b", branch, root)
        return Repository(root)

    def write(self, files):
        for name, text in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    def commit(self, files=None, message="Change some files"):
        """Write these files, and commit them with all else that has changed."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--message", message)
