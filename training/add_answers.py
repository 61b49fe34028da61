"""Add the answers to the batches of `choose_issues.py` to the table that the shipped model learns from.

Usage: python training/add_answers.py BATCH_FOLDER
"""

import json
import re
import sys
from pathlib import Path

from app.labels.rules.corpus import ANSWERS_PATH, HELD_OUT


def main(folder: Path) -> None:
    """Merge every `labels-NN.txt` of `folder` into the table. A later answer replaces an earlier one."""
    header, *lines = ANSWERS_PATH.read_text(encoding="utf-8").splitlines()
    table = {(cells[0], int(cells[1])): cells[2:] for cells in (line.split("\t") for line in lines)}
    issues = map(json.loads, (folder / "index.jsonl").read_text(encoding="utf-8").splitlines())
    index = {str(issue["id"]): issue for issue in issues}
    for path in sorted(folder.glob("labels-*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            answer = re.fullmatch(r"(\d+) ([ynu]{3})", line.strip())
            if not answer or answer[1] not in index:
                sys.exit(f"{path}: expected a batch line's id and three of y, n and u, not {line!r}")
            issue = index[answer[1]]
            if HELD_OUT in table.get((issue["repo"], issue["number"]), ()) and issue["sample"] != HELD_OUT:
                sys.exit(f"{path}: {issue['repo']}#{issue['number']} is held out, and may not be learnt")
            table[issue["repo"], issue["number"]] = [*answer[2], issue["sample"]]
    rows = ["\t".join([repo, str(number), *cells]) for (repo, number), cells in sorted(table.items())]
    ANSWERS_PATH.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
