"""How the service is doing. It is read from the store, so one server answers for all processes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Table, func, select

from app import tasks, times
from app.auth import credentials
from app.context import Context
from app.duplicates import update as duplicate_update
from app.store import dirty, stored_settings
from app.store.tables import metadata
from app.store.tables.operations import deliveries
from app.sync import turns

_RATE_LEFT = "rate_limit_left"


@dataclass(frozen=True)
class Gauge:
    """One measure: a single value, or one for each value of `label`."""

    name: str
    meaning: str
    values: dict[str, float]
    label: str | None = None


def note_rate_limits(context: Context) -> None:
    """Only the process that talks to GitHub knows them."""
    if left := credentials.requests_left(context):
        with context.store.write() as connection:
            stored_settings.put(
                connection, _RATE_LEFT, (stored_settings.get(connection, _RATE_LEFT) or {}) | left
            )


def gauges(connection: Connection, now: datetime) -> Iterator[Gauge]:
    """Every measure. None names a repository or a person."""

    def age(time: times.Time | None) -> float:
        return max((now - times.to_datetime(time)).total_seconds(), 0) if time else 0

    def by_status(table: Table, *expected: str) -> dict[str, float]:
        found = connection.execute(select(table.c.status, func.count()).group_by(table.c.status))
        return dict.fromkeys(expected, 0.0) | {row.status: row[1] for row in found}

    waiting = select(deliveries.c.received_at).where(deliveries.c.status == "pending")
    oldest = connection.scalar(waiting.order_by(deliveries.c.id).limit(1))
    unranked = duplicate_update.waiting(connection)
    has_failed = tasks.c.kind.in_(turns.KINDS), tasks.c.attempts > 0, tasks.c.lease.is_(None)
    failing, set_aside = tasks.count(connection, *has_failed), tasks.count(connection, tasks.c.is_set_aside)
    kept = by_status(deliveries, "pending", "done", "failed")
    actions, mails = by_status(metadata.tables["actions"]), by_status(metadata.tables["digest_mails"])
    left = stored_settings.get(connection, _RATE_LEFT) or {}

    yield _single("queue_age_seconds", "Age of the oldest delivery that waits.", age(oldest))
    yield Gauge("deliveries", "Webhook deliveries kept.", kept, "status")
    yield _single("threads_behind", "Threads whose conclusions wait for a worker.", dirty.count(connection))
    yield _single("issues_unranked", "Issues that wait for duplicate candidates.", unranked)
    yield Gauge("actions", "Writes to GitHub: waiting, made, failed or only considered.", actions, "status")
    yield _single("github_tasks_failing", "Readings from GitHub whose last try failed.", failing)
    yield _single("tasks_set_aside", "Tasks that kept failing.", set_aside)
    yield Gauge("digest_mails", "Digest mails.", mails, "status")
    yield Gauge("github_rate_limit_left", "Requests left this hour, as GitHub last said.", left, "credential")
    if seen := tasks.worker_seen(connection):
        yield _single("worker_silence_seconds", "Time since the quietest lane's heartbeat.", age(seen))


def _single(name: str, meaning: str, value: float) -> Gauge:
    return Gauge(name, meaning, {"": value})
