"""Which of a repository's names are one test, given trust and maintainers' corrections."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from app.evidence import identity
from app.evidence.identity import Test
from app.evidence.names import TestName
from app.flakes.rules.mentions import key_of, parsed
from app.times import Time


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

    def with_merged(self, keys: Iterable[str]) -> set[str]:
        """`keys`, and every key that a merge ties to one of them."""
        found, size = set(keys), -1
        pairs = [{key_of(name), key_of(into)} for name, into in self.merges.items()]
        while size != len(found):
            size = len(found)
            found = found.union(*(pair for pair in pairs if pair & found))
        return found


def resolve(trusted: Collection[str], polled: Collection[str], decisions: Decisions) -> dict[str, Test]:
    """The test that each name means.

    A name known only from polled mail finds its test, but never renames one, becomes its alias, or
    makes another name ambiguous.
    """
    decided = {*decisions.merges, *decisions.merges.values()}
    known = {parsed(name) for name in (*trusted, *decided)}
    apart = {parsed(name).parts for name in decisions.splits}
    tests = identity.group(name for name in known if name.parts not in apart)
    for parts in sorted(apart):
        tests += identity.group(name for name in known if name.parts == parts)
    found = {name: test for test in tests for name in test.names}
    for name, into in sorted(decisions.merges.items()):
        one, other = found[parsed(name)], found[parsed(into)]
        joined = Test(other.name, one.names | other.names)
        found |= dict.fromkeys(joined.names, joined)
    found |= _place_polled({parsed(name) for name in polled} - known, found)
    return {name: found[parsed(name)] for name in (*trusted, *polled, *decided)}


def _place_polled(names: set[TestName], known: dict[TestName, Test]) -> dict[TestName, Test]:
    if not names:
        return {}
    by_key: dict[str, list[TestName]] = defaultdict(list)
    for name in known:
        by_key[name.key].append(name)
    placed, strangers = {}, []
    for name in names:
        others = by_key[name.key]
        fits = {known[other] for other in others if name.abbreviates(other)} or {
            known[other] for other in others if known[other].name.abbreviates(name)
        }
        if len(fits) == 1:
            placed[name] = fits.pop()
        else:
            strangers.append(name)
    return placed | {name: test for test in identity.group(strangers) for name in test.names}


def is_called(test: Test, name: str) -> bool:
    """Whether `name` is one of the test's names, in any notation."""
    parts = parsed(name).parts
    return any(own.parts == parts for own in test.names)


def is_meant(test: Test, name: str) -> bool:
    """Whether a decision on `name` is about the test. It outlasts the comment that gave the fullest name."""
    return is_called(test, name) or (
        len(test.name.parts) > 1 and not test.ambiguous and test.name.abbreviates(parsed(name))
    )
