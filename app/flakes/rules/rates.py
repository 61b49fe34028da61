"""What CI results say of a test: how often it flakes, whether it is broken, and whether a fix has held."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from app.flakes.rules.counts import CommitResult, Counts, combine
from app.flakes.shapes import FixCheck, Health

_Z = 1.96
_LUCK = 0.05
"""A row of clean runs convinces once an unfixed test would manage it this rarely."""
_BAD_LUCK = 0.01
"""A row of failures means broken once flaking would explain it this rarely."""
MIN_TRIES = 3
"""Fewer failures in a row never mean broken."""
_SURELY_BROKEN = 10
"""So many failures in a row mean broken, however often the test has flaked."""
_USUAL_FLAKES, _USUAL_PASSES = 0.5, 9.5
"""What is assumed before any run, so that one flake in two runs is not taken for a rate of a half."""
MAX_RUNS_NEEDED = 100_000


@dataclass(frozen=True, slots=True)
class Rate:
    """The share of runs that flaked, with its 95% Wilson interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Summary:
    """A test's CI record."""

    health: Health
    counts: Counts
    rate: Rate | None

    @property
    def seconds_lost(self) -> float:
        """The time spent on attempts that flaked. A rerun of the whole job costs more, but is not known."""
        return self.counts.lost_ms / 1000


def rate(counts: Counts) -> Rate | None:
    """The flake rate, or None without a run on a commit that is known to be able to pass."""
    runs = counts.clean + counts.flaked
    if not runs:
        return None
    value = counts.flaked / runs
    centre = value + _Z**2 / (2 * runs)
    spread = _Z * math.sqrt(value * (1 - value) / runs + _Z**2 / (4 * runs**2))
    low, high = ((centre + sign * spread) / (1 + _Z**2 / runs) for sign in (-1, 1))
    low, high = max(low, 0.0) if counts.flaked else 0.0, min(high, 1.0) if counts.clean else 1.0
    return Rate(value, low, high)


def summarise(recent: Iterable[CommitResult], days: Iterable[Counts] = ()) -> Summary:
    """Judge a test by its `recent` results and the rolled-up `days` before them."""
    results = [result for result in combine(recent) if result.counts.runs]
    counts = sum((result.counts for result in results), sum(days, Counts()))
    by_job: dict[str, list[CommitResult]] = {}
    for result in results:
        if result.mainline:
            by_job.setdefault(result.job, []).append(result)
    rows = [list(takewhile(lambda each: each.never_passed, reversed(job))) for job in by_job.values()]
    flake_rate = rate(counts)
    if any(is_broken(row, counts) for row in rows):
        return Summary("broken", counts, flake_rate)
    is_failing = any(job[-1].is_failing for job in by_job.values())
    return Summary("flaky" if counts.flaked else "failing" if is_failing else "passing", counts, flake_rate)


def is_broken(row: list[CommitResult], counts: Counts) -> bool:
    """Whether a row of builds that never passed is more than an outage, or a flaky test's bad luck."""
    own = [result.tally for result in row if not result.outage]
    # Retries within a run often fail together, so they count only as one more try. An outage fails every
    # rerun while it lasts, so it counts once for each commit.
    runs = sum(each.failed for each in own)
    tries = runs + (sum(each.failed_attempts for each in own) > runs)
    tries += len({result.commit for result in row if result.outage})
    if tries < MIN_TRIES:
        return False
    if not counts.flaked or tries >= _SURELY_BROKEN:
        return True
    flakes = counts.flaked + _USUAL_FLAKES
    seen = flakes + counts.clean + _USUAL_PASSES
    return math.prod((flakes + n) / (seen + n) for n in range(tries)) < _BAD_LUCK


def check_fix(before: Counts, since: Counts) -> FixCheck:
    """Compare the runs of commits that have a fix with those of commits that do not."""
    needed = runs_needed(before)
    convincing = not since.flaked and needed is not None and since.clean >= needed
    return FixCheck(clean_runs=since.clean, needed=needed, flaked_again=since.flaked, convincing=convincing)


def runs_needed(before: Counts) -> int | None:
    """How many clean runs in a row an unfixed test would manage only one time in twenty.

    The chance is averaged over all rates that fit `before` (Jeffreys' prior): one flake in 100 runs
    may well be a rate of 1 in 400, so it asks for more runs than ten flakes in 1,000 do.
    """
    if not before.flaked:
        return None
    chance, runs = 1.0, 0
    while chance > _LUCK and runs < MAX_RUNS_NEEDED:
        chance *= (before.clean + runs + 0.5) / (before.clean + before.flaked + runs + 1)
        runs += 1
    return runs
