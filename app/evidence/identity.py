"""Which names are the same test.

A name stands for a longer one that ends the same way: `test_norm` and `test_operator.test_norm` both
abbreviate `tests/test_operator.py::test_norm`. It joins that test unless it abbreviates several.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from app.evidence.names import TestName

_Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Test:
    """One test, with every name that was seen for it."""

    name: TestName
    """The fullest of its names."""
    names: frozenset[TestName]
    ambiguous: bool = False
    """Whether this is only a short name that fits several other tests."""
    shorter: frozenset[TestName] = frozenset()
    """Names that it was known by, and that other tests may share."""
    decided: frozenset[TestName] = frozenset()
    """Such names as decisions were made on while they meant it."""

    @property
    def display(self) -> str:
        return self.name.label

    @property
    def aliases(self) -> list[str]:
        """Its other names, without parameters."""
        return sorted({name.label for name in self.names | self.shorter} - {self.display})


def group(names: Iterable[TestName]) -> list[Test]:
    """Group one repository's names into tests, whatever their order.

    Only names with the same `key` affect each other, so a store may regroup one key at a time.
    """
    spellings: dict[_Parts, set[TestName]] = defaultdict(set)
    for name in names:
        spellings[name.parts].add(name)

    # For each ending, the one full name that has it, or None once there are two.
    owners: dict[_Parts, _Parts | None] = {}
    for parts in sorted(spellings, key=len, reverse=True):
        if parts not in owners:
            for start in range(len(parts)):
                ending = parts[start:]
                owners[ending] = None if ending in owners else parts

    members: dict[_Parts, set[TestName]] = defaultdict(set)
    for parts, found in spellings.items():
        members[owners[parts] or parts] |= found
    return [
        Test(min(spellings[parts], key=_preference), frozenset(found), ambiguous=owners[parts] is None)
        for parts, found in sorted(members.items())
    ]


def _preference(name: TestName) -> tuple[bool, str, int, str]:
    """A file's path is the most useful spelling, since a runner can take it."""
    return not name.file, name.label, len(name.text), name.text
