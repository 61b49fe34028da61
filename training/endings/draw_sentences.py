"""Print the sentences that the statement model learns from, less those that are labelled already.

Usage: python -m training.endings.draw_sentences DATA_FOLDER

No sentence comes from an issue of the test part.
"""

import re
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from app.evaluation.endings import TRACKERS
from app.events import GITHUB_HOST
from app.labels.rules.corpus import Row
from app.lifecycle.people import is_bot
from app.lifecycle.sentences import MARK, Sentence, sentences
from training.endings.draw_issues import Tracker, comments, is_pull, login, merged_at

ANSWERS = Path(__file__).with_name("sentences.tsv")
_TELLING = re.compile(r"\b(?:clos|fix|resolv|solv|still|again|repro|dup|stale|nope|open|revert|disabl)")
_ENDS = 3
"""Of a closing comment, so many sentences are read at each end."""


def key(sentence: Sentence) -> str:
    """What stands for a sentence in `ANSWERS`, which holds no text."""
    return sha256(f"{len(sentence.references)} {sentence.quote}".encode()).hexdigest()[:12]


def drawn(data: Path) -> dict[str, Sentence]:
    """By `key`: closing words, and the sentences of issues that name something or use a telling word."""
    found = {}
    for tracker in (Tracker(data, name) for name in TRACKERS):
        held_out = {row["number"] for row in tracker.part("test")}
        for number, row in tracker.rows.items():
            if number not in held_out and not merged_at(row):
                found |= {key(each): each for each in _of_thread(row) if len(each.references) <= 4}
    return found


def _of_thread(row: Row) -> Iterator[Sentence]:
    said = [comment for comment in comments(row) if not is_bot(login(comment["user"]))]
    before = [comment for comment in said if comment["created_at"] <= (row.get("closed_at") or "9")]
    by_hand = row.get("closed_by") is None or not is_bot(login(row["closed_by"]))
    last = before[-1 if is_pull(row) or not by_hand else -2 :] + said[len(before) :][:1]
    for comment in said:
        whole = list(sentences(comment["body"].replace("\r\n", "\n"), GITHUB_HOST, row["number"]))
        if comment in last:
            yield from whole[:_ENDS] + whole[-_ENDS:]
        if not is_pull(row):
            yield from (each for each in whole if each.references or _TELLING.search(each.text))


def shown(sentence: Sentence) -> str:
    """The sentence, with each reference as its number in the sentence and its kind."""
    words = sentence.text[:320]
    for place, reference in enumerate(sentence.references, 1):
        kind = "commit" if reference.ref.commit else reference.kind or "#"
        words = words.replace(MARK, f"<{place}:{kind}>", 1)
    return words


if __name__ == "__main__":
    done = {line.split("\t")[0] for line in ANSWERS.read_text().splitlines()} if ANSWERS.exists() else set()
    for name, each in sorted(drawn(Path(sys.argv[1])).items()):
        if name not in done:
            print(name, shown(each), sep="\t")
