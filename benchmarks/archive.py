"""A GitBox archive of any length, with the text and the shape of real conversations."""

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

# A list's server adds headers, and reading them is part of the baseline's work and of ours.
_HEADERS = """\
From issues-return-{serial}@example.apache.org {envelope}
Return-Path: <issues-return-{serial}@example.apache.org>
Delivered-To: mailing list issues@example.apache.org
Received: (qmail {serial} invoked by uid 500); {date}
Mailing-List: contact issues-help@example.apache.org; run by ezmlm
Precedence: bulk
List-Help: <mailto:issues-help@example.apache.org>
List-Unsubscribe: <mailto:issues-unsubscribe@example.apache.org>
List-Post: <mailto:issues@example.apache.org>
List-Id: <issues.example.apache.org>
Reply-To: dev@example.apache.org
Received: from gitbox.apache.org (HELO gitbox.apache.org) (192.0.2.1)
    by apache.org (qpsmtpd/0.29) with ESMTP; {date}
From: GitBox <git@apache.org>
To: issues@example.apache.org
Subject: [GitHub] [example] {actor} {action} #{number}: {title}
Message-ID: <{serial}.gitbox@gitbox.apache.org>
Date: {date}
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: 8bit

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


def write(data: Path, path: Path, mails: int) -> None:
    """Write an mbox. Past the end of the conversations they start again, as other threads of later years."""
    threads = conversations(data)
    happenings = (found for lap in count() for thread in threads for found in _happenings(thread, lap))
    with path.open("w", encoding="utf-8", errors="replace", newline="") as mbox:
        for serial, (fields, at, text) in enumerate(islice(happenings, mails)):
            moment = times.to_datetime(at)
            dates = {"date": format_datetime(moment), "envelope": f"{moment:%a %b %d %H:%M:%S %Y}"}
            mbox.write(_HEADERS.format(serial=serial, **dates, **fields))
            mbox.write("{actor} {action} #{number}:\nURL: {url}\n\n\n".format(**fields))
            mbox.write(indent(text or "", "   ", lambda _: True) + _FOOTER)


def _happenings(thread: dict[str, Any], lap: int) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    number, pull = thread["number"] + lap * 100_000, thread.get("pull_request")
    noun, url = ("pull request", "pull") if pull else ("issue", "issues")
    url = f"https://github.com/{REPO}/{url}/{number}"

    def mail(user: Any, action: str, at: str, text: str | None, anchor: str = "") -> Any:
        fields = {"actor": (user or {}).get("login", "ghost"), "action": f"{action} {noun}", "number": number}
        fields |= {"title": " ".join(thread["title"].split()), "url": url + anchor}
        return fields, f"{int(at[:4]) + 4 * lap}{at[4:]}", text

    yield mail(thread["user"], "opened a new", thread["created_at"], thread["body"])
    for comment in thread["comment_data"]:
        anchor = f"#issuecomment-{comment['id'] + lap * 10**10}"
        yield mail(comment["user"], "commented on", comment["created_at"], comment["body"], anchor)
    if thread["closed_at"]:
        yield mail(
            thread.get("closed_by"),
            "merged" if pull and pull["merged_at"] else "closed",
            thread["closed_at"],
            "",
        )


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
