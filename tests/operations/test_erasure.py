import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import update

from app.deliveries import inbox
from app.events import Snapshot, Trust
from app.labels import filed
from app.operations.purge import purge
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import deliveries as raw
from tests.examples import NAME, REPO, at, comment, comment_json, issue_json, opened, payload
from tests.harness import Box, run

SECRET = "zanzibarsecret"
ISSUE = issue_json(1)
COMMENT = comment_json(1, 7, f"Fixed by #12, and the key is {SECRET}", 5)
CREATED = ("issue_comment", payload("created", issue=ISSUE, comment=COMMENT))
DELETED = ("issue_comment", payload("deleted", issue=ISSUE, comment=COMMENT))


@pytest.mark.parametrize(
    "deliveries", [[CREATED, DELETED], [DELETED, CREATED]], ids=["in order", "tombstone first"]
)
def test_a_removed_comment_is_gone_at_once_and_from_the_disk_at_the_purge(box, deliveries):
    for delivery in deliveries:
        box.deliver(*delivery)
    box.take(comment(1, 5, COMMENT["body"], comment_id=None))
    thread = box.show(f"{NAME}#1")
    assert (thread["comments"], thread["ready_to_close"]) == ([], False)
    assert box.tables_that_hold(SECRET) == {"deliveries"}

    assert purge(box.context) == 2
    assert box.tables_that_hold(SECRET) == set()
    assert not (box.store.is_sqlite and on_disk(box))


def test_a_deleted_issue_leaves_every_query_and_stays_away(box):
    doomed = issue_json(1, f"Flaky test_{SECRET} in the queue", f"test_{SECRET} fails now and then")
    box.deliver("issues", payload("opened", issue=doomed))
    box.deliver(
        "issues", payload("opened", issue=issue_json(2, "Flaky test in the queue", "see #1", created=9))
    )
    box.deliver("issues", payload("deleted", issue=doomed))
    box.deliver("issue_comment", payload("created", issue=doomed, comment=COMMENT))

    assert box.show(f"{NAME}#1") is None
    assert [thread["number"] for thread in box.list()] == [2]
    assert SECRET not in json.dumps(box.everything())
    purge(box.context)
    assert box.tables_that_hold(SECRET) == set()


EDITED = comment_json(1, 7, "Fixed by #12", 5, updated=6)
EDIT = (
    "issue_comment",
    payload("edited", issue=ISSUE, comment=EDITED, changes={"body": {"from": COMMENT["body"]}}),
)
FILED = f"It hangs on start.\ntoken: {SECRET}"
OPENED = ("issues", payload("opened", issue=issue_json(1, body=FILED)))
REWORDED = (
    "issues",
    payload(
        "edited",
        issue=issue_json(1, body="It hangs on start.\nEDIT: it is flaky.", updated=9),
        changes={"body": {"from": FILED}},
    ),
)
ISSUE_DELETED = ("issues", payload("deleted", issue=issue_json(1, body=FILED)))
TAKEN_BACK = {
    "a removed comment": [CREATED, DELETED],
    "a deleted issue": [OPENED, CREATED, ISSUE_DELETED],
    "an edited comment": [CREATED, EDIT],
    "the edit first": [EDIT, CREATED],
    "only the edit": [EDIT],
    "an edited description": [OPENED, REWORDED],
    "the description's edit first": [REWORDED, OPENED],
}
each_way = pytest.mark.parametrize("deliveries", TAKEN_BACK.values(), ids=TAKEN_BACK)


def on_disk(box):
    database = Path(box.store.url.database)
    return any(SECRET.encode() in file.read_bytes() for file in database.parent.glob(f"{database.name}*"))


def command(box, *arguments):
    return run(*arguments, env={"TRIAGEBOX_DATABASE_URL": box.url})


def fail_waiting_deliveries(box):
    with box.store.write() as connection:
        waiting = update(raw).where(raw.c.status == "pending")
        connection.execute(waiting.values(status="failed", error=f"ValueError: {SECRET}"))


@each_way
def test_a_purge_leaves_nothing_that_was_taken_back_and_changes_nothing_else(box, deliveries):
    for delivery in deliveries:
        box.deliver(*delivery)
    shown = box.everything()
    assert command(box, "purge").exit_code == 0
    assert box.tables_that_hold(SECRET) == set()
    assert not (box.store.is_sqlite and on_disk(box))
    assert command(box, "rebuild").exit_code == 0
    assert box.everything() == shown


@each_way
@pytest.mark.parametrize("state", ["done", "waiting", "failed"])
def test_an_export_before_any_purge_holds_nothing_that_was_taken_back(quick_box, tmp_path, deliveries, state):
    box = quick_box
    for delivery in deliveries[:-1]:
        box.deliver(*delivery)
    box.receive(*deliveries[-1])
    {"done": Box.work, "waiting": lambda _: None, "failed": fail_waiting_deliveries}[state](box)
    assert command(box, "export", tmp_path / "export").exit_code == 0
    assert SECRET.encode() not in (tmp_path / "export").read_bytes()

    with Box(f"sqlite:///{tmp_path}/restored.db") as restored:
        assert command(restored, "import", tmp_path / "export").exit_code == 0
        for each in (box, restored):
            with each.store.write() as connection:
                inbox.retry_failed(connection)
            each.work()
        assert restored.everything() == box.everything()


@pytest.mark.parametrize("later", [DELETED, EDIT, ISSUE_DELETED], ids=["removed", "edited", "issue deleted"])
def test_a_delivery_that_cannot_be_read_loses_the_erased_words_too(box, later):
    box.deliver("issue_comment", CREATED[1] | {"issue": ISSUE | {"created_at": "the other day"}})
    box.deliver(*later)
    assert command(box, "purge").exit_code == 0
    assert box.tables_that_hold(SECRET) == set()


def test_a_failed_delivery_keeps_the_words_that_stand(box):
    box.deliver(*CREATED)
    box.deliver(*DELETED)
    box.receive("issue_comment", payload("created", issue=ISSUE, comment=comment_json(1, 8, "Still here", 7)))
    fail_waiting_deliveries(box)
    purge(box.context)
    with box.store.write() as connection:
        assert inbox.retry_failed(connection) == 1
    box.work()
    assert [said["body"] for said in box.show(f"{NAME}#1")["comments"]] == ["Still here"]


def test_a_kind_of_delivery_that_is_not_read_keeps_no_words(box):
    box.deliver("sub_issues", payload("sub_issue_added", sub_issue=issue_json(1, body=FILED)))
    purge(box.context)
    assert box.tables_that_hold(SECRET) == set()


@pytest.mark.parametrize(
    "edit", [{"edited": True, "edited_at": at(6), "at": None}, {"at": at(6)}], ids=["so called", "old mail"]
)
def test_a_mailed_edit_erases_the_earlier_mail_even_when_that_is_imported_again(quick_box, edit):
    first = comment(1, 5, COMMENT["body"], comment_id=7)
    quick_box.take(first, comment(1, 5, "Fixed by #12", comment_id=7, **edit))
    purge(quick_box.context)
    assert (quick_box.take(first), quick_box.tables_that_hold(SECRET)) == (0, set())
    assert [(said["body"], said["at"]) for said in quick_box.show(f"{NAME}#1")["comments"]] == [
        ("Fixed by #12", at(5))
    ]


def test_a_purge_erases_nothing_that_only_a_weaker_or_undated_source_contradicts(quick_box):
    quick_box.take(
        opened(1, body="first words"),
        opened(1, 9, body="forged", trust=Trust.POLLED),
        Snapshot(repo=REPO, source="export", number=1, body="undated words"),
        comment(1, 5, "true words", comment_id=7),
        comment(1, 5, "forged", comment_id=7, edited=True, edited_at=at(9), trust=Trust.POLLED),
    )
    purge(quick_box.context)
    assert all(
        "texts" in quick_box.tables_that_hold(f"{kept} words") for kept in ("first", "undated", "true")
    )


def test_an_issue_as_filed_keeps_what_still_stands_and_gains_nothing_later(quick_box):
    quick_box.deliver(*OPENED)
    quick_box.deliver(*REWORDED)
    purge(quick_box.context)
    with quick_box.store.read() as connection:
        [issue] = filed.read(connection, RepositoryIndex(connection).find(NAME), [1])
    assert issue.subject.body == "It hangs on start."


def test_a_purge_that_a_reader_holds_up_says_so_and_the_next_one_finishes(quick_box):
    quick_box.deliver(*CREATED)
    with closing(sqlite3.connect(quick_box.store.url.database)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM texts")
        quick_box.deliver(*DELETED)
        held_up = command(quick_box, "purge")
        assert (held_up.exit_code, "another process" in held_up.stderr, on_disk(quick_box)) == (1, True, True)
    assert (command(quick_box, "purge").exit_code, on_disk(quick_box)) == (0, False)


def test_no_page_of_a_busy_store_keeps_a_stale_copy(quick_box):
    """SQLite moves rows between pages as they fill and empty."""
    random = Random(1)
    said = [
        comment(n % 40, n, f"{SECRET if n % 3 else 'kept'} {'x' * random.randrange(900)}", comment_id=n)
        for n in range(1500)
    ]
    quick_box.take(*said)
    random.shuffle(said)
    quick_box.take(
        *(
            replace(each, body="edited", edited=True, edited_at=at(9000))
            for each in said
            if SECRET in each.body
        )
    )
    purge(quick_box.context)
    assert not on_disk(quick_box)


@pytest.mark.parametrize("cleared", ["", None])
def test_a_review_whose_text_is_cleared_loses_it(quick_box, cleared):
    pull = issue_json(2, head={"sha": "a" * 40}, html_url=f"https://github.com/{NAME}/pull/2")
    review = {"id": 7, "user": {"login": "example-reviewer"}, "state": "commented", "submitted_at": at(5)}
    said = review | {"body": f"The key is {SECRET}"}
    quick_box.deliver("pull_request_review", payload("submitted", pull_request=pull, review=said))
    # GitHub calls a review without text edited as soon as it is submitted.
    silent = review | {"id": 8, "body": cleared}
    quick_box.deliver("pull_request_review", payload("edited", pull_request=pull, review=silent, changes={}))
    assert [each["body"] for each in quick_box.show(f"{NAME}#2")["comments"]] == [said["body"]]
    edit = {"review": review | {"body": cleared}, "changes": {"body": {"from": said["body"]}}}
    quick_box.deliver("pull_request_review", payload("edited", pull_request=pull, **edit))
    assert SECRET not in json.dumps(quick_box.everything())
    purge(quick_box.context)
    assert quick_box.tables_that_hold(SECRET) == set()
