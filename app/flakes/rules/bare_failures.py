"""What failures alone show, where no rerun and no pass of a test is on record. They give no rate."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from app import times
from app.flakes.rules.ci_record import CiFailure
from app.flakes.shapes import LikelyFlaky
from app.times import Time

SEVERAL = 3
"""So many changes are not each at fault."""
_DAYS_FOR_SEVERAL = 5
"""Where a list names no pull requests, so many days stand in for them: one is seldom rerun for so long."""
_WINDOW = timedelta(days=30)


@dataclass(frozen=True, slots=True)
class Meanwhile:
    """What else went on in the repository. Each list is in order."""

    merges: Sequence[Time] = ()
    """When pull requests were merged into the mainline."""
    runs: Sequence[tuple[Time, str, int | None]] = ()
    """The time, commit and pull request of each run on record, whatever failed in it."""
    authors: Mapping[int, str] = field(default_factory=dict)
    """Of the pull requests, where they are known."""


def are_several(failures: Sequence[CiFailure]) -> bool:
    """Whether they are of several changes. A run that names no pull request counts as one."""
    return len({each.pull or each.commit for each in failures if each.bare}) >= SEVERAL


def likely_flaky(
    failures: Sequence[CiFailure], own_pulls: Collection[int], around: Meanwhile
) -> LikelyFlaky | None:
    """The latest 30 days in which it failed on unrelated changes while others got by.

    `failures` are in order of time. `own_pulls` deal with the test.
    """
    bare = [each for each in failures if each.bare and each.pull not in own_pulls]
    when = [each.at for each in bare]
    # A failure on the mainline, as a list's branch may be, would explain those on pull requests.
    on_mainline = [each.at for each in failures if each.mainline or (each.ran_on and not each.pull)]
    for day in sorted({at[:10] for at in when[SEVERAL - 1 :]}, reverse=True):
        start = times.shifted(day, -_WINDOW)[:10]
        window = bare[bisect_right(when, f"{start}~") : bisect_right(when, f"{day}~")]
        if not any(start <= at[:10] <= day for at in on_mainline) and (found := _judged(window, around)):
            return found
    return None


def _judged(failures: Sequence[CiFailure], around: Meanwhile) -> LikelyFlaky | None:
    first, last = failures[0].at, failures[-1].at
    pulls, days = {each.pull for each in failures if each.pull}, {each.at[:10] for each in failures}
    # One person's pull requests are often one change in parts.
    unrelated = {around.authors.get(number, number) for number in pulls}
    unnamed_days = {each.at[:10] for each in failures if not each.pull}
    is_widespread = len(unrelated) >= SEVERAL or len(unnamed_days) >= _DAYS_FOR_SEVERAL
    # Until a broken mainline is mended, every pull request fails.
    if not is_widespread or times.seconds_between(first, last) <= times.DAY_SECONDS:
        return None

    after, before = f"{first}~", last
    runs = {each.commit for each in failures}
    merged = max(bisect_left(around.merges, before) - bisect_right(around.merges, after), 0)
    start, end = (bisect_left(around.runs, edge, key=lambda run: run[0]) for edge in (after, before))
    others = sum(commit not in runs and pull not in pulls for _, commit, pull in around.runs[start:end])
    if not merged and 2 * others < len(runs):
        return None
    return LikelyFlaky(
        runs=len(runs),
        pulls=len(pulls),
        days=len(days),
        since=first,
        until=last,
        merged=merged,
        other_runs=others,
    )
