"""A scan of a made-up project of 100,000 files, beside git's own search of the same commit.

Usage: python -m benchmarks.scan [FILES]
"""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from app.evaluation.report import Table
from benchmarks import processes

COMMITS, LATER_COMMITS = 5000, 200
TESTS_IN_A_FILE, LINES_IN_A_TEST = 10, 12
# The path of a test file, its start, a test, a line of a test, and its end.
KINDS = [
    (
        "m{m}/src/test/java/org/p{m}/Widget{n}Test.java",
        "package org.p{m};\n\nclass Widget{n}Test {{\n",
        "  @Test\n  void handles{n}Case{t}() {{\n{body}  }}\n\n",
        '    assertEquals("value {n}", widget.get({t}, {line})); // Why\n',
        "}}\n",
    ),
    (
        "tests/m{m}/test_widget{n}.py",
        "class TestWidget{n}:\n",
        "    def test_handles_{n}_case_{t}(self):\n{body}\n",
        '        assert widget.get({t}, {line}) == "value {n}"  # Why\n',
        "",
    ),
    (
        "web/m{m}/widget{n}.test.ts",
        "describe('widget {n}', () => {{\n",
        "  it('handles case {t} of {n}', () => {{\n{body}  }});\n\n",
        "    expect(widget.get({t}, {line})).toBe('value {n}'); // Why\n",
        "}});\n",
    ),
    (
        "test/parallel/m{m}/test-widget-{n}.js",
        "'use strict';\n",
        "{{\n{body}}}\n",
        "  check({n}, {t}, {line});\n",
        "",
    ),
]
Change = tuple[str, str | None]


def file(n: int, folder: int | None = None, first_test: int = 0) -> Change:
    """One file in five holds tests."""
    m = n // 250 if folder is None else folder
    if n % 5:
        return f"m{m}/src/main/part{n}.{('java', 'py', 'ts', 'rs')[n % 5 - 1]}", f"// Part {n}\n" * 200
    path, start, test, line, end = KINDS[n // 5 % len(KINDS)]
    tests = (
        test.format(n=n, t=t, body="".join(line.format(n=n, t=t, line=i) for i in range(LINES_IN_A_TEST)))
        for t in range(first_test, TESTS_IN_A_FILE)
    )
    return path.format(m=m, n=n), start.format(m=m, n=n) + "".join(tests) + end.format()


def history(first: int, count: int, files: int) -> Iterator[list[Change]]:
    """Each commit edits a test file. One in ten also moves it, and one in ten deletes it and adds another."""
    for step in range(first, first + count):
        n = 5 * (step * 3 % (files // 5))
        gone = (file(n)[0], None)
        moved, replaced = [gone, file(n, 9999, 1)], [gone, file(5 * files + n)]
        yield {0: moved, 1: replaced}.get(step % 10, [file(n, first_test=1)])


def commit(clone: Path, commits: Iterable[Iterable[Change]], *, follows: bool) -> None:
    with subprocess.Popen(
        ["git", "-C", clone, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True
    ) as git:
        assert git.stdin
        for number, changes in enumerate(commits):
            git.stdin.write(
                f"commit refs/heads/main\ncommitter E <e@example.org> {int(time.time())} +0000\ndata 0\n"
            )
            git.stdin.write("from refs/heads/main^0\n" * (follows and not number))
            for path, text in changes:
                git.stdin.write(
                    f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
                )


def scan(clone: Path, data: Path) -> list[str]:
    """Its cost, and the longest that another writer had to wait meanwhile."""
    command = [*processes.TRIAGEBOX, "scan", clone, "--repo", "example-org/large"]
    longest = 0.0
    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(data / "triagebox.db", timeout=60)) as store:
        cost = pool.submit(processes.cost, command, data)
        while not cost.done():
            start = time.perf_counter()
            store.execute("BEGIN IMMEDIATE")
            store.rollback()
            longest = max(longest, time.perf_counter() - start)
            time.sleep(0.1)
    return [f"{cost.result().seconds:.1f}", f"{cost.result().megabytes}", f"{longest:.2f}"]


def main(files: int) -> None:
    with TemporaryDirectory() as folder:
        clone, data = Path(folder, "clone"), Path(folder, "data")
        subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", clone], check=True)
        commit(clone, [map(file, range(files)), *history(0, COMMITS, files)], follows=False)
        processes.cost([*processes.TRIAGEBOX, "migrate"], data)
        search = processes.cost(["git", "-C", clone, "grep", "--threads=1", "-ci", "test", "main"], data)
        rows = [["`git grep` of every file (baseline)", f"{search.seconds:.1f}", "", ""]]
        rows.append([f"First scan, with {COMMITS:,} commits", *scan(clone, data)])
        commit(clone, history(COMMITS, LATER_COMMITS, files), follows=True)
        rows.append([f"Second scan, {LATER_COMMITS} commits later", *scan(clone, data)])
        with closing(sqlite3.connect(data / "triagebox.db")) as store:
            [(found,)] = store.execute("SELECT value FROM repository_settings WHERE name = 'scan-clone'")
    title = "{files:,} files, {tests:,} tests".format(**json.loads(found))
    print(Table(title, ["Work", "Seconds", "Peak MB", "Longest wait of another writer, s"], rows).markdown())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
