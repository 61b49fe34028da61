"""What is a report that a test has failed, and what is not."""

import time
from dataclasses import replace

import pytest

from app.events import Trust
from app.evidence import branches, reading
from app.flakes.rules import sightings, switches
from tests.examples import DAY, at, closed, comment, merged, opened, pull, reopened
from tests.flakes.example_runs import links, only, register

BOT = "example-flake-bot"
ISSUE = opened(1, 0, "test_spin is flaky")
FIXED = [ISSUE, pull(2, 10, "Fix flaky test_spin", "Fixes #1"), merged(2, 20), closed(1, 20)]
RUN = "https://github.com/example-org/widgets/actions/runs/881"
LOG = "```\nFAILED tests/test_gears.py::test_spin - TimeoutError: the motor is still\n```"


@pytest.mark.parametrize(
    "text",
    [
        "https://cirrus-ci.com/task/123",
        "https://cirrus-ci.com/task/123?logs=ci#L3246 on macOS CI",
        "https://api.cirrus-ci.com/v1/task/123/logs/ci.log",
        "New failure: [nightly - main](https://buildkite.example.org/widgets/builds/40)",
        "https://ci-builds.example.org/job/Widgets/job/trunk/77/testReport/",
        "https://ci.example.org/blue/organizations/jenkins/widgets/detail/PR-7/3/pipeline",
        "master: https://dev.azure.com/example/_build/results?buildId=5&view=logs",
        "https://app.circleci.com/pipelines/github/example/widgets/9/workflows/a1",
        "https://ci.appveyor.com/project/example/widgets/builds/41",
        "https://gitlab.example.org/widgets/-/jobs/52",
        "https://prow.example.org/view/gs/logs/widgets/1234",
        "https://scans.gradle.com/s/abcdefg",
        f"{RUN}\n{RUN}/job/5",
        f"Same on a non-Windows task: {RUN}",
        f"Also seen in #7: {RUN}.",
        f"I saw the same in {RUN}",
        f"One more CI [failure]({RUN}).",
        f"Hit this again here: {RUN}\n\nPerhaps fixed by #9?",
        f"It failed in {RUN}, but passed on the retry.",
        f"This timed out on the nightly build of last night, which ran on the new machines:\n{RUN}",
        f'gears.spin <a href="{RUN}">failed</a> on master',
        "Another case of trunk flakiness has been found. Reopening.",
        "Oops! Looks like this issue is still flaky. It failed again.",
        "The test failed again after the fix.",
        f"Just ran into this in #7: {RUN}",
        "Still seeing this.",
        "This is back.",
        f"Again: {RUN}",
        f"The fix didn't help: {RUN}",
        f"Not fixed, see {RUN}",
        f"Hit this in an unrelated PR: {RUN}",
        f"Just happened on my PR, which has the fix: {RUN}",
        f"This is still an issue: {RUN}",
        f"Reopening: {RUN}",
        "Saw another instance, not on Windows.",
        "Unfortunately it reappeared.",
    ],
)
def test_another_failure_on_the_tests_own_issue(text):
    assert sightings.says_again(text, same_error=False)


@pytest.mark.parametrize(
    "text",
    [
        f"Passed on main: {RUN}",
        f"Test passed on latest run: {RUN}",
        f"Green again: {RUN}",
        f"CI is happy again {RUN}",
        f"Flaky test runner: {RUN} 200/200 ✅",
        f"### All tests passed! - [flaky-test-suite-runner#55]({RUN})",
        f"FAILURE: Integrated in Jenkins build Widgets #22 (See [{RUN}])",
        f"The failure is gone in {RUN}",
        f"Flaky test fixed: {RUN}",
        f":white_check_mark: {RUN}",
        f"No failures in 500 runs: {RUN}",
        f"200 runs, 0 failures: {RUN}",
        f"It did not fail in {RUN}",
        f"It passed 100 times without failing: {RUN}",
        f"It has stopped failing. {RUN}",
        f"Looks fine now: {RUN}",
        f"All clear {RUN}",
        f"Stress run: {RUN}",
        f"Retrying in {RUN}",
        f"With the patch: {RUN}",
        f"Fixed in #2.\n{RUN}",
        f"Fix for the failure: {RUN}",
        f"Blamed commit: abc1234, found by bisect job {RUN}",
        f"{RUN} failed for an unrelated reason.",
        f"The original failure was {RUN}",
        f"Could this [log]({RUN}) be relevant?",
        f"> {RUN}\n\nThanks.",
        f"I moved the job to larger machines, as the summary of {RUN} shows for each of its steps.",
        "The flaky ratio for the past 100 commits is 0.00%.",
        "https://example.org/docs/jobs/1",
        "https://github.com/example-org/widgets/blob/main/ci/jenkins/build/1.sh",
        "Another one bites the dust, I would say.",
        "Let us know if this happens again.",
        "I have not seen this again.",
        "Again: I do not know what you mean.",
    ],
)
def test_no_failure_on_the_tests_own_issue(text):
    assert not sightings.says_again(text, same_error=False)


@pytest.mark.parametrize("thread", [1, 5])
@pytest.mark.parametrize(
    "text",
    [
        "test_spin failed for me, but that was already fixed in #2.",
        "The failure of test_spin has been fixed on main. Please rebase.",
        "Fixed flaky test_spin in #2.",
        "test_spin failed for me, but thats a different issue fixed in #2",
        "#2 fixes the intermittent test_spin failure.",
        "test_spin was flaky. It was fixed by #2.",
        "I merged a fix for the flaky test_spin.",
        f"{LOG}\nThis one is already fixed, please rebase.",
        "Is test_spin still flaky?",
        "The test_spin failure should go away now that #2 is merged.",
        "The test_spin flake should be fixed now.",
        "Thanks for fixing the flaky test_spin!",
        "Rebase to pick up the fix for the test_spin failure.",
        "test_spin was flaky until #2 landed.",
        "That test_spin failure predates the fix.",
        "I ran everything using test_spin, and four others failed.",
        f"test_spin passed on main: {RUN}",
    ],
)
def test_news_of_a_fix_is_no_relapse(quick_box, thread, text):
    quick_box.take(*FIXED, pull(5), comment(thread, 30, text))
    assert (only(quick_box)["status"], only(quick_box)["sightings"]) == ("fixed", 1)


@pytest.mark.parametrize(
    "text",
    [
        "test_spin failed again, though it was fixed in #2.",
        "test_spin still fails. I thought it was fixed.",
        "test_spin failed here. Wasn't it fixed in #2?",
        "test_spin failed. It should be fixed by #9.",
        "test_spin failed. It will be fixed by #9.",
        "The fix did not help: test_spin hangs.",
        "test_spin failed again because of a time-out.",
        "The lint error is fixed.\n\ntest_spin is flaky.",
        f"test_spin: {RUN}",
        LOG,
    ],
)
def test_a_relapse_is_one_though_it_speaks_of_a_fix(quick_box, text):
    quick_box.take(*FIXED, comment(1, 30, text))
    assert only(quick_box)["status"] == "possibly-returned"


def test_each_report_of_a_bot_counts_on_the_tests_own_issue_and_as_a_bots(box):
    filed = replace(ISSUE, actor=BOT)
    reports = [comment(1, day * DAY, f"New failure: {RUN}", actor=BOT) for day in (1, 2)]
    box.take(filed, *FIXED[1:], *reports, reopened(1, DAY + 1, actor=BOT), comment(1, 5, "Failed again."))
    entry = only(box)
    assert (entry["status"], entry["last_seen"]) == ("possibly-returned", at(2 * DAY))
    assert (entry["sightings"], entry["bot_sightings"]) == (4, 3)


def test_a_bots_reopening_is_a_sighting(quick_box):
    quick_box.take(*FIXED, reopened(1, DAY, actor=BOT))
    assert (only(quick_box)["status"], only(quick_box)["last_seen"]) == ("possibly-returned", at(DAY))


def test_a_reopening_at_a_persons_bidding_is_no_sighting(quick_box):
    quick_box.take(*FIXED, comment(1, DAY, "/reopen\nIt needs a backport."), reopened(1, DAY + 1, actor=BOT))
    assert (only(quick_box)["status"], only(quick_box)["last_seen"]) == ("active", at(0))


@pytest.mark.parametrize(("thread", "count"), [(1, 1), (5, 2)])
def test_to_explain_the_failure_on_its_own_issue_is_no_report(quick_box, thread, count):
    quick_box.take(ISSUE, pull(5), comment(thread, 30, "test_spin fails because nothing awaits the motor."))
    assert only(quick_box)["sightings"] == count


def test_a_persons_reopening_is_no_sighting_but_the_test_is_not_fixed(quick_box):
    quick_box.take(*FIXED, reopened(1, DAY))
    assert (only(quick_box)["status"], only(quick_box)["last_seen"]) == ("active", at(0))
    assert only(quick_box, at(30))["status"] == "fixed"


def test_a_polled_reopening_is_not_trusted(quick_box):
    quick_box.take(*FIXED, reopened(1, DAY, actor=BOT, trust=Trust.POLLED))
    assert only(quick_box, trusted_only=True)["status"] == "fixed"


def outage(tests):
    failure = "[ERROR] org.example.Bin{}Test.testFill -- Time elapsed: 1.0 s <<< ERROR!\n"
    failure += "java.net.UnknownHostException: store.example.org"
    return "```\n" + "\n".join(map(failure.format, range(tests))) + "\n```\n"


@pytest.mark.parametrize("words", ["My own network had some transient trouble today.", "Flaky tests again."])
def test_an_outage_says_nothing_of_its_tests(quick_box, words):
    quick_box.take(pull(5), comment(5, 1, outage(8) + words))
    assert register(quick_box) == {}
    quick_box.take(opened(6, 2, "Everything is red", outage(8) + words))
    assert {entry["flaky"] for entry in register(quick_box).values()} == {False}


@pytest.mark.parametrize(
    ("words", "flaky"),
    [
        ("Looks flaky.", True),
        ("A transient failure, I think.", True),
        ("The test is flaky on a slow network.", True),
        ("My wifi is unstable.", False),
        ("This uses an unstable API.", False),
        ("It is not flaky: it fails every time.", False),
    ],
)
def test_flaky_must_be_said_of_the_test(quick_box, words, flaky):
    quick_box.take(pull(5), comment(5, 1, outage(1) + words))
    assert only(quick_box)["flaky"] is flaky


@pytest.mark.parametrize(
    ("title", "body", "said"),
    [
        ("SHOP-4: Add a cart", "", "SHOP-4 is ready, but test_spin failed."),
        ("[SHOP-4][core] Add a cart", "For SHOP-4. test_spin failed, which is unrelated.", "Thanks."),
        ("Add a cart", "JIRA: https://issues.example.org/jira/browse/SHOP-4", "test_spin failed on SHOP-4."),
        ("SHOP-4: Add test_spin", "", "test_spin failed."),
    ],
)
def test_a_pull_requests_own_key_tracks_no_test_that_failed_on_it(quick_box, title, body, said):
    quick_box.take(pull(5, 0, title, body), comment(5, 1, said))
    assert (only(quick_box)["status"], only(quick_box)["tracked_in"]) == ("untracked", [])
    assert links(quick_box, 5) == set()


def test_another_key_does_and_so_does_that_of_the_tests_own_fix(quick_box):
    quick_box.take(pull(5, 0, "SHOP-4: Add a cart"), comment(5, 1, "test_spin is flaky, see SHOP-2"))
    quick_box.take(pull(6, 2, "SHOP-3: Fix flaky test_spin"))
    assert only(quick_box)["tracked_in"] == ["SHOP-2", "SHOP-3"]


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        " ",
        "\n",
        "< ",
        "[",
        "1",
        "a.",
        "a-",
        "fix ",
        "the ",
        "muted ",
        "on ",
        "test_a failed. ",
        "http://ci",
        "~a ",
    ],
)
def test_hostile_text_is_read_quickly(piece):
    text = f"test_a is flaky and muted {RUN} " + piece * (60_000 // len(piece)) + "!"
    named = reading.read(text).tests
    started = time.process_time()
    sightings.says_again(text, same_error=False)
    sightings.calls_flaky(text, of_tests=True)
    sightings.old_news(text, named)
    branches.named_in(text)
    list(switches.statements(text))
    assert time.process_time() - started < 2


def test_it_was_not_flaky_before_anyone_said_so(quick_box):
    quick_box.take(pull(5), comment(5, 1, LOG), comment(5, 9, "test_spin is flaky"))
    assert [only(quick_box, at(minute))["flaky"] for minute in (5, 10)] == [False, True]
