"""What CI results show: one commit's failures, broken tests and slowdowns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from sqlalchemy import Connection, Row, select

from app.flakes import ci_queries, flake_entries, register
from app.flakes.register import Entry
from app.flakes.rules import slowdowns as steps
from app.flakes.rules.mentions import parsed
from app.flakes.shapes import CommitFailures, Failure, JobFailure, Slowdown, TestFailure, Verdict
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures, ci_tests, ci_uploads
from app.times import Time

VERDICTS = get_args(Verdict)


class TestSlowdown(Slowdown):
    repo: str
    test: str


def commit_failures(
    connection: Connection, repository: Repository, commit: str, as_of: Time
) -> CommitFailures:
    """What failed on a commit, for the comment on its pull request. Polled mail is ignored."""
    commit = ci_queries.commit_named(connection, repository.id, commit)
    own = ci_builds.c.repository_id == repository.id, ci_builds.c.commit == commit
    query = select(ci_failures, ci_builds.c.job, ci_tests.c.name).join(ci_builds).outerjoin(ci_tests)
    rows = connection.execute(query.where(*own).order_by(ci_failures.c.attempt)).all()
    uploads = connection.execute(
        select(ci_builds.c.job, ci_uploads.c.pull, ci_uploads.c.attempt).join(ci_uploads).where(*own)
    ).all()
    pulls = {upload.pull for upload in uploads if upload.pull}
    names = {row.name for row in rows if row.name}
    entries = register.named(connection, repository.id, names, as_of, trusted_only=True)
    grouped: dict[tuple[str, str], list[Row[Any]]] = defaultdict(list)
    for row in rows:
        entry = entries.get(row.name)
        grouped[entry.record.test.display if entry else row.name or "", row.job].append(row)
    known = {entry.record.test.display: entry for entry in entries.values()}
    listed = [entry for entry in known.values() if entry.record.is_listed and not entry.dismissed]
    described = flake_entries.summaries(connection, repository, listed, as_of)
    histories = {summary["test"]: summary for summary in described}
    failures: list[TestFailure] = []
    job_failures: list[JobFailure] = []
    for (test, job), same in sorted(grouped.items()):
        found = _failure(job, same)
        if not test:
            # A later attempt of the job without such a failure counts as a pass.
            overcome = any(each.job == job and each.attempt > same[-1].attempt for each in uploads)
            job_failures.append({**found, "kind": same[-1].kind, "passed_since": overcome})
            continue
        verdict = _verdict(known.get(test), found["signatures"], commit, pulls)
        history = histories.get(test)
        issues = history["issue_details"] if history else []
        failures.append({"test": test, "verdict": verdict, **found, "issues": issues, "history": history})
    return {
        "commit": commit,
        "jobs": sorted({upload.job for upload in uploads}),
        "pulls": sorted(pulls),
        "failures": sorted(failures, key=lambda failure: VERDICTS.index(failure["verdict"])),
        "job_failures": job_failures,
        "green": bool(uploads) and all(each["passed_since"] for each in (*failures, *job_failures)),
    }


def _failure(job: str, rows: Sequence[Row[Any]]) -> Failure:
    return {
        "job": job,
        "attempts": sorted({row.attempt for row in rows}),
        "url": rows[-1].url,
        "signatures": sorted({signature for row in rows for signature in row.signatures}),
        "passed_since": rows[-1].passed,
    }


def _verdict(entry: Entry | None, signatures: list[str], commit: str, pulls: set[int]) -> Verdict:
    """Whether the test is known to be flaky, leaving out what this commit and its pull requests show."""
    if entry is None or entry.dismissed:
        return "new"
    record = entry.record
    here = {s.thread.id for s in record.sightings if s.thread.kind == "pull" and s.thread.number in pulls}
    elsewhere = replace(
        record,
        sightings=[each for each in record.sightings if each.thread.id not in here],
        flakes=[flake for flake in record.flakes if flake.commit != commit and flake.pull not in pulls],
        flaky_in=record.flaky_in - here,
    )
    if not elsewhere.is_flaky:
        return "new"
    is_known = signatures and set(signatures) <= flake_entries.signatures(elsewhere).keys()
    return "known-flake" if is_known else "new-error"


def slowdowns(connection: Connection, repository: Repository, as_of: Time) -> list[TestSlowdown]:
    """Each step up in a test's duration that is still in force, the most seconds added first."""
    # Every moment after the last build has the same answer.
    builds = select(ci_builds.c.at).where(ci_builds.c.repository_id == repository.id)
    until = connection.scalar(
        builds.where(ci_builds.c.at <= register.moment(as_of)).order_by(ci_builds.c.at.desc()).limit(1)
    )
    if until is None:
        return []

    def find() -> list[TestSlowdown]:
        names = ci_queries.names(connection, repository.id, at_least_ms=int(steps.MIN_SECONDS * 1000))
        found: list[TestSlowdown] = [
            {"repo": repository.name, "test": parsed(names[test_id]).label, **step}
            for chunk in chunks(names, 200)
            for test_id, results in ci_queries.recent(connection, chunk, until).items()
            for step in steps.find(results)
        ]
        return sorted(found, key=lambda step: (step["before"] - step["after"], step["test"], step["job"]))

    return [step.copy() for step in register.cached(connection, repository.id, ("slowdowns", until), find)]
