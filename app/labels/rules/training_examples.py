"""What the shipped model learns from: model-labelled real threads, and made-up examples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from app.config import BUILT_IN
from app.labels.rules import corpus
from app.labels.rules.matrix import matrix
from app.labels.rules.model import Subject

EXAMPLES = Path(__file__).with_name("examples")
MADE_UP = "made-up"

_EXAMPLE_HEAD = re.compile(r"^=== ([ynu]{3}) (.*)$", re.M)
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
    """The examples in those of the training `rows` that are model-labelled, and all the made-up ones."""
    answers = corpus.answers()
    found = [
        (corpus.subject(row), answer.truth, row["repo"], answer.sample)
        for row in rows
        if (answer := answers.get(corpus.key(row)))
    ]
    if not found:
        raise corpus.MissingData("the data folder holds none of the model-labelled training issues")
    found += [(subject, truth, MADE_UP, MADE_UP) for subject, truth in made_up()]
    subjects, truths, trackers, samples = zip(*found, strict=True)
    targets = np.array([[_TARGET[truth[name]] for name in BUILT_IN] for truth in truths])
    return TrainingSet(matrix(subjects), targets, np.array(trackers), np.array(samples))


def made_up(files: str = "*.txt") -> Iterator[tuple[Subject, corpus.Truth]]:
    """The made-up examples. Each is a line `=== ynn Title`, with its answers, and then its body."""
    for path in sorted(EXAMPLES.glob(files)):
        _, *parts = _EXAMPLE_HEAD.split(path.read_text(encoding="utf-8"))
        for letters, title, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield Subject(title, body.strip()), corpus.truth_of(letters)


def examples() -> Iterator[tuple[Subject, str]]:
    """The plain ones of the made-up examples, each with its label or an empty string."""
    for subject, truth in made_up("plain.txt"):
        yield subject, next((name for name in BUILT_IN if truth[name]), "")
