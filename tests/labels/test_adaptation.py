import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from app.config import BUILT_IN
from app.labels.rules.adaptation import Example, adapt
from app.labels.rules.comparison import MIN_GAIN
from app.labels.rules.matrix import matrix
from app.labels.rules.model import Cutoffs, LabelModel, Subject, shipped

PARTS = ["parser", "router", "cache", "editor", "uploader", "viewer", "planner", "queue", "shell", "index"]


def history(with_label, without, rounds=40):
    return [
        Example(Subject(title.format(PARTS[turn % len(PARTS)])), {"performance": truth})
        for turn in range(rounds)
        for truth, titles in ((True, with_label), (False, without))
        for title in titles
    ]


def applies(model, title):
    return model.judge([Subject(title)])[0][1].score >= model.cutoffs["performance"].apply


def test_a_repositorys_own_words_are_learnt_and_the_rest_is_kept():
    examples = history(["Treacle in the {}", "The {} is slow"], ["Typo in the {}", "Slow-motion {} mode"])
    adaptation = adapt(shipped(), examples)
    trial = adaptation.trials["performance"]
    assert adaptation.adopted == ("performance",)
    assert trial.candidate > trial.base
    model = LabelModel.from_bytes(adaptation.model.to_bytes())
    assert applies(model, "Treacle in the exporter")
    assert applies(model, "Memory leak in the exporter")
    assert not applies(model, "Slow-motion exporter mode")
    assert np.array_equal(model.weights[:, [0, 2]], shipped().weights[:, [0, 2]])


def test_a_candidate_that_is_no_better_is_not_adopted():
    adaptation = adapt(shipped(), history(["The {} is slow"], ["Typo in the {}"]))
    assert adaptation.model is shipped()
    assert adaptation.trials["performance"].reason.startswith("no better")


def hesitant():
    """The shipped ranking, with a cut-off so high that it only ever suggests."""
    return LabelModel(
        shipped().weights / 4, shipped().bias / 4, dict.fromkeys(BUILT_IN, Cutoffs(0.9999, 0.5))
    )


def test_a_good_ranking_that_labels_too_few_has_its_scores_raised():
    adaptation = adapt(hesitant(), history(["The {} is slow"], ["Typo in the {}"]))
    trial = adaptation.trials["performance"]
    assert (trial.adopted, trial.raised, trial.gain, trial.f1_gain_low) == (True, True, 0, 1)
    assert "20 of 20 added labels were right" in trial.reason
    assert np.array_equal(adaptation.model.weights, hesitant().weights)
    assert not applies(hesitant(), "The exporter is slow")
    assert applies(adaptation.model, "The exporter is slow")
    assert not applies(adaptation.model, "Typo in the exporter")


def test_words_that_the_shipped_model_ranks_first_but_never_suggests_are_learnt():
    examples = history(["The {} has a gribble"], ["Document the {}"] * 3)
    features = matrix(Subject(title) for title in ("The gribble", "The"))
    weights = shipped().weights.copy()
    weights[np.setdiff1d(features[0].indices, features[1].indices), 1] += 0.5
    base = LabelModel(weights, shipped().bias, shipped().cutoffs)
    assert base.judge([examples[0].subject])[0][1].score < base.cutoffs["performance"].suggest
    adaptation = adapt(base, examples)
    trial = adaptation.trials["performance"]
    assert (trial.base, trial.adopted, trial.raised, trial.f1_gain) == (1, True, False, 1)
    assert applies(adaptation.model, "The exporter has a gribble")
    assert not applies(adaptation.model, "Document the exporter")


def test_scores_are_not_raised_if_that_adds_mostly_wrong_labels():
    trial = adapt(hesitant(), history(["The parser is slow"], ["The parser is slow"] * 2)).trials[
        "performance"
    ]
    assert trial.f1_gain_low > 0
    assert not trial.adopted


def test_too_little_data_is_a_reason():
    for examples in ([], history(["Treacle in the {}"], ["Typo"], rounds=4), history(["Treacle {}"], [])):
        adaptation = adapt(shipped(), examples)
        assert (adaptation.model, adaptation.adopted) == (shipped(), ())
        assert all(trial.reason.startswith("too little data") for trial in adaptation.trials.values())


def test_a_label_used_only_lately_cannot_be_tried_yet():
    adaptation = adapt(shipped(), history([], ["Typo in the {}"]) + history(["Treacle in the {}"], []))
    assert adaptation.trials["performance"].reason.startswith("too little data")


def test_a_tracker_that_labels_only_its_template_does_not_erase_the_plain_cases():
    examples = history(["[treacle] {}"], ["Typo in the {}", "Crash in the {}", "Rename the {}"], rounds=200)
    examples[::100] = [Example(Subject("Loading is slow"), {"performance": False})] * len(examples[::100])
    adaptation = adapt(shipped(), examples)
    assert adaptation.adopted == ("performance",)
    assert applies(adaptation.model, "Memory leak in the exporter")


def test_a_rare_label_is_learnt_without_spreading_to_the_rest():
    others = [f"{fault} in the {{}}" for fault in ("Typo", "Crash", "Wrong colour", "Bad link", "Gap")]
    examples = history(["Treacle in the {}"], others * 6, rounds=32)
    model = adapt(shipped(), examples).model
    assert applies(model, "Treacle in the exporter")
    assert applies(model, "Opening a project takes forever")
    assert not applies(model, "Odd margin in the exporter")


def test_ten_cases_are_too_few_however_well_they_are_learnt():
    trial = adapt(shipped(), history(["Treacle in the {}"], ["Typo in the {}"] * 9, rounds=10)).trials[
        "performance"
    ]
    assert (trial.adopted, trial.needed) == (False, 20)


def test_a_lead_that_rests_on_a_few_issues_is_not_adopted():
    examples = history(["The {} is slow"], ["Typo in the {}", "Crash in the {}"])
    for at in (3, 9, 15, 21, 27, 90):
        examples[at] = Example(Subject("Treacle everywhere"), {"performance": True})
    trial = adapt(shipped(), examples).trials["performance"]
    assert trial.gain_low <= 0 < MIN_GAIN < trial.gain < trial.gain_high
    assert not trial.adopted
    assert trial.reason.startswith("not surely better")


def test_the_trial_measures_average_precision():
    examples = history(["Treacle in the {}", "The {} is slow"], ["Typo in the {}", "Slow-motion {} mode"])
    trial = adapt(shipped(), examples).trials["performance"]
    later = examples[-trial.held_out :]
    scores = matrix(example.subject for example in later) @ shipped().weights[:, 1].astype(float)
    assert trial.base == pytest.approx(
        average_precision_score([e.truth["performance"] for e in later], scores)
    )
