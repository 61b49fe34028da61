"""Tell a new decision from a repeated request, a late one, and one made on a page that is out of date.

A browser sends each decision at once and again until it has an answer, so requests arrive twice and in any
order. Each names the page view that it comes from, and its step there.
"""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from app.store.tables.decisions import corrections
from app.threads.corrections import Correction, PageView, Standing, in_force
from app.times import Time

_WRITTEN = re.compile(r"(\w{16}) (\d{1,18}) ([\dTZ:-]{20})", re.A)

Rows = Sequence[Row[*tuple[Any, ...]]]


@dataclass(eq=False)
class Stale(Exception):
    """Someone has decided otherwise since the page was loaded."""

    theirs: Correction
    on_github: bool = False


def begin(connection: Connection, repository_id: int, now: Time) -> str:
    """The name of a new page view, for its forms. Ask before reading what the page shows."""
    newest = select(func.max(corrections.c.id)).where(corrections.c.repository_id == repository_id)
    return f"{secrets.token_hex(8)} {connection.scalar(newest) or 0} {now}"


def parse(written: str, step: int) -> PageView | None:
    """The view that `begin` named. A program's request has none."""
    found = _WRITTEN.fullmatch(written)
    return PageView(found[1], int(found[2]), found[3], step) if found else None


def is_due(rows: Rows, said: Correction) -> bool:
    """Whether `said` is still to be recorded. Raises `Stale`. Hold the repository's lock.

    `rows` are the corrections that answer the same question, as `IN_ORDER` gives them.
    """
    standing = _values(rows)
    is_so = standing.get((said.kind, said.subject)) == said.value
    if (view := said.view) is None:
        return not is_so
    own = [row for row in rows if row.page_view == view.id]
    # Without the script every step is 0, so only the last one can be repeated.
    last = max(own, key=lambda row: (row.step, row.id), default=None)
    if last and (last.step > view.step or (last.step == view.step and last.value == said.value)):
        return False
    known = max([view.seen, *(row.id for row in own)])
    shown = [row for row in rows if row.id <= known]
    if len(shown) == len(rows) or _values(shown) == standing:
        return True
    if is_so and (said.value is not None or not standing):
        return False
    last = rows[-1]
    raise Stale(Correction(last.kind, last.subject, last.value, last.actor, last.at))


def superseded(rows: Rows, said: Correction) -> Standing:
    """The decisions among `rows`, which are rivals of `said`, that its own page made and are still in force.

    A page's last word takes the place of its earlier ones, whose undo may be on its way.
    """
    if (view := said.view) is None:
        return {}
    own = {row.id for row in rows if row.page_view == view.id and row.step <= view.step}
    return {
        question: each
        for question, each in in_force(rows).items()
        if each.id in own and question != (said.kind, said.subject)
    }


def check_github(said: Correction, theirs: Correction) -> None:
    """Raise `Stale` if `said` would reverse what a person did on GitHub after its page was loaded."""
    if said.view and theirs.at > said.view.at and said.value not in (None, theirs.value):
        raise Stale(theirs, on_github=True)


def _values(rows: Rows) -> dict[tuple[str, str], Any]:
    return {question: said.value for question, said in in_force(rows).items()}
