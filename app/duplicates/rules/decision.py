"""Which candidates to show, why, and whether the first is sure enough to name in a comment.

A high score is not enough for that. The most alike issues of a tracker are mostly siblings ("Remove X in
module A", "Remove X in module B") and reports from one template, so sureness needs evidence of a stated kind.
"""

from dataclasses import dataclass

import numpy as np

from app.duplicates.rules.ranking import Signals, Weights, score

CONFIDENT = 0.75
"""The least `sureness` of a confident candidate."""

_RARE = 5
"""A signature is rare if at most this many earlier issues show it."""
_DOUBT = 0.1
"""Taken from the score when a shared error is all the evidence: one assertion can have many causes."""
SAME_TEST, SAME_ERROR = "same test", "same error"


@dataclass(frozen=True, slots=True)
class Candidate:
    """An earlier issue that a new one may duplicate."""

    key: int
    score: float
    """From 0 to 1. It orders candidates; it is not a probability."""
    confident: bool
    """Whether the bot would name it in a comment. Only the first candidate can be."""
    reasons: tuple[str, ...]


def decide(signals: Signals, limit: int = 10) -> list[Candidate]:
    """The best `limit` candidates, best first."""
    best, scores = rank(signals, Weights(), limit)
    return [
        Candidate(
            key=int(pair["key"]),
            score=round(value, 4),
            confident=place == 0 and sureness(pair, value) >= CONFIDENT,
            reasons=_reasons(pair),
        )
        for place, (pair, value) in enumerate(zip(best, scores, strict=True))
    ]


def rank(signals: Signals, weights: Weights, limit: int) -> tuple[Signals, list[float]]:
    """The best `limit` of `signals` and their scores. Among equals the lower key, the original, leads."""
    scores = score(signals, weights).round(9)
    order = np.lexsort((signals["key"], -scores))[:limit]
    return signals[order], scores[order].tolist()


def sureness(pair: np.void, value: float) -> float:
    """The number to compare with `CONFIDENT`: the score `value`, lowered where the evidence is weak."""
    # Whoever points at an issue knows of it, and usually means a follow-up.
    if pair["mentioned"] or pair["other_tests"]:
        return 0
    if _may_be_siblings(pair):
        return value if _filed_twice(pair) else 0
    if pair["test_reports"] and pair["signature_reports"] and pair["words"] >= 0.3:
        return 1
    if _same_report(pair):
        return value
    return _sureness_of_error(pair, value) if 0 < pair["signature_reports"] <= _RARE else 0


def _may_be_siblings(pair: np.void) -> bool:
    """Whether one person filed both. Where authors are unknown, being filed on one day suggests it."""
    return bool(pair["same_author"] or (not pair["other_author"] and pair["age"] < 1))


def _filed_twice(pair: np.void) -> bool:
    same_title = not pair["title_added"] and not pair["title_dropped"]
    return bool(same_title and pair["words"] >= 0.85 and not pair["other_signatures"])


def _sureness_of_error(pair: np.void, value: float) -> float:
    """A shared rare error counts only if the rest of the two reports is alike too."""
    if pair["prose"] >= 0.6 and pair["words"] >= 0.45:
        return value
    # Reports on different subjects can quote one message. Without vectors, the words have to tell.
    one_subject = pair["words"] >= 0.55 if np.isnan(pair["meaning"]) else pair["meaning"] >= 0.66
    # A candidate closed long ago has a lower score, so `_DOUBT` also rules out errors fixed back then.
    return value - _DOUBT if one_subject and pair["words"] >= 0.4 else 0


def _same_report(pair: np.void) -> bool:
    """Near-identical words. Reports from one template have them too, but differ in their titles."""
    changes = pair["title_added"], pair["title_dropped"]
    # A few more words in one title may only narrow it to one module: then the descriptions must agree too.
    close = pair["title"] >= 0.95 or (pair["title"] >= 0.75 and pair["prose"] >= 0.4)
    same_subject = not any(changes) or (not all(changes) and close)
    return bool(same_subject and pair["words"] >= 0.65 and not pair["other_signatures"])


def _reasons(pair: np.void) -> tuple[str, ...]:
    reasons = []
    if pair["test_reports"]:
        reasons.append(SAME_TEST)
    if reports := pair["signature_reports"]:
        reasons.append(SAME_ERROR + (f", seen in {reports} earlier issues" if reports > 1 else ""))
    if pair["mentioned"]:
        reasons.append("mentioned in the report")
    if pair["words"] >= 0.85:
        reasons.append("nearly the same text")
    elif pair["title"] >= 0.6:
        reasons.append("similar title")
    elif pair["words"] >= 0.15:
        reasons.append("similar words")
    if pair["meaning"] >= 0.55 and pair["words"] < 0.85:
        reasons.append("similar meaning")
    return tuple(reasons or ["loosely alike"])
