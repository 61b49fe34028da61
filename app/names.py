"""How repositories and threads are named."""

import re
from dataclasses import dataclass

from app.events import GITHUB_HOST

DIGEST_MARKER = "<!-- triagebox:digest "
"""What the issue that holds the digest begins with."""

_REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
_FORMS = (
    rf"{_REPO}#(?P<number>\d{{1,18}})",
    rf"(?:{_REPO}#)?(?P<tracker>[A-Za-z][A-Za-z0-9_]*)-(?P<number>\d{{1,18}})",
    rf"(?:https?://)?(?:www\.)?(?P<host>[^/]+)/{_REPO}/(?:issues|pull)/(?P<number>\d{{1,18}})(?:[/#?].*)?",
)


def slug(name: str) -> str:
    """The form of `owner/repo` that ignores case and survives graduation from the Apache Incubator."""
    return (
        name.lower().replace("apache/incubator-", "apache/")
        if name.lower().startswith("apache/")
        else name.lower()
    )


@dataclass(frozen=True, slots=True)
class ThreadName:
    """A thread as a person writes it."""

    repo: str | None
    number: int
    tracker: str = ""
    host: str | None = None


def parse_thread(text: str) -> ThreadName:
    """Read `owner/repo#12`, a thread's URL, `KAFKA-4` or `owner/repo#KAFKA-4`. Raises ValueError."""
    for form in _FORMS:
        if match := re.fullmatch(form, text.strip(), re.A):
            parts = match.groupdict()
            host = parts.get("host")
            return ThreadName(
                parts["repo"], int(parts["number"]), parts.get("tracker", "").upper(), host and host.lower()
            )
    raise ValueError(
        f"{text!r} is not a thread: write OWNER/REPO#N, its URL, or a ticket's key such as KAFKA-4"
    )


def web_url(host: str, repo: str, number: int, *, is_pull: bool = False) -> str:
    """A thread's page on GitHub."""
    return f"https://{host or GITHUB_HOST}/{repo}/{'pull' if is_pull else 'issues'}/{number}"


def ticket_url(site: str | None, key: str, comment: int | None = None) -> str | None:
    """A ticket's page on Jira, or one comment there. None if the Jira's address is not known."""
    focus = f"?focusedCommentId={comment}#comment-{comment}" if comment else ""
    return site and f"{site}/browse/{key}{focus}"
