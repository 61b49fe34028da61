"""Take in lists of failures. Their runs are stored as already rolled up: no rerun or pass will follow."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, insert, select, update

from app import times
from app.context import Context
from app.evidence import failures, reported_names, signatures, stack_traces
from app.evidence.log import Log
from app.flakes import ci_runs, ci_traces
from app.flakes.ci_runs import Failure
from app.flakes.rules import runs
from app.flakes.rules.mentions import parsed
from app.flakes.rules.runs import LISTED, UNKNOWN_COMMIT, UNNAMED_RUN, BadRun, Run
from app.redaction import redact_name
from app.sources.outcomes import ListedFailure
from app.store import register_stamps, repositories
from app.store.database import StoreError, chunks, rows_in
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures

AT_ONCE = 500
_MAX_LOG = 100_000


@dataclass(frozen=True, slots=True)
class Row:
    """A failure that is ready to be stored."""

    run: Run
    failure: Failure


def checked(context: Context, listed: ListedFailure) -> Row:
    """Raises `BadRun`."""
    run = Run(
        None, listed.branch, listed.job, 1, listed.pull, listed.url, listed.at, run=listed.run[:100]
    ).checked()
    # A time without a zone may be some hours ahead.
    if listed.at > times.shifted(now := context.now(), timedelta(days=1)):
        raise BadRun("time is in the future")
    name = redact_name(listed.test)
    test = runs.stored_name(
        reported_names.name_of(redact_name(listed.classname), name, "", ())
        if listed.classname
        else parsed(name)
    )
    # Jenkins counts each pull request's builds from 1. Of one day's failures, no two need be of one run.
    named = listed.run or (listed.url or "").partition("#")[0]
    identity = run.pull, named or listed.at, "" if named or run.pull or not times.is_day(listed.at) else test
    commit = (UNKNOWN_COMMIT if named else UNNAMED_RUN) + hashlib.sha256(repr(identity).encode()).hexdigest()[
        :16
    ]
    failure = _shown(listed.log[:_MAX_LOG], ci_traces.are_kept(context))
    return Row(replace(run, commit=commit, at=min(listed.at, now)), replace(failure, test=test))


@lru_cache(maxsize=16)
def _shown(log: str, keeps_trace: bool) -> Failure:
    """Lists give one log for many failures."""
    named = failures.find(Log(log)) if log else []
    if len(named) > 1:
        # It is not known to be of this test alone.
        return Failure(None, ())
    signature = named[0].signature if named else signatures.of_failure("", "", log)
    trace = stack_traces.kept(log) if keeps_trace else None
    return Failure(None, (signature,) if signature else (), trace=trace).shown_by(log)


def record(context: Context, repository: Repository, rows: Sequence[Row]) -> int:
    """Store some rows, and return how many were new. A test fails once in one run of one job."""
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            raise StoreError(f"{repository.name} has just been merged or removed; import the list again")
        tests = ci_runs.test_ids(connection, repository.id, {row.failure.test or "" for row in rows})
        builds = _builds(connection, repository.id, [row.run for row in rows], context.now())
        stored = rows_in(connection, select(ci_failures), ci_failures.c.build_id, builds.values())
        old = {(each.build_id, each.test_id): each._asdict() for each in stored}
        now: dict[tuple[int, int], dict[str, Any]] = {}
        for run, failure in ((row.run, row.failure) for row in rows):
            key = builds[run.commit, run.job], tests[failure.test or ""]
            where = {"at": run.at, "pull": run.pull, "url": run.url}
            if known := now.get(key, old.get(key)):
                where = {n: min(filter(None, (known[n], value)), default=None) for n, value in where.items()}
                now[key] = known | where | failure.joined(known)
            else:
                own = {"repository_id": repository.id, "build_id": key[0], "test_id": key[1], "attempt": 1}
                now[key] = own | where | failure.columns
        for key in now.keys() & old.keys():
            if now[key] != old[key]:
                connection.execute(update(ci_failures).filter_by(id=old[key]["id"]).values(now[key]))
        if new := [row for key, row in now.items() if key not in old]:
            connection.execute(insert(ci_failures), new)
        for chunk in chunks({test_id for _, test_id in now}):
            ci_traces.drop_surplus(connection, chunk)
        register_stamps.restamp(connection, repository.id)
    return len(new)


def _builds(
    connection: Connection, repository_id: int, given: Sequence[Run], now: str
) -> dict[tuple[str | None, str], int]:
    """The id of each run's build, which began with its first failure."""
    first = {(run.commit, run.job): run for run in sorted(given, key=lambda run: run.at or "", reverse=True)}
    own = select(*ci_builds.c["id", "commit", "job", "at"]).filter_by(
        repository_id=repository_id, trigger=LISTED
    )
    ids: dict[tuple[str | None, str], int] = {}
    for row in list(rows_in(connection, own, ci_builds.c.commit, {commit for commit, _ in first})):
        ids[row.commit, row.job] = row.id
        if (run := first.get((row.commit, row.job))) and run.at < row.at:
            connection.execute(update(ci_builds).filter_by(id=row.id).values(at=run.at))
    # The pull request is kept with each failure, since a build that names one counts in its CI comment.
    same = {"repository_id": repository_id, "trigger": LISTED, "received_at": now, "rolled_up": True}
    new = [
        {
            **same,
            "mainline": False,
            **{name: getattr(run, name) for name in ("commit", "job", "at", "run", "branch")},
        }
        for key, run in first.items()
        if key not in ids
    ]
    if new:
        added = connection.execute(insert(ci_builds).returning(*ci_builds.c["id", "commit", "job"]), new)
        ids |= {(row.commit, row.job): row.id for row in added}
    return ids
