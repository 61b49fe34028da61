"""Requests arrive twice, late and from old pages. What is stored is what the person last chose."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations
from threading import Barrier

import pytest

from app.bot import corrections as bot_corrections
from app.bot.write_rules import Refused
from app.store.repositories import RepositoryIndex
from app.threads import corrections, page_views, summaries
from app.threads.page_views import Stale
from tests.examples import MAINTAINER, NAME, opened

LABEL = "performance"


class Desk:
    """Decisions on the example repository."""

    def __init__(self, box):
        self.box = box
        with box.store.read() as connection:
            self.repository = RepositoryIndex(connection).find(NAME)
            rows = summaries.by_number(connection, self.repository.id, range(10))
            self.ids = {row["number"]: row["thread_id"] for row in rows}

    def load(self):
        with self.box.store.read() as connection:
            return page_views.parse(
                page_views.begin(connection, self.repository.id, self.box.context.now()), 0
            )

    def decide(self, value, view=None, step=0, subject=LABEL, kind="label", number=1, actor=MAINTAINER):
        about = self.box.context, self.repository, self.ids[number], kind, subject
        return bot_corrections.decide(*about, value, actor, view and replace(view, step=step))

    def stored(self):
        with self.box.store.read() as connection:
            return [row.value for row in connection.execute(corrections.IN_ORDER)]

    def labels(self):
        return [label["name"] for label in self.box.show(f"{NAME}#1")["labels"]]


@pytest.fixture
def desk(box):
    box.take(opened(1), opened(2, 5, "Typo"), opened(3, 6, "Logo"))
    return Desk(box)


def at_once(*calls):
    """What each call raises, if anything, when all start together."""
    start = Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        running = [pool.submit(lambda call=call: (start.wait(), call())) for call in calls]
    return [each.exception() for each in running]


def test_a_repeated_request_changes_nothing(desk):
    view = desk.load()
    assert desk.decide(True, view, 1) is not None
    assert desk.decide(True, view, 1) is None
    desk.decide(False, desk.load(), 1)
    assert desk.decide(True, view, 1) is None, "nor after someone has overruled it"
    assert desk.stored() == [True, False]


@pytest.mark.parametrize("values", [(True, None, False), (False, None, True), (True, False, None)])
def test_the_last_step_stands_in_whatever_order_requests_arrive(desk, values, monkeypatch):
    monkeypatch.setattr(bot_corrections, "show_effect", lambda *_: None)
    for order in permutations(enumerate(values, 1)):
        desk.decide(None)
        view = desk.load()
        for step, value in order:
            desk.decide(value, view, step)
        once = desk.stored()
        for step, value in order:
            desk.decide(value, view, step)
        assert (desk.stored(), once[-1]) == (once, values[-1]), order


def test_an_undo_that_overtakes_its_decision_cancels_it(desk):
    for kind, subject, value in (
        ("label", LABEL, True),
        ("label", "no-longer-configured", True),
        ("duplicate", "#2", True),
        ("duplicate", "#1", True),
        ("outcome", "", "stale"),
        ("ready", "its fix is merged", False),
    ):
        view = desk.load()
        assert desk.decide(None, view, 2, subject, kind) is None
        assert desk.decide(value, view, 1, subject, kind) is None
    assert set(desk.stored()) == {None}


def test_a_page_without_the_script_can_change_its_mind_twice(desk):
    view = desk.load()
    for value in (True, None, True, True):
        desk.decide(value, view)
    assert desk.stored() == [True, None, True]


def test_a_second_page_is_told_of_what_it_did_not_show(desk):
    first, second = desk.load(), desk.load()
    desk.decide(True, first, 1, actor="example-colleague")
    for value in (False, None):
        with pytest.raises(Stale) as told:
            desk.decide(value, second, 1)
        assert (told.value.theirs.actor, told.value.theirs.value) == ("example-colleague", True)
    desk.decide(True, second, 2)
    desk.decide(True, second, 3, "flaky-test")
    assert desk.stored() == [True, True]
    desk.decide(False, desk.load(), 1)
    assert desk.labels() == ["flaky-test"]


def test_a_decision_that_was_undone_leaves_no_page_stale(desk):
    first, second = desk.load(), desk.load()
    desk.decide(True, first, 1)
    desk.decide(None, first, 2)
    desk.decide(False, second, 1)
    assert desk.stored() == [True, None, False]


def test_a_program_is_never_stale_and_repeats_nothing(desk):
    desk.decide(True, desk.load(), 1)
    for value in (False, False, None, None):
        desk.decide(value)
    assert desk.stored() == [True, False, None]


@pytest.mark.parametrize("has_view", [True, False])
def test_of_identical_requests_at_once_one_is_stored(desk, has_view):
    view = desk.load() if has_view else None
    assert at_once(*[lambda: desk.decide(True, view, 1)] * 3) == [None] * 3
    assert (desk.stored(), desk.labels()) == ([True], [LABEL])


@pytest.mark.parametrize("other", [(2, "#1"), (1, "#3")])
def test_two_decisions_at_once_make_no_circle_and_no_second_original(desk, other):
    raised = at_once(
        *(lambda n=n, to=to: desk.decide(True, None, 0, to, "duplicate", n) for n, to in ((1, "#2"), other))
    )
    assert ({type(each) for each in raised}, desk.stored()) == ({type(None), Refused}, [True])
