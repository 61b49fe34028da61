"""The tests into which one may be merged, likely renames first."""

import re
from difflib import SequenceMatcher

from sqlalchemy import ColumnElement, Connection, Table, case, func, select

from app.evidence.names import TestName
from app.flakes import register
from app.flakes.rules.mentions import parsed
from app.flakes.rules.records import TestRecord
from app.store.database import rows_in
from app.store.tables.flakes import ci_builds, ci_results, ci_tests, test_notes
from app.times import Time

LIMIT = 12
_COMPARED = 150
"""The database picks so many names from CI, and as many from threads."""
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}|[^\W\d_A-Za-z]{2,}")
_SAME_PLACE, _TOOK_OVER = 0.4, 0.6
"""What each adds to the likeness of two titles, which is from 0 to 1."""


def for_merging(
    connection: Connection, repository_id: int, record: TestRecord, now: Time, typed: str = ""
) -> list[str]:
    """Other tests than that of `record`, whose names have each word that was `typed`."""
    own, last_run = record.test, record.mainline_at
    names = {
        each
        for table in (ci_tests, test_notes)
        for each in _sharing_words(connection, table, repository_id, own.name, typed)
        if parsed(each) not in own.names
    }
    newer = _begun_after(connection, repository_id, names, last_run) if last_run else set()

    def likeness(text: str) -> tuple[float, str]:
        other = parsed(text)
        is_beside = len(own.name.parts) > 1 and own.name.parts[-2:-1] == other.parts[-2:-1]
        alike = SequenceMatcher(None, _title(own.name), _title(other)).ratio() + _SAME_PLACE * is_beside
        return -alike - _TOOK_OVER * (text in newer), text

    best = sorted(names, key=likeness)[: 2 * LIMIT]
    entries = register.named(connection, repository_id, best, now)
    tests = (entries[each].record.test for each in best if each in entries)
    return list(dict.fromkeys(t.display for t in tests if t.name != own.name and not t.ambiguous))[:LIMIT]


def _title(name: TestName) -> str:
    return re.sub(r"^test_?", "", name.parts[-1].lower())[:100]


def _sharing_words(
    connection: Connection, table: Table, repository_id: int, name: TestName, typed: str
) -> list[str]:
    def has(word: str) -> ColumnElement[bool]:
        return table.c.name.icontains(word, autoescape=True)

    words = sorted({*_WORD.findall(name.parts[-1])} - {"test", "Test"}, key=lambda word: (-len(word), word))
    same_key: ColumnElement[int] = case((table.c.key == name.key, 2), else_=0)
    shared = sum((case((has(word), 1), else_=0) for word in (*words[:5], *name.parts[-2:-1])), same_key)
    newest = func.max(table.c.id if table is ci_tests else table.c.thread_id)
    query = select(table.c.name).where(table.c.repository_id == repository_id, *map(has, typed.split()[:8]))
    query = query.group_by(table.c.name).order_by(func.max(shared).desc(), newest.desc())
    return list(connection.scalars(query.limit(_COMPARED)))


def _begun_after(connection: Connection, repository_id: int, names: set[str], at: Time) -> set[str]:
    """Those of `names` that CI has run on the mainline only since `at`, as far as its results are kept."""
    earlier = (
        select(ci_results.c.test_id)
        .join(ci_builds)
        .where(ci_results.c.test_id == ci_tests.c.id, ci_builds.c.mainline, ci_results.c.at <= at)
    )
    query = select(ci_tests.c.name).where(
        ci_tests.c.repository_id == repository_id, ci_tests.c.mainline_at > at, ~earlier.exists()
    )
    return {row.name for row in rows_in(connection, query, ci_tests.c.name, names)}
