"""Which of the tests in a repository's files a name means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from app.clones.rules.entries import FileEntry
from app.evidence.names import TestName
from app.flakes.rules.mentions import parsed

_DEPTH = 3
"""How far above a test's own name its file or class is looked for."""


@dataclass(frozen=True, slots=True)
class Declared:
    """One test, under all the names that files give or gave it."""

    entry: FileEntry
    names: frozenset[TestName]

    @property
    def name(self) -> TestName:
        return parsed(self.entry.name)


class InFiles:
    """The tests among some entries. Two with different names are two tests, however alike the names end."""

    def __init__(self, entries: Iterable[FileEntry]) -> None:
        found: dict[tuple[str, ...], Declared] = {}
        by_file: dict[tuple[str, str], tuple[str, ...]] = {}
        # A class comes before the file that is named after it, and what is there before what has left.
        for entry in sorted(entries, key=lambda e: (bool(e.removed_at), e.name == e.file, e.name, e.file)):
            if entry.is_test:
                name = parsed(entry.name)
                own = (
                    by_file.get((entry.file, name.key), name.parts)
                    if entry.name == entry.file
                    else name.parts
                )
                by_file.setdefault((entry.file, name.key), own)
                old = found.get(own, Declared(entry, frozenset()))
                found[own] = replace(old, names=old.names | {name, *map(parsed, entry.former_names)})
        self._by_key: dict[str, list[Declared]] = defaultdict(list)
        for declared in found.values():
            for key in {name.key for name in declared.names}:
                self._by_key[key].append(declared)

    def meant(self, name: TestName) -> list[Declared]:
        """The tests that have this name, else those that it is short for, else the one that it ends in."""
        if name.suite:
            found = self.meant(parsed(name.file))
            return [each for each in found if name.fits(each.name)] or found
        alike = self._by_key.get(name.key, [])
        found = (
            [each for each in alike if each.name.parts == name.parts]
            or [each for each in alike if any(own.parts == name.parts for own in each.names)]
            or [each for each in alike if any(map(name.abbreviates, each.names))]
            or [
                each
                for each in alike
                if any(len(own.parts) > 1 and own.abbreviates(name) for own in each.names)
            ]
        )
        return [each for each in found if not each.entry.removed_at] or found

    def fitting(self, name: TestName) -> list[Declared]:
        """The tests that a person may mean by it."""
        found = [each for each in self._by_key.get(name.key, ()) if any(map(name.fits, each.names))]
        return [each for each in found if not each.entry.removed_at] or found

    def around(self, name: TestName) -> Declared | None:
        """The class or file that holds a test of which the files say no more."""
        for key in outer_keys(name):
            holding = [
                each
                for each in self._by_key.get(key, ())
                if any(own.is_suite and own.contains(name) for own in each.names)
            ]
            if holding := [each for each in holding if not each.entry.removed_at] or holding:
                return holding[0] if len(holding) == 1 else None
        return None


def outer_keys(name: TestName) -> Sequence[str]:
    """The keys under which its class or file may be found, the nearest first."""
    return name.parts[-2 : -2 - _DEPTH : -1]


def moved(names: Iterable[TestName], files: InFiles) -> Iterator[FileEntry]:
    """Entries for the tests in files that have moved, where only the files themselves are known."""
    for name in names:
        outer = files.around(name) if name.file and not name.is_suite and not files.meant(name) else None
        if outer and outer.name.file and not outer.name.contains(name):
            now = outer.entry.file + name.label.removeprefix(name.file)
            yield replace(outer.entry, name=now, former_names=(name.label,))
