from app.pipeline import backlog
from app.store.tables.core import threads
from app.threads import corrections
from app.threads.corrections import Correction
from tests.examples import MAINTAINER, NAME, at, closed, comment, opened


def correct(box, kind, subject, value):
    with box.store.write() as connection:
        thread = connection.execute(threads.select().where(threads.c.number == 1)).one()
        corrections.record(
            connection, thread.repository_id, thread.id, Correction(kind, subject, value, MAINTAINER, at(999))
        )
    backlog.rebuild(box.context)
    return box.show(f"{NAME}#1")


def test_a_maintainers_closer_and_outcome_stand_until_withdrawn(box):
    box.take(opened(1), comment(1, 5, "Fixed by #12"), closed(1, 6))
    assert correct(box, "closed-via", "", {"number": 13})["closed_via"]["number"] == 13
    assert correct(box, "outcome", "", "not-planned")["outcome"] == "not-planned"
    assert correct(box, "closed-via", "", None)["closed_via"]["number"] == 12


def test_a_rejected_duplicate_stays_rejected(box):
    box.take(opened(1), comment(1, 5, "Duplicate of #7"), closed(1, 6))
    thread = correct(box, "duplicate", "#7", False)
    assert (thread["outcome"], [link for link in thread["links"] if "duplicate" in link["type"]]) == (
        None,
        [],
    )


def test_a_dismissed_reason_to_close_gives_way_to_a_new_one(box):
    box.take(opened(1), comment(1, 5, "This can be closed"))
    reason = box.show(f"{NAME}#1")["ready_because"]["reason"]
    assert correct(box, "ready", reason, False)["ready_to_close"] is False
    assert "corrections" not in box.tables_that_hold("can be closed")
    box.take(comment(1, 2000, "Fixed by #12, so please close this."))
    assert box.show(f"{NAME}#1")["ready_to_close"] is True
