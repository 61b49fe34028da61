"""How a commit's runs and jobs ended, and what that leaves unknown.

No failure is not a pass. A `Gap` is each reason why a commit's results may not be all there is to know.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.flakes.shapes import Gap
from app.times import Time

UNDER_WAY = ("requested", "pending", "queued", "in_progress")
"""Such a run ends by itself. One that is `waiting` needs a person."""
DECIDED = ("success", "failure")

# A skipped deployment takes nothing from a pass, and a skipped test job does.
_OF_TESTS = re.compile(r"(?<!la)(?<!at)test|\b(?:specs?|e2e|unit|integration|ci)\b", re.I)


@dataclass(frozen=True, slots=True)
class JobEnd:
    """A job's latest attempt in one run."""

    name: str
    ending: str
    """GitHub's conclusion, or the status while there is none."""


@dataclass(frozen=True, slots=True)
class Unread:
    """A log or an artifact that could not be read."""

    name: str
    why: str
    """`unread-log` or `unread-artifact`."""
    may_pass: bool = False
    """GitHub failed, so another try may work."""


@dataclass(frozen=True, slots=True)
class RunEnd:
    """A workflow run, as it was last seen."""

    run: int
    commit: str
    workflow: str
    event: str
    attempt: int
    ending: str
    started_at: Time
    pulls: tuple[int, ...] = ()
    is_read: bool = False
    """Whether `jobs` and the stored results are those of this attempt and ending."""
    jobs: tuple[JobEnd, ...] = ()
    unread: tuple[Unread, ...] = ()

    @property
    def is_of_a_merge(self) -> bool:
        """Whether it is one pull request's own. A push's run is for all that share its branch."""
        return self.event.startswith("pull_request")

    @property
    def is_unplaced(self) -> bool:
        """Whether it is for one of several pull requests, and nothing says which."""
        return self.is_of_a_merge and len(self.pulls) > 1

    @property
    def progress(self) -> tuple[int, bool, bool]:
        """Greater for a later word on the run. Under way and waiting can follow each other in any order."""
        is_finished = self.ending not in (*UNDER_WAY, "waiting")
        return self.attempt, is_finished, is_finished and self.is_read

    def concerns(self, pull: int | None) -> bool:
        return pull is None or not (self.is_of_a_merge and self.pulls) or pull in self.pulls


@dataclass(frozen=True, slots=True)
class Standing:
    """The latest word on one workflow under one trigger."""

    run: RunEnd
    jobs: tuple[JobEnd, ...]


def gap(name: str, why: str, commit: str | None = None, failed: Iterable[str] = ()) -> Gap:
    return {"name": name, "why": why, "last_commit": commit, "failed": sorted(failed)}


def standing(runs: Iterable[RunEnd]) -> list[Standing]:
    """A fresh run takes the place of earlier ones, but for what it skips."""
    series: dict[object, list[RunEnd]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.started_at, run.run)):
        tested = run.run if run.is_unplaced else run.pulls if run.is_of_a_merge else None
        series[run.workflow, run.event, tested].append(run)
    found = []
    for same in series.values():
        last = next((run for run in reversed(same) if run.ending != "skipped"), same[-1])
        ran = {job.name: job for run in same for job in run.jobs if job.ending != "skipped"}
        found.append(Standing(last, tuple(ran.get(job.name, job) for job in last.jobs)))
    return found


def gaps(latest: Sequence[Standing], failing: Collection[str], test_jobs: Collection[str]) -> Iterator[Gap]:
    """What these runs leave open. The jobs `failing` are told of already, and `test_jobs` have run tests."""
    # Many projects skip under one trigger what they run under another.
    ran = {job.name for each in latest for job in each.jobs if job.ending in DECIDED}
    ran |= {each.run.workflow for each in latest if each.run.ending in DECIDED}

    def matters(name: str, own_name: str, ending: str) -> bool:
        if ending == "skipped":
            return name not in ran and (name in test_jobs or _OF_TESTS.search(own_name) is not None)
        return ending != "success" and not (ending == "failure" and name in failing)

    for each in latest:
        run = each.run
        if not run.is_read:
            yield gap(run.workflow, "unread-run" if run.ending in DECIDED else run.ending)
            continue
        open_jobs = [job for job in each.jobs if matters(job.name, job.name.partition(" / ")[2], job.ending)]
        yield from (gap(job.name, job.ending) for job in open_jobs)
        is_explained = run.ending != "skipped" and any(job.ending == run.ending for job in each.jobs)
        if not (is_explained or open_jobs) and matters(run.workflow, run.workflow, run.ending):
            yield gap(run.workflow, run.ending)
        # What a successful run holds that can never be read, such as a video, says nothing against it.
        lost = (item for item in run.unread if item.may_pass or run.ending != "success")
        yield from (gap(item.name, item.why) for item in lost)
