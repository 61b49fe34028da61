"""The App itself: its creation from a manifest, its installations and tokens, and its deliveries."""

import json
import secrets
from datetime import timedelta
from html import escape
from urllib.parse import urlencode

from app import times
from tests.fake_github.model import Caller
from tests.fake_github.routing import Refusal, Response, found, paged, route


@route("POST", "/settings/apps/new", "web")
@route("POST", "/organizations/{organization}/settings/apps/new", "web")
def create_from_manifest(github, request, organization=None):
    manifest = json.loads(request.body["manifest"])
    if "url" not in manifest or any(name.startswith("installation") for name in manifest["default_events"]):
        raise Refusal(422, "Invalid GitHub App configuration")
    github.codes[code := secrets.token_hex(8)] = manifest
    back = urlencode({"code": code, "state": request.query.get("state", "")})
    return Response(None, 302, {"Location": f"{manifest['redirect_url']}?{back}"})


@route("POST", "/app-manifests/{code}/conversions", "nothing")
def convert(github, request, code):
    manifest = found(github.codes.pop(code, None))
    github.permissions, github.events = manifest["default_permissions"], manifest["default_events"]
    github.hooks.url, github.hooks.secret = manifest["hook_attributes"]["url"], secrets.token_hex(20)
    github.callback_urls, github.setup_url = manifest["callback_urls"], manifest.get("setup_url")
    private = {"pem": github.private_key, "webhook_secret": github.hooks.secret}
    return Response(github.shapes.app() | private | {"client_secret": github.client_secret}, 201)


@route("GET", "/apps/{slug}/installations/new", "web")
def install_page(github, request, slug):
    found(slug == github.slug or None)
    boxes = "".join(
        f'<label><input type="checkbox" name="{repo.id}">{escape(repo.name)}</label>'
        for repo in github.repositories
        if github.browser_user in repo.roles
    )
    page = f'<!doctype html><title>Install</title><form method="post">{boxes}<button>Install</button></form>'
    return Response(page.encode(), headers={"Content-Type": "text/html; charset=utf-8"})


@route("POST", "/apps/{slug}/installations/new", "web")
def install(github, request, slug):
    found(slug == github.slug or None)
    chosen = [repo for repo in github.repositories if str(repo.id) in request.body]
    if not chosen:
        raise Refusal(422, "Select at least one repository")
    installation = github.install(*chosen)
    back = f"{github.setup_url}?{urlencode({'installation_id': installation.id, 'setup_action': 'install'})}"
    own_page = github.shapes.installation(installation)["html_url"]
    return Response(None, 302, {"Location": back if github.setup_url else own_page})


@route("GET", "/app", "app")
def get_app(github, request):
    return github.shapes.app()


@route("GET", "/app/installations", "app")
def list_installations(github, request):
    return paged(github, request, list(github.installations.values()), github.shapes.installation)


@route("GET", "/app/installations/{id}", "app")
def get_installation(github, request, id):
    return github.shapes.installation(found(github.installations.get(id)))


@route("POST", "/app/installations/{id}/access_tokens", "app")
def create_token(github, request, id):
    installation = found(github.installations.get(id))
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    token = f"ghs_{github.app_id}_{secrets.token_urlsafe(60)}.{secrets.token_urlsafe(200)}"
    expires_at = times.from_datetime(github.clock() + timedelta(hours=1))
    github.tokens[token] = Caller("installation", github.bot, installation, expires_at)
    return Response({"token": token, "expires_at": expires_at, "permissions": installation.permissions}, 201)


@route("GET", "/installation/repositories", "installation")
def list_repositories(github, request):
    own = [repo for repo in github.repositories if repo.installation is request.caller.installation]
    return paged(github, request, own, github.shapes.repository, "repositories")


@route("GET", "/app/hook/config", "app")
def hook_config(github, request):
    return {"url": github.hooks.url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}


@route("GET", "/app/hook/deliveries", "app")
def list_deliveries(github, request):
    return paged(github, request, _kept(github)[::-1], _delivery, cursor="cursor")


@route("GET", "/app/hook/deliveries/{id}", "app")
def get_delivery(github, request, id):
    attempt = _attempt(github, id)
    sent, answer = {"headers": {}, "payload": attempt.payload}, {"headers": {}, "payload": attempt.answer}
    return _delivery(attempt) | {"request": sent, "response": answer}


@route("POST", "/app/hook/deliveries/{id}/attempts", "app")
def redeliver(github, request, id):
    github.hooks.queue_again(_attempt(github, id))
    return Response({}, 202)


def _delivery(attempt):
    failure = f"Invalid HTTP Response: {attempt.status}" if attempt.status else "timed out"
    return {
        "id": attempt.id,
        "guid": attempt.guid,
        "delivered_at": attempt.at,
        "redelivery": attempt.redelivery,
        "duration": 0.1,
        "status": "OK" if 200 <= attempt.status < 300 else failure,
        "status_code": attempt.status,
        "event": attempt.name,
        "action": attempt.payload.get("action"),
        "installation_id": attempt.payload.get("installation", {}).get("id"),
        "repository_id": attempt.payload.get("repository", {}).get("id"),
    }


def _attempt(github, id):
    return found(next((attempt for attempt in _kept(github) if attempt.id == id), None))


def _kept(github):
    oldest = times.from_datetime(github.clock() - timedelta(days=3))
    return [attempt for attempt in github.hooks.attempts if attempt.at >= oldest]


@route("GET", "/repos/{owner}/{name}/installation", "app")
def installation_of_repository(github, request, owner, name):
    wanted = f"{owner}/{name}".lower()
    repo = next(
        (repo for repo in github.repositories if wanted in (repo.name.lower(), *repo.former_names)), None
    )
    return github.shapes.installation(found(found(repo).installation))
