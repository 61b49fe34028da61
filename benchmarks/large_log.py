"""The time and memory of `triagebox analyze` on one log of 50 MB, beside a tenth of it.

Usage: python -m benchmarks.large_log DATA

The log is real ones joined, some with emoji, which make a Python string four times its size.
"""

import gzip
import json
import re
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from app.evaluation.report import Table
from benchmarks import processes

_BLANK_LINES = re.compile(r"\n(?:(?:\S+Z)?[ \r]*\n)+")


def write(data: Path, path: Path, megabytes: int, blank_lines: bool) -> None:
    """A log at a time, because a child's peak memory starts from its parent's."""
    with path.open("wb") as joined:
        while True:
            for source in sorted((data / "logs").glob("*.jsonl.gz")):
                with gzip.open(source) as rows:
                    for row in islice(rows, 0, None, 2):
                        log = json.loads(row)["log"]
                        joined.write(
                            (log if blank_lines else _BLANK_LINES.sub("\n", log)).encode(errors="replace")
                        )
                        if joined.tell() >= megabytes * 2**20:
                            return


def main(data: Path) -> None:
    rows = []
    with TemporaryDirectory() as name:
        for megabytes, blank_lines in ((5, True), (50, True), (50, False)):
            write(data, file := Path(name, "build.log"), megabytes, blank_lines)
            cost = processes.cost([*processes.TRIAGEBOX, "analyze", file], Path(name))
            size = f"{file.stat().st_size >> 20} MB{'' if blank_lines else ', without blank lines'}"
            rows.append([size, f"{cost.seconds:.1f}", cost.megabytes])
    print(Table("`analyze` on one log", ["Size", "Seconds", "Peak MB"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
