"""The records of GitHub's migration archive, put in the words of the REST API.

An archive has a file of each kind of record, such as `issue_comments_000001.json`. A record names its user,
labels and repository by their web addresses, and has no number or state. Each can be read by itself.
"""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from app.sources.json_values import listed

THREADS = ("issue", "pull_request")
COMMENTS = ("issue_comment", "pull_request_review", "pull_request_review_comment")
EVENT = "issue_event"
REPOSITORY = "repository"

_OTHERS = re.compile(
    r"user|bot|mannequin|organization|team|milestone|attachment|release|project|protected_branch"
    r"|commit_comment|discussion\w*|pull_request_review_thread|repository_\w+"
)
_NEVER_IN_A_RECORD = frozenset(("html_url", "number", "key", "repo", "author"))
_REVIEW_STATES = {0: "pending", 1: "commented", 30: "changes_requested", 40: "approved", 50: "dismissed"}
_FILE = re.compile(r"((?:.*/)?)([a-z_]+)_\d{6}\.json")
_READ_FILES = {f"{kind}s" for kind in (*THREADS, *COMMENTS, EVENT)} | {"repositories"}
_EXTRAS = (
    "schema.json",
    "urls.json",
    "attachments/",
    "repositories/",
    "repository_files/",
    "release_assets/",
)


def extras(names: list[str]) -> set[str]:
    """The files and folders among `names` that belong to an archive and say nothing of its threads."""
    present = set(names)
    files = [file for name in names if (file := _FILE.fullmatch(name)) and f"{file[1]}schema.json" in present]
    unread = {file[0] for file in files if file[2] not in _READ_FILES}
    return unread | {file[1] + extra for file in files for extra in _EXTRAS}


def kind_of(value: dict[str, Any]) -> str | None:
    """The type of an archive's record, or None if `value` is no such record."""
    if "version" in value and value.keys() <= {"version", "github_sha"}:
        return "schema"
    kind, url = value.get("type"), value.get("url")
    if not isinstance(kind, str) or not isinstance(url, str) or not _NEVER_IN_A_RECORD.isdisjoint(value):
        return None
    return kind if kind in (*THREADS, *COMMENTS, EVENT, REPOSITORY) or _OTHERS.fullmatch(kind) else None


def thread(record: dict[str, Any]) -> dict[str, Any]:
    """An issue or a pull request."""
    rest = record | {"user": _login(record.get("user"))}
    if "closed_at" in record:
        rest["state"] = "closed" if record["closed_at"] else "open"
    if isinstance(base := record.get("base"), dict):
        rest["base"] = {"ref": base.get("ref")}
    if (labels := listed(record.get("labels"))) is not None:
        rest["labels"] = [_label(label) for label in labels]
    if "assignees" in record or "assignee" in record:
        rest["assignees"] = [
            _login(user) for user in listed(record.get("assignees")) or [record.get("assignee")]
        ]
    if record.get("milestone"):
        del rest["milestone"]  # The address holds only its number. The thread's events have its title.
    return rest


def comment(record: dict[str, Any]) -> dict[str, Any]:
    """A comment, a review or a comment in a review."""
    state = record.get("state")
    return record | {
        "user": _login(record.get("user")),
        "issue_url": record.get("issue") or record.get("pull_request"),
        "created_at": record.get("submitted_at") or record.get("created_at"),
        "state": _REVIEW_STATES.get(state, "commented") if isinstance(state, int) else state,
    }


def event(record: dict[str, Any]) -> dict[str, Any]:
    """An entry of a timeline. One about assignees does not tell who assigned whom, and so says nothing."""
    its_repo = record.get("commit_repository")
    return record | {
        "event": None if record.get("event") in ("assigned", "unassigned") else record.get("event"),
        "actor": _login(record.get("actor")),
        "commit_url": f"/repos{urlsplit(its_repo).path}/commits/" if isinstance(its_repo, str) else None,
        "label": record.get("label_name") or _label(record.get("label")),
        "milestone": record.get("milestone_title"),
        "rename": {"from": record.get("title_was"), "to": record.get("title_is")},
    }


def repository(record: dict[str, Any]) -> dict[str, Any]:
    """The repository itself."""
    return record | {"full_name": urlsplit(record["url"]).path.strip("/"), "html_url": record["url"]}


def _login(url: Any) -> Any:
    if not isinstance(url, str):
        return url
    folder, _, login = unquote(url).rstrip("/").rpartition("/")
    return f"{login.removesuffix('[bot]')}[bot]" if folder.endswith("/apps") else login


def _label(url: Any) -> Any:
    found = re.fullmatch(r"https?://(?:[^/]+/){3}labels/(.+)", url) if isinstance(url, str) else None
    return unquote(found[1]) if found else url
