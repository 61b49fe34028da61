"""The rows of a log that name a failed test, by the declared rules."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from app.evidence import names
from app.evidence.log import Groups, Patterns, groups, rewritten
from app.evidence.names import TestName
from app.evidence.runners.declarations import Rule, Runner, shipped
from app.evidence.runners.surroundings import Surroundings

_ENCLOSED_ROWS = 20_000
_FILE = re.compile(r"\.[a-z]{1,6}$")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|\.\.\.")
_TEST_FOLDER = re.compile(r"/(?=(?:tests?|specs?|t|e2e|cypress|integration_test|src)/)")


@dataclass(frozen=True, slots=True)
class Report:
    """One row that names a failure. Most runners print several for each."""

    name: TestName
    runner: Runner
    rule: Rule
    rows: range
    """The row, and those over which its title runs."""
    enclosed: range
    """The rows below that are the test's own printing, whatever they look like."""
    place: str
    titles: tuple[str, ...]
    found: Groups

    @property
    def row(self) -> int:
        return self.rows.start


@cache
def rules() -> list[tuple[Runner, Rule]]:
    """Every rule, in the order in which they are tried."""
    return [(runner, rule) for runner in shipped() for rule in runner.rules]


@cache
def _patterns() -> Patterns:
    return Patterns([rule.row for _, rule in rules()])


def find(around: Surroundings) -> list[Report]:
    """The reports of a log, in order."""
    reports, resume = [], 0
    for row, matched in _patterns().scan(around.log):
        if row >= resume:
            candidates = (_read(around, *rules()[index], row) for index in matched)
            if report := next(filter(None, candidates), None):
                reports.append(report)
                resume = report.enclosed.stop
    return reports


def _read(around: Surroundings, runner: Runner, rule: Rule, row: int) -> Report | None:
    found = _groups(around, rule, row)
    if found is None:
        return None
    pieces, last = [rule.title.format_map(defaultdict(str, found))], row
    if rule.continued:
        if not (continuation := around.continuation(rule.continued, row, pieces[0])):
            return None
        pieces, last = continuation
    if rule.nested:
        headings = around.enclosing(rule.nested, row)
        found = {key: text for heading in (*headings, found) for key, text in heading.items()}
        pieces = [*(heading.get("group", "") for heading in headings), *pieces]
    title = _rewrite(rule, rule.glue.join(filter(None, pieces)))
    titles = (title.replace(rule.split, " › ") if rule.split else title).split(" › ")
    titles = [" ".join(each.split()) for each in titles if each.strip()]
    place = found["place"] = _relative(found.get("place", ""))
    if rule.name or "name" in found:
        text = _rewrite(rule, (rule.name or "{name}").format_map(defaultdict(str, found))).lstrip(". ")
    else:
        text = names.joined(place, *titles)
    if not text.strip():
        return None
    end = last + 1
    if rule.encloses:
        end = around.block_end(row, min(row + _ENCLOSED_ROWS, len(around.log)), rule.encloses)
    rows, enclosed = range(row, last + 1), range(last + 1, end)
    return Report(names.parse(text), runner, rule, rows, enclosed, place, tuple(titles), found)


def _groups(around: Surroundings, rule: Rule, row: int) -> Groups | None:
    """What the row and its looks say, the earliest first; or None if they show that it is no failure."""
    found = groups(rule.row, around.log[row])
    if found is None:
        return None
    for look in rule.needs:
        if (seen := around.look(look, row, found)) is None:
            return None
        found = seen | found
    if any(around.look(look, row, found) is not None for look in rule.unless):
        return None
    for look in rule.takes:
        found = (around.look(look, row, found) or {}) | found
    return found


def _rewrite(rule: Rule, text: str) -> str:
    for pattern, replacement in rule.rewrite:
        text = rewritten(pattern, replacement, text) if text else text
    return text


def _relative(place: str) -> str:
    """A file as every machine would write it: an absolute path is kept from its last folder of tests on."""
    if not _FILE.search(place):
        return place
    place = place.removeprefix("file://").replace("\\", "/").removeprefix("./")
    if not _ABSOLUTE.match(place):
        return place
    _, *inside = _TEST_FOLDER.split(place)
    return inside[-1] if inside else place.rpartition("/")[2]
