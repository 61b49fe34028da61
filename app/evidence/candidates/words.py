"""Single words that may name a test: paths, targets, links to files and identifiers of any shape."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from app.evidence import conventions, names, paths
from app.evidence.candidates import titled
from app.evidence.candidates.calling import Around
from app.evidence.catalogue import Basis, Spot
from app.evidence.names import TestName

_WORD = re.compile(
    r"(?<![\w$/\\.:@~=-])(?:(?:@\w*)?//|[.~]{0,2}/|[A-Z]:\\)?[\w$]++(?:(?:::|[./#\\:=+-])[\w$]++)++"
    r"|(?<![\w$/\\.:@~=-])(?=\w*?(?:_|[a-z\d][A-Z]))\w++"
)
_FLAGS = re.compile(r"(?: --[a-z][\w=-]*+){1,4}")
_BLOB = r"https?://[^\s/]+/[^\s/]+/[^\s/]+/(?:-/)?(?:blob|tree|blame)/[^\s/]+/([^\s#?)\]>|]++)[^\s)\]>|]*+"
_LINK = re.compile(rf"\[`?([^\[\]`\n]{{1,300}})`?\]\({_BLOB}\)|{_BLOB}")
_POINTS = re.compile(r"(?i)\b(?:this|these|that|here|tests?|specs?|lines?|file|code|assert\w*|see)\b|\.\w+$")
_HAS_TITLES = re.compile(r"\.(?:[cm]?[jt]sx?|rb|exs|lua|scala|dart|bats)$")
_SCRIPTS = frozenset({"py", "sh", "js", "mjs", "rb", "pl", "lua", "t", "bats", "tcl", "sql", "phpt"})
_TOOL = re.compile(
    r"(?i)(?:.*[_-])?(?:build|install|setup|configure|autogen|bootstrap|run|start|deploy|release|publish|lint|format"
    r"|gen(?:erate)?|get|download|update|verify|check|manage|main|index|app|x|ci|entrypoint)(?:[_-].*)?"
)
_NO_NAME = re.compile(
    r"(?a)[\W\d_]*|_[A-Z][a-z]*|[a-z]+_|(?!Test[A-Z]\w+Error)[\w.]*(?:Error|Exception|Warning|Sanitizer)"
    r"|OutOfMemory|StackOverflow|[A-Z][a-z]+\.js|[a-z]+\d+\.\d.*|(?:ci|pull|periodic)-[\w.-]+|kubetest\d?\..*"
    r"|(?:org|com|io|net)(?:\.[a-z\d]+)+|[A-Z\d_/-]+|v?\d[\w.+-]*\.\d[\w.+-]*|[0-9a-f]{7,}"
    r"|\w+://.*|[\w.-]+\.(?:com|org|io|net|dev)(?:/.*)?|[\w-]+/[\w.-]+#\d+|\w(?:\.\w)+|[A-Z]+-\d+|\w+\.js\w"
    r"|(?i:(?:.*[/_.-])?(?:ubuntu|linux|windows|win\d*|mac(?:os)?|osx|darwin|freebsd|android|ios|x86|x64|amd64|arm\w*"
    r"|aarch64|s390x|ppc\w+|i[36]86|[atm]san|ubsan|gcc|clang|msvc|jdk\d*|py\d+)(?:[_.-](?:latest|\w{0,4}\d[\w.]*))*)"
)
_ARTEFACT = re.compile(
    r"\.(?:exe|o|so|a|dll|class|jar|pyc|h|hpp|log|out|err|std(?:out|err)|snap|txt|md|json|xml|html|csv|png|conf|ini)$"
)
_OF_TESTS = re.compile(r"(?i)test|\bspecs?\b|flak|intermittent|\b(?:ci|qa|e2e)\b")
_TEST_WORD = re.compile(r"(?i)(?:^|[\W_])(?:tests?|spec)(?:$|[\W_])")


def links(text: str) -> Iterator[Spot]:
    """Links to test files. A link's text may name the test within."""
    for match in _LINK.finditer(text) if "://" in text else ():
        file, words = unquote(match[2] or match[3]).rstrip(".,;:"), (match[1] or "").strip()
        if not re.fullmatch(r"\S+", file) or not (name := names.parse(file)).file:
            continue
        is_code = paths.CODE_FILE.fullmatch(file)
        if not (conventions.is_test_file(file) or (is_code and conventions.is_among_tests(file))):
            continue
        if file.endswith(".py") and conventions.is_case(words) and words != name.key:
            yield Spot(names.parse(f"{file}::{words}"), *match.span())
        elif (
            _HAS_TITLES.search(file)
            and titled.is_sentence(words)
            and len(words.split()) > 2
            and not _POINTS.search(words)
        ):
            yield Spot(names.parse(names.joined(file, words)), *match.span(), Basis.CALLED)
        elif words == name.key or words.endswith(file.rpartition("/")[2]) or not _WORD.fullmatch(words):
            yield Spot(name, *match.span())


def spots(text: str, marked: str, *, is_title: bool) -> Iterator[Spot]:
    """Every word of `text` that looks like code. `marked` is the same text with its quotation marks."""
    for match in _WORD.finditer(text):
        if len(match[0]) > 400 or _NO_NAME.fullmatch(match[0]):
            continue
        name, end = names.parse(match[0].replace("\\", "/")), match.end()
        if name.steps or conventions.is_harness(name.file or name.label) or marked.startswith("::{", end):
            continue
        if name.file and not conventions.is_test_file(name.file) and not name.key.lower().startswith("test"):
            name = names.parse(name.file)  # A script is one test, whichever of its functions failed.
        if flags := _FLAGS.match(text, end):
            end = flags.end()
        around = Around.of(marked, match.start(), end)
        is_quoted = marked[match.start() - 1 : match.start()] in ("`", '"', "'", "{")
        if around.defines_it_as_other and len(name.parts) == 1:
            yield Spot(name, match.start(), end, Basis.DENIED)
        elif not around.calls_it_other and (is_quoted or not _is_english(match[0])):
            yield Spot(name, match.start(), end, _basis(name, around, is_title))
        elif not around.calls_it_other and (around.calls_it_test or around.says_it_fails):
            is_plain = name.key.startswith("test-") and around.is_introduced
            yield Spot(
                name,
                match.start(),
                end,
                Basis.CALLED if is_plain else Basis.SHAPE if around.calls_it_test else Basis.WORD,
            )


def is_located(name: TestName) -> bool:
    """Whether the name is a file, a target or a path, and so more than a run of identifiers."""
    return bool(name.file) or name.label.startswith("//") or ("/" in name.label and "." not in name.label)


def _is_english(word: str) -> bool:
    """Such as "use-after-free", "and/or" and "gRPC"."""
    if re.fullmatch(r"[A-Za-z]+(?:[/-][A-Za-z\d]+)*", word):
        steps = re.split(r"[/-]", word)
        humps = len(re.findall(r"[A-Z][a-z]|^[a-z]{2}", word))
        return (
            not (len(steps) > 2 and _TEST_WORD.search(word))
            and ("/" not in word or len(word) < 12)
            and (len(steps) > 1 or humps < 2)
            and len(steps) < 4
        )
    return False


def _basis(name: TestName, around: Around, is_title: bool) -> Basis:
    line = f"{around.before} {around.after}"
    if is_located(name):
        return Basis.SHAPE if around.is_about_building else _of_place(name, around, is_title)
    is_call = around.after.startswith("(") and not around.after.startswith("()")
    is_called = around.calls_it_test or (around.says_it_fails and _is_marked(name, around))
    if around.only_qualifies and name.label.isalnum() and len(re.findall("[A-Z][a-z]", name.label)) < 3:
        is_called = False
    # In a sentence, a function or a service may be flaky too.
    if is_called and not is_call and (is_title or _TEST_WORD.search(f"{line} {name.label}")):
        return _called(name, around)
    return Basis.SHAPE if _OF_TESTS.search(f"{line} {name.label}") else Basis.WORD


def _called(name: TestName, around: Around) -> Basis:
    """ "read_csv is flaky" is said of functions and services too."""
    is_long = len(re.findall(r"[A-Z]?[a-z]+", name.key)) > 3
    has_cue = re.search(r"(?i)test|\b(?:specs?|ci|qa|e2e)\b", f"{around.before} {name.label} {around.after}")
    return Basis.CALLED if is_long or has_cue or around.is_introduced else Basis.LIKELY


def _is_marked(name: TestName, around: Around) -> bool:
    """Whether an identifier that is said to fail has something of a test."""
    if re.match(r"test[_-]|\d{4,}_", name.key) or re.search(r"_(?:tests?|spec)$", name.key):
        return not re.match(r"test-\w+$", name.key)
    return around.comes_and_goes and bool(re.match(r"(?i)\W*(?:tests?|qa|e2e)\W", around.before))


def _of_place(name: TestName, around: Around, is_title: bool) -> Basis:
    file = name.file
    is_tool = re.search(r"(?:^|/)bin/|(?<!/)-test\.sh$", file) and not conventions.is_among_tests(file)
    if (conventions.is_test_file(file) and not is_tool) or (
        not file and re.search(r"^//.*(?:[_-]tests?|[/:]test_\w+)$|/test-[\w-]+$", name.label)
    ):
        return Basis.CONVENTION
    if _ARTEFACT.search(file) or (
        file and not (paths.CODE_FILE.fullmatch(file) or conventions.is_among_tests(file))
    ):
        return Basis.SHAPE
    if conventions.is_among_tests(name.label) or re.match(r"\w+_tests?/\w+$", name.label):
        is_folder = not file and not re.search(r"[_-]", name.key)
        is_called = around.calls_it_test or around.says_it_fails or (is_title and bool(file))
        return Basis.CALLED if is_called and not is_folder else Basis.SHAPE
    if not file:  # "Flaky test in net/http" names a package.
        is_called = around.is_introduced or (around.calls_it_test and around.after.strip() != "")
        if name.label.startswith("//"):
            return Basis.CALLED if is_called else Basis.SHAPE
        return _called(name, around) if is_called and is_title else Basis.SHAPE
    if "/" in file and re.match(r"(?:src|lib|app|pkg|scripts?|tools?|contrib|ci|\.\w+)/", file):
        return Basis.SHAPE
    is_script = paths.extension(file) in _SCRIPTS and not _TOOL.fullmatch(name.key)
    if around.is_introduced or (is_script and (around.calls_it_test or around.holds_failing_test)):
        return Basis.CALLED
    # A script that fails in CI, or now and then, is a test. The project's own modules fail for users.
    is_in_ci = re.search(r"(?i)\b(?:tests?|ci|qa|flak\w+)\b", f"{around.before} {around.after}")
    is_long = re.search(r"[_-]", name.key)
    is_plain = is_in_ci or (around.comes_and_goes and is_long)
    is_said = around.says_it_fails or (is_title and is_long and around.before.endswith(" in "))
    return Basis.CALLED if is_script and is_plain and is_said else Basis.SHAPE
