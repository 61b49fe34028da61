"""Tests whose names take several words: a place with a title, or a sentence alone."""

import re
from collections.abc import Iterator

from app.evidence import conventions, names, paths
from app.evidence.candidates.calling import Around
from app.evidence.catalogue import Basis, Spot

_SUITE = r"(?:\w++[.\\]){0,20}[A-Z]\w*(?:Suite|Spec|Tests?|IT|ITCase)(?![\w])"
_FILE = r"[\w@/\\.-]*\w\.[a-z]{1,7}(?::\d+){0,2}"
_START = r"(?<![\w@/\\.-])"
_QUOTED = (
    r"""(?:"[^"\n]{3,300}"|“[^“”\n]{3,300}”|`[^`\n]{3,300}`|(?<!\w)['‘](?:[^'‘’\n]"""
    r"""|(?<=\w)['’](?=\w)){3,300}+['’](?!\w))"""
)
_CHAIN = re.compile(rf"{_START}(?P<place>{_SUITE}|{_FILE})`?(?P<mark> [>›] )(?P<title>[^\n]{{1,400}})")
_PLACE_FIRST = re.compile(
    rf"{_START}(?P<place>{_SUITE}|{_FILE})`?(?:[.:#]|::| -| >)? ?(?:test )?\(?(?P<title>{_QUOTED})"
)
_TITLE_FIRST = re.compile(
    rf"(?P<title>{_QUOTED})(?: test)?(?: (?:is )?(?:fail|flak)\w*)? (?:in |of |from "
    rf"|\()(?:the )?`?(?P<place>{_SUITE}|{_FILE})"
)
_RUN_ON = re.compile(
    rf"{_START}(?P<place>{_SUITE}|{_FILE})(?P<mark>[.#]|: | [-–] "
    rf"| )(?P<title>(?:[A-Za-z][a-z]*|[A-Z]+-\d+)[ :][^\n]{{1,400}})"
)
# JUnit's class name and test name, as a bot joins them: "Unit Tests.web/cart - Cart adds tax".
_REPORTED = re.compile(
    r"(?<=[a-z\d]\.)(?P<place>[\w@-]++(?:/[\w@.-]++)++(?:·[a-z]++)*+)(?: - "
    r"|(?<=·[jt]s)\.)(?P<title>\S[^\n]{2,400})"
)
_SUITE_LAST = re.compile(rf"`(?P<title>[^`\n]{{3,300}}?) [-–] (?P<place>{_SUITE}) ?`")
_BY_PARAMETER = re.compile(
    rf"{_START}{_SUITE}[.# ]test ?\{{(?=[^{{}}\n]{{0,200}}[/.][A-Za-z\d_]*[A-Za-z])[^{{}}\n]++\}}"
)
_ANY_QUOTED = re.compile(_QUOTED)
_UNQUOTED = re.compile(r"(?:^|: |\] )(?=([^\n]{10,400}))")
_TAG = re.compile(r"\[(?:It|sig-[\w-]+)\] ")
_SPECIFIES = re.compile(
    r"\w (?:should|must) (?!be (?:fixed|disabled|skipped|removed)|not (?:fail|be flak))\w| [>›] |^should "
)
_ADVICE = re.compile(r"(?i)\b(?:i|we|you|they|this|that|someone|ci|tests?|builds?|retries) (?:should|must) ")
_VERDICT = re.compile(
    r"(?ia)(?<![\s,:-])[\s,:-]++(?:(?:test )?(?:(?:is|are|was|seems|keeps|has been|still|sometimes|often|very"
    r"|\w+ly) ){0,3}"
    r"(?:(?P<sure>flak(?:e?y|es|ing)\b|(?<=is )(?:failing|unstable|broken)|fail(?:ed|ing)\W*$|fails \w+ly)"
    r"|fail(?:s|ed|ing)\b|tim(?:es|ed) out|hangs\b)|\((?:flak|linux|mac|win)|\[(?:flak))"
)
_NO_TITLE = re.compile(
    r"(?i)(?:is|are|was|has|and|or|in|on|at|for|with|when|after|since|because|due|still|sometimes|often|can|may|keeps"
    r"|test|tests|add|fix|use|remove|fail\w*|flak\w+|time\w*|hang\w*|crash\w*|\w+ly|\w*(?:Error|Exception))\b"
)
_AN_ERROR = re.compile(
    r"(?i)\w(?:Error|Exception)\b|^(?:error|fatal|panic|cannot|could not|unable|failed|timeout"
    r"|timed out|no such"
    r"|connection|expected|assert)|(?:refused|not found|already in use|exceeded|denied|abnormally)\W*$"
)
_A_JOB = re.compile(
    r"(?i) / |^(?:ci|build|lint)\b|^[\w -]*\btests(?: \(.*\))?$|\b(?:ubuntu|windows|macos)-\w"
)
_A_COMMAND = re.compile(
    r"[$./]|(?:make|npm|npx|yarn|pnpm|cargo|go|mvn|gradle\w*|bazel|pytest|python\d?|pip|docker|git|ctest|dotnet|tox"
    r"|bundle|rake|mix|sbt|swift|flutter|node|sudo) |.* --?\w|.*[=;{}]"
)


def spots(text: str, *, is_title: bool) -> Iterator[Spot]:
    """The surer forms first. They may overlap."""
    if "{" in text:
        yield from (Spot(names.parse(match[0]), *match.span()) for match in _BY_PARAMETER.finditer(text))
    for match in _CHAIN.finditer(text) if " > " in text or " › " in text else ():
        # `CartTest > testSum()` is a method.
        if not re.match(r"[A-Z]\w* >|\w*[a-z\d][A-Z_]|test\w", match["title"]) or "." in match["place"][-8:]:
            yield from _placed(
                text, match, _unquoted(text, match.start(), match.start("title"), match["title"])
            )
    if quotes := list(_ANY_QUOTED.finditer(text)):
        openings = {each.start() for each in quotes}
        for match in (*_PLACE_FIRST.finditer(text), *_TITLE_FIRST.finditer(text)):
            # Between two pieces of inline code stand the author's own words.
            is_paired = match["title"][0] != "`" or match.start("title") in openings
            title = match["title"][1:-1]
            if is_paired and is_sentence(title) and not title.endswith(("end-to-end test", "e2e test")):
                yield from _placed(text, match, title, match.end())
        for match in _SUITE_LAST.finditer(text):
            if match.start() in openings and is_sentence(match["title"]):
                yield from _placed(text, match, match["title"], match.end())
    if is_title:
        yield from _run_on(text)
    for match in quotes:
        if is_sentence(title := match[0][1:-1].strip()) and not _holds_a_name(title):
            around = Around.of(text, *match.span())
            has_noun = is_title or re.search(
                r"(?i)\b(?:test|spec)", f"{around.before[-30:]} {around.after[:30]}"
            )
            is_called = (
                around.calls_it_test and has_noun and not around.calls_it_other and not _A_JOB.search(title)
            )
            yield Spot(names.parse(title), *match.span(), Basis.CALLED if is_called else Basis.SHAPE)
    if is_title:
        yield from _specified(text)


def is_sentence(text: str) -> bool:
    """Whether quoted words may be a test's title, and are no error message or command."""
    has_words = " " in text.strip() or (len(text) > 3 and text.isalpha() and not text.isascii())
    return has_words and not _AN_ERROR.search(text) and not _A_COMMAND.match(text)


def is_specification(text: str) -> bool:
    """Whether a sentence is shaped as only tests' titles are."""
    return bool(_SPECIFIES.search(text) or _TAG.search(text)) and not _ADVICE.search(text)


def without_suite(text: str) -> str:
    """Ginkgo's reports put the suite and the kind of node before a title."""
    return text.rpartition("[It] ")[2].strip() or text


def _holds_a_name(title: str) -> bool:
    first = title.split()[0].rstrip(":")
    return bool(paths.CODE_FILE.fullmatch(first) or re.search(r"Test|IT|^test_\w|Suite$", first[1:] or first))


def _placed(text: str, match: re.Match[str], title: str, end: int | None = None) -> Iterator[Spot]:
    place = match["place"].replace("·", ".")
    name = names.parse(names.joined(place, *re.split(" [>›] ", title)))
    if not title or len(name.parts) < 2 or conventions.is_harness(name.file):
        return
    span = match.start(), end or match.start("title") + len(title)
    holds_tests = (
        not name.file or conventions.is_test_file(name.file) or conventions.is_among_tests(name.file)
    )
    if holds_tests or Around.of(text, *span).calls_it_test:
        yield Spot(name, *span, Basis.CALLED)


def _unquoted(text: str, name_start: int, start: int, rest: str) -> str:
    """A title up to the mark that closes its name, else up to what is said of it."""
    opener = text[name_start - 1 : name_start]
    if opener and opener in "`\"'" and opener not in text[name_start:start] and opener in rest:
        return rest.partition(opener)[0].strip()
    # After "Flaky test:", a "fails" is more likely part of the title.
    only_sure = Around.of(text, name_start, name_start).is_introduced
    verdicts = [each for each in _VERDICT.finditer(rest) if each["sure"] or not only_sure]
    ends = [each.start() for each in verdicts if not rest[: each.end()].rstrip().endswith((" >", " ›"))]
    ends = [end for end in ends if rest[end - 1 : end] not in ">›"]
    return re.split(r"(?<=[a-z])\. +[A-Z]|`", rest[: ends[-1]] if ends else rest)[0].strip(' ."')


def _run_on(text: str) -> Iterator[Spot]:
    """A title that follows its place with nothing to show where it ends."""
    for match in _REPORTED.finditer(text):
        if "·" in match["place"] or re.search(r"(?i)test|suite", text[: match.start()]):
            name = names.parse(names.joined(match["place"].replace("·", "."), match["title"].strip()))
            yield Spot(name, *match.span(), Basis.CALLED)
    for match in _RUN_ON.finditer(text):
        title = _unquoted(text, match.start(), match.start("title"), match["title"])
        is_glued = match["mark"] in ".#" and match["place"].endswith(("Suite", "Spec"))
        has_verdict = re.fullmatch(r"(?i) (?:failed|is flaky)", match["title"][len(title) :].rstrip())
        is_plain = is_glued or (match["mark"] != " " and (has_verdict or is_specification(title)))
        if is_plain and is_sentence(title) and (is_glued or not _NO_TITLE.match(title)):
            yield from _placed(text, match, title)


def _specified(text: str) -> Iterator[Spot]:
    """ "Flaky test: Cart should add tax". Without such a shape, the words may only describe the trouble."""
    for match in _UNQUOTED.finditer(text):
        start = match.start(1)
        title = _unquoted(text, start, start, match[1])
        around = Around.of(text, start, start + len(title))
        is_reported = around.is_introduced or (
            around.calls_it_test if start == 0 else bool(re.fullmatch(r" failed", around.after))
        )
        if is_reported and is_specification(title) and not re.search(r"(?i)flak", title):
            yield Spot(names.parse(without_suite(title)), start, start + len(title), Basis.CALLED)
