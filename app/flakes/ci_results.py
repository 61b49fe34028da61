"""Take in what CI found: test reports, and what a job's log shows."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from app import times
from app.context import Context
from app.events import Repo, RepoSeen
from app.evidence import stack_traces
from app.evidence.diagnosis import Diagnosis
from app.flakes import ci_commits, ci_roll_up, ci_traces
from app.flakes.ci_runs import Build, Failure
from app.flakes.rules import runs, verdicts
from app.flakes.rules.counts import Tally
from app.flakes.rules.mentions import key_of
from app.flakes.rules.runs import BadRun, Results, Run
from app.sources.reports import Report
from app.store import register_stamps, repositories
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex

RERUN_WINDOW = timedelta(days=30)
"""How long after its last upload a commit's results wait for a rerun. GitHub allows one for this long."""
_TESTS_AT_ONCE = 2000
"""How many are stored in one transaction. SQLite has one writer, and a webhook may be waiting."""
MAX_LOG_FAILURES = 100
"""A log shows no passes, so this many failures are taken for an outage."""


@dataclass(frozen=True, slots=True)
class Recorded:
    """What became of one run's reports."""

    reports: int
    new: int
    """The reports that had not been taken in before."""
    tests: int
    failed: int
    flaky: int
    """The tests that passed on a retry within the run."""
    outage: bool
    """So many tests failed at once that those failures are no flakes, even if a rerun passes."""


def repository_named(context: Context, name: str) -> Repository:
    """The repository called `name`. One that is not known is added: CI results may be all that it has."""
    with context.store.write() as connection:
        if found := RepositoryIndex(connection).find(name):
            return found
        repo = Repo(name)
        repository_id = repositories.register(connection, [RepoSeen(repo=repo, source="export")])[repo]
        return RepositoryIndex(connection).by_id[repository_id]


def record_run(
    context: Context, repository: Repository, reports: Sequence[Report], run: Run, *, has_unread: bool = False
) -> Recorded:
    """Record the reports of one attempt at a job. A repeat counts once. Raises `BadRun`.

    Without `run.at`, the run is dated by its reports, else by the clock. `has_unread` says that a report
    beside these could not be read, so that the attempt is not known to have passed.
    """
    run = run.checked()
    distinct = {report.digest: report for report in reports}
    cases = [case for report in distinct.values() for case in report.cases if case.role != "run"]
    results = {digest: runs.results(report) for digest, report in distinct.items()}
    crowd, new = verdicts.outage_among(results.values()), 0
    if run.commit is None:
        # Each report is then judged alone, and would not show the crowd.
        results = {digest: _without_retries(own, crowd) for digest, own in results.items()}
    if run.partial:
        results = {
            digest: {name: each for name, each in own.items() if each.has_failure}
            for digest, own in results.items()
        }
    # Without a commit, two reports may be of different code, so neither says anything of the other.
    by_commit: dict[str, list[Report]] = defaultdict(list)
    for digest, report in sorted(distinct.items()):
        by_commit[run.commit or runs.UNKNOWN_COMMIT + digest[:16]].append(report)
    traces = ci_traces.of_upload(results) if ci_traces.are_kept(context) else {}
    for name, own in by_commit.items():
        started = min((report.timestamp for report in own if report.timestamp), default=None)
        if has_unread and run.commit:
            with _build(context, repository, replace(run, at=run.at or started)) as build:
                build.claim(runs.UNREAD)
        dated = replace(run, commit=name, at=run.at or started)
        new += _store(context, repository, dated, own, results, traces)
    # Where uploads name no branch, earlier commits may have become known meanwhile.
    ci_commits.place(context.store, repository, (run.commit or "") if run.branch or run.pull else None)
    failed = sum(case.outcome in ("failed", "error") for case in cases)
    flaky = sum(case.outcome == "flaky" for case in cases)
    return Recorded(len(reports), new, len(cases), failed, flaky, outage=bool(crowd))


def _without_retries(results: Results, tests: set[str]) -> Results:
    passed = runs.Result(Tally(passed=1))
    return {name: passed if name in tests and each.tally.retried else each for name, each in results.items()}


@dataclass(frozen=True, slots=True)
class _Piece:
    """Part of a report. Only the last has the report's own digest, which shows that all are stored."""

    report: Report
    digest: str
    results: Results
    failures: list[Failure]


def _pieces(report: Report, results: Results, traces: ci_traces.Traces) -> Iterator[_Piece]:
    # Failures go first, so that a run that is partly stored never looks green.
    ordered = sorted(results.items(), key=lambda item: not item[1].tally.failed)
    parts = list(chunks(ordered, _TESTS_AT_ONCE)) or [[]]
    for number, part in enumerate(map(dict, parts), 1):
        failures = [
            Failure(
                name,
                result.signatures,
                lost_ms=result.tally.failed_ms,
                trace=traces.get((report.digest, name)),
            ).shown_by(runs.text_of(result.failure) if result.failure else None)
            for name, result in part.items()
            if result.has_failure
        ]
        if number == 1 and (unloaded := [c for c in report.cases if c.role == "run" and c.failure]):
            failures.append(Failure(None, runs.signatures_of(unloaded), None))
        yield _Piece(report, report.digest + (f"/{number}" if number < len(parts) else ""), part, failures)


def _store(
    context: Context,
    repository: Repository,
    run: Run,
    reports: list[Report],
    results: dict[str, Results],
    traces: ci_traces.Traces,
) -> int:
    """Store reports in short transactions, each of which counts once. Returns how many were new."""
    batches: list[list[_Piece]] = []
    size = _TESTS_AT_ONCE
    reports = sorted(reports, key=lambda report: not any(case.failure for case in report.cases))
    for piece in (piece for report in reports for piece in _pieces(report, results[report.digest], traces)):
        if size >= _TESTS_AT_ONCE:
            batches, size = [*batches, []], 0
        batches[-1].append(piece)
        size += len(piece.results)
    new, is_unfinished = 0, False
    later = {new: old for old, new in runs.earlier_names(results[each.digest] for each in reports).items()}
    for batch in batches:
        # Parsing the names outside the transaction leaves other writers a gap.
        for piece in batch:
            list(map(key_of, piece.results))
        with _build(context, repository, run) as build:
            claimed = [
                piece for piece in batch if not build.has(piece.report.digest) and build.claim(piece.digest)
            ]
            for piece in claimed:
                build.add_results(piece.results)
                build.rename({later[name]: name for name in piece.results if name in later})
                if piece.failures:
                    build.add_failures(piece.failures)
            if claimed:
                build.finish()
            is_unfinished |= bool(claimed)
            # Until then no new failure counts as passed.
            if is_unfinished and batch is batches[-1]:
                build.judge()
        new += sum(piece.digest == piece.report.digest for piece in claimed)
    return new


def record_job(context: Context, repository: Repository, failure: Diagnosis | None, run: Run) -> bool:
    """Record how a job ended: with the `diagnose` of its log if it failed, or None if it passed.

    A pass turns the failures of the job's other attempts into flakes, in whichever order they arrive.
    A log shows no passes, so it adds nothing to a rate. Returns False for a repeat. Raises `BadRun`.
    """
    run = run.checked()
    if run.commit is None:
        raise BadRun("commit is required")
    failures = _log_failures(failure) if failure else []
    if not ci_traces.are_kept(context):
        failures = [replace(each, trace=None) for each in failures]
    digest = "log:" + hashlib.sha256(repr(failures).encode()).hexdigest()
    with _build(context, repository, run) as build:
        if is_new := build.claim(digest):
            build.add_failures(failures)
            build.finish(job_passed=failure is None and not run.partial)
            build.judge()
    ci_commits.place(context.store, repository, run.commit)
    return is_new


def roll_up(context: Context) -> int:
    """Turn results that no rerun can change any more into counts. Returns the number of builds."""
    ci_commits.place_all(context)
    cutoff = times.shifted(context.now(), -RERUN_WINDOW)
    with context.store.read() as connection:
        due = ci_roll_up.ready_to_roll_up(connection, cutoff)
    for build_id in due:
        while ci_roll_up.roll_up(context.store, build_id, cutoff, _TESTS_AT_ONCE):
            pass
    return len(due)


@contextmanager
def _build(context: Context, repository: Repository, run: Run) -> Iterator[Build]:
    now = context.now()
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            raise BadRun(f"{repository.name} has just been merged or removed; send the run again")
        # A report's clock may be in any zone, and a run in the future would count for nothing yet.
        run = replace(run, at=min(run.at or now, now))
        yield Build(connection, repository, run, now)
        register_stamps.restamp(connection, repository.id)


def _log_failures(diagnosis: Diagnosis) -> list[Failure]:
    by_name: dict[str, set[str]] = defaultdict(set)
    for failure in diagnosis.failures:
        by_name[runs.stored_name(failure.name)].update([failure.signature] if failure.signature else [])
    if len(by_name) >= MAX_LOG_FAILURES:
        return [Failure(None, (), "outage")]
    if not by_name:
        signatures = (diagnosis.signature,) if diagnosis.signature else ()
        return [Failure(None, signatures, str(diagnosis.kind) if diagnosis.kind else None)]
    # A log's excerpt explains one error. If several tests have that, it is not known to be of any one.
    shown = [name for name, found in by_name.items() if len(by_name) == 1 or diagnosis.signature in found]
    traces = (
        {shown[0]: stack_traces.kept(diagnosis.excerpt.text)} if diagnosis.excerpt and len(shown) == 1 else {}
    )
    return [
        # Only with a single failure is all of the excerpt its own.
        Failure(name, tuple(sorted(found))[: runs.MAX_SIGNATURES], trace=trace).shown_by(
            trace if len(by_name) == 1 else None
        )
        for name, found in sorted(by_name.items())
        for trace in [traces.get(name)]
    ]
