"""Threads as CSV, in which no cell is a formula."""

import csv
import io
from collections.abc import Iterable, Iterator

from app.store.database import chunks
from app.threads.shapes import ThreadSummary
from app.views import wording

_PLAIN = ("repo", "number", "key", "kind", "title", "author", "state", "opened_at", "closed_at", "outcome")
COLUMNS = (*_PLAIN, "closed_via", "labels", "tracker_labels", "comments", "url")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def of_threads(threads: Iterable[ThreadSummary]) -> Iterator[str]:
    """The file in pieces. It starts with a byte order mark, without which Excel misreads UTF-8."""
    yield "\ufeff" + _lines([COLUMNS])
    for some in chunks(threads, 500):
        yield _lines(map(_row, some))


def _row(thread: ThreadSummary) -> list[object]:
    via = thread["closed_via"]
    return [
        *(thread.get(name) for name in _PLAIN),
        via and wording.target(via, thread["repo"]),
        ", ".join(label["name"] for label in thread["labels"]),
        ", ".join(thread["tracker_labels"]),
        thread["comment_count"],
        thread["url"],
    ]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # Every text is quoted, or a spreadsheet that splits at semicolons would find new cells inside it.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell[:1].isspace())
    return f"'{cell}" if is_formula else cell
