import pytest

from app.events import Ref, Repo
from tests.sources.example_mail import comment_mail, kinds, mbox, read_saved
from tests.sources.pages.example_pages import CLASSIC_HTML, CLASSIC_ISSUE, CURRENT_ISSUE, PULL, current_html


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_a_classic_issue(tmp_path, gap):
    events = read_saved(tmp_path, CLASSIC_ISSUE.replace("\n", gap), repo="not/used")
    assert kinds(events) == ["Labeled", "Closed", "Commented", "Reopened", "Commented", "Closed", "Snapshot"]
    label, first_close, bot, _, comment, close, snapshot = events
    assert [event.position for event in events] == list(range(7))
    assert (label.label, first_close.reason, first_close.via) == ("flaky test", "not_planned", None)
    assert (bot.actor, bot.body) == ("example-stale[bot]", "Still failing.")
    assert (comment.at, comment.body.split()) == ("2017-10-30", ["Fixed.", "Thanks", "all."])
    assert (close.via, close.via_certainty) == (Ref(number=12), "inferred")
    assert (snapshot.repo, snapshot.source, snapshot.at) == (Repo("example/widgets"), "page", None)
    assert (snapshot.title, snapshot.actor, snapshot.created_at) == (
        "test_upload is flaky",
        "example-reporter",
        "2017-10-24",
    )
    assert " ".join(snapshot.body.split()) == "It times out. We closed this yesterday"
    assert (snapshot.state, snapshot.closed_at, snapshot.labels) == (
        "closed",
        "2017-11-01",
        ("bug", "flaky test"),
    )


def test_a_current_issue(tmp_path):
    label, retitle, comment, close, undated, run, snapshot = read_saved(tmp_path, CURRENT_ISSUE)
    assert (label.label, retitle.old_title, retitle.title) == ("performance", "Slow", "Upload is slow")
    assert (comment.actor, comment.at, comment.body) == ("example-dev", "2024-10-12", "Reproduced.")
    assert (close.via, close.via_certainty, close.reason) == (Ref(number=13), "confirmed", "completed")
    assert (undated.at, undated.body) == (None, "Thanks!")
    assert (run.run, snapshot.labels, snapshot.body) == ("bugperformance", None, "Ten times slower.")


@pytest.mark.parametrize(
    ("badge", "via"),
    [
        ("Closed\n#12", [Ref(number=12)]),
        ("Closed\nother/repo#12", [Ref(number=12, repo="other/repo")]),
        ("Closed\n#12\n#13", []),
        ("Closed as not planned\n#12", []),
        ("Open\n#12", []),
    ],
)
def test_only_one_reference_beside_a_closed_badge_is_the_closer(tmp_path, badge, via):
    page = f"Slow #7\n{badge}\nDescription\nexample-reporter\nopened on Oct 10, 2024\nSee\n#99\n"
    *closes, _ = read_saved(tmp_path, page, repo="example/widgets")
    assert [close.via for close in closes] == via


def test_a_closed_pull_request_with_a_review(tmp_path):
    review, summary, remark, close, snapshot = read_saved(tmp_path, PULL, repo="example/widgets")
    assert (review.verdict, summary.comment_kind, summary.body) == ("changes_requested", "review", "Nearly.")
    assert (remark.comment_kind, remark.path, remark.body) == ("review-comment", "src/upload.py", "Why nine?")
    assert (close.merge_unknown, snapshot.state, snapshot.thread_kind) == (False, "closed", "pull")
    assert (snapshot.body, snapshot.labels) == ("", ())


def test_a_page_without_its_repository_asks_for_it(tmp_path):
    (failure,) = read_saved(tmp_path, PULL)
    assert "--repo" in failure.reason


def test_classic_html(tmp_path):
    comment, added, removed, retitle, review, remark, merge, snapshot = read_saved(tmp_path, CLASSIC_HTML)
    assert (comment.actor, comment.comment_id, comment.at) == ("example-ci[bot]", 55, "2021-08-03T01:30:00Z")
    assert comment.body == "> Why?\n\nSee `x`"
    assert [(label.label, label.removed) for label in (added, removed)] == [("bug fix", False), ("bug", True)]
    assert (retitle.old_title, review.review_id, remark.comment_id) == ("WIP", 88, 66)
    assert (merge.actor, merge.commit, merge.base_branch) == ("example-lead", "abc1234", "main")
    assert (snapshot.title, snapshot.state, snapshot.labels) == ("Retry", "merged", ("bug fix",))
    assert snapshot.body == "Fixes #7\n\n```\na\n  b\n```"


def test_current_html_is_read_from_its_data(tmp_path):
    comment, close, snapshot = read_saved(tmp_path, current_html(7))
    assert (comment.comment_id, comment.body, close.via) == (55, "On `it`", Ref(number=13))
    assert (snapshot.created_at, snapshot.labels) == ("2024-10-10T01:02:03Z", ("needs triage",))


def test_data_left_over_from_another_issue_is_not_used(tmp_path):
    assert read_saved(tmp_path, current_html(99))[-1].body == "Ten times slower."


def shown_comment(number, author, body, *, header_id=True):
    time = f'<relative-time datetime="2024-10-{number - 40}T10:00:00.000Z">last week</relative-time>'
    login = author.removeprefix("apps/")
    return (
        f'<a href="/{author}"><img alt="{login}"></a><div data-testid="comment-viewer-outer-box-IC_x">'
        f'<div id="{f"issuecomment-{number}" if header_id else ""}" data-testid="comment-header">'
        f"<h3>{login} commented {time}</h3>"
        f'<div><a data-testid="avatar-link" href="/{author}">{login}</a></div>'
        f'<div><a href="/example/widgets/issues/7#issuecomment-{number}">{time}</a> · edited by {login}</div>'
        f'<span>Member</span></div><div class="markdown-body"><div class="markdown-body">{body}</div></div>'
        '<div role="toolbar">👍 2</div></div>'
    )


SHOWN_ISSUE = (
    "<!DOCTYPE html><title>Upload is slow · Issue #7 · example/widgets</title>"
    '<h1><bdi>Upload is slow</bdi><span>#7</span></h1><span data-testid="header-state">Closed</span>'
    '<div data-testid="issue-body"><h2>Description</h2><div><a>example-reporter</a></div><div>opened '
    '<relative-time datetime="2024-10-10T09:00:00.000Z">on Oct 10</relative-time></div>'
    '<div class="markdown-body"><p>See <code>up</code>.</p><pre>a\n  b</pre></div></div><h2>Activity</h2>'
    + shown_comment(55, "example-dev", "<blockquote>Why?</blockquote><p>Ann reopened this on Oct 1, 2024</p>")
    + '<div>example-dev</div><div>closed this as completed <relative-time datetime="2024-10-16T09:00:00Z">'
    "</relative-time></div>" + shown_comment(57, "apps/example-ci", "<p>Again.</p>", header_id=False)
)


def test_current_html_without_its_data_keeps_ids_markup_and_order(tmp_path):
    first, close, second, snapshot = read_saved(tmp_path, SHOWN_ISSUE)
    assert (first.comment_id, first.actor, first.at) == (55, "example-dev", "2024-10-15T10:00:00Z")
    assert first.body == "> Why?\n\nAnn reopened this on Oct 1, 2024"
    assert (close.actor, close.reason) == ("example-dev", "completed")
    assert (second.comment_id, second.actor, second.body) == (57, "example-ci[bot]", "Again.")
    assert (snapshot.actor, snapshot.state) == ("example-reporter", "closed")
    assert snapshot.body == "See `up`.\n\n```\na\n  b\n```"


def test_comments_shown_after_the_data_was_loaded_are_added(tmp_path):
    page = current_html(7) + shown_comment(55, "example-dev", "On it") + shown_comment(58, "ann", "Later.")
    comments = [
        (event.comment_id, event.body) for event in read_saved(tmp_path, page) if hasattr(event, "path")
    ]
    assert comments == [(55, "On `it`"), (58, "Later.")]


def test_mail_quoted_in_a_comment_does_not_make_the_page_an_archive(tmp_path):
    page = CLASSIC_ISSUE.replace("Still failing.", mbox(comment_mail()))
    assert {event.source for event in read_saved(tmp_path, page)} == {"page"}


@pytest.mark.parametrize(
    "item", ["This was referenced", "@example-dev example-dev temporarily deployed to ci"]
)
def test_any_item_ends_the_comment_above_it(tmp_path, item):
    page = CLASSIC_ISSUE.replace("Still failing.", f"Still failing.\n{item} Oct 27, 2017\nAnother title #9")
    assert read_saved(tmp_path, page)[2].body == "Still failing."
