"""How many of a repository's flaky issues reach a test that the catalogue knows."""

from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from app.clones import queries as files
from app.flakes import register
from app.store.repositories import Repository
from app.store.tables.decisions import summaries, thread_labels
from app.store.tables.flakes import ci_tests
from app.text import counted
from app.times import Time

MANY = 5
SHARE = 0.25
"""So many of the flaky issues, and this share of them, are worth a word."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Many flaky issues name no known test."""

    reason: str
    remedy: str


def gap(connection: Connection, repository: Repository, as_of: Time) -> Gap | None:
    labelled = select(thread_labels.c.thread_id).join(
        summaries, summaries.c.thread_id == thread_labels.c.thread_id
    )
    own = thread_labels.c.repository_id == repository.id, summaries.c.kind == "issue"
    flaky = set(
        connection.scalars(
            labelled.where(*own, thread_labels.c.name == "flaky-test", thread_labels.c.applied)
        )
    )
    remedy = _remedy(connection, repository)
    records = [entry.record for entry in register.ranked(connection, repository.id, as_of)]
    unknown = flaky - {issue.id for record in records if not record.is_guess for issue in record.issues}
    if len(unknown) < max(MANY, SHARE * len(flaky)):
        return None
    guessed = len(unknown & {issue.id for record in records for issue in record.issues})
    reason = f"{len(unknown):,} of {counted(len(flaky), 'flaky issue')} name no known test"
    if guessed:
        reason += (
            f"; for {'all' if guessed == len(unknown) else f'{guessed:,}'} of them the register has a guess"
        )
    return Gap(f"{reason}.", remedy)


def _remedy(connection: Connection, repository: Repository) -> str:
    """What has not been done yet, the most useful first."""
    ways = []
    if not files.last_scan(connection, repository.id, "clone"):
        ways.append(f"run `triagebox scan CLONE --repo {repository.name}` on a git clone")
    if not connection.scalar(select(exists().where(ci_tests.c.repository_id == repository.id))):
        ways.append(f"send CI's reports with `triagebox import REPORTS --repo {repository.name}`")
    ways.append("list the tests' paths or names under `tests.patterns` in the repository's configuration")
    return f"To make its tests known, {', or '.join(ways)}."
