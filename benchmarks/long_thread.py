"""One more comment on a long thread, from its stored delivery to current conclusions, beside a short thread.

Usage: python -m benchmarks.long_thread DATA

What was read from each text is remembered, but the thread is folded again from all its events, so that their
order does not matter. That takes time in proportion to the thread.
"""

import gc
import json
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from app.cli.main import GC_THRESHOLD
from app.deliveries import inbox, processing
from app.evaluation.report import Table
from app.pipeline import backlog, intake
from app.sources import webhooks
from benchmarks import archive, databases

TRIALS = 20


def _payload(comment: dict[str, Any]) -> dict[str, Any]:
    issue = {"number": 1, "title": "Tracking issue for flaky tests", "body": "", "state": "open"}
    issue |= {"created_at": "2015-01-01T00:00:00Z", "updated_at": comment["created_at"]}
    return {
        "action": "created",
        "repository": {"id": 1, "full_name": archive.REPO},
        "issue": issue,
        "comment": comment,
    }


def measure(comments: list[dict[str, Any]]) -> list[int]:
    """Milliseconds for the first comment that a worker sees on the thread, and the median of the next."""
    with TemporaryDirectory() as folder:
        context = databases.context(Path(folder), embeddings="off")
        earlier = [
            event for found in comments[:-TRIALS] for event in webhooks.read("issue_comment", _payload(found))
        ]
        intake.take(context.store, earlier)
        start = time.perf_counter()
        backlog.catch_up(context)
        first, seconds = time.perf_counter() - start, []
        for comment in comments[-TRIALS:]:
            delivery = inbox.Delivery(
                str(comment["id"]), "issue_comment", json.dumps(_payload(comment)).encode()
            )
            with context.store.write() as connection:
                inbox.add(connection, [delivery], context.clock())
            start = time.perf_counter()
            processing.process(context)
            seconds.append(time.perf_counter() - start)
    return [round(1000 * statistics.median(seconds)), round(1000 * first)]


def main(data: Path) -> None:
    gc.set_threshold(GC_THRESHOLD)  # As a worker runs.
    issues = (thread for thread in archive.conversations(data) if "pull_request" not in thread)
    comments = sorted((c for thread in issues for c in thread["comment_data"]), key=lambda c: c["created_at"])
    rows = [
        [f"{size:,}", *measure(comments[start : start + size + TRIALS])]
        for start, size in ((0, 5), (100, 500), (700, 5000))
    ]
    print(
        Table("One more comment", ["Comments", "Median ms", "Reading the thread anew, ms"], rows).markdown()
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
