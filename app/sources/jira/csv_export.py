"""Jira's CSV export. A heading is repeated for each value, so cells are read by their place."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta, tzinfo
from typing import Any
from unicodedata import normalize

from app import times
from app.events import Commented, Event, Repo, Trust
from app.sources import csv_rows
from app.sources.csv_rows import Row
from app.sources.jira import dates, tickets
from app.sources.jira.dates import Dates
from app.sources.jira.tickets import Comment, Ticket
from app.sources.outcomes import Failed, Outcome
from app.text import one_line
from app.times import Time

_HEADER = csv_rows.header("summary|issue id", "(?:issue[ _]|work item )?key")
_ALIASES = {
    "key": "issue key",
    "work item key": "issue key",
    "work item id": "issue id",
    "work type": "issue type",
    "component/s": "components",
    "affects version/s": "affects versions",
    "fix version/s": "fix versions",
}
_LINK = re.compile(r"(in|out)ward (?:issue|work item) link \((.+)\)", re.I)
_TIMES = ("created", "updated", "resolved")
_PEOPLE = ("reporter", "assignee", "creator", "watchers")
_TIME_FIELDS = ("at", "created_at", "closed_at", "edited_at")


def recognises(head: str) -> bool:
    return csv_rows.start_of(head, _HEADER) is not None


def read(text: str, *, origin: str, repo: str | None) -> Iterator[Outcome]:
    """The events of an export with LF line ends. Its times count as UTC: see `in_zone`."""
    if repo is None:
        yield Failed(origin, tickets.NEEDS_REPO)
        return
    found = list(csv_rows.read(text, origin, _HEADER, _heading))
    rows = [each for each in found if not isinstance(each, Failed)]
    clock = Dates(cell for _, row in rows for name in _TIMES for cell in row.get(name, ()))
    # Cloud signs a comment with an account's id, and has the names of some in other columns.
    names = {
        account: name
        for _, row in rows
        for role in _PEOPLE
        for account, name in zip(row.get(f"{role} id", ()), row.get(role, ()), strict=False)
    }
    for where, row in rows:
        try:
            place = tickets.where(
                one_line(row["issue key"][0]), Repo(repo), "jira-csv", Trust.IMPORTED, where
            )
            ticket = _ticket(row, clock, names)
            yield from list(_marked(tickets.events(ticket, place), ticket.updated))
        except ValueError as error:
            yield Failed(where, str(error))
    yield from (each for each in found if isinstance(each, Failed))


def _heading(cell: str) -> str:
    # pandas numbers the headings that repeat.
    name = re.sub(r"\.\d+$", "", one_line(normalize("NFKC", cell[:200])))
    plain = name.lower().replace("_", " ")
    if _LINK.fullmatch(name):
        return name.title() if name.isupper() or name.islower() else name
    return _ALIASES.get(plain, plain)


def _ticket(row: Row, clock: Dates, names: dict[str, str]) -> Ticket:
    def line(heading: str) -> str | None:
        return one_line(row[heading][0]) if heading in row else None

    def every(heading: str) -> list[str] | None:
        return [one_line(cell) for cell in row[heading] if cell] if heading in row else None

    def time(heading: str) -> Time | None:
        try:
            return clock.read(line(heading) or "")
        except ValueError as error:
            raise ValueError(f"column `{heading.capitalize()}`: {error}") from None

    directions = [(found, heading) for heading in row if (found := _LINK.fullmatch(heading))]
    links = [
        link
        for found, heading in directions
        for key in every(heading) or ()
        for link in tickets.link(found[2], key, outward=found[1].lower() == "out")
    ]
    sites = (tickets.site_in(cell.rpartition(";")[2]) for cell in row.get("attachment", ()))
    resolution = line("resolution")
    return Ticket(
        id=(line("issue id") or "").removesuffix(".0"),
        site=next(filter(None, sites), None),
        title=line("summary"),
        body=row["description"][0] if "description" in row else None,
        reporter=line("reporter") or None,
        assignee=line("assignee"),
        created=time("created"),
        updated=time("updated"),
        resolved=time("resolved"),
        category=line("status category"),
        status=line("status"),
        resolution="" if resolution == "Unresolved" else resolution,
        security=line("security level"),
        issue_type=line("issue type"),
        priority=line("priority"),
        labels=every("labels"),
        components=every("components"),
        affects_versions=every("affects versions"),
        fix_versions=every("fix versions"),
        # An export has a column only for the links that occur in it, if it has all fields.
        links=links if directions or "comment" in row else None,
        comments=[
            _comment(cell.removesuffix(";;;"), clock, names) for cell in row.get("comment", ()) if cell
        ],
        work_logs=list(_work_logs(row, clock)),
    )


def _comment(cell: str, clock: Dates, names: dict[str, str]) -> Comment:
    """A cell is `DATE;LOGIN;TEXT`, unless someone has typed it."""
    parts = cell.split(";", 2)
    if len(parts) < 3 or not dates.is_one(parts[0]):
        return Comment(None, cell, None)
    author = one_line(names.get(parts[1], parts[1])) or None
    return Comment(author, parts[2].strip(), clock.read(parts[0]), has_login=parts[1] not in names)


def _work_logs(row: Row, clock: Dates) -> Iterator[Comment]:
    """A cell is `TEXT;DATE;LOGIN;SECONDS`."""
    for parts in (cell.rsplit(";", 3) for cell in row.get("log work", ())):
        if len(parts) == 4 and dates.is_one(parts[1]):
            yield Comment(parts[2], parts[0], clock.read(parts[1]))


def _marked(outcomes: Iterator[Outcome], updated: Time | None) -> Iterator[Outcome]:
    """Each event keeps the clock's time as its sender's id, and the zone as its page.

    With its place in its minute, that tells a comment again in a later export, or in another zone.
    """
    in_minute: Counter[Time | None] = Counter()
    for each in outcomes:
        if not isinstance(each, Event) or each.source != "jira-csv":
            yield each
        elif isinstance(each, Commented):
            in_minute[each.at] += 1
            yield replace(each, sender_id=each.at, page="UTC", position=in_minute[each.at], edited_at=updated)
        else:
            yield replace(each, sender_id=each.at, page="UTC")


def in_zone(outcome: Outcome, zone: tzinfo) -> Outcome:
    """`outcome`, if it is of an export whose times were shown in `zone`."""
    if not isinstance(outcome, Event) or outcome.source != "jira-csv":
        return outcome
    shown = {
        name: at for name in _TIME_FIELDS if (at := getattr(outcome, name, None)) and not times.is_day(at)
    }
    real: dict[str, Any] = {
        name: times.shifted(at, -(times.to_datetime(at).replace(tzinfo=zone).utcoffset() or timedelta()))
        for name, at in shown.items()
    }
    return replace(outcome, page=str(zone), **real)
