"""What an issue's body or a comment says about tests and errors."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from app.evidence import identity, names
from app.evidence.catalogue import UNKNOWN, Basis, Catalogue, Learned
from app.evidence.claims import speaks_of_trouble
from app.evidence.conventions import is_base
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.evidence.proposals import NOTHING, Mention, Role, concerns, propose, role_of
from app.text import clean

MAX_TITLE = 1000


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


_NO_EVIDENCE = Evidence()


def read(text: str, title: str = "", known: Catalogue = UNKNOWN) -> Evidence:
    """Read a body with its title, or a comment."""
    title = clean(title)[:MAX_TITLE]
    proposed = propose(text, title)
    if proposed is NOTHING:
        return _NO_EVIDENCE
    diagnosis = proposed.diagnosis
    shown = [test for test in proposed.shown if known.admits(test.name, Basis.CONVENTION)]
    rows = proposed.unread.failures(known, with_guesses=True)
    shown += [Mention(each.name, Role.FAILED, signature=each.signature) for each in rows]
    known = known.knowing([test.name for test in shown], Learned.PASTED)
    known = known.knowing([*proposed.helpers, *proposed.denied], Learned.OTHER_CODE)
    said = _admitted(proposed.said, known, [])
    titled = _admitted(proposed.titled, known, [*shown, *(test for test in said if test.is_listed)])
    if all(test.name.is_suite for test in titled) and speaks_of_trouble(title):
        titled += [
            Mention(tests[0] if len(tests) == 1 else names.parse(tests[0].steps[-1]), role, in_title=True)
            for tests, start, end in known.titles_in(title)
            for role in [role_of(title, start, end)]
        ]
    tests = _merge([*titled, *shown, *said])

    evidence = Evidence(tests, diagnosis.signature, diagnosis.kind or (Kind.TEST if shown else None))
    if len(subjects := evidence.subjects) == 1 and not subjects[0].signature and not diagnosis.failures:
        explained = replace(subjects[0], signature=diagnosis.signature)
        return replace(evidence, tests=tuple(explained if test is subjects[0] else test for test in tests))
    return evidence


def taught(text: str, title: str = "") -> list[tuple[TestName, Learned]]:
    """What a text adds to its project's catalogue. That depends on nothing that the catalogue has."""
    proposed = propose(text, clean(title)[:MAX_TITLE])
    if proposed is NOTHING:
        return []
    printed = {failure.name for failure in proposed.diagnosis.failures}
    found = [(t.name, Learned.PASTED if t.name in printed else Learned.TRACED) for t in proposed.shown]
    found += [(name, Learned.OTHER_CODE) for name in proposed.helpers]
    if (
        title
        and not proposed.shown
        and any(t.basis is Basis.CALLED for t in (*proposed.titled, *proposed.said))
    ):
        called = (test for test in read(text, title).sightings if test.basis is Basis.CALLED)
        found += [(test.name, Learned.GUESS) for test in called if test.in_title or test.is_listed]
    return found


def _admitted(proposed: Iterable[Mention], known: Catalogue, shown: list[Mention]) -> list[Mention]:
    """What is `shown` or listed outweighs a mere guess, such as the function in which a test failed."""
    return [
        replace(test, role=Role.NAMED) if test.is_aside and not known.knows(test.name) else test
        for test in proposed
        if known.admits(test.name, test.basis)
        if test.basis is Basis.CONVENTION or not shown or known.knows(test.name) or concerns(test.name, shown)
    ]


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
            max(mention.basis for mention in same),
            frozenset(name for mention in same for name in mention.within),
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
                    within=test.within | vague.within,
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
