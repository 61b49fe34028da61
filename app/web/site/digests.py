"""The past weeks that have a page."""

from sqlalchemy import Connection, func, select

from app.digest import building, weeks
from app.digest.content import Digest
from app.flakes import stored_records
from app.store import configs
from app.store.repositories import Repository
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds, list_mails
from app.times import Time

KEPT = 52
_SEARCHED = 5 * KEPT
_EARLIEST = "1991"
"""Weeks have names from 1990 on, and a mail can bear any date."""


def past(connection: Connection, repository: Repository, now: Time) -> list[Digest]:
    """The latest weeks that have ended and had news, the newest first. None has a signed link."""
    starts = [
        connection.scalar(select(func.min(column)).where(column.table.c.repository_id == repository.id))
        for column in (summaries.c.opened_at, summaries.c.active_at, ci_builds.c.at, list_mails.c.at)
    ]
    start = max(min(filter(None, starts), default=now), _EARLIEST)
    end = stored_records.end_of_record(connection, repository.id)
    if end is None or end < start:
        return []
    schedule, found = configs.load(connection, repository.id).digest, list[Digest]()
    latest = weeks.holding(min(end, weeks.last_ended(now, schedule).last_moment), schedule)
    for back in range(_SEARCHED):
        week = building.week_of(connection, repository, weeks.shifted(latest, -back, schedule).name)
        if week.until <= start or len(found) == KEPT:
            break
        if not (digest := building.build(connection, repository, week, None, now)).quiet:
            found.append(digest)
    return found
