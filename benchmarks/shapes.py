"""Inputs of a shape that can make work grow faster than they do, each beside a plain or a smaller one.

Usage: python -m benchmarks.shapes DATA
"""

import gc
import json
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from app.cli.main import GC_THRESHOLD
from app.context import Context
from app.evaluation.report import Table
from app.events import Commented, Repo, Snapshot
from app.imports import file_import
from app.labels.rules.corpus import read_rows
from app.pipeline import backlog, intake
from benchmarks import databases

START = datetime(2024, 1, 1, tzinfo=UTC)
MAIL = """\
From git@apache.org Mon Jan  1 00:00:00 2024
From: GitBox <git@apache.org>
To: issues@example.apache.org
Subject: Re: [PR] Add a cache [example]
Message-ID: <{number}@gitbox.apache.org>
Date: {date}

example-ci commented on pull request #1:
URL: https://github.com/apache/example/pull/1

   Build finished: 120 tests passed.

"""


@contextmanager
def store() -> Iterator[tuple[Context, Path]]:
    with TemporaryDirectory() as folder:
        context = databases.context(Path(folder), embeddings="off")
        yield context, Path(folder)
        context.store.close()


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def importing(text: str) -> float:
    with store() as (context, folder):
        (file := folder / "input").write_text(text, "utf-8")
        return seconds(lambda: file_import.import_paths(context, [file]))


def repositories(issues: list[dict[str, str]], count: int) -> float:
    rows = (
        {
            "repo": f"example-org/project{n % count}",
            "number": n + 1,
            "title": row["title"],
            "body": row["body"],
        }
        for n, row in enumerate(issues)
    )
    return importing("\n".join(map(json.dumps, rows)))


def equal_comments(count: int, apart: int) -> float:
    """A CI bot's, in mail without comment ids."""
    return importing(
        "".join(
            MAIL.format(number=n, date=format_datetime(START + timedelta(seconds=n * apart)))
            for n in range(count)
        )
    )


def chain(length: int) -> float:
    """Each issue is closed as a duplicate of the one before. Then so is the first, of yet another."""
    own = {"repo": Repo("example-org/example"), "source": "export", "thread_kind": "issue"}

    def duplicate(number: int) -> list[Snapshot | Commented]:
        at = "2024-01-02T00:00:00Z"
        return [
            Snapshot(**own, number=number, at=at, title=f"Report {number}", state="closed", closed_at=at),
            Commented(**own, number=number, at=at, comment_id=number, body=f"Duplicate of #{number - 1}"),
        ]

    with store() as (context, _):
        heads = [
            Snapshot(**own, number=n, at="2024-01-01T00:00:00Z", title="First", state="open") for n in (1, 2)
        ]
        intake.take(context.store, [*heads, *(event for n in range(3, length + 3) for event in duplicate(n))])
        backlog.catch_up(context)
        intake.take(context.store, duplicate(2))
        return seconds(lambda: backlog.catch_up(context))


def _warmed(issues: list[dict[str, str]], work: Callable[..., float], *arguments: object) -> float:
    gc.set_threshold(GC_THRESHOLD)
    repositories(issues, 1)
    return work(*arguments)


def main(data: Path) -> None:
    issues = read_rows(data / "labels" / "apache__flink.jsonl.gz")
    pairs = {
        "500 issues in 500 repositories, against in one": [(repositories, issues[:500], n) for n in (500, 1)],
        "A change at the head of 900 duplicates, against of 300": [(chain, n) for n in (900, 300)],
    } | {
        f"2,000 equal comments {apart} s apart, against 500": [
            (equal_comments, n, apart) for n in (2000, 500)
        ]
        for apart in (0, 1, 6, 3600)
    }
    rows = []
    # Each in a new process, which has loaded the models on other issues and remembers none of these.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, pair in pairs.items():
            ours, baseline = (pool.submit(_warmed, issues[500:550], *work).result() for work in pair)
            rows.append([name, f"{ours:.2f}", f"{baseline:.2f}", f"{ours / baseline:.1f}"])
    print(Table("Awkward shapes", ["Work", "Seconds", "Baseline", "Times"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
