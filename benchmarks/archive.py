"""A GitBox archive of any length, in today's wording, with the text and the shape of real conversations.

Usage: python -m benchmarks.archive DATA MBOX MAILS [--pulls]

It has only the headers that a mail needs: more would cost the baseline more than they cost us.
"""

import sys
from collections.abc import Iterator
from email.utils import format_datetime
from itertools import count, islice
from pathlib import Path
from textwrap import indent
from typing import Any

from app import times
from app.labels.rules.corpus import read_rows

REPO = "apache/example"

_MAIL = """\
From git@apache.org {envelope}
From: "{actor} (via GitHub)" <git@apache.org>
To: issues@example.apache.org
Subject: {subject} [example]
Message-ID: <{serial}@gitbox.apache.org>
Date: {date}
Content-Type: text/plain; charset=utf-8

{actor} {action}
URL: {url}

"""
_FOOTER = """

--
This is an automated message from the Apache Git Service.
To respond to the message, please log on to GitHub and use the
URL above to go to the specific comment.

For queries about this service, please contact Infrastructure at:
users@infra.apache.org

"""


def conversations(data: Path) -> list[dict[str, Any]]:
    return read_rows(data / "conversations" / "rust-lang__rust.jsonl.gz")


def write(data: Path, path: Path, mails: int, *, pulls: bool = False) -> None:
    """Write an mbox. Past the end of the conversations they start again, as other threads of later years."""
    threads = [thread for thread in conversations(data) if pulls or "pull_request" not in thread]
    happenings = (found for lap in count() for thread in threads for found in _happenings(thread, lap))
    with path.open("w", encoding="utf-8", errors="replace", newline="") as mbox:
        for serial, (fields, at, text) in enumerate(islice(happenings, mails)):
            moment = times.to_datetime(at)
            dates = {"date": format_datetime(moment), "envelope": f"{moment:%a %b %d %H:%M:%S %Y}"}
            mbox.write(_MAIL.format(serial=serial, **dates, **fields))
            mbox.write(indent(text or "", "   ", lambda _: True) + _FOOTER)


def _happenings(thread: dict[str, Any], lap: int) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    number, pull = thread["number"] + lap * 100_000, thread.get("pull_request")
    noun, short, tag, path = (
        ("pull request", "PR", "PR", "pull") if pull else ("issue", "issue", "I", "issues")
    )
    url, title = f"https://github.com/{REPO}/{path}/{number}", " ".join(thread["title"].split())

    def mail(user: Any, action: str, at: str, text: str | None, anchor: str = "") -> Any:
        subject = f"{'' if action.startswith('opened') else 'Re: '}[{tag}] {title}"
        fields = {"actor": (user or {}).get("login", "ghost"), "action": action, "subject": subject}
        return fields | {"url": url + anchor}, f"{int(at[:4]) + 4 * lap}{at[4:]}", text

    yield mail(thread["user"], f"opened a new {noun}, #{number}:", thread["created_at"], thread["body"])
    for comment in thread["comment_data"]:
        action, anchor = f"commented on {short} #{number}:", f"#issuecomment-{comment['id'] + lap * 10**10}"
        yield mail(comment["user"], action, comment["created_at"], comment["body"], anchor)
    if thread["closed_at"]:
        ending = (
            f"merged PR #{number}:" if pull and pull["merged_at"] else f"closed {noun} #{number}: {title}"
        )
        yield mail(thread.get("closed_by"), ending, thread["closed_at"], "")


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), pulls="--pulls" in sys.argv)
