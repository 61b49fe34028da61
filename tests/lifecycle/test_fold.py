import pytest

from app.events import CommentRemoved, Deleted, Labeled, Ref, Retitled, Snapshot, Transferred, Trust
from app.lifecycle.details import split_label_run
from app.lifecycle.fold import fold
from app.lifecycle.people import is_bot
from tests.examples import (
    DAY,
    MAINTAINER,
    REPO,
    REPORTER,
    at,
    closed,
    comment,
    commit,
    merged,
    opened,
    pull,
    reopened,
)

GITHUB = {"source": "webhook", "trust": Trust.GITHUB}


def snapshot(minute, **fields):
    return Snapshot(
        **{"repo": REPO, "number": 1, "at": at(minute), "created_at": at(0), "source": "export", **fields}
    )


def kinds(*events):
    return [entry.kind for entry in fold(events).timeline]


def bodies(*events):
    return [found.body for found in fold(events).comments]


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ([comment(1, 5, "hello")], "unknown"),
        ([opened(1)], "open"),
        ([opened(1), closed(1, None)], "closed"),
        ([opened(1), closed(1, 5), reopened(1, 9)], "open"),
        ([opened(1), closed(1, 5), reopened(1, 5)], "open"),
        ([opened(1), closed(1, 5), reopened(1, 6), closed(1, 7)], "closed"),
        ([opened(1), closed(1, None), reopened(1, 9)], "open"),
        ([closed(1, None), reopened(1, None)], "closed"),
        ([closed(1, None, page="p", position=1), reopened(1, None, page="p", position=2)], "open"),
        ([closed(1, None, page="p", position=1), opened(1, None, page="p", position=2)], "open"),
        ([closed(1, 5), snapshot(60, state="open")], "open"),
        ([closed(1, 60), snapshot(5, state="open")], "closed"),
        ([closed(1, 5), snapshot(5, state="open")], "closed"),
        ([pull(1), closed(1, 5, merge_unknown=True)], "closed"),
        ([pull(1), closed(1, 5, merge_unknown=True), commit(5, "Add a test for #9 (#1)")], "merged"),
        ([pull(1), closed(1, 5, merge_unknown=True), commit(5, "Add a test for #1 (#9)")], "closed"),
        ([pull(1), commit(5, "A draft (#1)", branch="wip")], "open"),
        ([opened(1), commit(5, "Work on it (#1)")], "open"),
    ],
)
def test_state(events, state):
    assert fold(events).state == state


def test_a_second_opening_mail_is_a_reopen_by_no_one_known():
    history = fold([opened(1, 0), closed(1, 60), opened(1, 120)])
    assert (history.state, history.opened_at) == ("open", at(0))
    assert [(e.kind, e.actor) for e in history.timeline] == [
        ("opened", REPORTER),
        ("closed", MAINTAINER),
        ("reopened", None),
    ]


def test_a_reopen_is_not_taken_for_the_time_of_opening():
    history = fold([closed(1, 60), opened(1, 120)])
    assert (history.state, history.opened_at, history.author) == ("open", None, REPORTER)


def test_copies_of_a_close_are_one_entry_at_githubs_time():
    history = fold(
        [
            closed(1, 5.2),
            closed(1, 5, **GITHUB),
            snapshot(900, state="closed", closed_at=at(5)),
            closed(1, None),
        ]
    )
    [entry] = [entry for entry in history.timeline if entry.kind == "closed"]
    assert (entry.at, entry.sources) == (at(5), ("export", "mail", "webhook"))


def test_a_merge_takes_in_the_close_that_it_was_worded_as():
    assert kinds(pull(1), closed(1, 5, merge_unknown=True), merged(1, 5.1)) == ["opened", "merged"]


def test_a_date_stays_a_date():
    assert fold([snapshot(None, created_at="2017-10-10", source="page")]).opened_at == "2017-10-10"


def test_undated_comments_go_by_id_and_before_the_close():
    history = fold(
        [closed(1, None), comment(1, None, "b", comment_id=2**40), comment(1, None, "a", comment_id=7)]
    )
    assert [e.comment.body if e.comment else e.kind for e in history.timeline] == ["a", "b", "closed"]


def test_an_edit_beats_its_original_and_an_empty_one_keeps_the_text():
    first = comment(1, 5, "first", comment_id=7)
    assert bodies(first, comment(1, None, "second", comment_id=7, edited=True)) == ["second"]
    assert bodies(first, comment(1, None, "", comment_id=7, edited=True)) == ["first"]


def test_a_whole_copy_beats_a_cut_one():
    cut = comment(1, None, "The whole", comment_id=7, truncated=True, page="p", position=9)
    [found] = fold([cut, comment(1, None, "The whole text", comment_id=7)]).comments
    assert (found.body, found.truncated) == ("The whole text", False)


def test_a_comment_without_an_id_joins_its_copy_by_author_and_text():
    rendered = comment(1, 5.5, "See the docs", comment_id=None, source="page")
    [found] = fold(
        [rendered, comment(1, 5, "See **the** [docs](https://example.org)", comment_id=7)]
    ).comments
    assert (found.id, found.body) == (7, "See **the** [docs](https://example.org)")


def test_the_same_words_said_twice_are_two_comments():
    assert (
        bodies(*(comment(1, minute, "retest please", comment_id=None) for minute in (5, 9)))
        == ["retest please"] * 2
    )


@pytest.mark.parametrize("seconds", [10, 60])
@pytest.mark.parametrize(
    "way", [{"sender_id": "<{}@ci.example>"}, {"sender_id": "<same@ci.example>"}, {}, {"source": "export"}]
)
def test_equal_comments_in_close_succession_are_as_many_comments(seconds, way):
    said = [
        comment(
            1, n * seconds / 60, "Build failed", comment_id=None, **{k: v.format(n) for k, v in way.items()}
        )
        for n in range(500)
    ]
    assert [found.at for found in fold(said).comments] == [each.at for each in said]


def test_each_of_equal_comments_still_joins_its_own_copies():
    def copies(n):
        for seconds, way in ((0, "gitbox.example"), (2, "gitbox.example"), (20, "jira.example")):
            yield comment(1, n + seconds / 60, "retest", comment_id=None, sender_id=f"<{n}.{seconds}@{way}>")
        yield comment(1, n, "retest", comment_id=n + 1, **GITHUB)

    timeline = fold([copy for n in range(20) for copy in copies(n)]).timeline
    assert [(entry.comment.id, entry.sources) for entry in timeline] == [
        (n + 1, ("mail", "webhook")) for n in range(20)
    ]


def test_ids_of_different_kinds_do_not_collide():
    assert (
        len(
            bodies(
                comment(1, 5, "a", comment_id=7),
                comment(1, 6, "b", comment_id=7, comment_kind="review-comment"),
            )
        )
        == 2
    )


def test_a_tombstone_removes_copies_without_an_id_too():
    stone = CommentRemoved(
        repo=REPO, source="mail", number=1, actor=MAINTAINER, comment_id=7, body="oops, a secret"
    )
    assert bodies(stone, comment(1, 5, "oops, a secret", comment_id=None)) == []


def test_a_lower_trust_neither_edits_nor_erases_nor_retitles():
    events = [
        snapshot(5, title="True title", state="open", **GITHUB),
        comment(1, 5, "true", comment_id=7, **GITHUB),
        comment(1, None, "forged", comment_id=7, edited=True, edited_at=at(DAY), title="Forged title"),
        CommentRemoved(repo=REPO, source="mail", number=1, comment_id=7),
        Deleted(repo=REPO, source="mail", number=1),
        closed(1, None),
        closed(1, DAY, trust=Trust.POLLED),
    ]
    history = fold(events)
    assert (history.title, history.state, bodies(*events)) == ("True title", "open", ["true"])


def test_a_mailed_merge_does_not_override_githubs_plain_close():
    assert fold([closed(1, 5, thread_kind="pull", **GITHUB), merged(1, 5)]).state == "closed"


def test_the_latest_title_stands_and_a_cut_one_is_completed():
    history = fold(
        [
            opened(1, 0, "Old"),
            comment(1, 5, "a", title="A new title"),
            comment(1, 9, "b", title="A new t...", title_cut=True),
        ]
    )
    assert (history.original_title, history.title) == ("Old", "A new title")


def test_a_retitle_keeps_the_original():
    history = fold(
        [
            snapshot(9, title="New"),
            Retitled(repo=REPO, source="export", number=1, at=at(5), title="New", old_title="Old"),
        ]
    )
    assert (history.original_title, history.title, history.timeline[-1].details) == (
        "Old",
        "New",
        {"from": "Old", "to": "New"},
    )


def test_labels_are_the_latest_list_and_the_changes_since():
    def change(minute, label, removed=False):
        return Labeled(repo=REPO, source="export", number=1, at=at(minute), label=label, removed=removed)

    events = [change(1, "old"), snapshot(5, labels=("bug", "ci")), change(9, "ci", True), change(9, "flaky")]
    assert fold(events).tracker_labels == ("bug", "flaky")


def test_a_run_of_labels_is_split_only_by_known_names():
    run = "comp:gpuGPU related issuestype:bugA bug to debug"
    assert split_label_run(run, ["comp:gpu", "type:bug", "bug", "related"]) == ("comp:gpu", "type:bug")
    assert split_label_run(run, []) == ()


def test_a_deleted_thread_and_one_that_only_a_commit_names_have_no_history():
    assert fold([opened(1), Deleted(repo=REPO, number=1, **GITHUB)]) is None
    assert fold([commit(5, "Fix it (#1)")]) is None


def test_a_transferred_issue_says_where_it_went():
    history = fold(
        [opened(1), Transferred(repo=REPO, number=1, at=at(5), to=Ref(3, repo="acme/gears"), **GITHUB)]
    )
    assert (history.state, history.transferred_to) == ("closed", Ref(3, repo="acme/gears"))


def test_bots_are_told_from_people():
    assert all(map(is_bot, ["github-actions[bot]", "hadoop-yetus", "flinkbot", "asfgit", "example-ci"]))
    assert not any(map(is_bot, ["example-talbot", "botanist", "luci", None]))


def test_a_label_put_back_within_minutes_shows_each_change():
    changes = [
        Labeled(repo=REPO, number=1, at=at(n), label="flaky", removed=n == 2, **GITHUB) for n in (1, 2, 3)
    ]
    assert kinds(*changes) == ["labeled", "unlabeled", "labeled"]
