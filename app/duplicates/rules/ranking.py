"""From what two issues have in common to a score: a weighted sum, squeezed into 0..1."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.rarity import Floats

RELATED = 0.4
"""Show a candidate as "possibly related" from this score up."""

_MIDDLE, _SPREAD = 10.5, 3.0
UNKNOWN_AGE_DAYS = 60.0

SIGNALS = np.dtype(
    [
        ("key", "i8"),
        # Cosines. `meaning` is NaN where either issue has no vector.
        ("words", "f8"),
        ("wording", "f8"),
        ("meaning", "f8"),
        ("title", "f8"),
        ("prose", "f8"),
        # The share of the new issue's title that the candidate has anywhere, and the reverse.
        ("title_found", "f8"),
        ("their_title_found", "f8"),
        # The terms of the shorter title, and of the shorter body without its boilerplate.
        ("title_size", "f8"),
        ("body_size", "f8"),
        # How many terms stand only in the new issue's title, and only in the candidate's.
        ("title_added", "i4"),
        ("title_dropped", "i4"),
        # How many of the author's own terms the candidate has nowhere, and the reverse.
        ("own_added", "i4"),
        ("own_dropped", "i4"),
        # Days since the candidate was opened (NaN if unknown) and since it was closed (NaN if it is not).
        ("age", "f8"),
        ("closed_for", "f8"),
        # Whether the repository's closing times are known at all, so that "not closed" means open.
        ("closings_known", "?"),
        # How many earlier issues have the shared test, and the rarest shared signature. 0 if none is shared.
        ("test_reports", "i4"),
        ("signature_reports", "i4"),
        # Whether both have tests, or signatures, and none in common.
        ("other_tests", "?"),
        ("other_signatures", "?"),
        # Whether they lead with one error. An issue about a test leads with that test's.
        ("same_first_error", "?"),
        # Neither holds if an author is unknown.
        ("same_author", "?"),
        ("other_author", "?"),
        # Whether the new issue points at the candidate, and whether at any issue, as a follow-up does.
        ("mentioned", "?"),
        ("refers", "?"),
    ]
)
"""How a candidate compares with the issue in hand."""

Signals = NDArray[np.void]


@dataclass(frozen=True, slots=True)
class Weights:
    """The weight of each column of `features`."""

    words: float = 8.9
    wording: float = 2.9
    title: float = 0.7
    meaning: float = 9.2
    test: float = 2.0
    signature: float = 1.8
    mentioned: float = 2.6
    age: float = -1.0
    age_while_tracked: float = -0.2
    closed: float = -0.4
    since_closed: float = -1.1


def likeness(signals: Signals) -> tuple[Floats, Floats, Floats]:
    """The cosines of words, wording and meaning, bent so that equal steps tell about as much."""
    words = signals["words"] ** 0.6
    # Without a vector, take the usual cosine for such words: scores then share one scale.
    meaning = np.where(np.isnan(signals["meaning"]), 0.33 + 0.52 * words, signals["meaning"])
    return words, np.sqrt(signals["wording"]), meaning


def _fading(signals: Signals) -> tuple[Floats, Floats]:
    """The logarithms of the weeks since each candidate was opened, and since it was closed."""
    age = np.nan_to_num(signals["age"], nan=UNKNOWN_AGE_DAYS)
    return np.log1p(age / 7), np.log1p(np.nan_to_num(signals["closed_for"]) / 7)


def features(signals: Signals) -> Floats:
    """A row for each candidate, and a column for each of `Weights`."""
    (words, wording, meaning), (age, since_closed) = likeness(signals), _fading(signals)
    columns = [
        words,
        wording,
        signals["their_title_found"],
        meaning,
        _scarcity(signals["test_reports"]),
        _scarcity(signals["signature_reports"]),
        signals["mentioned"],
        # Where closings are unknown, age has to stand in for "probably fixed by now".
        age * ~signals["closings_known"],
        age * signals["closings_known"],
        ~np.isnan(signals["closed_for"]),
        since_closed,
    ]
    return np.column_stack(columns)


def score(signals: Signals, weights: Weights) -> Floats:
    """The score of each candidate. It orders them; it is not a probability."""
    scores: Floats = 1 / (1 + np.exp((_MIDDLE - features(signals) @ astuple(weights)) / _SPREAD))
    return scores


def _scarcity(reports: NDArray[np.int32]) -> Floats:
    """What a shared test or error is worth: 1 if only the candidate has it too, and 0 if none is shared."""
    return np.where(reports > 0, 1 / np.sqrt(reports.clip(min=1)), 0)
