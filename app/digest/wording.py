"""The digest's headings, summary lines and cut to length, shared by the HTML and the plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.digest.content import SECTIONS, Digest, Item, Movement, Pointer
from app.digest.rows import Row, Span, day_name, inert, joined, linked, row_of, short_name
from app.digest.weeks import Week
from app.text import counted

MAX_ROWS = 16
"""Rows in all sections together, which is about two screens."""
_MAX_PER_SECTION = {"new": 8, "returned": 5, "worst": 5, "fixed": 5}
_MAX_REMINDERS = 3
_HEADINGS = {
    "new": "New",
    "returned": "Back after a fix",
    "worst": "Worst",
    "fixed": "Fixed",
    "untracked": "Failing with no open issue",
    "disabled": "Disabled and forgotten",
    "ready_to_close": "Ready to close",
}


@dataclass(frozen=True)
class Section:
    key: str
    heading: str
    total: int
    rows: list[Row]
    url: str | None


def subject(digest: Digest) -> str:
    """It holds no one's words but ours and the repository's name."""
    return f"[{inert(digest.repo)}] Flaky tests, {digest.week.name}: {headline(digest)}"


def headline(digest: Digest) -> str:
    """What changed among flaky tests, or else what the mail is about."""
    if digest.quiet:
        return "a quiet week"
    changes = {"new": digest.new, "returned": digest.returned, "fixed": digest.fixed}
    if counts := [f"{len(items)} {word}" for word, items in changes.items() if items]:
        return ", ".join(counts)
    others = {
        "slowdown": len(digest.slowdowns.opened) + len(digest.slower_tests),
        "build failure": len(digest.build_failures.opened),
    }
    flaky = f"none new, {len(digest.worst)} still failing" if digest.worst else "none new"
    besides = ", ".join(counted(number, noun) for noun, number in others.items() if number)
    return f"{flaky}; {besides}" if besides else flaky


def period(week: Week) -> str:
    first, last = week.first_day, week.last_day
    same_month = (first.year, first.month) == (last.year, last.month)
    return f"{first.day if same_month else day_name(first, last.year)} to {day_name(last)}"


def sections(digest: Digest) -> list[Section]:
    """The sections that have anything, cut so that the longest give way first."""
    items = {key: found for key in SECTIONS if (found := _without_repeats(digest, key))}
    limits = {key: _MAX_PER_SECTION.get(key, _MAX_REMINDERS) for key in items}
    shown = {key: min(len(found), limits[key]) for key, found in items.items()}
    while sum(shown.values()) > MAX_ROWS:
        shown[max(reversed(shown), key=lambda key: shown[key] / limits[key])] -= 1
    return [
        Section(
            key,
            _HEADINGS[key],
            len(found),
            [row_of(key, item, digest.week) for item in found[: shown[key]]],
            digest.url and (digest.url if key == "ready_to_close" else f"{digest.url}/tests"),
        )
        for key, found in items.items()
    ]


def _without_repeats(digest: Digest, key: str) -> Sequence[Item]:
    """A section, less the tests of which another says all that it would."""
    items: Sequence[Item] = getattr(digest, key)
    news = {item.test for item in (*digest.new, *digest.returned)}
    if key == "worst":
        elsewhere = news | {item.test for item in digest.untracked}
        return [item for item in items if item.test not in elsewhere or item.this_week.failures > 2]
    return [item for item in items if key != "untracked" or item.test not in news]


def movements(digest: Digest) -> list[list[Span]]:
    """A line on slowdowns, one on build failures, and any on what else has no section."""
    kinds = {"Slowdowns": digest.slowdowns, "Build failures": digest.build_failures}
    lines = {name: _movement(kind) for name, kind in kinds.items()}
    if digest.slower_tests:
        first, *others = digest.slower_tests
        step = f"{short_name(inert(first.test, 1000))}, from {first.before:,.1f} s to {first.after:,.1f} s"
        more = f", and {counted(len(others), 'other test')}" if others else ""
        lines = {"Slower in CI": [Span(step + more)], **lines}
    if digest.closed_unfixed:
        lines = {"Closed with no known fix": linked(digest.closed_unfixed), **lines}
    return [[Span(f"{name}: "), *spans, Span(".")] for name, spans in lines.items()]


def caveat(digest: Digest) -> str | None:
    """What the figures mean, where they could be taken for more than they are."""
    listed = [item for key in SECTIONS for item in getattr(digest, key)]
    if any(item.this_week.reports for item in listed):
        return "A report is an issue or comment that says a test failed. It is not a count of failed CI runs."
    return None


def _movement(kind: Movement) -> list[Span]:
    parts = [
        [Span(f"{len(found)} {word} ("), *linked(found), *_title_if_alone(found, word), Span(")")]
        for word, found in (("new", kind.opened), ("closed", kind.closed))
        if found
    ]
    return joined(parts, ", ") or [Span("none new")]


def _title_if_alone(found: Sequence[Pointer], word: str) -> list[Span]:
    title = found[0].title if word == "new" and len(found) == 1 else None
    return [Span(f": {inert(title, 80)}")] if title else []
