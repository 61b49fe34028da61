"""Jira's XML export: RSS, with an item for each ticket and its texts as HTML."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from app.events import Repo, Trust
from app.sources.jira import tickets, wiki
from app.sources.jira.tickets import Comment, Ticket
from app.sources.limits import Unreadable
from app.sources.mail import mime
from app.sources.outcomes import Failed, Outcome
from app.sources.reports.elements import well_formed
from app.text import one_line
from app.times import Time

# Nothing else may precede the root, so there is no document type, and no entity to expand.
_START = re.compile(r"(?>\s++|<\?xml[^>]*+>|<!--.*?-->)*+<rss[\s>]", re.S)
_OF_JIRA = re.compile(r"<key id=|<build-info>|XML representation of")
_RESTRICTIONS = ("level", "rolelevel", "grouplevel")
_NOBODY = "-1"


def recognises(head: str) -> bool:
    return bool(_START.match(head) and _OF_JIRA.search(head))


def read(chunks: Iterable[str], *, origin: str, repo: str | None) -> Iterator[Outcome]:
    if repo is None:
        yield Failed(origin, tickets.NEEDS_REPO)
        return
    try:
        for number, item in enumerate(_items(chunks), 1):
            where = f"{origin}, item {number}"
            try:
                place = tickets.where(_line(item, "key") or "", Repo(repo), "jira-xml", Trust.IMPORTED, where)
                yield from list(tickets.events(_ticket(item), place))
            except (ValueError, Unreadable) as error:
                yield Failed(where, str(error))
            item.clear()
    except ParseError as error:
        yield Failed(origin, f"the XML is cut off or damaged, and was read up to there: {error}")


def _items(chunks: Iterable[str]) -> Iterator[Element]:
    parser: XMLPullParser[Element] = XMLPullParser()
    is_begun = False
    for chunk in well_formed(chunks):
        parser.feed(chunk if is_begun else chunk.lstrip())
        is_begun = is_begun or bool(chunk.strip())
        yield from (e[-1] for e in parser.read_events() if isinstance(e[-1], Element) and e[-1].tag == "item")
    parser.close()


def _line(item: Element, tag: str) -> str | None:
    """None if the export leaves the field out, and empty for "Unresolved" and "Unassigned"."""
    if (found := item.find(tag)) is None:
        return None
    is_empty = _NOBODY in (found.get("id"), found.get("username"), found.get("accountid"))
    return "" if is_empty else one_line(found.get("username") or found.text or "")


def _time(written: str | None) -> Time | None:
    if written and (at := mime.parse_date(written)) is None:
        raise ValueError(f"{written[:40]!r} is not a time such as Thu, 29 Jun 2023 16:04:05 +0000")
    return at if written else None


def _ticket(item: Element) -> Ticket:
    def every(path: str) -> list[str]:
        return [one_line(each.text or "") for each in item.iterfind(path)]

    links = [
        link
        for kind in item.iterfind("issuelinks/issuelinktype")
        for side in ("outward", "inward")
        for key in kind.iterfind(f"{side}links/issuelink/issuekey")
        for link in tickets.link(
            _line(kind, "name") or "", one_line(key.text or ""), outward=side == "outward"
        )
    ]
    names = {each.get("accountid"): one_line(each.text or "") for each in item if each.get("accountid")}
    description, category = item.findtext("description"), item.find("statusCategory")
    return Ticket(
        id=next(key.get("id") for key in item.iterfind("key")),
        site=tickets.site_in(_line(item, "link")),
        title=_line(item, "summary") or re.sub(rf"^\[{tickets.KEY}\] ", "", _line(item, "title") or ""),
        body=None if description is None else wiki.of_html(description),
        reporter=_line(item, "reporter") or None,
        assignee=_line(item, "assignee"),
        created=_time(_line(item, "created")),
        updated=_time(_line(item, "updated")),
        resolved=_time(_line(item, "resolved")),
        category=None if category is None else category.get("key"),
        status=_line(item, "status"),
        resolution=_line(item, "resolution"),
        security=_line(item, "security"),
        issue_type=_line(item, "type"),
        priority=_line(item, "priority"),
        labels=None if item.find("labels") is None else every("labels/label"),
        # An export with all fields has no element for an empty list.
        components=every("component") or (None if description is None else []),
        affects_versions=every("version") or (None if description is None else []),
        fix_versions=every("fixVersion") or (None if description is None else []),
        links=links or (None if description is None else []),
        comments=[_comment(each, names) for each in item.iterfind("comments/comment")],
    )


def _comment(element: Element, names: dict[str | None, str]) -> Comment:
    number, author = element.get("id") or "", element.get("author")
    return Comment(
        one_line(names.get(author) or author or "") or None,
        wiki.of_html(element.text or ""),
        _time(element.get("created")),
        int(number) if re.fullmatch("[0-9]{1,18}", number) else None,
        is_restricted=any(map(element.get, _RESTRICTIONS)),
    )
