"""`triagebox import` of an mbox, beside reading it with `mailbox` and `email` alone.

Usage: python -m benchmarks.importing DATA [MAILS]

The mail is of issues alone, which cost more than pull requests. Memory is that of all processes together,
and a larger archive is shared among more of them, so compare it on one core too.

The import runs through labels, evidence, lifecycle, search and duplicates by words. Mail is streamed, but
the duplicate index is held in memory, so that grows with the issues.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib

from app.evaluation.report import Table
from benchmarks import databases, processes

BASELINE = """
import mailbox, sys
for mail in mailbox.mbox(sys.argv[1]):
    mail["Subject"], mail.get_payload(decode=True)
"""


def _rows(data: Path, mails: int, mbox: Path, store: Path) -> list[list[str | int]]:
    # In a process of its own: a child's peak memory starts from its parent's.
    processes.cost([sys.executable, "-m", "benchmarks.archive", data, mbox, str(mails)], store)
    baseline = processes.cost([sys.executable, "-c", BASELINE, mbox], store)
    costs = {"`mailbox` and `email`": baseline}
    for name in ("Import", "Import again"):
        costs[name] = processes.cost([*processes.TRIAGEBOX, "import", mbox], store)
    if not databases.SERVER:
        on_one = ["env", "TRIAGEBOX_CORES=1", *processes.TRIAGEBOX, "import", mbox]
        costs["Import on one core"] = processes.cost(on_one, store / "one")
    return [
        [f"{mails:,}", name, f"{cost.seconds:.1f}", f"{cost.seconds / baseline.seconds:.1f}", cost.megabytes]
        for name, cost in costs.items()
    ]


def main(data: Path, mails: int) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = _rows(data, mails // 10, folder / "small.mbox", folder / "small")
        rows += _rows(data, mails, folder / "large.mbox", folder / "large")
    print(
        Table(
            f"Import, on {joblib.cpu_count()} cores",
            ["Mails", "Work", "Seconds", "Times the baseline", "Peak MB"],
            rows,
        ).markdown()
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
