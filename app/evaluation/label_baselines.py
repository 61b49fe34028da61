"""What the label model has to beat: keywords, and TF-IDF with logistic regression."""

from collections.abc import Sequence

import numpy as np
import re2
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from app.labels.rules.corpus import Row

_MAX_BODY = 2_000
_KEYWORDS = {
    "flaky-test": re2.compile(r"flak[yei]|intermittent|sporadic|unstable|instable|non-?deterministic"),
    "performance": re2.compile(r"performance|\bslow|speed.?up|latency|memory (leak|usage)|\bperf\b|faster"),
    "build-failure": re2.compile(
        r"(build|compil|link)\w* (fail|error|broke)|(fail\w*|unable) to (build|compile)"
        r"|can.?(no)?t (build|compile)|undefined reference"
    ),
}


def has_keyword(row: Row, label: str) -> bool:
    """Whether the title or body holds one of the label's usual words."""
    return bool(_KEYWORDS[label].search(_text(row).lower()))


def tfidf(learned: Sequence[Row], scored: Sequence[Row]) -> tuple[csr_matrix, csr_matrix]:
    """The word vectors of both sets of rows, with a vocabulary and IDF from the first."""
    vectorizer = TfidfVectorizer(min_df=2, sublinear_tf=True)
    return vectorizer.fit_transform(map(_text, learned)), vectorizer.transform(map(_text, scored))


def regression_logits(
    learned: csr_matrix, truth: NDArray[np.bool_], scored: csr_matrix
) -> NDArray[np.float64]:
    """The logits of `scored` from a class-balanced logistic regression."""
    regression = LogisticRegression(C=4, class_weight="balanced", solver="liblinear", random_state=0)
    return np.asarray(regression.fit(learned, truth).decision_function(scored))


def _text(row: Row) -> str:
    return f"{row['title']}\n{row['title']}\n{(row['body'] or '')[:_MAX_BODY]}"
