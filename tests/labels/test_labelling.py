import pytest
from sqlalchemy import insert, select

from app.events import Retitled, Snapshot
from app.labels import demotion
from app.labels import queries as labels
from app.pipeline import backlog
from app.store.tables.actions import actions
from app.store.tables.core import threads
from tests.examples import ADMIN, DAY, REPO, at, opened
from tests.labels.example_project import BOT, FLAKY, configure, correct, labeled, labels_of, repository, view

TODAY = 91 * DAY


def listing(number, minute, *names):
    return Snapshot(repo=REPO, source="mail", number=number, at=at(minute), labels=names)


def test_only_certain_or_configured_names_are_a_maintainers_label(box):
    box.take(opened(1), labeled(1, 5, "kind/flake"), opened(2), labeled(2, 5, "test-stability"))
    assert (labels_of(box, 1), labels_of(box, 2)) == ({"flaky-test": "maintainer"}, {})
    assert view(box, labels.overview)["labels"][0]["proposed"] == [{"name": "test-stability", "threads": 1}]

    configure(box, labels={"flaky-test": {"also": ["Test-Stability"]}})
    assert labels_of(box, 2) == {"flaky-test": "maintainer"}
    assert view(box, labels.overview)["labels"][0]["proposed"] == []


@pytest.mark.parametrize(
    ("cutoffs", "expected"),
    [({}, None), ({"suggest": 0}, "suggested"), ({"apply": 0}, "model"), ({"suggest": 0.99}, None)],
)
def test_the_repositorys_cutoffs_decide(quick_box, cutoffs, expected):
    quick_box.take(opened(1, title="Document the sidebar"))
    configure(quick_box, labels={"performance": cutoffs})
    assert labels_of(quick_box, 1).get("performance") == expected


def test_a_removed_label_stays_off_through_edits_rebuilds_and_bots(box):
    box.take(opened(1, title=FLAKY), labeled(1, 1, "flaky-test", BOT))
    assert labels_of(box, 1) == {"flaky-test": "model"}
    box.take(labeled(1, 60, "flaky-test", removed=True))
    box.take(Retitled(repo=REPO, source="mail", number=1, at=at(90), title=FLAKY + " again"))
    box.take(labeled(1, 120, "flaky", BOT))
    backlog.rebuild(box.context)
    assert labels_of(box, 1) == {}

    box.take(labeled(1, 180, "flaky-test"))
    assert labels_of(box, 1) == {"flaky-test": "maintainer"}


def test_a_removal_that_only_a_later_listing_shows_counts(quick_box):
    quick_box.take(opened(1, title=FLAKY), labeled(1, 1, "flaky-test", BOT), listing(1, 60, "bug"))
    assert labels_of(quick_box, 1) == {}


def test_a_bot_that_removes_a_label_decides_nothing(quick_box):
    quick_box.take(
        opened(1, title=FLAKY), labeled(1, 1, "flaky", BOT), labeled(1, 60, "flaky", BOT, removed=True)
    )
    assert labels_of(quick_box, 1) == {"flaky-test": "model"}


def test_swapping_one_name_for_another_keeps_the_label(quick_box):
    quick_box.take(opened(1), labeled(1, 1, "flaky"), labeled(1, 60, "kind/flake"))
    quick_box.take(labeled(1, 61, "flaky", removed=True))
    assert labels_of(quick_box, 1) == {"flaky-test": "maintainer"}


def test_the_later_of_a_correction_and_a_removal_stands(quick_box):
    quick_box.take(opened(1, title=FLAKY), labeled(1, 1, "flaky"), labeled(1, 60, "flaky", removed=True))
    correct(quick_box, 1, "label", "flaky-test", True, minute=30)
    assert labels_of(quick_box, 1) == {}
    correct(quick_box, 1, "label", "flaky-test", True, minute=90)
    assert labels_of(quick_box, 1) == {"flaky-test": "maintainer"}


@pytest.mark.parametrize(("status", "source"), [("done", "model"), ("shadow", "maintainer")])
def test_a_label_that_the_outbox_sent_is_not_a_maintainers(box, status, source):
    box.take(opened(1, title=FLAKY))
    with box.store.write() as connection:
        thread = connection.execute(select(threads)).one()
        action = {"key": "k", "kind": "add-label", "subject": "flaky-test", "cause": "activity", "reason": ""}
        own = {"repository_id": thread.repository_id, "thread_id": thread.id}
        connection.execute(insert(actions).values(**own, **action, status=status, created_at=at(1)))
    box.take(listing(1, 2, "flaky-test"))
    assert labels_of(box, 1) == {"flaky-test": source}


def bot_labels(box, numbers, removed, start=TODAY):
    events = [opened(n, start + n, FLAKY) for n in numbers] + [
        labeled(n, start + n, "flaky-test", BOT) for n in numbers
    ]
    box.take(*events, *(labeled(n, start + 100, "flaky-test", removed=True) for n in removed))
    demotion.review(box.context)
    backlog.catch_up(box.context)


def test_a_label_that_keeps_being_removed_is_only_suggested_until_it_is_reset(box):
    box.take(opened(100, title=FLAKY))
    configure(box, mode="live")
    bot_labels(box, range(1, 7), removed=range(2, 6))
    assert labels_of(box, 100) == {"flaky-test": "model"}

    bot_labels(box, [], removed=[6])
    backlog.rebuild(box.context)
    assert labels_of(box, 100) == {"flaky-test": "suggested"}
    assert labels_of(box, 1) == {"flaky-test": "model"}
    assert "removed it from 5 of" in view(box, labels.overview)["labels"][0]["suggest_only"]["summary"]

    with box.store.write() as connection:
        assert demotion.reset(connection, repository(box).id, "flaky-test", box.context.now(), ADMIN)
    bot_labels(box, [], removed=[])
    assert labels_of(box, 100) == {"flaky-test": "model"}


def test_an_occasional_removal_changes_nothing(quick_box):
    quick_box.take(opened(100, title=FLAKY))
    configure(quick_box, mode="live")
    bot_labels(quick_box, range(1, 41), removed=range(5, 41, 5))
    assert labels_of(quick_box, 100) == {"flaky-test": "model"}
