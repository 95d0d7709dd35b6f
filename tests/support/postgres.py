"""A private PostgreSQL server on loopback."""

import glob
import itertools
import os
import shutil
import subprocess
import tempfile

from tests.support.processes import free_port


def postgres_programs():
    found = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")) or [shutil.which("initdb")]
    return os.path.dirname(found[-1]) if found[-1] else None


class Postgres:
    def __init__(self):
        self._folder, self._port, self._numbers = (
            tempfile.mkdtemp(prefix="brigade-pg-"),
            free_port(),
            itertools.count(),
        )
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb",
            "-D",
            "data",
            "-U",
            "brigade",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        self.start()

    def _run(self, program, *args):
        command = [os.path.join(postgres_programs(), program), *args]
        subprocess.run(
            command,
            cwd=self._folder,
            user=self._user,
            env={},
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """As a crash would, with no checkpoint."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        name = f"relay{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "brigade", name)
        return f"postgresql://brigade@127.0.0.1:{self._port}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
