"""SIGKILL loses no acknowledged delivery, and repeats no write to GitHub."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from queue import Empty, Queue
from random import Random
from threading import Event, RLock
from urllib.parse import urlsplit

import pytest
from sqlalchemy import select

from app import tasks
from app.bot import throttle
from app.deliveries import inbox
from app.sources import webhooks
from app.store.tables.actions import actions
from app.store.tables.core import dirty_threads
from app.store.tables.operations import deliveries as stored
from app.worker.queues import LANES
from tests.bot.project import LIVE, SLOW, Project
from tests.examples import issue_json, payload
from tests.fake_github import FakeGitHub
from tests.harness import SECRET, Box, eventually
from tests.survival.fleet import PATIENCE, Fleet, count, kill
from tests.survival.shared_clock import SharedClock

SEED = 1
DELIVERIES, ISSUES, SLOWDOWNS, COMMENTS = 5000, 200, 5, 1200
VICTIMS = ["server"] * 4 + [0, 1, 0, "both"]
"""The server, one of the two workers, or both."""
SENDERS = 4


def busy_day(github, repo, random):
    """The deliveries of issues and comments, with repeats among them; and the issues that earn writes."""
    made, issues, slowdowns = [], [], []
    github.hooks.target = lambda *delivery: made.append(delivery)
    acts = ["slowdown"] * SLOWDOWNS + ["wish"] * (ISSUES - SLOWDOWNS - 1) + ["comment"] * COMMENTS
    acts += ["repeat"] * (DELIVERIES - len(acts) - 1)
    random.shuffle(acts)
    for index, act in enumerate(["wish", *acts]):
        if act == "slowdown":
            slowdowns.append(github.open_issue(repo, *SLOW))
        elif act == "wish":
            issues.append(github.open_issue(repo, f"Add theme {index}", "It would look nice."))
        elif act == "comment":
            github.comment(random.choice(issues + slowdowns), f"Thank you, that is remark {index}.")
        else:
            name, content, guid = random.choice(made[-200:])
            made.append((name, content, guid if random.random() < 0.95 else f"repeat-{index}"))
    return made, slowdowns


class Front:
    """A server, and GitHub's side of it: a delivery that gets no answer is sent again."""

    def __init__(self, fleet):
        self._fleet, self._waiting, self._over = fleet, Queue(), Event()
        self._pool = ThreadPoolExecutor(SENDERS)
        self.acknowledged, self.refused = [], []

    def __enter__(self):
        self._start()
        self._senders = [self._pool.submit(self._send) for _ in range(SENDERS)]
        return self

    def __exit__(self, *_):
        self._over.set()
        kill(self._server)
        self._pool.shutdown()
        for sender in self._senders:
            sender.result()

    def deliver(self, *delivery):
        self._waiting.put(delivery)

    def is_idle(self):
        return not self._waiting.unfinished_tasks

    def restart(self):
        kill(self._server)
        self._start()

    def _start(self):
        self._server = self._fleet.start("serve", "--port", "0", "--no-worker")
        self._address = urlsplit(self._server.stdout.readline().split()[-1]).netloc

    def _send(self):
        while not self._over.is_set():
            connection = HTTPConnection(self._address, timeout=PATIENCE)
            with closing(connection), suppress(Empty, OSError, HTTPException):
                while not self._over.is_set():
                    self._post(connection, self._waiting.get(timeout=0.1))
            self._over.wait(0.05)

    def _post(self, connection, delivery):
        name, content, guid = delivery
        body = json.dumps(content).encode()
        headers = {"X-GitHub-Event": name, "X-GitHub-Delivery": guid}
        headers["X-Hub-Signature-256"] = webhooks.sign(SECRET, body)
        try:
            connection.request("POST", "/webhooks/github", body, headers)
            with connection.getresponse() as answer:
                answer.read()
                (self.acknowledged if answer.status == 202 else self.refused).append(guid)
        except (OSError, HTTPException):
            self._waiting.put(delivery)
            raise
        finally:
            self._waiting.task_done()


class Crew:
    """Two workers, each replaced when it is killed."""

    def __init__(self, fleet, clock):
        self._fleet, self._clock, self._lock = fleet, clock, RLock()
        self._workers = [self._start() for _ in range(2)]

    def _start(self):
        return [self._fleet.start("worker", "--lane", lane) for lane in LANES]

    def kill_one(self, which):
        with self._lock:
            kill(*self._workers[which])
            self._workers[which] = self._start()

    def kill_both(self, outage=throttle.LEASE):
        """Time leaps only while no worker lives, so that it takes no lease from a living one."""
        with self._lock:
            kill(*self._workers[0], *self._workers[1])
            self._clock.advance(seconds=outage.total_seconds() + 1)
            self._workers = [self._start() for _ in range(2)]

    def are_alive(self):
        with self._lock:
            return all(lane.poll() is None for worker in self._workers for lane in worker)


def kill_during_writes(github, crew, random):
    """Kill the workers when GitHub has made a write and has not yet said so: once for each kind."""
    answer, made = github.answer, Counter()
    fatal = {kind: random.randint(1, SLOWDOWNS) for kind in ("labels", "comments")}

    def answer_too_late(request):
        with github.lock:
            before, response = len(github.writes), answer(request)
            if len(github.writes) > before:
                made[kind := request.path.rpartition("/")[2]] += 1
                if made[kind] == fatal.get(kind):
                    crew.kill_both()
        return response

    github.answer = answer_too_late


def send_and_kill(box, front, crew, day, random):
    """Send the day's deliveries in stretches, with a kill in the thick of each."""
    victims = random.sample(VICTIMS, len(VICTIMS))
    stretch = len(day) // len(victims)
    for index, victim in enumerate(victims):
        moment = len(front.acknowledged) + random.randrange(stretch // 2)
        done = count(box, stored, stored.c.status == "done")
        for delivery in day[index * stretch :][:stretch]:
            front.deliver(*delivery)
        if victim == "server":
            eventually(lambda moment=moment: len(front.acknowledged) > moment or front.refused, PATIENCE)
            front.restart()
        else:
            eventually(lambda done=done: count(box, stored, stored.c.status == "done") > done, PATIENCE)
            time.sleep(random.random() / 2)
            crew.kill_both() if victim == "both" else crew.kill_one(victim)
        eventually(front.is_idle, PATIENCE)


@pytest.mark.slow
def test_kills_during_5000_deliveries(new_database, tmp_path):
    random, url, clock = Random(SEED), new_database(), SharedClock(tmp_path / "clock")
    with FakeGitHub(clock) as github, Box(url, clock, **github.settings()) as box:
        github.pace, github.hooks.target = 0, box.receive
        project = Project(github, box)
        project.configure(LIVE + "writes: {duplicate_comments: false}")
        day, slowdowns = busy_day(github, project.repo, random)

        with Fleet(tmp_path, clock, database_url=url, **github.settings()) as fleet:
            crew = Crew(fleet, clock)
            with Front(fleet) as front:
                github.hooks.target = front.deliver
                kill_during_writes(github, crew, random)
                send_and_kill(box, front, crew, day, random)
                crew.kill_both(max(tasks.LEASE, throttle.LEASE))

                def is_over():
                    assert crew.are_alive(), fleet.log()
                    time.sleep(0.2)
                    waiting = [(table, table.c.status == "pending") for table in (stored, actions)]
                    return front.is_idle() and not any(
                        count(box, *rows) for rows in (*waiting, [dirty_threads], *waiting)
                    )

                eventually(is_over, PATIENCE)

        assert (len(front.acknowledged) >= DELIVERIES, front.refused) == (True, [])
        with box.store.read() as connection:
            rows = connection.execute(select(stored.c.guid, stored.c.status, stored.c.attempts)).all()
        assert {row.guid for row in rows if row.status == "done"} >= set(front.acknowledged)
        assert any(row.attempts > 1 for row in rows), "no kill met a worker at work"
        for issue in project.repo.issues.values():
            kept = [comment["body"] for comment in project.show(issue)["comments"]]
            remarks = [comment.body for comment in issue.comments if comment.author != github.bot]
            assert sorted(body for body in kept if "remark" in body) == sorted(remarks)
        assert Counter((write.verb, write.path) for write in github.writes) == Counter(
            ("POST", f"/issues/{issue.number}/{what}")
            for issue in slowdowns
            for what in ("labels", "comments")
        )
        assert "Traceback" not in fleet.log()


def die_with_a_batch(box):
    """Take what a worker would, and never finish it."""
    with box.store.write() as connection:
        taken = inbox.claim(connection, box.clock(), 100)
    box.clock.advance(seconds=inbox.LEASE.total_seconds())
    return taken


@pytest.mark.slow
def test_a_delivery_that_kills_each_worker_takes_no_other_with_it(box):
    for number in range(1, 11):
        box.receive("issues", payload("opened", issue=issue_json(number)), guid=str(number))
    for _ in range(inbox.MAX_ATTEMPTS):
        assert die_with_a_batch(box)[0].guid == "1"
    box.work()
    assert sorted(thread["number"] for thread in box.list()) == list(range(2, 11))
    assert count(box, stored, stored.c.status == "failed") == 1
