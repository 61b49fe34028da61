"""Find the classes, groups and tests that a file declares, by a framework's patterns and the indentation."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal

from app.clones.rules.entries import WEAK
from app.clones.rules.syntax import Syntax
from app.evidence import names
from app.redaction import redact_name
from app.text import one_line

_MAX_DEPTH = _MAX_BASES = 20
_MAX_TITLE = 300
_TELLING_BODY = 40
"""Bodies shorter than this are often equal by chance."""

_QUOTED = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`[^`\n]*+`)"""
_INSIDE = rf"""[^()"']{{1,200}}+|{_QUOTED}"""
_ARGUMENTS = rf"\((?:{_INSIDE}|\((?:{_INSIDE}|\((?:{_INSIDE}){{0,50}}+\)){{0,50}}+\)){{0,500}}+\)"
_IN_ATTRIBUTE = r"""[^\[\]"]{1,200}+|"(?:[^"\\\n]++|\\.)*+"|\[[^\]]{0,500}+\]"""
_WORDS = {
    "<name>": r"(?P<name>\w++)",
    "<title>": rf"(?P<title>{_QUOTED})",
    "<quoted>": _QUOTED,
    "<arguments>": _ARGUMENTS,
    "<annotations>": rf"(?:\s*+@[\w.:]++(?:{_ARGUMENTS})?+){{0,12}}+\s*+",
    "<attributes>": rf"(?:\s*+#?\[(?:{_IN_ATTRIBUTE}){{0,200}}+\]){{0,100}}+\s*+",
}
_WORD = re.compile(r"(?<!\?P)(?:" + "|".join(_WORDS) + ")")
_GOES_ON = (
    r"[{:>]|[)\]}][^\n]*[{(:] *+\n|(?:extends|implements|with|where|throws)\b"
    r"|# *+(?:if|el|end|region|pragma|define|undef|include)"
)
_ESCAPED = re.compile(r"\\([\\'\"`$])")


@dataclass(frozen=True)
class Framework:
    """How tests are declared in one language or library, and how its runner names them.

    Patterns match at the start of a statement, and may use the placeholders of `_WORDS`. `<name>` captures an
    identifier and `<title>` a sentence; a match with neither has a name that is only known at run time.
    """

    name: str
    extensions: str
    syntax: Syntax
    tests: tuple[str, ...]
    """May also capture `suite`, where each test names its own."""
    groups: tuple[str, ...] = ()
    """With a `<name>` it is a class, which may capture `bases` and `abstract`. `verb` starts each title."""
    others: tuple[str, ...] = ()
    """Blocks in which nothing is a test. With a `constructor`, a class without bases does not run."""
    headings: tuple[str, ...] = ()
    """These capture a `package` or a `suite`, which holds until the next."""
    place: Literal["file", "package", "go", "crate", "bazel", "none"] = "none"
    """What a name starts with. A sentence outside any class starts with its file."""
    separators: tuple[str, str, str] = (".", ".", ".")
    """After the place, between classes, and before the test."""
    runs: str = ""
    """A class runs only if this is found in `Name(bases)`."""
    reads: Literal["tests", "named", "all"] = "tests"
    """The files to look in: those in test folders or named as tests, only the latter, or all."""
    as_method: str = ""
    """If sentences become methods, what their names start with."""
    interpolation: str = r"^`.*\$\{|^\".*#\{"
    """A title with this in it is only known at run time."""
    hint: str = ""
    """A file without this text has no such tests."""

    @cached_property
    def patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        kinds = {"heading": self.headings, "test": self.tests, "group": self.groups, "other": self.others}
        return [
            (
                kind,
                re.compile(r"[\n{};] *+(?=\S)(?P<all>" + _WORD.sub(lambda word: _WORDS[word[0]], each) + ")"),
            )
            for kind, patterns in kinds.items()
            for each in patterns
        ]

    def spell(self, file: str, place: str, classes: tuple[str, ...], test: "Test | None" = None) -> str:
        """The name of a class, or of one of its tests."""
        after_place, between, before_test = self.separators
        owner = after_place.join(filter(None, (place, between.join(classes))))
        if test is None:
            return owner
        if test.is_sentence:
            return names.joined(owner if classes else file, *test.groups, test.title)
        return (before_test if classes else after_place).join(filter(None, (owner, test.title)))


@dataclass(frozen=True, slots=True)
class Test:
    title: str
    is_sentence: bool
    groups: tuple[str, ...]
    digest: str


@dataclass(eq=False, slots=True)
class Suite:
    """A class or module with its tests. The one without `classes` is the file's own level."""

    framework: Framework
    package: str
    classes: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    runs: bool = True
    is_plain: bool = False
    """It is an ordinary class, whatever its methods are called."""
    tests: list[Test] = field(default_factory=list)
    has_unnamed: bool = False
    """It has tests whose names are only known at run time."""
    is_at_margin: bool = False
    """One of its declarations is not indented, and so is in no function."""


@dataclass(slots=True)
class _Block:
    start: int
    end: int
    suite: Suite | None
    """None if nothing within it counts."""
    groups: tuple[str, ...] = ()
    verb: str = ""


def suites(framework: Framework, code: str) -> list[Suite]:
    """What `code`, as `Syntax.code` gives it, declares."""
    found = [
        (match.start("all"), order, kind, match)
        for order, (kind, pattern) in enumerate(framework.patterns)
        for match in pattern.finditer(code)
    ]
    outline = _Outline(framework, code)
    for start, _, kind, match in sorted(found, key=lambda each: each[:2]):
        outline.add(kind, start, match)
    return [replace(each, tests=[]) if each.is_plain else each for each in outline.suites.values()]


class _Outline:
    def __init__(self, framework: Framework, code: str) -> None:
        self.framework, self.code = framework, code
        self.suites: dict[tuple[str, tuple[str, ...]], Suite] = {}
        self.open: list[_Block] = []
        self.package = self.heading = ""
        self.last_class: Suite | None = None

    def add(self, kind: str, start: int, match: re.Match[str]) -> None:
        line = self.code.rfind("\n", 0, start) + 1
        before = self.code[line:start]
        if any(before.count(quote) % 2 for quote in "\"'`"):
            return
        while self.open and self._is_closed(self.open[-1], line, start):
            self.open.pop()
        outer = self.open[-1] if self.open else _Block(0, 0, self._suite(()))
        if outer.suite is None or len(self.open) >= _MAX_DEPTH:
            return
        said = match.groupdict()
        if "package" in said:
            self.package = said["package"] or ""
        elif said.get("suite") is not None:
            self.heading = _title(said["suite"]) if said["suite"][:1] == '"' else said["suite"]
        if kind == "heading":
            return
        ending = _ending(len(before) - len(before.lstrip())).search(self.code, match.end())
        block = _Block(start, ending.start() if ending else len(self.code), None)
        self.open.append(block)
        outer.suite.is_at_margin |= not before and kind != "other"
        title = said.get("name") or said.get("title") or ""
        if not said.get("name"):
            title = "" if re.search(self.framework.interpolation, title) else _title(title)
        if kind == "test":
            body = self.code[match.end() : block.end]
            self._add_test(outer.suite, outer, title, said, body)
        elif said.get("constructor") and outer.suite.classes and not outer.suite.bases:
            outer.suite.runs, outer.suite.is_plain = False, True
        elif kind == "group" and said.get("name"):
            block.suite = self._class(outer.suite, said)
        elif kind == "group":
            title = f"{outer.verb} {title}".strip() if title else ""
            block.suite, block.groups = outer.suite, (*outer.groups, title) if title else outer.groups
            block.verb = said.get("verb") or ""
            if "leaf" in said and title:
                outer.suite.tests.append(Test(title, True, outer.groups, WEAK))

    def _is_closed(self, block: _Block, line: int, at: int) -> bool:
        if block.start < line:
            return block.end <= at
        # Within one line, only braces tell.
        return 0 < self.code.count("{", block.start, at) <= self.code.count("}", block.start, at)

    def _suite(self, classes: tuple[str, ...]) -> Suite:
        if (key := (self.package, classes)) not in self.suites:
            self.suites[key] = Suite(self.framework, *key)
        return self.suites[key]

    def _class(self, outer: Suite, said: dict[str, str]) -> Suite:
        suite, self.heading = self._suite((*outer.classes, said["name"])), ""
        if not outer.classes and (self.last_class is None or "Test" in said["name"]):
            self.last_class = suite
        listed = re.sub(r"<[^<>]*+>|\[[^\[\]]*+\]|\([^()]*+\)|\w++=[\w.]++", " ", said.get("bases") or "")
        suite.bases = (*suite.bases, *re.findall(r"\b[A-Z_]\w*+(?![.\\]|::)", listed))[:_MAX_BASES]
        declared = f"{said['name']}({', '.join(suite.bases)})"
        suite.runs = not said.get("abstract") and bool(re.search(self.framework.runs, declared))
        return suite

    def _add_test(self, suite: Suite, outer: _Block, title: str, said: dict[str, str], body: str) -> None:
        if not title:
            suite.has_unnamed = True
            return
        groups, is_sentence = outer.groups, not said.get("name")
        if is_sentence and self.framework.as_method and suite.classes:
            title, is_sentence = self.framework.as_method + title.replace(" ", "_"), False
        if not (is_sentence or suite.classes) and self.last_class and self.framework.place == "package":
            # A method is always in a class, however it is indented.
            suite = self.last_class
        if "suite" in said and is_sentence:
            groups = (*groups, self.heading)
        elif self.heading and not is_sentence and said.get("suite", "") is not None:
            suite = self._suite((*suite.classes, self.heading))
        title = " ".join(filter(None, (outer.verb, said.get("verb"), title)))
        suite.tests.append(Test(title, is_sentence, groups, _digest(body)))


@lru_cache(maxsize=256)
def _ending(indent: int) -> re.Pattern[str]:
    """The next line that is no deeper than `indent`, and does not carry the declaration on."""
    return re.compile(rf"\n {{0,{indent}}}+(?=\S)(?!{_GOES_ON})")


def _title(written: str) -> str:
    if written[:1] in ("'", '"', "`"):
        written = _ESCAPED.sub(r"\1", written[1:-1])
    return redact_name(one_line(written))[:_MAX_TITLE]


def _digest(body: str) -> str:
    body = "".join(body.split())
    digest = hashlib.blake2b(body.encode(), digest_size=6).hexdigest()
    return digest if len(body) >= _TELLING_BODY else WEAK + digest
