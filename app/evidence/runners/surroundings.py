"""What the rows around a row say: headings, enclosing groups and the rest of a title."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict

from app.evidence.log import Groups, Log, groups
from app.evidence.runners.declarations import Continued, Look

_TITLE_ROWS = 24
_NESTING = 12
# sbt indents after its level, and ScalaTest's dash stands where its subject begins.
_MARGIN = re.compile(r"[ \t]*+(?:\[(?:info|error)\][ \t]*+)?(?:- )?")


class Surroundings:
    """Looks around in one log. Each pattern is searched for once, however many rows ask."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self._by_group: dict[tuple[str, str], dict[str, list[int]]] = {}
        self._parents: dict[str, list[int]] = {}

    def depth(self, row: int) -> int:
        """How far a row is indented."""
        margin = _MARGIN.match(self.log[row])
        return margin.end() if margin else 0

    def look(self, look: Look, row: int, known: Groups) -> Groups | None:
        """The groups of the row that `look` finds from `row`, or None if it finds none."""
        if look.here:
            return groups(look.here, self.log[row])
        pattern = look.above or look.below
        rows = self.with_group(pattern, look.same, known.get(look.same, ""))
        index = bisect_left(rows, row) - 1 if look.above else bisect_right(rows, row)
        if not 0 <= index < len(rows):
            return None
        distance = abs(rows[index] - row)
        if 0 < look.within < distance or (look.deeper and self.depth(rows[index]) <= self.depth(row)):
            return None
        stop = (self.log.before if look.above else self.log.after)(row, look.stop) if look.stop else None
        if stop is not None and abs(stop - row) < distance:
            return None
        return groups(pattern, self.log[rows[index]])

    def with_group(self, pattern: str, group: str, text: str) -> list[int]:
        """The rows that match `pattern`; given a `group`, those where it holds `text`."""
        if not group:
            return self.log.find(pattern)
        if (pattern, group) not in self._by_group:
            index = self._by_group[pattern, group] = defaultdict(list)
            for row in self.log.find(pattern):
                index[(groups(pattern, self.log[row]) or {}).get(group, "")].append(row)
        return self._by_group[pattern, group].get(text, [])

    def enclosing(self, pattern: str, row: int) -> list[Groups]:
        """The ever less indented rows above `row` that match `pattern`, the outermost first."""
        rows, parents = self.log.find(pattern), self._parents_of(pattern)
        found: list[Groups] = []
        index, depth = bisect_left(rows, row) - 1, self.depth(row)
        for _ in range(_NESTING):
            if index < 0:
                break
            if self.depth(rows[index]) < depth:
                heading = groups(pattern, self.log[rows[index]])
                if not heading:  # A row without groups closes what stands above it.
                    break
                found.append(heading)
            index = parents[index]
        return found[::-1]

    def _parents_of(self, pattern: str) -> list[int]:
        """For each matching row, the index of the nearest less indented one above it."""
        if pattern not in self._parents:
            parents = self._parents[pattern] = []
            opened: list[tuple[int, int]] = []
            for index, row in enumerate(self.log.find(pattern)):
                depth = self.depth(row)
                while opened and opened[-1][0] >= depth:
                    opened.pop()
                parents.append(opened[-1][1] if opened else -1)
                opened.append((depth, index))
        return self._parents[pattern]

    def continuation(self, how: Continued, row: int, title: str) -> tuple[list[str], int] | None:
        """The pieces of a title that begins with `title` on `row`, and its last row."""
        pieces, depth, end = [title], self.depth(row) if title else -1, row
        for below in range(row + 1, row + _TITLE_ROWS):
            if how.last and (last := groups(how.last, pieces[-1])) is not None:
                return [*pieces[:-1], last.get("title", "")], end
            text = self.log[below]
            if how.skip and groups(how.skip, text) is not None:
                continue
            if not text or self.depth(below) <= depth or (how.stop and groups(how.stop, text) is not None):
                break
            pieces.append(text.strip())
            depth, end = self.depth(below), below
        return None if how.last else (pieces, end)

    def block_end(self, row: int, limit: int, pattern: str = "") -> int:
        """The first row below `row` that is indented no further and matches `pattern`, or else `limit`."""
        depth = self.depth(row)
        for below in range(row + 1, limit):
            text = self.log[below]
            if text and self.depth(below) <= depth and (not pattern or groups(pattern, text) is not None):
                return below
        return limit
