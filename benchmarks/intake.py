"""Webhook intake on loopback, beside a bare FastAPI handler and Probot's empty one.

Usage: python -m benchmarks.intake DATA

Signed deliveries are sent from the same machine. Each figure is the median of the rounds.
"""

import asyncio
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from app.evaluation.report import Table
from app.sources.webhooks import sign
from benchmarks import archive, processes

CONNECTIONS, DELIVERIES, ROUNDS = 32, 10_000, 3
BASELINES = Path(__file__).with_name("baselines")
_LENGTH = re.compile(rb"content-length: *(\d+)", re.I)


def requests(data: Path) -> list[bytes]:
    """GitHub's example of a new issue, about 12 KB, each time with another real issue's text."""
    example = json.loads((data / "webhooks/issues/opened.json").read_bytes())
    issues = [thread for thread in archive.conversations(data) if "pull_request" not in thread]
    made = []
    for number in range(1, DELIVERIES + 1):
        real = issues[number % len(issues)]
        own = {"number": number, "title": real["title"], "body": real["body"]}
        body = json.dumps({**example, "issue": example["issue"] | own}, separators=(",", ":")).encode()
        head = (
            "POST /webhooks/github HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"X-GitHub-Event: issues\r\nX-GitHub-Delivery: {number}\r\n"
            f"X-Hub-Signature-256: {sign(processes.SECRET, body)}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        made.append(head.encode() + body)
    return made


async def _connection(port: int, waiting: Iterator[bytes], seconds: list[float]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for request in waiting:
        start = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(head.decode())
        await (
            reader.readexactly(int(n[1])) if (n := _LENGTH.search(head)) else reader.readuntil(b"0\r\n\r\n")
        )
        seconds.append(time.perf_counter() - start)
    writer.close()


async def _load(port: int, made: Sequence[bytes]) -> tuple[float, float]:
    waiting, seconds, start = iter(made), [], time.perf_counter()
    async with asyncio.timeout(300):
        await asyncio.gather(*(_connection(port, waiting, seconds) for _ in range(CONNECTIONS)))
    return len(made) / (time.perf_counter() - start), 1000 * statistics.quantiles(seconds, n=100)[-1]


def _measure(command: Sequence[str | Path], made: Sequence[bytes], settle: float) -> tuple[float, float]:
    with TemporaryDirectory() as folder, processes.server(command, Path(folder)) as (port, _):
        time.sleep(settle)
        return uvloop.run(_load(port, made))


def _probot(folder: Path) -> list[str | Path] | None:
    if not shutil.which("npm"):
        return None
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "probot@14"], check=True)
    return ["node", shutil.copy(BASELINES / "empty_probot.mjs", folder)]


def main(data: Path) -> None:
    made = requests(data)
    with TemporaryDirectory() as folder:
        servers = {
            "Bare FastAPI, a commit each": [sys.executable, BASELINES / "bare_fastapi.py"],
            "Probot, storing nothing": _probot(Path(folder)),
            "Triagebox, no worker": [*processes.TRIAGEBOX, "serve", "--no-worker"],
            "Triagebox, while its worker triages": [*processes.TRIAGEBOX, "serve"],
        }
        results: dict[str, list[tuple[float, float]]] = {
            name: [] for name, command in servers.items() if command
        }
        for _ in range(ROUNDS):
            for name in results:
                results[name].append(_measure(servers[name], made, settle=4 if "triages" in name else 0))
    rows = [
        [name, *(round(statistics.median(part)) for part in zip(*found, strict=True))]
        for name, found in results.items()
    ]
    rows = [[*row, f"{row[1] / rows[0][1]:.2f}"] for row in rows]
    size = statistics.mean(map(len, made)) / 1000
    title = f"Webhook intake: {DELIVERIES:,} deliveries of {size:.0f} KB, {CONNECTIONS} connections"
    print(Table(title, ["Server", "Deliveries a second", "p99 ms", "Times the first"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
