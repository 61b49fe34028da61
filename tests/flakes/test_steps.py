"""Fixes and disablings: said or merged, reverted, and on which branch."""

from dataclasses import replace

import pytest

from app.events import Committed, Labeled, Ref, Trust
from app.evidence import branches
from app.flakes import error_groups
from app.flakes.rules import switches
from tests.examples import DAY, NAME, REPO, at, closed, comment, merged, opened, pull, reopened
from tests.flakes.example_runs import links, only, register, view

ISSUE = opened(1, 0, "test_spin is flaky")
FIX = [pull(2, 10, "Wait for the motor", "Fixes #1"), merged(2, 20, commit="abc1234def0"), closed(1, 20)]
SKIP = [pull(2, 10, "Skip test_spin", "See #1."), merged(2, 20, commit="abc1234def0")]
MUTED = comment(1, 10, "Muted on main.")


def said(text):
    return [(each.action, each.branch) for each in switches.statements(text)]


@pytest.mark.parametrize(
    "text",
    [
        "I have skipped this test on main in c7e16815bd. Leaving the issue open for the real fix.",
        "This has been muted on branch main\n\n**Mute Reasons:**\n- [main] 2 failures",
        "Skipped.\n\nmain: abc1234\n8.15: def5678",
        "Muted with https://github.com/example-org/widgets/commit/abc1234",
        "Disabled in [#12](https://github.com/example-org/widgets/pull/12).",
        "I’ve disabled it for now.",
        "We quarantined these tests until the runner is replaced.",
        "The test is currently disabled.",
        "`CartTest.testSum` was temporarily ignored by #12",
        "It fails too often, so I muted it.",
        "#12 disabled this test.",
        "Muted on 7.x and main.",
        "Muting in #12.",
        "Muting it, see abc1234",
        "I've marked it `@Ignore` for now.",
        "Marked as AwaitsFix in abc1234",
        "We turned this test off yesterday.",
        "I pushed abc1234 to mute this test.",
        "Test muted.",
        "I disabled it.",
        "It is flaky and has been disabled.",
        "Quarantined.",
        "This test is now skipped: https://example.org/skips",
        "I marked it as xfail in abc1234.",
        "Added @Ignore to the test in abc1234",
        "[Disabled] test_sum",
        "Disabled the test on trunk.",
        "CI skips this test for as long as this issue is open.",
    ],
)
def test_words_that_say_it_is_disabled(text):
    assert said(text) == [("disable", None)]


@pytest.mark.parametrize(
    "text",
    [
        "Re-enabled in #14.",
        "Unmuted on main.",
        "I have re-enabled the test.",
        "The mute was reverted in abc1234.",
        "I reverted the skip.",
        "The test is no longer muted.",
        "Removed the @Disabled annotation in #14.",
    ],
)
def test_words_that_say_it_runs_again(text):
    assert said(text) == [("enable", None)]


@pytest.mark.parametrize(
    "text",
    [
        "Should we mute it?",
        "Has it been muted?",
        "I will disable the test.",
        "It should be muted.",
        "The test is not disabled.",
        "The test hasn't been muted.",
        "If the test is skipped, we lose coverage.",
        "I opened #12 to disable the test.",
        "I disabled the cache in test_sum.",
        "The cache may be at fault. I disabled it and all was well.",
        "The cache may be at fault. I disabled it.",
        "It fails with ASLR disabled.",
        "It is enabled.",
        "I skipped the test locally.",
        "I disabled the test on my branch.",
        "The test is skipped on Windows.",
        "The test was skipped in that run.",
        "The test is skipped when there is no GPU.",
        "The test was disabled last year.",
        "Skipped tests are not counted.",
        "Skipped: 3",
        "Test skipped because there is no GPU.",
        "We turned it off and on again.",
        "I reverted abc1234 and it still fails.",
        "The job is green, but the tests were skipped.",
        "> Muted on main.",
        "```\nSkipped.\n```",
    ],
)
def test_words_that_say_neither(text):
    assert said(text) == []


def test_each_clause_is_read_and_a_release_branch_is_told():
    assert said("It was muted in #5 and unmuted in #9.") == [("disable", None), ("enable", None)]
    assert said("Muted on 7.x in abc1234.") == said("Skipped.\n\n7.x: abc1234") == [("disable", "7.x")]
    assert said("This has been muted on branch 8.x") == [("disable", "8.x")]


def test_a_comment_disables_a_test_until_another_takes_it_back(box):
    box.take(
        ISSUE, comment(1, 10, "I have skipped this test on main in c7e16815bd."), comment(1, 15, "Muted.")
    )
    entry = only(box)
    assert (entry["status"], entry["since"], entry["disabled_by"]["commit"]) == (
        "disabled",
        at(10),
        "c7e16815bd",
    )
    assert (entry["sightings"], only(box, at(5))["status"]) == (1, "active")
    box.take(comment(1, 20, "Unmuted."))
    assert only(box)["status"] == "active"


def test_a_commit_that_was_said_to_disable_it_may_be_reverted(quick_box):
    revert = pull(3, 30, "Run everything", "This reverts commit c7e16815bd0123.")
    quick_box.take(ISSUE, comment(1, 10, "Muted in c7e16815bd."), revert, merged(3, 40))
    assert only(quick_box)["status"] == "active"


@pytest.mark.parametrize(("commit", "status"), [("c7e16815bd", "active"), ("abc1234", "disabled")])
def test_a_comment_may_name_the_commit_that_was_reverted(quick_box, commit, status):
    quick_box.take(ISSUE, comment(1, 10, "Muted in c7e16815bd."), comment(1, 20, f"Reverted {commit}."))
    assert (only(quick_box)["status"], only(quick_box, at(15))["status"]) == (status, "disabled")


@pytest.mark.parametrize(("label", "status"), [("skipped-test", "disabled"), ("skip-changelog", "active")])
def test_a_label_disables_a_test_while_its_open_issue_has_it(box, label, status):
    box.take(ISSUE, Labeled(repo=REPO, source="webhook", number=1, at=at(10), label=label, actor="a-bot"))
    assert (only(box)["status"], only(box, at(5))["status"]) == (status, "active")
    box.take(closed(1, 20))
    assert only(box)["disabled_by"] is None


def test_a_tag_in_an_issues_title_disables_its_test(quick_box):
    quick_box.take(opened(1, 0, "[Muted] test_spin fails at random"))
    assert only(quick_box)["status"] == "disabled"


def test_a_mute_is_over_when_failures_go_on(quick_box):
    quick_box.take(ISSUE, MUTED, comment(1, DAY, "Failed again."))
    assert only(quick_box)["status"] == "disabled"
    quick_box.take(comment(1, 10 * DAY, "Failed again."))
    assert only(quick_box)["status"] == "active"


def test_a_mute_that_is_only_told_of_ends_with_a_fix_but_not_with_a_close(quick_box):
    quick_box.take(ISSUE, comment(1, 5, "Muted on main."), closed(1, 20))
    assert only(quick_box)["closed_but_disabled"] == [1]
    quick_box.take(*FIX)
    assert only(quick_box)["status"] == "fixed"


def test_a_cited_pull_request_counts_once_it_is_merged(box):
    box.take(ISSUE, pull(2, 5, "Calm CI down"), comment(1, 10, "Disabled in #2."))
    assert (only(box)["status"], only(box)["proposed"][0]["number"]) == ("active", 2)
    box.take(merged(2, 20))
    assert (only(box)["status"], only(box)["since"]) == ("disabled", at(20))


def test_on_a_pull_request_it_is_only_disabled_there(quick_box):
    quick_box.take(ISSUE, pull(5), comment(5, 10, "I disabled test_spin in abc1234."))
    assert only(quick_box)["status"] == "active"
    quick_box.take(comment(5, 20, "test_spin has been muted on main, please rebase."))
    assert only(quick_box)["status"] == "disabled"


def test_polled_mail_mutes_nothing_for_what_is_written(quick_box):
    quick_box.take(ISSUE, replace(MUTED, trust=Trust.POLLED))
    assert only(quick_box, trusted_only=True)["status"] == "active"


def test_an_issue_that_disables_its_test_does_so_while_it_is_open(quick_box):
    quick_box.take(opened(1, 0, "DISABLED test_spin (__main__.TestGears)"))
    quick_box.take(comment(1, 20 * DAY, "Failed again.", actor="example-bot"))
    assert only(quick_box)["status"] == "disabled"
    quick_box.take(closed(1, 21 * DAY))
    assert (only(quick_box)["disabled_by"], only(quick_box)["closed_but_disabled"]) == (None, [])
    quick_box.take(reopened(1, 22 * DAY))
    assert (only(quick_box)["status"], only(quick_box)["since"]) == ("disabled", at(22 * DAY))


def test_an_issue_of_unknown_state_is_not_taken_to_hold_its_test_off(quick_box):
    quick_box.take(comment(1, 5, "Hello.", thread_kind="issue", title="DISABLED test_spin"))
    assert only(quick_box)["status"] == "active"


def test_an_issue_may_say_so_of_a_test_that_it_does_not_call_failing(quick_box):
    quick_box.take(opened(1, 0, "Bring test_spin back", "The test is currently disabled."))
    assert only(quick_box)["status"] == "disabled"


def test_of_an_issues_tests_only_those_that_are_meant_are_disabled(quick_box):
    quick_box.take(opened(1, 0, "test_spin and test_roll are flaky"), comment(1, 5, "Muted it."), *SKIP)
    quick_box.take(pull(3, 30, "Skip test_spin", "Addresses #1"), merged(3, 40))
    assert {name: e["status"] for name, e in register(quick_box).items()} == {
        "test_spin": "disabled",
        "test_roll": "active",
    }


REVERTS = [
    ("Revert #2", ""),
    ("Undo #2", ""),
    ("Back to how it was", "Reverts example-org/widgets#2"),
    ("Back to how it was", "This reverts commit abc1234def0."),
]


@pytest.mark.parametrize("revert", REVERTS)
def test_a_reverted_disabling_is_over(quick_box, revert):
    quick_box.take(ISSUE, *SKIP, pull(3, 30, *revert))
    assert (only(quick_box)["status"], only(quick_box)["proposed"][0]["action"]) == ("disabled", "enable")
    quick_box.take(merged(3, 40))
    assert only(quick_box)["status"] == "active"


@pytest.mark.parametrize("revert", [*REVERTS, ('Revert "Wait for the motor"', "")])
def test_a_reverted_fix_is_none_until_it_lands_again(box, revert):
    box.take(pull(3, 30, *revert), merged(3, 40))
    box.take(ISSUE, *FIX)
    entry = only(box)
    assert (entry["status"], entry["since"], entry["fixed_by"]) == ("untracked", at(40), None)
    assert only(box, at(35))["status"] == "fixed"
    box.take(pull(4, 50, "Reland", "Reverts #3"), merged(4, 60))
    assert (only(box)["status"], only(box)["fixed_by"]["number"]) == ("fixed", 4)


@pytest.mark.parametrize(
    "events",
    [
        [pull(3, 30, "Revert #2"), closed(3, 40)],
        [pull(3, 30, "Revert #2"), merged(3, 40, base_branch="7.x")],
        [pull(3, 30, "Revert #9"), merged(3, 40)],
        [comment(1, 30, "Should the fix be reverted?")],
        [comment(2, 15, "Reverted in abc9999.")],
        [comment(2, 30, "Should this be reverted?")],
        [comment(2, 30, "Reverted in #3."), pull(3, 25, "Revert #2")],
        [comment(2, 30, "Reverted in abc9999.", trust=Trust.POLLED)],
    ],
)
def test_what_reverts_no_fix(quick_box, events):
    quick_box.take(ISSUE, *FIX, *events)
    assert only(quick_box)["status"] == "fixed"


@pytest.mark.parametrize(
    "event",
    [
        comment(2, 30, "Reverted in abc9999, it broke the build."),
        comment(2, 30, "@mira your PR has been successfully reverted.", actor="example-bot"),
        comment(1, 30, "#2 was reverted."),
    ],
)
@pytest.mark.parametrize(("change", "before"), [(FIX, "fixed"), (SKIP, "disabled")])
def test_a_revert_without_a_pull_request_is_known_from_a_comment(quick_box, event, change, before):
    quick_box.take(ISSUE, *change)
    assert only(quick_box)["status"] == before
    quick_box.take(event)
    assert (only(quick_box)["fixed_by"], only(quick_box)["disabled_by"]) == (None, None)
    assert only(quick_box, at(25))["status"] == before


@pytest.mark.parametrize(("trust", "status"), [(Trust.GITHUB, "untracked"), (Trust.POLLED, "fixed")])
def test_a_pushed_commit_may_revert_a_fix(quick_box, trust, status):
    pushed = Committed(repo=REPO, source="webhook", at=at(30), sha="abc9999", body="Revert #2", branch="main")
    quick_box.take(ISSUE, *FIX, replace(pushed, trust=trust))
    assert only(quick_box, trusted_only=True)["status"] == status


def test_word_of_an_old_fixs_revert_leaves_a_newer_fix(quick_box):
    quick_box.take(ISSUE, *FIX, pull(4, 30, "Fix flaky test_spin"), merged(4, 40))
    quick_box.take(comment(1, 50, "#2 was reverted."))
    assert (only(quick_box)["status"], only(quick_box)["fixed_by"]["number"]) == ("fixed", 4)


def test_a_title_that_backs_a_fix_out_is_no_fix(quick_box):
    quick_box.take(ISSUE, pull(2, 10, "Fix flaky test_spin"), merged(2, 20))
    quick_box.take(pull(3, 30, 'Back out "Fix flaky test_spin"'), merged(3, 40))
    assert only(quick_box)["reverted_by"]["number"] == 3


def test_a_title_that_only_awaits_a_revert_is_none(quick_box):
    quick_box.take(ISSUE, pull(2, 10, "Skip test_spin until the revert lands"), merged(2, 20))
    assert only(quick_box)["status"] == "disabled"


def test_a_revert_may_be_only_told_of_or_of_a_fix_that_is_only_told_of(quick_box):
    quick_box.take(ISSUE, closed(1, 20, reason="completed", via=Ref(2)))
    assert only(quick_box)["status"] == "fixed"
    quick_box.take(comment(1, 50, "The fix had to be reverted."))
    assert only(quick_box)["status"] == "untracked"
    quick_box.take(pull(3, 30, "Revert #2"), merged(3, 40))
    assert only(quick_box)["since"] == at(40)


@pytest.mark.parametrize(
    ("title", "base", "default", "branch"),
    [
        ("[7.x] Mute it", None, None, "7.x"),
        ("[Backport release-1.2] Mute it", None, "main", "release-1.2"),
        ("Mute it (branch-3.3)", None, None, "branch-3.3"),
        ("0.21: Mute it", None, None, "0.21"),
        ("[SHOP-4][core] Mute it", None, None, None),
        ("release: Mute it", None, None, None),
        ("[7.x] Mute it", "main", "main", None),
        ("Mute it", "7.x", None, "7.x"),
        ("Mute it", "7.x", "7.x", None),
        ("Mute it", "canary", None, None),
        ("Mute it", "feature/cart", None, "feature/cart"),
        ("Mute it", "widgets-3.16-candidate.0", None, "widgets-3.16-candidate.0"),
        ("Mute it", "part-one", "main", "part-one"),
    ],
)
def test_where_a_pull_request_goes(title, base, default, branch):
    assert branches.of_pull(title, base, default) == branch


@pytest.mark.parametrize(
    ("words", "branch"),
    [
        ("Failed on 7.x.", "7.x"),
        ("release-1.11: https://ci.example.org/main/7", "release-1.11"),
        ("New failure: [nightly - 8.x](https://ci.example.org/7)", "8.x"),
        ("New failure: [nightly - 8.12](https://ci.example.org/7)", "8.12"),
        ("It failed on branch 8.12", "8.12"),
        ("Seen on the 0.21 branch", "0.21"),
        ("Fails on main and on 7.x", None),
        ("Fails on 3.11 and Python 3.x", None),
        ("It failed in release mode", None),
    ],
)
def test_where_a_failure_was_seen(words, branch):
    assert branches.named_in(words) == branch


@pytest.mark.parametrize("title", ["Mute test_spin", "Fix flaky test_spin"])
def test_a_change_to_a_release_branch_leaves_the_mainline_as_it_is(quick_box, title):
    quick_box.take(ISSUE, pull(2, 10, title), merged(2, 20, base_branch="7.x"))
    entry = only(quick_box)
    assert (entry["status"], entry["fixed_by"], entry["disabled_by"]) == ("active", None, None)
    [branch] = entry["release_branches"]
    assert (branch["branch"], (branch["fixed_by"] or branch["disabled_by"])["number"]) == ("7.x", 2)
    assert links(quick_box, 1) == set()


def test_a_failure_on_a_release_branch_is_a_relapse_only_after_a_backport(quick_box):
    quick_box.take(ISSUE, *FIX, comment(1, 30, "Failed again on 7.x."))
    quick_box.take(pull(5, 31, "[7.x] Tidy up"), comment(5, 32, "test_spin failed."))
    entry = only(quick_box)
    assert (entry["status"], entry["release_branches"][0]["failures"]) == ("fixed", 2)
    quick_box.take(
        pull(6, 40, "[7.x] Fix flaky test_spin"), merged(6, 50), comment(5, 60, "test_spin failed.")
    )
    assert only(quick_box)["status"] == "possibly-returned"


def failing(number, minute, error, title="test_spin is flaky"):
    return opened(number, minute, title, f"```\nFAILED a.py::test_spin - {error}\n```")


@pytest.mark.parametrize(
    ("events", "recurs"),
    [
        ([failing(3, 30, "TimeoutError: the motor is still")], True),
        ([failing(3, 30, "KeyError: no such gear")], False),
        ([failing(3, 30, "KeyError: no such gear", "test_spin is flaky again")], True),
        ([opened(3, 30, "test_spin hangs"), closed(3, 40, reason="duplicate")], False),
    ],
)
def test_a_recurrence_of_a_test_needs_its_error_or_words(quick_box, events, recurs):
    quick_box.take(failing(1, 0, "TimeoutError: the motor is still"), *FIX, *events)
    assert ("recurrence" in {link["type"] for link in quick_box.show(f"{NAME}#3")["links"]}) is recurs


@pytest.mark.parametrize(
    ("error", "title", "found"),
    [
        ("error: borrowed value does not live long enough", "A problem", {"same-error"}),
        (
            "error: borrowed value does not live long enough",
            "The problem is back",
            {"same-error", "recurrence"},
        ),
        ("error: cannot find function `start_motor` in scope", "A problem", {"same-error", "recurrence"}),
        ("Aborted (core dumped)", "The problem is back", set()),
    ],
)
def test_a_recurrence_of_an_error_needs_a_symbol_or_words(quick_box, error, title, found):
    log = f"```\n{error}\n```"
    quick_box.take(opened(1, 0, "Trouble", log), *FIX, opened(3, 30, title, log))
    assert {kind for kind, _, _ in links(quick_box, 3)} == found


def test_a_thread_of_unknown_state_is_not_counted_as_open(box):
    log = "```\n/usr/bin/ld: gears.o: undefined reference to `example_motor_start'\n```"
    box.take(comment(1, 5, log, actor=None, thread_kind="issue"), opened(2, 6, "Cannot build", log))
    [group], _ = view(box, error_groups.page, at(DAY), 0, 50)
    assert (group["count"], group["open"], group["unknown"]) == (2, 1, 1)
