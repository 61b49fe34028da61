"""Find the tables of figures in a text and cut them into cells: Markdown, Jira, box-drawn or aligned.

Only lines with a number at the start of a cell are looked at, so a long log costs a few quick searches.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from app.evidence.timings import durations, lines
from app.text import clean, one_line, shorten

_MAX_LINE = 4000
_MAX_CELL = 300
_MAX_COLUMNS = 60
_MAX_LINES_TO_HEADING = 6
_FIGURE_AHEAD = {"  ": re.compile(r"  \d")} | {
    divider: re.compile(re.escape(divider) + r"[ *`~]{0,200}+\d") for divider in "|│┃║\t"
}
_FIGURE = re.compile(r"[-+~≈]? ?\d[\d,.]*+(?![a-z]*+[\d_])|[\d.hm]{2,12}s\b")
_QUOTE = re.compile(r"(?: {0,3}> ?)++")
_BAR = re.compile(r"(?<!\\)[|│┃║]")
_RULE = re.compile(r"[\s|:+│┃║]*+[-=─-╿][-=─-╿\s|:+]*+$")
_REVISIONS = re.compile(r"(?:\s*+(?:\[[^\]]{1,40}\]|<[^>]{1,200}>))++$")
_ALIGNED_CELL = re.compile(r"\S++(?:(?: |(?<=±) ++| ++(?=\(p=|±))\S++)*+")
_TWO_CELLS = re.compile(r"\S(?: {2,}+|\s*?\t\s*+)[*`~]*+\d")
_TIME_UNIT = re.compile(r"(?<![A-Za-z])(?:[pnuµμm]?s|[a-z]{0,5}sec(?:ond)?s?|min|Time Old)\b")
_MARK = re.compile(r"\s*+[-+!x~](?=\s)")
_LINK = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]{0,200}+\]){1,300}+)\]\((?:<[^<>]*+>|(?:[^()]|\([^()]*+\))*+)\)")
_MARKUP = re.compile(
    r"</?(?:a|b|br|code|em|i|li|span|strong|sub|sup|ul)(?: [^<>]{0,500}+)?/?>"
    r"|\*\*|`|(?<!\S):[a-z_]{1,30}:(?!\S)"
)
_BENCHSTAT_FIGURE = re.compile(r"(?<!\S)(\d[\d.]{0,20}+)([nµμm]?) ++±\s*+(?:\d++%|∞|\?)[\s¹²³⁴⁵]*+(~)?")


@dataclass(frozen=True, slots=True)
class Table:
    """Cells as plain text. Every row has one for each heading."""

    headings: list[str]
    rows: list[list[str]]
    start: int
    end: int
    drawn: bool
    """Bars divide its cells. Spaces may line up by chance, so they prove less."""


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    start: int
    end: int

    @property
    def is_rule(self) -> bool:
        """A line of dashes, or the revisions that asv prints under its headings."""
        return bool(_RULE.match(self.text) or _REVISIONS.match(self.text))


def find(text: str) -> Iterator[Table]:
    """The tables in `text` that have headings and figures."""
    done = previous_end = streak = 0
    for start, end in _lines_with_figures(text):
        # A heading may hold numbers, but the third such line in a row is no table's first row.
        streak = streak + 1 if start == previous_end + 1 else 0
        previous_end = end
        if start > done and streak < 2 and (table := _table_from(text, start, done)):
            done, streak = table.end, -1
            if table.rows and len(table.headings) <= _MAX_COLUMNS:
                yield table


def _lines_with_figures(text: str) -> list[tuple[int, int]]:
    found = set()
    for divider, pattern in _FIGURE_AHEAD.items():
        end = text.find(divider)
        while end >= 0 and (hit := pattern.search(text, end)):
            start, end = lines.around(text, hit.start())
            found.add((start, end))
    return sorted(found)


def _line(text: str, position: int) -> _Line:
    start, end = lines.around(text, position)
    shown = lines.unstamped(clean(lines.plain(text[start : min(end, start + _MAX_LINE)]).rstrip("\r")))
    quote = _QUOTE.match(shown)
    return _Line(shown[quote.end() if quote else 0 :].rstrip(), start, end)


def _upwards(text: str, start: int, limit: int) -> Iterator[_Line]:
    while start - 1 > limit and (line := _line(text, start - 1)).text:
        yield line
        start = line.start


def _downwards(text: str, start: int) -> Iterator[_Line]:
    while start < len(text) and (line := _line(text, start)).text:
        yield line
        start = line.end + 1


def _table_from(text: str, start: int, limit: int) -> Table | None:
    """The table whose first row of figures begins at `start`."""
    first = _line(text, start)
    if not (_BAR.search(first.text) or _TWO_CELLS.search(first.text)):
        return None
    above = _upwards(text, start, limit)
    nearest = next(above, None)
    if nearest is None:
        return None
    if _BAR.search(first.text) and (_BAR.search(nearest.text) or nearest.is_rule):
        return _drawn(text, [nearest, *islice(above, _MAX_LINES_TO_HEADING)], start)
    if "│" in nearest.text or ("|" in nearest.text and "vs base" in nearest.text):
        return _benchstat(text, next(above, nearest), nearest, start)
    heading = (
        next((line for line in islice(above, 3) if not line.is_rule), None) if nearest.is_rule else nearest
    )
    return _aligned(text, heading, start) if heading else None


def _drawn(text: str, above: list[_Line], start: int) -> Table | None:
    ruled = (line for below, line in pairwise(above) if below.is_rule and not line.is_rule)
    heading = next(ruled, above[0])
    if not all(_BAR.search(line.text) or line.is_rule for line in above[: above.index(heading) + 1]):
        heading = above[0]
    if heading.is_rule:
        return None
    headings, rows, end = _cells(heading.text), list[list[str]](), start
    if any(durations.read(cell) or cell.startswith("---") for cell in headings):
        return None  # The table has lost its headings, and this is one of its rows.
    if not heading.text.endswith("|") and heading.text.lstrip()[0] == "|" != _line(text, start).text[0]:
        headings.insert(0, "")  # With no outer bars, a first bar follows an empty heading.
    for line in _downwards(text, start):
        if not line.is_rule:
            cells = _cells(line.text)
            is_next_heading = not any(map(_FIGURE.match, cells)) and _line(text, line.end + 1).is_rule
            if len(cells) < 2 or (is_next_heading and all(cells[1:]) and "|" in line.text):
                break
            rows.append((cells + [""] * len(headings))[: min(len(headings), _MAX_COLUMNS)])
        end = line.end
    return Table(headings, rows, heading.start, end, drawn=True)


def _cells(line: str) -> list[str]:
    line = line.strip()
    if line.startswith("||") and line.endswith("||"):  # Jira's headings.
        line = line.replace("||", "|")
    cells = _BAR.split(line)
    return [_text(cell) for cell in cells[not cells[0] : -1 if not cells[-1] else None]]


def _text(cell: str) -> str:
    """What a reader sees of a cell. Of a list in it, that is the first item."""
    cell = _LINK.sub(r"\1", cell.partition("</li>")[0].replace("<br", " <br"))
    cell = _MARKUP.sub("", cell).replace("\\|", "|").replace("\\_", "_")
    return shorten(one_line(html.unescape(cell)), _MAX_CELL)


def _aligned(text: str, heading: _Line, start: int) -> Table | None:
    headings = _spaced(heading.text)
    if not 2 <= len(headings) <= _MAX_COLUMNS or any(durations.read(cell[0]) for cell in headings):
        return None
    body = list(takewhile(lambda line: _TWO_CELLS.search(line.text), _downwards(text, start)))
    if not body:
        return None
    # Logs are full of columns, and few of them hold a time.
    timed = body if any(_TIME_UNIT.search(line.text) for line in (heading, *body)) else []
    rows = [
        [_text(cell) for cell in _under(headings, _spaced(line.text)[: 3 * _MAX_COLUMNS])] for line in timed
    ]
    end = body[-1].end
    return Table(["", *(_text(cell[0]) for cell in headings), ""], rows, heading.start, end, drawn=False)


def _spaced(line: str) -> list[re.Match[str]]:
    """The cells of an aligned line, after any mark of better or worse in its margin."""
    mark = _MARK.match(line)
    return list(_ALIGNED_CELL.finditer(line, mark.end() if mark else 0))


def _under(headings: list[re.Match[str]], cells: list[re.Match[str]]) -> list[str]:
    """A cell for each heading, and one on either side for a name that has no heading."""
    texts = [cell[0] for cell in cells]
    if len(cells) == len(headings):
        return ["", *texts, ""]
    if len(cells) == len(headings) + 1 and durations.read(texts[0]):
        return ["", *texts]
    if len(cells) == len(headings) + 1 and _FIGURE.match(texts[-1]) and headings[0].start():
        return [*texts, ""]
    row = [""] * (len(headings) + 2)
    for cell in cells:
        # Whether it is set left or right, a cell ends after its own heading starts, and before the next.
        reach = cell.end() if _FIGURE.match(cell[0]) else cell.start() + 1
        column = sum(heading.start() < reach for heading in headings)
        if not row[column] or (durations.read(cell[0]) and not durations.read(row[column])):
            row[column] = cell[0]
    return row


def _benchstat(text: str, files: _Line, units: _Line, start: int) -> Table:
    """benchstat draws bars in its two lines of headings only, and prints 40 nanoseconds as `40.00n`."""
    labels, measures = ([cell.strip() for cell in _BAR.split(line.text)[1:-1]] for line in (files, units))
    if len(labels) != len(measures) or files is units:
        labels = [""] * len(measures)
    is_time = bool(measures) and all(re.match(r"(?:\S+-)?sec(?:/op)?(?!\S)", each) for each in measures)
    rows, end = [], start
    for line in _downwards(text, start):
        if _BAR.search(line.text):
            break
        figures, end = list(_BENCHSTAT_FIGURE.finditer(line.text)), line.end
        if is_time and len(figures) == len(labels):
            cells = ["" if figure[3] else f"{figure[1]} {figure[2]}s" for figure in figures]
            rows.append([line.text[: figures[0].start()].strip(), *cells, ""])
    return Table(["name", *(f"{label} sec/op" for label in labels), "vs base"], rows, files.start, end, True)
