"""Things that happen to a project, each of which makes the bot write. A scene returns the text."""

from dataclasses import replace

from app.bot import flake_issues
from app.events import Trust
from app.evidence.diagnosis import diagnose
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from tests import examples
from tests.bot.project import ERROR, LIVE, SLOW, TEST, failing, flaky, junit_files

SECOND = "example-second-reporter"
OTHER, OTHER_ERROR = "tests/test_crop.py::test_crop_square", "KeyError: the palette has no entry for magenta"


def _flake(project, commit, error=ERROR, live=False):
    for attempt, outcome in enumerate((error, None), 1):
        project.record({TEST: outcome}, commit * 40, live=live, branch="main", attempt=attempt)


def _fail_on(project, branch, commits="def"):
    for commit in commits:
        project.record({TEST: ERROR}, commit * 40, branch=branch)


def _log_flake(project, commit, log):
    for attempt, found in enumerate((diagnose(log), None), 1):
        run = Run(commit * 40, "main", "test", attempt)
        ci_results.record_job(project.context, project.repository, found, run)


def _explained(project, thread):
    project.say(thread, "/triage explain")
    return project.said(thread)


# On issues.


def open_original(project):
    project.open()
    return project.said(project.open(by=SECOND))


def confirmed_original(project):
    project.open("Something is off", "See below.")
    issue = project.open("The colours look wrong", "They are too dark.", by=SECOND)
    project.say(issue, "/triage duplicate #1")
    return project.said(issue)


def fixed_original(project):
    project.open()
    project.github.merge(project.github.open_pull(project.repo, "Wait for the worker", "Fixes #1"))
    project.settle(seconds=86_400)
    return project.said(project.open(by=SECOND))


def original_closed_near_a_merge(project):
    """Only the timing suggests the pull request, and a guess is not repeated in public."""
    first = project.open()
    project.github.merge(project.github.open_pull(project.repo, "Wait for the worker", "See also #1"))
    project.github.close(first, reason="not_planned")
    project.settle(seconds=86_400)
    return project.said(project.open(by=SECOND))


def original_of_unknown_state(project):
    said = examples.comment(70, 0, "It is still flaky.")
    project.box.take(
        replace(said, trust=Trust.IMPORTED, repo=replace(said.repo, host=project.repository.host))
    )
    issue = project.open("The colours look wrong", "They are too dark.")
    project.say(issue, "/triage duplicate #70")
    assert "- #70" in project.said(issue)
    return project.said(issue)


def third_report(project):
    project.open()
    project.open(by="example-third-reporter")
    return project.said(project.open(by=SECOND))


def flaked_then_broke(project):
    """The runs that could not pass are no part of the rate."""
    for commit in "0123456789":
        project.record({TEST: None}, commit * 40, branch="main")
    _flake(project, "a")
    _fail_on(project, "main", "bcde")
    said = project.said(project.open())
    assert "flaked in 1 of 12 runs" in said
    return said


def flaked_in_logs(project):
    _log_flake(project, "a", failing()["test"])
    project.record({TEST: None}, "b" * 40, branch="main")
    _fail_on(project, "feature")
    project.settle(seconds=60)
    return project.said(project.open())


def slower(project):
    return project.said(project.open(*SLOW))


def many_faster(project):
    def timings(seconds):
        lines = (f"{seconds}s call     tests/test_speed.py::test_size_{n}\n" for n in range(12))
        return f"```\n{''.join(lines)}```\n"

    text = f"Resizing got very slow on average.\n\nBefore:\n{timings('9.00')}After:\n{timings('3.00')}"
    return project.said(project.open(SLOW[0], text))


def nearly_equal_timings(project):
    return _explained(project, project.open(SLOW[0], SLOW[1].replace("14.40", "1.25")))


def in_no_order(project):
    return project.said(project.open(SLOW[0], SLOW[1].replace("Before", "Linux").replace("After", "Windows")))


def explained_repeat(project):
    project.open()
    return _explained(project, project.open(by=SECOND))


def explained_label(project):
    issue = project.open("Add a dark theme", "It would be easier on the eyes.")
    project.say(issue, "/triage label performance")
    return _explained(project, issue)


def explained_suggestion(project):
    project.configure(LIVE + "labels: {flaky-test: {apply: 1}}")
    return _explained(project, project.open())


def explained_pull(project):
    return _explained(project, project.open_pull())


def _issue_for(project, error, more=""):
    project.configure(LIVE + f"writes: {{new_issues_per_day: 1{more}}}")
    for commit in "ab":
        _flake(project, commit, error, live=True)
    project.settle(seconds=flake_issues.DELAY.total_seconds())
    own = [issue for issue in project.repo.present() if issue.author == project.github.bot]
    return "".join(f"{issue.title}\n{issue.body}" for issue in own)


def untracked_flake(project):
    return _issue_for(project, ERROR)


def untracked_flake_that_has_owners(project, more=""):
    project.github.push(
        project.repo, {"CODEOWNERS": "* @example-org/qa qa@example.org", TEST.partition("::")[0]: ""}
    )
    text = _issue_for(project, ERROR, more)
    assert ("@example-org/qa." in text, text.count("@")) == (bool(more), bool(more))
    return text


def untracked_flake_for_its_owners(project):
    return untracked_flake_that_has_owners(project, ", mention_owners: true")


def untracked_flake_without_an_error(project):
    return _issue_for(project, " ")


def tracked_flake(project):
    project.open()
    return _issue_for(project, ERROR)


# On pull requests.


def _told(project, **outcome):
    pull = project.open_pull()
    project.run(pull, **(outcome or {"failed": failing()}))
    return project.said(pull)


def new_failure(project):
    _fail_on(project, "feature")
    return _told(project)


def many_failures(project):
    tests = {f"{TEST}_{letter}": f"{letter.upper()}Error: it is wrong" for letter in "abcdefghijkl"}
    return _told(project, failed={"test": "\n".join(f"FAILED {t} - {error}" for t, error in tests.items())})


def known_flake(project):
    project.open()
    return _told(project)


def known_flake_of_a_closed_issue(project):
    project.github.close(project.open())
    return _told(project)


def two_known_flakes(project, **more):
    project.open()
    project.open(*flaky(OTHER))
    return _told(project, failed=failing() | failing("other", OTHER), **more)


def two_known_flakes_and_a_cancelled_job(project):
    return two_known_flakes(project, ended={"slow": ("cancelled", "")})


def known_flake_and_a_broken_build(project):
    project.open()
    return _told(project, failed=failing() | {"build": "main.c:1:1: error: expected ';'"})


def flake_with_a_new_error(project):
    project.open()
    return _told(project, failed=failing(error=OTHER_ERROR))


def flake_without_a_known_error(project):
    project.open("Flaky test: test_resize_keeps_ratio", f"`{TEST}` is flaky: it passes on a rerun.")
    return _told(project)


def flake_that_never_passes(project):
    project.open()
    pull = project.open_pull()
    run = project.run(pull, failed=failing())
    for _ in range(2):
        project.github.finish_run(project.github.rerun(run), failed=failing())
        project.settle()
    return project.said(pull)


def flake_that_is_broken(project):
    project.open()
    _fail_on(project, "main")
    return _told(project)


def _next_commit(project, **outcome):
    pull = project.open_pull()
    project.run(pull, failed=failing())
    project.github.push_to_pull(pull)
    project.run(pull, **outcome)
    return project.said(pull)


def mended(project):
    return _next_commit(project)


def cancelled(project):
    return _next_commit(project, conclusion="cancelled")


def timed_out(project):
    return _next_commit(project, conclusion="timed_out")


def skipped(project):
    return _next_commit(project, conclusion="skipped")


def neutral(project):
    return _next_commit(project, conclusion="neutral")


def not_started(project):
    return _next_commit(project, conclusion="startup_failure")


def not_approved(project):
    return _next_commit(project, conclusion="action_required")


def only_a_labeller(project):
    return _next_commit(project, workflow="Label", passed=["label"])


def skipped_deployment(project):
    return _next_commit(project, passed=["test"], ended={"deploy": ("skipped", None)})


def green_with_a_damaged_artifact(project):
    return _next_commit(project, artifacts={"test-videos": b"PK no zip"})


def rerun(project):
    pull = project.open_pull()
    project.github.finish_run(project.github.rerun(project.run(pull, failed=failing())))
    project.settle()
    return project.said(pull)


def fresh_run(project):
    pull = project.open_pull()
    project.run(pull, failed=failing())
    project.run(pull)
    return project.said(pull)


def failure_in_a_report_alone(project):
    logs = {"test": "##[error]Process completed with exit code 1."}
    return _told(project, failed=logs, artifacts={"junit": junit_files({TEST: ERROR})})


def _shared(project, title):
    pull, other = project.open_pull(), project.github.open_pull(project.repo, title, base="release")
    other.pull.branch, other.pull.sha = pull.pull.branch, pull.pull.sha
    project.run(pull, failed=failing())
    return project.said(pull)


def run_of_either_pull(project):
    return _shared(project, "Crop to squares")


def run_of_one_pull(project):
    return _shared(project, "The same for the release")


def slow_run(project):
    pull = project.open_pull()
    project.github.start_run(pull, "Slow")
    project.run(pull, failed=failing())
    project.settle(seconds=3600)
    return project.said(pull)


def nothing_can_be_read(project):
    pull = project.open_pull()
    project.github.fail("GET", "/artifacts$", 500, times=100)
    run = project.github.start_run(pull)
    project.github.finish_run(run, failed=failing() | failing("other"))
    run.jobs[1].log = None
    for _ in range(3):
        project.settle(seconds=60)
    return project.said(pull)


def damaged_report(project):
    return _told(project, failed=failing(), artifacts={"junit": {"a.xml": "<testsuite><testcase"}})


def _uploads(project, *later, **run):
    pull = project.open_pull()
    project.record({TEST: ERROR}, pull.pull.sha, live=True, pull=pull.number)
    for results in later:
        project.github.push_to_pull(pull)
        project.record(results, pull.pull.sha, live=True, pull=pull.number, **run)
    return pull


def upload_without_the_test(project):
    return project.said(_uploads(project, {}))


def upload_with_the_test(project):
    return project.said(_uploads(project, {TEST: None}))


def partial_upload(project):
    return project.said(_uploads(project, {TEST: None}, partial="true"))


def unnamed_job(project):
    pull = project.open_pull()
    project.record({TEST: ERROR}, pull.pull.sha, live=True, pull=pull.number, job="")
    project.github.push_to_pull(pull)
    project.run(pull, "Label", passed=["label"])
    return project.said(pull)


def second_job_is_missed(project):
    pull = _uploads(project, {TEST: None})
    project.github.push_to_pull(pull)
    project.record({OTHER: ERROR}, pull.pull.sha, live=True, pull=pull.number, job="other")
    return project.said(pull)


def results_rolled_up(project):
    pull = _uploads(project)
    project.github.clock.advance(days=31)
    ci_results.roll_up(project.context)
    return _explained(project, pull)
