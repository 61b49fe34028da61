"""Bulk work and webhooks at once: what each costs the other.

Usage: python -m benchmarks.beside DATA [MAILS]

A running `serve` gets one new issue a second. Its bulk lane shares an import's work, so that may get faster.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import httpx

from app.evaluation.report import Table
from app.sources.webhooks import sign
from benchmarks import archive, processes

T = TypeVar("T")
CASES, ROUNDS = 200_000, 3
SERVE = [*processes.TRIAGEBOX, "serve"]


def with_deliveries(data: Path, port: int, work: Callable[[], T]) -> tuple[T, list[float]]:
    """Do `work` beside one new issue a second. Also gives the seconds until each was answered."""
    example = json.loads((data / "webhooks/issues/opened.json").read_bytes())
    issues = [thread for thread in archive.conversations(data) if "pull_request" not in thread]
    waits: list[float] = []
    with ThreadPoolExecutor(1) as pool, httpx.Client(timeout=120, trust_env=False) as client:
        result = pool.submit(work)
        while not result.done():
            real = issues[len(waits) % len(issues)]
            own = {"number": len(waits) + 1, "title": real["title"], "body": real["body"]}
            body = json.dumps({**example, "issue": example["issue"] | own}).encode()
            headers = {"X-GitHub-Event": "issues", "X-Hub-Signature-256": sign(processes.SECRET, body)}
            start = time.perf_counter()
            client.post(
                f"http://127.0.0.1:{port}/webhooks/github", content=body, headers=headers
            ).raise_for_status()
            waits.append(time.perf_counter() - start)
            time.sleep(max(1 - waits[-1], 0))
        return result.result(), waits


def import_twice(data: Path, mbox: Path, folder: Path) -> tuple[float, float, float]:
    """The seconds alone, those beside deliveries, and the longest wait of a delivery."""
    command = [*processes.TRIAGEBOX, "import", mbox]
    alone = processes.cost(command, folder / "alone")
    with processes.server(SERVE, folder / "beside") as (port, _):
        time.sleep(8)  # The lanes start, and load their models.
        beside, waits = with_deliveries(data, port, lambda: processes.cost(command, folder / "beside"))
    return alone.seconds, beside.seconds, max(waits)


def upload(port: int) -> float:
    cases = "".join(
        f'<testcase classname="a.Test{n // 50}" name="test{n}" time="0.1"/>' for n in range(CASES)
    )
    start = time.perf_counter()
    httpx.post(
        f"http://127.0.0.1:{port}/api/v1/repos/example-org/large/test-runs?commit={'a' * 40}",
        content=f"<testsuite>{cases}</testsuite>",
        headers={"Authorization": f"Bearer {processes.TOKEN}"},
        timeout=600,
        trust_env=False,
    ).raise_for_status()
    return time.perf_counter() - start


def main(data: Path, mails: int) -> None:
    with TemporaryDirectory() as name:
        folder, mbox = Path(name), Path(name, "list.mbox")
        processes.cost([sys.executable, "-m", "benchmarks.archive", data, mbox, str(mails)], folder)
        rounds = [import_twice(data, mbox, folder / str(n)) for n in range(ROUNDS)]
        with processes.server(SERVE, folder / "report") as (port, _):
            time.sleep(8)
            seconds, waits = with_deliveries(data, port, lambda: upload(port))
    alone, beside = (statistics.median(each[place] for each in rounds) for place in (0, 1))
    longest = max(each[2] for each in rounds)
    rows = [
        [
            f"Import of {mails:,} mails",
            f"{alone:.1f}",
            f"{beside:.1f}",
            f"{beside / alone:.2f}",
            f"{longest:.2f}",
        ],
        [f"Report of {CASES:,} cases", "", f"{seconds:.1f}", "", f"{max(waits):.2f}"],
    ]
    columns = ["Work", "Alone, s", "Beside, s", "Times", "Slowest answer to a webhook, s"]
    print(Table("Beside one delivery a second", columns, rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20_000)
