"""How strong the evidence is that an issue and its first candidate are one problem.

A high score is not enough. The most alike issues of a tracker are often siblings ("Remove X in module A",
"Remove X in module B"), or one person's reports on several faults, with the same pasted set-up.
"""

import math

import numpy as np

from app.duplicates.rules.ranking import Signals, fading, likeness, scarcity

_CROWD = slice(2, 10)
"""The runners-up, by their words, show how alike this issue is to those that it does not duplicate."""
_LEAST_CROWD = 0.3
_NO_BODY = 0.5


def sureness(first: Signals, shortlist: Signals) -> float:
    """From 0 to 1, for the one candidate in `first`. The weights are fitted on pairs that were read."""
    [pair] = first
    # Whoever points at an issue knows of it, and usually means a follow-up.
    if pair["mentioned"] or pair["other_tests"] or (pair["test_reports"] and pair["other_signatures"]):
        return 0.0
    if pair["test_reports"] and pair["same_first_error"] and pair["words"] >= 0.3:
        return 1.0
    if _are_siblings(pair) or _is_routine(pair, shortlist) or not _share_a_subject(pair):
        return 0.0
    (words, wording, meaning), (age, since_closed) = likeness(first), fading(first)
    less_found, more_found = _found(pair)
    crowd = np.sort(likeness(shortlist)[0])[::-1][_CROWD].sum() / (_CROWD.stop - _CROWD.start)
    same_test = 0.7 * scarcity(first["test_reports"])
    [odds] = (
        (1.2 * words + 2.0 * wording + 2.5 * meaning - 2.8 * max(crowd, _LEAST_CROWD))
        + (0.95 * less_found - 1.35 * math.sqrt(1 - more_found))
        + 0.8 * np.maximum(scarcity(first["signature_reports"]), same_test)
        - (0.16 * age + 0.33 * since_closed + 1.2 * _may_be_a_series(pair) + 2.0)
    )
    return round(1 / (1 + math.exp(-odds)), 4)


def _found(pair: np.void) -> list[float]:
    """How much of each title the other issue has, the lesser first."""
    return sorted(round(float(pair[name]), 6) for name in ("title_found", "their_title_found"))


def _same_title(pair: np.void) -> bool:
    return not pair["title_added"] and not pair["title_dropped"]


def _may_be_a_series(pair: np.void) -> bool:
    """Where authors are unknown, being filed on one day suggests one person."""
    return bool(not pair["other_author"] and pair["age"] < 1 and not _same_title(pair))


def _are_siblings(pair: np.void) -> bool:
    """One person filed both, or one is the other with a detail changed: then that detail is the point."""
    if pair["same_author"]:
        return not (_same_title(pair) and pair["words"] >= 0.8)
    less_found, more_found = _found(pair)
    is_copied = pair["wording"] >= 0.5
    if is_copied and _may_be_a_series(pair) and less_found < 0.9:
        return True
    # Their logs are all that they have in common, and the errors in those differ.
    if pair["other_signatures"] and pair["words"] >= 0.55 and pair["prose"] < 0.15:
        return True
    if not (pair["title_added"] and pair["title_dropped"]) or (pair["test_reports"] and less_found >= 0.75):
        return False
    if is_copied:
        return bool(pair["title"] >= 0.4)
    # Like titles over descriptions that were written apart are two people's words for one thing.
    is_described_apart = pair["body_size"] >= 3 and pair["prose"] < 0.4
    return bool(pair["title"] >= 0.7 and more_found < 1 and not is_described_apart)


def _is_routine(pair: np.void, shortlist: Signals) -> bool:
    """Whether a title keeps coming back with nothing to show that it is for one fault, as a job's does."""
    uses = np.count_nonzero((shortlist["title_added"] == 0) & (shortlist["title_dropped"] == 0))
    is_bare = pair["body_size"] < _NO_BODY and uses > 1 and pair["age"] >= 1
    return bool(is_bare or (pair["same_author"] and pair["age"] >= 6))


def _share_a_subject(pair: np.void) -> bool:
    """Bodies may agree on what is beside the point, so each issue must have what the other's title says."""
    less_found, more_found = _found(pair)
    if pair["title_size"] + pair["body_size"] < 3.5:
        return False
    if pair["body_size"] < _NO_BODY:
        return less_found >= 0.9
    # One of two reports of an error may have a vague title. So may both, if they were written apart.
    written_apart = pair["same_first_error"] and pair["prose"] < 0.4
    return bool(less_found >= 0.55 or (pair["signature_reports"] and more_found >= 0.9) or written_apart)
