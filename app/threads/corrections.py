"""People's decisions about threads. They outrank every conclusion, and outlast a rebuild."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import Connection, insert, select

from app.store import dirty
from app.store.database import chunks
from app.store.tables.decisions import corrections
from app.times import Time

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


def standing(connection: Connection, thread_ids: Iterable[int]) -> dict[int, Standing]:
    """The decisions in force on each thread."""
    found: dict[int, Standing] = defaultdict(dict)
    for chunk in chunks(thread_ids):
        query = select(corrections).where(corrections.c.thread_id.in_(chunk))
        for row in connection.execute(query.order_by(corrections.c.at, corrections.c.id)):
            found[row.thread_id].pop((row.kind, row.subject), None)
            if row.value is not None:
                found[row.thread_id][row.kind, row.subject] = Correction(
                    row.kind, row.subject, row.value, row.actor, row.at
                )
    return found
