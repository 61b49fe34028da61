"""Time `analyze` beside one pass of a simple search, and show that it grows with the size of its input.

Usage: python benchmarks/analyze.py [DATA]
"""

import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from app.analysis import analyze, analyze_file
from app.evaluation.report import Table
from app.evidence.reading import read
from app.labels.rules.corpus import read_rows

MEGABYTE = 2**20
# What each input repeats: the shapes on which a careless pattern or look-back turns quadratic.
LINES = {
    "letters": "a",
    "spaces": " ",
    "dotted names": "org.FooTest.",
    "test names": "test_a_b fails ",
    "brackets": "FAILED a.py::b[(",
    "colour codes": "\x1b[31",
    "carriage returns": "\r",
    "timestamps": "12:00:00 ",
    "arrows": "  1) a.js:1:1 › b > ",
    "paths": "error: /a/b",
}
FAILURE = "--- FAIL: TestCase{0} (0.00s)\n    a_test.go:1: wrong answer\n"

NESTED = "# Subtest: Cart {0}\n    not ok 1 - adds tax\n      ---\n      error: 'wrong answer'\n      ...\n"
REPEATED = " ❯ a{0}.test.ts (1 test)\n   × adds tax\n FAIL  a{0}.test.ts > adds tax\nError: wrong answer\n"


def seconds(work: Callable[[str], object], texts: Sequence[str]) -> float:
    start = time.process_time()
    for text in texts:
        work(text)
    return time.process_time() - start


def search(text: str) -> None:
    for line in text.split("\n"):
        re.search("error|fail", line, re.I)


def against_search(logs: list[str]) -> Table:
    with TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.log" for number in range(len(logs))]
        for file, log in zip(files, logs, strict=True):
            Path(file).write_bytes(log.encode(errors="replace"))
        baseline, ours = seconds(search, logs), seconds(lambda file: analyze_file(Path(file)), files)
    return Table(
        "CPU seconds over all logs",
        ["logs", "MB", "re.search on each line", "analyze", "ratio"],
        [[len(logs), sum(map(len, logs)) // MEGABYTE, baseline, ours, ours / baseline]],
    )


def growth(logs: list[str]) -> Table:
    def row(title: str, work: Callable[[str], object], text: str) -> list[str | float]:
        tenth, whole = seconds(work, [text[: len(text) // 10]]), seconds(work, [text])
        return [title, tenth, whole, whole / tenth]

    rows = [
        row("50 MB log", analyze, "".join(logs[::20])[: 5 * MEGABYTE] * 10),
        row("50,000 failed tests", analyze, "".join(map(FAILURE.format, range(50_000)))),
        row("20,000 nested tests", analyze, "".join(map(NESTED.format, range(20_000)))),
        row("20,000 tests of one title", analyze, "".join(map(REPEATED.format, range(20_000)))),
    ]
    for title, piece in LINES.items():
        # The escape code keeps the short line, like the long one, from being taken for a written text.
        rows.append(row(f"1 MB line of {title}", analyze, "\x1b[0m" + piece * (MEGABYTE // len(piece))))
    rows += [
        row(f"200 KB comment of {title}", read, "FAIL test_abc " + piece * (199_000 // len(piece)))
        for title, piece in LINES.items()
    ]
    return Table("CPU seconds by size: 10 is linear", ["input", "a tenth", "all", "ratio"], rows)


def comments(data: Path) -> Table:
    threads = [row for path in sorted((data / "conversations").glob("*.jsonl.gz")) for row in read_rows(path)]
    texts = [comment["body"] or "" for thread in threads for comment in thread.get("comment_data") or []]
    return Table(
        "Microseconds for each comment",
        ["comments", "re.search on each line", "read"],
        [[len(texts), *(round(seconds(work, texts) / len(texts) * 1e6) for work in (search, read))]],
    )


def main() -> None:
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    logs = [row["log"] for path in sorted((data / "logs").glob("*.jsonl.gz")) for row in read_rows(path)]
    if not logs:
        sys.exit(f"no logs in {data / 'logs'}")
    for table in (against_search(logs), growth(logs), comments(data)):
        print(table.markdown(), end="\n\n")


if __name__ == "__main__":
    main()
