from dataclasses import replace

import pytest
from sqlalchemy import update

from app.events import Retitled, Trust
from app.labels import filed, models, training
from app.labels import queries as labels
from app.labels.rules import model
from app.labels.rules.archives import UnreadableModel
from app.pipeline import backlog
from app.store.tables.decisions import documents
from app.store.tables.learning import label_models
from tests.examples import ADMIN, DAY, NAME, REPO, REPORTER, at, comment, opened
from tests.harness import Box, Clock
from tests.labels.example_project import BOT, FLAKY, jargon, labeled, labels_of, repository, view
from tests.labels.test_adaptation import hesitant

UNLABELLED = opened(500, 60 * DAY, "The uploader has a gribble")


def train(box, *, scheduled=False):
    result = training.train(box.context, repository(box), None if scheduled else ADMIN)
    backlog.catch_up(box.context)
    return result


def as_filed(box):
    with box.store.read() as connection:
        return list(filed.read(connection, repository(box), filed.newest(connection, repository(box))))


def test_a_better_model_is_adopted_reaches_other_workers_and_can_be_rolled_back(box):
    box.take(*jargon(), UNLABELLED)
    with Box(box.url, box.clock) as other:
        other.take(opened(501, 61 * DAY, "The archiver has a gribble"))
        assert labels_of(box, 500) == labels_of(box, 501) == {}

        result = train(box)
        assert result["changed"]
        assert [name for name, trial in result["trials"].items() if trial["adopted"]] == ["performance"]
        assert "too little data" in result["trials"]["flaky-test"]["reason"]
        other.take(opened(502, 62 * DAY, "The printer has a gribble"))
        assert labels_of(box, 500) == labels_of(box, 502) == {"performance": "model"}

    for model_id, expected in ((None, {}), (result["model_id"], {"performance": "model"})):
        with box.store.write() as connection:
            training.roll_back(connection, repository(box).id, model_id, ADMIN)
        box.work()
        assert labels_of(box, 500) == expected
        assert [m["id"] for m in view(box, labels.model_history)["models"] if m["in_use"]] == [model_id]


def test_a_model_that_is_no_better_is_not_adopted(quick_box):
    events = []
    for n in range(1, 121):
        title, label = (FLAKY, "flaky") if n % 3 == 0 else ("Document the sidebar", "docs")
        events += [opened(n, n * 60, title), labeled(n, n * 60 + 5, label)]
    quick_box.take(*events)
    result = train(quick_box)
    assert (result["model_id"], result["changed"]) == (None, False)
    assert "no better" in result["trials"]["flaky-test"]["reason"]


@pytest.mark.parametrize("source", [{"actor": BOT}, {"trust": Trust.POLLED}])
def test_nothing_is_learnt_from_a_bot_or_from_polled_mail(quick_box, source):
    quick_box.take(*jargon(**source))
    assert train(quick_box)["examples"] == 0


def test_the_schedule_trains_only_on_news_and_respects_a_rollback(quick_box):
    box = quick_box
    box.take(UNLABELLED)
    assert train(box, scheduled=True) is None
    box.take(*jargon())
    assert train(box, scheduled=True)["changed"]
    box.take(opened(200, 50 * DAY), labeled(200, 50 * DAY, "docs"))
    assert train(box, scheduled=True) is None
    assert not train(box, scheduled=False)["trials"]["flaky-test"]["adopted"]

    with box.store.write() as connection:
        training.roll_back(connection, repository(box).id, None, ADMIN)
    box.take(*jargon(8, first=129))
    assert train(box, scheduled=True) is None
    assert train(box)["changed"]
    assert view(box, labels.model_history)["pinned_by"] is None


def test_a_missing_label_is_a_no_only_where_maintainers_would_have_given_it(quick_box):
    others = {
        1: [("docs",)],  # before the label was in use
        5: [("docs",)],
        6: [],
        7: [("docs", BOT)],
        8: [("bug", REPORTER)],
        9: [("docs",), ("needs-triage",)],
        10: [("docs",), ("perf", BOT)],
        11: [("optimization",)],
        12: [("docs",)],  # filed yesterday
    } | {number: [("perf",)] for number in (2, 3, 4)}
    for number, given in others.items():
        minute = 91 * DAY if number == 12 else number * 60
        quick_box.take(opened(number, minute), *(labeled(number, minute, *label) for label in given))
    found = filed.answers(as_filed(quick_box), quick_box.context.now())
    assert [known.get("performance") for known in found] == [None, True, True, True, False, *[None] * 7]


def test_an_issue_is_judged_as_it_was_filed(quick_box):
    retitled = Retitled(repo=REPO, source="mail", number=1, at=at(9), old_title="It broke", title=FLAKY)
    quick_box.take(opened(1, title="It broke", body="See the log."), retitled, comment(1, 5, "It is flaky."))
    assert as_filed(quick_box)[0].subject == model.Subject("It broke", "See the log.")


def test_an_unusable_model_gives_way_to_the_shipped_one_and_says_so(box):
    box.take(*jargon(), UNLABELLED)
    model_id = train(box)["model_id"]
    with box.store.write() as connection:
        connection.execute(update(label_models).values(version="0-old", content=b"of another release"))
        with pytest.raises(UnreadableModel):
            training.roll_back(connection, repository(box).id, model_id, ADMIN)
    backlog.rebuild(box.context)
    assert labels_of(box, 500) == {}
    assert f"stands in for model {model_id}" in view(box, labels.overview)["problem"]
    assert train(box)["changed"]
    assert view(box, labels.overview)["problem"] is None


@pytest.mark.parametrize(
    "stale",
    [{"base_version": "2-earlier"}, {"trials": {"performance": {"adopted": True, "reason": "better"}}}],
)
def test_a_model_that_is_not_known_to_beat_the_shipped_one_is_used_only_by_choice(quick_box, stale):
    box = quick_box
    box.take(*jargon(), UNLABELLED)
    model_id = train(box)["model_id"]
    with box.store.write() as connection:
        connection.execute(update(label_models).values(stale))
    backlog.rebuild(box.context)
    assert labels_of(box, 500) == {}
    assert f"stands in for model {model_id}" in view(box, labels.overview)["problem"]
    with box.store.write() as connection:
        training.roll_back(connection, repository(box).id, model_id, ADMIN)
    box.work()
    assert labels_of(box, 500) == {"performance": "model"}


def test_raised_scores_stay_while_they_gain(quick_box, monkeypatch):
    box, base = quick_box, hesitant()
    for module in (training, models):
        monkeypatch.setattr(module, "shipped", lambda: base)
    box.take(*(replace(e, title="It is slow") if "gribble" in repr(e) else e for e in jargon()))
    first = train(box)
    assert first["trials"]["performance"]["raised"]
    # The later cases are now mostly passed over: too few are right to adopt, but F1 still gains.
    box.take(*(opened(n, n * DAY // 2, "It is slow") for n in range(130, 150)))
    box.take(*(labeled(n, 80 * DAY, "docs") for n in range(130, 150)))
    again = train(box)
    assert (again["trials"]["performance"]["adopted"], again["model_id"]) == (False, first["model_id"])


def test_a_model_that_can_no_longer_win_is_given_up(quick_box):
    box = quick_box
    box.take(*jargon(), UNLABELLED)
    assert train(box)["model_id"]
    box.take(*(labeled(number, 70 * DAY, "perf", removed=True) for number in range(4, 90, 4)))
    assert train(box, scheduled=True)["model_id"] is None
    assert labels_of(box, 500) == {}


def test_labels_and_documents_catch_up_after_an_upgrade(new_database, monkeypatch):
    url = new_database()
    with Box(url, Clock()) as box:
        box.take(opened(1, title=FLAKY), opened(2, 2 * DAY, FLAKY))
        assert labels_of(box, 1) == {"flaky-test": "model"}
    timid = replace(model.shipped(), bias=model.shipped().bias - 100)
    for module in (model, models):
        monkeypatch.setattr(module, "shipped", lambda: timid)
    monkeypatch.setattr("app.duplicates.rules.documents.VERSION", 999)
    monkeypatch.setattr("app.pipeline.upgrade.version", lambda: "the next release")
    with Box(url, Clock()) as box:
        box.work()
        assert labels_of(box, 1) == {}
        assert 1 in [link["number"] for link in box.show(f"{NAME}#2")["links"]]
        with box.store.read() as connection:
            assert {row.content[:2] for row in connection.execute(documents.select())} == {b"\xe7\x03"}
