"""What a comment claims about its thread: fixed, a duplicate, still failing, and so on."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from app import memo
from app.events import GITHUB_HOST, Ref, ThreadKind
from app.lifecycle import wording
from app.lifecycle.sentences import MARK, Sentence, sentences

Claim: TypeAlias = Literal[
    # Of a reference:
    "fix",  # "fixed by #12"
    "change",  # "the option was removed in #12": a fix only if the thread is closed on it
    "pointer",  # "see #12" and no more: a fix only if the circumstances show it
    "proposal",  # "will be fixed by #12"
    "not-fix",  # "#12 didn't fix it", "partly fixed by #12"
    "cause",  # "broken by #12", "fixed by reverting #12"
    "mention",
    # Of the thread, with or without a reference:
    "duplicate",
    "not-duplicate",
    "superseded",
    "moved",
    # Of the thread:
    "closing",
    "can-close",
    "dispute",  # "still failing", "keep it open"
    "assent",
    "fixed",
    "test-disabled",
    "not-reproducible",
    "not-planned",
    "answered",
    "stale",
    "talk",  # a sentence that claims none of these
]

REMEDIES = ("fix", "change", "proposal")
"""These roles shade into each other, so the model also scores them as one."""
_ENDS = 8
"""Of a long comment, so many sentences are read at each end, and as many of those with a reference."""
_POINTER = re.compile(rf"\W*(?:(?:see|opened|submitted)\W+)?{MARK}\W*")
# A linear model cannot be trusted with what a denial, a promise, a condition or another subject governs.
_DENIED = re.compile(
    r"(?:\b(?:not|never|doubt|thought|supposed)|n't)"
    r"(?: (?:think|believe|this|that|it|it's|is|was|has|had|can|should|be|been|to|yet|\w+ly))* "
    r"(?:fix(?:ed)?|(?:re)?solved?|addressed|closed?)\b"
)
_IF_IT_RECURS = re.compile(
    r"\b(?:if|unless|whether|in case)\b[^,;]{0,60}\b(?:still|again|back|persists|recurs)\b"
)
_OF_SOMETHING_ELSE = re.compile(
    rf"^\W*(?:{MARK} (?:is|was) (?:\w+ ){{0,2}}(?:dup\w* of|fixed (?:by|in)) {MARK}"
    r"|unrelated\b|btw\b|by the way)"
)
_PROMISED = re.compile(
    r"(?:\b(?:will|would|going to)|'ll) (?:\w+ly )?(?:be |get )?(?:fix|(?:re)?solv|address)"
)
_BLAMED = re.compile(
    r"\b(?:(?:introduced|caused|broken|regress\w+) (?:by|in|from)|culprit (?:is|was)) (?:pr )?$"
)
_BRIEF_WORDS = 4
_LIKELY, _PLAIN = 1.2, 2.5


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
    odds: float = 0.0
    """How plain the wording is: the log-odds that it makes this claim."""

    @property
    def is_likely(self) -> bool:
        return self.odds >= _LIKELY

    @property
    def is_plain(self) -> bool:
        """Whether it is no guess, and its wording leaves little doubt."""
        return self.firm and self.odds >= _PLAIN

    @property
    def is_question(self) -> bool:
        return "?" in self.quote[-3:]

    @property
    def is_brief(self) -> bool:
        return len(self.quote.split()) <= _BRIEF_WORDS


@memo.by_text
def read(text: str, number: int | None = None, host: str = GITHUB_HOST) -> tuple[Statement, ...]:
    """The statements in a comment on thread `number`. Quotations and code say nothing."""
    said = list(sentences(text, host, number))
    naming = [at for at, sentence in enumerate(said) if sentence.references]
    chosen = {*range(_ENDS), *range(len(said) - _ENDS, len(said)), *naming[:_ENDS], *naming[-_ENDS:]}
    return tuple(
        statement
        for at, sentence in enumerate(said)
        for statement in (_in_sentence if at in chosen else _named_in)(sentence)
    )


@memo.by_text
def mentions(text: str, number: int | None = None, host: str = GITHUB_HOST) -> tuple[Statement, ...]:
    """What a text names, where its claims do not count. This is far quicker than `read`."""
    found = sentences(text, host, number, only_references=True)
    return tuple(statement for sentence in found for statement in _named_in(sentence))


def _named_in(sentence: Sentence) -> Iterator[Statement]:
    return (Statement("mention", sentence.quote, r.ref, r.kind, odds=-math.inf) for r in sentence.references)


def _in_sentence(sentence: Sentence) -> Iterator[Statement]:
    if sentence.is_task or _OF_SOMETHING_ELSE.search(sentence.text):
        yield from (*_named_in(sentence), Statement("talk", sentence.quote))
        return
    acts = wording.odds("acts", wording.of_sentence(sentence))
    firm = acts.pop("unsure") <= 0 and "?" not in sentence.text[-3:]
    made = {act: odds for act, odds in acts.items() if odds > 0}
    is_denied = _DENIED.search(sentence.text)
    if is_denied and made.keys() & {"fixed", "can-close"}:
        made = {"dispute": _PLAIN} | {act: made[act] for act in made.keys() - {"fixed", "can-close"}}
    is_promised = _PROMISED.search(sentence.text)
    if is_promised:
        made.pop("fixed", None)
    if _IF_IT_RECURS.search(sentence.text):
        made.pop("dispute", None)
    placed = zip(sentence.around_references(), wording.of_references(sentence), strict=True)
    for (before, reference, _), features in placed:
        role, odds = _role(wording.odds("roles", features))
        if _BLAMED.search(before):
            role = "cause"
        elif role == "fix" and is_promised:
            role = "proposal"
        elif role == "mention" and _POINTER.fullmatch(sentence.text):
            role = "pointer"
        elif is_denied and role in ("fix", "change"):
            role = "not-fix"
        elif reference.ref.commit and role in ("duplicate", "moved"):
            role = "mention"
        is_firm = firm or role == "not-fix"
        yield Statement(cast(Claim, role), sentence.quote, reference.ref, reference.kind, is_firm, odds)
    for act, odds in sorted(made.items()) or [("talk", 0.0)]:
        yield Statement(cast(Claim, act), sentence.quote, firm=firm, odds=odds)


def _role(odds: dict[str, float]) -> tuple[str, float]:
    """The likeliest role. A mention keeps the odds that it is a remedy after all."""
    remedy = odds.pop("remedy")
    role = max(odds, key=odds.__getitem__)
    best = max(odds[role], remedy) if role in REMEDIES else odds[role]
    if best <= 0:
        return "mention", remedy
    return "change" if role == "fix" and best < _LIKELY else role, best
