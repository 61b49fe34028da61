"""The register, from what people write."""

import random
from dataclasses import replace

import pytest

from app.events import CommentRemoved, Deleted, Ref, Trust
from app.flakes import error_groups, flake_corrections
from app.flakes import queries as flakes
from app.pipeline import backlog
from tests.examples import DAY, MAINTAINER, NAME, REPO, at, closed, comment, merged, opened, pull
from tests.flakes.example_runs import links, only, register, repository, view
from tests.harness import Box

FULL = "tests/test_gears.py::test_spin"
LOG = f"```\nFAILED {FULL} - TimeoutError: the example motor never reached its speed\n```"
ISSUE = opened(1, 0, "Flaky test: test_gears.test_spin")
FIXED = [ISSUE, pull(2, 10, "Wait for the motor", "Fixes #1"), merged(2, 20), closed(1, 20)]
DISABLED = [ISSUE, pull(2, 10, "Disable test_spin"), merged(2, 20)]
LINKER = "```\n/usr/bin/ld: gears.o: undefined reference to `example_motor_start'\n```"


def test_an_issue_and_an_aside_are_one_test(box):
    box.take(ISSUE, pull(5, 5), comment(5, 30, f"Unrelated, I think:\n{LOG}"))
    entry = only(box)
    assert (entry["test"], entry["aliases"]) == (FULL, ["test_gears.test_spin"])
    assert (entry["status"], entry["since"], entry["issues"]) == ("active", at(0), [1])
    assert (entry["sightings"], entry["pulls_hit"], entry["last_seen"]) == (2, [5], at(30))
    assert (entry["runs"], entry["flake_rate"]) == (0, None)
    assert entry["weekly"] == [0] * 11 + [2]
    assert box.show(f"{NAME}#1")["tests"] == [FULL]
    history = view(box, flakes.history, "test_spin", at(DAY))
    assert history["sighting_details"][1]["url"].endswith("/pull/5#issuecomment-2800")


def test_tests_that_share_only_a_short_name_stay_two(quick_box):
    quick_box.take(ISSUE, opened(2, 1, "Flaky test: test_wheels.test_spin"))
    assert len(register(quick_box)) == 2
    assert links(quick_box, 2) == set()
    assert view(quick_box, flakes.history, "test_spin", at(DAY)) is None


@pytest.mark.parametrize(
    ("body", "actor"),
    [
        ("> test_spin is flaky\n\nThanks!", MAINTAINER),
        (f"```\n9.10s call     {FULL}\n```", MAINTAINER),
        ("Please look at test_spin.", MAINTAINER),
        (f"<!-- triagebox:comment -->\n{LOG}", "example-triage[bot]"),
    ],
)
def test_what_is_no_sighting(quick_box, body, actor):
    quick_box.take(pull(5), comment(5, 1, body, actor=actor))
    assert register(quick_box) == {}


def test_a_comment_is_one_sighting_and_bots_give_one_for_each_pull_request(quick_box):
    bots = [comment(n, n + minute, LOG, actor="example-ci[bot]") for n in (5, 6) for minute in (10, 20, 30)]
    quick_box.take(pull(5), pull(6), *bots, comment(5, 50, f"test_spin is flaky\n{LOG}\n{LOG}"))
    assert (only(quick_box)["sightings"], only(quick_box)["status"]) == (3, "untracked")


@pytest.mark.parametrize(
    ("body", "sightings"),
    [
        ("Happened again on main.", 2),
        ("Another instance: https://ci.example.org/7", 2),
        ("https://ci.example.org/job/widgets/7/console", 2),
        ("Is this still happening?", 1),
        ("Reopen this if it fails again.", 1),
        ("It never happened again.", 1),
    ],
)
def test_a_test_need_not_be_named_on_its_own_issue(quick_box, body, sightings):
    quick_box.take(ISSUE, comment(1, 5, body))
    assert only(quick_box)["sightings"] == sightings


def test_a_jira_key_tracks_a_test(quick_box):
    quick_box.take(pull(5), comment(5, 1, "test_spin is flaky, see WIDGET-12"))
    assert (only(quick_box)["status"], only(quick_box)["tracked_in"]) == ("active", ["WIDGET-12"])
    assert links(quick_box, 5) == {("tracked-in", "WIDGET-12", False)}


def test_removed_text_leaves_the_register(box):
    box.take(ISSUE, opened(3, 1, "test_gears.test_spin hangs"), pull(5), comment(5, 30, LOG))
    assert only(box)["sightings"] == 3
    where = {"repo": REPO, "source": "mail", "at": at(40)}
    box.take(CommentRemoved(**where, number=5, comment_id=2800), Deleted(**where, number=3))
    entry = only(box)
    assert (entry["test"], entry["sightings"], entry["signatures"]) == ("test_gears.test_spin", 1, [])
    assert links(box, 1) == set()


def test_only_a_merge_disables_or_re_enables(box):
    box.take(*DISABLED[:2])
    assert (only(box)["status"], only(box)["proposed"][0]["action"]) == ("active", "disable")
    assert (links(box, 1), links(box, 2)) == ({("disabled-by", 2, False)}, {("disabled-by", 1, True)})
    box.take(DISABLED[2])
    assert (only(box)["status"], only(box)["since"], only(box)["disabled_by"]["number"]) == (
        "disabled",
        at(20),
        2,
    )
    box.take(closed(1, 30), pull(3, 40, "Fix and re-enable test_spin"))
    assert only(box, closed_but_disabled=True)["closed_but_disabled"] == [1]
    box.take(merged(3, 50))
    assert (only(box)["status"], only(box)["fixed_by"]["number"]) == ("fixed", 3)
    assert ("re-enabled-by", 3, False) in links(box, 1)


def test_a_disabling_that_closes_the_issue_is_no_fix(quick_box):
    quick_box.take(ISSUE, pull(2, 10, "Skip flaky test", "Fixes #1"), merged(2, 20), closed(1, 20))
    entry = only(quick_box)
    assert (entry["status"], entry["fixed_by"], entry["closed_but_disabled"]) == ("disabled", None, [1])


def test_an_abandoned_disabling_changes_nothing(quick_box):
    quick_box.take(*DISABLED[:2], closed(2, 20))
    assert only(quick_box)["status"] == "active"
    assert links(quick_box, 1) == set()


def test_a_fixed_test_may_return_and_the_past_stays_as_it_was(box):
    box.take(*FIXED, opened(3, DAY, "test_gears.test_spin is flaky again"))
    assert register(box, at(-1)) == {}
    assert [only(box, at(minute))["status"] for minute in (15, 30, DAY)] == [
        "active",
        "fixed",
        "possibly-returned",
    ]
    assert only(box, at(30))["issues"] == [1]
    assert ("recurrence", 1, False) in links(box, 3)
    assert ("recurrence", 3, True) in links(box, 1)


@pytest.mark.parametrize(("merged_at", "status"), [(5, "fixed"), (25, "returned")])
def test_a_sighting_on_a_known_commit_settles_it(quick_box, merged_at, status):
    other = [pull(4, 1), merged(4, merged_at, commit="abc1234def0")]
    quick_box.take(*FIXED, *other, pull(5), comment(5, 30, "test_spin failed on commit abc1234def0"))
    assert only(quick_box)["status"] == status


def test_silence_is_judged_only_as_far_as_the_record_goes(quick_box):
    quick_box.take(ISSUE, *(comment(1, day * DAY, "Failed again.") for day in range(1, 6)))
    assert only(quick_box)["status"] == "active"
    quick_box.take(opened(9, 60 * DAY))
    assert (only(quick_box)["status"], only(quick_box)["since"]) == ("gone-quiet", at(5 * DAY))


def test_a_test_seen_after_its_issue_was_given_up_is_untracked(quick_box):
    quick_box.take(ISSUE, closed(1, 10, reason="not_planned"), pull(5), comment(5, 30, LOG))
    assert only(quick_box)["status"] == "untracked"


def test_recent_and_wide_harm_ranks_first(quick_box):
    old = [comment(1, minute, "test_old is flaky") for minute in range(1, 4)]
    new = [comment(number, 80 * DAY + number, "test_new is flaky") for number in (2, 3)]
    quick_box.take(pull(1), pull(2), pull(3), *old, *new)
    assert list(register(quick_box)) == ["test_new", "test_old"]
    assert [e["test"] for e in view(quick_box, flakes.page, at(81 * DAY), offset=1, limit=1)] == ["test_old"]


def test_issues_with_one_error_are_linked_and_grouped(box):
    box.take(opened(1, 0, "Cannot build", LINKER), opened(2, 5, "Broken on main", LINKER))
    assert ("same-error", 2, False) in links(box, 1)
    [group], _ = view(box, error_groups.page, at(DAY), 0, 50)
    assert (group["kind"], group["open"], [t["number"] for t in group["threads"]]) == ("linker", 2, [2, 1])
    assert view(box, error_groups.page, at(1), 0, 50)[0][0]["count"] == 1


def test_polled_mail_is_marked_and_makes_no_alias(quick_box):
    polled = [comment(5, 30, LOG), pull(5), pull(2, 10, "Disable test_spin"), merged(2, 20)]
    quick_box.take(ISSUE, *(replace(event, trust=Trust.POLLED) for event in polled))
    entry = only(quick_box)
    assert (entry["test"], entry["aliases"], entry["sightings"]) == ("test_gears.test_spin", [], 2)
    assert (entry["status"], entry["polled"]) == ("disabled", True)
    trusted = only(quick_box, trusted_only=True)
    assert (trusted["status"], trusted["sightings"], trusted["polled"]) == ("active", 1, False)


def test_a_polled_merge_of_a_real_pull_request_is_not_trusted(quick_box):
    quick_box.take(*DISABLED[:2], merged(2, 20, trust=Trust.POLLED))
    assert only(quick_box, trusted_only=True)["status"] == "active"


def test_quoted_timings_are_not_repeated(quick_box):
    table = f"9.10s call     {FULL}"
    quoting = [comment(1, 5, f"> {table}\n\nSlow!"), comment(1, 6, f"{{quote}}\n{table}\n{{quote}}")]
    quick_box.take(opened(1, 0, "Slow", f"```\n{table}\n```"), *quoting)
    assert len(quick_box.show(f"{NAME}#1")["timings"]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_order_of_import_and_rebuilding_change_nothing(quick_box, tmp_path, seed):
    events = [
        *FIXED,
        opened(3, 30, "test_spin is flaky"),
        opened(4, 40, "Flaky test", LOG),
        opened(5, 50, "test_wheels.test_spin is flaky", LOG.replace("gears", "wheels")),
        pull(6, 60, "Disable flaky test", "See #4"),
        merged(6, 70),
        pull(7, 80, "Re-enable test_gears.test_spin"),
    ]
    quick_box.take(*events)
    expected = register(quick_box), [links(quick_box, number) for number in range(1, 8)]
    random.Random(seed).shuffle(events)
    with Box(f"sqlite:///{tmp_path / 'other.db'}", quick_box.clock) as other:
        for event in events:
            other.take(event)
        assert (register(other), [links(other, number) for number in range(1, 8)]) == expected
        backlog.rebuild(other.context)
        assert (register(other), [links(other, number) for number in range(1, 8)]) == expected


def decide(box, function, *arguments):
    return function(box.context, repository(box), *arguments, MAINTAINER)


def test_tests_can_be_merged_and_parted_again(box):
    box.take(ISSUE, opened(2, 5, "Flaky test: test_gears.test_rotate"))
    made = decide(box, flake_corrections.merge, "test_spin", "test_rotate")
    backlog.rebuild(box.context)
    assert (only(box)["test"], only(box)["issues"]) == ("test_gears.test_rotate", [1, 2])
    assert links(box, 1) == {("same-test", 2, False)}
    assert view(box, flakes.history, "test_spin", at(DAY))["corrections"][0]["kind"] == made.kind
    decide(box, flake_corrections.withdraw, made.kind, made.subject)
    assert (len(register(box)), links(box, 1), links(box, 2)) == (2, set(), set())


def test_an_alias_can_be_split_off(quick_box):
    quick_box.take(ISSUE, opened(2, 5, "test_spin is flaky"))
    decide(quick_box, flake_corrections.split, "test_spin")
    assert {name: e["issues"] for name, e in register(quick_box).items()} == {
        "test_spin": [2],
        "test_gears.test_spin": [1],
    }
    assert links(quick_box, 1) == set()


def test_dismissing_and_snoozing_follow_a_test_to_its_fuller_name(quick_box):
    quick_box.take(ISSUE)
    made = decide(quick_box, flake_corrections.dismiss, "test_gears.test_spin")
    quick_box.take(pull(5), comment(5, 30, LOG))
    assert (register(quick_box), only(quick_box, shelf="dismissed")["test"]) == ({}, FULL)
    decide(quick_box, flake_corrections.withdraw, made.kind, made.subject)
    decide(quick_box, flake_corrections.snooze, "test_spin", "2024-06-03")
    assert register(quick_box) == {}
    quick_box.clock.advance(days=2)
    assert only(quick_box)["snoozed_until"] is None


def test_a_sighting_can_be_dropped(quick_box):
    quick_box.take(ISSUE, pull(5), comment(5, 30, LOG))
    decide(quick_box, flake_corrections.drop_sighting, FULL, "#5/comment-2800")
    assert (only(quick_box)["sightings"], only(quick_box)["pulls_hit"]) == (1, [])


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (flake_corrections.merge, ("test_a", "test_a")),
        (flake_corrections.dismiss, (" ",)),
        (flake_corrections.dismiss, ("test_b",)),
        (flake_corrections.snooze, ("test_a", "2020-01-01")),
        (flake_corrections.withdraw, ("dismiss-test", "test_a")),
    ],
)
def test_a_senseless_correction_is_refused(quick_box, function, arguments):
    quick_box.take(opened(1, 0, "test_a is flaky"))
    with pytest.raises(ValueError, match=r"itself|empty|passed|no such|no test"):
        decide(quick_box, function, *arguments)


def test_an_error_that_everyone_has_links_no_one(quick_box, monkeypatch):
    monkeypatch.setattr("app.flakes.rules.links.MAX_ALIKE", 2)
    quick_box.take(opened(1, 0, "Cannot build", LINKER), closed(1, 2, reason="completed", via=Ref(9)))
    quick_box.take(opened(2, 5, "Broken on main", LINKER))
    assert links(quick_box, 2) == {("same-error", 1, False), ("recurrence", 1, False)}
    quick_box.take(opened(3, 9, "Help", LINKER))
    assert links(quick_box, 2) == set()
