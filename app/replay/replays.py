"""Each repository's latest replay report, and the request for the next."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, select, update

from app import times
from app.store.database import upsert
from app.store.tables.learning import replays

LEASE = timedelta(minutes=10)


def request(connection: Connection, repository_id: int, now: times.Time) -> None:
    """Ask a worker for a new report. Asking again while one is waiting or running changes nothing."""
    asked = {"requested_at": now, "progress": None, "error": None}
    statement = upsert(connection, replays).values(repository_id=repository_id, **asked)
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["repository_id"], set_=asked, where=replays.c.requested_at.is_(None)
        )
    )


def _is_due(now: datetime) -> ColumnElement[bool]:
    is_free = replays.c.leased_until.is_(None) | (replays.c.leased_until <= times.from_datetime(now))
    return replays.c.requested_at.is_not(None) & is_free


def due(connection: Connection, now: datetime) -> int | None:
    """The repository that has waited longest for a worker, or whose worker has died."""
    waiting = select(replays.c.repository_id).where(_is_due(now)).order_by(replays.c.requested_at)
    repository_id: int | None = connection.scalar(waiting.limit(1))
    return repository_id


def claim(connection: Connection, repository_id: int, now: datetime) -> bool:
    taking = update(replays).where(replays.c.repository_id == repository_id, _is_due(now))
    return (
        connection.execute(taking.values(leased_until=times.from_datetime(now + LEASE), progress=0)).rowcount
        == 1
    )


def renew(connection: Connection, repository_id: int, progress: float, now: datetime) -> bool:
    """Note the share that is done, and keep the lease. False if the request has been met by someone else."""
    running = update(replays).where(
        replays.c.repository_id == repository_id, replays.c.requested_at.is_not(None)
    )
    renewing = running.values(leased_until=times.from_datetime(now + LEASE), progress=progress)
    return connection.execute(renewing).rowcount == 1


def finish(
    connection: Connection,
    repository_id: int,
    *,
    report: dict[str, Any] | None = None,
    error: str | None = None,
) -> None:
    """End the request with a `report`, or with an `error`, which leaves the former report in place."""
    values: dict[str, Any] = {"requested_at": None, "leased_until": None, "progress": None, "error": error}
    values |= {"report": report} if report else {}
    statement = upsert(connection, replays).values(repository_id=repository_id, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["repository_id"], set_=values))


def get(connection: Connection, repository_id: int) -> RowMapping | None:
    return (
        connection.execute(select(replays).where(replays.c.repository_id == repository_id)).mappings().first()
    )
