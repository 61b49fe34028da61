"""What an issue's body or a comment says about tests and errors."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from app import memo
from app.evidence import claims, failure_rows, identity, listings, mentions, names, prose, traces
from app.evidence.calling import Around
from app.evidence.catalogue import UNKNOWN, Basis, Catalogue, Learned, Spot
from app.evidence.claims import claims_trouble, speaks_of_trouble
from app.evidence.conventions import is_base
from app.evidence.diagnosis import Diagnosis, diagnose, may_hold_failure
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.text import clean

MAX_TESTS = 500
"""A text that names more tests is a listing; the rest are dropped."""

_PYTEST_ID = re.compile(r"(?<![\w./-])[\w./-]++(?<=\.py)(?:::\w++)++")
_REQUEST = re.compile(
    r"(?i)\W*(?:feat(?:ure)?\b|fr\b|rfc\b|proposal|enhancement|idea\b|request\b|please add"
    r"|(?:add )?support\b|allow\b"
    r"|implement\b|introduce\b|add (?:an?|new)\b)"
)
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
    is_listed: bool = False
    """It stands in a field or a list of failing tests."""
    is_aside: bool = False
    """Its sentence tells of a failure, but perhaps of another's. That counts only for a known test."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """The tests of a text, and the signature and kind of the failure pasted into it."""

    tests: tuple[Mention, ...] = ()
    signature: str | None = None
    kind: Kind | None = None

    @property
    def failed(self) -> list[Mention]:
        """The tests that a pasted log shows failing."""
        return [test for test in self.tests if test.role is Role.FAILED]

    @property
    def sightings(self) -> list[Mention]:
        """The tests that were shown or said to fail."""
        return [test for test in self.tests if test.role >= Role.CLAIMED]

    @property
    def subjects(self) -> list[Mention]:
        """The tests that an issue is about: of its title and lists, else of its log, else of its claims."""
        return [t for t in self.tests if t.in_title or t.is_listed] or self.failed or self.sightings


@dataclass(frozen=True, slots=True)
class _Proposed:
    """All that a text may say, whatever the project's tests are."""

    titled: tuple[Mention, ...] = ()
    shown: tuple[Mention, ...] = ()
    said: tuple[Mention, ...] = ()
    helpers: tuple[TestName, ...] = ()
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: failure_rows.Rows = field(default_factory=failure_rows.Rows)
    """Pasted output in which no known runner names a test."""


def read(text: str, title: str = "", known: Catalogue = UNKNOWN) -> Evidence:
    """Read a body with its title, or a comment."""
    title = clean(title)
    proposed = _propose(text, title)
    if proposed is _NOTHING:
        return Evidence()
    diagnosis = proposed.diagnosis
    shown = [test for test in proposed.shown if known.admits(test.name, Basis.CONVENTION)]
    shown += [Mention(f.name, Role.FAILED, signature=f.signature) for f in proposed.unread.failures(known)]
    known = known.knowing([test.name for test in shown], Learned.PASTED)
    known = known.knowing(proposed.helpers, Learned.HELPER_IN_TRACE)
    titled, said = (_admitted(each, known, shown) for each in (proposed.titled, proposed.said))
    if all(test.name.is_suite for test in titled) and speaks_of_trouble(title):
        titled += [
            Mention(tests[0] if len(tests) == 1 else names.parse(tests[0].steps[-1]), role, in_title=True)
            for tests, start, end in known.titles_in(title)
            for role in [_role(title, start, end)]
        ]
    tests = _merge([*titled, *shown, *said])

    evidence = Evidence(tests, diagnosis.signature, diagnosis.kind or (Kind.TEST if shown else None))
    if len(subjects := evidence.subjects) == 1 and not subjects[0].signature and not diagnosis.failures:
        explained = replace(subjects[0], signature=diagnosis.signature)
        return replace(evidence, tests=tuple(explained if test is subjects[0] else test for test in tests))
    return evidence


def taught(text: str, title: str = "") -> list[tuple[TestName, Learned]]:
    """What a text adds to its project's catalogue. That depends on nothing that the catalogue has."""
    proposed = _propose(text, clean(title))
    printed = {failure.name for failure in proposed.diagnosis.failures}
    found = [(t.name, Learned.PASTED if t.name in printed else Learned.TRACED) for t in proposed.shown]
    found += [(name, Learned.HELPER_IN_TRACE) for name in proposed.helpers]
    if title and not proposed.shown:
        called = (test for test in (*proposed.titled, *proposed.said) if test.basis is Basis.CALLED)
        found += [(t.name, Learned.GUESS) for t in called if t.role and (t.in_title or t.is_listed)]
    return found


def _admitted(proposed: Iterable[Mention], known: Catalogue, shown: list[Mention]) -> list[Mention]:
    """Pasted output outweighs a mere guess, such as the function in which a test failed."""
    return [
        replace(test, role=Role.NAMED) if test.is_aside and not known.knows(test.name) else test
        for test in proposed
        if known.admits(test.name, test.basis)
        if test.basis is Basis.CONVENTION
        or not (shown and test.in_title)
        or known.knows(test.name)
        or _concerns(test.name, shown)
    ]


_NOTHING = _Proposed()


@memo.by_text
def _propose(text: str, title: str) -> _Proposed:
    spots = mentions.proposed(title, True) if title else ()
    titled = [_mention(title, spot, in_title=True) for spot in spots]
    is_request = bool(_REQUEST.match(title)) and not re.search(r"(?i)flak|\btests?\b", title)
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
        return _Proposed(_in_request(titled) if is_request else tuple(titled)) if title else _NOTHING

    parts = prose.split(text := clean(text))
    pasted = f"{parts.prose}\n{parts.code}"
    diagnosis = diagnose(pasted) if may_hold_log else Diagnosis()
    sure = [test for test in titled if test.basis is Basis.CONVENTION]
    shown = _shown(pasted, diagnosis, sure)
    if sure and not shown and not diagnosis.signature and parts.quoted:
        # Some reporters paste their own log as a quotation. It may explain the title's tests, but adds none.
        diagnosis = diagnose(parts.quoted)
        shown = [test for test in _shown(parts.quoted, diagnosis, sure) if _concerns(test.name, sure)]
    said = [
        *(
            Mention(spot.name, Role.CLAIMED, basis=spot.basis, is_listed=True)
            for spot in (listings.find(text, title, has_log=bool(shown)) if may_list else ())
        ),
        *_said(parts.prose),
        *(Mention(names.parse(node), Role.NAMED) for node in _PYTEST_ID.findall(parts.code)),
    ]
    is_unread = not shown and not (diagnosis.kind and diagnosis.kind.breaks_build)
    return _Proposed(
        _in_request(titled) if is_request else tuple(titled),
        tuple(shown),
        _in_request(said[:MAX_TESTS]) if is_request else tuple(said[:MAX_TESTS]),
        tuple(traces.in_python(pasted).helpers),
        diagnosis,
        failure_rows.Rows.of(parts.code) if is_unread and parts.code else failure_rows.Rows(),
    )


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
            elif spot.basis is Basis.CONVENTION:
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
    role = _role(text, spot.start, spot.end)
    if in_title and spot.basis is Basis.CALLED and not role:
        role = Role.CLAIMED if Around.of(text, spot.start, spot.end).says_it_fails else role
    return Mention(spot.name, role, in_title, spellings=frozenset(spot.within), basis=spot.basis)


def _role(text: str, start: int, end: int) -> Role:
    in_durations = _DURATION.search(text[max(start - 30, 0) : start])
    return Role.CLAIMED if not in_durations and claims_trouble(text, start, end) else Role.NAMED


def _shown(pasted: str, diagnosis: Diagnosis, titled: list[Mention]) -> list[Mention]:
    """The failures of a log. Stack frames count only where no tool names the test."""
    found = [Mention(test, Role.FAILED) for test in traces.in_python(pasted).tests[:MAX_TESTS]]
    if diagnosis.failures:
        named = [Mention(f.name, Role.FAILED, signature=f.signature) for f in diagnosis.failures[:MAX_TESTS]]
        # A trace may have the folders that the runner left out.
        return named + [test for test in found if any(each.name.abbreviates(test.name) for each in named)]
    for frame in traces.in_jvm(pasted)[:MAX_TESTS]:
        suites = [test.name for test in titled if test.name.is_suite]
        if is_base(frame.parts[-2]) and len(suites) == 1:
            frame = names.parse(f"{suites[0].label}.{frame.key}")
        if not titled or _concerns(frame, titled):
            found.append(Mention(frame, Role.FAILED))
    return found


def _concerns(name: TestName, titled: list[Mention]) -> bool:
    return any(
        test.name.fits(name) or name.fits(test.name) or test.name.contains(name) or name.contains(test.name)
        for test in titled
    )


def _merge(found: list[Mention]) -> tuple[Mention, ...]:
    """One mention for each test. A class or base class is replaced by those of its tests that are named."""
    if not found:
        return ()
    fullest = {name: test.name for test in identity.group(m.name for m in found) for name in test.names}
    by_test: dict[TestName, list[Mention]] = defaultdict(list)
    for mention in found:
        by_test[fullest[mention.name]].append(mention)
    merged = {
        name: Mention(
            name,
            max(mention.role for mention in same),
            any(mention.in_title for mention in same),
            next((mention.signature for mention in same if mention.signature), None),
            frozenset(name for mention in same for name in (mention.name, *mention.spellings)),
            max(mention.basis for mention in same),
            any(mention.is_listed for mention in same),
        )
        for name, same in by_test.items()
    }
    by_part: dict[str, list[TestName]] = defaultdict(list)
    for name in merged:
        for part in {*name.parts, name.key}:
            by_part[part].append(name)
    for name in list(merged):
        meant = [other for other in by_part[name.key] if other in merged and _stands_for(name, other)]
        if not meant:
            continue
        vague, best = merged.pop(name), max(merged[other].role for other in meant)
        for other in meant:
            if (test := merged[other]).role == best:
                role = max(test.role, min(vague.role, Role.CLAIMED))
                merged[other] = replace(
                    test,
                    role=role,
                    in_title=test.in_title or vague.in_title,
                    is_listed=test.is_listed or vague.is_listed,
                    spellings=test.spellings | (vague.spellings if name.key == other.key else frozenset()),
                )
    return tuple(merged.values())


def _stands_for(vague: TestName, exact: TestName) -> bool:
    if vague == exact:
        return False
    if vague.key != exact.key:
        return vague.contains(exact)
    inherited = len(vague.parts) > 1 and is_base(vague.parts[-2])
    return vague.fits(exact) or (inherited and len(exact.parts) > 1 and not is_base(exact.parts[-2]))
