"""What the App asks for, and the manifest from which GitHub creates it."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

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


class BadChoice(ValueError):
    """Something that GitHub would refuse. The message says what to enter instead."""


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


def build(choices: Choices, redirect_url: str) -> dict[str, Any]:
    """The manifest. Raises `BadChoice`."""
    name, url = choices.name.strip(), _public(choices.public_url)
    if not (0 < len(name) <= 34 and name.isprintable()):
        raise BadChoice("The name must have 1 to 34 characters.")
    return {
        "name": name,
        "description": "Triages flaky tests, slowdowns and broken builds.",
        "url": url,
        "hook_attributes": {"url": url + WEBHOOK_PATH, "active": True},
        "redirect_url": redirect_url,
        "callback_urls": [url + SIGN_IN_PATH],
        "public": choices.for_anyone,
        "default_permissions": {
            key: "read" if choices.read_only else wanted.level for key, wanted in PERMISSIONS.items()
        },
        "default_events": list(EVENTS),
    }


def form_url(web_url: str, organization: str, state: str) -> str:
    """Where the browser posts the manifest. Raises `BadChoice`."""
    organization = organization.strip().removeprefix("@")
    if not re.fullmatch(r"[\w-]{0,100}", organization, re.A):
        raise BadChoice("Give the organisation by its login, as in its URL on GitHub.")
    owner = f"/organizations/{organization}" if organization else ""
    return f"{web_url.rstrip('/')}{owner}/settings/apps/new?{urlencode({'state': state})}"


def _public(given: str) -> str:
    url = given.strip().rstrip("/").removesuffix(WEBHOOK_PATH)
    try:
        host = urlsplit(url).hostname if re.fullmatch(r"https?://[^\s?#@]{1,500}", url) else None
    except ValueError:
        host = None
    if not host:
        raise BadChoice("The public address must be a URL such as https://triagebox.example.org.")
    if _is_local(host):
        raise BadChoice(f"GitHub cannot reach {host}: give this server's public address, or a tunnel's.")
    return url


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
