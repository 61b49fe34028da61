from datetime import UTC, datetime

import pytest

from app.digest import building
from app.digest.content import SECTIONS, Digest, Figures
from app.events import Deleted, Snapshot
from app.flakes import ci_results, ci_roll_up, flake_corrections
from app.store.repositories import RepositoryIndex
from tests import examples
from tests.digest import project
from tests.digest.project import day, fix, flaky, preview, report, run_in_ci
from tests.shared_data import DATA, needs_data


def names(items):
    return [item.test.rpartition("::")[2] if item.test else item.issues[0].name for item in items]


def test_each_section_has_what_belongs_there(box):
    box.take(*project.busy_week())
    digest = preview(box).digest
    assert {key: sorted(names(getattr(digest, key))) for key in SECTIONS} == {
        **{key: [] for key in ("broken", "broken_on_release", "was_broken")},
        "new": ["test_fresh"],
        "returned": ["test_back"],
        "worst": ["test_back", "test_fresh", "test_stray", "test_worst"],
        "fixed": ["test_mended", "test_ready"],
        "untracked": ["test_stray"],
        "disabled": ["test_off"],
        "ready_to_close": ["#5"],
    }
    assert (digest.worst[0].this_week, digest.worst[0].last_week) == (Figures(reports=3), Figures(reports=1))
    vias = [item.via.name for item in (*digest.returned, *digest.disabled, *digest.ready_to_close)]
    assert (vias, {item.via.name for item in digest.fixed}) == (["#20", "#22", "#23"], {"#21", "#23"})
    assert [kind.opened[0].name for kind in (digest.slowdowns, digest.build_failures)] == ["#32", "#33"]


def test_a_past_week_stays_as_it_stood(box):
    box.take(*project.busy_week())
    then = preview(box)
    box.take(
        examples.closed(5, day(9)),
        examples.closed(32, day(9)),
        report(1, 8, "test_worst"),
        *fix(40, 10, 30),
        *fix(41, 10, 1, closes=False),
        flaky(42, 11, "test_stray"),
        flaky(43, 12, "test_mended"),
    )
    assert preview(box).text == then.text
    assert names(preview(box, "2024-W11").digest.ready_to_close) == ["#1"]


def test_a_close_stays_in_its_week_after_a_reopening(quick_box):
    quick_box.take(flaky(1, -9, "test_a"), examples.closed(1, day(1)), examples.reopened(1, day(9)))
    assert [found.name for found in preview(quick_box).digest.closed_unfixed] == ["#1"]


def test_a_past_week_tells_of_a_test_as_it_did_before_its_issue_was_reopened(box):
    box.take(flaky(1, -30, "test_a"), project.report(1, 0, "test_a"), examples.pull(9, day(0), "Wait longer"))
    box.take(
        examples.merged(9, day(1)), examples.comment(1, day(2), "Fixed by #9"), examples.closed(1, day(2))
    )
    then = preview(box).digest
    assert (names(then.fixed), then.worst) == (["test_a"], ())
    for later in (examples.reopened(1, day(9)), examples.closed(1, day(20))):
        box.take(later)
        assert preview(box).digest == then


def test_an_export_tells_of_the_opening_and_the_close_in_their_weeks(quick_box):
    made = flaky(1, 1, "test_a")
    same = {name: getattr(made, name) for name in ("repo", "number", "thread_kind", "title", "body")}
    times = {"created_at": made.at, "closed_at": examples.at(day(8)), "at": examples.at(day(30))}
    quick_box.take(Snapshot(source="export", state="closed", **times, **same))
    first, second = preview(quick_box).digest, preview(quick_box, "2024-W11").digest
    assert (names(first.new), first.closed_unfixed) == (["test_a"], ())
    assert (second.new, len(second.closed_unfixed)) == ((), 1)


@pytest.mark.parametrize(
    "history",
    [
        [flaky(1, -400, "test_a")],
        [flaky(1, None, "test_a")],
        [flaky(1, None, "test_a"), report(1, 1, "test_a")],
        [report(1, 1, "test_a", title="Flaky test: test_a", thread_kind="issue")],
    ],
    ids=["old", "undated", "undated and seen again", "opening never seen"],
)
def test_imported_history_is_never_new(quick_box, history):
    quick_box.take(*history)
    assert preview(quick_box).digest.new == ()
    assert preview(quick_box, None).digest.quiet


def test_old_reminders_alone_make_a_quiet_week(quick_box):
    quick_box.take(*project.busy_week())
    digest = preview(quick_box, "2024-W12").digest
    assert digest.disabled and digest.ready_to_close and digest.quiet


def test_a_flaky_issue_that_names_no_test_goes_by_its_title(quick_box):
    title = "Flaky tests: the Windows job fails intermittently"
    quick_box.take(examples.opened(1, day(0), title, "It passes on a rerun."), *fix(2, 3, 1))
    found = preview(quick_box)
    assert (names(found.digest.new), names(found.digest.fixed)) == (["#1"], ["#1"])
    assert f"* {title}\n    fixed via #2; issue #1\n" in found.text


def test_an_issue_with_many_tests_is_one_row(quick_box):
    body = "\n\n".join(project.failure(f"test_{letter}") for letter in "abc")
    quick_box.take(examples.opened(1, day(0), "Flaky tests: test_a, test_b and test_c", body))
    [item] = preview(quick_box).digest.new
    assert len(item.other_tests) == 2


def test_a_deleted_issue_leaves_past_weeks_too(box):
    box.take(*project.busy_week())
    box.take(
        *(Deleted(repo=examples.REPO, source="mail", number=n, at=examples.at(day(20))) for n in (30, 32))
    )
    text = preview(box).text
    assert "test_fresh" not in text
    assert "#32" not in text


def test_the_week_is_cut_at_local_midnight(quick_box):
    quick_box.take(flaky(1, 6.4, "test_a"))
    assert names(preview(quick_box).digest.new) == ["test_a"]
    project.configure(quick_box, timezone="Asia/Tokyo")
    assert preview(quick_box).digest.quiet
    assert names(preview(quick_box, "2024-W11").digest.new) == ["test_a"]


def test_ci_runs_give_each_week_its_share_also_once_rolled_up(box, monkeypatch):
    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 0)
    for commit, on in enumerate((-5, -4, -3, 0, 1, 2, 3, 9)):
        (project.flakes_in_ci if on in (-4, 1, 2, 9) else run_in_ci)(box, on, commit)
    [item] = preview(box).digest.untracked
    assert (item.this_week, item.last_week) == (Figures(runs=6, flaked=2), Figures(runs=4, flaked=1))
    box.clock.advance(days=100)
    assert ci_results.roll_up(box.context)
    assert "flaked in 2 of 6 runs (last week: flaked in 1 of 4 runs)" in preview(box).text


def test_a_step_in_a_tests_duration_is_told_once(quick_box):
    for commit in range(40):
        run_in_ci(quick_box, commit / 4 - 5, commit, seconds=(10 if commit < 22 else 40) + commit % 3 / 10)
    assert "* a.GearTest.testTurn\n    from 10.1 s to 40.1 s\n" in preview(quick_box).text
    assert preview(quick_box, "2024-W11").digest.quiet
    shelve(quick_box, "dismiss", "testTurn")
    assert preview(quick_box).digest.quiet


def shelve(box, how, test):
    where = box.context, project.repository(box), test
    if how == "dismiss":
        flake_corrections.dismiss(*where, examples.MAINTAINER)
    else:
        flake_corrections.snooze(*where, "2024-03-20", examples.MAINTAINER)


@pytest.mark.parametrize("how", ["dismiss", "snooze"])
def test_what_is_shelved_after_the_week_and_before_the_sending_is_left_out_with_its_issues(box, how):
    box.take(flaky(1, 1, "test_a"), flaky(2, -9, "test_b"), examples.closed(2, day(1)))
    box.take(flaky(3, -9, "test_c"), *fix(4, 2, 3, closes=False), flaky(5, -9, "test_d"), *fix(6, 2, 5))
    project.breaks(box, 1, 2, 3)
    box.clock.now = datetime(2024, 3, 11, 8, tzinfo=UTC)
    before = preview(box).digest
    assert all((before.broken, before.new, before.closed_unfixed, before.ready_to_close, before.fixed))
    for test in ("test_a", "test_b", "test_c", "test_d", "testTurn"):
        shelve(box, how, test)
    assert preview(box).digest == Digest(before.repo, before.week)
    box.clock.advance(days=10)
    assert (preview(box).digest == before) == (how == "snooze")


def test_a_snooze_that_has_ended_by_the_sending_hides_nothing(quick_box):
    quick_box.take(flaky(1, 1, "test_a"))
    quick_box.clock.now = datetime(2024, 3, 8, tzinfo=UTC)
    where = quick_box.context, project.repository(quick_box), "test_a"
    flake_corrections.snooze(*where, "2024-03-11T06:00:00Z", examples.MAINTAINER)
    quick_box.clock.now = datetime(2024, 3, 11, 9, tzinfo=UTC)
    assert names(preview(quick_box).digest.new) == ["test_a"]


def test_a_broken_test_comes_first_in_every_week_until_it_passes(box):
    box.take(*project.busy_week())
    run_in_ci(box, -1, 1)
    project.breaks(box, 0, 1, 2)
    run_in_ci(box, 16, 2)
    assert preview(box, "2024-W09").digest.broken == ()
    for week in ("2024-W10", "2024-W11"):
        found = preview(box, week)
        assert (names(found.digest.broken), found.digest.quiet) == (["a.GearTest.testTurn"], False)
        assert found.text.split("\n\n")[1].startswith("Broken (1)")
        assert ": 1 broken test" in found.subject
        assert found.text.count("testTurn") == 1
    mended = preview(box, "2024-W12").digest
    assert (mended.broken, mended.was_broken[0].breakage.passed_since, mended.quiet) == ((), True, False)
    assert preview(box, "2024-W13").digest.quiet


def test_a_test_that_broke_and_was_mended_within_the_week_is_news(box):
    project.breaks(box, 0, 1, 2)
    run_in_ci(box, 3, 1)
    digest = preview(box).digest
    assert (digest.broken, names(digest.was_broken), digest.quiet) == ((), ["a.GearTest.testTurn"], False)


def test_failures_on_a_branch_or_too_few_on_the_mainline_are_no_news(quick_box):
    project.breaks(quick_box, 0, 1, 2, branch="try-gears")
    project.breaks(quick_box, 4)
    assert preview(quick_box).digest.quiet


def test_the_issue_of_a_test_that_has_failed_since_its_fix_is_not_ready_to_close(quick_box):
    quick_box.take(flaky(1, -9, "test_a"), *fix(2, 1, 1, closes=False), examples.pull(3, day(2)))
    assert names(preview(quick_box).digest.ready_to_close) == ["#1"]
    quick_box.take(report(3, 4, "test_a"))
    digest = preview(quick_box).digest
    assert (names(digest.returned), digest.ready_to_close) == (["test_a"], ())


def test_an_issue_of_unknown_state_is_neither_ready_to_close_nor_taken_for_closed(quick_box):
    quick_box.take(report(1, 1, "test_a", title="Flaky test: test_a", thread_kind="issue"))
    assert (names(preview(quick_box).digest.worst), preview(quick_box).digest.untracked) == (["test_a"], ())
    quick_box.take(*fix(2, 2, 1, closes=False))
    assert preview(quick_box).digest.ready_to_close == ()


def test_a_rerun_after_the_weeks_edge_gives_no_share(quick_box):
    run_in_ci(quick_box, -1, 1, fails=True)
    run_in_ci(quick_box, 0, 1, fails=True, attempt=2)
    run_in_ci(quick_box, 0, 1, attempt=3)
    for commit in (2, 3, 4):
        run_in_ci(quick_box, commit, commit)
    assert preview(quick_box).digest.worst[0].this_week == Figures(flaked=1)


def test_an_error_of_another_week_is_not_given_as_this_weeks(quick_box):
    quick_box.take(flaky(1, -30, "test_a"), *fix(2, -20, 1), examples.pull(3, day(0)))
    quick_box.take(examples.comment(3, day(1), "The flaky tests/test_widgets.py::test_a failed again here."))
    assert [item.error for item in preview(quick_box).digest.returned] == [None]


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_absurd_dates_do_not_stop_the_digest(quick_box, zone):
    ancient, remote = "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"
    quick_box.take(
        flaky(1, 1, "test_a"),
        flaky(2, -9, "test_off"),
        examples.pull(3, title="Disable flaky test_off", at=ancient),
        examples.merged(3, 0, at=ancient),
        report(1, 2, "test_a", at=remote),
    )
    project.configure(quick_box, timezone=zone)
    digest = preview(quick_box).digest
    assert (names(digest.new), names(digest.disabled)) == (["test_a"], ["test_off"])


@needs_data
def test_the_real_pages_give_one_slowdown_and_nothing_new(quick_box):
    quick_box.import_(*(DATA / "pages").glob("*mxnet*"))
    with quick_box.store.read() as connection:
        mxnet = RepositoryIndex(connection).find("apache/mxnet")
    digest = building.preview(quick_box.context, mxnet, "2021-W12").digest
    assert ([found.name for found in digest.slowdowns.opened], digest.new) == (["#20092"], ())
