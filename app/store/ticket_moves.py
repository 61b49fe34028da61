"""Tickets that have moved to another key.

Each key has a thread with the events that were given under it, so the order of imports plays no part. The
thread of the present key is read with the events of all, and the others are not listed.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.events import Ref
from app.store.database import rows_in
from app.store.tables.core import threads, ticket_names

_ONE, _OTHER = ticket_names.alias(), ticket_names.alias()
_PAIRS = (
    select(_ONE.c.thread_id, _OTHER.c.thread_id)
    .where(_ONE.c.repository_id == _OTHER.c.repository_id, _ONE.c.name == _OTHER.c.name)
    .where(_ONE.c.thread_id != _OTHER.c.thread_id)
    .distinct()
)


@dataclass(frozen=True, slots=True)
class Moved:
    """One ticket with several keys."""

    current: int
    """The id of the thread of its present key."""
    keys: dict[int, Ref]
    """Each key that it has had, by its thread's id."""


def of(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Moved]:
    """The moved tickets among these threads, under the id of each of their threads."""
    groups: dict[int, set[int]] = {}
    asked, waiting = set[int](), set(thread_ids)
    while waiting:
        asked |= waiting
        for one, other in list(rows_in(connection, _PAIRS, _ONE.c.thread_id, waiting)):
            joined = groups.get(one, {one}) | groups.get(other, {other})
            groups |= dict.fromkeys(joined, joined)
        waiting = groups.keys() - asked
    named = select(*ticket_names.c["thread_id", "is_former", "at"], *threads.c["tracker", "number"]).join(
        threads
    )
    keys, left, seen = dict[int, Ref](), set[int](), defaultdict[int, str](str)
    for thread_id, is_former, at, tracker, number in rows_in(connection, named, threads.c.id, groups):
        keys[thread_id], seen[thread_id] = Ref(number, tracker=tracker), max(at, seen[thread_id])
        left.update([thread_id] if is_former else [])
    return {
        thread_id: Moved(
            max(group, key=lambda i: (i not in left, seen[i], keys[i].key)), {i: keys[i] for i in group}
        )
        for thread_id, group in groups.items()
    }


def with_other_keys(connection: Connection, thread_ids: Iterable[int]) -> set[int]:
    """These threads, and those of the other keys of the tickets among them."""
    own = set(thread_ids)
    return own | of(connection, own).keys()


def destinations(connection: Connection, repository_id: int, keys: Iterable[Ref]) -> dict[Ref, int]:
    """For each of these keys that a ticket has had, the id of that ticket's thread, if it has moved."""
    wanted = set(keys)
    own = select(*threads.c["id", "tracker", "number"]).where(threads.c.repository_id == repository_id)
    rows = rows_in(connection, own, threads.c.number, {ref.number for ref in wanted})
    ids = {ref: row.id for row in rows if (ref := Ref(row.number, tracker=row.tracker)) in wanted}
    moved = of(connection, ids.values())
    return {ref: moved[thread_id].current for ref, thread_id in ids.items() if thread_id in moved}
