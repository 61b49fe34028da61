"""All that a text may say about tests, whatever its project's tests are."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from app import memo
from app.evidence import claims, names, prose
from app.evidence.candidates import failure_rows, listings, mentions, traces
from app.evidence.candidates.calling import Around
from app.evidence.catalogue import Basis, Spot
from app.evidence.claims import claims_trouble, speaks_of_trouble
from app.evidence.conventions import is_base
from app.evidence.diagnosis import Diagnosis, diagnose, may_hold_failure
from app.evidence.names import TestName
from app.evidence.quoted_errors import unquoted
from app.text import clean

MAX_TESTS = 500
"""A text that names more tests is a listing; the rest are dropped."""

_PYTEST_ID = re.compile(r"(?<![\w./-])[\w./-]++(?<=\.py)(?:::\w++)++")
_REQUEST = re.compile(
    r"(?i)\W*(?:feat(?:ure)?\b|fr\b|rfc\b|proposal|enhancement|idea\b|request\b|please add"
    r"|(?:add )?support\b|allow\b"
    r"|implement\b|introduce\b|add (?:an?|new)\b)"
)
_OF_TESTS = re.compile(r"\b(?:[Tt]ests?|CI|re-?run|retry|[Aa]ssert\w*)\b")
_THIS_TEST = re.compile(r"This test (?:failed|is flaky)[.!]")
_DURATION = re.compile(r"\d(?:s| s) +(?:call|setup|teardown) +$")


class Role(IntEnum):
    """How much a text says about a test. A higher role includes the lower."""

    NAMED = 0
    """Only its name, which still teaches an alias."""
    CLAIMED = 1
    """The author says that it failed or is flaky."""
    FAILED = 2
    """A pasted log or stack trace shows it failing."""


@dataclass(frozen=True, slots=True)
class Mention:
    """One test in a text, under the fullest name that the text gives it."""

    name: TestName
    role: Role
    in_title: bool = False
    signature: str | None = None
    spellings: frozenset[TestName] = frozenset()
    """Every name that the text has for it."""
    basis: Basis = Basis.CONVENTION
    within: frozenset[TestName] = frozenset()
    """As `Spot.within`."""
    is_listed: bool = False
    """It stands in a field or a list of failing tests."""
    is_aside: bool = False
    """Its sentence tells of a failure, but perhaps of another's. That counts only for a known test."""


@dataclass(frozen=True, slots=True)
class Proposed:
    """All that a text may say, whatever the project's tests are."""

    titled: tuple[Mention, ...] = ()
    shown: tuple[Mention, ...] = ()
    said: tuple[Mention, ...] = ()
    helpers: tuple[TestName, ...] = ()
    denied: tuple[TestName, ...] = ()
    """What the text calls an option, a job or the like."""
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: failure_rows.Rows = field(default_factory=failure_rows.Rows)
    """Pasted output in which no known runner names a test."""


NOTHING = Proposed()


@memo.by_text
def propose(text: str, title: str) -> Proposed:
    """Read a body with its cleaned title, or a comment."""
    spots = mentions.proposed(title, True) if title else ()
    jobs = listings.jobs(text[: prose.MAX_CHARACTERS]) if spots else []
    titled = [_mention(title, _weighed(spot, text, bool(jobs)), in_title=True) for spot in spots]
    is_request = bool(_REQUEST.match(title)) and not re.search(r"(?i)flak|\btests?\b", title)
    final: Callable[[list[Mention]], tuple[Mention, ...]] = _in_request if is_request else tuple
    text = text[: prose.MAX_CHARACTERS]
    may_hold_log, is_troubled = may_hold_failure(text), speaks_of_trouble(text)
    may_list = listings.may_list(text) and (is_troubled or speaks_of_trouble(title))
    if not (
        may_hold_log
        or is_troubled
        or may_list
        or mentions.may_name_tests(text)
        or failure_rows.may_hold_any(text)
    ):
        return Proposed(final(titled)) if title else NOTHING

    parts = prose.split(text := clean(text))
    pasted = f"{parts.prose}\n{parts.code}"
    diagnosis = unquoted(diagnose(pasted), parts.prose) if may_hold_log else Diagnosis()
    sure = [test for test in titled if test.basis is Basis.CONVENTION]
    traced = traces.in_python(pasted)
    shown = _shown(pasted, traced, diagnosis, sure)
    if sure and not shown and not diagnosis.signature and parts.quoted:
        # Some reporters paste their own log as a quotation. It may explain the title's tests, but adds none.
        diagnosis = diagnose(parts.quoted)
        quoted = _shown(parts.quoted, traces.in_python(parts.quoted), diagnosis, sure)
        shown = [test for test in quoted if concerns(test.name, sure)]
    said = [
        *(
            Mention(spot.name, Role.CLAIMED, basis=spot.basis, within=frozenset(spot.within), is_listed=True)
            for spot in (listings.find(text, title, has_log=bool(shown)) if may_list else ())
        ),
        # Beside a test that a runner names, a file with a line's number is where its assertion stands.
        *(test for test in _said(parts.prose) if not (shown and re.search(r"\.\w+:\d+$", test.name.text))),
        *(Mention(names.parse(node), Role.NAMED) for node in _PYTEST_ID.findall(parts.code)),
    ]
    is_unread = not shown and not (diagnosis.kind and diagnosis.kind.breaks_build)
    unfenced = filter(failure_rows.VERDICT.search, parts.prose.split("\n"))
    output = "\n".join([*unfenced, parts.code]).strip() if is_unread else ""
    if not shown and all(t.basis < Basis.CALLED for t in titled) and _THIS_TEST.match(parts.prose):
        titled += _whole_title(title)
    return Proposed(
        final(titled),
        tuple(shown),
        final(said[:MAX_TESTS]),
        tuple(traced.helpers),
        (
            *(test.name for test in said if test.basis is Basis.DENIED),
            *jobs,
        ),
        diagnosis,
        failure_rows.Rows.of(output) if output else failure_rows.Rows(),
    )


def _weighed(spot: Spot, body: str, asks_for_jobs: bool) -> Spot:
    """A title's name in the light of the body. Where a form asks for jobs, a title's word is often one."""
    if spot.basis is Basis.CALLED and asks_for_jobs and not spot.name.steps and "-" in spot.name.label:
        return replace(spot, basis=Basis.SHAPE)
    return (
        replace(spot, basis=Basis.CALLED) if spot.basis is Basis.LIKELY and _OF_TESTS.search(body) else spot
    )


def _whole_title(title: str) -> list[Mention]:
    """A bot's "GROUP: TITLE failed", whose body goes on with "This test failed"."""
    match = re.fullmatch(r"(?:[^:]+: )?(\S.*) (?:failed|is flaky)", title)
    return [Mention(names.parse(match[1]), Role.CLAIMED, True, basis=Basis.CALLED)] if match else []


def _in_request(found: list[Mention]) -> tuple[Mention, ...]:
    """In a request for a feature, `SpeedTest` is that feature, unless the project has such a test."""
    return tuple(
        replace(test, basis=min(test.basis, Basis.SHAPE))
        if len(test.name.parts) == 1 and not test.name.file
        else test
        for test in found
    )


def _said(words: str) -> Iterator[Mention]:
    """A name that goes by no convention matters only where it is said to fail."""
    offset = 0
    for paragraph in words.split("\n\n"):
        is_telling = mentions.may_name_tests(paragraph) or speaks_of_trouble(paragraph)
        for spot in mentions.proposed(paragraph, False)[:MAX_TESTS] if is_telling else ():
            spot = replace(spot, start=spot.start + offset, end=spot.end + offset)
            if (test := _mention(words, spot)).role:
                yield replace(test, is_aside=_may_be_other_code(spot.name) and not _is_subject(words, spot))
            elif spot.basis in (Basis.CONVENTION, Basis.DENIED):
                yield test
        offset += len(paragraph) + 2


def _is_subject(words: str, spot: Spot) -> bool:
    """Whether the trouble is said of this very name, unlike in "it fails because `TestHandler` is gone"."""
    around = Around.of(words, spot.start, spot.end)
    is_beside = around.calls_it_test or around.says_it_fails or claims.follows(words, spot.end)
    return is_beside or claims_trouble(words, spot.start, spot.end, in_its_sentence=False)


def _may_be_other_code(name: TestName) -> bool:
    """Variables and helpers are called `test_count` and `TestHandler` too."""
    return (
        len(name.parts) == 1
        and not name.file
        and not re.search(r"(?:Tests?|IT|Case|Suite)\d*$|^test[A-Z]", name.key)
    )


def _mention(text: str, spot: Spot, *, in_title: bool = False) -> Mention:
    role = role_of(text, spot.start, spot.end)
    if in_title and spot.basis is Basis.CALLED and not role:
        role = Role.CLAIMED if Around.of(text, spot.start, spot.end).says_it_fails else role
    return Mention(spot.name, role, in_title, within=frozenset(spot.within), basis=spot.basis)


def role_of(text: str, start: int, end: int) -> Role:
    in_durations = _DURATION.search(text[max(start - 30, 0) : start])
    return Role.CLAIMED if not in_durations and claims_trouble(text, start, end) else Role.NAMED


def _shown(pasted: str, traced: traces.Traced, diagnosis: Diagnosis, titled: list[Mention]) -> list[Mention]:
    """The failures of a log. Stack frames count only where no tool names the test."""
    found = [Mention(test, Role.FAILED) for test in traced.tests[:MAX_TESTS]]
    if diagnosis.failures:
        named = [Mention(f.name, Role.FAILED, signature=f.signature) for f in diagnosis.failures[:MAX_TESTS]]
        # A trace may have the folders that the runner left out.
        return named + [test for test in found if any(each.name.abbreviates(test.name) for each in named)]
    for frame in traces.in_jvm(pasted)[:MAX_TESTS]:
        suites = [test.name for test in titled if test.name.is_suite]
        if is_base(frame.parts[-2]) and len(suites) == 1:
            frame = names.parse(f"{suites[0].label}.{frame.key}")
        if not titled or concerns(frame, titled):
            found.append(Mention(frame, Role.FAILED))
    return found


def concerns(name: TestName, titled: list[Mention]) -> bool:
    return any(
        test.name.fits(name) or name.fits(test.name) or test.name.contains(name) or name.contains(test.name)
        for test in titled
    )
