"""Where a repository's knowledge comes from, and how recent each source is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, func, select

from app import tasks, times
from app.auth import installations
from app.imports import mail_sources
from app.settings import Settings
from app.store.repositories import Repository
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds
from app.sync import status as sync_status
from app.sync.jira import projects as jira_projects

_STALE_SECONDS = 2 * times.DAY_SECONDS
_QUIET_SECONDS = 14 * times.DAY_SECONDS
_ACTIVITY, _CI = "Latest activity", "CI results"
_UNFINISHED = "The first sync has not finished."

Tone = Literal["good", "warning", "bad", "off"]
_MAIL_TONES: dict[str, Tone] = {"ok": "good", "waiting": "off", "stale": "warning", "failing": "bad"}
_JIRA: dict[str, tuple[Tone, str | None]] = {
    "current": ("good", None),
    "off": ("off", "The operator has named no Jira."),
    "backfilling": ("off", _UNFINISHED),
    "stale": ("warning", None),
    "failing": ("bad", "The last try failed."),
}


@dataclass(frozen=True)
class Source:
    """One line of the overview."""

    name: str
    tone: Tone
    at: times.Time | None = None
    note: str | None = None

    @property
    def is_of_record(self) -> bool:
        """Whether it tells how far the record reaches, and nothing of how Triagebox is run."""
        return self.name in (_ACTIVITY, _CI) or (self.note or "").startswith(
            (_UNFINISHED, sync_status.IN_PART)
        )


def sources(connection: Connection, repository_id: int, now: times.Time) -> list[Source]:
    """The newest thread activity and CI run, the last sync with GitHub, and a worker that has stopped."""
    active = connection.scalar(
        select(func.max(summaries.c.active_at)).where(summaries.c.repository_id == repository_id)
    )
    run = connection.scalar(
        select(func.max(ci_builds.c.at)).where(ci_builds.c.repository_id == repository_id)
    )
    silent = tasks.silent_since(connection, now)
    return [
        *([Source("Worker", "bad", silent, "It has stopped, so these pages fall behind.")] if silent else []),
        _aged(_ACTIVITY, active, now, _QUIET_SECONDS, "Nothing is dated."),
        _aged(_CI, run, now, _QUIET_SECONDS, "None were sent, so tests have no flake rate."),
        _github(connection, repository_id, now),
    ]


def jira(
    connection: Connection, settings: Settings, repository: Repository, now: times.Time
) -> Iterator[Source]:
    """Its Jira projects. No error is quoted, so anyone may see these."""
    for found in jira_projects.statuses(connection, settings, repository, now):
        tone, note = _JIRA[found.status]
        if found.unreadable and not note:
            tone, note = "warning", "Some tickets could not be read."
        yield Source(f"Jira sync of {found.project}", tone, found.synced_at, note)


def mail(connection: Connection, settings: Settings, now: times.Time) -> Iterator[Source]:
    """The followed lists and the mailbox. They serve the whole store, so only its operator may see them."""
    notes = {"waiting": "It has not been polled yet.", "stale": "Polls have stopped. Is a worker running?"}
    for found in mail_sources.statuses(connection, settings, now):
        yield Source(
            found.name, _MAIL_TONES[found.state], found.succeeded_at, found.error or notes.get(found.state)
        )


def _github(connection: Connection, repository_id: int, now: times.Time) -> Source:
    name, source = "GitHub sync", installations.source(connection, repository_id)
    if source and (source.installed or source.enrolled):
        if note := sync_status.shortfall(connection, repository_id):
            return Source(name, "warning", source.synced_at, note)
        return _aged(name, source.synced_at, now, _STALE_SECONDS, _UNFINISHED)
    if source and source.status:
        return Source(name, "warning", source.synced_at, f"The App's installation is {source.status}.")
    return Source(name, "off", source.synced_at if source else None, "Not connected.")


def _aged(name: str, at: times.Time | None, now: times.Time, allowed: float, if_never: str) -> Source:
    if at is None:
        return Source(name, "off", note=if_never)
    return Source(name, "good" if times.seconds_between(at, now) <= allowed else "warning", at)
