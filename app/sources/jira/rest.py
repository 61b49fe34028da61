"""A ticket as Jira's REST API gives it: version 2 or 3, of Server, Data Center or Cloud."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field

from app.events import Repo, Source, Trust
from app.sources.jira import changes, tickets, wiki
from app.sources.jira.tickets import Ticket
from app.sources.json_fields import Body, Labels, Lenient, Line, Number, When
from app.sources.limits import Unreadable
from app.sources.outcomes import Outcome

FIELDS = (
    "summary,description,reporter,assignee,created,updated,resolutiondate,status,resolution,security,issuetype,"
    "priority,labels,components,versions,fixVersions,issuelinks,comment,worklog"
)
"""Those that are read."""
REMOTE_LINKS = "remoteLinks"
"""Jira gives these only on a request of their own. Its answer may be put beside `fields`, under this key."""


def _as_wiki(value: Any) -> Any:
    try:
        return wiki.of_document(value) if isinstance(value, dict) else value
    except Unreadable as error:
        raise ValueError(str(error)) from None


def _name(value: Any) -> Any:
    """Cloud gives a person no login."""
    return (value.get("name") or value.get("displayName") or "") if isinstance(value, dict) else value or ""


def _level(value: Any) -> Any:
    return _name(value) or ("restricted" if value else "")


def _at(*path: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


_Text = Annotated[Body, BeforeValidator(_as_wiki)]
_Name = Annotated[Line | None, BeforeValidator(_name)]
_Value = Annotated[Line, BeforeValidator(lambda value: value or "")]
_OrNone = BeforeValidator(lambda value: value or [])


class _Comment(Lenient):
    id: Number | None = None
    author: _Name = None
    login: Line | None = _at("author", "name")
    body: _Text = Field("", validation_alias=AliasChoices("body", "comment"))
    created: When = None
    updated: When = None
    visibility: Any = None
    is_for_customers: bool | None = Field(None, validation_alias="jsdPublic")

    def plain(self) -> tickets.Comment:
        is_restricted = bool(self.visibility) or self.is_for_customers is False
        return tickets.Comment(
            self.author or None,
            self.body,
            self.created,
            self.id,
            self.updated,
            is_restricted,
            bool(self.login),
        )


class _Link(Lenient):
    type: _Name = None
    outward: _Value = _at("outwardIssue", "key", default="")
    inward: _Value = _at("inwardIssue", "key", default="")


class _Fields(Lenient):
    summary: Line | None = None
    description: Annotated[Body | None, BeforeValidator(lambda value: _as_wiki(value or ""))] = None
    reporter: _Name = None
    assignee: _Name = None
    created: When = None
    updated: When = None
    resolutiondate: When = None
    status: _Name = None
    category: Line | None = _at("status", "statusCategory", "key")
    resolution: _Name = None
    security: Annotated[Line | None, BeforeValidator(_level)] = None
    issuetype: _Name = None
    priority: _Name = None
    labels: Labels = None
    components: Labels = None
    versions: Labels = None
    fix_versions: Labels = Field(None, validation_alias="fixVersions")
    issuelinks: list[_Link] | None = None
    comments: Annotated[list[_Comment], _OrNone] = _at("comment", "comments", default=[])
    work_logs: Annotated[list[_Comment], _OrNone] = _at("worklog", "worklogs", default=[])


class _Item(Lenient):
    field: _Value = ""
    old: _Value = Field("", validation_alias="fromString")
    new: _Value = Field("", validation_alias="toString")


class _Edit(Lenient):
    author: _Name = None
    created: When = None
    items: Annotated[list[_Item], _OrNone] = Field([])


class _RemoteLink(Lenient):
    url: _Value = _at("object", "url", default="")


class _Issue(Lenient):
    key: Line
    id: Line | None = None
    url: Line | None = Field(None, validation_alias="self")
    fields: _Fields
    edits: Annotated[list[_Edit], _OrNone] = _at("changelog", "histories", default=[])
    remote_links: list[_RemoteLink] | None = Field(None, validation_alias=REMOTE_LINKS)


def recognises(value: dict[str, Any]) -> bool:
    return "key" in value and isinstance(value.get("fields"), dict) and "title" not in value


def is_relayed(comment: dict[str, Any]) -> bool:
    """Whether GitBox wrote this comment or work log."""
    return _name(comment.get("author")) in tickets.RELAYS


def is_restricted(value: dict[str, Any]) -> bool:
    return Ticket(security=_level(value["fields"].get("security"))).is_restricted


def read(
    value: dict[str, Any],
    repo: Repo,
    *,
    origin: str,
    source: Source = "export",
    trust: Trust = Trust.IMPORTED,
    site: str | None = None,
) -> Iterator[Outcome]:
    """The events in one ticket. `site` replaces the address that it gives. Raises ValueError."""
    issue = _Issue.model_validate(value)
    place, ticket = tickets.where(issue.key, repo, source, trust, origin), _ticket(issue, site)
    yield from tickets.events(ticket, place)
    for edit in issue.edits:
        changed = {item.field.lower(): (item.old, item.new) for item in edit.items}
        if ticket.is_restricted:
            yield from changes.move(changed, place, None, edit.created)
        else:
            yield from changes.events(changed, place, edit.author or None, edit.created)


def _ticket(issue: _Issue, site: str | None) -> Ticket:
    fields = issue.fields
    links = [
        link
        for each in fields.issuelinks or ()
        for link in tickets.link(each.type or "", each.outward or each.inward, outward=bool(each.outward))
    ]
    return Ticket(
        id=issue.id,
        site=site or tickets.site_in(issue.url),
        title=fields.summary,
        body=fields.description,
        reporter=fields.reporter or None,
        assignee=fields.assignee,
        created=fields.created,
        updated=fields.updated,
        resolved=fields.resolutiondate,
        category=fields.category,
        status=fields.status,
        resolution=fields.resolution,
        security=fields.security,
        issue_type=fields.issuetype,
        priority=fields.priority,
        labels=fields.labels,
        components=fields.components,
        affects_versions=fields.versions,
        fix_versions=fields.fix_versions,
        links=None if fields.issuelinks is None else links,
        remote_links=None if issue.remote_links is None else [each.url for each in issue.remote_links],
        comments=[each.plain() for each in fields.comments],
        work_logs=[each.plain() for each in fields.work_logs],
    )
