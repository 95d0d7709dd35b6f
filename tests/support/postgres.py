"""A private PostgreSQL server on loopback."""

import glob
import itertools
import os
import shutil
import subprocess
import tempfile

import psycopg

from tests.support.processes import free_port


def postgres_programs():
    """The folder of PostgreSQL's programs, or None if it is not installed."""
    installed = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
    initdb = installed[-1] if installed else shutil.which("initdb")
    return os.path.dirname(initdb) if initdb else None


class Postgres:
    """A server that runs from its creation until `close`."""

    def __init__(self):
        self._folder = tempfile.mkdtemp(prefix="brigade-pg-")
        self._port = free_port()
        self._numbers = itertools.count()
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ["--username=brigade", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        self._run("initdb", "-D", "data", "--no-sync", *options)
        self.start()

    def _run(self, program, *args, check=True):
        return subprocess.run(
            [os.path.join(postgres_programs(), program), *args],
            cwd=self._folder,
            user=self._user,
            env={},
            check=check,
            stdout=subprocess.DEVNULL,
        )

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """Stop as a crash would, with no checkpoint."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        name = f"relay{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "brigade", name)
        return f"postgresql://brigade@127.0.0.1:{self._port}/{name}"

    def new_schema(self):
        """A URL that serves as a new database. It has far fewer files to make and to delete."""
        name = f"relay{next(self._numbers)}"
        url = f"postgresql://brigade@127.0.0.1:{self._port}/postgres"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def dump(self, url):
        self._run("pg_dump", "--format=custom", "--file=dump", url)

    def restore(self, url):
        """Put the last dump back. False means that it lost a deadlock, and changed nothing."""
        options = ["--clean", "--single-transaction", f"--dbname={url}"]
        return self._run("pg_restore", *options, "dump", check=False).returncode == 0

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
