"""Which of a repository's names are one test, given trust and maintainers' corrections."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from app.evidence import identity
from app.evidence.identity import Test
from app.evidence.names import TestName
from app.flakes.rules.in_files import Declared, InFiles
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.rules.shorter_names import Heirs
from app.times import Time

_FEW = 10


@dataclass(frozen=True, slots=True)
class Decisions:
    """Maintainers' corrections in force in one repository. Each names a test by any of its aliases."""

    merges: Mapping[str, str] = field(default_factory=dict)
    """Each name, with a name of the test that it joins."""
    splits: frozenset[str] = frozenset()
    dismissed: Mapping[str, Time] = field(default_factory=dict)
    """Each name, with the time of the decision."""
    snoozed: Mapping[str, tuple[Time, Time]] = field(default_factory=dict)
    """Each name, with the start and the end of its snooze."""
    dropped: frozenset[tuple[str, str]] = frozenset()
    """A name and the id of one of its sightings."""
    on_shorter_names: frozenset[str] = frozenset()
    """Those of all these names that were decided on when tests had shorter ones."""

    @property
    def shelf_changes(self) -> list[Time]:
        """Each moment at which a dismissal or a snooze begins or ends."""
        return [*self.dismissed.values(), *chain(*self.snoozed.values())]

    def with_merged(self, keys: Iterable[str]) -> set[str]:
        """`keys`, and every key that a merge ties to one of them."""
        found, size = set(keys), -1
        pairs = [{key_of(name), key_of(into)} for name, into in self.merges.items()]
        while size != len(found):
            size = len(found)
            found = found.union(*(pair for pair in pairs if pair & found))
        return found


@dataclass(frozen=True, slots=True)
class Written:
    """The names that are on record, by how far each can be relied on."""

    exact: Collection[str] = ()
    """As a runner gave them."""
    trusted: Collection[str] = ()
    """All that do not rest on polled mail."""
    polled: Collection[str] = ()


def resolve(written: Written, files: InFiles, decisions: Decisions, heirs: Heirs) -> dict[str, Test]:
    """The test that each name means.

    A name known only from polled mail finds its test, but never renames one, becomes its alias, or
    makes another name ambiguous.
    """
    merged = {*decisions.merges, *decisions.merges.values()}
    known = {parsed(name) for name in (*written.trusted, *merged)}
    apart = {parsed(name).parts for name in decisions.splits}
    exact = {name for name in map(parsed, written.exact) if not name.suite}
    tests = _grouped({name for name in known if name.parts not in apart}, exact, files, apart)
    for parts in sorted(apart):
        tests += identity.group(name for name in known if name.parts == parts)
    found = {name: test for test in tests for name in test.names}
    _hand_down(found, heirs, decisions)
    for name, into in sorted(decisions.merges.items()):
        inheriting = [each for each in (into, name) if each in decisions.on_shorter_names]
        members = [found[each] for each in (parsed(into), parsed(name), *chain(*map(heirs.of, inheriting)))]
        shown = next(iter(heirs.of(into)), None) if into in inheriting else None
        joined = Test(
            found[shown].name if shown else members[0].name,
            frozenset().union(*(each.names for each in members)),
            shorter=frozenset().union(*(each.shorter for each in members)),
            decided=frozenset().union(*(each.decided for each in members)),
        )
        found |= dict.fromkeys(joined.names, joined)
    found |= _place_polled({parsed(name) for name in written.polled} - known, found)
    return {name: found[parsed(name)] for name in (*written.trusted, *written.polled, *merged)}


def _grouped(
    names: set[TestName], exact: set[TestName], files: InFiles, apart: Collection[tuple[str, ...]]
) -> list[Test]:
    meant = {name: files.meant(name) for name in names}
    members: dict[Declared, set[TestName]] = defaultdict(set)
    for name, declared in meant.items():
        if len(declared) == 1:
            members[declared[0]].add(name)
    tests = [
        Test(each.name, frozenset(own | {name for name in each.names if name.parts not in apart}))
        for each, own in members.items()
    ]
    tests += identity.group(name for name, declared in meant.items() if not declared)
    unsure = identity.group(name for name, declared in meant.items() if len(declared) > 1)
    # A declared name that another test was once called stays with the test that has it now.
    tests = [replace(test, names=test.names - _claimed_elsewhere(test, meant)) for test in tests]
    return [*_with_loose_names(tests, exact, files), *(replace(test, ambiguous=True) for test in unsure)]


def _claimed_elsewhere(test: Test, meant: Mapping[TestName, list[Declared]]) -> set[TestName]:
    return {
        name for name in test.names if meant.get(name) and [each.name for each in meant[name]] != [test.name]
    }


def _with_loose_names(tests: list[Test], exact: set[TestName], files: InFiles) -> list[Test]:
    """What only people wrote joins the one fuller test that it fits, from files too."""
    by_key: dict[str, list[Test]] = defaultdict(list)
    for test in tests:
        by_key[test.name.key].append(test)
    result = {test.name: test for test in tests}
    for test in sorted(tests, key=lambda test: (len(test.name.parts), len(test.name.label), test.name)):
        if test.ambiguous or not test.names.isdisjoint(exact) or files.meant(test.name):
            continue
        fuller = {each.name for each in files.fitting(test.name)} or {
            other.name for other in by_key[test.name.key] if other is not test and test.name.fits(other.name)
        }
        if len(fuller) <= _FEW:
            fuller = {name for name in fuller if not any(name != each and name.fits(each) for each in fuller)}
        if len(fuller) == 1:
            into, own = fuller.pop(), result.pop(test.name).names
            result[into] = Test(into, own | (result[into].names if into in result else {into}))
        elif fuller:
            result[test.name] = replace(result[test.name], ambiguous=True)
    return list(result.values())


def _hand_down(found: dict[TestName, Test], heirs: Heirs, decisions: Decisions) -> None:
    """Give tests their shorter names, and the decisions that were made on those."""
    added: dict[Test, set[TestName]] = defaultdict(set)
    decided: dict[Test, set[TestName]] = defaultdict(set)
    for name, shorter in heirs.of_test.items():
        added[found[name]] |= shorter
    for written in decisions.on_shorter_names - decisions.splits:
        for heir in heirs.of(written):
            decided[found[heir]].add(parsed(written))
    apart = set(map(parsed, decisions.splits))
    for test, shorter in added.items():
        found |= dict.fromkeys(
            test.names, replace(test, shorter=frozenset(shorter - apart), decided=frozenset(decided[test]))
        )


def _place_polled(names: set[TestName], known: dict[TestName, Test]) -> dict[TestName, Test]:
    if not names:
        return {}
    by_key: dict[str, list[TestName]] = defaultdict(list)
    for name in known:
        by_key[name.key].append(name)
    placed, strangers = {}, []
    for name in names:
        others = by_key[name.key]
        fits = {known[other] for other in others if name.fits(other)} or {
            known[other] for other in others if known[other].name.abbreviates(name)
        }
        if len(fits) == 1:
            placed[name] = fits.pop()
        else:
            strangers.append(name)
    return placed | {name: test for test in identity.group(strangers) for name in test.names}


def is_called(test: Test, name: str) -> bool:
    """Whether `name` is one of the test's names, in any notation."""
    return any(map(parsed(name).is_same, test.names))


def merged_as(alias: str, merges: Mapping[str, str]) -> str | None:
    """The name under which `alias` was merged into another test. A fuller one may have been learned since."""
    wanted = parsed(alias)
    shorter = (
        name
        for name, into in merges.items()
        if parsed(name).abbreviates(wanted) and not parsed(name).fits(parsed(into))
    )
    return next(chain((name for name in merges if parsed(name).is_same(wanted)), shorter), None)


def separable(test: Test, merges: Mapping[str, str]) -> set[str]:
    """The aliases that can be tests of their own. The same name in another notation cannot."""
    others = (name for name in test.names | test.shorter if name.label != test.display)
    return {name.label for name in others if name.parts != test.name.parts or name.text in merges}


def is_meant(test: Test, name: str) -> bool:
    """Whether a decision on `name` is about the test. It outlasts the comment that gave the fullest name."""
    return (
        is_called(test, name)
        or parsed(name) in test.decided
        or (len(test.name.parts) > 1 and not test.ambiguous and test.name.abbreviates(parsed(name)))
    )
