"""Issues labelled per second of CPU time, beside TF-IDF with logistic regression on the same issues.

Usage: python benchmarks/labels.py DATA_FOLDER
"""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from app.evaluation.report import Table
from app.labels.rules import corpus
from app.labels.rules.model import Subject, shipped

ISSUES = 3_000


def rate(label: Callable[[Subject], object], subjects: list[Subject]) -> int:
    """Issues a second, given one at a time as the bot meets them."""
    start = time.process_time()
    for subject in subjects:
        label(subject)
    return round(len(subjects) / (time.process_time() - start))


def main(data: Path) -> None:
    """Print the rates for a random sample of all issues, and for those that have a body."""
    subjects = [corpus.subject(row) for row in corpus.training_rows(data)]
    random.Random(0).shuffle(subjects)
    learned = subjects[-ISSUES:]
    baseline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    baseline.fit([f"{s.title}\n{s.body}" for s in learned], ["slow" in s.title for s in learned])
    model = shipped()
    samples = {
        "all issues": subjects[:ISSUES],
        "issues with a body": [subject for subject in subjects[ISSUES:] if subject.body][:ISSUES],
    }
    rows: list[list[str | int]] = [
        [
            name,
            rate(lambda s: model.judge([s]), sample),
            rate(lambda s: baseline.predict_proba([f"{s.title}\n{s.body}"]), sample),
        ]
        for name, sample in samples.items()
    ]
    columns = ["sample", "Triagebox, three labels with reasons", "TF-IDF, one label"]
    print(Table(f"Issues a second on one core, over {ISSUES} issues", columns, rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
