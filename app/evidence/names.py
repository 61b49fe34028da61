"""A test's name, parsed from any tool's or person's notation into one comparable form."""

import re
from dataclasses import dataclass

from app.redaction import redact_name

MAX_LENGTH = 1000
"""Longer names are cut. Only generated parameters ever come near it."""

_FILE = re.compile(
    r"([^\s:\[(]+)\.(?:py|rb|[cm]?[jt]sx?|go|rs|cc|cpp|sh|php)(?:::?([^\[(]*+)|(?=\[)|$)(.*)", re.S
)
_IN_CLASS = re.compile(r"([\w$][^\s\[({]*+)(.*?) ?\(((?:[\w$]++\.)*+[\w$]++)\)( [\[(].*)?", re.S)
_GTEST_MACRO = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?\( ?(\w+), ?(\w+) ?\)")
_GTEST_INSTANCE = re.compile(r"(?:\w+/(?=[A-Z]))?([A-Z]\w*+)(/\w+)?\.([A-Za-z]\w*+)(/\w+)?")
_GO = re.compile(r"(?:([a-z][\w.~/-]*?)\.)?((?:Test|Benchmark|Example|Fuzz)\w*+)(/\S*)?")
_CHAIN = re.compile(r"[\w$]++(?:(?:\.|::|#|(?<=[a-z])-(?=[\w-]++[.:]))[\w$]++(?!=))*+")
_PARAMETERS = re.compile(r"$|[\[({]|\.\w+=| \[|-[\w.-]+$|:\d+$")
_SEPARATOR = re.compile(r"::|[.#$/\\]")
_CLASS = re.compile(r"(?:[\w$]++\.)*+[A-Z][\w$]*+")
_SCRIPT = re.compile(r"(?i)[^›]+? (?:end[- ]to[- ]end|e2e) test\b|[^›]+ test$")
_SCRIPT_FILLER = re.compile(r"(?i)^run(?:ning)? |\b(?:nightly|end[- ]to[- ]end|e2e)\b")
_BRACKETED = re.compile(r" ?\([^()]*\)")
_NO_MODULE = frozenset({"", "__main__", "__init__"})
# What runners report in place of a method when a whole class or module could not run.
_NO_METHOD = frozenset(
    {"classMethod", "initializationError", "executionError", "setUpClass", "tearDownClass", "setUpModule"}
)


@dataclass(frozen=True, slots=True, order=True)
class TestName:
    """One way of writing a test. `parse(name.text)` gives the same name back, so store the text."""

    parts: tuple[str, ...]
    """Packages or folders, module, classes and the test's own name, as far as they were given."""
    label: str
    """The name to show: no parameters, and the same for every notation that says as much."""
    parameters: str
    text: str
    """The name as it was written, but for credentials."""

    def __str__(self) -> str:
        return self.text

    @property
    def key(self) -> str:
        """The last part. Names with different keys are never the same test."""
        return self.parts[-1]

    @property
    def is_suite(self) -> bool:
        """Whether this names a whole class or file. A bare `TestFoo` may be either, and counts as one."""
        if _FILE.fullmatch(self.label):
            return "::" not in self.label
        in_class = len(self.parts) > 1 and self.parts[-2][:1].isupper()
        return bool(_CLASS.fullmatch(self.label)) and (not in_class or "$" in self.label)

    @property
    def scope(self) -> str:
        """`file`, `class` or `test`. A bare `TestFoo` counts as a test here, since in Go it is one."""
        if ".py::" in self.label and self.key[:1].isupper():
            return "class"
        if not self.is_suite or self.key.startswith("Test"):
            return "test"
        return "file" if _FILE.fullmatch(self.label) else "class"

    def abbreviates(self, other: "TestName") -> bool:
        """Whether `other` says all that this name says, and perhaps more."""
        return other.parts[-len(self.parts) :] == self.parts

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
            return self.label if _CLASS.fullmatch(self.label) else None
        owner, _, method = self.label.rpartition(".")
        return owner + separator + method if _CLASS.fullmatch(owner) and method.isidentifier() else None


def parse(text: str) -> TestName:
    """Parse a name in any notation. What fits none is a description, as Jest and RSpec use."""
    text = " ".join(redact_name(text)[:MAX_LENGTH].split())
    if not text:
        raise ValueError("a test's name cannot be empty")
    for notation in (_in_file, _gtest, _go, _chain, _gradle, _in_class):
        if (found := notation(text)) and found[0]:
            return TestName(*found, text)
    script = _script(text)
    return TestName((_description(text),), script or text, text if script else "", text)


def joined(place: str, *titles: str) -> str:
    """A test written as its place (a file, suite or target), its groups and its title. Any may be empty."""
    return " › ".join(filter(None, (" ".join(each.split()) for each in (place, *titles))))


_Parsed = tuple[tuple[str, ...], str, str] | None


def _split(text: str) -> tuple[str, ...]:
    return tuple(part for part in _SEPARATOR.split(text) if part not in _NO_MODULE)


def _dotted(text: str, parameters: str) -> _Parsed:
    text = text.removeprefix("__main__.").replace("#", ".")
    owner, _, own = text.rpartition(".")
    if owner and own in _NO_METHOD:
        text = owner
    if "::" in text and text[0].isupper():
        text = text.replace("::", ".")
    return _split(text), text, parameters.strip()


def _in_file(text: str) -> _Parsed:
    """`tests/test_a.py::TestB::test_c[1]`, and nose's `tests/test_a.py:TestB.test_c`."""
    if not (match := _FILE.fullmatch(text.replace("::()::", "::"))):
        return None
    file = re.split(r":|\[", text)[0].replace("\\", "/").removeprefix("./")
    inner = () if (match[2] or "").isdigit() else _split((match[2] or "").strip())
    return _split(match[1]) + inner, "::".join([file, *inner]), match[3]


def _gtest(text: str) -> _Parsed:
    """`TEST(Suite, Name)` and `Instance/Suite.Name/0`."""
    if match := _GTEST_MACRO.fullmatch(text):
        return (match[1], match[2]), f"{match[1]}.{match[2]}", ""
    text = re.split(r", where (?:GetParam|TypeParam)", text)[0]
    if (match := _GTEST_INSTANCE.fullmatch(text)) and (match[2] or match[4]):
        instance = text[: match.start(1)] + (match[2] or "") + (match[4] or "")
        return (match[1], match[3]), f"{match[1]}.{match[3]}", instance
    return None


def _go(text: str) -> _Parsed:
    """`example.org/pkg.TestName/subtest`. Subtests are parameters: most are rows of a table."""
    if "/" not in text or not (match := _GO.fullmatch(text)):
        return None
    label = text[: match.end(2)]
    return _split(label), label, match[3] or ""


def _chain(text: str) -> _Parsed:
    """`pkg.Class.method[1]`, `Class#method(String)`, `module::test` and `Class.test.quorum=zk`."""
    if not (match := _CHAIN.match(text)) or not _PARAMETERS.match(rest := text[match.end() :]):
        return None
    if rest and match[0].isidentifier() and _in_class(text):
        return None
    if rest.startswith("(") and not re.search(r"[)\]]$|\)\.\w+=", rest):
        return None
    return _dotted(match[0], rest)


def _gradle(text: str) -> _Parsed:
    """`pkg.Class > Nested > method(int) > [1] 5`, where the method may also be a description."""
    steps = text.split(" > ")
    if len(steps) == 1:
        return None
    for index, step in enumerate(steps):
        if "." in step and (whole := _chain(step)) and not _CLASS.fullmatch(whole[1]):
            return whole[0], whole[1], whole[2] + " > ".join(steps[index + 1 :])
    if described := re.fullmatch(r"((?:[a-z]\w*\.)+[A-Z][\w$]*)\.(.+)", steps[-1]):  # TestNG's suites lead
        steps = list(described.groups())
    start = next((i for i, step in enumerate(steps[:-1]) if _CLASS.fullmatch(step)), None)
    if start is None:
        return None
    end = next(
        i for i in range(start + 1, len(steps)) if i == len(steps) - 1 or not _CLASS.fullmatch(steps[i])
    )
    owner = "$".join(steps[start:end])
    if method := _chain(steps[end]):
        return _dotted(f"{owner}.{method[1]}", " ".join([method[2], *steps[end + 1 :]]))
    description, bracket, variant = " ".join(steps[end:]).partition(" [")
    return (*_split(owner), _description(description)), f"{owner} > {description}", bracket.strip() + variant


def _in_class(text: str) -> _Parsed:
    """JUnit 4's `method[1](pkg.Class)` and unittest's `test_a (module.Class)`."""
    if not (match := _IN_CLASS.fullmatch(text)) or match[2][:1] not in ("", "[", "(", "{"):
        return None
    method, owner = match[1], match[3]
    if "unittest.loader." in owner:
        return _dotted(method, "")
    if "." not in owner and not re.search(r"Test|IT(?:Case)?$|Suite$|Spec$|^test_", owner):
        return None
    if owner.startswith("java."):
        return None
    return _dotted(f"{owner.removesuffix(f'.{method}')}.{method}", match[2] + (match[4] or ""))


def _script(text: str) -> str | None:
    """The name of an end-to-end script without its variant, which stands in brackets or after "test"."""
    if " test" not in text or not text[0].isupper():
        return None
    match = _SCRIPT.match(_BRACKETED.sub("", text))
    return match[0] if match else None


def _description(text: str) -> str:
    if script := _script(text):  # People retype these names freely.
        return " ".join(re.findall(r"\w+", _SCRIPT_FILLER.sub(" ", script).casefold()))
    return text.replace(" › ", " ")
