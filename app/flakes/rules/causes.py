"""What a test's failures show, and which tests seem to fail for one reason. No reason is named."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import TypeAlias, TypeVar

from app.evidence import origins
from app.evidence.error_paths import without_paths
from app.evidence.names import TestName
from app.evidence.signatures import id_of, is_telling
from app.evidence.symptoms import Symptom, of_signature
from app.flakes.rules.records import TestRecord

T = TypeVar("T")
_Key: TypeAlias = tuple[str, frozenset[Hashable]]
"""An origin; or a signature, and the runs that showed it."""

MANY = 3
"""So many tests of one group share a row in a list."""
_TOGETHER = 3
"""On so many different changes. One pull request can break any two tests."""
_HANGING = 5
"""A slow machine times out any few tests. Only so many that do so together suggest more."""
_LUCK = 0.01
_MAX_COMPANIONS = 30


@dataclass(frozen=True, slots=True)
class Group:
    """Tests that fail with one error from one place, or with one error in the very same runs."""

    id: str
    error: str
    place: str | None
    in_same_runs: bool
    tests: Sequence[TestName]


def symptoms(record: TestRecord) -> Counter[Symptom]:
    """How many of its failures show each. Of equally many, the later comes first."""
    shown = [(each.mention.at or "", each.mention.symptom) for each in record.sightings]
    shown += [(each.at, each.symptom) for each in (*record.flakes, *record.failures)]
    return Counter(
        symptom for _, symptom in sorted((pair for pair in shown if pair[1]), reverse=True) if symptom
    )


def chief_symptom(record: TestRecord) -> Symptom | None:
    """The commonest, unless more of its failures show an error that is none of the symptoms."""
    unnamed = sum(bool(each.mention.signature and not each.mention.symptom) for each in record.sightings)
    unnamed += sum(bool(each.signatures and not each.symptom) for each in (*record.flakes, *record.failures))
    return next((name for name, count in symptoms(record).most_common(1) if count >= unnamed), None)


def errors(record: TestRecord) -> list[tuple[str, str | None]]:
    """The signature and origin of each failure that shows anything, even a bare crash, the latest first."""
    found = [
        (said.at or "", said.signature or "", origins.of_signature(said.signature, said.symptom))
        for said in (each.mention for each in record.sightings)
        if said.signature
    ]
    runs = (
        each for each in (*record.flakes, *record.failures) if each.signatures or each.origin or each.symptom
    )
    found += [(each.at, next(iter(each.signatures), ""), each.origin) for each in runs]
    return [(error, origin) for _, error, origin in sorted(found, key=lambda each: each[0], reverse=True)]


def occasions(record: TestRecord) -> dict[Hashable, Hashable]:
    """Each build or report in which it failed, with the change that this was of."""
    found: dict[Hashable, Hashable] = {each.id: each.thread.id for each in record.sightings}
    found |= {each.build_id: str(each.pull or each.commit) for each in (*record.flakes, *record.failures)}
    return found


def groups(records: Iterable[TestRecord], kind: str) -> list[Group]:
    """Each test is in one at most, by the error of most of its failures, the latest too.

    `kind` sets their ids apart.
    """
    keys: dict[TestName, list[_Key]] = defaultdict(list)
    for record in records:
        shown = errors(record)
        if (origin := _of_most([origin for _, origin in shown])) and origin == shown[0][1]:
            keys[record.test.name].append((origin, frozenset()))
        runs = occasions(record)
        if len(set(runs.values())) >= _TOGETHER and (error := _of_most([error for error, _ in shown])):
            keys[record.test.name].append((without_paths(error), frozenset(runs)))
    # Tests that fail in the same runs go with the origin of most of them. A cut log may not show it.
    origins_in: dict[_Key, list[_Key]] = defaultdict(list)
    for own in keys.values():
        origins_in[own[-1]].append(own[0])
    joined = {key: _of_most(own) or key for key, own in origins_in.items()}
    members: dict[_Key, list[TestName]] = defaultdict(list)
    for name, own in keys.items():
        members[joined[own[-1]]].append(name)
    return [
        Group(
            id_of(f"{kind} {error} {min(tests).text if runs else ''}"),
            *origins.parts(error),
            bool(runs),
            tests,
        )
        for (error, runs), tests in members.items()
        if len(tests) >= (_HANGING if runs and _is_bare_timeout(error) else 2)
    ]


def _is_bare_timeout(error: str) -> bool:
    return not is_telling(error) and of_signature(error) == "timeout"


def _of_most(values: Sequence[T]) -> T | None:
    return next((each for each, count in Counter(values).most_common(1) if 2 * count > len(values)), None)


class Company:
    """Which tests fail in the same builds."""

    def __init__(self, records: Iterable[TestRecord], commits: int) -> None:
        """CI has tested so many `commits`."""
        self._own = {record.test.name: occasions(record) for record in records}
        self._tests: dict[Hashable, list[TestName]] = defaultdict(list)
        for name, own in self._own.items():
            for occasion in own:
                self._tests[occasion].append(name)
        self._chances = max(commits, len({each for own in self._own.values() for each in own.values()}))

    def of(self, name: TestName) -> list[tuple[TestName, int]]:
        """Those that failed in at least half of the builds in which either did, each with how often."""
        own = self._own.get(name, {})
        if len(own) < _TOGETHER:
            return []
        shared = Counter(other for occasion in own for other in self._tests[occasion] if other != name)
        found = (
            (other, count)
            for other, count in sorted(shared.items(), key=lambda pair: (-pair[1], pair[0].text))
            if count >= _TOGETHER and 3 * count >= len(own) + len(self._own[other])
            if self._is_no_luck(own, self._own[other])
        )
        return [pair for _, pair in zip(range(_MAX_COMPANIONS), found, strict=False)]

    def _is_no_luck(self, one: Mapping[Hashable, Hashable], other: Mapping[Hashable, Hashable]) -> bool:
        """Two tests that fail most of the time meet by chance."""
        both, total = len({one[each] for each in one.keys() & other.keys()}), self._chances
        a, b = (len(set(each.values())) for each in (one, other))
        ways = sum(comb(a, k) * comb(total - a, b - k) for k in range(both, min(a, b) + 1))
        return both >= _TOGETHER and ways * round(1 / _LUCK) < comb(total, b)


def folded(items: Sequence[T], group_of: Callable[[T], Hashable | None]) -> list[tuple[T, int]]:
    """Of each group that has `MANY` among `items`, only the first. Each comes with how many it stands for."""
    keys = list(map(group_of, items))
    sizes, told, found = Counter(keys), set(), []
    for item, key in zip(items, keys, strict=True):
        if key is None or sizes[key] < MANY:
            found.append((item, 1))
        elif key not in told:
            told.add(key)
            found.append((item, sizes[key]))
    return found
