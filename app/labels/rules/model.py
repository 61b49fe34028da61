"""The label model: one linear score per label over hashed features, with the reasons behind it.

A stored model is a compressed NumPy archive of `format` and `_ARRAYS`, with no pickles and no text.
Embeddings are left out on purpose: they add little here, for a download and far more time.
"""

import hashlib
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.config import BUILT_IN
from app.labels.rules import reasons
from app.labels.rules.archives import read_arrays
from app.labels.rules.features import COLUMNS, Features, columns, describe, describe_remark
from app.labels.rules.reading import Opening, read

SHIPPED_PATH = Path(__file__).with_name("shipped.npz")

FORMAT = 2
"""The layout of a stored model. A later release may add a format, and must still read this one."""

EXPLAINED_FROM = 0.1
"""A verdict with a lower score has no reasons, unless the model suggests its label from lower still."""
MAX_COMMENTS = 30
"""Only the first comments are read: by then a thread has said what it is about."""

_TELLING_COMMENTS = 3
_ARRAYS = {"weights": (COLUMNS, len(BUILT_IN)), "bias": (len(BUILT_IN),), "cutoffs": (len(BUILT_IN), 2)}


@dataclass(frozen=True, slots=True)
class Subject:
    """A thread's text. `comments` are people's, and only those of an issue."""

    title: str
    body: str = ""
    comments: tuple[str, ...] = ()
    tests: tuple[str, ...] | None = None
    """Those in the title, by the project's catalogue. With none at hand, naming conventions decide."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """How likely one label is, from 0 to 1, and the phrases that speak for it."""

    name: str
    score: float
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Cutoffs:
    """The scores from which a label is applied, and from which it is only suggested."""

    apply: float
    suggest: float


@dataclass(frozen=True, eq=False)
class LabelModel:
    """Weights with a row per hashed feature and a column per label."""

    weights: NDArray[np.float16]
    bias: NDArray[np.float64]
    cutoffs: Mapping[str, Cutoffs]

    @cached_property
    def version(self) -> str:
        """A digest of everything that the model holds."""
        content = self.weights.tobytes() + self.bias.tobytes() + self._cutoff_array().tobytes()
        return f"{FORMAT}-{hashlib.sha256(content).hexdigest()[:12]}"

    def judge(self, subjects: Sequence[Subject]) -> list[tuple[Verdict, ...]]:
        """A verdict on every label, in the order of `BUILT_IN`, for each subject."""
        return [self._judge(subject) for subject in subjects]

    def to_bytes(self) -> bytes:
        """The model as a NumPy archive of plain arrays."""
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer, format=FORMAT, weights=self.weights, bias=self.bias, cutoffs=self._cutoff_array()
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "LabelModel":
        """The model that `to_bytes` wrote. Raises `UnreadableModel` for anything else."""
        weights, bias, cutoffs = read_arrays(content, "format", FORMAT, _ARRAYS)
        return cls(weights, bias, {n: Cutoffs(*p) for n, p in zip(BUILT_IN, cutoffs.tolist(), strict=True)})

    def _cutoff_array(self) -> NDArray[np.float64]:
        return np.array([astuple(self.cutoffs[name]) for name in BUILT_IN])

    def _judge(self, subject: Subject) -> tuple[Verdict, ...]:
        opening = read(subject.body)
        features = describe(subject.title, opening, subject.tests)
        remarks = [describe_remark(read(comment), features) for comment in subject.comments[:MAX_COMMENTS]]
        logits = self.bias + self._weigh(features.values)
        if remarks:
            logits += self._lift(remarks, features, opening)
        verdicts = []
        for label, (name, logit) in enumerate(zip(BUILT_IN, logits.tolist(), strict=True)):
            score = (1 + math.tanh(logit / 2)) / 2
            phrases: tuple[str, ...] = ()
            if score >= min(EXPLAINED_FROM, self.cutoffs[name].suggest):
                phrases = reasons.explain(
                    self.weights[:, label], [features, *remarks], subject.title, opening
                )
            verdicts.append(Verdict(name, score, phrases))
        return tuple(verdicts)

    def _weigh(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        rows = self.weights.take(columns(values), axis=0)
        return np.fromiter(values.values(), np.float64) @ rows

    def _lift(self, remarks: list[Features], report: Features, opening: Opening) -> NDArray[np.float64]:
        """What comments add to the logits, by saying what the report did not.

        Only the few strongest count, and less so in a long thread, so that one stray remark decides
        nothing. If the report has no prose of its own, they count double. No comment lowers a score.
        """
        news = [
            {n: value for n, value in remark.values.items() if n not in report.values} for remark in remarks
        ]
        gains = np.sort(np.maximum([self._weigh(values) for values in news], 0), axis=0)
        share = 1 / (len(remarks) + 1) ** 0.5 if opening.prose else 2 / len(remarks) ** 0.5
        lift: NDArray[np.float64] = share * gains[-_TELLING_COMMENTS:].sum(axis=0)
        return lift


@cache
def shipped() -> LabelModel:
    """The model that comes with the package."""
    return LabelModel.from_bytes(SHIPPED_PATH.read_bytes())
