"""A test, a class of tests, a test file or a helper, as a repository's files show it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from app.config import Tests
from app.evidence import names
from app.times import Time

Source: TypeAlias = Literal["clone", "tree"]
WEAK = "~"
"""Starts the digest of a body that other tests may well have too."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class FileEntry:
    """What the rest of the product is told, with the repository's configuration applied."""

    name: str
    """As the runner would report it. That of a file is its path."""
    file: str
    source: Source
    is_test: bool = True
    """False for a harness or helper."""
    removed_at: Time | None = None
    """When it left the default branch; without `removed_in`, when that was noticed."""
    removed_in: str | None = None
    former_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Scan:
    """One reading of a clone or a tree."""

    source: Source
    commit: str | None
    """None for an empty repository."""
    at: Time
    files: int
    tests: int
    """A file or class counts only if no test within it is known."""
    owner_rules: int
    committed_at: Time | None = None
    is_whole: bool = True
    """False if some files were not listed or could not be read."""
    is_on_branch: bool = True
    """False if the commit is not known to be on the default branch."""
    is_whole_past: bool = False
    """This scan or an earlier one has read the history, so the next may start from here."""
    ancestors: Sequence[str] = ()
    """The last few, by which a shallow clone of an earlier commit is told."""
    rules: str = ""
    """A hash of the code and the configuration that it was made with."""


class Entry(NamedTuple):
    """An entry as it is stored. The configuration is applied on reading, so that a change holds at once."""

    name: str
    file: str
    is_test: bool | None
    """By convention. None if that gives no verdict."""
    title: str = ""
    """Its own name as the source spells it, without file, package or class. Empty for a file."""
    digest: str | None = None
    """Of a file, git's id of its content. Of a test, a hash of its body. A class has none."""
    source: Source = "clone"
    removed_at: Time | None = None
    removed_in: str | None = None
    former_names: tuple[str, ...] = ()

    @property
    def is_file(self) -> bool:
        return not self.title

    def counts_as_test(self, configured: Tests) -> bool | None:
        """Whether it is a test, once the configuration has had its say."""
        of_file = configured.says(self.file)
        own = of_file if self.is_file else configured.says(self.name)
        if own is False or of_file is False:
            return False
        # That a file holds tests does not make tests of the helpers in it.
        if of_file and not self.is_file:
            return self.is_test is not False
        return own or self.is_test


def leaves(entries: Iterable[Entry]) -> list[Entry]:
    """The tests, without the classes and files that only hold them."""
    tests = [entry for entry in entries if entry.is_test and entry.digest]
    holders = {entry.file for entry in tests if not entry.is_file}
    return [entry for entry in tests if not (entry.is_file and entry.file in holders)]


def count_tests(entries: Iterable[Entry], configured: Tests) -> int:
    """How many `leaves` are there today, once the configuration has had its say."""
    live = (entry for entry in entries if not entry.removed_at)
    if configured != Tests():
        live = (entry._replace(is_test=entry.counts_as_test(configured)) for entry in live)
    return len(leaves(live))


def path_of(raw: bytes) -> str:
    """A path as text. Bytes that are not UTF-8, and control characters, are written as in a URL."""
    return _CONTROL.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", raw.decode(errors="surrogateescape"))


def key_of(name: str) -> str:
    return names.parse(name).key
