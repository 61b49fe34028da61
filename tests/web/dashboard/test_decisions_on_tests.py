"""Decisions about tests can be repeated, reordered and undone, and the impossible ones are refused."""

from itertools import permutations

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import func, insert, select

from app.events import CommentRemoved
from app.flakes import ci, ci_results, flake_corrections
from app.flakes.rules.runs import Run
from app.pipeline import backlog
from app.roles import Role
from app.store.tables.decisions import corrections
from app.store.tables.flakes import ci_tests
from app.threads import page_views
from app.threads.corrections import Correction, PageView, record
from tests.examples import MAINTAINER, REPO, at, comment, opened, pull
from tests.flakes.example_runs import TEST, TIMEOUT, only, ran, register, report, repository, view
from tests.web.dashboard.test_changes import page, press

SPIN, ROLL, TURN = (f"test_gears.test_{verb}" for verb in ("spin", "roll", "turn"))
ASIDE = pull(5), comment(5, 30, f"{SPIN} is flaky.")


@pytest.fixture
def gears(quick_box):
    names = SPIN, ROLL, TURN, "test_spin"
    quick_box.take(*(opened(n, n, f"Flaky test: {name}") for n, name in enumerate(names, 1)), *ASIDE)
    return quick_box


def own(name):
    return f"/test?name={name}"


def stored(box):
    with box.store.read() as connection:
        return connection.scalar(select(func.count()).select_from(corrections))


def issues(box):
    return {name: test["issues"] for name, test in register(box).items()}


def listed(client, path):
    return [each.text() for each in page(client, path).css("main .test-name")]


@pytest.mark.parametrize(
    ("button", "typed"),
    [
        ("Dismiss", {}),
        ("Snooze four weeks", {}),
        ("Snooze", {"value": "2030-01-01"}),
        ("Merge", {"value": "test_roll"}),
        ("Split off", {}),
        ("Drop", {}),
    ],
)
def test_a_decision_and_its_undo_can_each_be_sent_again_at_any_time(gears, visit, button, typed):
    client, before = visit(gears), issues(gears)
    decide = press(client, own(SPIN), button)
    for _ in range(2):
        assert (decide(**typed).status_code, stored(gears)) == (200, 1)
        gears.clock.advance(seconds=1)
    undo = press(client, own(SPIN), "Undo")
    for send in (undo, undo, lambda: decide(**typed)):
        assert (send().status_code, stored(gears), issues(gears)) == (200, 2, before)


@pytest.mark.parametrize(
    "answers", [("dismiss", "undo", "snooze"), ("snooze", "undo", "dismiss"), ("dismiss", "snooze", "undo")]
)
def test_the_last_step_of_a_page_wins_in_every_order(gears, answers):
    where = gears.context, repository(gears), SPIN
    calls = {
        "dismiss": lambda view: flake_corrections.dismiss(*where, MAINTAINER, view),
        "snooze": lambda view: flake_corrections.snooze(*where, "2030-01-01", MAINTAINER, view),
        "undo": lambda view: flake_corrections.list_again(*where, MAINTAINER, view),
    }
    for order in permutations(enumerate(answers, 1)):
        flake_corrections.list_again(*where, MAINTAINER)
        with gears.store.read() as connection:
            loaded = page_views.begin(connection, where[1].id, gears.context.now())
        for step, answer in order * 2:
            calls[answer](page_views.parse(loaded, step))
        test = register(gears, shelf="any")[SPIN]
        assert [test["dismissed"], bool(test["snoozed_until"])] == [
            answers[-1] == a for a in ("dismiss", "snooze")
        ]


def test_one_undo_ends_a_dismissal_and_a_snooze_under_any_names(gears):
    where = gears.context, repository(gears)
    flake_corrections.dismiss(*where, SPIN, MAINTAINER)
    flake_corrections.snooze(*where, ROLL, "2030-01-01", MAINTAINER)
    flake_corrections.merge(*where, SPIN, ROLL, MAINTAINER)
    flake_corrections.list_again(*where, ROLL, MAINTAINER, PageView("a" * 16, 99, at(0), 1))
    assert set(register(gears)) == {ROLL, TURN}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((SPIN, "Dismiss", {}), (SPIN, "Snooze four weeks", {})),
        ((SPIN, "Merge", {"value": ROLL}), (SPIN, "Merge", {"value": TURN})),
        ((SPIN, "Merge", {"value": ROLL}), (ROLL, "Merge", {"value": SPIN})),
    ],
)
def test_a_decision_from_a_stale_page_is_told_so(gears, visit, first, second):
    client = visit(gears)
    one, other = (press(client, own(name), button) for name, button, _ in (first, second))
    one(**first[2])
    answer = other(**second[2])
    assert (answer.status_code, stored(gears)) == (409, 1)
    assert "since this page was loaded" in answer.text


@pytest.mark.parametrize(
    ("button", "value", "words"),
    [
        ("Merge", SPIN, "already a name of this test"),
        ("Merge", TURN, "already a name of this test"),
        ("Merge", ROLL, "already a name of this test"),
        ("Merge", "test_unheard_of", "No test is called"),
        ("Merge", " ", "cannot be empty"),
        ("Snooze", "soon", "is no date"),
        ("Snooze", "2024-02-30", "is no date"),
        ("Snooze", "2001-01-01", "already passed"),
        ("Drop", "#3/comment-1", "no such report"),
        ("Split off", "test_unheard_of", "no other name"),
        ("Split off", TURN, "no other name"),
    ],
)
def test_the_impossible_is_refused_in_its_form(gears, visit, button, value, words):
    for name, into in ((SPIN, ROLL), (ROLL, TURN)):
        flake_corrections.merge(gears.context, repository(gears), name, into, MAINTAINER)
    answer = press(visit(gears), own(TURN), button)(value=value)
    assert (answer.status_code, stored(gears)) == (400, 2)
    form = next(each for each in LexborHTMLParser(answer.text).css("form") if each.css(".problem"))
    assert (form.css_first("button").text(), words in form.css_first(".problem").text()) == (button, True)
    if button in ("Merge", "Snooze"):
        assert form.css_first("[aria-invalid]").attributes["value"] == value
        assert "open" in form.parent.attributes


def test_splitting_off_a_merged_name_parts_the_tests_as_they_were(gears, visit):
    client, before = visit(gears), issues(gears)
    for _ in range(2):
        press(client, own(SPIN), "Merge")(value=ROLL)
        merged = issues(gears)
        assert merged[ROLL] == [1, 2, 4]
        split = press(client, own(ROLL), "Split off")
        for _ in range(2):
            assert (split(value=SPIN).status_code, issues(gears)) == (200, before)
    for name in (SPIN, ROLL):
        assert client.get(own(name)).text.count(f"Split off {SPIN} from {ROLL}") == 1
    press(client, own(ROLL), "Undo")()
    assert (split(value=SPIN).status_code, issues(gears)) == (200, merged)


def test_a_split_that_names_no_test_holds_and_can_be_undone_from_either_page(gears, visit):
    """Version 0.1.0 stored it so."""
    client, before = visit(gears), issues(gears)
    for name in (SPIN, "test_spin"):
        said = Correction("split-test", "test_spin", True, MAINTAINER, gears.context.now())
        home = repository(gears)
        with gears.store.write() as connection:
            record(connection, home.id, None, said)
        backlog.rebuild(gears.context)
        assert (issues(gears)[SPIN], issues(gears)["test_spin"]) == ([1], [4])
        press(client, own(name), "Undo")()
        assert issues(gears) == before


def test_an_earlier_split_excuses_no_name_that_is_no_alias(gears):
    where = gears.context, repository(gears)
    for _ in range(2):
        flake_corrections.split(*where, "test_spin", MAINTAINER)
    with pytest.raises(ValueError, match="no other name"):
        flake_corrections.split(*where, "test_wheels.test_spin", MAINTAINER, of=SPIN)
    assert stored(gears) == 1


def test_a_name_in_another_notation_has_no_button_to_split_it_off(quick_box, visit):
    quick_box.take(opened(1, 0, f"Flaky test: {SPIN}"), opened(2, 1, "Flaky test: test_gears.py::test_spin"))
    text = visit(quick_box).get(own(SPIN)).text
    assert (only(quick_box)["aliases"], "Split off" in text) == ([SPIN], False)


def test_a_dismissed_broken_test_stays_on_its_shelf_once_it_passes(quick_box, visit):
    for minute in range(3):
        ran(quick_box, f"c0ffee{minute}", minute, TIMEOUT)
    client = visit(quick_box)
    press(client, own(TEST), "Dismiss")()
    assert "fails every time" not in client.get("/builds").text
    ran(quick_box, "c0ffee9", 9)
    assert len(listed(client, "/tests?shelf=dismissed")) == 1
    assert "Undo" not in page(visit(quick_box, Role.READ), "/tests?shelf=dismissed").css_first("table").text()
    assert press(client, "/tests?shelf=dismissed", "Undo")().url.params["shelf"] == "dismissed"
    assert listed(client, "/tests?shelf=dismissed") == []


def test_a_tests_only_sighting_can_be_brought_back_from_its_page_and_the_shelf(quick_box, visit):
    quick_box.take(*ASIDE)
    client = visit(quick_box)
    for path, button in ((own(SPIN), "Undo drop"), ("/tests?shelf=dismissed", "Undo")):
        press(client, own(SPIN), "Drop")()
        assert register(quick_box) == {}
        press(client, path, button)()
        assert only(quick_box)["sightings"] == 1


@pytest.mark.parametrize(
    ("button", "shelf"), [("Dismiss", "dismissed"), ("Snooze four weeks", "snoozed"), ("Drop", "dismissed")]
)
def test_a_decision_outlasts_the_record_of_its_test(quick_box, visit, button, shelf):
    quick_box.take(*ASIDE)
    client = visit(quick_box)
    press(client, own(SPIN), button)()
    quick_box.take(CommentRemoved(repo=REPO, number=5, source="webhook", comment_id=ASIDE[1].comment_id))
    assert listed(client, f"/tests?shelf={shelf}") == [SPIN]
    assert press(client, own(SPIN), "Undo")().status_code == 200
    assert (listed(client, f"/tests?shelf={shelf}"), client.get(own(SPIN)).status_code) == ([], 404)


def test_a_dismissed_test_leaves_the_slowdowns(quick_box, visit):
    for minute in range(18):
        ran(quick_box, f"c0ffee{minute:02}", minute, seconds=1 if minute < 9 else 9)
    client = visit(quick_box)
    assert listed(client, "/slowdowns") == [TEST]
    press(client, own(TEST), "Dismiss")()
    assert (listed(client, "/slowdowns"), view(quick_box, ci.slowdowns, quick_box.context.now())) == ([], [])
    press(client, "/tests?shelf=dismissed", "Undo")()
    assert listed(client, "/slowdowns") == [TEST]


def test_a_likely_rename_is_suggested_first_among_few(box, visit):
    home = repository(box)
    for minute, name in enumerate(("testSpin", "testRotates")):
        reports = [report(**{name: None, "testSpinsTwice": None})]
        ci_results.record_run(box.context, home, reports, Run(f"c0ffee{minute}", "main", at=at(minute)))
    others = [f"org.example.Other{n}Test.testPart{n}" for n in range(1000)]
    with box.store.write() as connection:
        rows = [{"repository_id": home.id, "name": name, "key": name.rpartition(".")[2]} for name in others]
        connection.execute(insert(ci_tests), rows)
    client = visit(box)
    names = client.get("/test/names", params={"name": TEST}).json()
    assert (names[:2], len(names)) == ([TEST.replace("Spin", each) for each in ("Rotates", "SpinsTwice")], 12)
    assert client.get("/test/names", params={"name": TEST, "q": "other77test PART"}).json() == [others[77]]
    assert client.get("/test/names", params={"name": TEST, "q": "%"}).json() == []
