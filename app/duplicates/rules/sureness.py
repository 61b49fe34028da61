"""How strong the evidence is that an issue and its first candidate are one problem.

A high score is not enough. The most alike issues of a tracker are often siblings ("Remove X in module A",
"Remove X in module B"), follow-ups, or reports of one general error that has many causes.
"""

import math

import numpy as np

from app.duplicates.rules.ranking import UNKNOWN_AGE_DAYS, Signals, likeness

_CROWD, _USUAL_CROWD = 3, 0.4
"""A title that is more alike than usual to this many other issues names a symptom, not a fault."""
_NO_BODY = 0.5
_DETAIL = 4
"""A copy in which no more terms than this were changed is about those terms."""


def sureness(first: Signals, shortlist: Signals) -> float:
    """From 0 to 1, for the one candidate in `first`. The weights are fitted on pairs that were read."""
    [pair] = first
    # Whoever points at an issue knows of it, and usually means a follow-up.
    if pair["mentioned"] or pair["other_tests"] or pair["other_signatures"]:
        return 0.0
    if pair["test_reports"] and pair["same_first_error"] and pair["words"] >= 0.3:
        return 1.0
    if _are_siblings(pair) or not _share_a_subject(pair, shortlist):
        return 0.0
    if _same_title(pair) and pair["words"] >= 0.95 and pair["body_size"] >= _NO_BODY:
        return 1.0
    [words], _, [meaning] = likeness(first)
    less_found, more_found = _found(pair)
    crowd = np.sort(shortlist["title"][shortlist["key"] != pair["key"]])[-_CROWD:].sum() / _CROWD
    odds = (
        (1.6 * words + 2.6 * meaning + 0.65 * bool(pair["signature_reports"]))
        # Each saying what the other's title says tells more than titles that are worded alike.
        + (1.3 * less_found - 0.9 * math.sqrt(1 - more_found) - 1.1 * pair["title"])
        - (1.7 * max(crowd - _USUAL_CROWD, 0) + 0.5 * _titles_differ(pair) * pair["prose"])
        - (1.05 * pair["refers"] + 1.35 * _may_be_a_series(pair))
        - (0.18 * math.log1p(np.nan_to_num(pair["age"], nan=UNKNOWN_AGE_DAYS)) + 2.45)
    )
    return round(1 / (1 + math.exp(-odds)), 4)


def _found(pair: np.void) -> list[float]:
    """How much of each title the other issue has, the lesser first."""
    return sorted(round(float(pair[name]), 6) for name in ("title_found", "their_title_found"))


def _same_title(pair: np.void) -> bool:
    return not pair["title_added"] and not pair["title_dropped"]


def _titles_differ(pair: np.void) -> bool:
    """Whether each title has a word that the other lacks."""
    return bool(pair["title_added"] and pair["title_dropped"])


def _is_reworded(pair: np.void) -> bool:
    """Whether each author has a word that the other issue has nowhere."""
    return bool(pair["own_added"] and pair["own_dropped"])


def _may_be_a_series(pair: np.void) -> bool:
    """Where authors are unknown, being filed on one day suggests one person."""
    return bool(not pair["other_author"] and pair["age"] < 1 and not _same_title(pair))


def _are_siblings(pair: np.void) -> bool:
    """One person filed both, or one is the other with a detail changed: then that detail is the point."""
    if pair["same_author"] and not (_same_title(pair) and pair["words"] >= 0.8 and pair["age"] < 0.5):
        return True
    if pair["wording"] < 0.5 and pair["words"] < 0.8:
        return False
    changed = pair["own_added"] + pair["own_dropped"]
    if (
        0 < changed <= _DETAIL
        and (_is_reworded(pair) or not _same_title(pair))
        and not pair["signature_reports"]
    ):
        return True
    about_one_test = pair["test_reports"] and _found(pair)[0] >= 0.75
    is_retitled = _titles_differ(pair) and pair["title"] >= 0.4 and not about_one_test
    return bool(is_retitled or _may_be_a_series(pair))


def _share_a_subject(pair: np.void, shortlist: Signals) -> bool:
    """Bodies may agree on what is beside the point, such as a form or a log, so the titles must too."""
    less_found, more_found = _found(pair)
    least_size = 3 if pair["other_author"] else 3.5
    if pair["title_size"] < 2 or pair["title_size"] + pair["body_size"] < least_size:
        return False
    if pair["body_size"] >= _NO_BODY:
        # "Bug report" may be a form's title, and then what was filled in must be the same.
        return more_found >= 0.5 and bool(pair["title_size"] >= 3 or not _is_reworded(pair))
    # A bare title that keeps coming back is a job's.
    uses = np.count_nonzero((shortlist["title_added"] == 0) & (shortlist["title_dropped"] == 0))
    return less_found >= 0.9 and bool(uses == 1 or pair["age"] < 1)
