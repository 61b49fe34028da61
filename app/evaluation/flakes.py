"""Whether real trackers' flaky issues end up on their tests' pages.

Which issues are flaky, and which test each names, is decided here by the trackers' labels and a few plain
patterns. Nothing of `app.evidence` takes part, so a name that it misses counts against it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.evaluation.report import Table, share
from app.evaluation.stores import imported
from app.flakes import queries as flakes
from app.labels.rules.corpus import read_rows
from app.store.repositories import Repository, RepositoryIndex
from app.times import Time

TRACKERS = ("apache/flink", "apache/kafka")

_FLAKY_TITLE = re.compile(r"(?i)\b(?:flak(?:y|iness)|[ui]nstable|transient)\b")
_CLASS = r"\b([A-Z]\w*[a-z0-9A-Z](?:Tests?|ITCase|IT|Suite))\b"
_IN_TITLE = re.compile(rf"{_CLASS}(?:(?:\.|#|::)([a-z]\w+))?|\b(test[A-Z_]\w+)")
_SCRIPT = re.compile(
    r"\b((?:feature|interface|mempool|mining|p2p|rpc|tool|wallet)_\w+)\b(?:(\.py)|(?![./(]))"
)
_IN_BODY = re.compile(rf"{_CLASS}(?:\.|#| > )((?:test|should)[A-Z_]\w+)")


@dataclass(frozen=True)
class Case:
    """A flaky issue, and the tests that it names: each as its class, its method or both."""

    number: int
    where: str
    tests: frozenset[tuple[str, ...]]


def evaluate(data: Path) -> list[Table]:
    """Import each tracker into a store of its own, and look for its flaky issues on the tests' pages."""
    rows: list[list[str | int]] = []
    for name in TRACKERS:
        path = data / "labels" / f"{name.replace('/', '__')}.jsonl.gz"
        counts = _placed(path, name, list(cases(read_rows(path))), ("title", "body only"))
        rows += [[name, *row] for row in counts]
    columns = ("tracker", "test named in", "flaky issues", "on that test's page")
    return [Table("Flaky issues that name a test", columns, rows), _scripts(data)]


def _scripts(data: Path) -> Table:
    """Bitcoin's tests are scripts, named after their area. The store is given no clone and no CI."""
    path = data / "conversations-2021" / "bitcoin__bitcoin.jsonl.gz"
    issues = (
        row for row in read_rows(path) if "comment_regular_data" not in row and "pull_request" not in row
    )
    found = [
        Case(row["number"], "with .py" if match[2] else "without", frozenset({(match[1],)}))
        for row in issues
        if (match := _SCRIPT.search(row["title"]))
    ]
    rows = _placed(path, "bitcoin/bitcoin", found, ("with .py", "without"))
    return Table(
        "Bitcoin's issues with a test script in their title", ("named", "issues", "on its page"), rows
    )


def _placed(path: Path, repo: str, found: list[Case], places: tuple[str, ...]) -> list[list[str | int]]:
    """A row for each of `places` and one for all: its cases, and the share on their test's page."""
    with imported(path) as context, context.store.read() as connection:
        repository = RepositoryIndex(connection).find(repo)
        missed = misses(connection, repository, context.now(), found) if repository else found
    rows: list[list[str | int]] = []
    for where in (*places, None):
        total, lost = (sum(where in (case.where, None) for case in each) for each in (found, missed))
        rows.append([where or "either", total, share(total - lost, total)])
    return rows


def cases(rows: list[dict[str, Any]]) -> Iterator[Case]:
    """The issues that the tracker or their title calls flaky, and that name a test."""
    for row in rows:
        if row["gold"]["flaky-test"] or _FLAKY_TITLE.search(row["title"]):
            titled = _IN_TITLE.findall(row["title"])
            if named := titled or _IN_BODY.findall(row["body"] or ""):
                tests = frozenset(tuple(filter(None, parts)) for parts in named)
                yield Case(row["number"], "title" if titled else "body only", tests)


def misses(connection: Connection, repository: Repository, as_of: Time, found: list[Case]) -> list[Case]:
    """The cases whose issue is on the page of none of the tests that it names."""
    pages: dict[int, list[set[str]]] = {}
    for entry in flakes.every(connection, repository, as_of):
        words = set(re.findall(r"[^\W$]+", " ".join([entry["test"], *entry["aliases"]])))
        for number in entry["issues"]:
            pages.setdefault(number, []).append(words)
    return [
        case
        for case in found
        if not any(words.issuperset(test) for test in case.tests for words in pages.get(case.number, ()))
    ]
