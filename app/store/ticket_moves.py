"""Tickets that have moved to another key.

Each key has a thread with the events that were given under it, so the order of imports plays no part. The
thread of the present key is read with the events of all, and the others are not listed.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, exists, select

from app.events import Ref, Trust
from app.store.database import rows_in
from app.store.tables.core import events, threads, ticket_names

_ONE, _OTHER = ticket_names.alias(), ticket_names.alias()
_PAIRS = (
    select(_ONE.c.thread_id, _OTHER.c.thread_id)
    .where(_ONE.c.repository_id == _OTHER.c.repository_id, _ONE.c.name == _OTHER.c.name)
    .where(_ONE.c.thread_id != _OTHER.c.thread_id)
    .distinct()
)
_PAIRS_OF_API = _PAIRS.where(
    *(
        exists().where(events.c.id == side.c.event_id, events.c.trust == Trust.GITHUB)
        for side in (_ONE, _OTHER)
    )
)
_NAMED = (
    select(*ticket_names.c["thread_id", "is_former", "at", "name"], *threads.c["tracker", "number"])
    .add_columns(*events.c["trust", "type"])
    .join(threads, threads.c.id == ticket_names.c.thread_id)
    .join(events, events.c.id == ticket_names.c.event_id)
)


@dataclass(frozen=True, slots=True)
class Moved:
    """One ticket with several keys."""

    current: int
    """The id of the thread of its present key."""
    keys: dict[int, Ref]
    """Each key that it has had, by its thread's id."""


def of(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Moved]:
    """The moved tickets among these threads, under the id of each of their threads.

    What Jira's API has said goes first: no file makes one of two tickets, or gives one another key.
    """
    groups = _groups(connection, thread_ids, _PAIRS)
    keys, seen, identities = dict[int, Ref](), defaultdict[int, str](str), defaultdict[int, set[str]](set)
    left, left_by_api = set[int](), set[int]()
    for row in rows_in(connection, _NAMED, threads.c.id, groups):
        own = row.thread_id
        keys[own], seen[own] = Ref(row.number, tracker=row.tracker), max(row.at, seen[own])
        left.update([own] if row.is_former else [])
        if row.trust == Trust.GITHUB:
            left_by_api.update([own] if row.is_former else [])
            identities[own].update([row.name] if row.type == "TicketShown" else [])
    disputed = {i for i, group in groups.items() if len({n for each in group for n in identities[each]}) > 1}
    groups = {i: groups[i] for i in groups.keys() - disputed} | _groups(connection, disputed, _PAIRS_OF_API)

    def is_present(i: int) -> tuple[object, ...]:
        return i not in left_by_api, bool(identities[i]), i not in left, seen[i], keys[i].key

    return {
        own: Moved(max(group, key=is_present), {i: keys[i] for i in group}) for own, group in groups.items()
    }


def _groups(connection: Connection, thread_ids: Iterable[int], pairs: Select[Any]) -> dict[int, set[int]]:
    groups: dict[int, set[int]] = {}
    asked, waiting = set[int](), set(thread_ids)
    while waiting:
        asked |= waiting
        for one, other in list(rows_in(connection, pairs, _ONE.c.thread_id, waiting)):
            joined = groups.get(one, {one}) | groups.get(other, {other})
            groups |= dict.fromkeys(joined, joined)
        waiting = groups.keys() - asked
    return groups


def with_other_keys(connection: Connection, thread_ids: Iterable[int]) -> set[int]:
    """These threads, and those that any source takes for other keys of the tickets among them."""
    own = set(thread_ids)
    return own | _groups(connection, own, _PAIRS).keys()


def destinations(connection: Connection, repository_id: int, keys: Iterable[Ref]) -> dict[Ref, int]:
    """For each of these keys that a ticket has had, the id of that ticket's thread, if it has moved."""
    wanted = set(keys)
    own = select(*threads.c["id", "tracker", "number"]).where(threads.c.repository_id == repository_id)
    rows = rows_in(connection, own, threads.c.number, {ref.number for ref in wanted})
    ids = {ref: row.id for row in rows if (ref := Ref(row.number, tracker=row.tracker)) in wanted}
    moved = of(connection, ids.values())
    return {ref: moved[thread_id].current for ref, thread_id in ids.items() if thread_id in moved}
