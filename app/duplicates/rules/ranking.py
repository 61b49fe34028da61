"""From what two issues have in common to a score: a weighted sum, squeezed into 0..1."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules.similarity import Floats

RELATED = 0.4
"""Show a candidate as "possibly related" from this score up."""

_MIDDLE, _SPREAD = 10.0, 3.0
_UNKNOWN_AGE_DAYS = 60.0

SIGNALS = np.dtype(
    [
        ("key", "i8"),
        # Cosines. `meaning` is NaN where either issue has no vector.
        ("words", "f8"),
        ("meaning", "f8"),
        ("title", "f8"),
        ("prose", "f8"),
        # How many terms stand only in the new issue's title, and only in the candidate's.
        ("title_added", "i4"),
        ("title_dropped", "i4"),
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
        # Neither holds if an author is unknown.
        ("same_author", "?"),
        ("other_author", "?"),
        ("mentioned", "?"),
    ]
)
"""How a candidate compares with the issue in hand."""

Signals = NDArray[np.void]


@dataclass(frozen=True, slots=True)
class Weights:
    """The weight of each column of `features`."""

    words: float = 11.7
    meaning: float = 8.8
    test: float = 2.5
    signature: float = 2.8
    mentioned: float = 2.7
    age: float = -1.1
    age_while_tracked: float = -0.2
    closed: float = -0.5
    since_closed: float = -1.1


def features(signals: Signals) -> Floats:
    """A row for each candidate, and a column for each of `Weights`."""
    words = signals["words"] ** 0.7
    age = np.log1p(np.nan_to_num(signals["age"], nan=_UNKNOWN_AGE_DAYS) / 7)
    columns = [
        words,
        # Without a vector, take the usual cosine for such words: scores then share one scale.
        np.where(np.isnan(signals["meaning"]), 0.3 + 0.55 * words, signals["meaning"]),
        _rarity(signals["test_reports"]),
        _rarity(signals["signature_reports"]),
        signals["mentioned"],
        # Where closings are unknown, age has to stand in for "probably fixed by now".
        age * ~signals["closings_known"],
        age * signals["closings_known"],
        ~np.isnan(signals["closed_for"]),
        np.log1p(np.nan_to_num(signals["closed_for"]) / 7),
    ]
    return np.column_stack(columns)


def score(signals: Signals, weights: Weights) -> Floats:
    """The score of each candidate. It orders them; it is not a probability."""
    scores: Floats = 1 / (1 + np.exp((_MIDDLE - features(signals) @ astuple(weights)) / _SPREAD))
    return scores


def _rarity(reports: NDArray[np.int32]) -> Floats:
    return np.where(reports > 0, 1 / np.sqrt(reports.clip(min=1)), 0)
