"""Choose threads to model-label, and write them as batches that show no labels or scores.

Usage: python training/choose_issues.py DATA_FOLDER OUTPUT_FOLDER natural|chosen|held-out COUNT

Each thread starts with an id. Answer it in `labels-NN.txt` beside its batch, as `id ynu`, and run
`add_answers.py`.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.labels.rules import corpus
from app.labels.rules.corpus import Row
from app.labels.rules.model import shipped
from app.text import clean, one_line, shorten

BATCH_CHARACTERS = 80_000
EXCERPT = {corpus.NATURAL: 600, corpus.CHOSEN: 600, corpus.HELD_OUT: 1_200}
STRETCH = 50
MAX_ALIKE = 4
TEMPLATE_FROM = 12
"""A line that so many threads of a tracker have is its template's."""
SHARES = {
    ("bitcoin/bitcoin", True): 8,
    ("rust-lang/rust", True): 8,
    ("bitcoin/bitcoin", False): 6,
    ("apache/flink", False): 5,
    ("apache/hadoop", False): 4,
    ("microsoft/onnxruntime", False): 4,
    ("rust-lang/rust", False): 4,
    ("apache/cassandra", False): 3,
    ("apache/kafka", False): 3,
    ("pytorch/pytorch", False): 2,
    ("tensorflow/tensorflow", False): 1,
}
"""Each stream's part of a natural or held-out draw, by repository and whether it is of pull requests."""

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_LINK = re.compile(r"(https?://[^\s/]+)\S*")
_LONG_PATH = re.compile(r"\S{15,}(?=[/\\.][\w$-]{1,60}[/\\.]\w)")
_FENCE = re.compile(r"```|\{(?:code|noformat)")
_PASTED = re.compile(r"at [\w$.<>/]+ ?\(|File \"|\[|\d{2,4}[-/:]\d\d|#?\d+:? +0x")
_TELLING = re.compile(r"(?i)error|fail|exception|undefined|timeout|timed out|\d ?[mn]?s\b")


def excerpt(body: str, template: set[str], room: int) -> str:
    """The start of `body`, with little of what it pastes. It shares no code with the model's reading."""
    kept, fenced, pasted, telling = [], False, 0, 0
    for line in map(one_line, _HIDDEN.sub("", clean(body)).splitlines()):
        fences = len(_FENCE.findall(line))
        fenced ^= fences % 2 == 1
        if not line or (fences and len(line) < 16) or (line in template and not fenced):
            continue
        line = _LONG_PATH.sub("…", _LINK.sub(r"\1", line[:2_000]))
        if not (fenced or _PASTED.match(line)):
            kept.append(line)
            pasted = 0
        elif not pasted or (_TELLING.search(line) and telling < room // 200):
            kept.append(f"«{shorten(line, 130)}»")
            telling += pasted
            pasted = 1
    return shorten(" / ".join(kept), room)


def templates(rows: list[Row]) -> dict[str, set[str]]:
    """The lines of each tracker's templates, but for the name of a form's kind."""
    counts = Counter(
        (row["repo"], line) for row in rows for line in set(map(one_line, (row["body"] or "").splitlines()))
    )
    found = defaultdict(set)
    for (repo, line), count in counts.items():
        if count >= TEMPLATE_FROM and not re.search(r"(?i)flak|^(?:performance|build/install)$", line):
            found[repo].add(line)
    return found


def draw(rows: list[Row], count: int, stretch: int, chance: random.Random) -> Iterator[Row]:
    """Runs of `stretch` threads in a row, from every stream by its share."""
    for stream, share in SHARES.items():
        own = sorted((row for row in rows if (row["repo"], corpus.is_pull(row)) == stream), key=corpus.key)
        runs = [own[start : start + stretch] for start in range(0, len(own), stretch)]
        wanted = round(count * share / sum(SHARES.values()) / stretch)
        for run in chance.sample(runs, min(wanted, len(runs))):
            yield from run


def least_sure(rows: list[Row], count: int) -> list[Row]:
    """The threads whose scores are nearest to a half, a few of each title's pattern."""
    distances = [
        # On an app framework's tracker a failed build is nearly always a user's own, which is unsure.
        min(abs(v.score - 0.55) for v in verdicts[: 2 if row["repo"].startswith("xamarin/") else 3])
        for row, verdicts in zip(rows, shipped().judge([corpus.subject(row) for row in rows]), strict=True)
    ]
    alike: Counter[tuple[str, ...]] = Counter()
    chosen = []
    for _, row in sorted(zip(distances, rows, strict=True), key=lambda pair: pair[0]):
        words = [w.lower() for w in row["title"].split() if re.fullmatch(r"[A-Z]?[a-z]+:?|[A-Z]+:?", w)]
        pattern = (row["repo"], *(words[:5] or [row["title"]]))
        alike[pattern] += 1
        if alike[pattern] <= MAX_ALIKE:
            chosen.append(row)
    return chosen[:count]


def write(rows: Iterable[Row], template: dict[str, set[str]], sample: str, output: Path) -> None:
    """Write the batches and their index."""
    batches, index = [""], []
    for number, row in enumerate(rows, 1):
        where = row["repo"].split("/")[1] + " PR" * corpus.is_pull(row)
        text = excerpt(row["body"] or "", template[row["repo"]], EXCERPT[sample])
        if len(batches[-1]) > BATCH_CHARACTERS:
            batches.append("")
        batches[-1] += f"[{number}] {where}: {shorten(row['title'], 200)} || {text}\n"
        index.append({"id": number, "repo": row["repo"], "number": row["number"], "sample": sample})
    output.mkdir(parents=True, exist_ok=True)
    for number, batch in enumerate(batches, 1):
        (output / f"batch-{number:02}.txt").write_text(batch, encoding="utf-8")
    (output / "index.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in index), encoding="utf-8")


def main(data: Path, output: Path, sample: str, count: int) -> None:
    """Draw `count` threads as `sample`. A natural or held-out draw may take a thread that has an answer."""
    rows, answered = corpus.training_rows(data), corpus.answers()
    chance = random.Random(len(answered))
    if sample == corpus.CHOSEN:
        chosen = least_sure([row for row in rows if corpus.key(row) not in answered], count)
    else:
        chosen = list(draw(rows, count, STRETCH if sample == corpus.NATURAL else 1, chance))
    write(chance.sample(chosen, len(chosen)), templates(rows), sample, output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
