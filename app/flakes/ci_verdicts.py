"""Keep the verdicts on one commit's failures up to date. The caller holds the repository's lock."""

from collections import defaultdict
from dataclasses import asdict

from sqlalchemy import Connection, func, select, update

from app.flakes.ci_queries import result_of
from app.flakes.rules import verdicts
from app.flakes.rules.counts import Verdict
from app.flakes.rules.verdicts import Attempt, Series
from app.store.database import chunks, rows_in
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_uploads


def judge(connection: Connection, repository_id: int, commit: str) -> None:
    """Judge every failure of a commit by all that is stored of it."""
    own = ci_builds.c.repository_id == repository_id, ci_builds.c.commit == commit, ~ci_builds.c.rolled_up
    columns = ci_failures.c[
        "id", "build_id", "attempt", "test_id", "signatures", "passed", "flaked", "outage"
    ]
    failures = connection.execute(select(*columns).join(ci_builds).where(*own)).all()
    if not failures:
        return
    described = select(*ci_builds.c["id", "job", "trigger", "run", "branch", "pull", "passed_attempt"])
    builds = {row.id: row for row in connection.execute(described.where(*own))}
    attempts: dict[tuple[Series, int], Attempt] = {}
    series = {i: Series(row.job, row.trigger, row.run, row.branch, row.pull) for i, row in builds.items()}

    def attempt(build_id: int, number: int) -> Attempt:
        key = series[build_id], number
        if key not in attempts:
            attempts[key] = Attempt(*key)
        return attempts[key]

    uploads = select(*ci_uploads.c["build_id", "attempt", "at", "partial"]).distinct()
    for build_id, number, at, partial in rows_in(connection, uploads, ci_uploads.c.build_id, builds):
        this = attempt(build_id, number)
        this.at, this.whole = max(this.at, at), this.whole and not partial
        this.job_passed |= number == builds[build_id].passed_attempt
    of_attempt = ci_results.c["build_id", "attempt"]
    sizes = select(*of_attempt, func.count()).group_by(*of_attempt)
    for build_id, number, size in rows_in(connection, sizes, ci_results.c.build_id, builds):
        attempt(build_id, number).tests += size
    results = select(ci_results).where(ci_results.c.build_id.in_(select(ci_builds.c.id).where(*own)))
    for row in rows_in(connection, results, ci_results.c.test_id, {row.test_id for row in failures} - {None}):
        known, result = attempt(row.build_id, row.attempt).results, result_of(row)
        known[row.test_id] = known[row.test_id] + result if row.test_id in known else result
    for row in failures:
        attempt(row.build_id, row.attempt).failures[row.test_id] = row.signatures

    judged = verdicts.judge(list(attempts.values()))
    changed: dict[Verdict, list[int]] = defaultdict(list)
    for row in failures:
        this = attempt(row.build_id, row.attempt)
        new = judged[this][row.test_id]
        # A late upload wakes a build that was rolled up, but not the results that showed its flakes.
        if row.flaked and row.test_id not in this.results:
            new = Verdict(row.passed or new.passed, flaked=not new.outage, outage=new.outage)
        if new != Verdict(row.passed, row.flaked, row.outage):
            changed[new].append(row.id)
    for verdict, ids in changed.items():
        for chunk in chunks(ids):
            connection.execute(update(ci_failures).where(ci_failures.c.id.in_(chunk)).values(asdict(verdict)))
