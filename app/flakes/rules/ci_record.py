"""What CI has on record about one test, and whether that shows it broken."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from app import times
from app.flakes.rules import rates
from app.flakes.rules.counts import CommitResult, Counts, combine
from app.times import Time

_BUILDS_WITHOUT_IT = 2
"""A test has left its job once so many builds ran without it. The newest may be only partly uploaded."""
_RETIRED_DAYS = 14
"""A job has been retired or renamed once its branch has been built without it for so long."""


@dataclass(frozen=True, slots=True)
class CiFailure:
    """One failure of the test in CI."""

    commit: str
    job: str
    attempt: int
    at: Time
    first_run_at: Time
    """When CI first ran this commit in this job."""
    mainline: bool
    pull: int | None
    url: str | None
    signatures: tuple[str, ...]
    lost_ms: int
    branch: str | None = None
    """The release branch on which it ran."""


@dataclass(frozen=True, slots=True)
class Build:
    """One job on one commit of the mainline or a release branch."""

    commit: str
    at: Time
    passed: bool
    """The job as a whole is known to have passed."""
    complete: bool
    """Nothing, such as a compiler's error, kept tests from running."""


Builds: TypeAlias = Mapping[tuple[str | None, str], Sequence[Build]]
"""The builds of each release branch (None for the mainline) and job, oldest first."""


@dataclass(frozen=True, slots=True)
class CiTest:
    """A name under which CI reports a test. Only one with `failures` has the fields after them."""

    id: int
    name: str
    mainline_at: Time
    """When it last ran on the mainline; empty if never."""
    flakes: Sequence[CiFailure] = ()
    """Its failures on a commit and job that also passed."""
    failures: Sequence[CiFailure] = ()
    """Its other failures on the mainline and on release branches."""
    results: Sequence[CommitResult] = ()
    days: Sequence[tuple[Time, Counts]] = ()
    builds: Builds = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Breakage:
    """A row of commits, up to the newest, on which the test never passed in one job."""

    job: str
    commit: str
    """The first of them."""
    since: Time
    last: Time
    commits: int
    branch: str | None
    """A release branch; None for the mainline."""


def breakages(tests: Iterable[CiTest], as_of: Time) -> list[Breakage]:
    """Where the test with these names was broken at `as_of`, the longest-standing first."""
    tests = [each for each in tests if each.failures]
    if not tests:
        return []
    results = combine(result for each in tests for result in each.results if result.at <= as_of)
    results = [result for result in results if result.counts.runs]
    total = sum((counts for each in tests for day, counts in each.days if day <= as_of), Counts())
    by_job: dict[str, list[CommitResult]] = defaultdict(list)
    for result in results:
        by_job[result.job].append(result)
    builds = {line: [b for b in own if b.at <= as_of] for line, own in tests[0].builds.items()}
    found = []
    for branch, job in {(failure.branch, failure.job) for each in tests for failure in each.failures}:
        row = _current(by_job[job], builds.get((branch, job), ()))
        newest = max((own[-1].at for line, own in builds.items() if own and line[0] == branch), default="")
        if not row or times.seconds_between(row[-1].at, newest) > _RETIRED_DAYS * times.DAY_SECONDS:
            continue
        # Every run tells how often the test flakes, and only these whether it is broken here.
        commits = {result.commit for result in row}
        judged = [replace(each, mainline=each.job == job and each.commit in commits) for each in results]
        if first := rates.summarise(judged, [total]).broken_since:
            row = row[[result.commit for result in row].index(first) :]
            found.append(Breakage(job, first, row[0].at, row[-1].at, len(row), branch))
    return sorted(found, key=lambda each: (each.since, each.branch or "", each.job))


def _current(results: Sequence[CommitResult], builds: Sequence[Build]) -> list[CommitResult]:
    """The results of these builds, as far as they still say how the test fares."""
    by_commit = {result.commit: result for result in results}
    row: list[CommitResult] = []
    absences = 0
    for build in builds:
        if build.commit in by_commit:
            row.append(by_commit[build.commit])
            absences = 0
        elif build.passed:
            # Many workflows send reports only when they fail.
            row = []
        elif build.complete:
            absences += 1
    return row if absences < _BUILDS_WITHOUT_IT else []
