"""Posts in Slack's markup. Strangers' words stand in code spans, so they format and notify nothing."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from app.digest import wording
from app.digest.content import Digest
from app.digest.phrases import Span
from app.digest.rows import inert
from app.flakes.shapes import TestEntry
from app.text import counted
from app.views import leads
from app.views import wording as words

Message: TypeAlias = dict[str, Any]

MAX_ROWS = 10
_SECTION, _BLOCKS = 3000, 50
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_ESCAPED = str.maketrans(_ENTITIES)
_INERT = str.maketrans(_ENTITIES | {"`": "'", "|": "¦", "@": "@\u200b"})


def of_digest(digest: Digest) -> Message:
    lines = [wording.period(digest.week)]
    for section in wording.sections(digest):
        lines.append(f"*{section.heading} ({section.total})*")
        for row in section.rows:
            error = [Span(" "), Span(row.quote, is_quoted=True)] if row.quote else []
            lines.append("• " + _marked([row.name, Span(": " * bool(row.facts)), *row.facts, *error]))
        lines += [_marked([section.more])] if section.more else []
    if digest.url:
        lines.append(_marked([Span("This week in full", digest.url)]))
    return _message(wording.subject(digest), lines)


def of_notices(
    repo: str, site: str | None, rows: Sequence[tuple[TestEntry, int]], counts: tuple[int, int], more: int
) -> Message:
    """Each row is a test, with how many it stands for. `counts` are of all broken and all returned ones."""
    told = [
        f"{counted(counts[0], 'test')} broke on the mainline" * bool(counts[0]),
        f"{counted(counts[1], 'fixed test')} returned" * bool(counts[1]),
    ]
    lines = [_row(test, site, _happened(test), alike) for test, alike in rows]
    return _message(f"[{inert(repo)}] {', '.join(filter(None, told))}", [*lines, *_more(more)])


def of_top_flakes(
    repo: str, site: str | None, rows: Sequence[tuple[TestEntry, int, int]], more: int
) -> Message:
    """Each row is a test, with how many it stands for and how often it failed."""
    lines = [_row(test, site, [Span(counted(count, "failure"))], alike) for test, alike, count in rows]
    return _message(f"[{inert(repo)}] Top flakes of the last 24 hours", [*lines, *_more(more)])


def as_text(message: Message) -> str:
    """Without its links, for a maintainer to see what would be posted."""
    marked = "\n".join(block["text"]["text"] for block in message["blocks"])
    return html.unescape(re.sub(r"<[^|>]*\|([^>]*)>", r"\1", marked))


def _happened(test: TestEntry) -> list[Span]:
    if row := test["breakage"]:
        url = test["onset"]["compare_url"] if test["onset"] else None
        job = [Span(" in "), Span(row["job"], is_quoted=True)] if row["job"] else []
        return [Span("fails every time"), *job, Span(" since "), Span(row["commit"][:7], url, is_quoted=True)]
    fix = words.target(test["fixed_by"], test["repo"]) if test["fixed_by"] else ""
    return [Span("has failed on code that has its fix" + f", {fix}" * bool(fix))]


def _row(test: TestEntry, site: str | None, what: list[Span], alike: int) -> str:
    page = site and f"{site}/test?{urlencode({'name': test['test']})}"
    spans = [Span(inert(words.test_parts(test["test"])[1], 140), page, is_quoted=True), Span(": "), *what]
    spans += [Span(f"; {leads.SYMPTOMS[test['symptom']]}")] if test["symptom"] else []
    spans += [Span(f"; with {counted(alike - 1, 'other test')} failing alike")] if alike > 1 else []
    for issue in [each for each in test["issue_details"] if each["state"] == "open"][-1:]:
        spans += [Span("; "), Span(words.short_name(issue), issue["url"])]
    for owner in test["owners"][:1]:
        spans += [Span("; ask "), Span(owner["name"].removeprefix("@"), is_quoted=True)]
    return "• " + _marked(spans)


def _more(count: int) -> list[str]:
    return [f"and {count:,} more"] * bool(count)


def _marked(spans: Iterable[Span]) -> str:
    """As many as one section has room for."""
    line = ""
    for span in spans:
        text = inert(span.text).translate(_INERT) if span.is_quoted else span.text.translate(_ESCAPED)
        text = f"`{text}`" if span.is_quoted and text else text
        if span.url and len(span.url) < _SECTION // 3:
            text = f"<{quote(span.url, safe=':/?#&=%+').translate(_ESCAPED)}|{text}>"
        if len(line) + len(text) >= _SECTION - len("• "):
            break
        line += text
    return line


def _message(subject: str, lines: Iterable[str]) -> Message:
    sections = [""]
    for line in lines:
        if len(sections[-1]) + len(line) >= _SECTION:
            sections.append("")
        sections[-1] += "\n" * bool(sections[-1]) + line
    head = {"type": "header", "text": {"type": "plain_text", "text": inert(subject, 150), "emoji": False}}
    # Without `verbatim`, Slack makes links and mentions of plain words.
    body = [
        {"type": "section", "text": {"type": "mrkdwn", "text": each, "verbatim": True}}
        for each in sections
        if each
    ]
    quiet = dict.fromkeys(("unfurl_links", "unfurl_media", "mrkdwn"), False)
    return {"text": subject.translate(_ESCAPED), "blocks": [head, *body][:_BLOCKS], **quiet}
