"""An example project, dated up to now and taken in like a real one: an archive, webhooks, CI results."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from app import times
from app.bot import configuration
from app.config import BUILT_IN, Digest, LabelConfig, RepoConfig
from app.context import Context
from app.deliveries import inbox, processing
from app.deliveries.inbox import Delivery
from app.demo import archive, ci, clone, everyday, flaky_tests, other_mail, regressions, script, webhooks
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.imports import file_import
from app.pipeline import backlog
from app.pipeline.backlog import Stages, unshown
from app.replay import replay_runs
from app.roles import Actor
from app.worker import lanes

LIVE_DAYS = 7.5
"""The bot has been watching, in shadow mode, for so long."""

# Careful maintainers: the bot applies a label only when it is very sure, and suggests freely.
_CONFIG = RepoConfig(
    labels=dict.fromkeys(BUILT_IN, LabelConfig(apply=0.95, suggest=0.1)),
    digest=Digest(lists=("dev@example.org",)),
)


def load(context: Context, folder: Path, stages: Stages = unshown) -> None:
    """Fill an empty store with the example. Its archive is written into `folder`."""
    now = context.clock().replace(microsecond=0)
    threads = script.numbered(
        [*flaky_tests.THREADS, *regressions.THREADS, *everyday.threads(), other_mail.FIX]
    )
    steps = sorted(
        ((thread, step) for thread in threads for step in thread.steps), key=lambda pair: -pair[1].days_ago
    )
    past, recent = (
        [pair for pair in steps if (pair[1].days_ago <= LIVE_DAYS) == live] for live in (False, True)
    )

    path = folder / "example.mbox"
    path.write_bytes(archive.mbox(past, now) + other_mail.mbox(now))
    repository = ci_results.repository_named(context, script.REPO)
    configuration.change_settings(
        context, repository, lambda _: _CONFIG, Actor(script.MAINTAINER, is_operator=True)
    )
    failures = folder / "failures.csv"
    failures.write_text(ci.failure_list(threads, now))
    file_import.import_paths(context, [path, failures], repo=script.REPO, stages=stages)
    labellings = [webhooks.delivery(thread, step, now) for thread, step in past if step.action == "labeled"]
    _deliver(context, now - timedelta(days=LIVE_DAYS), labellings)
    for build in ci.builds():
        at = times.from_datetime(now - timedelta(days=build.days_ago, minutes=30 - 10 * build.attempt))
        run = Run(build.commit, build.branch, build.job, build.attempt, at=at)
        ci_results.record_run(context, repository, [build.report], run)
    clone.store(context, repository.id, threads, now)
    advance = stages("Following GitHub", len(recent))
    for thread, step in recent:
        _deliver(context, step.at(now), [webhooks.delivery(thread, step, now)])
        advance(1)
    with _quietly(processing.log):
        _deliver(context, now - timedelta(hours=20), [webhooks.UNREADABLE])

    backlog.catch_up(context, stages)
    # The replay is left to `working`, so that the dashboard opens sooner.
    replay_runs.request(context, repository.id)


def _deliver(context: Context, at: datetime, received: Sequence[Delivery]) -> None:
    with context.store.write() as connection:
        inbox.add(connection, received, at)
    while processing.process(replace(context, clock=lambda: at)):
        pass


@contextmanager
def _quietly(log: logging.Logger) -> Iterator[None]:
    log.disabled = True
    try:
        yield
    finally:
        log.disabled = False


@contextmanager
def working(context: Context) -> Iterator[None]:
    """Stand in for a worker, in a thread. It does only the work on the store, and none on the network."""
    stopping = threading.Event()

    def work() -> None:
        while not stopping.wait(0 if lanes.step(context, ("live", "threads", "uploads", "long")) else 0.3):
            pass

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(timeout=2)
