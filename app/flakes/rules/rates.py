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
    broken_since: str | None
    """The first commit of the row of failures, if `broken`."""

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
    return Rate(value, max(low, 0.0) if counts.flaked else 0.0, min(high, 1.0) if counts.clean else 1.0)


def summarise(recent: Iterable[CommitResult], days: Iterable[Counts] = ()) -> Summary:
    """Judge a test by its `recent` results and the rolled-up `days` before them."""
    results = [result for result in combine(recent) if result.counts.runs]
    counts = sum((result.counts for result in results), sum(days, Counts()))
    by_job: dict[str, list[CommitResult]] = {}
    for result in results:
        if result.mainline:
            by_job.setdefault(result.job, []).append(result)
    rows = [list(takewhile(lambda each: each.counts.failed, reversed(job))) for job in by_job.values()]
    flake_rate = rate(counts)
    chance = flake_rate.high if flake_rate and counts.flaked else 0.0
    for row in rows:
        # Retries within a run often fail together, so a row of runs counts, and retries only as one more.
        runs = sum(result.tally.failed for result in row)
        tries = runs + (sum(result.tally.failed_attempts for result in row) > runs)
        if tries >= 3 and chance**tries < _BAD_LUCK:
            return Summary("broken", counts, flake_rate, row[-1].commit)
    return Summary(
        "flaky" if counts.flaked else "failing" if any(rows) else "passing", counts, flake_rate, None
    )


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
