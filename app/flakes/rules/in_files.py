"""Which of the tests in a repository's files a name means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from app.clones.rules.entries import FileEntry
from app.evidence import paths
from app.evidence.names import TestName
from app.flakes.rules.mentions import parsed

_Identity = tuple[tuple[str, ...], str]
"""A name's parts, and its file's extension if another file has those parts."""
_DEPTH = 3
"""How far above a test's own name its file or class is looked for."""


@dataclass(frozen=True, slots=True)
class Declared:
    """One test, under all the names that files give or gave it."""

    entry: FileEntry
    names: frozenset[TestName]
    is_in_several: bool = False
    """Several files declare this name, so that `entry` is only one of them."""

    @property
    def name(self) -> TestName:
        return parsed(self.entry.name)


class InFiles:
    """The tests among some entries. Two with different names are two tests, however alike the names end."""

    def __init__(self, entries: Iterable[FileEntry]) -> None:
        found: dict[_Identity, Declared] = {}
        by_file: dict[tuple[str, str], _Identity] = {}
        kinds: dict[tuple[str, ...], str] = {}
        # A class comes before the file that is named after it, and what is there before what has left.
        in_order = sorted(entries, key=lambda e: (bool(e.removed_at), e.name == e.file, e.name, e.file))
        for entry in (entry for entry in in_order if entry.is_test):
            name = parsed(entry.name)
            # A Bazel target is one with the file that it is named after.
            kind = paths.extension(name.file)
            own = name.parts, kind if kind and kinds.setdefault(name.parts, kind) != kind else ""
            own = by_file.get((entry.file, name.key), own) if entry.name == entry.file else own
            by_file.setdefault((entry.file, name.key), own)
            old = found.get(own, Declared(entry, frozenset()))
            is_in_several = old.is_in_several or (entry.file != old.entry.file and not entry.removed_at)
            found[own] = Declared(
                old.entry, old.names | {name, *map(parsed, entry.former_names)}, is_in_several
            )
        self._by_key: dict[str, list[Declared]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[tuple[TestName, Declared]]] = defaultdict(list)
        self._by_parts: dict[tuple[str, ...], list[tuple[TestName, Declared]]] = defaultdict(list)
        for declared in found.values():
            for key in {name.key for name in declared.names}:
                self._by_key[key].append(declared)
            for name in sorted(declared.names):
                self._by_parts[name.parts].append((name, declared))
                for start in range(1, len(name.parts)):
                    self._by_ending[name.parts[start:]].append((name, declared))

    def meant(self, name: TestName) -> list[Declared]:
        """The tests that have this name, else those that it is short for, else the one that it ends in."""
        if name.suite:
            found = self.meant(parsed(name.file))
            return [each for each in found if name.fits(each.name)] or found
        same = [(own, each) for own, each in self._by_parts.get(name.parts, ()) if own.is_same(name)]
        endings = (self._by_parts.get(name.parts[start:], ()) for start in range(1, len(name.parts) - 1))
        # Before a file's path may stand a build's folders, but other folders make it another file.
        is_in_build = re.search(r"(?:^|/)(?:build|out|tmp|work|workspace)/", name.file)
        found = (
            [each for own, each in same if own == each.name]
            or [each for _, each in same]
            or [each for own, each in self._by_ending.get(name.parts, ()) if name.abbreviates(own)]
            or [each for own, each in chain(*endings) if is_in_build or not (own.file and name.file)]
        )
        return list(dict.fromkeys(_present_first(found)))

    def fitting(self, name: TestName) -> list[Declared]:
        """The tests that a person may mean by it."""
        found = [each for each in self._by_key.get(name.key, ()) if any(map(name.fits, each.names))]
        return _present_first(found)

    def around(self, name: TestName) -> Declared | None:
        """The class or file that holds a test of which the files say no more."""
        for key in outer_keys(name):
            holding = [
                each for each in self._by_key.get(key, ()) if any(_holds(own, name) for own in each.names)
            ]
            if holding := _present_first(holding):
                return holding[0] if len(holding) == 1 else None
        return None


def _present_first(found: list[Declared]) -> list[Declared]:
    """A test that has left counts only if none that is there fits."""
    return [each for each in found if not each.entry.removed_at] or found


def _holds(outer: TestName, name: TestName) -> bool:
    is_elsewhere = name.file and outer.file and not parsed(name.file).abbreviates(outer)
    return outer.is_suite and outer.contains(name) and not is_elsewhere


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
