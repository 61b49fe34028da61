"""Print issues for a blind reading of how they ended: their words and GitHub's facts, and nothing of ours.

Usage: python -m training.endings.draw_issues DATA_FOLDER PART

PART is `development` or `test`. An issue's part is fixed by a hash of its number.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from app.evaluation.endings import TRACKERS
from app.labels.rules.corpus import Row, read_rows

CLOSED_EACH, OPEN_EACH = 75, 50

_NUMBER = re.compile(
    r"(?:(?<![\w/])#|github\.com/(?:rust-lang/rust|bitcoin/bitcoin)/(?:issues|pull)/)(\d{3,6})\b"
)
_ANY_NUMBER = re.compile(r"#\d{2,6}\b|github\.com/[\w.-]+/[\w.-]+/(?:issues|pull)/\d")
_CODE = re.compile(r"```.*?(?:```|\Z)|<!--.*?-->", re.S)


def is_pull(row: Row) -> bool:
    return "/pull/" in row["html_url"]


def comments(row: Row) -> list[Row]:
    return [c for c in row.get("comment_regular_data") or row.get("comment_data") or [] if c.get("body")]


def login(user: Row | None) -> str:
    return (user or {}).get("login") or "ghost"


def merged_at(row: Row) -> str | None:
    return row.get("merged_at") or (row.get("pull_request") or {}).get("merged_at")


def closer_of(row: Row) -> str:
    closes = [event for event in row.get("event_data", []) if event["event"] == "closed"]
    return login(closes[-1].get("actor") if closes else row.get("closed_by"))


def seconds_apart(one: str, other: str) -> float:
    return abs((datetime.fromisoformat(one) - datetime.fromisoformat(other)).total_seconds())


class Tracker:
    """One set of conversations."""

    def __init__(self, data: Path, name: str) -> None:
        self.name = name
        self.rows = {row["number"]: {"body": ""} | row for row in read_rows(data / TRACKERS[name])}
        self.naming = defaultdict(list)
        for pull in filter(is_pull, self.rows.values()):
            for number in set(_NUMBER.findall(f"{pull['title']}\n{pull['body']}")):
                self.naming[int(number)].append(pull)

    def part(self, name: str) -> list[Row]:
        """The issues of one part: closed by hand and citing a number, or open."""
        issues = sorted((row for row in self.rows.values() if not is_pull(row)), key=self._lot)
        closed = [row for row in issues if self._is_closed_by_hand(row) and _cites_a_number(row)]
        still_open = [row for row in issues if row["state"] == "open"]
        return {
            "test": closed[:CLOSED_EACH] + still_open[:OPEN_EACH],
            "development": closed[CLOSED_EACH:] + still_open[OPEN_EACH:],
        }[name]

    def _lot(self, row: Row) -> bytes:
        return sha256(f"{self.name} {row['number']}".encode()).digest()

    def _is_closed_by_hand(self, row: Row) -> bool:
        """Not by a bot, a commit, or in the minute in which a pull request that names it was merged."""
        closes = [event for event in row.get("event_data", []) if event["event"] == "closed"]
        if row["state"] != "closed" or closer_of(row) == "bors" or (closes and closes[-1].get("commit_id")):
            return False
        merges = filter(None, map(merged_at, self.naming[row["number"]]))
        return not any(seconds_apart(at, row["closed_at"]) <= 60 for at in merges)

    def sheet(self, row: Row) -> Iterator[str]:
        """The lines to read."""
        labels = ", ".join(label["name"] for label in row["labels"])
        yield f"\n=== {self.name} {row['number']} [{row['state']}] {row['title']} (labels: {labels})"
        yield f"{row['created_at'][:16]} {login(row['user'])} opened: {_cut(row['body'], 500)}"
        said = comments(row)
        shown = [c for at, c in enumerate(said) if at >= len(said) - 9 or _ANY_NUMBER.search(c["body"])][-20:]
        lines = [(c["created_at"], f"{login(c['user'])}: {_cut(c['body'], 900)}") for c in shown]
        lines += [
            (e["created_at"], "** REOPENED") for e in row.get("event_data", []) if e["event"] == "reopened"
        ]
        if row["state"] == "closed":
            reason = " as not planned" if row.get("state_reason") == "not_planned" else ""
            lines.append((row["closed_at"], f"** CLOSED by {closer_of(row)}{reason}"))
        if len(shown) < len(said):
            yield f"({len(said) - len(shown)} earlier comments left out)"
        yield from (f"{at[:16]} {line}" for at, line in sorted(lines, key=lambda line: line[0]))
        cited = _NUMBER.findall(" ".join([row["body"] or "", *(c["body"] for c in shown)]))
        others = [self.rows[int(number)] for number in cited if int(number) in self.rows]
        for other in {o["number"]: o for o in [*others, *self.naming[row["number"]]]}.values():
            yield f"  fact: {_fact(other, row['number'])}"


def _cites_a_number(row: Row) -> bool:
    return any(_ANY_NUMBER.search(_CODE.sub("", each["body"] or "")) for each in [row, *comments(row)])


def _cut(text: str | None, length: int) -> str:
    words = " ".join(_CODE.sub(" [code] ", text or "").replace("\n>", "\n[quote]").split())
    return words if len(words) <= length else f"{words[: length // 2]} [...] {words[-length // 2 :]}"


def _fact(other: Row, number: int) -> str:
    if not is_pull(other):
        return f"#{other['number']} is an issue: {other['title']}"
    state = f"merged {at[:16]}" if (at := merged_at(other)) else f"{other['state']}, not merged"
    commit = f" as {other['merge_commit_sha'][:10]}" if at and other.get("merge_commit_sha") else ""
    naming = [line for line in (other["body"] or "").split("\n") if str(number) in line]
    says = f" | its description: {_cut(' '.join(naming), 300)}" if naming else ""
    return f"#{other['number']} is a pull request, {state}{commit}: {other['title']}{says}"


if __name__ == "__main__":
    for tracker in (Tracker(Path(sys.argv[1]), name) for name in TRACKERS):
        for issue in tracker.part(sys.argv[2]):
            print(*tracker.sheet(issue), sep="\n")
