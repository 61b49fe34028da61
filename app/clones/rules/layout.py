"""What a file's path, and those beside it, say about whether it is a test."""

import re
from collections import Counter
from collections.abc import Collection
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Role(Enum):
    FOREIGN = "vendored code, fixtures and data"
    OTHER = "anything outside the test folders"
    UNKNOWN = "source in a test folder"
    HELPER = "source in a test folder, named or placed as a helper"
    DOUBTFUL = "named as a test, but as a helper too"
    NAMED = "named as a test"
    SCRIPT = "a test by where it lies, or by its expected output"


_JS = r"[cm]?[jt]sx?"
_SOURCE = re.compile(
    rf"py|java|kt|groovy|scala|go|rs|c|cc|cpp|cxx|cu|h|hpp|mm?|{_JS}|rb|lua|exs?|jl|dart|swift|php|cs|fs"
    r"|sh|bash|ps1|pl|R|zig|clj[sc]?|erl|hs|ml|tcl|vim|nim|cr"
)
_NAMED_ANYWHERE = re.compile(
    rf".+[._-](?:test|spec|e2e-spec|cy)\.{_JS}|test_.+\.py|.+_(?:unit|browser|api)?tests?\.(?:cc|cpp|mm)"
    r"|.+_test\.(?:py|go|rb|exs|dart|sh|c|lua|clj[sc]?)|.+_spec\.(?:rb|lua|cr)|.+\.(?:bats|phpt|Tests\.ps1)"
)
_NAMED_IN_TESTS = re.compile(
    r"(?:g?test[_-].+|.+[._-](?:tests?|spec|SUITE)|tests?\d*|t\d{4}-.+|spec_.+)"
    rf"\.(?:py|c|cc|cpp|cxx|cu|{_JS}|rb|lua|jl|sh|bash|pl|R|erl|ml|tcl|vim|nim)"
    r"|(?:Test[A-Z_\d]\w*|\w+(?:Tests?|TestCase|IT|ITCase|Suite|Spec))"
    r"\.(?:java|kt|groovy|scala|swift|mm?|php|cs|fs|hs|cpp|cc)"
)
_WHOLE_FILE = {"t", "test", "slt", "feature", "robot", "expect", "txtar", "vader"}
"""In a test folder, a file with such an ending is a test."""
_TEST_FOLDER = re.compile(
    r"(?i:(?:.*[-_. ])?(?:(?:unit|i)?tests?|specs?|e2e|testsuite)(?:[-_. ].*)?|testing|qa|cypress|t|regress)"
    r"|.*[a-z]Tests?"
)
_SCRIPT_FOLDER = re.compile(
    r"(?:^|/)(?:(?:tests?|qa)/(?:functional|rpc-tests)/[^/]+\.(?:py|sh)"
    r"|tests?/(?:ui|rustdoc|codegen|assembly|mir-opt|incremental|debuginfo|crashes|pretty|compile-fail|run-pass)"
    r"(?:-[\w-]+)?/.+\.rs|tests/run-make/[^/]+/rmake\.rs|tests/queries/\w+/\d+_[^/]+\.(?:sql|sql\.j2|sh|py))$"
)
_VENDORED = {"node_modules", "vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty"}
_VENDORED |= {"3rdparty", "site-packages", "bower_components", "Pods", "Godeps", ".venv", "venv", ".yarn"}
_VENDORED_AT_ROOT = {"deps", "external", "extern"}
_DATA = {
    "testdata",
    "test_data",
    "test-data",
    "testData",
    "_fixtures",
    "__fixtures__",
    "__snapshots__",
    "__mocks__",
}
_DATA_IN_TESTS = {
    "fixtures",
    "fixture",
    "Fixtures",
    "Inputs",
    "auxiliary",
    "snapshots",
    "golden",
}
_PACKAGES = re.compile(r"(?:^|/)src/[\w-]+/(?:java|kotlin|scala|groovy)(?=/)")
"""Below this, folders are packages and their names say nothing."""
_RESOURCES = re.compile(r"(?:^|/)src/[\w-]+/resources(?:/|$)")
_EACH_A_TEST = re.compile(rf"(?:^|/)(?:__tests__/[^/]+\.{_JS}|tests/[^/]+\.rs)$")
_HELPER_FOLDER = re.compile(
    r"(?i)_?(?:(?:test[-_]?)?(?:helpers?|utils?|libs?|support|framework|harness)|common|shared|mocks?|tools)"
)
_HARNESS_FOLDER = re.compile(r"(?:^|/)(?:test[-_]?(?:framework|harness|helpers?|support)|harness)(?:/|$)")
_BASE = re.compile(r"^Abstract|Base")
_HELPER_WORD = (
    r"helpers?|utils?|utilities|common|support|framework|harness|runner|base|fixtures?|setup|teardown|config"
    r"|mocks?|fakes?|stubs?|kit|lib|main|env"
)
_HELPER_NAME = re.compile(
    rf"(?i:(?:tests?|spec)[-_.]?(?:{_HELPER_WORD})|(?:(?:\w*[-_.])?(?:{_HELPER_WORD})|conftest|__init__|index"
    r"|run[-_]?(?:all[-_]?)?tests?|testcfg|lit(?:\.\w+)*\.cfg))"
    r"|Abstract[A-Z]\w*|Base\w*Test(?:Case)?|TestCase|\w*(?:Helpers?|Utils?|Framework|Harness|Base|Kit|Mixin)"
)
_PLAIN_WORD = re.compile(r"config|env|base|lib|main|index|runner|setup|utils?|kit|framework")
"""These also name the test of a module of that name."""
_EXPECTED = {"reference", "stderr", "stdout", "out", "expected", "result", "golden", "snapshot", "exp"}
_EXPECTED_FOLDERS = {"expected": "sql", "r": "t"}
"""The output of `sql/a.sql` may be `expected/a.out`."""
_LIT = re.compile(r"lit(?:\.site)?\.cfg(?:\.py)?(?:\.in)?")
_NOT_LIT = {"h", "hpp", "inc", "def", "md", "txt", "in", "cfg", "json", "modulemap", *_EXPECTED}


class Folder(NamedTuple):
    is_foreign: bool = False
    is_for_tests: bool = False
    is_for_helpers: bool = False


@lru_cache(maxsize=10_000)
def _folder(path: str) -> Folder:
    root = _PACKAGES.search(f"{path}/")
    parts = (path[: root.end()] if root else path).split("/")
    if parts[0] in _VENDORED_AT_ROOT or _RESOURCES.search(path) or not _DATA.isdisjoint(parts):
        return Folder(is_foreign=True)
    first = next((i for i, part in enumerate(parts) if _TEST_FOLDER.fullmatch(part)), None)
    if root and first is None and parts[-2] == "it":
        first = len(parts) - 2
    within = [] if first is None else parts[first + 1 :]
    if not (_VENDORED.isdisjoint(parts) and _DATA_IN_TESTS.isdisjoint(within)):
        return Folder(is_foreign=True)
    is_for_helpers = first is not None and any(map(_HELPER_FOLDER.fullmatch, parts[first:]))
    # On the JVM, tests are told by their names and declarations, so all else beside them is a helper.
    return Folder(False, first is not None, is_for_helpers or (bool(root) and first is not None))


def split(path: str) -> tuple[str, str, str]:
    """The folder, the name without its last extension, and that extension."""
    folder, _, name = path.rpartition("/")
    stem, dot, extension = name.rpartition(".")
    return (folder, stem, extension) if dot else (folder, name, "")


def is_helper_name(stem: str) -> bool:
    """`utils_test` and `HelperTest` are named as tests only. `test_utils` and `TestHelper` may be helpers."""
    return bool(_HELPER_NAME.fullmatch(stem))


class Layout:
    """The paths of one commit."""

    def __init__(self, paths: Collection[str]) -> None:
        self._with_output: set[str] = set()
        self._lit_roots: set[str] = set()
        self._sources, self._named = Counter[str](), Counter[str]()
        for path in paths:
            folder, stem, extension = split(path)
            if extension in _EXPECTED:
                parent, _, last = folder.rpartition("/")
                self._with_output |= {
                    f"{folder}/{stem}",
                    f"{parent}/{_EXPECTED_FOLDERS.get(last, last)}/{stem}",
                }
            elif stem.startswith("lit") and _LIT.fullmatch(f"{stem}.{extension}"):
                self._lit_roots.add(folder)
            elif _SOURCE.fullmatch(extension) and _folder(folder).is_for_tests:
                self._sources[folder] += 1
                self._named[folder] += _is_named(f"{stem}.{extension}", in_tests=True)

    def role(self, path: str) -> Role:
        """Also for a path that this commit no longer has."""
        folder, stem, extension = split(path)
        place = _folder(folder)
        if place.is_foreign:
            return Role.FOREIGN
        is_named = _is_named(f"{stem}.{extension}", place.is_for_tests)
        if not place.is_for_tests:
            return (Role.DOUBTFUL if is_helper_name(stem) else Role.NAMED) if is_named else Role.OTHER
        is_source = bool(_SOURCE.fullmatch(extension))
        if extension in _WHOLE_FILE or (
            (is_source or extension == "sql") and f"{folder}/{stem}" in self._with_output
        ):
            return Role.SCRIPT
        if is_named:
            among_helpers = place.is_for_helpers and stem.startswith(("test_", "test-"))
            return Role.DOUBTFUL if among_helpers or is_helper_name(stem) else Role.NAMED
        if _SCRIPT_FOLDER.search(path) and not self.is_among_named(path):
            # `wallet_config.py` is a test there, and `config.py` is not.
            is_plain = stem.startswith(("_", "run")) or not re.search(r"[-_]", stem)
            return Role.HELPER if is_plain and extension != "rs" and is_helper_name(stem) else Role.SCRIPT
        if not is_source:
            return Role.OTHER
        return Role.HELPER if place.is_for_helpers or is_helper_name(stem) else Role.UNKNOWN

    def is_among_named(self, path: str) -> bool:
        """Whether most of the source files in its folder are named as tests."""
        folder = path.rpartition("/")[0]
        return 2 * self._named[folder] > self._sources[folder]

    def says(self, path: str) -> bool | None:
        """Whether it is a test, as far as can be told without its content."""
        role, (folder, stem, _) = self.role(path), split(path)
        if role in (Role.NAMED, Role.SCRIPT) or (role is Role.UNKNOWN and _EACH_A_TEST.search(path)):
            return True
        if role is Role.DOUBTFUL and stem[:1].islower() and not _HARNESS_FOLDER.search(folder):
            # Among other tests, `test_utils.py` mostly is one. `test_runner.py` among scripts is not.
            named, sources = self._named[folder], self._sources[folder]
            if self.is_among_named(path) and named > 1 and not _folder(folder).is_for_helpers:
                return None if "helper" in stem else True
            return False if sources > 1 and (named == 1 or 5 * named < sources) else None
        # `test/utils/format.js` may well be a test, and a base class may hold some.
        is_odd_one = _folder(folder).is_for_helpers or self.is_among_named(path)
        is_helper = is_helper_name(stem) and (is_odd_one or not _PLAIN_WORD.fullmatch(stem))
        is_helper |= bool(_HARNESS_FOLDER.search(folder))
        return (
            False if role in (Role.HELPER, Role.DOUBTFUL) and is_helper and not _BASE.search(stem) else None
        )

    def may_be_lit(self, path: str) -> bool:
        """Whether it lies in one of lit's suites, where a `RUN:` line makes a test."""
        if not self._lit_roots:
            return False
        folder, stem, extension = split(path)
        if not extension or extension in _NOT_LIT or stem.startswith("lit.") or _folder(folder).is_foreign:
            return False
        while folder and folder not in self._lit_roots:
            folder = folder.rpartition("/")[0]
        return bool(folder)


def _is_named(name: str, in_tests: bool) -> bool:
    return bool(_NAMED_ANYWHERE.fullmatch(name) or (in_tests and _NAMED_IN_TESTS.fullmatch(name)))


def is_in_tests(path: str) -> bool:
    return _folder(path.rpartition("/")[0]).is_for_tests
