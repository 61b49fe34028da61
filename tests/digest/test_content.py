import io
from datetime import UTC, datetime

import pytest

from app.digest import building
from app.digest.content import SECTIONS, Figures
from app.events import Deleted, Snapshot
from app.flakes import ci_results, ci_roll_up, flake_corrections
from app.flakes.rules.runs import Run
from app.sources import junit
from app.store.repositories import RepositoryIndex
from tests import examples
from tests.digest import project
from tests.digest.project import day, fix, flaky, preview, report
from tests.shared_data import DATA, needs_data


def names(items):
    return [item.test.rpartition("::")[2] if item.test else item.issues[0].name for item in items]


def test_each_section_has_what_belongs_there(box):
    box.take(*project.busy_week())
    digest = preview(box).digest
    assert {key: sorted(names(getattr(digest, key))) for key in SECTIONS} == {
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


def run_in_ci(box, on, commit, *, fails=False, attempt=1, seconds=1):
    failure = '<failure message="TimeoutError: no answer"/>' * fails
    case = f'<testcase classname="a.GearTest" name="testTurn" time="{seconds}">{failure}</testcase>'
    xml = f"<testsuite>{case}</testsuite>"
    reports = [junit.read(io.BytesIO(xml.encode()))]
    where = {"commit": f"{commit:07x}", "branch": "main", "attempt": attempt, "at": examples.at(day(on))}
    ci_results.record_run(
        box.context, ci_results.repository_named(box.context, examples.NAME), reports, Run(**where)
    )


def test_ci_runs_give_each_week_its_share_also_once_rolled_up(box, monkeypatch):
    monkeypatch.setattr(ci_roll_up, "MAINLINE_COMMITS", 0)
    for commit, on in enumerate((-5, -4, -3, 0, 1, 2, 3, 9)):
        run_in_ci(box, on, commit, fails=on in (-4, 1, 2, 9))
        if on in (-4, 1, 2, 9):
            run_in_ci(box, on, commit, attempt=2)
    [item] = preview(box).digest.untracked
    assert (item.this_week, item.last_week) == (Figures(runs=6, flaked=2), Figures(runs=4, flaked=1))
    box.clock.advance(days=100)
    assert ci_results.roll_up(box.context)
    assert "flaked in 2 of 6 runs (last week: flaked in 1 of 4 runs)" in preview(box).text


def test_a_step_in_a_tests_duration_is_told_once(quick_box):
    for commit in range(40):
        run_in_ci(quick_box, commit / 4 - 5, commit, seconds=(10 if commit < 22 else 40) + commit % 3 / 10)
    assert "Slower in CI: a.GearTest.testTurn, from 10.1 s to 40.1 s." in preview(quick_box).text
    assert preview(quick_box, "2024-W11").digest.quiet


def test_a_dismissed_test_is_left_out_from_then_on(quick_box):
    quick_box.take(flaky(1, 1, "test_a"), report(1, 9, "test_a"))
    quick_box.clock.now = datetime(2024, 3, 12, tzinfo=UTC)
    flake_corrections.dismiss(quick_box.context, project.repository(quick_box), "test_a", examples.MAINTAINER)
    assert names(preview(quick_box).digest.new) == ["test_a"]
    assert preview(quick_box, "2024-W11").digest.quiet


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
