"""Check the credentials, the permissions and the webhook, by asking GitHub."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from app.auth import credentials
from app.context import Context
from app.github import errors, manifest
from app.github.client import Client
from app.operations.doctor.findings import Finding
from app.redaction import redact_url
from app.sources.webhooks import MAX_DELIVERY_BYTES
from app.sync import status as sync_status

_SETTINGS = "the App's settings on GitHub"


def run(context: Context) -> Iterator[Finding]:
    """Without a credential, nothing is asked of GitHub."""
    yield from _settings(context)
    if token := credentials.token_client(context):
        yield _token(token)
    if app := credentials.app(context):
        try:
            yield from _app(context, app.client)
        except errors.GitHubError as error:
            mend = f"Check the clock, and that TRIAGEBOX_GITHUB_APP_ID and _PRIVATE_KEY match {_SETTINGS}."
            yield _failure(error, "the App", mend)
    yield _secret(context)
    yield from _sources(context)


def _settings(context: Context) -> Iterator[Finding]:
    given = context.settings
    if bool(given.github_app_id) != bool(given.github_private_key):
        missing = "TRIAGEBOX_GITHUB_PRIVATE_KEY" if given.github_app_id else "TRIAGEBOX_GITHUB_APP_ID"
        yield Finding(
            "credentials", "problem", "only half of the App's credentials is set", f"Set {missing}."
        )
    elif not given.github_app_id and (problem := credentials.storage_problem(context)):
        yield Finding("credentials", "problem", problem, "If the key is lost, create a new App at /setup.")
    elif not credentials.any_given(context):
        mend = "Create the App at /setup, or set TRIAGEBOX_GITHUB_TOKEN to only read."
        yield Finding("credentials", "off", "nothing is asked of GitHub", mend)
    api_is_usual = given.github_api_url.rstrip("/") == "https://api.github.com"
    if api_is_usual != (credentials.host(context) == "github.com"):
        yield Finding(
            "credentials",
            "warning",
            f"the API is at {redact_url(given.github_api_url)}, "
            f"but the web pages are at {redact_url(given.github_web_url)}",
            "Set both TRIAGEBOX_GITHUB_API_URL and TRIAGEBOX_GITHUB_WEB_URL, or neither.",
        )


def _failure(error: errors.GitHubError, who: str, if_refused: str) -> Finding:
    if isinstance(error, errors.RateLimited):
        return Finding("credentials", "warning", f"{who}: {error}", "Wait until then.")
    mend = "Check TRIAGEBOX_GITHUB_API_URL (https://HOST/api/v3 for an Enterprise Server) and the network."
    if isinstance(error, errors.Forbidden):
        mend = if_refused
    elif isinstance(error, errors.NotFound):
        mend = f"{if_refused} {mend}"
    return Finding("credentials", "problem", f"{who}: {error}", mend)


def _token(client: Client) -> Finding:
    try:
        try:
            who = f" of {client.get('/user')['login']}"
        except errors.Forbidden:
            # A workflow's token is no user's.
            client.get("/rate_limit")
            who = ""
    except errors.GitHubError as error:
        return _failure(error, "the token", "Make a new token, and set TRIAGEBOX_GITHUB_TOKEN to it.")
    budget = client.limits.budgets.get("core")
    left = f"; {budget.remaining:,} of {budget.limit:,} requests are left this hour" if budget else ""
    return Finding("credentials", "ok", f"the token{who} works, for reading only{left}")


def _secret(context: Context) -> Finding:
    app, secrets = credentials.app_credentials(context), credentials.webhook_secrets(context)
    if app and not (app.webhook_secret or context.settings.webhook_secret):
        mend = f"Set TRIAGEBOX_WEBHOOK_SECRET to the secret in {_SETTINGS}."
        return Finding(
            "webhook", "problem", "the App's secret is not known, so its deliveries are refused", mend
        )
    if not secrets:
        mend = "Create the App, or set TRIAGEBOX_WEBHOOK_SECRET."
        return Finding("webhook", "off", "deliveries are refused", mend)
    names = ["TRIAGEBOX_WEBHOOK_SECRET"] if context.settings.webhook_secret else []
    names += ["the App's stored secret"] if len(secrets) > len(names) else []
    unchecked = "" if app else "; without an App, GitHub's side is unchecked"
    return Finding("webhook", "ok", f"deliveries signed with {' or '.join(names)} are taken{unchecked}")


def _app(context: Context, client: Client) -> Iterator[Finding]:
    app = client.get("/app")
    yield Finding("credentials", "ok", f"the App {app['slug']}, with the id {app['id']}")
    yield from _permissions(app, list(client.items("/app/installations")))
    if missing := [
        name for name in manifest.EVENTS if name not in (*manifest.OPTIONAL_EVENTS, *app["events"])
    ]:
        mend = f"Subscribe to them in {_SETTINGS}, under Permissions & events."
        yield Finding("webhook", "problem", f"the App does not get these events: {', '.join(missing)}", mend)
    if credentials.webhook_secrets(context):
        yield _webhook(context, client)


def _lacking(granted: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    return [
        f"{manifest.PERMISSIONS[name].title}: {level}"
        for name, level in wanted.items()
        if name in manifest.PERMISSIONS and granted.get(name) not in (level, "write")
    ]


def _permissions(app: Mapping[str, Any], installed: list[Any]) -> Iterator[Finding]:
    asked, mend = (
        app["permissions"],
        f"Add that in {_SETTINGS}; each installation's owner must then accept it.",
    )
    if lacking := _lacking(asked, dict.fromkeys(manifest.PERMISSIONS, "read")):
        yield Finding("permissions", "problem", f"the App lacks {', '.join(lacking)}", mend)
    elif lacking := _lacking(asked, {name: wanted.level for name, wanted in manifest.PERMISSIONS.items()}):
        yield Finding("permissions", "warning", f"to label and comment, it needs {', '.join(lacking)}", mend)
    if not installed:
        mend = f"Install it at {app['html_url']}/installations/new"
        yield Finding("permissions", "warning", "the App is not installed anywhere", mend)
    for installation in installed:
        account = (installation.get("account") or {}).get("login", installation["id"])
        page = installation["html_url"]
        if installation.get("suspended_at"):
            yield Finding(
                "permissions", "warning", f"suspended on {account}", f"An owner can lift that at {page}"
            )
        elif lacking := _lacking(installation["permissions"], asked):
            detail = f"{account} has not accepted {', '.join(lacking)}"
            yield Finding("permissions", "problem", detail, f"An owner can accept it at {page}")
        else:
            yield Finding("permissions", "ok", f"{account} has granted what the App asks for")


def _webhook(context: Context, client: Client) -> Finding:
    base = redact_url(context.public_address() or "")
    mend = f"In {_SETTINGS}, make the webhook active, with the URL {base or 'https://HOST'}{manifest.WEBHOOK_PATH}"
    try:
        url = redact_url(client.get("/app/hook/config").get("url") or "")
        latest = next(iter(client.get("/app/hook/deliveries", per_page=1)), None)
    except errors.NotFound:
        return Finding("webhook", "problem", "the App has no active webhook", mend)
    status = (latest["status_code"] or 0) if latest else None
    # A relay's address can be anything, and is right as long as deliveries arrive.
    if latest and status and 200 <= status < 300 and (not base or url.startswith(base)):
        return Finding("webhook", "ok", f"the last delivery, at {latest['delivered_at']}, arrived")
    if not urlsplit(url).path.endswith(manifest.WEBHOOK_PATH) or not url.startswith(base):
        return Finding("webhook", "warning" if status == 202 else "problem", f"deliveries go to {url}", mend)
    if latest is None:
        return Finding("webhook", "ok", f"it points at {url}; nothing was sent in the last days")
    mend = f"Start `triagebox serve`, and check that GitHub can reach {url}"
    if status == 401:
        mend = f"Make TRIAGEBOX_WEBHOOK_SECRET and the secret in {_SETTINGS} the same."
    elif status == 413:
        mend = f"Let the proxy in front of the server take bodies of {MAX_DELIVERY_BYTES >> 20} MB."
    return Finding("webhook", "problem", f"the last delivery failed: {latest['status']}", mend)


def _sources(context: Context) -> Iterator[Finding]:
    with context.store.read() as connection:
        read = [source for source in sync_status.every(connection, context.clock()) if source["through"]]
    for source in read:
        name = source["repo"]
        troubles = [
            *source["errors"],
            *(f"left out {step} ({why})" for step, why in source["left_out"].items()),
        ]
        for gap in source["missing"]:
            mend = f"The fault is GitHub's, and later syncs try again. `triagebox sync {name}` does so now."
            yield Finding("sync", "warning", f"{name}: {gap['summary']}", mend)
        if troubles:
            mend = f"If it is a refusal, grant that permission. `triagebox sync {name}` tries again now."
            yield Finding("sync", "warning", f"{name}: {troubles[0]}", mend)
        elif source["status"] == "stale":
            mend = "Keep `triagebox serve` or `triagebox worker` running."
            yield Finding("sync", "warning", f"{name} was last read at {source['synced_at']}", mend)
        elif source["objects_unreadable"]:
            mend = f"The log names them. `triagebox sync {name} --full` reads everything again."
            yield Finding("sync", "warning", f"{name}: some of GitHub's objects were unreadable", mend)
        elif not source["missing"]:
            yield Finding("sync", "ok", f"{name} is {source['status']}")
