"""The requests to Jira, for Server or Data Center and for Cloud."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

from app import tasks
from app.redaction import redact
from app.settings import Settings
from app.sources.jira import rest
from app.text import clean, shorten

if TYPE_CHECKING:
    from requests import Response

Object: TypeAlias = dict[str, Any]
Cursor: TypeAlias = int | str | None
"""Where a listing goes on: an offset on Server, and a token on Cloud. None is its start."""

_TIMEOUT = 60
_WHOLE, _BRIEF, _PARTS = 50, 1000, 100
"""The page sizes that are asked for. Jira gives fewer if it likes, and does not say so."""
_USUAL_WAIT, _LONGEST_WAIT = 120, 6 * 3600
"""Seconds. The ASF's limit sends no Retry-After, and usually ends within two minutes."""


class Refused(tasks.Failed):
    """Jira itself says no, and not a proxy before it."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(f"Jira answered {status}: {words}")
        self.status = status


@dataclass(frozen=True)
class Page:
    tickets: list[Object]
    token: str | None
    is_last: bool


class Client:
    """Each method raises `tasks.Failed`, or `tasks.Postponed` for a rate limit."""

    def __init__(self, settings: Settings, clock: Callable[[], datetime], *, with_token: bool) -> None:
        from jira import JIRA

        self._clock, self._with_token = clock, with_token
        token = settings.jira_token.get_secret_value().strip() if with_token and settings.jira_token else None
        user = settings.jira_user
        with self._asking():
            # A worker must not sleep through a rate limit, so the library tries nothing twice.
            self._jira = JIRA(
                settings.jira_url,
                basic_auth=(user, token) if user and token else None,
                token_auth=None if user else token,
                max_retries=0,
                timeout=_TIMEOUT,
                logging=False,
            )
        if not token:
            # Else `requests` would sign in with whatever a .netrc has.
            self._jira._session.auth = lambda request: request
        self.is_cloud = self._jira.deploymentType == "Cloud"

    def shows(self, project: str) -> bool:
        """Cloud's search finds nothing, and no fault, in a project that it hides."""
        with self._asking():
            if self._with_token:
                # To Cloud a wrong token is no token.
                self._jira.myself()
        return self._unless_hidden(lambda: self._jira.project(project).raw) is not None

    def page(self, jql: str, cursor: Cursor, *, whole: bool) -> Page:
        """Part of a search. Unless `whole`, a ticket has only its time of update and its security level."""
        fields, size = (rest.FIELDS, _WHOLE) if whole else ("updated,security", _BRIEF)
        asked: Object = {"fields": fields, "maxResults": size, "expand": "changelog" if whole else None}
        with self._asking():
            if self.is_cloud:
                found = self._jira.enhanced_search_issues(jql, cursor, json_result=True, **asked)
                return Page(found["issues"], found.get("nextPageToken"), not found.get("nextPageToken"))
            start = int(cursor or 0)
            found = self._jira.search_issues(jql, start, json_result=True, **asked)
            if not found["issues"] and start < found["total"]:
                raise tasks.Failed("Jira counts tickets that it does not list")
            return Page(found["issues"], None, start + len(found["issues"]) >= found["total"])

    def ticket(self, key: str) -> Object | None:
        """None if it is deleted or restricted, which look alike. One that has moved has its new key."""
        return self._unless_hidden(lambda: self._jira.issue(key, rest.FIELDS, "changelog").raw)

    def is_unrestricted(self, key: str) -> bool:
        found = self._unless_hidden(lambda: self._jira.issue(key, "updated,security").raw)
        return found is not None and not rest.is_restricted(found)

    def complete(self, ticket: Object) -> None:
        """Add what Jira cuts short or leaves out."""
        key, fields, changelog = ticket["key"], ticket["fields"], ticket.get("changelog")
        with self._asking():
            self._fill(fields.get("comment"), "comments", f"issue/{key}/comment", "comments")
            if self.is_cloud:
                self._fill(changelog, "histories", f"issue/{key}/changelog", "values")
            if any(rest.is_relayed(log) for log in (fields.get("worklog") or {}).get("worklogs", ())):
                self._fill(fields["worklog"], "worklogs", f"issue/{key}/worklog", "worklogs")
            items = (
                item for edit in (changelog or {}).get("histories", ()) for item in edit.get("items") or ()
            )
            may_link = fields.get("resolution") or any(
                str(i.get("field")).startswith("Remote") for i in items
            )
        if may_link:
            # Refused where linking is switched off.
            found = self._unless_hidden(
                lambda: {rest.REMOTE_LINKS: [e.raw for e in self._jira.remote_links(key)]}
            )
            ticket.update(found or {})

    def _fill(self, embedded: Object | None, name: str, path: str, listed_as: str) -> None:
        """The library has no call for a changelog, and its others drop the `total`."""
        if not embedded or len(embedded[name]) >= embedded.get("total", 0):
            return
        found: dict[str, Object] = {}
        while len(found) < embedded["total"]:
            part = self._jira._get_json(path, {"startAt": len(found), "maxResults": _PARTS})[listed_as]
            if found.keys() >= (more := {each["id"]: each for each in part}).keys():
                break
            found |= more
        embedded[name] = list(found.values())

    def _unless_hidden(self, ask: Callable[[], Object]) -> Object | None:
        try:
            with self._asking():
                return ask()
        except Refused as error:
            # Server asks a stranger to log in.
            if error.status in (403, 404) or (error.status == 401 and not self._with_token):
                return None
            raise

    @contextmanager
    def _asking(self) -> Iterator[None]:
        from jira import JIRAError
        from requests import RequestException

        try:
            yield
        except JIRAError as error:
            raise self._explained(error.status_code or 0, error.response) from None
        except (ValueError, KeyError, TypeError) as error:
            words = "its answer is not that of a Jira's API. Is TRIAGEBOX_JIRA_URL right?"
            raise tasks.Failed(f"Jira could not be read: {words}") from error
        except RequestException as error:
            raise tasks.Failed(f"Jira could not be reached: {type(error).__name__}") from None

    def _explained(self, status: int, response: "Response | None") -> Exception:
        text, wait = (
            (response.text, response.headers.get("Retry-After", "")) if response is not None else ("", "")
        )
        if status == 429 or (status == 503 and wait):
            seconds = min(max(int(wait), 1), _LONGEST_WAIT) if wait.isdecimal() else _USUAL_WAIT
            return tasks.Postponed(
                self._clock() + timedelta(seconds=seconds), f"Jira asks to wait. {_plain(text)}".strip()
            )
        with suppress(ValueError, KeyError, TypeError):
            if response is not None and status < 500:
                return Refused(status, _plain(" ".join(response.json()["errorMessages"])))
        advice = ". Check TRIAGEBOX_JIRA_TOKEN and _JIRA_USER" if status == 401 and self._with_token else ""
        return tasks.Failed(f"Jira answered {status}{advice}")


def _plain(text: str) -> str:
    return "" if text.lstrip().startswith(("<", "{")) else shorten(redact(clean(text[:2000])), 200)
