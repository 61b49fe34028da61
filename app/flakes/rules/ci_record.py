"""What CI has on record about one test, and whether that shows it broken."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from app import times
from app.evidence.symptoms import Symptom
from app.flakes.rules import rates
from app.flakes.rules.counts import CommitResult, Counts, Tally, combine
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
    build_id: int = 0
    passed: bool = False
    outage: bool = False
    ran_on: str | None = None
    """The branch that its build names, of whatever kind."""
    id: int = 0
    symptom: Symptom | None = None
    origin: str | None = None
    bare: bool = False
    """It is of a list or a pull request, and no run is known that could show it a flake or a breakage."""


@dataclass(frozen=True, slots=True)
class Build:
    """One job on one commit of the mainline or a release branch."""

    id: int
    commit: str
    at: Time
    passed: bool
    """The job as a whole is known to have passed."""
    complete: bool
    """Nothing, such as a compiler's error, kept tests from running."""
    has_reports: bool
    from_github: bool
    """Every run of its job is heard of, also one that passes without a report."""


Builds: TypeAlias = Mapping[tuple[str | None, str], Sequence[Build]]
"""The builds of each release branch (None for the mainline) and job, oldest first."""


@dataclass(frozen=True, slots=True)
class CiTest:
    """A name under which CI reports a test. Only one with `failures` has results, days and builds."""

    id: int
    name: str
    mainline_at: Time
    """When it last ran on the mainline; empty if never."""
    flakes: Sequence[CiFailure] = ()
    """Its failures that passed on a retry."""
    failures: Sequence[CiFailure] = ()
    """Its other failures on the mainline and on release branches."""
    results: Sequence[CommitResult] = ()
    days: Sequence[tuple[Time, Counts]] = ()
    builds: Builds = field(default_factory=dict)
    bare: Sequence[CiFailure] = ()


@dataclass(frozen=True, slots=True)
class Breakage:
    """A row of commits, up to the newest, on which the test never passed in one job."""

    job: str
    commit: str
    """The first of them."""
    since: Time
    last: Time
    row: tuple[tuple[str, Time], ...]
    """Each of them, with when it was run."""
    branch: str | None
    """A release branch; None for the mainline."""
    last_good: Build | None = None
    """The latest build before them in which it is known to have passed."""

    @property
    def commits(self) -> int:
        return len(self.row)


def breakages(tests: Iterable[CiTest], as_of: Time) -> list[Breakage]:
    """Where the test with these names was broken at `as_of`, the longest-standing first."""
    tests = [each for each in tests if each.failures]
    if not tests:
        return []
    results = combine(result for each in tests for result in each.results if result.at <= as_of)
    rolled_up = sum((counts for each in tests for day, counts in each.days if day <= as_of), Counts())
    # Every run tells how often the test flakes, and only one job's whether it is broken there.
    counts = sum((result.counts for result in results), rolled_up)
    failures = [failure for each in tests for failure in each.failures]
    builds = {line: [b for b in own if b.at <= as_of] for line, own in tests[0].builds.items()}
    reported = {result.build: result for result in results}
    logged = _logged([failure for failure in failures if failure.at <= as_of])
    found = []
    for branch, job in {(failure.branch, failure.job) for failure in failures}:
        last_good, row = _row(builds.get((branch, job), ()), reported, logged)
        newest = max((own[-1].at for line, own in builds.items() if own and line[0] == branch), default="")
        if not row or times.seconds_between(row[-1].at, newest) > _RETIRED_DAYS * times.DAY_SECONDS:
            continue
        if rates.is_broken(row, counts):
            commits = tuple({result.commit: result.at for result in row}.items())
            found.append(Breakage(job, row[0].commit, row[0].at, row[-1].at, commits, branch, last_good))
    return sorted(found, key=lambda each: (each.since, each.branch or "", each.job))


def _logged(failures: Sequence[CiFailure]) -> dict[int, CommitResult]:
    """By build, what the failures say without a report. A log shows no passes, so these are in no rate."""
    attempts = Counter(build for build, _ in {(each.build_id, each.attempt) for each in failures})
    return {
        each.build_id: CommitResult(
            each.commit,
            each.job,
            each.first_run_at,
            Tally(failed=attempts[each.build_id]),
            cleared=each.passed,
            outage=each.outage,
        )
        for each in failures
    }


def _row(
    builds: Sequence[Build], reported: Mapping[int, CommitResult], logged: Mapping[int, CommitResult]
) -> tuple[Build | None, list[CommitResult]]:
    """Its last pass, and the builds since in which it never passed: none if it has left the job."""
    row: list[CommitResult] = []
    last_good = None
    absences = longest = 0
    for build in builds:
        result = reported.get(build.id) or (logged.get(build.id) if build.from_github else None)
        if result and result.never_passed:
            longest = max(longest, absences) if row else 0
            row.append(result)
            absences = 0
        # Many workflows send reports only when they fail, and a log names only the tests that did.
        elif result or build.passed or (build.complete and not build.has_reports):
            row, last_good = [], build if result or build.passed else last_good if not row else None
        elif build.complete:
            absences += 1
    # Suites that share a job's name may run at different paces.
    return last_good, row if absences < max(_BUILDS_WITHOUT_IT, 2 * longest) else []
