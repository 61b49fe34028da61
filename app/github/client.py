"""Requests to GitHub as plain JSON, through PyGithub's requester.

Nothing here repeats a request, sleeps or follows a redirect by itself: a repeated POST makes a second
comment, a sleeping worker does no work, and a redirect can lead into another repository. Callers get a typed
error.
"""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, Protocol
from urllib.parse import quote, urlencode, urlsplit

from app import times
from app.github import downloads, errors, graphql_errors, pages
from app.github.limits import Allowance, Limits
from app.text import shorten

API_VERSION = "2022-11-28"
"""The version that Enterprise Servers have too, and the last to give a pull request's merge commit."""
PAGE_SIZE = pages.SIZES[0]
TIMEOUT_SECONDS = 15

_NEXT = re.compile(r'<([^<>]+)>;\s*rel="next"')
_BY_STATUS = {401: errors.Unauthorized, 403: errors.Forbidden, 404: errors.NotFound, 410: errors.Gone}


class Credential(Protocol):
    """A source of bearer tokens."""

    def token(self) -> str:
        """One that is valid now."""

    def renew(self) -> bool:
        """Drop the token that GitHub has just refused. False if there is no other to be had."""


@dataclass(frozen=True, slots=True)
class Reply:
    """An answer that is not an error. `data` is None for a 204 or 304."""

    status: int
    headers: Mapping[str, str]
    data: Any
    url: str
    """What was asked for."""

    @property
    def next_url(self) -> str | None:
        """The next page, to be requested unchanged."""
        found = _NEXT.search(self.headers.get("link", ""))
        return found[1] if found else None

    @property
    def etag(self) -> str | None:
        return self.headers.get("etag")


def segment(name: str) -> str:
    """`name` as one part of a path, whatever it holds. A name such as `..` is escaped too."""
    return quote(name, safe="") if name.strip(".") else name.replace(".", "%252E")


class Client:
    """GitHub's API under one credential. Threads may share it: each gets a connection of its own."""

    def __init__(
        self,
        api_url: str,
        credential: Credential | None,
        clock: Callable[[], datetime] = times.now,
        allowance: Allowance | None = None,
    ) -> None:
        self.api_url = api_url.rstrip("/")
        self.limits = Limits(clock, allowance)
        self._credential = credential
        self._local = threading.local()

    def request(
        self,
        verb: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        etag: str | None = None,
    ) -> Reply:
        """Send one request to `path`, or to a URL that GitHub gave. Raises `GitHubError`.

        With `etag`, the answer is a 304, which costs nothing of the limit, if nothing has changed.
        """
        return self._request("core", verb, path, params, body, etag)

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params).data

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, body=body).data

    def page(
        self,
        url: str,
        params: Mapping[str, Any] | None = None,
        etag: str | None = None,
        *,
        shrinks: bool = True,
    ) -> Reply:
        """A page of a listing, or if it `shrinks`, a smaller one that starts at the same item.

        GitHub gives up on a page that takes it ten seconds, with a 502 or the like, and does so each time.
        """
        url += f"?{urlencode(params)}" if params else ""
        while True:
            try:
                reply = self.request("GET", url, etag=etag)
            except errors.Uncertain:
                if not shrinks or (smaller := pages.smaller(url)) is None:
                    raise
                url, etag = smaller, None
            else:
                if reply.data is None and reply.status != 304:
                    raise errors.Uncertain(f"GET {urlsplit(url).path}: the answer is empty")
                return reply

    def items(
        self, path: str, key: str | None = None, *, shrinks: bool = True, **params: Any
    ) -> Iterator[Any]:
        """Every item of a listing, fetched as needed. `key` names the list where a page is an object."""
        reply = self.page(path, {"per_page": PAGE_SIZE, **params}, shrinks=shrinks)
        while True:
            yield from reply.data[key] if key else reply.data
            if not reply.next_url:
                return
            reply = self.page(reply.next_url, shrinks=shrinks)

    def graphql(self, query: str, **variables: Any) -> Any:
        """The `data` of a query. GraphQL reports errors with a 200; they are raised like any other."""
        url = self.api_url.removesuffix("/v3") + "/graphql"
        reply = self._request("graphql", "POST", url, None, {"query": query, "variables": variables}, None)
        return graphql_errors.data_of(reply.data)

    def download(self, path: str, into: IO[bytes], limit: int) -> None:
        """Write a log or an artifact to `into`. Raises `TooLarge` past `limit` bytes."""
        reply = self.request("GET", path)
        if reply.status != 302 or "location" not in reply.headers:
            raise errors.Rejected(f"GET {path}: GitHub gave no link to download from", reply.status)
        downloads.fetch(reply.headers["location"], into, limit)

    def _request(
        self,
        resource: str,
        verb: str,
        path: str,
        params: Mapping[str, Any] | None,
        body: Any,
        etag: str | None,
    ) -> Reply:
        self.limits.spend(resource)
        status, headers, text = self._send(verb, path, params, body, etag)
        # A 401 did nothing, so this one repeat is safe even for a write.
        if status == 401 and self._credential and self._credential.renew():
            status, headers, text = self._send(verb, path, params, body, etag)
        try:
            data = json.loads(text) if text and status != 302 else None
        except ValueError:
            if status < 400:
                raise errors.Uncertain(f"{self.api_url} answered, but not with GitHub's JSON") from None
            data = None
        message = shorten(str(data.get("message", "")), 200) if isinstance(data, dict) else ""
        is_limited = resource == "graphql" and graphql_errors.is_rate_limit(graphql_errors.listed(data))
        self.limits.note(resource, 429 if is_limited else status, headers, message)
        if status >= 400:
            kind = errors.Uncertain if status >= 500 else _BY_STATUS.get(status, errors.Rejected)
            raise kind(f"{verb} {urlsplit(path).path}: {status} {message}".strip(), status)
        return Reply(status, headers, data, path)

    def _send(
        self, verb: str, path: str, params: Mapping[str, Any] | None, body: Any, etag: str | None
    ) -> tuple[int, dict[str, Any], str]:
        headers = {"Accept": "application/vnd.github+json"}
        if self._credential:
            headers["Authorization"] = f"Bearer {self._credential.token()}"
        if etag:
            headers["If-None-Match"] = etag
        if not hasattr(self._local, "line"):
            self._local.line = _connect(self.api_url)
        requester, connection = self._local.line
        try:
            # Of a whole URL the requester keeps only the path, so the token goes to no other host.
            answer: tuple[int, dict[str, Any], str] = requester.requestJson(
                verb, path, dict(params or {}), headers, body, connection
            )
        except (OSError, UnicodeError) as error:
            raise errors.Uncertain(f"no answer from {self.api_url} ({type(error).__name__})") from None
        return answer


def _connect(api_url: str) -> tuple[Any, Any]:
    from github import Github
    from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass

    try:
        url = urlsplit(api_url)
        host, port = url.hostname, url.port
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https"):
        raise errors.Rejected(f"{api_url!r} is not a URL such as https://api.github.com")
    requester = Github(
        base_url=api_url,
        user_agent="Triagebox",
        api_version=API_VERSION,
        retry=None,
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester
    kind = HTTPSRequestsConnectionClass if url.scheme == "https" else HTTPRequestsConnectionClass
    connection = kind(host, port, timeout=TIMEOUT_SECONDS)
    connection.session.hooks["response"].append(_intercept)
    return requester, connection


def _intercept(response: Any, **_: Any) -> None:
    """Stop PyGithub from following a 301, passing over a 307, and repeating a 202 without end."""
    if response.status_code in (301, 307, 308):
        response.close()
        raise errors.Moved(response.headers.get("location", ""), response.status_code)
    if response.status_code == 202 and response.request.method == "GET":
        response.close()
        raise errors.Uncertain("GitHub is still preparing the answer", 202)
