"""A test's name: a place and a title, in one comparable form whatever the notation."""

import re
from dataclasses import dataclass

from app.evidence import notations, paths
from app.evidence.notations import CLASS
from app.redaction import redact_name

MAX_LENGTH = 1000
"""Longer names are cut. Only generated parameters ever come near it."""
MAX_KEY = 200
"""Short enough for any database's index."""

_ENDING_WORDS = 3
"""Fewer words than this, at the end of a title, are too few to stand for it."""


@dataclass(frozen=True, slots=True, order=True)
class TestName:
    """One way of writing a test. `parse(name.text)` gives the same name back, so store the text."""

    parts: tuple[str, ...]
    """Folders or packages, file, classes and title, as far as they were given. A file may be the last."""
    label: str
    """The name to show: no parameters, and the same for every notation that says as much."""
    parameters: str
    file: str
    """The file's path, if the name has it."""
    steps: tuple[str, ...]
    """Where the title is free text: its groups, as far as they are marked, and its own words."""
    text: str
    """The name as it was written, but for credentials."""

    def __str__(self) -> str:
        return self.text

    @property
    def key(self) -> str:
        """What all spellings of a test share: the last part, and of a sentence its last two words."""
        last = self.parts[-1]
        return (" ".join(last.split(" ")[-2:]) if self.steps else last)[:MAX_KEY]

    @property
    def is_suite(self) -> bool:
        """Whether this names a whole class or file. A bare `TestFoo` may be either, and counts as one."""
        if self.file:
            return self.label.endswith(self.file) and not self.steps
        in_class = len(self.parts) > 1 and self.parts[-2][:1].isupper()
        is_class = CLASS.fullmatch(self.label) and not re.search(r"[a-z]_[A-Z]\w*_[A-Z]", self.key)
        return bool(is_class) and (not in_class or "$" in self.label)

    @property
    def suite(self) -> str:
        """lit's suite, which stands for the folders above the file."""
        return self.parts[0] if " :: " in self.label and self.file else ""

    @property
    def scope(self) -> str:
        """`file`, `class` or `test`. A bare `TestFoo` counts as a test here, since in Go it is one."""
        if self.file:
            return (
                "file"
                if self.is_suite
                else "class"
                if ".py::" in self.label and self.key[:1].isupper()
                else "test"
            )
        return "class" if self.is_suite and not self.key.startswith("Test") else "test"

    def abbreviates(self, other: "TestName") -> bool:
        """Whether `other` says all that this name says, and perhaps more before it."""
        return other.parts[-len(self.parts) :] == self.parts and self._agrees_on_file(other)

    def is_same(self, other: "TestName") -> bool:
        """Whether the two differ only in notation."""
        return self.parts == other.parts and self._agrees_on_file(other)

    def _agrees_on_file(self, other: "TestName") -> bool:
        return not (self.file and other.file) or paths.extension(self.file) == paths.extension(other.file)

    def fits(self, other: "TestName") -> bool:
        """Whether a person may write this for `other`. People also leave out a class or a title's groups."""
        own, title = self.parts[-1], other.parts[-1]
        if own != title:
            is_whole = own in (" ".join(other.steps[start:]) for start in range(len(other.steps)))
            is_ending = (
                len(other.steps) == 1 and len(own.split()) >= _ENDING_WORDS and title.endswith(f" {own}")
            )
            if self.key != other.key or not (is_whole or is_ending):
                return False
        places = iter((*other.parts[:-1], *other.steps[:-1]))
        return all(part in places for part in self.parts[:-1]) and self._agrees_on_file(other)

    def contains(self, other: "TestName") -> bool:
        """Whether `other` is one of the tests in this class or file."""
        for end in range(1, len(other.parts)):
            shared = min(end, len(self.parts))
            if other.parts[end - shared : end] == self.parts[-shared:]:
                return True
        return False

    def pytest_id(self) -> str | None:
        """The node id that selects every parameter of this test, if its module is known."""
        if ".py::" in self.label or self.label.endswith(".py"):
            return self.label
        modules = [i for i, part in enumerate(self.parts[:-1]) if re.fullmatch(r"test_\w+|\w+_tests?", part)]
        if not modules or not self.key.startswith("test") or "::" in self.label:
            return None
        end = modules[-1] + 1
        return "::".join(["/".join(self.parts[:end]) + ".py", *self.parts[end:]])

    def maven_filter(self) -> str | None:
        """The pattern for Surefire's `-Dtest=`, if this can be a JVM class or method."""
        return self._jvm_filter("#")

    def gradle_filter(self) -> str | None:
        """The pattern for Gradle's `--tests` and `excludeTestsMatching`."""
        return self._jvm_filter(".")

    def _jvm_filter(self, separator: str) -> str | None:
        if self.pytest_id():
            return None
        if self.is_suite:
            return self.label if CLASS.fullmatch(self.label) else None
        owner, _, method = self.label.rpartition(".")
        return owner + separator + method if CLASS.fullmatch(owner) and method.isidentifier() else None


def parse(text: str) -> TestName:
    """Parse a name in any notation."""
    text = " ".join(redact_name(text)[:MAX_LENGTH].split())
    if not text:
        raise ValueError("a test's name cannot be empty")
    return TestName(*notations.read(text), text)


def joined(place: str, *titles: str) -> str:
    """A test written as its place (a file, suite or target), its groups and its title. Any may be empty."""
    return " › ".join(filter(None, (" ".join(each.split()) for each in (place, *titles))))
