"""Who Triagebox is on GitHub: an App, from the settings or the store, or a token.

A token only reads, unless it is that of a workflow in the repository itself.
"""

import json
import threading
import time
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from pydantic import SecretStr

from app import logs
from app.auth import encryption, installations
from app.context import Context
from app.github.auth import App, Token
from app.github.client import Client
from app.github.limits import Allowance
from app.store import app_accounts, stored_settings
from app.store.repositories import Repository

RELOAD_SECONDS = 2.0
"""How long a process may go without noticing credentials that another has stored."""

_STORED = "github_app"


@dataclass(frozen=True)
class AppCredentials:
    """What GitHub hands over when an App is created."""

    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        logs.hide(self.webhook_secret, self.client_secret)


@dataclass(frozen=True, slots=True)
class Access:
    """The client and the path with which to reach one repository."""

    client: Client
    path: str
    """What its endpoints start with. It holds GitHub's id where known, which outlasts any rename."""
    may_write: bool


class _Held:
    """This process's copy of the stored credentials, and its clients with their tokens and limits."""

    def __init__(self, context: Context) -> None:
        self.lock = threading.Lock()
        self.fresh_until = 0.0
        self.encrypted: str | None = None
        self.stored: AppCredentials | None = None
        self.problem: str | None = None
        self.apps: dict[AppCredentials, App] = {}
        token = _plain(context.settings.github_token)
        self.allowance = Allowance()
        url = context.settings.github_api_url
        self.reader = Client(url, Token(token), context.clock, self.allowance) if token else None
        self.job_logins: dict[int, str] = {}


def _plain(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _current(context: Context) -> _Held:
    held = context.shared(_Held)
    with held.lock:
        if time.monotonic() >= held.fresh_until:
            with context.store.read() as connection:
                encrypted = stored_settings.get(connection, _STORED)
            if encrypted != held.encrypted:
                held.encrypted, held.stored, held.problem = encrypted, None, None
                try:
                    if encrypted:
                        held.stored = AppCredentials(**json.loads(encryption.decrypt(context, encrypted)))
                except encryption.EncryptionError as error:
                    held.problem = str(error)
            held.fresh_until = time.monotonic() + RELOAD_SECONDS
    return held


def app_credentials(context: Context) -> AppCredentials | None:
    """The App's credentials: those in the settings, else those that the set-up page stored."""
    given = context.settings
    if given.github_app_id and given.github_private_key:
        return AppCredentials(
            given.github_app_id,
            given.github_private_key.get_secret_value(),
            _plain(given.webhook_secret),
            given.github_client_id,
            _plain(given.github_client_secret),
        )
    return _current(context).stored


def webhook_secrets(context: Context) -> list[str]:
    """The secrets that a delivery may be signed with: that of the settings, and that of a stored App."""
    stored = _current(context).stored
    known = (_plain(context.settings.webhook_secret), stored.webhook_secret if stored else None)
    return [secret for secret in known if secret]


def storage_problem(context: Context) -> str | None:
    """Why the stored credentials cannot be decrypted, if so."""
    return _current(context).problem


def save(context: Context, credentials: AppCredentials) -> None:
    """Store credentials, encrypted. Raises `EncryptionError`."""
    encrypted = encryption.encrypt(context, json.dumps(asdict(credentials)).encode())
    with context.store.write() as connection:
        stored_settings.put(connection, _STORED, encrypted)
    held = context.shared(_Held)
    with held.lock:
        held.fresh_until = 0


def app(context: Context) -> App | None:
    """The App, if there is one."""
    credentials = app_credentials(context)
    if credentials is None:
        return None
    held, url = context.shared(_Held), context.settings.github_api_url
    made = App(url, credentials.app_id, credentials.private_key, context.clock, held.allowance)
    return held.apps.setdefault(credentials, made)


def allowance(context: Context) -> Allowance:
    return context.shared(_Held).allowance


def write_as_job(context: Context, repository: Repository, login: str) -> None:
    """Let this process write to a repository with the token, which is its workflow's and has this login."""
    context.shared(_Held).job_logins[repository.id] = login
    with context.store.write() as connection:
        app_accounts.save(connection, "job", login.removesuffix("[bot]"))
        since = stored_settings.get(connection, installations.JOB_SINCE, repository.id) or context.now()
        stored_settings.put(connection, installations.JOB_SINCE, since, repository.id)


def job_login(context: Context, repository: Repository) -> str | None:
    """What `write_as_job` was given."""
    return context.shared(_Held).job_logins.get(repository.id)


def token_client(context: Context) -> Client | None:
    """The client of the plain token, if there is one."""
    return context.shared(_Held).reader


def requests_left(context: Context) -> dict[str, int]:
    """What GitHub last told this process was left of each credential's hourly limit."""
    github = app(context)
    clients = {f"installation {i}": client for i, client in (github.installations if github else {}).items()}
    clients |= {"token": reader} if (reader := token_client(context)) else {}
    budgets = {name: client.limits.budgets.get("core") for name, client in clients.items()}
    now = context.clock()
    return {name: b.remaining if now < b.reset else b.limit for name, b in budgets.items() if b}


def any_given(context: Context) -> bool:
    """Whether anything can be asked of GitHub at all."""
    return token_client(context) is not None or app_credentials(context) is not None


def host(context: Context) -> str:
    """The host of the GitHub that the credentials are for, as repositories give it."""
    return urlsplit(context.settings.github_web_url).netloc.lower()


def known_bot_login(context: Context) -> str | None:
    """The login under which the App writes, if GitHub has told it yet. Asks nothing of GitHub."""
    credentials = app_credentials(context)
    if credentials is None:
        return None
    with context.store.read() as connection:
        slug = app_accounts.slug(connection, credentials.app_id)
    return f"{slug}[bot]" if slug else None


def bot_login(context: Context, *, ask_again: bool = False) -> str | None:
    """The login under which the App writes; None without an App. Raises `GitHubError` if it must ask."""
    if not ask_again and (known := known_bot_login(context)):
        return known
    credentials, github = app_credentials(context), app(context)
    if credentials is None or github is None:
        return None
    slug = github.client.get("/app")["slug"]
    with context.store.write() as connection:
        app_accounts.save(connection, credentials.app_id, slug)
    return f"{slug}[bot]"


def client_for(context: Context, repository: Repository) -> Access | None:
    """How to reach a repository: its installation if that is active, else the token."""
    with context.store.read() as connection:
        source = installations.source(connection, repository.id)
    path = f"/repositories/{repository.github_id}" if repository.github_id else f"/repos/{repository.name}"
    if source and source.installation_id and source.installed and (github := app(context)):
        return Access(github.installation(source.installation_id), path, may_write=True)
    # Another host's repository of the same name or id is another repository.
    if (reader := token_client(context)) and (
        repository.host == host(context) or (source and source.enrolled)
    ):
        return Access(reader, path, may_write=job_login(context, repository) is not None)
    return None
