"""What the shipped model learns from: model-labelled real issues, and made-up examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from app.labels.rules import corpus
from app.labels.rules.matrix import matrix
from app.labels.rules.model import LABELS, Subject

EXAMPLES_PATH = Path(__file__).with_name("examples.txt")
MADE_UP = "made-up"

_TARGET = {True: 1.0, False: 0.0, None: 0.5}


@dataclass(frozen=True)
class TrainingSet:
    """Rows of features, with what is known about each."""

    features: csr_matrix
    targets: NDArray[np.float64]
    """A column per label: 1 for yes, 0 for no and a half for unsure."""
    trackers: NDArray[np.str_]
    samples: NDArray[np.str_]
    """How each row was drawn: see `corpus.Answer`."""

    def only(self, keep: NDArray[np.bool_]) -> "TrainingSet":
        """The rows where `keep` is true."""
        return TrainingSet(self.features[keep], self.targets[keep], self.trackers[keep], self.samples[keep])


def gather(rows: list[corpus.Row]) -> TrainingSet:
    """The examples in those of the training `rows` that are model-labelled, and in the made-up examples."""
    answers = corpus.answers()
    found = [
        (corpus.subject(row), [_TARGET[answer.truth[name]] for name in LABELS], row["repo"], answer.sample)
        for row in rows
        if (answer := answers.get(corpus.key(row)))
    ]
    if not found:
        raise corpus.MissingData("the data folder holds none of the model-labelled training issues")
    found += [
        (subject, [float(n == label) for n in LABELS], MADE_UP, MADE_UP) for subject, label in examples()
    ]
    subjects, targets, trackers, samples = zip(*found, strict=True)
    return TrainingSet(matrix(subjects), np.array(targets), np.array(trackers), np.array(samples))


def examples() -> Iterator[tuple[Subject, str]]:
    """The made-up examples, each with its label or an empty string."""
    label = ""
    for line in EXAMPLES_PATH.read_text(encoding="utf-8").splitlines():
        if line in (f"[{name}]" for name in (*LABELS, "")):
            label = line[1:-1]
        elif line and not line.startswith("#"):
            title, _, body = line.partition(" || ")
            yield Subject(title, body), label
