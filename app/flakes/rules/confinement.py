"""Whether a test fails in only one job, on one platform or on one branch, while it passes elsewhere."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from app.flakes.rules.ci_record import CiFailure
from app.flakes.rules.counts import CommitResult
from app.flakes.rules.rates import MIN_TRIES
from app.flakes.shapes import OnlyOn

_LUCK = 0.05
_PLATFORMS = {
    name: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.I)
    for name, words in {
        "Windows": "windows|win|msvc|mingw|cygwin",
        "macOS": "macos|macosx|mac|osx|darwin",
        "Linux": "linux|ubuntu|debian|centos|rhel|fedora|alpine|manylinux",
        "FreeBSD": "freebsd",
        "Android": "android",
        "iOS": "ios",
    }.items()
}
_Run = CiFailure | CommitResult


@lru_cache(maxsize=10_000)
def platform_of(job: str) -> str | None:
    """The operating system that a job's name gives, if just one."""
    named = [name for name, pattern in _PLATFORMS.items() if pattern.search(job)]
    return named[0] if len(named) == 1 else None


def only_on(
    failures: Sequence[CiFailure], results: Sequence[CommitResult], *, is_broken: bool
) -> Iterator[OnlyOn]:
    """Each way in which all its `failures` are in one place, and luck would hardly have put them there."""
    places: dict[Literal["platform", "job", "branch"], Callable[[_Run], str | None]] = {
        "platform": lambda run: platform_of(run.job),
        "job": lambda run: run.job or None,
        "branch": lambda run: run.branch or ("the mainline" if run.mainline else None),
    }
    # Runs from before its first failure say nothing of where it fails.
    since, commits = min((each.first_run_at for each in failures), default=""), {f.commit for f in failures}
    runs = [e for e in results if (e.at >= since or e.commit in commits) and e.counts.runs and not e.outage]
    failed = len({each.build_id for each in failures} & {each.build for each in runs})
    # Those on pull requests are no part of a test's record, but they did happen.
    others = [each for each in results if each.tally.failed and not each.outage]
    for kind, place_of in places.items() if failed >= MIN_TRIES else ():
        name, *more = {*map(place_of, failures), *map(place_of, others)}
        if more or name is None:
            continue
        here = sum(place_of(each) == name for each in runs)
        elsewhere = Counter(place for place in map(place_of, runs) if place not in (name, None))
        luck = (len(elsewhere) + 1) * (here / (here + elsewhere.total())) ** failed
        if elsewhere.total() >= MIN_TRIES and (is_broken or luck < _LUCK):
            yield OnlyOn(kind=kind, name=name, failures=failed, runs=here, passes_elsewhere=elsewhere.total())
