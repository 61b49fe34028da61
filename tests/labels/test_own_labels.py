"""A tracker's own labels: what they are learned from, when they are applied, and what is said of them."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import update

from app.config import LabelConfig
from app.events import Labeled, Opened, Trust
from app.labels import models, own_queries, own_training, queries, training
from app.labels.rules import own_features
from app.labels.rules.archives import UnreadableModel
from app.labels.rules.features import COLUMNS
from app.labels.rules.model import shipped
from app.labels.rules.own_model import OwnModel, standing
from app.operations import forgetting
from app.pipeline import backlog
from app.store import app_accounts
from app.store.tables.learning import label_models
from tests.examples import ADMIN, DAY, NAME, opened, pull
from tests.harness import Box, Clock
from tests.labels.example_project import BOT, areas, configure, correct, labeled, labels_of, repository, view
from tests.operations.test_export import exported, restore
from tests.replay.test_replay import report_of

NEW = opened(900, 90 * DAY, "Keystore forgets the printer"), pull(901, 90 * DAY, "Keystore forgets its salt")
OTHER_BOT = "example-ci-robot"
OTHER = opened(902, 90 * DAY, "Document the printer")


def train(box, by=ADMIN):
    own_training.train(box.context, repository(box), by)
    backlog.catch_up(box.context)
    return view(box, own_queries.own_labels)


def learned(box, *events, label="Wallet", **settings):
    box.take(*events, *NEW, OTHER)
    configure(box, labels={label: settings})
    return train(box)[0]


def test_a_label_is_learned_measured_and_given_with_reasons(box):
    own = learned(box, *areas())
    assert (own["state"], own["examples"]) == (
        "applied",
        {"yes": 80, "no": 158, "by_bots": 0, "in_trial": 80},
    )
    assert own["applied"] == {"precision": 1, "recall": 1, "picked": 27, "right": 27, "cases": 27}
    assert [labels_of(box, n) for n in (3, 900, 901, 902)] == [
        {"Wallet": "maintainer"},
        {"Wallet": "model"},
        {"Wallet": "model"},
        {},
    ]
    assert box.show(f"{NAME}#900")["labels"][0]["reasons"] == ["Keystore forgets the printer"]
    assert len(box.list(label="wallet")) == 82
    correct(box, 900, "label", "Wallet", False)
    configure(box, labels={"WALLET": {}})
    assert [labels_of(box, n) for n in (900, 901)] == [{}, {"WALLET": "model"}]
    configure(box)
    assert labels_of(box, 3) == labels_of(box, 901) == {}


def test_a_few_right_answers_are_no_evidence(quick_box):
    own = learned(quick_box, *areas(60), apply=0.5)
    assert (own["state"], own["apply"], own["suggested"]["precision"]) == ("suggested", None, 1)
    assert "takes about 39 more examples" in own["summary"]
    assert labels_of(quick_box, 900) == {"Wallet": "suggested"}


def test_it_is_only_suggested_below_the_precision_that_maintainers_set(quick_box):
    alike = [e for e in areas() if isinstance(e, Opened) and e.number % 9 == 0]
    passed_over = [replace(event, number=event.number + 300) for event in alike]
    own = learned(quick_box, *areas(), *passed_over)
    assert 0.6 < own["suggested"]["precision"] < 0.9
    assert "more example" not in own["summary"]
    assert labels_of(quick_box, 900) == {"Wallet": "suggested"}
    configure(quick_box, labels={"Wallet": {"precision": 0.6}})
    assert labels_of(quick_box, 900) == {"Wallet": "model"}


def trial(*runs):
    return np.array([(score, truth) for count, score, truth in runs for _ in range(count)], np.float32)


@pytest.mark.parametrize(
    ("later", "settings", "apply"),
    [
        ([(20, 0.9, 1)], {}, 0.55),
        ([(60, 0.52, 1)], {}, None),
        ([(19, 0.9, 1)], {}, None),
        ([(18, 0.9, 1), (2, 0.9, 0)], {}, None),
        ([(30, 0.92, 1), (9, 0.62, 0)], {}, 0.65),
        ([(30, 0.92, 1), (9, 0.62, 0)], {"apply": 0.6}, None),
        ([(30, 0.92, 1), (9, 0.62, 0)], {"apply": 0.8}, 0.8),
        ([(30, 0.92, 1)], {"suggest": 0.7}, 0.7),
    ],
)
def test_the_cutoff_for_applying_is_the_lowest_that_is_safely_precise(later, settings, apply):
    earlier = trial((40, 0.9, 1), (2, 0.9, 0), (30, 0.52, 0), (100, 0.01, 0))
    model = OwnModel(np.zeros(COLUMNS, np.float16), np.array(0.0), earlier, trial(*later, (50, 0.01, 0)))
    assert standing(model, LabelConfig(**settings)).apply == apply


def test_too_few_examples_say_how_many_more(quick_box):
    own = learned(quick_box, *areas(33))
    assert (own["state"], own["needed"]) == ("not-learned", 4)
    assert "needs 4 more examples" in own["summary"]
    quick_box.take(*areas(12, first=34))
    assert train(quick_box)[0]["state"] == "suggested"


@pytest.mark.parametrize(("name", "meant"), [("Walet", "Wallet"), ("perfomance", "performance")])
def test_a_name_that_the_tracker_lacks_is_told_so(quick_box, name, meant):
    summary = learned(quick_box, *areas(9), label=name)["summary"]
    assert "not known to have this label" in summary
    assert f"Is it `{meant}`?" in summary


@pytest.mark.parametrize("source", [{"actor": BOT}, {"actor": "Sorter[bot]"}, {"trust": Trust.POLLED}])
def test_nothing_is_learned_from_our_own_account_or_from_polled_mail(quick_box, source):
    with quick_box.store.write() as connection:
        app_accounts.save(connection, "1", "sorter")
    own = learned(quick_box, *areas(90, **source))
    assert (own["state"], own["examples"]["yes"]) == ("not-learned", 0)
    assert labels_of(quick_box, 900) == {}


def test_our_own_threads_count_neither_for_nor_against(quick_box):
    own = learned(quick_box, *areas(90), *areas(60, first=91, actor=BOT), *areas(30, first=151))
    assert own["examples"] == {"yes": 40, "no": 118, "by_bots": 0, "in_trial": 40}
    assert own["suggested"]["precision"] == 1


def through_a_bot(events):
    return [replace(event, actor=OTHER_BOT) if isinstance(event, Labeled) else event for event in events]


def test_another_bots_labels_teach_but_are_no_maintainers_decision(quick_box):
    own = learned(quick_box, *through_a_bot(areas(90)))
    assert own["examples"] == {"yes": 30, "no": 58, "by_bots": 30, "in_trial": 30}
    assert [labels_of(quick_box, n) for n in (3, 900)] == [{}, {"Wallet": "suggested"}]
    quick_box.take(*through_a_bot(areas(150, first=91)))
    assert train(quick_box, by=None)[0]["state"] == "applied"
    assert labels_of(quick_box, 3) == labels_of(quick_box, 900) == {"Wallet": "model"}


def test_another_bots_label_is_a_no_once_anyone_has_removed_it(quick_box):
    own = learned(
        quick_box,
        *through_a_bot(areas(90)),
        labeled(30, 40 * DAY, "Wallet", removed=True),
        labeled(30, 41 * DAY, "Wallet", OTHER_BOT),
        labeled(33, 40 * DAY, "Wallet", OTHER_BOT, removed=True),
    )
    assert own["examples"] == {"yes": 28, "no": 60, "by_bots": 28, "in_trial": 28}


def test_another_bots_labels_teach_the_built_in_ones_nothing(quick_box):
    assert learned(quick_box, *through_a_bot(areas(60, label="I-slow")), label="I-slow")["model"]
    assert training.train(quick_box.context, repository(quick_box), ADMIN)["examples"] == 0


def test_a_name_of_a_built_in_label_keeps_both_meanings(quick_box):
    learned(quick_box, *areas(60, label="I-slow"), label="I-slow")
    assert labels_of(quick_box, 3) == {"performance": "maintainer", "I-slow": "maintainer"}
    correct(quick_box, 900, "label", "performance", False)
    assert labels_of(quick_box, 900) == {}


def test_the_schedule_learns_surveys_and_respects_a_rollback(quick_box):
    box = quick_box
    box.take(*areas(60), labeled(2, 5 * DAY, "Rare"), *NEW)
    training.want_all(box.context)
    box.work()
    other, wallet, rare = view(box, queries.overview)["learnable"]["labels"]
    assert (other["name"], wallet["suggested"]["recall"], rare["needed"]) == ("Other", 1, 14)
    assert labels_of(box, 900) == {}
    configure(box, labels={"Wallet": {}})
    training.want_all(box.context)
    box.work()
    first = view(box, own_queries.own_labels)[0]["model"]
    assert labels_of(box, 900) == {"Wallet": "suggested"}

    box.take(*areas(180, first=61))
    assert train(box, by=None)[0]["state"] == "applied"
    with box.store.write() as connection:
        training.roll_back(connection, repository(box).id, first, ADMIN)
    assert train(box, by=None)[0]["model"] == first
    assert labels_of(box, 900) == {"Wallet": "suggested"}
    assert view(box, lambda c, r: models.choice(c, r.id)) == models.Choice()
    assert train(box)[0]["state"] == "applied"


def test_a_model_holds_no_text_outlasts_an_export_and_goes_with_its_repository(quick_box, tmp_path):
    own = learned(quick_box, *areas(60))
    assert "label_models" not in quick_box.tables_that_hold("forgets")
    with Box(f"sqlite:///{tmp_path}/other.db", Clock()) as other:
        restore(other, exported(quick_box), tmp_path)
        assert view(other, own_queries.own_labels) == [own]
        assert labels_of(other, 900) == {"Wallet": "suggested"}
    forgetting.forget_repository(quick_box.context, repository(quick_box))
    assert not quick_box.tables_that_hold("Wallet")


@pytest.mark.parametrize("content", [b"of another release", shipped().to_bytes()], ids=["bytes", "built-in"])
def test_an_unusable_model_says_so_and_is_replaced(quick_box, content):
    learned(quick_box, *areas(60))
    with pytest.raises(UnreadableModel):
        OwnModel.from_bytes(content)
    with quick_box.store.write() as connection:
        connection.execute(update(label_models).values(version="0-old", content=content))
    backlog.rebuild(quick_box.context)
    assert labels_of(quick_box, 900) == {}
    assert "cannot be used" in view(quick_box, own_queries.own_labels)[0]["summary"]
    assert train(quick_box, by=None)[0]["state"] == "suggested"


def test_a_replay_learns_it_from_the_past_alone(quick_box):
    quick_box.take(*areas(150))
    configure(quick_box, labels={"Wallet": {}, "Unused": {}})
    report = report_of(quick_box)
    own = report["labels"][3]
    assert (own["name"], own["apply"], own["by_maintainers"]) == ("Wallet", None, 30)
    assert "only have been suggested, on 30 issues and pull requests" in own["summary"]
    assert any("replay them: Unused" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("title", "body", "quoted"),
    [
        (
            "It broke",
            "One two three four five keystore six seven eight nine",
            "three four five keystore six seven eight",
        ),
        ("It broke", "<!-- the keystore? -->\r\nIn the\u00a0keystore.\r\nNext line", "In the keystore"),
        ("It broke", "x" * 500 + " keystore " + "y" * 500, "keystore"),
    ],
)
def test_a_reason_is_quoted_as_written(title, body, quoted):
    reading = own_features.read(title, body, is_pull=False)
    assert reading.quote(np.isin(reading.columns, own_features.naming("keystore")) * 1.0) == (quoted,)
