"""What the browser searches. It is a script, since a page from `file://` may not fetch anything."""

import json
import re
from collections.abc import Iterable
from typing import TypedDict

from app.flakes.shapes import TestHistory
from app.threads.shapes import Thread
from app.views import wording

_READ = 2_000
"""Characters of a description. Every reader who searches loads the whole index."""
_SEARCHED = 10 * _READ
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


class Entry(TypedDict):
    file: str
    name: str
    title: str
    note: str
    words: str


def of_thread(file: str, thread: Thread) -> Entry:
    labels = [label["name"] for label in thread["labels"]]
    texts = [
        thread["author"] or "",
        *thread["tracker_labels"],
        *thread["tests"],
        _HIDDEN.sub("", thread["body"][:_SEARCHED])[:_READ],
    ]
    title, note = thread["title"] or "Title unknown", " · ".join([*labels, thread["state"]])
    return Entry(file=file, name=wording.short_name(thread), title=title, note=note, words=_words(texts))


def of_test(file: str, test: TestHistory) -> Entry:
    texts = [*test["aliases"], test["file"] or "", *(each["signature"] for each in test["signatures"])]
    texts += [owner["name"] for owner in test["owners"]]
    note = test["status"].replace("-", " ")
    return Entry(file=file, name="Test", title=test["test"], note=note, words=_words(texts))


def script(entries: Iterable[Entry]) -> str:
    """Tests come first. One that has several pages is found once, at the first."""
    once: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        once.setdefault((entry["name"], entry["title"]), entry)
    ordered = sorted(once.values(), key=lambda entry: entry["name"] != "Test")
    return f"const SEARCH_INDEX = {json.dumps(ordered, separators=(',', ':'))};\n".replace("<", "\\u003c")


def _words(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(" ".join(texts).lower().split()))
