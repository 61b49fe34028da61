"""Choose the next issues worth model-labelling, and write them as batches that show no labels or scores.

Usage: python training/choose_issues.py DATA_FOLDER OUTPUT_FOLDER

Each batch line starts with an id. Answer it in `labels-NN.txt` beside the batch, as `id ynu`, and run
`add_answers.py`.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from app.labels.rules.corpus import Row, answers, key, subject, training_rows
from app.labels.rules.model import Verdict, shipped
from app.labels.rules.reading import read
from app.text import shorten

BATCH_SIZE = 300
MAX_TITLE, MAX_EXCERPT, MAX_ERROR = 130, 280, 90
MAX_ALIKE = 3
QUOTAS = {
    "flaky-test": {"likely": 170, "unsure": 200, "tracker-only": 30},
    "performance": {"likely": 250, "unsure": 500, "tracker-only": 150},
    "build-failure": {"likely": 300, "unsure": 400, "tracker-only": 100},
}
# On an app framework's tracker a failed build is nearly always a user's own, which counts as unsure.
NO_BUILDS_FROM = "xamarin/"


def groups_of(row: Row, verdict: Verdict) -> Iterator[str]:
    """The group of one label that an issue belongs to, if any."""
    if verdict.name == "build-failure" and row["repo"].startswith(NO_BUILDS_FROM):
        return
    if verdict.score >= 0.6:
        if verdict.score < 0.97 and "flak" not in row["title"].lower():
            yield f"{verdict.name}:likely"
    elif verdict.score >= 0.17:
        yield f"{verdict.name}:unsure"
    elif row.get("gold", {}).get(verdict.name):
        yield f"{verdict.name}:tracker-only"


def excerpt(body: str) -> str:
    """The opening prose and the first error line."""
    opening = read(body)
    error = f" [log] {shorten(opening.errors[0], MAX_ERROR)}" if opening.errors else ""
    return (shorten(" ".join(opening.prose), MAX_EXCERPT - len(error)) + error).strip() or shorten(body, 120)


def template(row: Row) -> tuple[str, ...]:
    """What titles made from one template share: their first plain words."""
    words = [word.lower() for word in row["title"].split() if re.fullmatch(r"[A-Z]?[a-z]+:?|[A-Z]+:?", word)]
    return (row["repo"], *words[:5]) if words else (row["repo"], row["title"])


def in_turns(by_tracker: dict[str, list[Row]]) -> list[Row]:
    """One issue of each tracker in turn, so that no tracker fills a group."""
    turns = [(turn, row) for rows in by_tracker.values() for turn, row in enumerate(rows)]
    return [row for _, row in sorted(turns, key=lambda pair: pair[0])]


def choose(rows: list[Row]) -> list[Row]:
    """The chosen rows, shuffled, each with its `why`."""
    chance = random.Random(0)
    chance.shuffle(rows)
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row, verdicts in zip(rows, shipped().judge([subject(row) for row in rows]), strict=True):
        for why in (why for verdict in verdicts for why in groups_of(row, verdict)):
            groups[why][row["repo"]].append(row)

    chosen: dict[tuple[str, str], Row] = {}
    alike: Counter[tuple[str, ...]] = Counter()
    for label, quotas in QUOTAS.items():
        for group, quota in quotas.items():
            goal = len(chosen) + quota
            for row in in_turns(groups[f"{label}:{group}"]):
                if len(chosen) == goal:
                    break
                if (row["repo"], row["title"]) not in chosen and alike[template(row)] < MAX_ALIKE:
                    alike[template(row)] += 1
                    chosen[row["repo"], row["title"]] = row | {"why": f"{label}:{group}"}
    return chance.sample(list(chosen.values()), len(chosen))


def main(data: Path, output: Path) -> None:
    """Write the batches and their index."""
    answered = answers()
    lines, index = [], []
    for number, row in enumerate(choose([r for r in training_rows(data) if key(r) not in answered]), 1):
        text = f"{shorten(row['title'], MAX_TITLE)} || {excerpt(row['body'] or '')}"
        lines.append(f"{number} {row['repo'].split('/')[1]}: {text}\n")
        index.append(json.dumps({"id": number} | {name: row[name] for name in ("repo", "number", "why")}))
    output.mkdir(parents=True, exist_ok=True)
    for batch, start in enumerate(range(0, len(lines), BATCH_SIZE), 1):
        text = "".join(lines[start : start + BATCH_SIZE])
        (output / f"batch-{batch:02}.txt").write_text(text, encoding="utf-8")
    (output / "index.jsonl").write_text("\n".join(index) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
