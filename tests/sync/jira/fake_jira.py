"""A fake Jira on loopback, as Server or as Cloud, with the habits of each that a client can trip over."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN, USER = "example-jira-token", "operator@example.org"
_JQL = re.compile(r'project = "(\w+)"(?: AND updated >= "(\d{4}-\d\d-\d\d \d\d:\d\d)")? ORDER BY key ASC')


class Refusal(Exception):
    def __init__(self, status, body, **headers):
        self.status, self.headers = status, {name.replace("_", "-"): value for name, value in headers.items()}
        self.body = body if isinstance(body, bytes) else json.dumps({"errorMessages": [body]}).encode()


class Jira:
    def __init__(self, is_cloud):
        self.is_cloud, self.url = is_cloud, ""
        self.tickets, self.moved, self.remote_links = {}, {}, {}
        self.projects = {"SHOP": "public"}
        self.cap, self.embedded = 3, 2
        """It gives at most so many of a page, and of what a ticket holds, and does not say so."""
        self.hours_ahead = -11
        """The zone in which it reads JQL."""
        self.requests = []
        self.before = lambda path: None
        """Called for each request. It may change things, or raise a `Refusal`."""

    def add(self, *tickets):
        self.tickets |= {each["key"]: each for each in tickets}

    def answer(self, path, query, is_known):
        if path == "serverInfo":
            return {"versionNumbers": [9, 12, 0], "deploymentType": "Cloud" if self.is_cloud else "Server"}
        if path == "field":
            return [{"id": "summary", "clauseNames": ["summary"]}]
        if path == "myself":
            if not is_known:
                raise Refusal(401, b"Client must be authenticated to access this resource.")
            return {"displayName": "Example Operator"}
        if path.startswith("project/"):
            if not self._shows_project(key := path.partition("/")[2], is_known):
                raise Refusal(404, f"No project could be found with key '{key}'.")
            return {"key": key, "self": f"{self.url}/rest/api/2/project/1"}
        if path == ("search/jql" if self.is_cloud else "search"):
            return self._search(query, is_known)
        if path.startswith("issue/"):
            return self._issue(query, is_known, *path.split("/")[1:])
        raise Refusal(410 if path == "search" else 404, "There is no such API.")

    def _shows_project(self, key, is_known):
        return self.projects.get(key) == "public" or (key in self.projects and is_known)

    def _shows(self, ticket, is_known):
        is_open = ticket["fields"].get("security", {"name": "Public"})["name"] == "Public"
        return self._shows_project(ticket["key"].rpartition("-")[0], is_known) and (is_open or is_known)

    def _search(self, query, is_known):
        if not (jql := _JQL.fullmatch(query["jql"])):
            raise Refusal(400, "Error in the JQL Query.")
        if not (self.is_cloud or self._shows_project(jql[1], is_known)):
            raise Refusal(400, f"The value '{jql[1]}' does not exist for the field 'project'.")
        since = datetime.fromisoformat(jql[2] or "1990-01-01").replace(tzinfo=UTC) - timedelta(
            hours=self.hours_ahead
        )
        numbered = {
            int(key.rpartition("-")[2]): each
            for key, each in self.tickets.items()
            if key.startswith(f"{jql[1]}-") and self._shows(each, is_known)
            if datetime.fromisoformat(each["fields"]["updated"]) >= since
        }
        size, numbers = min(int(query["maxResults"]), self.cap), sorted(numbered)
        if not self.is_cloud:
            part = numbers[int(query["startAt"]) :][:size]
            return {
                "total": len(numbers),
                "issues": [self._shown(numbered[n], query, is_known) for n in part],
            }
        if not (token := query.get("nextPageToken", "after-0")).startswith("after-"):
            raise Refusal(400, "The provided next page token is invalid or expired.")
        rest = [number for number in numbers if number > int(token.removeprefix("after-"))]
        more = {"nextPageToken": f"after-{rest[size - 1]}"} if rest[size:] else {"isLast": True}
        return {"issues": [self._shown(numbered[n], query, is_known) for n in rest[:size]], **more}

    def _issue(self, query, is_known, key, part=None):
        found = self.tickets.get(self.moved.get(key, key))
        if found is None or not self._shows(found, is_known):
            raise Refusal(404 if self.is_cloud or found is None else 401, "You may not see this issue.")
        if part == "remotelink":
            return [{"id": 1, "object": {"url": url}} for url in self.remote_links.get(key, ())]
        if part is None:
            return self._shown(found, query, is_known)
        name, every = {
            "comment": ("comments", self._comments(found, is_known)),
            "worklog": ("worklogs", found["fields"].get("worklog", {}).get("worklogs", [])),
            **({"changelog": ("values", found["changelog"]["histories"])} if self.is_cloud else {}),
        }[part]
        return {name: every[int(query["startAt"]) :][: self.cap], "total": len(every)}

    def _comments(self, ticket, is_known):
        return [
            each for each in ticket["fields"]["comment"]["comments"] if is_known or "visibility" not in each
        ]

    def _shown(self, ticket, query, is_known):
        shown, comments = deepcopy(ticket), self._comments(ticket, is_known)
        fields = shown["fields"]
        fields["comment"] = {"comments": comments[: self.embedded], "total": len(comments)}
        if logs := fields.get("worklog"):
            fields["worklog"] = {
                "worklogs": logs["worklogs"][: self.embedded],
                "total": len(logs["worklogs"]),
            }
        shown["fields"] = {
            name: fields[name] for name in query.get("fields", "").split(",") if name in fields
        }
        if self.is_cloud:
            del shown["changelog"]["histories"][: -self.embedded]
        return (
            shown
            if query.get("expand") == "changelog"
            else {k: v for k, v in shown.items() if k != "changelog"}
        )


class _Handler(BaseHTTPRequestHandler):
    """It has no method but GET."""

    def do_GET(self):
        jira, url = self.server.jira, urlsplit(self.path)
        path, given = url.path.removeprefix("/jira/rest/api/2/"), self.headers.get("Authorization")
        query = {name: ",".join(values) for name, values in parse_qs(url.query).items()}
        basic = "Basic " + base64.b64encode(f"{USER}:{TOKEN}".encode()).decode()
        jira.requests.append((path, given))
        try:
            jira.before(path)
            is_known = given == (basic if jira.is_cloud else f"Bearer {TOKEN}")
            status, headers, body = 200, {}, json.dumps(jira.answer(path, query, is_known)).encode()
        except Refusal as refusal:
            status, headers, body = refusal.status, refusal.headers, refusal.body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def running(is_cloud):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.jira, server.handle_error = Jira(is_cloud), lambda *_: None
        server.jira.url = f"http://127.0.0.1:{server.server_port}/jira"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.jira
        finally:
            server.shutdown()
