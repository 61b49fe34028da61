"""The rows of a CSV file, as a spreadsheet or a script may have saved it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

from app.sources.outcomes import Failed

MAX_SIZE = 200 * 2**20
"""Bytes in one file, which is read whole."""

Row: TypeAlias = dict[str, list[str]]
"""A row's cells under each heading."""

_HAS_CELL = r'(?=(?:[^\n]*?[,;\t|])? *+"? *+(?:{}) *+"? *+(?:[,;\t|]|$))'
_TITLE_ROWS = 10


def header(*headings: str) -> re.Pattern[str]:
    """Matches a row that has a cell for each of these patterns."""
    return re.compile("^" + "".join(map(_HAS_CELL.format, headings)), re.I | re.M)


def start_of(text: str, wanted: re.Pattern[str]) -> int | None:
    """The start of the row of headings, above which someone may have put a title."""
    found = wanted.search("\n".join(text[:65_536].split("\n")[:_TITLE_ROWS]))
    return found.start() if found else None


def read(
    text: str, origin: str, wanted: re.Pattern[str], named: Callable[[str], str]
) -> Iterator[tuple[str, Row] | Failed]:
    """Each row of a text with LF line ends, and where it stands. `named` gives a heading its usual form."""
    start = start_of(text, wanted) or 0
    above, text = text.count("\n", 0, start), text[start:]
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    # A cell can be far longer than the module's own limit, which is for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    headings: list[str] = []
    while True:
        where = f"{origin}, line {above + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            yield Failed(where, f"the CSV is cut off or damaged from here on: {error}")
            return
        if cells is None:
            return
        if not headings:
            headings = list(map(named, cells))
        elif any(cell.strip() for cell in cells[len(headings) :]):
            yield Failed(where, f"the row has {len(cells)} cells, and there are {len(headings)} headings")
        elif len(cells) < len(headings) and reader.line_num > text.count("\n"):
            yield Failed(where, "the file ends within this row")
        elif any(cell.strip() for cell in cells) and list(map(named, cells[:3])) != headings[:3]:
            row: Row = defaultdict(list)
            for place, heading in enumerate(headings):
                row[heading].append(cells[place].strip() if place < len(cells) else "")
            yield where, row
