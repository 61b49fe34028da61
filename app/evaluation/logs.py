"""Measure the reading of CI logs: failing tests and excerpts; and of tests named in issues."""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from app.evaluation.report import Table, share
from app.evidence import identity, names
from app.evidence.diagnosis import MAX_EXCERPT, diagnose
from app.evidence.reading import read
from app.labels.rules.corpus import Row, read_rows

Lines = tuple[int, int] | None

_TRACKERS = ("flink", "kafka", "cassandra")
# Deliberately simpler than the reader, and independent of it.
_IN_TITLE = re.compile(r"\b([A-Z]\w*(?:Test|Tests|ITCase))\b(?:[.#]([a-z]\w+))?|\b(test[A-Z_]\w+)")
_ALARM = re.compile("error|fail", re.I)


def evaluate(data: Path) -> list[Table]:
    """Score the logs under `data`/logs and `data`/failures, and the flaky issues under `data`/labels."""
    folder = data / "logs"
    chunks = read_rows(folder / "logchunks.jsonl.gz")
    return [
        failing_tests(read_rows(folder / "bugswarm.jsonl.gz")),
        excerpts(
            {
                "LogChunks, held-out repositories": [row for row in chunks if is_held_out(row)],
                "LogChunks, tuning repositories": [row for row in chunks if not is_held_out(row)],
                "PyTorch's log classifier": read_rows(folder / "pytorch.jsonl.gz"),
            }
        ),
        node_tests(read_rows(data / "failures" / "node.jsonl.gz")),
        named_tests({name: read_rows(data / "labels" / f"apache__{name}.jsonl.gz") for name in _TRACKERS}),
    ]


def is_held_out(row: Row) -> bool:
    """Half of the repositories, fixed by their names. Nobody tuning the rules may read their logs."""
    return zlib.crc32(row["expected"]["repo"].encode()) % 2 == 1


def own_name(written: str) -> str:
    """A test's name without class and parameters. BugSwarm brackets a module, and keeps Mocha's colon."""
    written = re.sub(r"^\((.*)\)$", r"\1", written.removesuffix(":"))
    # It joins a JVM class and a description with a dot, where Gradle has an arrow.
    return _own(names.parse(re.sub(r"^([\w.]+Test)\.(?=\w+ \w)", r"\1 > ", written)))


def _own(name: names.TestName) -> str:
    """Jest's title keeps all its groups, and loses only its file."""
    return name.text.removeprefix(f"{name.file} › ") if " › " in name.text else name.parts[-1]


def failing_tests(rows: list[Row]) -> Table:
    """Precision and recall of each log's set of failed tests. Finding none of none is right."""
    scores: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for row in rows:
        if row["expected"].get("list_matches_count"):
            expected = {own_name(name) for name in row["expected"]["failed_tests"]}
            found = {_own(failure.name) for failure in diagnose(row["log"]).failures}
            right, both_empty = len(found & expected), float(found == expected)
            scores[bool(expected)].append(
                (
                    right / len(found) if found else both_empty,
                    right / len(expected) if expected else both_empty,
                )
            )
    return Table(
        "Failing tests in BugSwarm's logs, averaged over logs",
        ["logs", "count", "precision", "recall", "exactly right"],
        [
            [title, len(part), *map(mean, zip(*part, strict=True)), part.count((1, 1))]
            for title, part in (("with failed tests", scores[True]), ("without", scores[False]))
        ],
    )


def node_tests(rows: list[Row]) -> Table:
    """How many of Node's logs that hold their test's name give it, and how many other names they give."""
    halves: dict[bool, list[tuple[bool, int, bool]]] = {True: [], False: []}
    for row in rows:
        name = row["reason"]
        logs = [example["log"] for example in row["examples"] if row["type"] == "JS_TEST_FAILURE"]
        for log in (log for log in logs if name in log):
            found = {str(failure.name): failure.signature for failure in diagnose(log).failures}
            held_out = zlib.crc32(name.encode()) % 2 == 1
            halves[held_out].append((name in found, len(found.keys() - {name}), bool(found.get(name))))
    parts = {
        "held-out tests": halves[True],
        "tuning tests": halves[False],
        "all": halves[True] + halves[False],
    }
    return Table(
        "Failing tests in the logs of Node's reliability reports",
        ["logs", "count", "give their test", "other names given", "with a signature"],
        [
            [title, len(part), share(named, len(part)), wrong, explained]
            for title, part in parts.items()
            if part
            for named, wrong, explained in [map(sum, zip(*part, strict=True))]
        ],
    )


def excerpts(sets: dict[str, list[Row]]) -> Table:
    """How often the excerpt overlaps the labelled lines, beside two simple rules."""

    def overlap(rows: list[Row], choose: Callable[[str], Lines]) -> str:
        return share(sum(overlaps(choose(row["log"]), row) for row in rows), len(rows))

    return Table(
        "Excerpts that overlap the labelled lines",
        ["logs", "count", "Triagebox", "last 30 lines", 'around the last "error" or "fail"'],
        [
            [title, len(rows), *(overlap(rows, choose) for choose in (excerpt, _tail, _last_alarm))]
            for title, rows in sets.items()
        ],
    )


def named_tests(trackers: dict[str, list[Row]]) -> Table:
    """How many flaky issues with a test in their title end up under that test once names are grouped."""
    rows: list[list[str | int]] = []
    for tracker, issues in trackers.items():
        flaky = [row for row in issues if row["gold"]["flaky-test"] or re.search("(?i)flak", row["title"])]
        subjects = [read(row["body"] or "", row["title"]).subjects for row in flaky]
        tests = identity.group(mention.name for found in subjects for mention in found)
        filed = {name: set(test.name.parts) for test in tests for name in test.names}
        placed = [
            any(set(filter(None, match.groups())) <= filed[mention.name] for mention in found)
            for row, found in zip(flaky, subjects, strict=True)
            if (match := _IN_TITLE.search(row["title"]))
        ]
        rows.append([tracker, len(flaky), len(placed), share(sum(placed), len(placed)), len(tests)])
    return Table(
        "Flaky issues filed under the test that their title names",
        ["tracker", "flaky issues", "naming a test", "under that test", "tests"],
        rows,
    )


def overlaps(lines: Lines, row: Row) -> bool:
    expected = row["expected"]
    first, last = expected.get("chunk_lines") or [expected["match_line"]] * 2
    return lines is not None and lines[0] <= last and first <= lines[1]


def excerpt(log: str) -> Lines:
    found = diagnose(log).excerpt
    return (found.first_line, found.last_line) if found else None


def _tail(log: str) -> Lines:
    last = log.count("\n") + 1
    return last - MAX_EXCERPT + 1, last


def _last_alarm(log: str) -> Lines:
    lines = log.split("\n")
    last = next((number for number in range(len(lines), 0, -1) if _ALARM.search(lines[number - 1])), None)
    return None if last is None else (last - MAX_EXCERPT // 2, last + MAX_EXCERPT // 2 - 1)
