"""Put a week's digest together, as things stood at the week's end."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from app.context import Context
from app.digest import past_issues, register_sections, rendering, stored_digests, weeks, wording
from app.digest.content import Digest, Item, Movement, Pointer
from app.digest.links import Links
from app.digest.past_issues import Issue
from app.digest.weeks import Week
from app.flakes import register, stored_records
from app.flakes.rules.records import Thread
from app.lifecycle.surroundings import Finding
from app.store import configs
from app.store.repositories import Repository, RepositoryIndex


@dataclass(frozen=True)
class Preview:
    """A week's digest in every form, for the dashboard. It names no recipient."""

    digest: Digest
    subject: str
    html: str
    """A whole document with inline styles and no script: show it in a sandboxed frame."""
    text: str
    previous_week: str
    next_week: str | None
    """None if that week has not begun."""
    last_active_week: str | None
    """The last week of which anything is known, which is where to send someone who finds this one quiet."""


def preview(context: Context, repository: Repository, name: str | None = None) -> Preview:
    """The week called `name`, or the last that has ended. Raises ValueError for a bad or future week."""
    now = context.now()
    with context.store.read() as connection:
        schedule = configs.load(connection, repository.id).digest
        week = week_of(connection, repository, name or weeks.last_ended(now, schedule).name)
        if week.since > now:
            raise ValueError(f"{week.name} has not begun")
        digest = build(connection, repository, week, context.settings.base_url)
        end = stored_records.end_of_record(connection, repository.id)
    following = weeks.shifted(week, 1, schedule)
    return Preview(
        digest,
        wording.subject(digest),
        rendering.html(digest),
        rendering.text(digest),
        previous_week=weeks.shifted(week, -1, schedule).name,
        next_week=following.name if following.since <= now else None,
        last_active_week=weeks.holding(min(end, now), schedule).name if end and end > "1990" else None,
    )


def week_of(connection: Connection, repository: Repository, name: str) -> Week:
    """The week called `name`. One that was sent keeps the days that it covered. Raises ValueError."""
    week = weeks.named(name, configs.load(connection, repository.id).digest)
    sent = stored_digests.find(connection, repository.id, week.name)
    return replace(week, since=sent.since, until=sent.until) if sent else week


def build(connection: Connection, repository: Repository, week: Week, base_url: str | None) -> Digest:
    links = Links(repository, base_url, RepositoryIndex(connection))
    entries = register.ranked(connection, repository.id, week.last_moment)
    seem_open = {issue.id: issue for entry in entries for issue in entry.record.issues if issue.is_open}
    stood = past_issues.as_they_stood(connection, repository, week, also=seem_open)
    entries = register.restated(connection, repository.id, entries, _closed_then(seem_open, stood))
    tests = register_sections.sections(connection, links, week, entries)
    issues = [issue for issue in stood if issue.labels]

    # The register speaks for the issues that name a test. The others are listed by their titles.
    flaky_tests = filter(register_sections.belongs, entries)
    named = {issue.id for entry in flaky_tests for issue in register_sections.issues_of(entry.record)}
    flaky = [issue for issue in issues if "flaky-test" in issue.labels]
    opened = [i for i in _opened(flaky, week) if i.thread_id not in named and not i.found.duplicate_of]
    ended = (*tests["fixed"], *tests["returned"], *tests["disabled"])
    told = {pointer.name for item in ended for pointer in item.issues}
    closed = [issue for issue in _closed(flaky, week) if _pointer(links, issue).name not in told]
    fixed = [issue for issue in closed if issue.found.outcome == "fixed"]
    closers = {_pointer(links, issue).name: issue.found.closed_via for issue in flaky}
    ready = [issue for issue in issues if issue.found.ready and links.may_name(issue.found.ready.ref)]
    ready.sort(key=lambda issue: issue.ready_at or "", reverse=True)
    return Digest(
        repository.name,
        week,
        links.page(),
        new=(*tests["new"], *(Item(issues=(_pointer(links, issue),)) for issue in opened)),
        returned=tests["returned"],
        worst=tests["worst"],
        fixed=(
            *(_hedged(links, item, [closers.get(p.name) for p in item.issues]) for item in tests["fixed"]),
            *(_concluded(links, issue, issue.found.closed_via) for issue in fixed),
        ),
        untracked=tests["untracked"],
        disabled=tests["disabled"],
        ready_to_close=tuple(_concluded(links, issue, issue.found.ready) for issue in ready),
        closed_unfixed=tuple(_pointer(links, issue) for issue in closed if issue not in fixed),
        slowdowns=_movement(links, week, [issue for issue in issues if "performance" in issue.labels]),
        slower_tests=register_sections.slower(connection, repository, week),
        build_failures=_movement(links, week, [issue for issue in issues if "build-failure" in issue.labels]),
    )


def _closed_then(seem_open: Mapping[int, Thread], stood: Iterable[Issue]) -> dict[int, Thread]:
    """The register knows only an issue's last close. These were closed at the time, and reopened later."""
    return {
        issue.thread_id: replace(
            seem_open[issue.thread_id],
            state="closed",
            closed_at=ending.at,
            outcome=issue.found.outcome,
            via=issue.found.closed_via.ref if issue.found.closed_via else None,
        )
        for issue in stood
        if issue.thread_id in seem_open and (ending := issue.history.ending) and ending.at
    }


def _opened(issues: Iterable[Issue], week: Week) -> list[Issue]:
    return [issue for issue in issues if week.holds(issue.history.opened_at)]


def _closed(issues: Iterable[Issue], week: Week) -> list[Issue]:
    return [issue for issue in issues if issue.history.ending and week.holds(issue.history.ending.at)]


def _pointer(links: Links, issue: Issue) -> Pointer:
    return links.issue(issue.tracker, issue.history.number, issue.history.title)


def _movement(links: Links, week: Week, issues: list[Issue]) -> Movement:
    return Movement(
        opened=tuple(_pointer(links, issue) for issue in _opened(issues, week)),
        closed=tuple(_pointer(links, issue) for issue in _closed(issues, week)),
    )


def _concluded(links: Links, issue: Issue, finding: Finding | None) -> Item:
    ending = issue.history.ending
    return Item(
        issues=(_pointer(links, issue),),
        via=links.change(finding.ref) if finding else None,
        certain=finding is None or finding.certainty != "inferred",
        at=ending.at if ending else issue.ready_at,
        reason=finding.reason if finding and links.may_name(finding.ref) else None,
    )


def _hedged(links: Links, item: Item, closers: Iterable[Finding | None]) -> Item:
    """A test's fix is no surer than the close of the issue that tells of it."""
    same = [found for found in closers if found and found.ref and links.change(found.ref) == item.via]
    return replace(item, certain=not same or any(found.certainty != "inferred" for found in same))
