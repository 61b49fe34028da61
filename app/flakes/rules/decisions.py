"""Maintainers' corrections of the register. Each names a test by any of its aliases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from app.flakes.rules.mentions import key_of
from app.times import Time


@dataclass(frozen=True, slots=True)
class Decisions:
    """The corrections in force in one repository."""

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
