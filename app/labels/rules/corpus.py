"""The real threads that the shipped model learns from, and the two test sets that it is kept from."""

import csv
import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from app.config import BUILT_IN
from app.labels.rules.model import Subject

TEST_FILE = "labels/model-labelled.jsonl.gz"
ANSWERS_PATH = Path(__file__).with_name("model-labelled.tsv")
FOLDERS = ("labels", "duplicates", "conversations", "conversations-2021")

NATURAL = "natural"
"""Taken from a tracker as it came, whatever its score."""
CHOSEN = "chosen"
"""Picked as a likely case, a near miss or one that an earlier model was unsure of."""
HELD_OUT = "held-out"
"""Drawn at random, and only ever scored."""

Row = dict[str, Any]
Truth = dict[str, bool | None]
"""An answer for each label: None where the reader was unsure."""

_ANSWER = {"y": True, "n": False, "u": None}


class MissingData(ValueError):
    """The folder does not hold the data that the shipped model learns from."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What a language model made of one thread."""

    truth: Truth
    sample: str
    """How it was drawn: `NATURAL`, `CHOSEN` or `HELD_OUT`."""


def answers() -> dict[tuple[str, int], Answer]:
    """The model-labelled threads, by repository and number."""
    with ANSWERS_PATH.open(encoding="utf-8", newline="") as lines:
        return {
            (row["repo"], int(row["number"])): Answer(truth_of(row[name] for name in BUILT_IN), row["sample"])
            for row in csv.DictReader(lines, delimiter="\t")
        }


def truth_of(letters: Iterable[str]) -> Truth:
    """Answers written as `y`, `n` or `u`, in the order of the labels."""
    return {name: _ANSWER[letter] for name, letter in zip(BUILT_IN, letters, strict=True)}


def held_back_rows(data: Path) -> list[Row]:
    """The data folder's test set, which is for scoring alone."""
    if not (data / TEST_FILE).is_file():
        raise MissingData(f"{data} is not the data folder: it has no {TEST_FILE}")
    return read_rows(data / TEST_FILE)


def natural_draw(data: Path) -> list[Row]:
    """The second test set: issues and pull requests drawn at random, with their answers as `gold`."""
    return _held_out(_threads(data))


def training_rows(data: Path, folders: Sequence[str] = FOLDERS) -> list[Row]:
    """The threads of `folders`, without those of either test set.

    A test row is known by its title too, since one issue can have two numbers in two exports.
    """
    test, threads = held_back_rows(data), _threads(data, folders)
    test += _held_out(threads + _threads(data, [other for other in FOLDERS if other not in folders]))
    keys, titles = set(map(key, test)), set(map(_title, test))
    return [row for row in threads if key(row) not in keys and _title(row) not in titles]


def key(row: Row) -> tuple[str, int]:
    """What identifies a thread."""
    return row["repo"], row["number"]


def is_pull(row: Row) -> bool:
    """Whether a row is a pull request, as GitHub gives one among issues or by itself."""
    return bool(row.get("pull_request") or row.get("base"))


def subject(row: Row) -> Subject:
    """A thread's text."""
    return Subject(row["title"], row["body"] or "")


def read_rows(path: Path) -> list[Row]:
    """The rows of a gzipped JSON Lines file of the data folder."""
    with gzip.open(path) as lines:
        return [orjson.loads(line) for line in lines]


def _held_out(threads: Iterable[Row]) -> list[Row]:
    held_out = {thread: answer for thread, answer in answers().items() if answer.sample == HELD_OUT}
    return [row | {"gold": held_out[key(row)].truth} for row in threads if key(row) in held_out]


def _threads(data: Path, folders: Iterable[str] = FOLDERS) -> list[Row]:
    """Every thread of `folders` once. A file is named for its repository."""
    found: dict[tuple[str, int], Row] = {}
    for folder in folders:
        for path in sorted((data / folder).glob("*__*.jsonl.gz")):
            repo = path.name.removesuffix(".jsonl.gz").replace("__", "/")
            for row in read_rows(path):
                found.setdefault((repo, row["number"]), {"body": ""} | row | {"repo": repo})
    return list(found.values())


def _title(row: Row) -> str:
    return " ".join(row["title"].casefold().split())
