import dataclasses

import numpy as np
import pytest

from app.config import BUILT_IN
from app.labels.rules import corpus
from app.labels.rules.matrix import matrix
from app.labels.rules.model import Subject
from app.labels.rules.shipped_training import fit, train_shipped, unseen_logits
from app.labels.rules.training_examples import TrainingSet, examples
from tests.shared_data import DATA, needs_data


@pytest.fixture(scope="module")
def training_set():
    subjects, labels = zip(*examples(), strict=True)
    targets = np.array([[label == name for name in BUILT_IN] for label in labels], float)
    trackers = np.array([f"example/{row % 3}" for row in range(len(labels))])
    return TrainingSet(matrix(subjects), targets, trackers, np.full(len(labels), corpus.NATURAL))


def test_training_learns_and_is_repeatable(training_set):
    model = fit(training_set)
    flaky, slow, _ = model.judge([Subject("The mailer test is flaky")])[0]
    assert flaky.score >= model.cutoffs["flaky-test"].apply > slow.score
    assert fit(training_set).version == model.version


def test_a_tracker_is_scored_without_its_own_answers(training_set):
    own = training_set.trackers == "example/0"
    flipped = dataclasses.replace(
        training_set, targets=np.where(own[:, None], 1 - training_set.targets, training_set.targets)
    )
    assert np.array_equal(unseen_logits(flipped, 0)[own], unseen_logits(training_set, 0)[own])


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(corpus.MissingData, match="is not the data folder"):
        train_shipped(tmp_path, tmp_path / "model.npz")


@needs_data
def test_no_test_issue_has_a_training_answer():
    assert corpus.answers().keys().isdisjoint(map(corpus.key, corpus.held_back_rows(DATA)))
