"""Which candidates to show, and why."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.duplicates.rules import calibration
from app.duplicates.rules.ranking import Signals, Weights, score
from app.duplicates.rules.sureness import sureness

SAME_TEST, SAME_ERROR = "same test", "same error"


@dataclass(frozen=True, slots=True)
class Candidate:
    """An earlier issue that a new one may duplicate."""

    key: int
    score: float
    """From 0 to 1. It orders candidates; it is not a probability."""
    sureness: float
    """From 0 to 1: how strong the evidence is that the two are one problem. It is 0 for all but the first."""
    reasons: tuple[str, ...]
    confident: bool = False
    """Whether the bot would name it in a comment. That depends on the repository's past: see `judged`."""


def decide(signals: Signals, limit: int = 10) -> list[Candidate]:
    """The best `limit` candidates, best first. None is confident until it is `judged`."""
    best, scores = rank(signals, Weights(), limit)
    first = sureness(best[:1], signals) if scores else 0.0
    return [
        Candidate(
            key=int(pair["key"]),
            score=round(value, 4),
            sureness=0.0 if place else first,
            reasons=_reasons(pair),
        )
        for place, (pair, value) in enumerate(zip(best, scores, strict=True))
    ]


def first_sureness(candidates: Sequence[Candidate]) -> float:
    """What an issue with these candidates adds to its repository's past."""
    return candidates[0].sureness if candidates else 0.0


def judged(candidates: Sequence[Candidate], confident: bool) -> list[Candidate]:
    """The candidates, with this verdict on the first."""
    return [replace(each, confident=confident and not place) for place, each in enumerate(candidates)]


class Precedents:
    """Judges the issues of one repository, which come in order, each by those before it."""

    def __init__(self) -> None:
        self._past: deque[float] = deque(maxlen=calibration.WINDOW)

    def judge(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The next issue's candidates, with `confident` calibrated."""
        value = first_sureness(candidates)
        confident = calibration.is_confident(value, self._past)
        self._past.append(value)
        return judged(candidates, confident)


def rank(signals: Signals, weights: Weights, limit: int) -> tuple[Signals, list[float]]:
    """The best `limit` of `signals` and their scores. Among equals the lower key, the original, leads."""
    scores = score(signals, weights).round(9)
    order = np.lexsort((signals["key"], -scores))[:limit]
    return signals[order], scores[order].tolist()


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
