"""Count what the bot would have done against what maintainers did. Their silence counts as unknown."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from app import times
from app.config import BUILT_IN, Writes
from app.duplicates.candidate_links import Pair
from app.duplicates.rules.index import Candidate
from app.labels.rules.model import Cutoffs
from app.replay.shapes import (
    Comments,
    DuplicateRow,
    Duplicates,
    Figures,
    Label,
    LabelRow,
    StoredExample,
    StoredPair,
)
from app.times import Time

LABEL_CUTOFFS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
DUPLICATE_CUTOFFS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
EXAMPLES = 5
RECENT_WEEKS = 12

_WEEK = 7 * times.DAY_SECONDS


@dataclass(frozen=True, slots=True)
class Case:
    """What the bot made of one issue when it was filed, and what maintainers have said of its labels."""

    thread_id: int
    opened_at: Time
    scores: Mapping[str, float]
    answers: Mapping[str, bool]
    rejected: frozenset[str]
    """The labels that a person took off, as against never added."""
    candidates: Sequence[Candidate] = ()
    has_history_or_timings: bool = False
    """Whether its comment would have told of a test's earlier issues, or had a table of timings."""
    has_vector: bool = False

    @property
    def is_confident(self) -> bool:
        return bool(self.candidates and self.candidates[0].confident)


def figures(
    cases: Sequence[Case],
    groups: Mapping[int, Hashable],
    judged: Mapping[Pair, bool | None],
    cutoffs: Mapping[str, Cutoffs],
    writes: Writes,
) -> Figures[StoredExample, StoredPair]:
    """The figures for `cases`. They are in time order, as is `groups`: each issue's group of duplicates."""
    return {
        "issues": len(cases),
        "first": cases[0].opened_at if cases else None,
        "last": cases[-1].opened_at if cases else None,
        "embedded": sum(case.has_vector for case in cases),
        "labels": [label_figures(label, cases, cutoffs[label]) for label in BUILT_IN],
        "duplicates": _duplicates(cases, groups, judged),
        "comments": _comments(cases, writes),
    }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None


def _spread(cases: Sequence[Case]) -> list[Case]:
    """A few of `cases`, evenly through time: the most striking ones would mislead."""
    count = min(len(cases), EXAMPLES)
    return [cases[(2 * place + 1) * len(cases) // (2 * count)] for place in range(count)]


def label_figures(label: str, cases: Sequence[Case], own: Cutoffs) -> Label[StoredExample]:
    answers = Counter(case.answers.get(label) for case in cases)
    applied = [case for case in cases if case.scores[label] >= own.apply]
    missed = [case for case in cases if case.answers.get(label) and case.scores[label] < own.suggest]
    unconfirmed = [case for case in applied if not case.answers.get(label)]
    return {
        "name": label,
        "apply": own.apply,
        "suggest": own.suggest,
        "by_maintainers": answers[True],
        "cutoffs": [
            _label_row(label, cutoff, [case for case in cases if case.scores[label] >= cutoff], answers)
            for cutoff in sorted({*LABEL_CUTOFFS, own.apply, own.suggest})
        ],
        "examples": {
            kind: [{"thread_id": c.thread_id, "score": round(c.scores[label], 2)} for c in _spread(chosen)]
            for kind, chosen in (("unconfirmed", unconfirmed), ("missed", missed))
        },
    }


def _label_row(
    label: str, cutoff: float, labelled: Sequence[Case], answers: Counter[bool | None]
) -> LabelRow:
    said = Counter(case.answers.get(label) for case in labelled)
    rejected = sum(label in case.rejected and label in case.answers for case in labelled)
    return {
        "cutoff": cutoff,
        "labelled": len(labelled),
        "agreed": said[True],
        "rejected": rejected,
        "passed_over": said[False] - rejected,
        "unknown": said[None],
        # Where no issue counts as a no, any bot would score 100%.
        "precision": _share(said[True], said[True] + said[False]) if answers[False] else None,
        "coverage": _share(said[True], answers[True]),
    }


def _duplicates(
    cases: Sequence[Case], groups: Mapping[int, Hashable], judged: Mapping[Pair, bool | None]
) -> Duplicates[StoredPair]:
    firsts: dict[Hashable, int] = {}
    for thread_id, group in groups.items():
        firsts.setdefault(group, thread_id)
    marked = [case for case in cases if firsts[groups[case.thread_id]] != case.thread_id]

    def verdict(case: Case, candidate: Candidate) -> bool | None:
        said = judged.get(frozenset((case.thread_id, candidate.key)))
        return True if said is None and groups[candidate.key] == groups[case.thread_id] else said

    def row(named: Sequence[Case]) -> DuplicateRow:
        said = Counter(verdict(case, case.candidates[0]) for case in named)
        return {
            "named": len(named),
            "agreed": said[True],
            "rejected": said[False],
            "unknown": said[None],
            # Few duplicates are ever marked, so this is a lower bound.
            "precision": _share(said[True], len(named)) if marked else None,
            "coverage": _share(min(said[True], len(marked)), len(marked)),
        }

    with_any = [case for case in cases if case.candidates]
    confident = [case for case in cases if case.is_confident]
    unconfirmed = [case for case in confident if not verdict(case, case.candidates[0])]
    return {
        "by_maintainers": len(marked),
        "among_shown": sum(any(verdict(case, found) for found in case.candidates) for case in marked),
        "confident": row(confident),
        "cutoffs": [
            {"cutoff": cutoff, **row([case for case in with_any if case.candidates[0].score >= cutoff])}
            for cutoff in DUPLICATE_CUTOFFS
        ],
        "examples": [
            {"thread_id": case.thread_id, "other_id": best.key, "reasons": list(best.reasons)}
            for case in _spread(unconfirmed)
            for best in case.candidates[:1]
        ],
    }


def _comments(cases: Sequence[Case], writes: Writes) -> Comments:
    """The bot has one comment on a thread, however much it has to tell."""
    duplicates = {case.thread_id for case in cases if writes.duplicate_comments and case.is_confident}
    histories = {case.thread_id for case in cases if writes.history_comments and case.has_history_or_timings}
    either = duplicates | histories
    commented = [case.opened_at for case in cases if case.thread_id in either]
    weeks = max(times.seconds_between(cases[0].opened_at, cases[-1].opened_at) / _WEEK, 1) if cases else 1
    recent = sum(times.seconds_between(at, cases[-1].opened_at) < RECENT_WEEKS * _WEEK for at in commented)
    by_week = Counter(times.to_datetime(at).strftime("%G-W%V") for at in commented)
    busiest = max(by_week, key=by_week.__getitem__, default=None)
    return {
        "total": len(commented),
        "on_duplicates": len(duplicates),
        "on_history_or_timings": len(histories - duplicates),
        "weeks": round(weeks, 1),
        "per_week": round(len(commented) / weeks, 2),
        "recent_weeks": round(min(weeks, RECENT_WEEKS), 1),
        "recently_per_week": round(recent / min(weeks, RECENT_WEEKS), 2),
        "busiest_week": {"week": busiest, "comments": by_week[busiest]} if busiest else None,
        "by_week": dict(by_week),
    }
