"""What became of the stored entries, now that the files have been read again."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.clones.rules import layout, pairing
from app.clones.rules.entries import Entry
from app.clones.rules.reading import Files
from app.times import Time

_MAX_FORMER_NAMES = 20
_EMPTY = {hashlib.new(kind, b"blob 0\0").hexdigest() for kind in ("sha1", "sha256")}


class Removal(NamedTuple):
    at: Time
    commit: str | None = None


@dataclass(frozen=True)
class Departure:
    """How a file left its path."""

    blob: str
    """Its last content there."""
    to: str | None = None
    """The last path that it had. None if that is this one."""
    removal: Removal | None = None
    """Set if it was deleted, here or there."""
    beside: Collection[str] = ()
    """The files that its deletion added or changed, where its tests may have gone."""
    is_sure: bool = True
    """False if it may have been moved in a way that git could not check."""


@dataclass(frozen=True)
class Evidence:
    """What is known of the way from the stored entries to the present files."""

    absent: Callable[[Entry], Removal]
    """The removal of an entry that is not there, and of which `departures` say nothing."""
    departures: Mapping[str, Departure] = field(default_factory=dict)
    untouched: Collection[str] = ()
    """The paths of which another source knows better."""
    forgets: bool = False
    """What was stored may never have been on the default branch, so only history shows a removal."""
    has_new_rules: bool = False


def reconcile(stored: Collection[Entry], files: Files, evidence: Evidence) -> list[Entry]:
    """Every entry that is to be stored."""
    untouched = [entry for entry in stored if entry.file in evidence.untouched]
    others = (entry for entry in stored if entry.file not in evidence.untouched)
    return _Change(others, files, evidence).result(untouched)


def changed_since(stored: Iterable[Entry], files: Files) -> set[str]:
    """For a clone that is behind the tree: the paths that the tree has since seen come, go or move."""
    own = [entry for entry in stored if entry.is_file]
    moved = {path for entry in own for path in entry.former_names if path in files.blobs}
    return moved | {entry.file for entry in own if bool(entry.removed_at) == (entry.file in files.blobs)}


def _removed(entry: Entry, removal: Removal) -> Entry:
    return entry._replace(removed_at=removal.at, removed_in=removal.commit)


def _carried(entries: Sequence[Entry], to: str, blob: str | None) -> list[Entry]:
    """A file's entries at another path, where its content is not known."""
    was, is_edited = entries[0].file, entries[0].digest != blob
    names = [
        e.name if was == to else pairing.moved_name(e.name, was, to, is_edited=is_edited) for e in entries
    ]
    return [
        entry._replace(name=name, file=to, former_names=(*entry.former_names, *[entry.name] * (was != to)))
        for entry, name in zip(entries, names, strict=True)
    ]


class _Change:
    def __init__(self, stored: Iterable[Entry], files: Files, evidence: Evidence) -> None:
        self.files, self.evidence = files, evidence
        self.stored: dict[str, list[Entry]] = defaultdict(list)
        for entry in {(each.file, each.name): each for each in stored}.values():
            self.stored[entry.file].append(entry)
        for entries in self.stored.values():
            entries.sort(key=lambda entry: not entry.is_file)
        self.now = {
            path: list(found) for path, found in files.entries.items() if path not in evidence.untouched
        }
        self.former: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.by_name: dict[str, Entry] = {}
        self.kept: list[Entry] = []
        self.gone: list[Entry] = []

    def result(self, untouched: list[Entry]) -> list[Entry]:
        moves = self._moves()
        for path in self.files.unread:
            self._keep_unread(path, self.stored.get(path))
        for path, to in moves.items():
            if to in self.files.unread and to not in self.stored and path in self.stored:
                self._keep_unread(to, self.stored[path])
        self.by_name = {entry.name: entry for found in self.now.values() for entry in found}
        past = self._past()
        for path, old in self.stored.items():
            to = moves.get(path, path)
            self._follow(old, to, self.now.get(to) or (past.get(to, []) if to != path else []))
        self._settle([*self.gone, *(entry for old in past.values() for entry in old)])
        self.kept += untouched
        return self._with_former_names()

    def _moves(self) -> dict[str, str]:
        """Where each file is that has left its path."""
        blobs, departures = self.files.blobs, self.evidence.departures
        moves = {path: left.to for path, left in departures.items() if left.to and path not in blobs}
        lost = (
            old[0]
            for path, old in self.stored.items()
            if path not in blobs and path not in departures and not old[0].removed_at
        )
        new = (found[0] for path, found in self.now.items() if path not in self.stored)
        same = pairing.unique(lost, new, lambda entry: None if entry.digest in _EMPTY else entry.digest)
        return moves | {a.file: b.file for a, b in same.items()}

    def _keep_unread(self, path: str, old: list[Entry] | None) -> None:
        """What a clone once showed of a file still holds where only its path is seen."""
        if old and old[0].is_file and old[0].source == "clone":
            # A file that returns brings back the tests that left with it.
            live = [entry for entry in old if entry.removed_at in (None, old[0].removed_at)]
            carried = _carried(live, path, self.files.blobs[path])
            self.now[path] = [entry._replace(removed_at=None, removed_in=None) for entry in carried]
            if self.files.source == "tree":
                self.now[path][0] = self.now[path][0]._replace(digest=self.files.blobs[path])

    def _follow(self, old: list[Entry], path: str, new: list[Entry]) -> None:
        """Pair a stored file's entries with its last ones at `path`, and keep the others for `_settle`."""
        pairs = pairing.within([entry for entry in old if not entry.removed_at] or old, new) if new else {}
        names, titles = {entry.name: entry for entry in new}, {entry.title for entry in new}
        is_same_file = path == old[0].file and self.files.blobs.get(path) == old[0].digest
        for entry in old:
            if successor := pairs.get(entry) or names.get(entry.name):
                self._succeed(entry, successor)
            elif entry.removed_at and entry.name in self.by_name:
                self._succeed(entry, self.by_name[entry.name])
            elif entry.removed_at:
                self.kept.append(self._dated(entry, old[0]))
            elif path not in self.files.blobs:
                self.gone.append(entry)
            # A file that is there was not removed, and nor was what only other rules took for a test.
            elif not (entry.is_file or (is_same_file and self.evidence.has_new_rules)):
                self._lose_within(entry, path, is_declared=entry.title in titles)

    def _dated(self, entry: Entry, file: Entry) -> Entry:
        """History may name the commit of a removal that a tree only noticed."""
        left = self.evidence.departures.get(entry.file)
        if left and left.removal and not entry.removed_in and entry.removed_at == file.removed_at:
            return _removed(entry, left.removal)
        return entry

    def _lose_within(self, entry: Entry, path: str, *, is_declared: bool) -> None:
        """A test is not found in its file. It may still be there, in a form that is not understood."""
        code = None if path in self.files.unsure else self.files.code_of(path, self.files.blobs[path])
        if code is not None and (is_declared or not mentions(code, entry.title)):
            self.gone.append(entry)
        elif path == entry.file and path in self.now:
            self.kept.append(entry)

    def _succeed(self, old: Entry, new: Entry) -> None:
        if old.former_names or old.name != new.name:
            self.former[new.file, new.name] += [*old.former_names, old.name]

    def _past(self) -> dict[str, list[Entry]]:
        """Follow the files that came and went unseen. Returns those that were deleted, by their last path."""
        departures = self.evidence.departures
        seen = {path for path, old in self.stored.items() if old[0].source in ("clone", self.files.source)}
        unseen = sorted(departures.keys() - seen - {*self.evidence.untouched})
        was = {path: self.files.as_it_was(path, departures[path].blob) for path in unseen}
        deleted = {path: old for path, old in was.items() if old and not departures[path].to}
        for path, old in was.items():
            to = departures[path].to or ""
            if old and (new := self.now.get(to) or deleted.get(to) or self.stored.get(to)):
                for before, after in pairing.within(old, new).items():
                    self._succeed(before, after)
        return deleted

    def _settle(self, gone: list[Entry]) -> None:
        """Each entry that is gone from its file has moved to another, was removed, or is in doubt."""
        if not gone:
            return
        live = [entry for found in self.now.values() for entry in found]
        had = {(entry.file, entry.name) for old in self.stored.values() for entry in old}
        new = [entry for entry in live if (entry.file, entry.name) not in had]
        pairs = {
            a: b
            for a, b in pairing.across(gone, new, live).items()
            if (left := self.evidence.departures.get(a.file)) is None
            or b.file in left.beside
            or a.file in self.stored
        }
        pairs |= {entry: self.by_name[entry.name] for entry in gone if entry.name in self.by_name}
        pairs |= self._whole_files(gone, pairs)
        # An interrupted scan may have stored the new entry, and not yet dropped the old.
        renamed = {name for old in self.stored.values() for entry in old for name in entry.former_names}
        new_titles = {(entry.file, entry.title) for entry in new}
        new_files = {layout.split(entry.file)[1] for entry in new if entry.is_file}
        for entry in gone:
            left = self.evidence.departures.get(entry.file) if entry.file not in self.files.blobs else None
            path = left.to or entry.file if left else entry.file
            may_have_moved = (
                not (left or entry.file in self.files.blobs) and layout.split(path)[1] in new_files
            )
            if entry in pairs:
                self._succeed(entry, pairs[entry])
            elif entry.name in renamed or (path, entry.title) in new_titles or (left and not left.is_sure):
                continue
            elif left and left.removal:
                self.kept.append(_removed(entry, left.removal))
            elif not (self.evidence.forgets or may_have_moved):
                self.kept.append(_removed(entry, self.evidence.absent(entry._replace(file=path))))

    def _whole_files(self, gone: list[Entry], pairs: Mapping[Entry, Entry]) -> dict[Entry, Entry]:
        """A file has moved if most of its tests went to one new file, though git saw too little likeness."""
        by_file: dict[str, list[Entry]] = defaultdict(list)
        for entry in gone:
            by_file[entry.file].append(entry)
        found: dict[Entry, Entry] = {}
        for path, old in by_file.items():
            tests = [entry for entry in old if not entry.is_file and entry.digest]
            for to, count in Counter(pairs[entry].file for entry in tests if entry in pairs).items():
                there = sum(bool(entry.digest) for entry in self.now[to][1:])
                is_new = to not in self.stored and path not in self.files.blobs
                if is_new and 2 * count > max(len(tests), there):
                    found |= pairing.within(old, self.now[to])
        return {entry: successor for entry, successor in found.items() if entry not in pairs}

    def _with_former_names(self) -> list[Entry]:
        """A name that another entry has as its own, or that two had, is nobody's alias."""
        live = (entry for found in self.now.values() for entry in found)
        entries = {(entry.file, entry.name): entry for entry in (*self.kept, *live)}
        former = {
            key: dict.fromkeys((*entry.former_names, *self.former.get(key, ())))
            for key, entry in entries.items()
            if entry.former_names or key in self.former
        }
        own = {name for _, name in entries}
        holders = Counter(
            name for name, _ in {(name, key[1]) for key, names in former.items() for name in names}
        )
        for key, names in former.items():
            aliases = sorted(name for name in names if name not in own and holders[name] == 1)
            entries[key] = entries[key]._replace(former_names=tuple(aliases[:_MAX_FORMER_NAMES]))
        return list(entries.values())


def mentions(code: str, title: str) -> int:
    """How often `title` stands in `code` as words of its own."""
    return len(re.findall(rf"(?<!\w){re.escape(title)}(?!\w)", code)) if title in code else 0
