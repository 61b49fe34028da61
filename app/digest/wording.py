"""The digest's subject, its sections and their cut to length, shared by every form of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.digest.content import SECTIONS, Digest, Item, Movement
from app.digest.phrases import Say, Span, Words, joined, plain
from app.digest.rows import Row, day_name, inert, row_of_report, row_of_slower, rows_of
from app.digest.weeks import Week

MAX_ROWS = 16
"""Rows in all sections together, which is about two screens. Each of the closing sections adds one."""
_MAX_PER_SECTION = {
    Say.BROKEN: 12,
    Say.WORST: 5,
    **dict.fromkeys((Say.DISABLED_UNTRACKED, Say.DISABLED_LONG, Say.READY, Say.PERHAPS_READY), 3),
}
"""Old reminders get little room."""
_MAX_OTHERS = 8


@dataclass(frozen=True)
class Section:
    key: str
    heading: str
    total: int
    rows: list[Row]
    more: Span | None
    """What stands for the rows that were cut."""


def subject(digest: Digest) -> str:
    """It holds no one's words but ours and the repository's name."""
    title, news = headline(digest)
    return f"[{inert(digest.repo)}] {title}, {digest.week.name}: {news}"


def headline(digest: Digest) -> tuple[str, str]:
    """What the mail is about, and its chief news. It never says that there is none of a kind."""
    on_release = digest.in_week(digest.broken_on_release)
    broken = _counts({Say.N_BROKEN: digest.broken, Say.N_BROKEN_ON_RELEASE: on_release})
    (returned, perhaps_returned), (fixed, probably_fixed) = map(
        _by_certainty, (digest.returned, digest.fixed)
    )
    changes = _counts(
        {
            Say.N_NEW: digest.new,
            Say.N_RETURNED: returned,
            Say.N_PERHAPS_RETURNED: perhaps_returned,
            Say.N_FIXED: fixed,
            Say.N_PROBABLY_FIXED: probably_fixed,
        }
    )
    are_flaky = all(item.flaky for item in (*digest.new, *digest.returned, *digest.fixed))
    if changes and are_flaky and not broken:
        return plain(Say.FLAKY_TESTS()), plain(changes)
    if changes:
        changes = (Say.OF_FLAKY_TESTS if are_flaky else Say.OF_FAILING_TESTS)(counts=changes)
    news = joined([broken, changes or _other_news(digest)], "; ") or _small_news(digest) or Say.QUIET()
    return plain(Say.TESTS_AND_BUILDS()), plain(news)


def _other_news(digest: Digest) -> Words:
    return _counts(
        {
            Say.N_WERE_BROKEN: digest.was_broken,
            Say.N_FAILING: [test for item in digest.worst for test in (item.test, *item.other_tests)],
            Say.N_SLOWER: digest.slower_tests,
            Say.N_SLOWDOWNS: digest.slowdowns.opened,
            Say.N_BUILD_FAILURES: digest.build_failures.opened,
        }
    )


def _small_news(digest: Digest) -> Words:
    disabled = digest.in_week(digest.disabled)
    return _counts(
        {
            Say.N_DISABLED: [test for item in disabled for test in (item.test, *item.other_tests)],
            Say.N_ISSUES_FIXED: list(digest.other_fixes),
            Say.N_READY: digest.in_week(digest.ready_to_close),
        }
    )


def _counts(things: Mapping[Say, Sequence[object]]) -> Words:
    return joined([say(n=len(found)) for say, found in things.items() if found], ", ")


def _by_certainty(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    return [item for item in items if item.certain], [item for item in items if not item.certain]


def period(week: Week) -> str:
    first, last = week.first_day, week.last_day
    if first == last:
        return day_name(last)
    same_month = (first.year, first.month) == (last.year, last.month)
    return plain(
        Say.PERIOD(first=first.day if same_month else day_name(first, last.year), last=day_name(last))
    )


def sections(digest: Digest, *, whole: bool = False) -> list[Section]:
    """The sections that have anything. Unless `whole`, they are cut so that the longest give way first."""
    found = {heading: (key, rows) for key, heading, rows in _sections(digest, whole) if rows}
    limits = {heading: _MAX_PER_SECTION.get(heading, _MAX_OTHERS) for heading in found}
    shown = {h: len(rows) if whole else min(len(rows), limits[h]) for h, (_, rows) in found.items()}
    room = MAX_ROWS + sum(key not in SECTIONS for key, _ in found.values())
    while not whole and sum(shown.values()) > room:
        longer = (heading for heading in reversed(shown) if shown[heading] > 1)
        shown[max(longer, key=lambda heading: shown[heading] / limits[heading])] -= 1
    return [
        Section(
            key,
            plain(heading()),
            sum(row.stands_for for row in rows),
            rows[: shown[heading]],
            Span(plain(Say.MORE(n=cut)), digest.url)
            if (cut := sum(row.stands_for for row in rows[shown[heading] :]))
            else None,
        )
        for heading, (key, rows) in found.items()
    ]


def _sections(digest: Digest, whole: bool) -> Iterator[tuple[str, Say, list[Row]]]:
    """What is unsure has a heading of its own, since a heading is a statement too."""
    week = digest.week
    returned, fixed, ready = map(_by_certainty, (digest.returned, digest.fixed, digest.ready_to_close))
    news = {item.test for item in (*digest.new, *digest.returned)}
    failing = (item for item in digest.untracked if item.this_week.failures and not item.is_on_open_issue)
    untracked = [item for item in failing if item.test not in news]
    told = news | {item.test for item in untracked}
    for key, heading, items in (
        ("broken", Say.BROKEN, digest.broken),
        ("broken_on_release", Say.BROKEN_ON_RELEASE, digest.broken_on_release),
        ("was_broken", Say.WAS_BROKEN, digest.was_broken),
        ("new", Say.NEW, digest.new),
        ("returned", Say.RETURNED, returned[0]),
        ("returned", Say.PERHAPS_RETURNED, returned[1]),
        ("worst", Say.WORST, [i for i in digest.worst if i.test not in told or i.this_week.failures > 2]),
        ("fixed", Say.FIXED, fixed[0]),
        ("fixed", Say.PROBABLY_FIXED, fixed[1]),
        ("untracked", Say.UNTRACKED, untracked),
        ("disabled", Say.DISABLED_UNTRACKED, [i for i in digest.disabled if not i.may_be_tracked]),
        ("disabled", Say.DISABLED_LONG, [i for i in digest.disabled if i.may_be_tracked]),
        ("ready_to_close", Say.READY, ready[0]),
        ("ready_to_close", Say.PERHAPS_READY, ready[1]),
    ):
        yield key, heading, rows_of(key, items, week, whole=whole)
    yield "slower_tests", Say.SLOWER, [row_of_slower(step) for step in digest.slower_tests]
    yield "slowdowns", Say.SLOWDOWNS, _movement(digest.slowdowns, week)
    yield "build_failures", Say.BUILD_FAILURES, _movement(digest.build_failures, week)
    yield "closed_unfixed", Say.CLOSED_UNFIXED, [row_of_report(each, week) for each in digest.closed_unfixed]


def _movement(kind: Movement, week: Week) -> list[Row]:
    """Each issue once, and those that are still open first."""
    issues = sorted(dict.fromkeys((*kind.opened, *kind.closed)), key=lambda issue: issue.state == "closed")
    return [row_of_report(issue, week) for issue in issues]


def foot(digest: Digest, unsubscribe: str | None = None, *, whole: bool = False) -> list[Span]:
    """The lines below the sections."""
    listed = (*digest.new, *digest.returned, *digest.worst)
    counts_reports = any(
        item.this_week.reports > (item in digest.new and bool(item.issues)) for item in listed
    )
    lines = Say.WHAT_A_REPORT_IS() if counts_reports else []
    if digest.parts:
        lines.append(Span(plain(Say.ONLY(parts=inert(", ".join(digest.parts), 300))), is_quoted=True))
    if whole:
        return lines
    lines += Say.SIGNATURE()
    if digest.url:
        lines.append(Span(plain(Say.WHOLE_WEEK()), digest.url))
    if unsubscribe:
        leaving = Say.WRITE_TO_LEAVE if unsubscribe.startswith("mailto:") else Say.UNSUBSCRIBE
        lines.append(Span(plain(leaving()), unsubscribe))
    return lines
