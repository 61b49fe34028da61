"""Create the App through GitHub's manifest flow, and keep what GitHub hands back."""

import hmac
import json
import secrets
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from app import tasks, times
from app.auth import credentials, encryption
from app.auth.credentials import AppCredentials
from app.context import PUBLIC_ADDRESS, Context
from app.github import errors, manifest
from app.github.client import Client, segment
from app.store import stored_settings

TIME_ALLOWED = timedelta(hours=1)
"""GitHub allows no longer."""

_PENDING, _PAGE = "app-setup", "app-page"


class SetupError(Exception):
    """The App cannot be created now. The message says what to do."""


@dataclass(frozen=True, slots=True)
class Form:
    """What the browser must post to GitHub."""

    url: str
    manifest: str


def obstacle(context: Context) -> str | None:
    """Why no App should be created here. It is known beforehand, as GitHub gives the key only once."""
    if context.settings.github_app_id and context.settings.github_private_key:
        return "the App is given by TRIAGEBOX_GITHUB_APP_ID: to create another here, remove that setting"
    try:
        encryption.check(context)
    except encryption.EncryptionError as error:
        return str(error)
    return None


def begin(context: Context, choices: manifest.Choices, redirect_url: str) -> Form:
    """Start the flow with checked choices, and void any earlier start. Raises `SetupError`."""
    if problem := obstacle(context):
        raise SetupError(problem)
    state, until = secrets.token_urlsafe(32), times.shifted(context.now(), TIME_ALLOWED)
    pending = {"state": state, "until": until, "choices": asdict(choices), "redirect_url": redirect_url}
    with context.store.write() as connection:
        stored_settings.put(connection, _PENDING, pending)
    url = manifest.form_url(context.settings.github_web_url, choices.organization, state)
    return Form(url, json.dumps(manifest.build(choices, redirect_url, context.settings.base_url)))


def _pending(context: Context) -> dict[str, Any]:
    with context.store.read() as connection:
        pending = stored_settings.get(connection, _PENDING) or {}
    return pending if "choices" in pending else {}


def begun(context: Context) -> manifest.Choices | None:
    """What was chosen for a set-up that has not been finished."""
    pending = _pending(context)
    return manifest.Choices(**pending["choices"]) if pending else None


def finish(context: Context, code: str, state: str) -> str:
    """Exchange GitHub's code for the App's credentials, and store them with the public address.

    Returns the `redirect_url` that the flow began with. Raises `SetupError`.
    """
    pending = _pending(context)
    is_ours = pending and hmac.compare_digest(state.encode(errors="replace"), pending["state"].encode())
    if not (is_ours and code) or context.now() > pending["until"]:
        raise SetupError("This is not the answer to a set-up begun here within the last hour. Start again.")
    if problem := obstacle(context):
        raise SetupError(problem)
    try:
        made = Client(context.settings.github_api_url, None).post(
            f"/app-manifests/{segment(code)}/conversions"
        )
    except errors.GitHubError as error:
        # The error's own text has the path, and so the code.
        again = "Load this page again" if isinstance(error, errors.Uncertain) else "Start again"
        raise SetupError(
            f"GitHub did not hand over the App ({error.status or 'no answer'}). {again}."
        ) from None
    optional = {name: made.get(name) for name in ("webhook_secret", "client_id", "client_secret")}
    credentials.save(context, AppCredentials(str(made["id"]), made["pem"], **optional))
    with context.store.write() as connection:
        stored_settings.put(connection, _PENDING, {})
        stored_settings.put(connection, f"{_PAGE}:{made['id']}", made["html_url"])
        stored_settings.put(connection, PUBLIC_ADDRESS, pending["choices"]["public_url"])
        tasks.add(connection, context.now(), "app")
    return str(pending["redirect_url"])


def install_url(context: Context) -> str | None:
    """Where on GitHub an App that was created here is installed."""
    app = credentials.app_credentials(context)
    with context.store.read() as connection:
        page = stored_settings.get(connection, f"{_PAGE}:{app.app_id}") if app else None
    return f"{page}/installations/new" if page else None
