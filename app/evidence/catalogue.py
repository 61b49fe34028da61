"""What is known of a project's tests, which decides between the names that a text proposes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise
from typing import TypeAlias

from app.evidence import paths
from app.evidence.names import MAX_KEY, TestName

_MAX_WORDS = 40
_LEAST_WORDS = 3
_WRAPPING = "\"'`‘’“”*,:;.!?()[]"


class Basis(IntEnum):
    """Why a name may be a test's."""

    DENIED = -1
    """The text says that it is something else, such as an option or a job."""
    WORD = 0
    """It looks like code, and nothing around it speaks of tests. Only a test file of that name fits."""
    SHAPE = 1
    """It could be a test's name. The catalogue must have it."""
    LIKELY = 2
    """It is called flaky, but no test. As `SHAPE`, unless the rest of the report speaks of tests."""
    CALLED = 3
    """The text plainly calls it a failing test."""
    CONVENTION = 4
    """It is named as runners expect tests to be, or a runner printed it."""


class Learned(IntEnum):
    """What is known of a name. Of several that fit, the highest decides."""

    GUESS = 0
    """A report calls it a failing test."""
    OTHER_CODE = 1
    """A trace shows it to be a helper, or the text at hand calls it something else."""
    TRACED = 2
    """A pasted trace ran through it. That may not show its class."""
    PASTED = 3
    """A runner named it in pasted output."""
    HELPER = 4
    """The repository's files show a harness or helper."""
    TEST = 5
    """CI ran it, or the repository's files declare it."""


@dataclass(frozen=True, slots=True)
class Spot:
    """A name, and where it stands in a text."""

    name: TestName
    start: int
    end: int
    basis: Basis = Basis.CONVENTION
    within: tuple[TestName, ...] = ()
    """The classes and functions that stand in it, and that it is not."""


Entries: TypeAlias = dict[str, list[tuple[TestName, Learned]]]
"""Names by their keys."""


def by_key(found: Iterable[tuple[TestName, Learned]]) -> Entries:
    grouped: Entries = {}
    for name, learned in found:
        grouped.setdefault(name.key, []).append((name, learned))
    return grouped


@dataclass(frozen=True, slots=True, eq=False)
class Catalogue:
    """A part of a repository's catalogue. One that is given no entries goes by conventions and wording."""

    layers: tuple[Entries, ...] = ()
    configured: Callable[[str], bool | None] = lambda name: None
    project: str = ""
    asked: set[str] | None = None
    """If given, gathers the keys that are looked up, so that the caller can fetch them and read again."""

    def knowing(self, names: Sequence[TestName], learned: Learned) -> "Catalogue":
        """With these names too."""
        own = by_key((name, learned) for name in names)
        return replace(self, layers=(*self.layers, own)) if own else self

    def admits(self, name: TestName, basis: Basis) -> bool:
        """Whether a name, proposed on this basis, is a test."""
        if basis is Basis.DENIED:
            return False
        if (said := self.configured(name.label)) is not None:
            return said and (basis > Basis.WORD or "_" in name.key)
        fitting = self._fitting(name)
        best = max((learned for _, learned in fitting), default=None)
        if best is not Learned.TEST and self._is_program(name):
            return False
        if best in (None, Learned.HELPER, Learned.OTHER_CODE):
            return best is None and basis >= Basis.CALLED
        return basis > Basis.WORD or any(known.scope == "file" for known, _ in fitting)

    def knows(self, name: TestName) -> bool:
        """Whether more than a report says that it is a test."""
        best = max((learned for _, learned in self._fitting(name)), default=None)
        return best in (Learned.TRACED, Learned.PASTED, Learned.TEST) or self.configured(name.label) is True

    def titles_in(self, line: str) -> Iterator[tuple[list[TestName], int, int]]:
        """Where a line holds the whole of a known sentence, with the tests that it may mean."""
        words = [word.strip(_WRAPPING) for word in line.split()[:_MAX_WORDS]]
        for key in dict.fromkeys(map(" ".join, pairwise(filter(None, words)))):
            found: dict[tuple[int, int], list[TestName]] = {}
            for known, learned in self._with_key(key[:MAX_KEY]):
                if learned != Learned.GUESS and known.steps and (span := _span(known, line)):
                    found.setdefault(span, []).append(known)
            if found:
                start, end = min(found)
                yield found[start, end], start, end

    def _is_program(self, name: TestName) -> bool:
        """A project's tests are often built into one program that is named after it."""
        programs = "tests", f"test_{self.project}", f"{self.project}_test", f"{self.project}_tests"
        is_built = "::" not in name.label and not paths.CODE_FILE.fullmatch(name.file)
        return is_built and name.key.lower().partition("-")[0] in programs

    def _with_key(self, key: str) -> list[tuple[TestName, Learned]]:
        if self.asked is not None:
            self.asked.add(key)
        return [entry for layer in self.layers for entry in layer.get(key, ())]

    def _fitting(self, name: TestName) -> list[tuple[TestName, Learned]]:
        return [
            (known, learned)
            for known, learned in self._with_key(name.key)
            if name.fits(known) or (len(known.parts) > 1 and known.abbreviates(name))
        ]


def _span(known: TestName, line: str) -> tuple[int, int] | None:
    """Where the line has the title, with as many of its groups as it has. A short one needs its place."""
    own = known.steps[-1]
    if (at := line.find(own)) < 0 or line[at - 1 : at].isalnum():
        return None
    start = at
    for outer in reversed((*known.parts[-2:-1], *known.steps[:-1])):
        start = found if (found := line.rfind(outer, 0, start)) >= 0 else start
    return (start, at + len(own)) if start < at or len(own.split()) >= _LEAST_WORDS else None


UNKNOWN = Catalogue()
