"""Decide which runs are compared with which, and which of two is the before."""

import math
from collections.abc import Hashable, Iterator
from statistics import median, median_low

from app.evidence.timings import sides
from app.evidence.timings.captions import Age
from app.evidence.timings.durations import SECONDS, Duration, in_unit
from app.evidence.timings.formats import Measurement
from app.evidence.timings.runs import Run
from app.evidence.timings.timing import Timing


def compare(runs: list[Run]) -> Iterator[Timing]:
    """The timings of one tool's `runs`."""
    contests: dict[Hashable, list[tuple[str, Run]]] = {}
    for names, rivals in _rivals(runs):
        if len(rivals) > 1:
            known = _by_history(rivals)
            before, after = known or _by_speed(names, rivals)
            yield from (_timing(name, before, after, ordered=known is not None) for name in names)
            continue
        for name in names:
            if name and (contest := rivals[0].results[name][-1].contest) is not None:
                contests.setdefault(contest, []).append((name, rivals[0]))
            else:
                yield _timing(name, [], rivals, ordered=False)
    everyone = [entry for entries in contests.values() for entry in entries]
    # Like two commands under `time`, two that hyperfine ran one after the other are meant to be compared.
    is_duel = len(everyone) == 2 and everyone[0][1].results[everyone[0][0]][-1].tool == "hyperfine"
    for entries in [everyone] if is_duel else contests.values():
        yield from _contest(entries)


def _contest(entries: list[tuple[str, Run]]) -> list[Timing]:
    """Alternatives with different names, none of which has a namesake in another run."""
    found = [run.results[name][-1] for name, run in entries]
    rivals = [
        sides.Side(name, Duration(_seconds(run.results[name]), last.unit, last.spread), last.is_reference)
        for (name, run), last in zip(entries, found, strict=True)
    ]
    runs = [run for _, run in entries]
    known = _by_history(runs) if len(runs) == 2 else None
    oldest = (
        runs.index(known[0][0]) if known else sides.oldest(tuple(name for name, _ in entries), strict=True)
    )
    return sides.compare(None, rivals, oldest, found[0].tool) or [
        _timing(name, [], [run], ordered=False) for name, run in entries
    ]


def _rivals(runs: list[Run]) -> Iterator[tuple[list[str | None], list[Run]]]:
    """The sets of runs that measure the same things, each with the names of those things."""
    if None in runs[0].results:
        for same in _same_command(runs):
            yield [None], same
        return
    runs_of: dict[str | None, list[Run]] = {}
    for run in runs:
        for name in run.results:
            runs_of.setdefault(name, []).append(run)
    names_of: dict[tuple[Run, ...], list[str | None]] = {}
    for name, rivals in runs_of.items():
        names_of.setdefault(tuple(rivals), []).append(name)
    yield from ((names, list(rivals)) for rivals, names in names_of.items())


def _same_command(runs: list[Run]) -> Iterator[list[Run]]:
    by_command: dict[str | None, list[Run]] = {}
    for run in runs:
        by_command.setdefault(run.caption.command, []).append(run)
    rest = by_command.pop(None, [])
    for same in by_command.values():
        if len(same) > 1:
            yield same
        else:
            rest += same
    rest.sort(key=lambda run: run.results[None][0].start)
    pairs = [rest[index : index + 2] for index in range(0, len(rest), 2)]
    labels = {tuple(run.caption.label for run in pair) for pair in pairs}
    alternating = len(labels) == 1 and len(set(*labels)) == 2
    if len(rest) == 2 or (len(rest) % 2 == 0 and (alternating or all(map(_by_history, pairs)))):
        yield from pairs
    elif rest and all(run.caption.age is not None for run in rest) and _by_history(rest):
        yield rest
    else:  # Among three or more different things, any pairing would be a guess.
        yield from ([run] for run in rest)


def _by_history(runs: list[Run]) -> tuple[list[Run], list[Run]] | None:
    """The oldest and the newest of `runs`, if their captions or dates tell them apart."""
    ages = [run.caption.age for run in runs]
    # Beside a "before" or an "after", a run that says nothing is the other one.
    unsaid = Age.MAIN if Age.BEFORE in ages or Age.AFTER in ages else None
    orders: list[list[tuple[int, ...] | None]] = [
        [None if (known := unsaid if age is None else age) is None else (known,) for age in ages],
        [run.caption.version for run in runs],
        [tuple(map(int, run.day.split("-"))) if run.day else None for run in runs],
    ]
    for order in orders:
        places = [place for place in order if place is not None]
        if len(places) == len(runs) and (first := min(places)) != (last := max(places)):
            return (
                [run for run, place in zip(runs, places, strict=True) if place == first],
                [run for run, place in zip(runs, places, strict=True) if place == last],
            )
    return None


def _by_speed(names: list[str | None], runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """The fastest and the slowest run, judged on all `names` at once so that a table stays on one side."""

    def slowness(run: Run) -> float:
        return sum(math.log(_seconds(run.results[name]) or SECONDS["ps"]) for name in names)

    ranked = sorted(runs, key=slowness)
    return ranked[:1], ranked[-1:]


def _timing(name: str | None, before: list[Run], after: list[Run], *, ordered: bool) -> Timing:
    old, new = ([found for run in side for found in run.results[name]] for side in (before, after))
    last = new[-1]
    old_seconds = _seconds(old) if old else last.baseline
    commands = dict.fromkeys(run.caption.command for run in before[:1] + after[:1] if run.caption.command)
    return Timing(
        name=name or " vs ".join(commands) or ("@time" if last.tool == "julia" else last.tool),
        before=None if old_seconds is None else in_unit(old_seconds, last.unit),
        after=in_unit(_seconds(new), last.unit),
        unit=last.unit,
        tool=last.tool,
        ordered=ordered or (not old and old_seconds is not None),
        before_label=before[0].caption.label if before else None,
        after_label=after[0].caption.label,
        before_allocations=_allocations(old),
        after_allocations=_allocations(new),
    )


def _seconds(repeats: list[Measurement]) -> float:
    return median(found.seconds for found in repeats)


def _allocations(repeats: list[Measurement]) -> int | None:
    counts = [found.allocations for found in repeats if found.allocations is not None]
    return median_low(counts) if counts else None
