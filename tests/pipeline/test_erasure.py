import json
from pathlib import Path

import pytest

from app.pipeline.purge import purge
from tests.examples import NAME, comment, comment_json, issue_json, payload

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
    if box.store.is_sqlite:
        database = Path(box.store.url.database)
        assert not any(
            SECRET.encode() in file.read_bytes() for file in database.parent.glob(f"{database.name}*")
        )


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
