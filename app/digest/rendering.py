"""The digest as HTML for mail clients, and as plain text for lists."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from rich.cells import cell_len, chop_cells

from app.digest import wording
from app.digest.content import Digest
from app.digest.rows import Span, inert

COLUMNS = 72
_NAME_PARTS = re.compile(r"(?<=[./:#$])(?=[^./:#$])")


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("app.digest"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["name_parts"] = _NAME_PARTS.split
    return environment.get_template("digest.html")


def html(digest: Digest, unsubscribe: str | None = None) -> str:
    """A whole document. Mail clients want its styles inline; it has no script and loads nothing."""
    return _template().render(digest=digest, wording=wording, Span=Span, unsubscribe=unsubscribe)


def text(digest: Digest, unsubscribe: str | None = None) -> str:
    """Lines of at most `COLUMNS` columns. Only a URL may be longer, since a broken one is useless."""
    return "\n".join(_lines(digest, unsubscribe)) + "\n"


def _lines(digest: Digest, unsubscribe: str | None) -> Iterator[str]:
    yield from _wrap(f"Flaky tests in {inert(digest.repo)}")
    yield from _wrap(f"{wording.period(digest.week)}: {wording.headline(digest)}")
    for section in wording.sections(digest):
        heading = f"{section.heading} ({section.total})"
        yield from ("", heading, "-" * len(heading))
        for row in section.rows:
            yield from _wrap(row.name.text, "* ", "  ")
            if row.error:
                yield from _wrap(inert(row.error, COLUMNS - 4), "    ", "    ")
            # A lone issue number would only repeat the end of the link below it.
            if not (row.url and [span.url for span in row.facts if span.text != "issue "] == [row.url]):
                yield from _wrap(_plain(row.facts), "    ", "    ")
            yield from [f"    {row.url}"] if row.url else []
        if more := section.total - len(section.rows):
            yield f"  and {more} more"
    yield ""
    for line in wording.movements(digest):
        yield from _wrap(_plain(line), "", "  ")
    yield from ("", "-- ")
    yield from _wrap(wording.caveat(digest) or "")
    if digest.url:
        yield from ("Sent by Triagebox. Everything, in the dashboard:", digest.url)
    else:
        yield "Sent by Triagebox."
    yield from ("Unsubscribe:", unsubscribe) if unsubscribe else ()


def _plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def _wrap(words: str, first: str = "", later: str = "") -> Iterator[str]:
    """Wrap by columns rather than characters, and break a long test name where its parts meet."""
    room = COLUMNS - len(later)
    indent, line = first, ""
    for word in words.split():
        parts = [word] if cell_len(word) <= room else _NAME_PARTS.split(word)
        for index, piece in enumerate(piece for part in parts for piece in chop_cells(part, room)):
            longer = line + " " * (bool(line) and not index) + piece
            if cell_len(indent + longer) > COLUMNS:
                yield indent + line
                indent, longer = later, piece
            line = longer
    if line:
        yield indent + line
