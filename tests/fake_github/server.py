"""The fake itself: its state, its switches, and the HTTP server."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from app import times
from app.discovery import modules_of
from tests.fake_github import gate
from tests.fake_github.hooks import Hooks
from tests.fake_github.model import MAINTAINER, Caller, Write
from tests.fake_github.owners import Owners
from tests.fake_github.people import People
from tests.fake_github.routing import ROUTES, Refusal, Request, Response
from tests.fake_github.shapes import Shapes
from tests.fake_github.triage import Triage
from tests.fake_github.workflows import Workflows

PERMISSIONS = {
    "metadata": "read",
    "issues": "write",
    "pull_requests": "write",
    "contents": "read",
    "actions": "read",
}
EVENTS = (
    "issues issue_comment pull_request pull_request_review pull_request_review_comment push workflow_run "
    "repository label milestone"
)
DROP = 0
"""A status for `fail`: close the connection without an answer."""


@cache
def example_key(name="app"):
    """A private key as PEM, and its public key. Each name has one for the length of the process."""
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(*form, serialization.NoEncryption()).decode(), key.public_key()


@dataclass
class _Fault:
    verb: str
    pattern: str
    response: Response
    after: bool
    times: int


class FakeGitHub(People, Triage, Owners, Workflows):
    """Serves while used as a context manager. With `enterprise`, the API lives under `/api/v3`."""

    app_id, slug = 4242, "example-triagebox"
    client_id, client_secret = "Iv1.example", "example-client-secret"
    token = "ghp_example"
    """A maintainer's personal token, which may only read."""

    def __init__(self, clock=times.now, enterprise=False, port=0):
        list(modules_of("tests.fake_github.routes"))
        self.clock, self.lock, self._depth = clock, threading.RLock(), 0
        self.pace = 1
        """The seconds that each act of a person takes, on a clock that can be advanced."""
        self.max_page_size, self.deepest_page = 100, 3
        self.max_tree_size, self.max_compared_files = 100_000, 300
        self.created_at = self.now()
        self.private_key, self.public_key = example_key()
        self.permissions, self.events = dict(PERMISSIONS), EVENTS.split()
        self.callback_urls, self.setup_url = ["http://testserver/sign-in/github/callback"], None
        """As in the App's settings. It starts with the callback of a `TestClient`."""
        self.repositories, self.installations = [], {}
        self.tokens = {self.token: Caller("token", MAINTAINER)}
        self.codes = {}
        """What each one-time code or link stands for."""
        self.browser_user = MAINTAINER
        """Who is signed in on the web pages."""
        self.writes, self.exchanges = [], []
        """Every `Write` that took effect; every request, with its response."""
        self.shapes, self.hooks, self.limits = Shapes(self), Hooks(self), gate.Limits(clock)
        self._faults, self.chokes, self._last_id = [], [], 999
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.github = self
        self.port = self._http.server_port
        self._prefix = "/api/v3" if enterprise else ""
        self.url = f"http://127.0.0.1:{self.port}"
        self.api_url = self.url + self._prefix

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        self.hooks.close()

    @property
    def bot(self):
        return f"{self.slug}[bot]"

    def settings(self, app=True, token=False):
        """The settings that point a Box or a server here."""
        chosen = {"github_api_url": self.api_url, "github_web_url": self.url}
        if app:
            chosen |= {"github_app_id": str(self.app_id), "github_private_key": self.private_key}
            chosen |= {"github_client_id": self.client_id, "github_client_secret": self.client_secret}
            chosen["webhook_secret"] = self.hooks.secret
        return chosen | ({"github_token": self.token} if token else {})

    def fail(self, verb, pattern, status=502, *, after=False, times=1, headers=None, message="Server Error"):
        """Answer the next requests whose path has `pattern` with `status`: at once, or `after` doing them."""
        moved = {"Location": f"{self.api_url}/repositories/1/issues/1"} if status in (301, 307) else {}
        response = Refusal(status, message, moved | (headers or {})).response
        self._faults.append(_Fault(verb, pattern, response, after, times))

    def choke(self, pattern, when=lambda request, page: True, status=502):
        """Fail from now on, with a gateway's HTML, on each page of this listing for which `when` holds."""
        self.chokes.append((pattern, when, status))

    def fail_graphql(self, *errors, data=None, times=1, headers=None):
        """Answer the next queries with status 200, these `errors` and this `data`."""
        answer = {"data": data} | ({"errors": list(errors)} if errors else {})
        self._faults.append(_Fault("POST", "/graphql", Response(answer, 200, headers or {}), False, times))

    def mend(self):
        """End every fault."""
        self._faults, self.chokes = [], []

    def has_faults(self):
        return bool(self._faults or self.chokes)

    def requests(self, pattern="", verb=None):
        """The requests so far whose path has `pattern`."""
        return [r for r, _ in self.exchanges if re.search(pattern, r.path) and verb in (None, r.verb)]

    def now(self):
        return times.from_datetime(self.clock())

    def new_id(self):
        with self.lock:
            self._last_id += 1
            return self._last_id

    @contextmanager
    def busy(self, seconds=0):
        with self.lock:
            outermost = self._depth == 0
            if outermost and hasattr(self.clock, "advance"):
                self.clock.advance(seconds=seconds)
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
        if outermost:
            self.hooks.flush()

    def announce(self, name, action, repo, by=MAINTAINER, **objects):
        """Queue a webhook about `repo`, if the App is installed there and subscribes to it."""
        if repo.installation and not repo.installation.suspended and name in self.events:
            objects |= {"repository": self.shapes.repository(repo), "sender": self.shapes.user(by)}
            objects["installation"] = {"id": repo.installation.id, "node_id": f"IN_{repo.installation.id}"}
            self.hooks.queue(name, ({"action": action} if action else {}) | objects)

    def answer(self, request):
        """The response to a request. The webhooks that it causes are sent first, as can happen on GitHub."""
        with self.busy():
            in_api = request.path.startswith(self._prefix) and not (
                self._prefix and "graphql" in request.path
            )
            if self._prefix and request.path == "/api/graphql":
                request.path, in_api = "/graphql", True
            request.path = request.path.removeprefix(self._prefix)
            fault = next(
                (
                    f
                    for f in self._faults
                    if f.times and f.verb == request.verb and re.search(f.pattern, request.path)
                ),
                None,
            )
            if fault is None or fault.after:
                response = self._respond(request, in_api)
            if fault:
                fault.times -= 1
                response = fault.response
            self.exchanges.append((request, response))
            return response

    def _respond(self, request, in_api):
        try:
            response = self._dispatch(request, in_api)
        except Refusal as refusal:
            response = refusal.response
        if request.verb == "GET" and response.status == 200:
            etag = f'W/"{hashlib.sha1(repr(response).encode()).hexdigest()}"'
            response = Response(None, 304) if request.headers.get("if-none-match") == etag else response
            response.headers["ETag"] = etag
        if request.caller.kind not in ("nobody", "app"):
            self.limits.charge(request, response)
        return response

    def _dispatch(self, request, in_api):
        for route in ROUTES:
            match = route.verb == request.verb and route.pattern.fullmatch(request.path)
            if match and (in_api or route.needs == "web"):
                break
        else:
            raise Refusal(404)
        request.route, parts = route, match.groupdict()
        prefix, is_write = parts.pop("repo", None), route.needs.endswith(":write")
        parts = {
            name: int(part) if name in ("number", "id") else unquote(part) for name, part in parts.items()
        }
        if route.needs not in ("web", "nothing"):
            if request.headers.get("x-github-api-version", "2022-11-28") != "2022-11-28":
                raise Refusal(400, "This API version is not supported")
            request.caller = gate.authenticate(self, request)
            gate.check_caller(request, route.needs)
            self.limits.check(request, is_write)
        if prefix:
            request.repo = gate.find_repository(self, request, prefix)
            gate.check_permission(request, route.needs, parts.get("number"))
        result = route.handler(self, request, **parts)
        if is_write:
            path = request.path.removeprefix(prefix)
            self.writes.append(Write(request.verb, path, request.repo.name, request.body, self.now()))
        return result if isinstance(result, Response) else Response(result)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def _serve(self):
        url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, content)
        response = self.server.github.answer(request)
        if response.status == DROP:
            self.close_connection = True
            return
        is_json = not isinstance(response.data, bytes | None)
        body = json.dumps(response.data).encode() if is_json else response.data or b""
        self.send_response(response.status)
        kind = {"Content-Type": "application/json; charset=utf-8"} if is_json else {}
        for name, value in (kind | response.headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        """Keep the tests' output clean."""
