"""Put a week's digest together, as things stood at the week's end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from sqlalchemy import Connection, select

from app.config.parts import Part
from app.context import Context
from app.digest import items, past_issues, register_sections, rendering, stored_digests, weeks, wording
from app.digest.content import Digest, Item, Movement, Pointer, Report
from app.digest.links import Links
from app.digest.past_issues import Issue
from app.digest.selection import Selection
from app.digest.weeks import Week
from app.evidence.slowness import got_slower
from app.flakes import leads, register, stored_records
from app.flakes.register import Entry
from app.flakes.rules.records import TestRecord, Thread
from app.lifecycle.surroundings import Finding
from app.store import configs
from app.store.database import rows_in
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries
from app.times import Time

UrlOf: TypeAlias = Callable[[Week], str | None]
"""Gives the address of the page of a whole week."""

_FIX_IN_DOUBT = ("broken", "returned", "possibly-returned")
"""The issue of a test that has failed since its fix is not ready to close."""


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


def preview(
    context: Context,
    repository: Repository,
    name: str | None = None,
    url_of: UrlOf = lambda _: None,
    parts: Sequence[Part] = (),
) -> Preview:
    """The week called `name`, or the last that has ended. Raises ValueError for a bad or future week."""
    now = context.now()
    with context.store.read() as connection:
        schedule = configs.load(connection, repository.id).digest
        week = week_of(connection, repository, name or weeks.last_ended(now, schedule).name)
        if week.since > now:
            raise ValueError(f"{week.name} has not begun")
    url = url_of(week)
    with context.store.read() as connection:
        digest = build(connection, repository, week, url, now, parts)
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


def build(
    connection: Connection,
    repository: Repository,
    week: Week,
    url: str | None,
    at: Time,
    parts: Sequence[Part] = (),
) -> Digest:
    """The digest to be sent at `at`, without what is dismissed or snoozed then. `url` has it whole."""
    links = Links(repository, url, RepositoryIndex(connection))
    is_shelved = register_sections.shelved_at(connection, repository.id, at)
    entries = register.judged(connection, repository.id, week.last_moment)
    seem_open = {issue.id: issue for entry in entries for issue in entry.record.issues if issue.may_be_open}
    stood = past_issues.as_they_stood(connection, repository, week, also=seem_open)
    entries = register.restated(connection, repository.id, entries, _closed_then(seem_open, stood))
    inferred = _inferred(connection, entries, stood)
    known = leads.of(connection, repository.id, week.last_moment)
    wanted = Selection(connection, repository.id, known, parts)

    def is_left_out(record: TestRecord) -> bool:
        return is_shelved(record) or not wanted.has_test(record)

    tests = register_sections.sections(connection, links, week, entries, is_left_out, inferred, known)

    def issues_about(chosen: Iterable[Entry]) -> set[int]:
        return {issue.id for entry in chosen for issue in items.issues_of(entry.record)}

    shelved = issues_about(entry for entry in entries if is_shelved(entry.record))
    shelved -= issues_about(entry for entry in entries if not is_shelved(entry.record))
    of_wanted = issues_about(entry for entry in entries if parts and wanted.has_test(entry.record))
    issues = [issue for issue in stood if issue.labels and issue.thread_id not in shelved]
    issues = [issue for issue in issues if wanted.has_issue(issue) or issue.thread_id in of_wanted]

    # The register speaks for the issues that name a test. The others are listed by their titles.
    named = issues_about(filter(register_sections.belongs, entries))
    flaky = [issue for issue in issues if "flaky-test" in issue.labels]
    opened = [i for i in _opened(flaky, week) if i.thread_id not in named and not i.found.duplicate_of]
    ended = (item for key in ("broken", "fixed", "returned", "disabled") for item in tests[key])
    told = {pointer.name for item in ended for pointer in item.issues}
    reverted = issues_about(entry for entry in entries if entry.standing.revert and not entry.standing.fix)
    closed = [
        issue
        for issue in _closed(flaky, week)
        if _pointer(links, issue).name not in told
        if not (issue.thread_id in reverted and issue.found.outcome == "fixed")
    ]
    fixed = [issue for issue in closed if issue.found.outcome == "fixed"]
    failing = reverted | issues_about(entry for entry in entries if entry.standing.status in _FIX_IN_DOUBT)
    ready = [
        issue
        for issue in issues
        if issue.history.state == "open" and issue.thread_id not in failing
        if issue.found.ready and links.may_name(issue.found.ready.ref)
    ]
    ready.sort(key=lambda issue: issue.ready_at or "", reverse=True)
    performance = [issue for issue in issues if "performance" in issue.labels]
    return Digest(
        repository.name,
        week,
        url,
        broken=tests["broken"],
        broken_on_release=tests["broken_on_release"],
        was_broken=tests["was_broken"],
        new=(*tests["new"], *(Item(issues=(_pointer(links, issue),)) for issue in opened)),
        returned=tests["returned"],
        worst=tests["worst"],
        fixed=(*tests["fixed"], *(_concluded(links, issue, issue.found.closed_via) for issue in fixed)),
        untracked=tests["untracked"],
        disabled=tests["disabled"],
        ready_to_close=tuple(_concluded(links, issue, issue.found.ready) for issue in ready),
        closed_unfixed=tuple(_report(links, issue) for issue in closed if issue not in fixed),
        slowdowns=_movement(links, week, performance, _tells_of_slowdown),
        slower_tests=register_sections.slower(connection, links, week, is_left_out),
        build_failures=_movement(links, week, [issue for issue in issues if "build-failure" in issue.labels]),
        parts=tuple(map(str, parts)),
    )


def _inferred(connection: Connection, entries: Iterable[Entry], stood: Iterable[Issue]) -> set[int]:
    """The ids of the tests' issues whose closer is only inferred. A test's fix is no surer than that."""
    ids = {issue.id for entry in entries for issue in entry.record.issues if issue.via}
    stored = rows_in(connection, select(*summaries.c["thread_id", "closed_via"]), summaries.c.thread_id, ids)
    certainty = {thread_id: via and via["certainty"] for thread_id, via in stored}
    certainty |= {issue.thread_id: via.certainty for issue in stood if (via := issue.found.closed_via)}
    return {thread_id for thread_id, how in certainty.items() if how == "inferred"}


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
    return links.issue(issue.tracker, issue.history.number, issue.history.title, issue.history.state)


def _report(links: Links, issue: Issue) -> Report:
    ending, found = issue.history.ending, issue.found
    ground = found.duplicate_of if found.outcome == "duplicate" else found.closed_via
    return Report(
        **vars(_pointer(links, issue)),
        opened_at=issue.history.opened_at,
        closed_at=ending.at if ending else None,
        outcome=found.outcome,
        via=links.change(found.closed_via.ref) if found.closed_via else None,
        certain=ground is None or ground.certainty != "inferred",
    )


def _tells_of_slowdown(issue: Issue) -> bool:
    return got_slower(issue.history.title, issue.history.body)


def _movement(
    links: Links, week: Week, issues: list[Issue], counts: Callable[[Issue], bool] = lambda _: True
) -> Movement:
    return Movement(
        opened=tuple(_report(links, issue) for issue in _opened(issues, week) if counts(issue)),
        closed=tuple(_report(links, issue) for issue in _closed(issues, week) if counts(issue)),
    )


def _concluded(links: Links, issue: Issue, finding: Finding | None) -> Item:
    ending = issue.history.ending
    return Item(
        issues=(_pointer(links, issue),),
        via=links.change(finding.ref) if finding else None,
        certain=finding is None or finding.certainty != "inferred",
        via_inferred=bool(finding and finding.ref and finding.certainty == "inferred"),
        at=ending.at if ending else issue.ready_at,
        reason=finding.reason if finding and links.may_name(finding.ref) else None,
    )
