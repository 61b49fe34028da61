"""The time and memory of `triagebox analyze` on one log of 50 MB, beside a tenth of it.

Usage: python -m benchmarks.large_log DATA

The log is real ones joined, some with emoji, which make a Python string four times its size.
"""

import gzip
import json
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from app.evaluation.report import Table
from benchmarks import processes


def write(data: Path, path: Path, megabytes: int) -> None:
    """A log at a time, because a child's peak memory starts from its parent's."""
    with path.open("wb") as joined:
        while True:
            for source in sorted((data / "logs").glob("*.jsonl.gz")):
                with gzip.open(source) as rows:
                    for row in islice(rows, 0, None, 2):
                        joined.write(json.loads(row)["log"].encode(errors="replace"))
                        if joined.tell() >= megabytes * 2**20:
                            return


def main(data: Path) -> None:
    rows = []
    with TemporaryDirectory() as name:
        for megabytes in (5, 50):
            write(data, file := Path(name, "build.log"), megabytes)
            cost = processes.cost([*processes.TRIAGEBOX, "analyze", file], Path(name))
            rows.append([f"{file.stat().st_size >> 20} MB", f"{cost.seconds:.1f}", cost.megabytes])
    print(Table("`analyze` on one log", ["Size", "Seconds", "Peak MB"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
