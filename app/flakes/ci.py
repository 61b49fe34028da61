"""What CI results show: one commit's failures, and slowdowns."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, get_args

from sqlalchemy import Connection, Row, select

from app.evidence.signatures import is_same_failure
from app.flakes import ci_endings, ci_queries, flake_entries, pull_results, register
from app.flakes.register import Entry
from app.flakes.rules import slowdowns as steps
from app.flakes.rules.mentions import parsed
from app.flakes.shapes import CommitFailures, Failure, JobFailure, Slowdown, TestFailure, Verdict
from app.store.database import chunks, rows_in
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures, ci_tests, ci_uploads
from app.times import Time

VERDICTS = get_args(Verdict)
TIMES_OVER = 3
"""A flaky test that has failed this often on one commit, and never passed, is not put down to flaking."""


class TestSlowdown(Slowdown):
    repo: str
    test: str


def commit_failures(
    connection: Connection, repository: Repository, commit: str, as_of: Time, *, pull: int | None = None
) -> CommitFailures:
    """What failed on a commit, and what is not known of it. Polled mail is ignored.

    With `pull`, the runs of other pull requests are left out. Its jobs, or else those of the commit's only
    pull request, are missed where they have not reported.
    """
    commit = ci_queries.commit_named(connection, repository.id, commit)
    own = ci_builds.c.repository_id == repository.id, ci_builds.c.commit == commit
    uploads = connection.execute(select(*ci_uploads.c["pull", "branch"]).join(ci_builds).where(*own)).all()
    runs = ci_endings.find(connection, repository.id, ci_endings.c.commit == commit)
    pulls = {upload.pull for upload in uploads if upload.pull} | {n for run in runs for n in run.pulls}
    pull = pull or (min(pulls) if len(pulls) == 1 else None)
    reported = pull_results.load(connection, repository.id, commit, pull)
    builds = {build.id: build for build in reported.builds if build.commit == commit}
    query = select(ci_failures, ci_tests.c.name).outerjoin(ci_tests)
    rows = sorted(rows_in(connection, query, ci_failures.c.build_id, builds), key=attrgetter("at", "attempt"))
    names = {row.name for row in rows if row.name}
    entries = register.named(connection, repository.id, names, as_of, trusted_only=True)
    grouped: dict[tuple[str, str, str], list[Row[Any]]] = defaultdict(list)
    for row in _without_echoes(rows):
        entry, build = entries.get(row.name), builds[row.build_id]
        grouped[entry.record.test.display if entry else row.name or "", build.job, build.trigger].append(row)
    known = {entry.record.test.display: entry for entry in entries.values()}
    listed = [entry for entry in known.values() if entry.is_listed and not entry.dismissed]
    described = flake_entries.summaries(connection, repository, listed, as_of)
    histories = {summary["test"]: summary for summary in described}
    branches = {upload.branch for upload in uploads if upload.branch} - {repository.default_branch}
    here = {commit, *reported.commits, *_commits_of(connection, repository, branches, listed)}
    failures: list[TestFailure] = []
    job_failures: list[JobFailure] = []
    for (test, job, _), same in sorted(grouped.items()):
        found = _failure(job, same)
        if not test:
            job_failures.append({**found, "kind": same[-1].kind})
            continue
        verdict = _verdict(known.get(test), found["signatures"], here, pulls)
        standing = [row for row in same if not row.passed]
        if verdict == "known-flake" and (len(standing) >= TIMES_OVER or any(row.outage for row in standing)):
            verdict = "suspect"
        history = histories.get(test)
        issues = history["issue_details"] if history else []
        failures.append({"test": test, "verdict": verdict, **found, "issues": issues, "history": history})
    failing = {each["job"] for each in (*failures, *job_failures) if not each["passed_since"]}
    covered = pull_results.coverage(connection, reported, commit, pull, failing)
    return {
        "commit": commit,
        "jobs": sorted({build.job for build in builds.values()}),
        "pulls": sorted(pulls),
        "failures": sorted(failures, key=lambda failure: VERDICTS.index(failure["verdict"])),
        "job_failures": job_failures,
        "finished": covered.finished,
        "gaps": covered.gaps,
        "shared_with": covered.shared_with,
        "green": bool(covered.finished) and not (failing or covered.gaps),
    }


def _without_echoes(rows: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Without what a log shows only as a failed test step, where the job's report names the tests."""
    named = {(row.build_id, row.attempt) for row in rows if row.name and not row.passed}
    return [
        row
        for row in rows
        if row.name or (row.build_id, row.attempt) not in named or (row.kind != "test" and row.signatures)
    ]


def _failure(job: str, rows: Sequence[Row[Any]]) -> Failure:
    standing = [row for row in rows if not row.passed]
    return {
        "job": job,
        "attempts": sorted({row.attempt for row in rows}),
        "url": rows[-1].url,
        "signatures": sorted({signature for row in standing or rows for signature in row.signatures}),
        "passed_since": not standing,
        "flaked": rows[-1].flaked,
    }


def _commits_of(
    connection: Connection, repository: Repository, branches: Collection[str], entries: Sequence[Entry]
) -> set[str]:
    """The commits of these side branches on which the tests flaked, perhaps before any pull request."""
    flaked = {flake.commit for entry in entries for flake in entry.record.flakes if not flake.mainline}
    own = ci_builds.c.repository_id == repository.id, ci_uploads.c.branch.in_(branches)
    query = select(ci_builds.c.commit).join(ci_uploads).where(*own)
    return {row.commit for row in rows_in(connection, query, ci_builds.c.commit, flaked)}


def _verdict(entry: Entry | None, signatures: list[str], commits: set[str], pulls: set[int]) -> Verdict:
    """What is known of the test, leaving out what these commits and pull requests show."""
    if entry is None or entry.dismissed:
        return "new"
    if entry.standing.breakage:
        return "broken"
    record = entry.record
    here = {s.thread.id for s in record.sightings if s.thread.kind == "pull" and s.thread.number in pulls}
    elsewhere = replace(
        record,
        sightings=[each for each in record.sightings if each.thread.id not in here],
        flakes=[flake for flake in record.flakes if flake.commit not in commits and flake.pull not in pulls],
        flaky_in=record.flaky_in - here,
    )
    if not elsewhere.is_flaky:
        return "new"
    # Not the errors of failures that never passed: those were real.
    errors = {each.mention.signature for each in elsewhere.sightings if each.mention.signature}
    errors |= {error for flake in elsewhere.flakes for error in flake.signatures}
    if not (signatures and errors):
        return "unknown-error"
    is_known = all(any(is_same_failure(new, error) for error in errors) for new in signatures)
    return "known-flake" if is_known else "new-error"


def slowdowns(connection: Connection, repository: Repository, as_of: Time) -> list[TestSlowdown]:
    """`steps_up`, but for those of dismissed and snoozed tests."""
    return unshelved(connection, repository, as_of, steps_up(connection, repository, as_of))


def unshelved(
    connection: Connection, repository: Repository, as_of: Time, found: list[TestSlowdown]
) -> list[TestSlowdown]:
    """Those of `found` whose tests are neither dismissed nor snoozed."""
    shelved = register.shelved(connection, repository.id, as_of) if found else []
    hidden = {parsed(each.name).label for entry in shelved for each in entry.record.ci_tests}
    return [step for step in found if step["test"] not in hidden]


def steps_up(connection: Connection, repository: Repository, as_of: Time) -> list[TestSlowdown]:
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
