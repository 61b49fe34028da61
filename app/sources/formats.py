"""Tells the kinds of text apart by how they start, and hands each to its reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from app.sources import charsets, csv_rows, exports, failure_lists, limits, strays, streams
from app.sources.jira import csv_export, xml_export
from app.sources.mail import mbox, raw_mail
from app.sources.outcomes import Failed, Outcome, Results
from app.sources.pages import github_html, github_page, github_text, html_text, mail_archive, ponymail
from app.sources.reports import ReportError, kinds, read_text
from app.text import clean

HEAD_SIZE = 64 * 1024
"""How much of a text decides its kind."""

ACCEPTED = (
    "mail (mbox, Pipermail, .eml, Maildir), pages saved from Pony Mail, mail-archive.com or a GitHub issue "
    f"or pull request, GitHub exports in JSON, Jira's exports in JSON, CSV or XML, "
    f"lists of failures in CSV or JSON, and test reports in {kinds.FORMATS}; "
    "alone, in folders, or packed with gzip, zip or tar"
)

_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\[\s*(?:\]\s*)?$|\{\s*$)')
_JSON_LINE = re.compile(r'^\{".*"(?:title|body|summary|test)": ?"', re.MULTILINE)
_GIST = "Instantly share code, notes, and snippets"
_LOG = re.compile(
    r"^\W{0,2}(?:[0-9]{4}-[0-9]{2}-[0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}|\x1b\[[0-9;]{0,20}[mK]|^\$ |^\+ "
    r"|\b(?:INFO|DEBUG|WARN|WARNING|ERROR|FAIL|FAILED|FAILURE|PASS|PASSED|Traceback|error:)(?!\w)",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Text:
    """An unpacked file, as its reader is given it."""

    chunks: Iterator[bytes]
    origin: str
    repo: str | None

    def raw(self, what: str, limit: int | None = None) -> bytes:
        """All of the bytes, for a format that cannot be read in pieces."""
        pieces, size = [], 0
        for piece in streams.with_plain_line_ends(self.chunks):
            size += len(piece)
            if size > (limit or limits.MAX_MESSAGE_SIZE):
                raise limits.too_large(what, limit)
            pieces.append(piece)
        return b"".join(pieces)

    def whole(self, what: str, limit: int | None = None) -> str:
        """All of the text, cleaned."""
        return clean("".join(streams.decode(iter([self.raw(what, limit)]))))


Reader: TypeAlias = Callable[[Text], Iterable[Outcome]]


def read(
    chunks: Iterator[bytes], *, origin: str, repo: str | None, among: "list[Format] | None" = None
) -> Iterator[Outcome]:
    """Yield what an unpacked file holds. `among` limits the formats. Raises `Unreadable` if it breaks off."""
    start, chunks = streams.peek(streams.narrowed(chunks), HEAD_SIZE, b"")
    head = clean(charsets.text(start[:HEAD_SIZE]))
    text = Text(chunks, origin, repo)
    outcomes: Iterable[Outcome]
    if len(start) < HEAD_SIZE and not head.strip():
        text.raw("file")  # Raises if it only looks empty because it broke off.
        outcomes = [Failed(origin, limits.EMPTY, unrecognised=True)]
    else:
        outcomes = _reader_for(head, among or FORMATS)(text)
    for outcome in outcomes:
        if (
            isinstance(outcome, Failed)
            and outcome.unrecognised
            and (why := strays.spoilt_report(origin, head))
        ):
            yield Failed(origin, why, is_report=True)
        else:
            yield outcome


def _reader_for(head: str, formats: "list[Format]") -> Reader:
    for recognises, reader in formats:
        if recognises(head):
            return reader
    if _GIST in head or _LOG.search(head):
        what = "a gist" if _GIST in head else "a log"
        reason = f"this looks like {what}, not a thread; read it with `triagebox analyze`"
    else:
        reason = f"not a kind of file that can be imported. Accepted are {ACCEPTED}"
    return lambda text: [Failed(text.origin, reason, unrecognised=True)]


def _read_report(text: Text) -> Iterable[Outcome]:
    head, chunks = streams.peek(streams.decode(text.chunks), HEAD_SIZE, "")
    try:
        yield Results(text.origin, read_text(chunks, text.origin))
    except ReportError as error:
        reason = f"line {error.line}: {error.reason}"
        yield Failed(text.origin, reason, unrecognised=kinds.is_second_copy(head), is_report=True)


def _read_json(text: Text) -> Iterable[Outcome]:
    return exports.read(streams.as_text_file(streams.decode(text.chunks)), origin=text.origin, repo=text.repo)


def _read_mbox(text: Text) -> Iterable[Outcome]:
    return mbox.read_chunks(text.chunks, origin=text.origin, repo=text.repo)


def _read_jira_csv(text: Text) -> Iterable[Outcome]:
    return csv_export.read(text.whole("CSV", csv_rows.MAX_SIZE), origin=text.origin, repo=text.repo)


def _read_failure_csv(text: Text) -> Iterable[Outcome]:
    return failure_lists.read_csv(text.whole("CSV", csv_rows.MAX_SIZE), origin=text.origin)


def _read_jira_xml(text: Text) -> Iterable[Outcome]:
    return xml_export.read(streams.decode(text.chunks), origin=text.origin, repo=text.repo)


def _read_github_text(text: Text) -> Iterable[Outcome]:
    return github_page.events(github_text.parse(text.whole("page")), origin=text.origin, repo=text.repo)


def _read_html(text: Text) -> Iterable[Outcome]:
    root = html_text.parse(ponymail.escape_subjects(text.whole("page")))
    if page := github_html.parse(root):
        return github_page.events(page, origin=text.origin, repo=text.repo)
    shown = html_text.render(root)
    reader = _reader_for(shown[:HEAD_SIZE], [*_THREAD_PAGES, _SHOWN_MAIL])
    return reader(Text(iter([shown.encode()]), text.origin, text.repo))


Format: TypeAlias = tuple[Callable[[str], object], Reader]

_THREAD_PAGES: list[Format] = [
    (ponymail.recognises, lambda text: ponymail.read(text.whole("page"), origin=text.origin, repo=text.repo)),
    (github_text.recognises, _read_github_text),
]
_SHOWN_MAIL: Format = (
    mail_archive.recognises,
    lambda text: mail_archive.read(text.whole("page"), origin=text.origin, repo=text.repo),
)
REPORT: Format = (kinds.is_report, _read_report)
FORMATS: list[Format] = [
    (_JSON.match, _read_json),
    (xml_export.recognises, _read_jira_xml),
    REPORT,
    (mbox.starts, _read_mbox),
    (
        raw_mail.recognises,
        lambda text: raw_mail.read_tidied(text.raw("mail"), origin=text.origin, repo=text.repo),
    ),
    (html_text.recognises, _read_html),
    (csv_export.recognises, _read_jira_csv),
    (failure_lists.is_csv, _read_failure_csv),
    *_THREAD_PAGES,
    # What follows can stand anywhere in a text, and so could also be quoted on one of the pages above.
    (mbox.starts_later, _read_mbox),
    (_JSON_LINE.search, _read_json),
    _SHOWN_MAIL,
]
"""A test of a text's head, and the reader for it. The first row that matches wins."""
