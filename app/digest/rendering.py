"""The digest as HTML for mail clients, as plain text for lists, and as Markdown."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from rich.cells import cell_len, chop_cells

from app.bot.rules.markdown import code
from app.digest import wording
from app.digest.content import Digest
from app.digest.links import anchor
from app.digest.phrases import Span, plain
from app.digest.rows import inert

COLUMNS = 72
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$]")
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


def html(digest: Digest, unsubscribe: str | None = None, *, whole: bool = False) -> str:
    """A whole document. Mail clients want its styles inline; it has no script and loads nothing.

    `whole` makes it the page that the mail links to: every row, each with its failures.
    """
    sections = wording.sections(digest, whole=whole)
    # A link leads to a test's first row.
    firsts = {row.test: row for section in reversed(sections) for row in reversed(section.rows) if row.test}
    anchors = {id(row): anchor(test) for test, row in firsts.items() if whole}
    return _template().render(
        digest=digest,
        wording=wording,
        sections=sections,
        foot=wording.foot(digest, unsubscribe, whole=whole),
        whole=whole,
        anchor=lambda row: anchors.get(id(row)),
    )


def text(digest: Digest, unsubscribe: str | None = None) -> str:
    """Lines of at most `COLUMNS` columns. Only a URL may be longer, since a broken one is useless."""
    return "\n".join(_lines(digest, unsubscribe)) + "\n"


def _lines(digest: Digest, unsubscribe: str | None) -> Iterator[str]:
    yield from _wrap(f"{inert(digest.repo)}, {wording.period(digest.week)}")
    yield from _wrap(": ".join(wording.headline(digest)))
    for section in wording.sections(digest):
        heading = f"{section.heading} ({section.total})"
        yield from ("", heading, "-" * len(heading))
        for row in section.rows:
            yield from _wrap(row.name.text, "* ", "  ")
            yield from _wrap(row.quote if not row.test else inert(row.quote, COLUMNS - 4), "    ", "    ")
            # A lone issue number would only repeat the end of the link below it.
            if not (row.url and len(row.facts) == 2 and row.facts[1].url == row.url):
                yield from _wrap(plain(row.facts), "    ", "    ")
            yield from [f"    {row.url}"] if row.url else []
        if section.more:
            yield f"  {section.more.text}"
    yield from ("", "-- ")
    for line in wording.foot(digest, unsubscribe):
        yield from (f"{line.text}:", line.url) if line.url else _wrap(line.text)


def markdown(digest: Digest) -> str:
    """For a discussion, a wiki or a job's summary. Strangers' words mention no one and embed nothing."""
    lines = [f"# {': '.join(wording.headline(digest))}", ""]
    lines.append(_marked([Span(f"{inert(digest.repo)}, {wording.period(digest.week)}")]))
    for section in wording.sections(digest):
        lines += ["", f"## {section.heading} ({section.total})", ""]
        for row in section.rows:
            parts = [_marked([row.name], is_code=bool(row.test)), row.quote and code(row.quote)]
            lines.append("- " + "  \n  ".join(filter(None, [*parts, _marked(row.facts)])))
        lines += [f"- {_marked([section.more])}"] if section.more else []
    lines += ["", "---", "", "  \n".join(_marked([line]) for line in wording.foot(digest))]
    return "\n".join(lines) + "\n"


def _marked(spans: Iterable[Span], *, is_code: bool = False) -> str:
    """GitHub makes no mention or link of what is inside a link or a code span."""

    def one(span: Span) -> str:
        if span.is_quoted and (is_code or not span.url):
            words = code(span.text)
        else:
            words = _MARKUP.sub(r"\\\g<0>", span.text).replace("@", "@\u200b" if span.is_quoted else "@")
        return f"[{words}]({quote(span.url, safe=':/?#&=%@')})" if span.url else words

    return "".join(map(one, spans))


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
