"""Train the weights of `app/lifecycle/wording.py`, and print their cross-validated scores.

Usage: python -m training.endings.train DATA_FOLDER [--quick]

`--quick` leaves the scores out.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import KFold

from app.events import GITHUB_HOST
from app.lifecycle import wording
from app.lifecycle.sentences import Sentence, sentences
from app.lifecycle.statements import REMEDIES
from training.endings.draw_sentences import ANSWERS, drawn

EXAMPLES = Path(__file__).with_name("examples")
_PER_LINE = 16
_LEAST_WEIGHT = 0.9

Labelled = tuple[Sentence, set[str]]


def real(data: Path) -> list[Labelled]:
    """The model-labelled sentences."""
    found = drawn(data)
    rows = (line.split("\t") for line in ANSWERS.read_text().splitlines() if not line.startswith("#"))
    return [(found[key], set(said.split()) - {"-"}) for key, said in rows if key in found]


def written() -> Iterator[Labelled]:
    """Some of the sentences that each line of `EXAMPLES` stands for."""
    labels: set[str] = set()
    for line in "\n".join(
        path.read_text(encoding="utf-8") for path in sorted(EXAMPLES.iterdir())
    ).splitlines():
        if line.startswith("["):
            labels = set(line.strip("[]").split())
        elif line and not line.startswith("# "):
            every = list(product(*(part.split("|") for part in re.split("[{}]", line))))
            for parts in random.Random(line).sample(every, min(len(every), _PER_LINE)):
                yield next(sentences("".join(parts), GITHUB_HOST)), labels


def examples(name: str, labelled: list[Labelled]) -> list[tuple[set[str], set[str]]]:
    """Features with their classes."""
    if name == "acts":
        return [(wording.of_sentence(each), {c for c in labels if "=" not in c}) for each, labels in labelled]
    return [
        (features, _with_remedy({c[2:] for c in labels if c.startswith(f"{place}=")}))
        for each, labels in labelled
        for place, features in enumerate(wording.of_references(each), 1)
    ]


def _with_remedy(roles: set[str]) -> set[str]:
    return roles | {"remedy"} if roles & set(REMEDIES) else roles


def fit(name: str, rows: list[tuple[set[str], set[str]]]) -> dict[str, np.ndarray]:
    """One model's arrays. The last row of the weights is the bias."""
    counts = Counter(wording.hashed(feature) for features, _ in rows for feature in features)
    keys = np.array(sorted(key for key, count in counts.items() if count > 1), dtype=np.uint32)
    classes, inputs = sorted(set().union(*(given for _, given in rows))), _matrix(rows, keys)
    table = np.stack(
        [_weights(inputs, np.array([each in given for _, given in rows])) for each in classes], axis=1
    )
    weights = np.where(np.abs(table[:-1]) < _LEAST_WEIGHT / 4, 0, table[:-1])
    kept = np.abs(weights).max(axis=1) >= _LEAST_WEIGHT
    table = np.vstack([weights[kept], table[-1]]).round(1).astype(np.float16)
    return {f"{name}_classes": np.array(classes), f"{name}_keys": keys[kept], f"{name}_weights": table}


def _weights(inputs: csr_matrix, truth: np.ndarray) -> np.ndarray:
    """A logistic regression that holds back least the features whose naive Bayes ratios are most telling."""
    among, without = (inputs[chosen].getnnz(axis=0) + 0.5 for chosen in (truth, ~truth))
    scale = 0.5 + 0.6 * np.abs(np.log(among / among.sum() * without.sum() / without))
    model = LogisticRegression(
        C=10, solver="liblinear", dual=True, class_weight={True: 2}, random_state=0, max_iter=1000
    )
    model.fit(inputs @ diags(scale), truth)
    return np.append(model.coef_[0] * scale, model.intercept_)


def _matrix(rows: list[tuple[set[str], set[str]]], keys: np.ndarray) -> csr_matrix:
    column = {key: at for at, key in enumerate(keys.tolist())}
    found = [sorted({column[key] for key in map(wording.hashed, each) if key in column}) for each, _ in rows]
    ends = np.cumsum([0, *map(len, found)])
    values = np.repeat([len(features) ** -0.5 for features, _ in rows], np.diff(ends))
    return csr_matrix((values, [at for row in found for at in row], ends), (len(rows), len(keys)))


def cross_validate(name: str, rows: list, always: list) -> None:
    """Print each class's precision and recall on real sentences that were left out."""
    said: dict[int, set[str]] = {}
    for train, test in KFold(3, shuffle=True, random_state=0).split(rows):
        classes, keys, weights = fit(name, [rows[at] for at in train] + always).values()
        odds = _matrix([rows[at] for at in test], keys) @ weights[:-1].astype(float) + weights[-1]
        said |= {at: set(classes[row > 0]) for at, row in zip(test, odds, strict=True)}
    for each in classes:
        truth, found = [each in given for _, given in rows], [each in said[at] for at in range(len(rows))]
        precision, recall, *_ = precision_recall_fscore_support(
            truth, found, average="binary", zero_division=0
        )
        print(f"{name}\t{each}\t{sum(truth)}\t{precision:.2f}\t{recall:.2f}")


if __name__ == "__main__":
    labelled, invented, arrays = real(Path(sys.argv[1])), list(written()), {}
    for model in ("acts", "roles"):
        if "--quick" not in sys.argv:
            cross_validate(model, examples(model, labelled), examples(model, invented))
        arrays |= fit(model, examples(model, labelled + invented))
    np.savez_compressed(wording.WEIGHTS, **arrays)
