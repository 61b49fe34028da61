"""The issues that the shipped model may learn from: everything but the test set."""

import csv
import gzip
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from app.labels.rules.model import LABELS, Subject

TEST_FILE = "labels/model-labelled.jsonl.gz"
ANSWERS_PATH = Path(__file__).with_name("model-labelled.tsv")

Row = dict[str, Any]

_ANSWER = {"y": True, "n": False, "u": None}


class MissingData(ValueError):
    """The folder does not hold the data that the shipped model learns from."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What a language model made of one training issue."""

    truth: dict[str, bool | None]
    """None where it was unsure."""
    sample: str
    """Drawn at `random`, from a `broad` mix of likely cases and near misses, or as a `hard` case."""


def answers() -> dict[tuple[str, int], Answer]:
    """The model-labelled training issues, by repository and number."""
    with ANSWERS_PATH.open(encoding="utf-8", newline="") as lines:
        return {
            (row["repo"], int(row["number"])): Answer(
                {name: _ANSWER[row[name]] for name in LABELS}, row["sample"]
            )
            for row in csv.DictReader(lines, delimiter="\t")
        }


def held_back_rows(data: Path) -> list[Row]:
    """The test set, which is for scoring alone."""
    if not (data / TEST_FILE).is_file():
        raise MissingData(f"{data} is not the data folder: it has no {TEST_FILE}")
    return read_rows(data / TEST_FILE)


def training_rows(data: Path, folders: Iterable[str] = ("labels", "duplicates")) -> list[Row]:
    """The rows of `folders`, each issue once, without those of the test set.

    A test row is known by its title too, since one issue can have two numbers in two exports.
    """
    test = held_back_rows(data)
    seen = set(map(key, test))
    test_titles = set(map(_title, test))
    rows = []
    for folder in folders:
        for path in sorted((data / folder).glob("*__*.jsonl.gz")):
            for row in read_rows(path):
                if key(row) not in seen and _title(row) not in test_titles:
                    seen.add(key(row))
                    rows.append(row)
    return rows


def key(row: Row) -> tuple[str, int]:
    """What identifies an issue."""
    return row["repo"], row["number"]


def subject(row: Row) -> Subject:
    """An issue's text."""
    return Subject(row["title"], row["body"] or "")


def read_rows(path: Path) -> list[Row]:
    """The rows of a gzipped JSON Lines file of the data folder."""
    with gzip.open(path) as lines:
        return [orjson.loads(line) for line in lines]


def _title(row: Row) -> str:
    return " ".join(row["title"].casefold().split())
