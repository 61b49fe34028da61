"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import resource
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import psycopg

from tests.harness import free_port


def programs():
    """The folder with initdb and pg_ctl, or None. Debian keeps them off the PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = installed[-1] if installed else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Server:
    def __init__(self, *, durable=False):
        self._fsync = "on" if durable else "off"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="triagebox-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port = free_port()
        self.url = f"postgresql://triagebox@127.0.0.1:{self._port}/postgres"
        self._run(
            "initdb", "--username=triagebox", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as admin:
            admin.execute(statement)

    def start(self, max_file_bytes=resource.RLIM_INFINITY):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -c max_connections=200"
        options += f" -c fsync={self._fsync}"
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_file_bytes, resource.RLIM_INFINITY))
        self._run(
            "pg_ctl", "start", "--wait", "-l", str(self._folder / "log"), "-o", options, preexec_fn=limit
        )

    def stop(self):
        """Stop as in a crash, if it is running."""
        with suppress(subprocess.CalledProcessError):
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments, **options):
        command = [programs() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **options
        )
