"""What the App asks for, and the manifest from which GitHub creates it."""

import ipaddress
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode, urlsplit

from app.settings import site_address

WEBHOOK_PATH = "/webhooks/github"
SIGN_IN_PATH = "/sign-in/github/callback"


@dataclass(frozen=True, slots=True)
class Permission:
    """One permission, at the highest level that any feature needs."""

    title: str
    level: str
    reason: str


PERMISSIONS = {
    "metadata": Permission(
        "Metadata", "read", "The repository's name, and the role of whoever gives a command"
    ),
    "issues": Permission("Issues", "write", "Read issues and comments; add labels and keep one comment"),
    "pull_requests": Permission(
        "Pull requests", "write", "Read pull requests; say which failures are flakes"
    ),
    "contents": Permission(
        "Contents",
        "read",
        "Read .github/triagebox.yml, CODEOWNERS and the paths of files, and hear of pushed commits",
    ),
    "actions": Permission("Actions", "read", "Read failed jobs' logs and JUnit artifacts"),
}
EVENTS = (
    "issues",
    "issue_comment",
    "label",
    "milestone",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "push",
    "repository",
    "workflow_run",
)
"""Those about installations are always sent, and a manifest must not name them."""
OPTIONAL_EVENTS = ("milestone",)
"""An App that lacks one of these learns the same from the next sync."""


class BadChoices(ValueError):
    """What GitHub would refuse. `fields` says what to enter instead, by the names in `Choices`."""

    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(" ".join(fields.values()))
        self.fields = fields


@dataclass(frozen=True, slots=True)
class Choices:
    """What the operator decides."""

    name: str
    public_url: str
    organization: str = ""
    """The App's owner; without it, the operator's own account."""
    read_only: bool = False
    for_anyone: bool = False
    """Accounts other than its owner may install it."""


def checked(given: Choices) -> Choices:
    """`given`, tidied. Raises `BadChoices`."""
    name, organization, faults = given.name.strip(), given.organization.strip().removeprefix("@"), {}
    if not (0 < len(name) <= 34 and name.isprintable()):
        faults["name"] = "Give a name of 1 to 34 characters."
    try:
        url = _public(given.public_url)
    except ValueError as error:
        faults["public_url"] = str(error)
    if not re.fullmatch(r"[\w-]{0,100}", organization, re.A):
        faults["organization"] = "Give the organisation by its login, as in its address on GitHub."
    if faults:
        raise BadChoices(faults)
    return replace(given, name=name, public_url=url, organization=organization)


def build(choices: Choices, redirect_url: str, base_url: str | None = None) -> dict[str, Any]:
    """The manifest. People sign in at `base_url`, if that is set."""
    url, site = choices.public_url, base_url or choices.public_url
    return {
        "name": choices.name,
        "description": "Triages flaky tests, slowdowns and broken builds.",
        "url": site,
        "hook_attributes": {"url": url + WEBHOOK_PATH, "active": True},
        "redirect_url": redirect_url,
        "callback_urls": [each + SIGN_IN_PATH for each in dict.fromkeys((site, url))],
        # Where one is sent after installing it. Only the operator may see the set-up page.
        "setup_url": f"{site}/" if choices.for_anyone else f"{site}/setup",
        "public": choices.for_anyone,
        "default_permissions": {
            key: "read" if choices.read_only else wanted.level for key, wanted in PERMISSIONS.items()
        },
        "default_events": list(EVENTS),
    }


def form_url(web_url: str, organization: str, state: str) -> str:
    """Where the browser posts the manifest."""
    owner = f"/organizations/{organization}" if organization else ""
    return f"{web_url.rstrip('/')}{owner}/settings/apps/new?{urlencode({'state': state})}"


def _public(given: str) -> str:
    parts = urlsplit(url := site_address(given).removesuffix(WEBHOOK_PATH))
    if "@" in parts.netloc:
        raise ValueError("Give the address without a name or password.")
    if _is_local(host := parts.hostname or ""):
        raise ValueError(f"GitHub cannot reach {host}: give this server's public address, or a tunnel's.")
    return url


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
