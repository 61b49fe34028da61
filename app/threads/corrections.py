"""People's decisions about threads. They outrank every conclusion, and outlast a rebuild."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, insert, select

from app.store import dirty
from app.store.database import rows_in
from app.store.tables.decisions import corrections
from app.times import Time

IN_ORDER = select(corrections).order_by(corrections.c.at, corrections.c.id)
_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Correction:
    """One decision.

    | kind | subject | value |
    |---|---|---|
    | `label` | the label | true to apply it, false to keep it off |
    | `duplicate` | `#12`, `owner/repo#12` or a key | true if this thread duplicates it, false if not |
    | `closed-via` | empty | a `Ref` as an object; an empty one for "nothing" |
    | `outcome` | empty | an outcome; empty for none |
    | `ready` | the reason that was dismissed, kept as its digest | false |

    A value of None withdraws the earlier decision.
    """

    kind: str
    subject: str
    value: Any
    actor: str
    at: Time


Standing: TypeAlias = dict[tuple[str, str], Correction]
"""The decisions in force on one thread, by kind and subject, oldest first."""


def reason_digest(reason: str) -> str:
    """What is kept of a dismissed reason, which may quote a comment that is later removed."""
    return reason if _DIGEST.fullmatch(reason) else hashlib.sha256(reason.encode()).hexdigest()


def record(connection: Connection, repository_id: int, thread_id: int | None, correction: Correction) -> None:
    """Keep a decision about a thread, or with None about something else in the repository."""
    values = {name: getattr(correction, name) for name in ("kind", "subject", "value", "actor", "at")}
    if correction.kind == "ready":
        values["subject"] = reason_digest(correction.subject)
    connection.execute(insert(corrections).values(repository_id=repository_id, thread_id=thread_id, **values))
    dirty.mark(connection, [] if thread_id is None else [thread_id])


def in_force(rows: Iterable[Row[*tuple[Any, ...]]]) -> Standing:
    """The decisions that are left of these rows of `IN_ORDER`, once later ones have replaced earlier ones."""
    found: Standing = {}
    for row in rows:
        found.pop((row.kind, row.subject), None)
        if row.value is not None:
            found[row.kind, row.subject] = Correction(row.kind, row.subject, row.value, row.actor, row.at)
    return found


def standing(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Standing]:
    """The decisions in force on each thread."""
    rows = defaultdict(list)
    for row in rows_in(connection, IN_ORDER, corrections.c.thread_id, thread_ids):
        rows[row.thread_id].append(row)
    return defaultdict(dict, {thread_id: in_force(own) for thread_id, own in rows.items()})
