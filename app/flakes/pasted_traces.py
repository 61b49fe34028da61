"""What reports pasted of a test's failures. It is read from their text, so no copy outlasts a removal."""

from collections.abc import Collection

from sqlalchemy import Connection

from app.evidence import stack_traces
from app.evidence.names import TestName
from app.flakes.rules import list_mail
from app.flakes.rules.mentions import BODY, BUILD
from app.flakes.rules.records import TestRecord
from app.flakes.rules.thread_mentions import place_of
from app.lifecycle.fold import fold
from app.store import event_log
from app.store.repositories import Repository


def of_sightings(
    connection: Connection, repository: Repository, record: TestRecord, ids: Collection[str]
) -> dict[str, str | None]:
    """The trace of each of these sightings of the test, by its id."""
    wanted = [each for each in record.sightings if each.id in ids]
    texts = {}
    for thread_id, events in event_log.load(connection, repository, {e.thread.id for e in wanted}).items():
        if history := fold(events, repository.default_branch):
            texts[thread_id, BODY] = history.body
            texts |= {(thread_id, place_of(comment)): comment.body for comment in history.comments}
        elif mail := list_mail.read(events):
            texts[thread_id, BUILD] = f"{{noformat}}{mail.posted.body}"

    def is_own(name: TestName) -> bool:
        return any(map(name.fits, record.test.names))

    return {
        each.id: stack_traces.pasted(text, is_own, each.mention.signature)
        for each in wanted
        if (text := texts.get((each.thread.id, each.mention.place)))
    }
