"""The model of one of a tracker's own labels, and what its trial says of any cut-off."""

import hashlib
import io
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from app.config import DEFAULT_PRECISION, LabelConfig
from app.labels.rules.archives import read_arrays
from app.labels.rules.features import COLUMNS
from app.labels.rules.model import Verdict
from app.labels.rules.own_features import Reading

FORMAT = 1

MIN_EXAMPLES = 15
"""A label needs so many threads with it, and as many without, to be learned."""
LATER_SHARE = 1 / 3
"""The trial sets aside the later threads that hold this share of those with the label."""
MIN_EVIDENCE = 20
"""A cut-off must have picked so many later threads for its precision to count."""

_ARRAYS = {"weights": (COLUMNS,), "bias": (), "earlier": (None, 2), "later": (None, 2)}
_MIN_SUGGEST, _EVEN = 0.15, 0.5
_SHARE_OF_F1 = 0.4
_APPLY_CHOICES = (*(step / 20 for step in range(10, 20)), 0.98)


@dataclass(frozen=True, slots=True)
class Measure:
    """How a cut-off did: it `picked` so many threads, and was `right` on so many of the label's `cases`."""

    picked: int
    right: int
    cases: int

    @property
    def precision(self) -> float:
        return self.right / max(self.picked, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.cases, 1)

    @property
    def sure_precision(self) -> float:
        """The precision less one standard error, by Wilson's formula."""
        spread = math.sqrt(self.right * (1 - self.precision) + 0.25)
        return (self.right + 0.5 - spread) / (self.picked + 1)


@dataclass(frozen=True, eq=False)
class OwnModel:
    """Weights over hashed features, and the scores that threads got from models that had not seen them."""

    weights: NDArray[np.float16]
    bias: NDArray[np.float64]
    earlier: NDArray[np.float32]
    """A score and the truth for each older thread, by cross-validation."""
    later: NDArray[np.float32]
    """The same for each later thread, from a model of the older ones alone."""

    @cached_property
    def version(self) -> str:
        content = b"".join(array.tobytes() for array in self._arrays().values())
        return f"own{FORMAT}-{hashlib.sha256(content).hexdigest()[:12]}"

    def judge(self, label: str, reading: Reading, explained_from: float = 1) -> Verdict:
        """The chance that maintainers give the thread the label, with reasons if that is high enough."""
        gains = self.weights[reading.columns] * reading.values
        score = (1 + math.tanh((gains.sum() + self.bias) / 2)) / 2
        return Verdict(label, score, reading.quote(gains) if score >= explained_from else ())

    def to_bytes(self) -> bytes:
        """The model as a NumPy archive of plain arrays."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, own_format=FORMAT, **self._arrays())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "OwnModel":
        """The model that `to_bytes` wrote. Raises `UnreadableModel` for anything else."""
        return cls(*read_arrays(content, "own_format", FORMAT, _ARRAYS))

    def _arrays(self) -> dict[str, NDArray[np.floating]]:
        return {name: getattr(self, name) for name in _ARRAYS}


@dataclass(frozen=True, slots=True)
class Standing:
    """A label's cut-offs, and how each did on the later threads."""

    suggest: float
    suggested: Measure
    apply: float | None
    """None while the label is only suggested."""
    applied: Measure | None
    """At `apply`, or at a configured cut-off that falls short."""
    precision: float
    """What the maintainers ask for."""


@lru_cache(maxsize=256)
def standing(model: OwnModel, settings: LabelConfig) -> Standing:
    """The cut-offs in force. No setting applies a label that has not reached the precision asked for."""
    wanted = DEFAULT_PRECISION if settings.precision is None else settings.precision
    suggest = settings.suggest
    if suggest is None:
        suggest = min(_best_for_f1(model.earlier), 1 if settings.apply is None else settings.apply)
    possible = sorted({max(cutoff, suggest) for cutoff in _APPLY_CHOICES})
    later = {c: measure(model.later, c) for c in (possible if settings.apply is None else [settings.apply])}
    every = np.vstack([model.earlier, model.later])

    def reaches(cutoff: float) -> bool:
        """A cut-off may pass by luck, or on one batch of like threads. So it needs a margin, twice."""
        found = later[cutoff]
        is_sure = min(found.sure_precision, measure(every, cutoff).sure_precision) >= wanted
        return found.picked >= MIN_EVIDENCE and is_sure

    apply = next(filter(reaches, later), None)
    shown = settings.apply if apply is None else apply
    applied = None if shown is None else later[shown]
    return Standing(suggest, measure(model.later, suggest), apply, applied, wanted)


def measure(trial: NDArray[np.float32], cutoff: float) -> Measure:
    picked, truth = trial[:, 0] >= cutoff, trial[:, 1] > 0
    return Measure(int(picked.sum()), int((picked & truth).sum()), int(truth.sum()))


def _best_for_f1(trial: NDArray[np.float32]) -> float:
    """For true probabilities that is half the best F1, which is steadier than the place where it was found.

    New threads score lower than those of the trial, so it is a little less. It stays well above the label's
    share, or a label that the text does not show would be suggested on every thread.
    """
    truth = trial[np.argsort(-trial[:, 0]), 1]
    best = float((2 * truth.cumsum() / (truth.sum() + np.arange(1, len(truth) + 1))).max())
    return round(min(max(_SHARE_OF_F1 * best, _MIN_SUGGEST, 1.5 * float(truth.mean())), _EVEN), 2)
