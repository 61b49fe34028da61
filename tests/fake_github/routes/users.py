"""Signing in through OAuth with PKCE, and what a user's token can see."""

import base64
import hashlib
import secrets
from datetime import timedelta
from urllib.parse import urlencode

from app import times
from tests.fake_github.model import Caller
from tests.fake_github.routing import Refusal, Response, found, paged, route

_RIGHTS = {"read": "pull", "triage": "triage", "write": "push", "maintain": "maintain", "admin": "admin"}
_TOKEN_SECONDS = 8 * 3600


@route("GET", "/login/oauth/authorize", "web")
def authorize(github, request):
    """`github.browser_user` agrees at once, if the callback is exactly one of the App's."""
    asked = request.query
    if asked.get("client_id") != github.client_id or asked.get("code_challenge_method", "S256") != "S256":
        raise Refusal(404)
    asked = {"redirect_uri": github.callback_urls[0], **asked}
    if (callback := asked["redirect_uri"]) in github.callback_urls:
        github.codes[code := secrets.token_hex(8)] = github.browser_user, asked
        result = {"code": code}
    else:
        callback, result = github.callback_urls[0], {"error": "redirect_uri_mismatch"}
    back = urlencode(result | {"state": asked.get("state", "")})
    return Response(None, 302, {"Location": f"{callback}?{back}"})


@route("POST", "/login/oauth/access_token", "web")
def access_token(github, request):
    """Even a failure is a 200, and it is JSON only for those who ask."""
    result = _exchange(github, request.query | request.body, request.headers.get("authorization"))
    return result if "json" in request.headers.get("accept", "") else Response(urlencode(result).encode())


def _exchange(github, given, basic):
    client = f"{github.client_id}:{github.client_secret}"
    in_header = basic == f"Basic {base64.b64encode(client.encode()).decode()}"
    if not in_header and f"{given.get('client_id')}:{given.get('client_secret')}" != client:
        return {"error": "incorrect_client_credentials"}
    login, asked = github.codes.pop(given.get("code"), (None, {}))
    digest = hashlib.sha256(given.get("code_verifier", "").encode()).digest()
    proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    if login is None or asked.get("code_challenge", proof) != proof:
        return {"error": "bad_verification_code"}
    if given.get("redirect_uri") not in (None, asked["redirect_uri"]):
        return {"error": "redirect_uri_mismatch"}
    expires_at = times.from_datetime(github.clock() + timedelta(seconds=_TOKEN_SECONDS))
    github.tokens[token := f"ghu_{secrets.token_hex(18)}"] = Caller("user", login, None, expires_at)
    return {"access_token": token, "token_type": "bearer", "scope": "", "expires_in": _TOKEN_SECONDS}


@route("GET", "/user", "user")
def get_user(github, request):
    return {
        **github.shapes.user(request.caller.login),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], github.created_at),
    }


@route("GET", "/rate_limit", "token")
def rate_limit(github, request):
    reset = int(github.clock().timestamp()) + 3600
    whole = {"limit": github.limits.hourly, "remaining": github.limits.hourly, "used": 0, "reset": reset}
    return {"resources": {"core": whole, "search": whole}, "rate": whole}


def _own(github, request, installation):
    login = request.caller.login
    return [repo for repo in github.repositories if repo.installation is installation and login in repo.roles]


@route("GET", "/user/installations", "user")
def list_installations(github, request):
    own = [found for found in github.installations.values() if _own(github, request, found)]
    return paged(github, request, own, github.shapes.installation, "installations")


@route("GET", "/user/installations/{id}/repositories", "user")
def list_repositories(github, request, id):
    def shape(repo):
        level = list(_RIGHTS).index(repo.roles[request.caller.login])
        rights = {right: place <= level for place, right in enumerate(_RIGHTS.values())}
        return github.shapes.repository(repo) | {"permissions": rights}

    own = _own(github, request, found(github.installations.get(id)))
    return paged(github, request, found(own or None), shape, "repositories")
