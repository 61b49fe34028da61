"""What an issue's body or a comment says about tests and errors."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from enum import IntEnum

from app import memo
from app.evidence import identity, mentions, names, prose
from app.evidence.claims import claims_trouble
from app.evidence.conventions import is_base
from app.evidence.diagnosis import Diagnosis, diagnose
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.text import clean

MAX_TESTS = 500
"""A text that names more tests is a listing; the rest are dropped."""

# A pasted failure holds one of these, and most comments hold none.
_LOG_CUES = (
    "FAIL", "ERR", "RERUN", "Error", "error:", "error[", "error ", "error]", "Exception", "fatal", "panic",
    "ailed", "ailing", "ailure", "●", "***", "___", "ndefined", "ould not", "nable to", "No ", "not found",
    "exceeded", "n fault", "hearing", "rspec ", "stdout ----", "nresol", "unmet", "shutdown", "multiple def",
    "candidate", ".kt", ".go:", "MethodSource", "Crashed", "cannot find", "#test_", "Build / ",
    '"Action":"fail"',
)  # fmt: skip
_PYTEST_ID = re.compile(r"(?<![\w./-])[\w./-]++(?<=\.py)(?:::\w++)++")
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
        """The tests that an issue is about: those of its title, else of its log, else of its claims."""
        return [test for test in self.tests if test.in_title] or self.failed or self.sightings


@memo.by_text
def read(text: str, title: str = "") -> Evidence:
    """Read a body with its title, or a comment."""
    title = clean(title)
    titled = [Mention(spot.name, _role(title, spot), in_title=True) for spot in mentions.in_title(title)]
    text = text[: prose.MAX_CHARACTERS]
    may_hold_log = any(cue in text for cue in _LOG_CUES)
    if not may_hold_log and not mentions.may_name_tests(text):
        return Evidence(_merge(titled))

    parts = prose.split(clean(text))
    pasted = f"{parts.prose}\n{parts.code}"
    diagnosis = diagnose(pasted) if may_hold_log else Diagnosis()
    shown = _shown(pasted, diagnosis, titled)
    if titled and not shown and not diagnosis.signature and parts.quoted:
        # Some reporters paste their own log as a quotation. It may explain the title's tests, but adds none.
        diagnosis = diagnose(parts.quoted)
        shown = [test for test in _shown(parts.quoted, diagnosis, titled) if _concerns(test.name, titled)]
    said = [
        Mention(spot.name, _role(parts.prose, spot)) for spot in mentions.in_words(parts.prose)[:MAX_TESTS]
    ]
    listed = [Mention(names.parse(node), Role.NAMED) for node in _PYTEST_ID.findall(parts.code)[:MAX_TESTS]]
    tests = _merge([*titled, *shown, *said, *listed])

    evidence = Evidence(tests, diagnosis.signature, diagnosis.kind or (Kind.TEST if shown else None))
    if len(subjects := evidence.subjects) == 1 and not subjects[0].signature and not diagnosis.failures:
        explained = replace(subjects[0], signature=diagnosis.signature)
        return replace(evidence, tests=tuple(explained if test is subjects[0] else test for test in tests))
    return evidence


def _role(text: str, spot: mentions.Spot) -> Role:
    in_durations = _DURATION.search(text[max(spot.start - 30, 0) : spot.start])
    return Role.CLAIMED if not in_durations and claims_trouble(text, spot.start, spot.end) else Role.NAMED


def _shown(pasted: str, diagnosis: Diagnosis, titled: list[Mention]) -> list[Mention]:
    """The failures of a log. Stack frames count only where no tool names the test."""
    if diagnosis.failures:
        return [Mention(f.name, Role.FAILED, signature=f.signature) for f in diagnosis.failures[:MAX_TESTS]]
    found = []
    for frame in mentions.in_frames(pasted)[:MAX_TESTS]:
        suites = [test.name for test in titled if test.name.is_suite]
        if is_base(frame.parts[-2]) and len(suites) == 1:
            frame = names.parse(f"{suites[0].label}.{frame.key}")
        if not titled or _concerns(frame, titled):
            found.append(Mention(frame, Role.FAILED))
    return found


def _concerns(name: TestName, titled: list[Mention]) -> bool:
    return any(
        test.name.abbreviates(name) or name.abbreviates(test.name) or test.name.contains(name)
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
            frozenset(mention.name for mention in same),
        )
        for name, same in by_test.items()
    }
    by_part: dict[str, list[TestName]] = defaultdict(list)
    for name in merged:
        for part in set(name.parts):
            by_part[part].append(name)
    for name in list(merged):
        meant = [other for other in by_part[name.key] if other in merged and _stands_for(name, other)]
        if not meant:
            continue
        vague, best = merged.pop(name), max(merged[other].role for other in meant)
        for other in meant:
            if (test := merged[other]).role == best:
                role = max(test.role, min(vague.role, Role.CLAIMED))
                merged[other] = replace(test, role=role, in_title=test.in_title or vague.in_title)
    return tuple(merged.values())


def _stands_for(vague: TestName, exact: TestName) -> bool:
    if vague == exact:
        return False
    if vague.key != exact.key:
        return vague.contains(exact)
    inherited = len(vague.parts) > 1 and is_base(vague.parts[-2])
    return vague.abbreviates(exact) or (inherited and len(exact.parts) > 1 and not is_base(exact.parts[-2]))
