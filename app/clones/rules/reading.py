"""Turn the files of one commit into entries."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from app.clones.rules import frameworks, layout, outline
from app.clones.rules.entries import WEAK, Entry, Source
from app.clones.rules.layout import Layout, Role
from app.clones.rules.outline import Framework, Suite, Test
from app.clones.rules.places import Places
from app.config import Tests

_MAX_PATH = 500
_MAX_ANCESTORS = 30
_MAX_INHERITED = 500_000
_JTREG = re.compile(r"\* @test\s")
_SCRIPT_CLASS = re.compile(r"\n +def (?:run_test|runTest)\(")
_TEST_CLASS = re.compile(r"(?:Tests?|IT|ITCase|Suite|Spec)$")
_LIKE_A_TEST = re.compile(r"Test(?![a-rt-z])|(?:Suite|Spec)$")


@dataclass(slots=True)
class _File:
    path: str
    blob: str
    role: Role
    configured: bool
    """The configuration calls it a test."""
    frameworks: list[Framework]
    may_be_lit: bool
    is_read: bool = False
    suites: list[Suite] = field(default_factory=list)
    is_script: bool = False
    """Its content shows that it is a test as a whole."""
    is_program: bool = False

    @property
    def needs_text(self) -> bool:
        return bool(self.frameworks or self.may_be_lit)

    def take(self, text: str | None) -> None:
        if text is None:
            return
        self.is_read = True
        is_jtreg = self.path.endswith(".java") and "* @test" in text and bool(_JTREG.search(text))
        self.is_script = is_jtreg or (self.may_be_lit and "RUN: " in text)
        if used := [each for each in self.frameworks if each.hint in text and not self.is_script]:
            code = used[0].syntax.code(text)
            self.suites = [suite for each in used for suite in outline.suites(each, code)]
            if "__main__" in code and self.role is not Role.HELPER:
                self.is_script = bool(_SCRIPT_CLASS.search(code))
        self.is_program = "__main__" in text or " main(" in text


class Files:
    """The files of one commit, from each path to git's id of its content.

    `read` gives the text of such an id, or None if it is not to be had. A tree on GitHub has none.
    """

    def __init__(
        self,
        blobs: Mapping[str, str],
        configured: Tests,
        source: Source,
        read: Callable[[str], str | None] = lambda _: None,
        read_many: Callable[[Sequence[str]], Iterable[str | None]] | None = None,
    ) -> None:
        self.blobs, self.source = blobs, source
        self._configured, self._read = configured, read
        self._layout = Layout(blobs)
        self._places = Places(blobs, lambda path: read(blobs[path]))
        self._classes: dict[tuple[str, str], list[tuple[str, Suite]]] = defaultdict(list)
        self._inherited = 0
        self.code_of = lru_cache(maxsize=32)(self._code_of)
        """The text without comments of a path's content, present or earlier."""
        self.unread: set[str] = set()
        """The files that may hold tests, and of which only the path is known."""
        self.unsure: set[str] = set()
        """The files whose classes may inherit tests that were not found."""

        files = [file for path, blob in blobs.items() if (file := self._file(path, blob))]
        to_read = [file for file in files if file.needs_text]
        ids = [file.blob for file in to_read]
        for file, text in zip(to_read, read_many(ids) if read_many else map(read, ids), strict=True):
            file.take(text)
        self.unread.update(file.path for file in files if not file.is_read)
        self._script_folders = {
            layout.split(file.path)[0] for file in files if file.is_script and file.suites
        }
        self._unread_stems = {layout.split(path)[1] for path in self.unread}
        for file in files:
            for suite in (suite for suite in file.suites if suite.classes):
                for scope in _scopes(file.path, suite):
                    self._classes[scope, suite.classes[-1]].append((file.path, suite))
        self.entries = {file.path: found for file in files if (found := self._entries(file))}
        """By file. The first of each is the file's own."""

    def as_it_was(self, path: str, blob: str) -> list[Entry]:
        """The entries of a file of an earlier commit."""
        if (file := self._file(path, blob)) and file.needs_text:
            file.take(self._read(blob))
        return self._entries(file) if file else []

    def may_matter(self, path: str) -> bool:
        """Whether a file at this path could have an entry."""
        return self._file(path, "") is not None

    def _code_of(self, path: str, blob: str) -> str | None:
        text, known = self._read(blob), frameworks.of_file(path)
        return known[0].syntax.code(text) if text and known else text

    def _file(self, path: str, blob: str) -> _File | None:
        if len(path) > _MAX_PATH or not path.strip():
            return None
        role, configured = self._layout.role(path), self._configured.says(path) is True
        file = _File(
            path, blob, role, configured, _frameworks(path, role, configured), self._layout.may_be_lit(path)
        )
        file.is_read = self.source == "clone" and not file.needs_text
        return file if file.needs_text or configured or role not in (Role.FOREIGN, Role.OTHER) else None

    def _entries(self, file: _File) -> list[Entry]:
        inner = {entry.name: entry for suite in file.suites for entry in self._of_suite(file, suite)}
        has_tests = any(entry.is_test for entry in inner.values()) or any(
            suite.has_unnamed and self._counts(file, suite) for suite in file.suites
        )
        is_test = has_tests or self._verdict(file)
        # A module with tests at its end, or a build file, is not a test itself.
        if file.role is Role.FOREIGN or (has_tests and file.role is Role.OTHER):
            is_test = None
        for suite in file.suites:
            name = suite.framework.spell(file.path, self._places.of(file.path, suite), suite.classes)
            if name not in inner and _is_helper(suite, has_tests, is_test):
                inner[name] = Entry(name, file.path, False, suite.classes[-1])
        # Where the path misleads, an entry without a verdict keeps a tree from giving one.
        if is_test is None and not (inner or file.configured or self._by_path(file) is not None):
            return []
        return [Entry(file.path, file.path, is_test, "", file.blob, self.source), *inner.values()]

    def _verdict(self, file: _File) -> bool | None:
        """Whether a file in which no test was found is one itself."""
        if file.is_script:
            return True
        if file.role is Role.SCRIPT:
            # Where scripts each have a class to run, a program without one is a tool.
            is_tool = file.is_program and not any(suite.classes for suite in file.suites)
            return not (is_tool and layout.split(file.path)[0] in self._script_folders)
        if not file.is_read:
            return self._by_path(file)
        # A base of other tests gets no verdict: stack traces, and so reports, name it in their place.
        if any(suite.tests and suite.classes for suite in file.suites):
            return None
        _, stem, extension = layout.split(file.path)
        classes = [suite for suite in file.suites if len(suite.classes) == 1]
        match file.role:
            case Role.HELPER:
                # In C and in shell, most projects declare tests in a way of their own.
                is_understood = file.frameworks and extension not in ("c", "cc", "cpp", "cxx")
                return False if is_understood else self._layout.says(file.path)
            case Role.UNKNOWN:
                is_understood = file.frameworks and not file.is_program and extension != "rs"
                return False if is_understood and self._layout.is_among_named(file.path) else None
            case Role.DOUBTFUL:
                # Node's `test-util.js` only runs from top to end. Elsewhere, a test would declare itself.
                return stem.startswith("test-") and self._layout.says(file.path) is True
            case Role.NAMED:
                in_package = classes and classes[0].framework.place == "package"
                if extension == "go" or (in_package and not any(suite.runs for suite in classes)):
                    return False
                is_program = extension in ("c", "cc", "cpp", "sh")
                is_placed = is_program or layout.is_in_tests(file.path)
                return True if is_placed and not (in_package and stem.startswith("Test")) else None
        return None

    def _by_path(self, file: _File) -> bool | None:
        is_lit = file.role is not Role.HELPER and file.may_be_lit
        return is_lit or self._layout.says(file.path)

    def _counts(self, file: _File, suite: Suite) -> bool:
        """Whether a runner would collect this suite's tests."""
        if not suite.runs or file.role is Role.NAMED or file.role is Role.DOUBTFUL or file.configured:
            return suite.runs
        if suite.framework.place == "file":
            # Such tests are told by their names alone, and a script's steps have the same.
            return any(base.endswith("TestCase") for base in suite.bases)
        return file.role is not Role.HELPER or bool(suite.classes) or suite.is_at_margin

    def _of_suite(self, file: _File, suite: Suite) -> Iterator[Entry]:
        if not self._counts(file, suite):
            return
        tests = [*self._inherit(file.path, suite), *suite.tests]
        place, spell = self._places.of(file.path, suite), suite.framework.spell
        is_test = None if file.role is Role.FOREIGN else True
        own = suite.classes[-1] if suite.classes and suite.framework.place != "crate" else ""
        # A class may take all of its tests from a library, or hold only classes.
        takes_tests = (
            file.role is Role.NAMED and own == layout.split(file.path)[1] and _TEST_CLASS.search(own)
        )
        if own and (tests or suite.has_unnamed or takes_tests):
            yield Entry(spell(file.path, place, suite.classes), file.path, is_test, own)
        for test in tests:
            yield Entry(
                spell(file.path, place, suite.classes, test), file.path, is_test, test.title, test.digest
            )

    def _inherit(self, path: str, suite: Suite) -> Iterator[Test]:
        line = [(path, suite)]
        for holder, child in line:
            for name in child.bases:
                namesakes = (self._classes.get((scope, name), [])[:3] for scope in _scopes(holder, child))
                others = ([each for each in some if each[1] is not child] for some in namesakes)
                known = next(filter(None, others), [])
                base = known[0] if len(known) == 1 else None
                is_spent = len(line) > _MAX_ANCESTORS or self._inherited > _MAX_INHERITED
                if is_spent or (base is None and (known or name in self._unread_stems)):
                    self.unsure.add(path)
                elif base and base not in line:
                    line.append(base)
        for _, ancestor in reversed(line[1:]):
            self._inherited += len(ancestor.tests)
            for test in ancestor.tests:
                yield Test(test.title, test.is_sentence, test.groups, WEAK + test.digest)


def _frameworks(path: str, role: Role, configured: bool) -> list[Framework]:
    known = frameworks.of_file(path)
    if configured or role in (Role.NAMED, Role.DOUBTFUL):
        return known
    if role is Role.FOREIGN or (role is Role.SCRIPT and path.endswith(".rs")):
        return []
    return [
        each for each in known if each.reads == "all" or (each.reads == "tests" and role is not Role.OTHER)
    ]


def _scopes(path: str, suite: Suite) -> tuple[str, str, str]:
    """Where a base is looked for: in the same file, else folder, else among all that its runner could see."""
    return path, path.rpartition("/")[0] + "/", "/" + "".join(suite.framework.separators)


def _is_helper(suite: Suite, file_has_tests: bool, file_is_test: bool | None) -> bool:
    """Whether a class that is no test is named like one, and surely is none."""
    if (
        not suite.classes
        or suite.tests
        or not _LIKE_A_TEST.search(name := suite.classes[-1].rpartition(".")[2])
    ):
        return False
    if suite.framework.separators[2] == "#" and not suite.bases:
        return False  # A module of Ruby's.
    is_beside_tests = file_has_tests and not suite.bases and not _TEST_CLASS.search(name)
    return file_is_test is False or layout.is_helper_name(name) or is_beside_tests
