"""Redact the credentials that CI results and error messages were stored with.

Names that differed still differ afterwards, so no test or job merges with another. Projections are left
to be computed again.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from alembic import op

from app.flakes.rules.mentions import key_of
from app.redaction import redact, redact_name, redact_url

revision = "0009"
down_revision = "0008"

_ROWS_AT_ONCE = 2000
# A signature's masks may stand in the middle of a credential, so each is turned into what it could have
# been. No signature holds five digits in a row.
_UNMASKED = {
    "%<n>A": "%3A",
    "%<n>D": "%3D",
    "%<n>F": "%2F",
    "<n>": "90001",
    "<id>": "a90002b",
    "<time>": "90003",
    "<address>": "90004",
    "<path>": "/a/90005",
}
# The mask of a URL ended at a quote or bracket, also within a password.
_REST_OF_URL = re.compile(r"(?<![(\['\"<])<url>['\")\]]\w(?:<\w+>|[^\s'\")>\]])*")


def upgrade() -> None:
    _rewrite("ci_tests", ["id"], name=redact_name, derive=lambda new: {"key": key_of(new["name"])})
    _rewrite("ci_builds", ["id"], commit=redact_name, job=redact_name)
    _rewrite("ci_uploads", ["build_id", "attempt", "digest"], branch=redact_name, url=redact_url)
    _rewrite("ci_failures", ["id"], url=redact_url, signatures=lambda old: sorted({*map(_signature, old)}))

    of_tests = sa.column("kind").in_(
        ["merge-test", "split-test", "dismiss-test", "snooze-test", "drop-sighting"]
    )
    _rewrite("corrections", ["id"], of_tests, subject=redact_name, value=_within(redact_name))
    _rewrite("actions", ["id"], sa.column("kind").in_(["open-issue", "close-issue"]), subject=redact_name)
    _rewrite("github_tasks", ["id"], error=redact, state=_task_state)

    _rewrite("actions", ["id"], note=redact)
    _rewrite("errands", ["id"], note=redact)
    _rewrite("deliveries", ["id"], error=redact)
    _rewrite("digest_mails", ["repository_id", "week", "address"], error=redact)
    _rewrite("mail_sources", ["kind", "name"], error=redact, unreadable=redact)
    _rewrite("uploads", ["id"], problems=_within(redact))
    _redact_archives()


def _rewrite(
    name: str,
    key: list[str],
    /,
    *conditions: sa.ColumnElement[bool],
    derive: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {},
    **redactors: Callable[[Any], Any],
) -> None:
    """Pass the named columns through their functions, and write only the rows that change."""
    connection = op.get_bind()
    table = sa.Table(name, sa.MetaData(), autoload_with=connection, resolve_fks=False)
    has_text = sa.or_(*(table.c[column].is_not(None) for column in redactors))
    query = sa.select(*table.c[*key, *redactors]).where(has_text, *conditions)
    for row in _in_batches(query, table.c[*key,]):
        redacted = {column: each(row[column]) for column, each in redactors.items() if row[column]}
        if new := {column: value for column, value in redacted.items() if value != row[column]}:
            this_row = (table.c[column] == row[column] for column in key)
            connection.execute(sa.update(table).where(*this_row).values(new | derive(new)))


def _in_batches(query: sa.Select[Any], key: sa.ColumnCollection[str, Any]) -> Iterator[sa.RowMapping]:
    batch = query = query.order_by(*key).limit(_ROWS_AT_ONCE)
    while rows := op.get_bind().execute(batch).mappings().all():
        yield from rows
        batch = query.where(sa.tuple_(*key) > tuple(rows[-1][column] for column in key))


@lru_cache(maxsize=10_000)
def _signature(stored: str) -> str:
    whole = unmasked = _REST_OF_URL.sub("<url>", stored)
    for mask, stand_in in _UNMASKED.items():
        unmasked = unmasked.replace(mask, stand_in)
    if (text := redact(unmasked)) == unmasked:
        return whole
    for mask, stand_in in _UNMASKED.items():
        text = text.replace(stand_in, mask)
    return text


def _within(redactor: Callable[[str], str]) -> Callable[[Any], Any]:
    """`redactor` for each string of a JSON value."""

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {redactor(name): walk(each) for name, each in value.items()}
        if isinstance(value, list):
            return [walk(each) for each in value]
        return redactor(value) if isinstance(value, str) else value

    return walk


def _task_state(state: dict[str, Any]) -> dict[str, Any]:
    redactors = {"makers": redact_name, "problem": redact, "left_out": redact}
    return state | {name: _within(each)(state[name]) for name, each in redactors.items() if name in state}


def _redact_archives() -> None:
    """A month that was read under two passwords is kept once."""
    connection = op.get_bind()
    months = sa.table("list_months", *map(sa.column, ("archive", "address", "month")))
    for old in connection.scalars(sa.select(months.c.archive).distinct()).all():
        if (new := redact_url(old)) != old:
            known = sa.select(months.c.address, months.c.month).where(months.c.archive == new)
            is_known = sa.tuple_(months.c.address, months.c.month).in_(known.correlate(None))
            connection.execute(sa.delete(months).where(months.c.archive == old, is_known))
            connection.execute(sa.update(months).where(months.c.archive == old).values(archive=new))
