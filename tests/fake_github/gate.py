"""What every request passes: its credential, the repository, the permission and the rate limits."""

import time
from dataclasses import dataclass

import jwt

from tests.fake_github.model import Caller
from tests.fake_github.routing import Refusal

HOUR = 3600


def authenticate(github, request):
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if not token:
        return Caller("nobody")
    if token.startswith("eyJ") and scheme == "Bearer":
        _verify_jwt(github, token)
        return Caller("app", github.bot)
    caller = github.tokens.get(token)
    if caller is None or (caller.expires_at and caller.expires_at <= github.now()):
        raise Refusal(401, "Bad credentials")
    if caller.installation and not (
        caller.installation.only or caller.installation.id in github.installations
    ):
        raise Refusal(401, "Bad credentials")
    if caller.installation and caller.installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    return caller


def _verify_jwt(github, token):
    # By the real time: the client's library signs by no other.
    try:
        claims = jwt.decode(token, github.public_key, ["RS256"], options={"require": ["iat", "exp", "iss"]})
    except jwt.PyJWTError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    if str(claims["iss"]) not in (str(github.app_id), github.client_id):
        raise Refusal(404, "Integration not found")


def _covers(installation, repo):
    return repo.installation is installation or installation.only is repo


def can_see(caller, repo):
    if caller.installation:
        return not repo.private or _covers(caller.installation, repo)
    return not repo.private or caller.login in repo.roles


def find_repository(github, request, prefix):
    """The repository that `prefix` names. A former name answers 301 to a read, and 307 to a write."""
    name = prefix.split("/", 2)[2].lower()
    visible = [repo for repo in github.repositories if can_see(request.caller, repo)]
    for repo in visible:
        if name in (str(repo.id), repo.name.lower()):
            if repo.withheld:
                raise Refusal(*repo.withheld)
            return repo
    for repo in visible:
        if name in repo.former_names:
            raise moved(
                request, f"{github.api_url}/repositories/{repo.id}{request.path.removeprefix(prefix)}"
            )
    raise Refusal(404)


def moved(request, location):
    return Refusal(301 if request.verb == "GET" else 307, "Moved Permanently", {"Location": location})


def check_caller(request, needs):
    kinds = {"app": ["app"], "installation": ["installation"], "user": ["user", "token"]}
    if request.caller.kind not in kinds.get(needs, ["installation", "user", "token"]):
        raise Refusal(401, "Requires authentication")


def check_permission(request, needs, number):
    permission, level = needs.split(":")
    caller, repo = request.caller, request.repo
    if permission == "issues" and number in repo.issues and repo.issues[number].pull:
        permission = "pull_requests"
    if caller.installation is None:
        if level == "write":
            raise Refusal(403, "Resource not accessible by personal access token")
    elif _covers(caller.installation, repo):
        if caller.installation.permissions.get(permission) not in (level, "write"):
            raise Refusal(403, "Resource not accessible by integration")
    elif level == "write":
        raise Refusal(403, "Resource not accessible by integration")


@dataclass
class _Window:
    reset: int
    used: int = 0


class Limits:
    """The primary limit of each credential, and the secondary limit on creating content."""

    def __init__(self, clock):
        self._clock = clock
        self.hourly = 5000
        self.writes_a_minute, self.writes_an_hour = 80, 500
        self.status = 403
        """GitHub uses 429 too."""
        self.refusals = 0
        self._windows = {}
        self._writes = {}

    def _window(self, request):
        now = int(self._clock().timestamp())
        key = request.caller.installation or request.caller.login, _resource(request)
        if key not in self._windows or self._windows[key].reset <= now:
            self._windows[key] = _Window(now + HOUR)
        return self._windows[key]

    def check(self, request, is_write):
        if self._window(request).used >= self.hourly:
            self.refusals += 1
            if _resource(request) == "graphql":
                refusal = Refusal(200)
                refusal.response.data = {"errors": [{"type": "RATE_LIMITED", "message": "Limit exceeded"}]}
                raise refusal
            raise Refusal(self.status, "API rate limit exceeded")
        if not is_write:
            return
        now = self._clock().timestamp()
        made = self._writes.setdefault(request.caller.installation, [])
        for span, limit in ((60, self.writes_a_minute), (HOUR, self.writes_an_hour)):
            if len(recent := [at for at in made if at > now - span]) >= limit:
                self.refusals += 1
                wait = {"Retry-After": str(int(min(recent, default=now) + span - now) + 1)}
                raise Refusal(self.status, "You have exceeded a secondary rate limit", wait)
        made.append(now)

    def charge(self, request, response):
        """Count a request, unless it was answered with 304, and say what is left."""
        window = self._window(request)
        if response.status != 304 and window.used < self.hourly:
            window.used += 1
        told = {"limit": self.hourly, "remaining": max(self.hourly - window.used, 0), "used": window.used}
        told |= {"reset": window.reset, "resource": _resource(request)}
        response.headers |= {f"x-ratelimit-{name}": str(value) for name, value in told.items()}


def _resource(request):
    return "graphql" if request.path == "/graphql" else "core"
