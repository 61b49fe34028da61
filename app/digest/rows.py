"""The words for one test or issue of a digest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from app.digest.content import Figures, Item, Pointer
from app.digest.weeks import Week
from app.text import clean, counted, shorten

_MAX_GAPS, _LETTERS_PER_GAP = 2, 15
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_PACKAGES = re.compile(r"^(?:[a-z][a-z0-9_]*\.){2,}(?=[A-Z])")
_WITH_ERRORS = ("new", "returned", "untracked")
# What a signature has in place of the numbers, paths and ids that differ from run to run.
_PLACEHOLDER = re.compile(r"<[a-z]{1,8}>")
# Not from the locale, which must not change a mail's language by halves.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Span:
    """Words, which may be a link."""

    text: str
    url: str | None = None


@dataclass(frozen=True)
class Row:
    name: Span
    is_test: bool
    facts: list[Span]
    """To be run together."""
    error: str
    url: str | None
    """The one link that the plain text has room for."""


def inert(text: str, limit: int = 200) -> str:
    """A stranger's text on one line, without the characters that steer a terminal or reverse a line."""
    return shorten(_CONTROL.sub("", clean(text)), limit)


def row_of(key: str, item: Item, week: Week) -> Row:
    first = next(iter((*item.issues, *filter(None, [item.via]), *item.seen_on)), Pointer(""))
    name = (
        Span(short_name(inert(item.test, 1000)), item.url or first.url)
        if item.test
        else Span(inert(first.title or "", 120) or "(no title)", first.url)
    )
    return Row(
        name,
        is_test=bool(item.test),
        facts=joined([*_happening(key, item, week), *_whereabouts(key, item)], "; "),
        error=_error(item.error or "") if key in _WITH_ERRORS else "",
        url=first.url or item.url,
    )


def short_name(test: str) -> str:
    """A test's name without its folders or packages, which are the same on every row."""
    path, separator, rest = test.partition("::")
    return shorten(path.rpartition("/")[2] + separator + rest if separator else _PACKAGES.sub("", test), 140)


def _error(signature: str) -> str:
    """A signature for people to read. One that is mostly gaps would tell them nothing."""
    words, gaps = _PLACEHOLDER.subn("...", inert(signature, 100))
    return words if gaps <= min(_MAX_GAPS, sum(map(str.isalpha, words)) // _LETTERS_PER_GAP) else ""


def _happening(key: str, item: Item, week: Week) -> Iterator[list[Span]]:
    """Why a row is in its section."""
    via = [Span(" via "), Span(item.via.name, item.via.url)] if item.via else []
    on = [Span(f" on {day_name(week.day_of(item.at), week.last_day.year)}")] if item.at else []
    now, before = item.this_week, item.last_week
    if key == "fixed" or (key == "ready_to_close" and via):
        yield [Span("fixed" if item.certain else "probably fixed"), *via]
    elif key == "ready_to_close":
        yield [Span(inert(item.reason or "", 120))]
    elif key == "disabled":
        yield [Span("disabled"), *via, *on]
    elif key == "returned":
        yield [Span("was fixed"), *via, *on]
        yield [Span(f"{_figures(now)} this week" + ("" if item.certain else ", perhaps of older code"))]
    elif key == "new":
        # That a new issue is one report goes without saying.
        if now.flaked or now.reports > bool(item.issues):
            yield [Span(_figures(now))]
    else:
        earlier = "last week" if week.days == 7 else f"the {week.days} days before"
        only_reports = now.reports and not (now.runs or now.flaked or before.runs or before.flaked)
        figure = f"{before.reports:,}" if only_reports else _figures(before) or "none"
        yield [Span(f"{_figures(now) or 'not seen'} ({earlier}: {figure})")]


def _whereabouts(key: str, item: Item) -> Iterator[list[Span]]:
    """Where it is written down."""
    tracked = linked([*item.issues, *map(Pointer, item.tickets)], 2)
    if tracked:
        # A bare number after "fixed via #23" could be anything. A ticket's key speaks for itself.
        if tracked[0].text.startswith("#"):
            tracked.insert(0, Span("issues " if len(tracked) > 1 else "issue "))
        yield [*tracked, Span(" (closed)")] if key == "untracked" else tracked
    elif key not in ("untracked", "fixed"):
        yield [Span("no issue")]
    if item.seen_on and (key == "untracked" or not (tracked or item.via)):
        yield [Span("seen on "), *linked(item.seen_on, 2)]
    if others := len(item.other_tests):
        yield [Span(f"with {counted(others, 'other test')}")]


def _figures(figures: Figures) -> str:
    """Reports are only counted. A share needs CI's passing runs too, which logs alone do not give."""
    parts = []
    if figures.runs > figures.flaked:
        parts.append(f"flaked in {figures.flaked:,} of {counted(figures.runs, 'run')}")
    elif figures.flaked:
        parts.append(f"flaked in {counted(figures.flaked, 'run')}")
    if figures.reports:
        parts.append(counted(figures.reports, "report"))
    return ", ".join(parts)


def linked(pointers: Sequence[Pointer], limit: int = 3) -> list[Span]:
    spans = joined([[Span(inert(found.name), found.url)] for found in pointers[:limit]], ", ")
    return spans + [Span(f" and {len(pointers) - limit} more")] * (len(pointers) > limit)


def joined(parts: Sequence[Sequence[Span]], between: str) -> list[Span]:
    return [span for part in parts for span in (Span(between), *part)][1:]


def day_name(day: date, obvious_year: int | None = None) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]}" + ("" if day.year == obvious_year else f" {day.year}")
