"""The words for one test or issue of a digest."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from app.digest.content import Breakage, Figures, Item, Pointer, Report, SlowerTest
from app.digest.phrases import Say, Span, Words, joined
from app.digest.weeks import Week
from app.evidence import names
from app.flakes.rules import causes
from app.text import clean, shorten
from app.times import Time

_MAX_GAPS, _LETTERS_PER_GAP = 2, 15
_MAX_FAILURES = 50
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_PACKAGES = re.compile(r"^(?:[a-z][a-z0-9_]*\.){2,}(?=[A-Z])")
_WITH_ERRORS = ("broken", "broken_on_release", "new", "returned", "untracked")
_ENDED = ("fixed", "ready_to_close")
# What a signature has in place of the numbers, paths and ids that differ from run to run.
_PLACEHOLDER = re.compile(r"<[a-z]{1,8}>")
# Not from the locale, which must not change a mail's language by halves.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_OUTCOMES = {
    "duplicate": Say.AS_DUPLICATE,
    "not-reproducible": Say.AS_NOT_REPRODUCIBLE,
    "not-planned": Say.AS_NOT_PLANNED,
    "moved": Say.AS_MOVED,
    "superseded": Say.AS_SUPERSEDED,
    "stale": Say.AS_STALE,
}


@dataclass(frozen=True)
class Row:
    name: Span
    test: str | None
    """The whole name of its test."""
    facts: Words
    url: str | None
    """The one link that the plain text has room for."""
    quote: str = ""
    """An error, or what someone wrote."""
    details: list[Words] = field(default_factory=list)
    """Lines for the page of the whole week."""
    stands_for: int = 1


def inert(text: str, limit: int = 200) -> str:
    """A stranger's text on one line, without the characters that steer a terminal or reverse a line."""
    return shorten(_CONTROL.sub("", clean(text)), limit)


def rows_of(key: str, items: Sequence[Item], week: Week, *, whole: bool) -> list[Row]:
    """Unless `whole`, tests that fail alike and have no issue share a row: they are one thing to look at."""

    def group_of(item: Item) -> Hashable | None:
        is_folded = item.cause and not (whole or item.issues) and key in (*_WITH_ERRORS, "worst")
        return (item.cause, item.breakage and item.breakage.branch) if is_folded else None

    return [
        replace(row, facts=joined([row.facts, Say.ALIKE(n=count - 1)], "; "), stands_for=count)
        if count > 1
        else row
        for item, count in causes.folded(items, group_of)
        for row in [row_of(key, item, week)]
    ]


def row_of(key: str, item: Item, week: Week) -> Row:
    first = next(iter((*item.issues, *filter(None, [item.via]), *item.seen_on)), Pointer(""))
    error = _error(item.error or "") if key in _WITH_ERRORS else ""
    return Row(
        _test(item.test, item.url or first.url) if item.test else _title(first),
        item.test,
        facts=joined([*_happening(key, item, week), *_whereabouts(key, item)], "; "),
        url=first.url or item.url,
        quote=inert(item.reason or "", 160) if key == "ready_to_close" and not item.via else error,
        details=list(_details(item, week)),
    )


def row_of_report(issue: Report, week: Week) -> Row:
    facts = [Say.OPENED(day=_day(issue.opened_at, week))] if week.holds(issue.opened_at) else []
    if issue.outcome == "fixed":
        fixed = Say.IS_FIXED if issue.certain else Say.IS_PROBABLY_FIXED
        facts.append(fixed(how=_how(issue.via)))
    elif issue.state == "closed":
        facts += [Say.CLOSED(day=_day(issue.closed_at, week))] if issue.closed_at else []
        facts += [why()] if (why := _OUTCOMES.get(issue.outcome or "")) and issue.certain else []
    return Row(_title(issue), None, joined([*facts, _issues([issue], with_states=False)], "; "), issue.url)


def row_of_slower(step: SlowerTest) -> Row:
    facts = Say.DURATIONS(before=f"{step.before:,.1f}", after=f"{step.after:,.1f}")
    return Row(_test(step.test, step.url), step.test, facts, step.url)


def _test(name: str, url: str | None = None) -> Span:
    """A test's name without its folders or packages, which are the same on every row."""
    path, separator, rest = inert(name, 1000).partition("::")
    if separator:
        short = path.rpartition("/")[2] + separator + rest
    elif file := names.parse(path or "-").file:
        short = path.replace(file, file.rpartition("/")[2], 1)
    else:
        short = _PACKAGES.sub("", path)
    return Span(shorten(short, 140), url, is_quoted=True)


def _title(issue: Pointer) -> Span:
    title = inert(issue.title or "", 120)
    return Span(title or Say.NO_TITLE()[0].text, issue.url, is_quoted=bool(title))


def _quoted(text: str) -> Words:
    return [Span(inert(text, 80), is_quoted=True)]


def _link(pointer: Pointer) -> Words:
    return [Span(inert(pointer.name), pointer.url, is_quoted=not pointer.url)]


def _error(signature: str) -> str:
    """A signature for people to read. One that is mostly gaps would tell them nothing."""
    words, gaps = _PLACEHOLDER.subn("...", inert(signature, 100))
    return words if gaps <= min(_MAX_GAPS, sum(map(str.isalpha, words)) // _LETTERS_PER_GAP) else ""


def _how(via: Pointer | None, day: str = "") -> Words:
    return (Say.VIA(change=_link(via)) if via else []) + (Say.ON_DAY(day=day) if day else [])


def _happening(key: str, item: Item, week: Week) -> Iterator[Words]:
    """Why a row is in its section."""
    now, day = item.this_week, _day(item.at, week)
    if item.breakage:
        yield from _breakage(item.breakage, week, is_over=key == "was_broken")
    elif key == "ready_to_close":
        yield (Say.IS_FIXED if item.certain else Say.MAY_BE_FIXED)(how=_how(item.via)) if item.via else []
    elif key == "fixed":
        yield (Say.IS_FIXED if item.certain else Say.IS_PROBABLY_FIXED)(how=_how(item.via))
    elif key == "disabled" and item.said:
        yield Say.SAID_DISABLED(when=_how(None, day), how=_how(item.via))
    elif key == "disabled":
        yield (Say.IS_DISABLED if item.certain else Say.IS_PROBABLY_DISABLED)(how=_how(item.via, day))
    elif key == "returned":
        yield (Say.WAS_PROBABLY_FIXED if item.via_inferred else Say.WAS_FIXED)(how=_how(item.via, day))
        if figures := _figures(now):
            yield figures if item.certain or item.via_inferred else Say.OLDER_CODE(figures=figures)
    elif key == "new":
        # That a new issue is one report goes without saying.
        yield _figures(now) if now.failures > bool(item.issues) or now.flaked else []
    else:
        yield _compared(now, item.last_week, week)


def _breakage(row: Breakage, week: Week, is_over: bool) -> Iterator[Words]:
    commit, since = _link(row.first_commit) if row.first_commit else [], _day(row.since, week)
    if commit and row.commits > 1:
        yield Say.COMMITS_IN_A_ROW(n=row.commits, commit=commit, day=since)
    elif commit:
        yield Say.ONE_COMMIT(commit=commit, day=since)
    if is_over or not commit or not week.holds(row.last):
        yield Say.LAST_FAILED(day=_day(row.last, week))
    yield Say.PASSED_SINCE() if row.passed_since else []
    yield Say.ON_BRANCH(branch=_quoted(row.branch)) if row.branch else []
    yield Say.IN_JOB(job=_quoted(row.job)) if row.job else []


def _compared(now: Figures, before: Figures, week: Week) -> Words:
    """A week in which CI did not run is not one without flakes, so nothing is said of it."""
    only_reports = not any(each.runs or each.flaked or each.failed or each.listed for each in (now, before))
    earlier = [Span(f"{before.reports:,}")] if only_reports else _figures(before)
    if not (figures := _figures(now)) or not earlier:
        return figures
    if week.days == 7:
        return Say.LAST_WEEK(figures=figures, before=earlier)
    return Say.DAYS_BEFORE(figures=figures, n=week.days, before=earlier)


def _figures(figures: Figures) -> Words:
    """Reports are only counted. A share needs CI's passing runs too, which logs alone do not give."""
    parts = []
    if figures.runs > figures.flaked:
        parts.append(Say.FLAKED_SHARE(flaked=figures.flaked, n=figures.runs))
    elif figures.flaked:
        parts.append(Say.FLAKED(n=figures.flaked))
    if figures.failed:
        parts.append(Say.FAILED(n=figures.failed))
    if figures.listed:
        parts.append(Say.LISTED(n=figures.listed))
    if figures.reports > figures.by_bots:
        parts += [Say.REPORTS(n=figures.reports), Say.BY_BOTS(n=figures.by_bots) if figures.by_bots else []]
    elif figures.reports:
        parts.append(Say.BOT_REPORTS(n=figures.reports))
    return joined(parts, ", ")


def _whereabouts(key: str, item: Item) -> Iterator[Words]:
    """Where it is written down."""
    tracked = [*item.issues, *map(Pointer, item.tickets)]
    if tracked:
        yield _issues(tracked, with_states=key not in _ENDED)
    elif key in ("broken", "new", "returned", "worst") and not item.is_on_open_issue:
        yield Say.NO_ISSUE()
    # Those of the week alone, since the figures beside them are the week's.
    threads = {each.thread.name: each.thread for each in item.failures if each.thread}
    elsewhere = [_link(threads[thread.name]) for thread in item.seen_on if thread.name in threads]
    if elsewhere and (key == "untracked" or not (tracked or item.via)):
        yield Say.SEEN_ON(threads=_listed(elsewhere))
    if item.other_tests:
        yield Say.OTHER_TESTS(n=len(item.other_tests))
    if item.guess:
        yield Say.GUESS()


def _issues(issues: Sequence[Pointer], *, with_states: bool) -> Words:
    names = [
        Say.IS_CLOSED(issue=_link(issue)) if with_states and issue.state == "closed" else _link(issue)
        for issue in issues
    ]
    # A bare number after "fixed via #23" could be anything. A ticket's key speaks for itself.
    if not issues[0].name.startswith("#"):
        return _listed(names)
    return (Say.ISSUES if len(issues) > 1 else Say.ISSUE)(issues=_listed(names))


def _listed(names: Sequence[Words], limit: int = 2) -> Words:
    more = Say.MORE(n=len(names) - limit) if len(names) > limit else []
    return joined([joined(names[:limit], ", "), more], " ")


def _details(item: Item, week: Week) -> Iterator[Words]:
    for other in item.other_tests:
        yield Say.SAME_ISSUE(test=[_test(other)])
    for failure in item.failures[:_MAX_FAILURES]:
        day = _day(failure.at, week)
        if failure.thread:
            title = _quoted(failure.thread.title or "")
            yield Say.REPORTED_ON(day=day, thread=joined([_link(failure.thread), title], " "))
        else:
            job = Say.IN_JOB(job=_quoted(failure.job)) if failure.job else []
            yield joined(
                [Say.FAILED_IN_CI(day=day), _link(failure.commit) if failure.commit else [], job], ", "
            )
    if len(item.failures) > _MAX_FAILURES:
        yield Say.MORE(n=len(item.failures) - _MAX_FAILURES)


def _day(at: Time | None, week: Week) -> str:
    return day_name(week.day_of(at), week.last_day.year) if at else ""


def day_name(day: date, obvious_year: int | None = None) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]}" + ("" if day.year == obvious_year else f" {day.year}")
