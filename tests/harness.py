"""Ways to drive Triagebox in tests: in this process, as a command, and as a running server."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import httpx
from typer.testing import CliRunner

from app import settings, tasks, times
from app.cli.main import cli
from app.context import Context
from app.deliveries import inbox
from app.imports import file_import
from app.names import parse_thread
from app.pipeline import backlog, intake
from app.sources import webhooks
from app.store.tables import metadata
from app.threads import queries as threads
from app.views import thread
from app.worker import lanes
from app.worker.kinds import QUEUES

ROOT = Path(__file__).resolve().parents[1]
SECRET = "example-webhook-secret"
TOKEN = "example-api-token"


class Clock:
    """A clock that moves only when told to."""

    def __init__(self, now=datetime(2024, 6, 1, 12, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class Box:
    """A store with the real pipeline, in this process."""

    def __init__(self, url, clock=times.now, **overrides):
        self.url, self.clock = url, clock
        self.context = Context.open(
            settings.load(**{"database_url": url, "embeddings": "off", **overrides}), clock
        )
        self.store = self.context.store

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.store.close()

    def take(self, *events):
        """Store events and catch up. Returns how many were new."""
        new = intake.take(self.store, events).new
        backlog.catch_up(self.context)
        return new

    def import_(self, *paths, repo=None):
        return file_import.import_paths(self.context, paths, repo=repo)

    def receive(self, name, payload, guid=None):
        """Store a webhook delivery, as the server would."""
        delivery = inbox.Delivery(guid or str(uuid.uuid4()), name, json.dumps(payload).encode())
        with self.store.write() as connection:
            inbox.add(connection, [delivery], self.clock())

    def work(self):
        """Do all that a worker would do now, mail and periodic jobs aside."""
        queues, idle = cycle(("live", "writes", "threads", "reads", "uploads", "long")), 0
        while idle < 6:
            queue, idle = next(queues), idle + 1
            while lanes.step(self.context, [queue]):
                idle = 1

    def run_tasks(self, queue, *kinds):
        """Give each task of these kinds that is due one turn, periodic ones too. Returns how many had one."""
        with self.store.write() as connection:
            for kind in (kind for kind in kinds if QUEUES[queue][kind].policy.every):
                tasks.add(connection, self.context.now(), kind, once=True)
        return sum(lanes.do(self.context, queue, message) for message in tasks.due(self.context, kinds))

    def tasks(self, *conditions):
        with self.store.read() as connection:
            return tasks.find(connection, *conditions)

    def deliver(self, name, payload, guid=None):
        self.receive(name, payload, guid)
        self.work()

    def show(self, name):
        with self.store.read() as connection:
            return thread.find(connection, parse_thread(name))

    def list(self, **chosen):
        with self.store.read() as connection:
            return list(threads.every(connection, threads.Filter(**chosen)))

    def everything(self):
        """Every thread, whole."""
        return [self.show(f"{found['repo']}#{found['key'] or found['number']}") for found in self.list()]

    def tables_that_hold(self, text):
        """The names of the tables in which `text` stands, in any case."""
        with self.store.read() as connection:
            rows = {table.name: connection.execute(table.select()).all() for table in metadata.sorted_tables}
        return {name for name in rows if text.lower() in repr([tuple(row) for row in rows[name]]).lower()}


def run(*arguments, input=None, env=None):
    """Run a command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(
        cli, [str(argument) for argument in arguments], input, env, catch_exceptions=False
    )


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    """The first true result of `check`, which is tried again and again."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def start(*arguments, cwd, on_terminal=False, stdin=None, stderr=None, **variables):
    """Start a command as a process. `variables` are settings, such as `database_url`."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    environment |= {f"TRIAGEBOX_{name.upper()}": str(value) for name, value in variables.items()}
    command = [sys.executable, "-m", "app", *map(str, arguments)]
    ours, theirs = os.openpty() if on_terminal else os.pipe()
    process = subprocess.Popen(
        command, env=environment, cwd=cwd, stdin=stdin, stdout=theirs, stderr=stderr, text=True
    )
    os.close(theirs)
    process.stdout = os.fdopen(ours)
    return process


class Server:
    """A running `triagebox serve`, and a client that has its token."""

    def __init__(self, process):
        self.process = process
        self.link = process.stdout.readline().split()[-1]
        self.url = self.link.partition("/?")[0].rstrip("/")
        self.client = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False
        )

    def send(self, name, payload, guid=None, **headers):
        """Post a signed delivery. `payload` is an object, or the very bytes."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signed = {"X-GitHub-Event": name, "X-GitHub-Delivery": guid or str(uuid.uuid4())}
        signed["X-Hub-Signature-256"] = webhooks.sign(SECRET, body)
        return self.client.post("/webhooks/github", content=body, headers=signed | headers)


@contextmanager
def serving(cwd, *arguments, command="serve", **variables):
    """Run a real server on a free port of loopback."""
    variables = {"webhook_secret": SECRET, "api_token": TOKEN, **variables}
    with start(command, "--port", 0, *arguments, cwd=cwd, **variables) as process:
        try:
            server = Server(process)
            with server.client:
                yield server
        finally:
            process.terminate()
