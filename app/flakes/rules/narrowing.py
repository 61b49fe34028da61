"""Which of a test's failures and runs are of one branch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from app.evidence import branches
from app.flakes.rules.ci_record import CiFailure
from app.flakes.rules.counts import CommitResult
from app.flakes.rules.records import Sighting, TestRecord

# No branch can have a colon in its name.
PULLS, UNKNOWN = ":pulls", ":unknown"


@dataclass(frozen=True, slots=True)
class Branches:
    """Tells where something happened. A pull request's run is among `PULLS`, and of its own branch too."""

    mainline: str

    def of_report(self, sighting: Sighting) -> set[str]:
        """As for a test's status, an issue that names no release branch speaks of the mainline."""
        named = {sighting.branch} if sighting.branch else set()
        return named | {PULLS} if sighting.thread.kind == "pull" else named or {self.mainline}

    def of_run(self, run: CiFailure | CommitResult) -> set[str]:
        if run.mainline or run.branch:
            return {run.branch or self.mainline}
        # A pull request from a fork's `main` or `7.x` tests neither.
        is_own = run.ran_on != self.mainline and not branches.is_release(run.ran_on)
        named = {run.ran_on} if run.ran_on and is_own else set()
        return named | {PULLS} if run.pull else named or {UNKNOWN}

    def of_record(self, record: TestRecord, results: Iterable[CommitResult]) -> list[str]:
        """The mainline, release branches, and the others on which it failed, the latest first."""
        runs = sorted([*record.flakes, *record.failures], key=lambda run: run.at, reverse=True)
        found = [*map(self.of_run, runs), *map(self.of_report, reversed(record.sightings))]
        found += [self.of_run(result) for result in results if result.mainline or result.branch]
        names = dict.fromkeys(name for each in found for name in sorted(each))
        return sorted(names, key=lambda n: (n != self.mainline, not branches.is_release(n), n[0] != ":"))

    def narrowed(self, record: TestRecord, branch: str) -> TestRecord:
        """The record with only the failures of `branch`."""
        return replace(
            record,
            sightings=[each for each in record.sightings if branch in self.of_report(each)],
            dropped=[each for each in record.dropped if branch in self.of_report(each)],
            said=[each for each in record.said if branch == (each.mention.branch or self.mainline)],
            flakes=[each for each in record.flakes if branch in self.of_run(each)],
            failures=[each for each in record.failures if branch in self.of_run(each)],
        )
