"""What a comment claims about its thread: fixed, a duplicate, still failing, and so on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from app import memo
from app.events import GITHUB_HOST, Ref, ThreadKind
from app.evidence.references import Reference
from app.lifecycle import phrases
from app.lifecycle.sentences import MARK, Sentence, sentences

Claim: TypeAlias = Literal[
    "fix",  # "fixed by #12"
    "change",  # "the option was removed in #12": a fix only if the thread is closed on it
    "pointer",  # "#12" and nothing else: a fix only if the circumstances show it
    "proposal",  # "will be fixed by #12"
    "not-fix",  # "#12 didn't fix it"
    "duplicate",  # "duplicate of #12"
    "same",  # "same as #12": a duplicate only if the thread is closed on it
    "not-duplicate",
    "mention",
    "can-close",
    "dispute",  # "still failing"
    "fixed",  # "fixed on main", naming nothing
    "not-reproducible",
    "not-planned",
    "test-disabled",
]


@dataclass(frozen=True, slots=True)
class Statement:
    """One claim in one sentence."""

    claim: Claim
    quote: str
    ref: Ref | None = None
    called: ThreadKind | None = None
    """What the writer's words or URL call `ref`."""
    firm: bool = True
    """False for a guess or a question."""


@memo.by_text
def read(text: str, number: int | None = None, host: str = GITHUB_HOST) -> tuple[Statement, ...]:
    """The statements in a comment on thread `number`. Quotations and code say nothing."""
    said = list(sentences(text, host, number, phrases.TRIGGERS))
    closing = any(phrases.IN_FAVOUR_OF_THAT.search(sentence.text) for sentence in said)
    found: list[Statement] = []
    for sentence in said:
        for before, reference, after in sentence.around_references():
            # In "fixed by abc1234 (#12)" both name one change.
            is_gloss = (
                before.endswith((f"{MARK} ( ", f"{MARK} (pr ")) and found[-1].ref and found[-1].ref.commit
            )
            if is_gloss:
                claim, firm = found[-1].claim, found[-1].firm
            else:
                claim, firm = _about_reference(before, reference, after, sentence)
            found.append(Statement(claim, sentence.quote, reference.ref, reference.kind, firm))
        found += _about_the_thread(sentence)
    if closing and not any(statement.claim in ("duplicate", "fix") for statement in found):
        # "This is covered by #12, so closing in favour of that."
        first = next((s for s in found if s.ref and s.ref.number and s.claim != "not-duplicate"), None)
        found += [Statement("duplicate", first.quote, first.ref, first.called)] if first else []
    return tuple(found)


def _clause(lead: str) -> str:
    return phrases.CLAUSE_BREAK.split(lead)[-1]


def _is_guess(words: str, sentence: Sentence) -> bool:
    return bool(phrases.HEDGE.search(words)) or "?" in sentence.text[-3:]


def _about_reference(before: str, reference: Reference, after: str, sentence: Sentence) -> tuple[Claim, bool]:
    if reference.ref.number and (claim := _as_duplicate(before, after, sentence)):
        return claim
    is_pull = reference.kind == "pull"
    if phrases.PROPOSAL_BEFORE.search(before) or (
        phrases.OPENED_BEFORE.search(before) and (is_pull or phrases.TO_FIX_AFTER.match(after))
    ):
        return "proposal", True
    if claim := _as_fix(before, after, sentence):
        return claim
    if phrases.ONLY_A_PULL.match(before + MARK) and not after.strip(" .!"):
        return "proposal", True
    if _as_change(before, after) or phrases.NO_MORE_BEFORE.search(before):
        return "change", False
    if sentence.text.strip(" .") in (f"opened {MARK}", f"submitted {MARK}"):
        return "pointer", False
    if sentence.text.strip(" .") in (MARK, f"see {MARK}"):
        return "change" if is_pull else "pointer", False
    if (
        reference.ref.number
        and phrases.SAME_BEFORE.search(before)
        and not phrases.DENIAL.search(_clause(before))
    ):
        return "same", False
    return "mention", True


def _as_duplicate(before: str, after: str, sentence: Sentence) -> tuple[Claim, bool] | None:
    wording = phrases.DUPLICATE_BEFORE.search(before)
    if not wording and phrases.CLOSING.search(before):
        wording = phrases.IN_FAVOUR_BEFORE.search(before)
    if not wording:
        return None
    lead = before[: wording.start()]
    clause = _clause(lead)
    about_another = "sede" in wording[0] and not phrases.OWN_SUBJECT.match(clause)
    if about_another or MARK in clause or after.startswith((" as a dup", " in favo")):
        return None
    if phrases.DENIAL.search(clause) or "unlike" in clause:
        return "not-duplicate", True
    unsure = _is_guess(clause, sentence) or "if " in clause or lead.rstrip().endswith("or")
    return "duplicate", not unsure


def _as_fix(before: str, after: str, sentence: Sentence) -> tuple[Claim, bool] | None:
    if wording := phrases.FIX_BEFORE.search(before):
        lead = before[: wording.start()]
        if phrases.ABOUT_ANOTHER_THREAD.search(lead):
            return "mention", True
        words = _clause(lead)
        is_own = bool(phrases.OWN_SUBJECT.match(words))
        qualifiers = words + wording[0]
    elif wording := phrases.FIX_AFTER.match(after):
        words = qualifiers = _clause(before) + wording[0]
        is_own = True
    elif phrases.MERGED_AFTER.match(after):
        words = qualifiers = _clause(before)
        closing = phrases.CLOSING.search(sentence.text) or phrases.FIXED.search(sentence.text)
        is_own = bool(closing) and not phrases.DISPUTE.search(sentence.text)
        if is_own and any(phrases.DENIAL.search(said) for said in (before, after)):
            return "mention", True
        words = words + " " + before if is_own and phrases.HEDGE.search(before) else words
    else:
        return None
    if phrases.DENIAL.search(qualifiers) or phrases.UNDONE_AFTER.search(after):
        return "not-fix", True
    if phrases.PARTLY.search(qualifiers):
        return "mention", True
    guess = _is_guess(words + qualifiers, sentence)
    awaited = phrases.CONDITION.search(words.replace("s to be", "s")) or phrases.FIX_AWAITED_AFTER.match(
        after
    )
    if awaited and not (guess and " if " in f" {words}"):
        return "proposal", True
    return ("fix", not guess) if is_own else ("change", False)


def _as_change(before: str, after: str) -> bool:
    wording = phrases.CHANGE_BEFORE.search(before)
    if not wording and not phrases.CHANGE_AFTER.match(after):
        return False
    lead = before[: wording.start()] if wording else before
    words = _clause(lead)
    doubts = (phrases.DENIAL, phrases.CONDITION, phrases.PARTLY)
    return not phrases.ABOUT_ANOTHER_THREAD.search(lead) and not any(doubt.search(words) for doubt in doubts)


def _about_the_thread(sentence: Sentence) -> Iterator[Statement]:
    text, quote = sentence.text, sentence.quote
    is_question = "?" in text[-3:]
    if "clos" in text and (wording := phrases.CAN_CLOSE.search(text)):
        lead = _clause(text[: wording.start()])
        awaited = phrases.FIX_AWAITED_AFTER.match(text[wording.end() :]) or text.startswith(
            ("if ", "once ", "when ")
        )
        if phrases.DENIAL.search(lead):
            yield Statement("dispute", quote)
        elif not (awaited or MARK in lead[-8:] or phrases.ABOUT_RESOURCES.search(lead) or "if " in lead):
            yield Statement("can-close", quote)
    if is_question:
        return
    if wording := phrases.DISPUTE.search(text):
        lead = text[: wording.start()]
        if not (phrases.IF_IT_RECURS.search(text) or phrases.DENIAL.search(_clause(lead))):
            yield Statement("dispute", quote)
    elif MARK not in text and (wording := phrases.FIXED.search(text)):
        words = text[: wording.end()].replace("s to be", "s")
        if not any(doubt.search(words) for doubt in (phrases.DENIAL, phrases.CONDITION, phrases.PARTLY)):
            yield Statement("fixed", quote, firm=not phrases.HEDGE.search(words))
    if "dup" in text and MARK not in text and phrases.NOT_A_DUPLICATE.search(text):
        yield Statement("not-duplicate", quote)
    if phrases.NOT_REPRODUCIBLE.search(text):
        yield Statement("not-reproducible", quote)
    if phrases.NOT_PLANNED.search(text):
        yield Statement("not-planned", quote)
    if (wording := phrases.TEST_DISABLED.search(text)) and not phrases.DENIAL.search(text[: wording.end()]):
        yield Statement("test-disabled", quote)
