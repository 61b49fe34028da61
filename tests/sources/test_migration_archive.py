"""An example archive, with the records and the clutter of a real one."""

import json
import shutil

import pytest

from app.events import Ref, Repo
from app.lifecycle.fold import fold
from app.sources import files
from app.sources.outcomes import Failed, Skipped

WEB = "https://github.com"
TEA = f"{WEB}/example-org/tea"
ISSUE, PULL = f"{TEA}/issues/7", f"{TEA}/pull/8"


def day(number):
    return f"2026-03-0{number}T10:00:00Z"


def record(kind, url, **fields):
    return {"type": kind, "url": url, "user": f"{WEB}/ada-example", "created_at": day(1)} | fields


def event(url, name, number, **fields):
    actor = f"{WEB}/bo-example"
    return record("issue_event", f"{url}#event-1", event=name, actor=actor, created_at=day(number), **fields)


def pull(number, **fields):
    base = {"ref": "trunk", "sha": "a" * 40, "user": f"{WEB}/example-org", "repo": TEA}
    fields = {"title": "Wait", "body": None, "base": base, "head": base | {"repo": None}} | fields
    return record("pull_request", f"{TEA}/pull/{number}", repository=TEA, merge_commit_sha="c" * 40, **fields)


def review(number, state, body=""):
    url = f"{PULL}/files#pullrequestreview-{number}"
    return record("pull_request_review", url, pull_request=PULL, state=state, body=body, submitted_at=day(2))


FILES = {
    "schema.json": {"version": "1.2.0"},
    "urls.json": {"user": "{scheme}://{+host}{/segments*}/{user}"},
    "users_000001.json": [record("user", f"{WEB}/ada-example", login="ada-example")],
    "milestones_000001.json": [record("milestone", f"{TEA}/milestones/1", title="Spring")],
    "repositories_000001.json": [record("repository", TEA, private=True, default_branch="trunk")],
    "repositories/example-org/tea.git/HEAD": "ref: refs/heads/trunk",
    "attachments/0a1b/build.log": "ERROR",
    "issues_000001.json": [
        record(
            "issue",
            ISSUE,
            title="test_kettle is flaky",
            labels=[f"{TEA}/labels/flaky%20test", f"{TEA}/labels/area%2Fc++"],
            assignees=[f"{WEB}/bo-example"],
            milestone=f"{TEA}/milestones/1",
            closed_at=day(4),
        )
    ],
    "issues_000002.json": [record("issue", f"{TEA}/issues/9", title="Spout", user=None, closed_at=None)],
    "pull_requests_000001.json": [
        pull(8, merged_at=day(3), closed_at=day(3)),
        pull(10, merged_at=None, closed_at=day(3)),
    ],
    "issue_comments_000001.json": [
        record("issue_comment", f"{ISSUE}#issuecomment-51", body="Again.", user=f"{WEB}/example-ci[bot]")
    ],
    "pull_request_reviews_000001.json": [review(61, 40), review(62, 30, "Not yet."), review(63, 0, "Draft")],
    "pull_request_review_comments_000001.json": [
        record("pull_request_review_comment", f"{PULL}/files#r71", body="Why?", path="a.py", state=1),
        record("pull_request_review_comment", f"{PULL}/files#r72", body="Draft", path="a.py", state=0),
    ],
    "issue_events_000001.json": [
        event(ISSUE, "subscribed", 1),
        event(ISSUE, "labeled", 2, label=f"{TEA}/labels/flaky%20test", label_name="flaky test"),
        event(ISSUE, "renamed", 2, title_was="Flake", title_is="test_kettle is flaky"),
        event(ISSUE, "milestoned", 2, milestone_title="Spring"),
        event(ISSUE, "closed", 4, commit_id="d" * 40, commit_repository=f"{WEB}/example-org/pot"),
        event(PULL, "merged", 3, commit_id="c" * 40),
    ],
}


@pytest.fixture
def archive(tmp_path):
    for name, content in FILES.items():
        path = tmp_path / "archive" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content, indent=2))
    return tmp_path / "archive"


def history(outcomes, number):
    return fold([each for each in outcomes if getattr(each, "number", None) == number], "trunk")


@pytest.mark.parametrize("form", ["folder", "tar.gz", "each file"])
def test_an_archive_is_read_whole_and_without_a_fault(archive, form):
    paths = [archive]
    if form == "tar.gz":
        paths = [archive.with_name(shutil.make_archive(str(archive), "gztar", archive).rpartition("/")[2])]
    elif form == "each file":
        paths = [path for path in archive.glob("*.json") if path.name != "urls.json"]
    outcomes = [outcome for path in paths for outcome in files.read(path)]
    assert [each for each in outcomes if isinstance(each, Failed)] == []
    events = [each for each in outcomes if not isinstance(each, Skipped)]
    assert Repo("example-org/tea", private=True, default_branch="trunk") in {each.repo for each in events}

    issue, merged, spout, dropped = (history(events, number) for number in (7, 8, 9, 10))
    assert [each.state for each in (issue, merged, spout, dropped)] == ["closed", "merged", "open", "closed"]
    assert (issue.author, spout.author) == ("ada-example", None)
    assert set(issue.tracker_labels) == {"flaky test", "area/c++"}
    assert (issue.milestone, issue.assignees) == ("Spring", ("bo-example",))
    assert [(each.id, each.author) for each in issue.comments] == [(51, "example-ci[bot]")]
    assert {(each.id, each.body) for each in merged.comments} == {(62, "Not yet."), (71, "Why?")}
    assert {(each.review_id, each.verdict, each.at) for each in events if hasattr(each, "verdict")} == {
        (61, "approved", day(2)),
        (62, "changes_requested", day(2)),
    }
    assert [each.via for each in events if hasattr(each, "via")] == [
        Ref(commit="d" * 40, repo="example-org/pot")
    ]
    assert [each.old_title for each in events if hasattr(each, "old_title")] == ["Flake"]


def test_a_bad_record_is_named_and_the_rest_is_read(archive):
    path = archive / "issues_000002.json"
    path.write_text(json.dumps([record("issue", ISSUE, title="A", closed_at="soon"), *FILES[path.name]]))
    failure, snapshot = files.read(path)
    assert "field `closed_at`" in failure.reason
    assert snapshot.number == 9
