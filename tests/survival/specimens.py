"""Good input of each kind, for the fuzzers to damage."""

from app.evidence.runners.declarations import shipped
from tests.bot.project import SLOW, flaky
from tests.examples import NAME, at, comment_json, issue_json, payload, pull_json, repository_json
from tests.sources import test_gitbox
from tests.sources.example_mail import URL, comment_mail, mail, mbox
from tests.sources.pages import example_pages, test_archive_pages
from tests.sources.test_fuzz import MULTIPART

SHA = "abc1234" + "0" * 33
LOGS = [
    *(sample.log for runner in shipped() for sample in runner.samples if sample.failed),
    SLOW[1],
    "| Benchmark | Before | After |\n|---|---|---|\n| resize | 1.5 ms | 30 ms |\n",
    "It took 12 s before, and takes 3 min now.\n\nBenchmarkResize-8   1000   1234 ns/op\n",
]
MAILS = [
    mbox(comment_mail(7, f"Fixed by #8 in {SHA}. Duplicate of example/gears#3, see KAFKA-4."), MULTIPART),
    mail(f"example-reporter opened a new issue, #7:\nURL: {URL}/issues/7\n\n   {flaky()[1]}", "[I] Flaky"),
    mail(test_gitbox.CLOSE + test_gitbox.FORK_NOTICE, "[GitHub] example-dev closed pull request #7: Fix it"),
    mail(
        f"Github user example-dev commented on the issue:\n\n    {URL}/pull/7\n  \n    Fixes #3\n\n\n---\n",
        "[GitHub] example issue #7: EXAMPLE-12 Fix it",
        Received="from a; Wed, 1 Nov 2017 08:00:00 +0100 (CET)",
    ),
    mail(
        "This is an automated email from the ASF dual-hosted git repository.\n\n"
        "example pushed a commit to branch main\n"
        "in repository https://gitbox.apache.org/repos/asf/example.git\n\n\n"
        f"commit {SHA}\nAuthor: Example <dev@example.org>\nAuthorDate: Thu Mar 25 21:21:58 2021 +0100\n\n"
        "    Fix it (#7)\n    \n    Closes #3\n---\n a.py | 2 +-\n",
        "[example] branch main updated: Fix it (#7)",
        "example@apache.org",
    ),
    mail(
        "Closed #7 as completed via #8.\n\n-- \nReply to this email directly or view it on GitHub:\n"
        "https://github.com/example/widgets/issues/7#event-12\n",
        "Re: [example/widgets] A title (Issue #7)",
        "Example <notifications@github.com>",
        Message_ID="<example/widgets/issue/7/issue_event/12@github.com>",
        X_GitHub_Sender="example-dev",
    ),
]
PAGES = [
    test_archive_pages.PONY_TEXT,
    test_archive_pages.PONY_HTML,
    test_archive_pages.search_page("2025-01-09", "2025-01-02"),
    example_pages.CLASSIC_ISSUE,
    example_pages.CURRENT_ISSUE,
    example_pages.PULL,
    example_pages.CLASSIC_HTML,
    example_pages.current_html(7),
]
JUNIT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="pytest" tests="4" time="3.5" timestamp="2024-03-01T10:00:00">
<testcase classname="tests.test_a" file="tests/test_a.py" name="test_one[2]" time="1.5"/>
<testcase classname="org.example.ATest" name="two" time="2">
<failure type="AssertionError" message="expected 1">at org.example.ATest.two(ATest.java:12)</failure>
</testcase>
<testcase classname="org.example.ATest" name="three" time="0.1"><flakyError message="timed out"/></testcase>
<testcase name="four"><skipped/></testcase>
</testsuite></testsuites>
"""


def objects(number):
    """An issue, the pull request that fixes it, and a comment on the issue."""
    labels = [{"name": "flaky"}]
    issue = issue_json(number, *flaky(), closed=9, labels=labels, state_reason="completed")
    pull = pull_json(number + 1, body=f"Fixes #{number}", merged=8, merged_by={"login": "example-dev"})
    return issue, pull, comment_json(number, number, f"Duplicate of #{number - 2}", 3, updated=4)


def export(number):
    issue, pull, comment = objects(number)
    event = {
        "event": "closed",
        "commit_id": SHA,
        "created_at": at(9),
        "issue": {"html_url": issue["html_url"]},
    }
    return [issue | {"comments": [comment]}, pull, comment, event]


def deliveries(number):
    issue, pull, comment = objects(number)
    review = {"id": number, "state": "approved", "body": "Good", "submitted_at": at(5)}
    commit = {"id": f"{number:040x}", "message": f"Fixes #{number}", "timestamp": at(7)}
    moved = {"new_issue": issue_json(number), "new_repository": repository_json("example-org/gears", 78)}
    run = {"id": number, "run_attempt": 1, "head_sha": SHA}
    renamed = {"repository": {"name": {"from": "gadgets"}}}
    known = {"installation": {"id": 5}}
    return [
        ("issues", payload("opened", issue=issue_json(number, *SLOW), **known)),
        ("issues", payload("closed", issue=issue, **known)),
        ("issues", payload("labeled", issue=issue, label={"name": "flaky"})),
        ("issues", payload("edited", issue=issue, changes={"title": {"from": "Old"}})),
        ("issues", payload("transferred", issue=issue, changes=moved)),
        ("issue_comment", payload("created", issue=issue, comment=comment | {"body": "/triage explain"})),
        ("issue_comment", payload("edited", issue=issue, comment=comment)),
        ("issue_comment", payload("deleted", issue=issue, comment=comment)),
        ("pull_request", payload("closed", pull_request=pull)),
        ("pull_request_review", payload("submitted", pull_request=pull, review=review)),
        ("push", payload(None, ref="refs/heads/main", commits=[commit | {"added": ["a.py"]}])),
        ("repository", payload("renamed", changes=renamed, **known)),
        ("workflow_run", payload("completed", workflow_run=run, **known)),
        ("installation_repositories", {"repositories_removed": [{"id": 77, "full_name": NAME}], **known}),
    ]
