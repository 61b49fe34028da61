"""Tell which test of today is which of before. Where that is in doubt, none is."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from app.clones.rules import layout
from app.clones.rules.entries import WEAK, Entry

_SOURCE_ROOT = re.compile(r"^(?:.*/)?src/[\w-]+/(?:java|kotlin|scala|groovy)/")
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+")
_TELLING_WORDS = 5


def moved_name(name: str, old: str, new: str, *, is_edited: bool) -> str:
    """The name that convention gives a test after its file moved from `old` to `new`."""
    if name.startswith(old):
        return new + name[len(old) :]
    (old_folder, old_stem, extension), (new_folder, new_stem, _) = layout.split(old), layout.split(new)
    if name.startswith(f"//{old_folder}:"):
        return f"//{new_folder}:{name.partition(':')[2]}"
    if extension == "go":
        package, dot, own = name.rpartition(f"{old_folder}.")
        return f"{package}{new_folder}.{own}" if old_folder and new_folder and dot else name
    # Other names stand in the file itself.
    if not is_edited and extension != "rs":
        return name
    classes = [_SOURCE_ROOT.sub("", path).rpartition(".")[0].replace("/", ".") for path in (old, new)]
    if name.startswith(classes[0]) and _SOURCE_ROOT.match(new):
        return classes[1] + name[len(classes[0]) :]
    return re.sub(rf"\b{re.escape(old_stem)}\b", lambda _: new_stem, name, count=1)


def unique(
    old: Iterable[Entry], new: Iterable[Entry], key: Callable[[Entry], Hashable]
) -> dict[Entry, Entry]:
    """The pairs that are alone, on both sides, in having their key. A key of None pairs with nothing."""
    sides: dict[Hashable, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((old, new)):
        for entry in entries:
            sides[key(entry)][side].append(entry)
    return {a[0]: b[0] for shared, (a, b) in sides.items() if shared is not None and len(a) == len(b) == 1}


def body(entry: Entry) -> str | None:
    """The digest of a test's body, if that tells it from others."""
    return None if entry.is_file or not entry.digest or entry.digest.startswith(WEAK) else entry.digest


def across(old: Sequence[Entry], new: Sequence[Entry], every: Iterable[Entry]) -> dict[Entry, Entry]:
    """Pair tests that left one file with those that came to another. `every` is all that are there now.

    The title must be the same. So must the body, unless the title is long and no other test has it.
    """
    uses = Counter(entry.title for entry in every)
    alone = (
        e for e in new if e.digest and uses[e.title] == 1 and len(_WORD.findall(e.title)) >= _TELLING_WORDS
    )
    return unique(old, alone, lambda e: e.title) | unique(old, new, lambda e: body(e) and (e.title, e.digest))


def within(old: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """Pair the entries of a file with those that it has now, at the same path or at another."""
    by_name = {entry.name: entry for entry in new}
    was, now = old[0].file, new[0].file
    pairs = {entry: by_name[entry.name] for entry in old if entry.name in by_name}
    if len(pairs) == len(old):
        return pairs

    def add(found: Callable[[list[Entry], list[Entry]], dict[Entry, Entry]]) -> None:
        taken = set(pairs.values())
        free = [entry for entry in old if entry not in pairs], [entry for entry in new if entry not in taken]
        pairs.update({a: b for a, b in found(*free).items() if a not in pairs and b not in taken})

    if was != now:
        expected = {e: moved_name(e.name, was, now, is_edited=True) for e in old}
        add(lambda a, b: unique(a, b, lambda e: expected.get(e, e.name)))
        add(lambda a, b: unique(a, b, lambda e: (e.title, e.digest is None)))
    add(lambda a, b: unique(a, b, lambda e: e.digest and (e.title, e.digest)))
    # A new name for a body that is the same to the letter, and that no other test of the file has or had.
    add(lambda *_: unique(old, new, body))
    add(lambda a, b: _classes(a, b, pairs))
    renamed = [(a.name, b.name) for a, b in pairs.items() if a.digest is None and a.name != b.name]
    for before, after in renamed:
        expected = {e: after + e.name[len(before) :] for e in old if _is_in(e.name, before)}
        add(lambda a, b: unique(a, b, lambda e: expected.get(e, e.name)))  # noqa: B023
    return pairs


def _classes(old: list[Entry], new: list[Entry], pairs: dict[Entry, Entry]) -> dict[Entry, Entry]:
    """A class that is gone is the new one to which most of its tests went."""
    gone, come = ({e.name: e for e in side if e.digest is None} for side in (old, new))
    votes = Counter((_owner(a), _owner(b)) for a, b in pairs.items() if not a.is_file)
    left = Counter(_owner(entry) for entry in (*old, *pairs) if not entry.is_file)
    won = [(a, b) for (a, b), count in votes.items() if a in gone and b in come and 2 * count >= left[a]]
    uses = Counter(name for pair in won for name in pair)
    return {gone[a]: come[b] for a, b in won if uses[a] == uses[b] == 1}


def _owner(entry: Entry) -> str:
    return entry.name.removesuffix(entry.title).rstrip(" ›.:#/$+")


def _is_in(name: str, owner: str) -> bool:
    return name.startswith(owner) and name[len(owner) : len(owner) + 1] in tuple(" .:#/$+")
