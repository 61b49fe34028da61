"""Read a thread or a commit as people type it. What can be read in two ways is refused, with both."""

import re
from typing import Any

from app.bot.write_rules import Refused
from app.names import ThreadName, parse_thread
from app.threads import summaries
from app.threads.sight import Sight

_REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
_HASH = r"(?P<commit>[0-9a-f]{7,64})"
_HOST = re.compile(r"(?:https?://|(?=[^/]+\.[^/]+/[^/]+/))(?:www\.)?([^/]+)", re.I)
_COMMITS = (
    rf"(?:{_REPO}?@)?{_HASH}",
    rf"(?:https?://)?[^/]+/{_REPO}/(?:commit|pull/\d+/commits)/{_HASH}(?:[/#?.].*)?",
)
_NUMBER = re.compile(r"#?([1-9]\d{0,17})", re.A)
_HASH_OF_DIGITS = re.compile(r"\d{7,64}", re.A)
_PART_OF_HASH = re.compile(r"@?[0-9a-f]{4,6}", re.I)


def original(sight: Sight, text: str) -> ThreadName:
    """The thread that a duplicate repeats: `12`, `#12`, `owner/repo#12`, its URL or a ticket's key."""
    _check_host(sight, text)
    if _HASH_OF_DIGITS.fullmatch(text) and not _may_be_number(sight, text):
        raise Refused(f"{text} looks like a commit. If it is a thread, write it with a # in front")
    named = _thread(sight, text)
    if named is None or (named.tracker and named.repo):
        raise Refused("name the original as #12, owner/repo#12, its address or a ticket's key")
    return named


def closer(sight: Sight, text: str) -> dict[str, Any]:
    """A pull request or a commit, as a `closed-via` decision holds it."""
    _check_host(sight, text)
    if _HASH_OF_DIGITS.fullmatch(text) and _may_be_number(sight, text):
        raise Refused(f"is that a pull request or a commit? Write #{text} or @{text}")
    for form in _COMMITS:
        if found := re.fullmatch(form, text, re.I | re.A):
            repo = sight.repo_name(found["repo"])
            return {"commit": found["commit"].lower()} | ({"repo": repo} if repo else {})
    named = _thread(sight, text)
    if named and not named.tracker:
        return {"repo": named.repo, "number": named.number}
    if _PART_OF_HASH.fullmatch(text):
        raise Refused("give at least 7 characters of a commit's hash")
    raise Refused("name what closed it by a pull request's number or a commit's hash")


def _thread(sight: Sight, text: str) -> ThreadName | None:
    if found := _NUMBER.fullmatch(text):
        return ThreadName(None, int(found[1]))
    try:
        named = parse_thread(text)
    except ValueError:
        return None
    return ThreadName(sight.repo_name(named.repo), named.number, named.tracker)


def _check_host(sight: Sight, text: str) -> None:
    found, own = _HOST.match(text), sight.repository
    if found and found[1].lower() != own.host:
        raise Refused(f"that address is on {found[1]}, and {own.name} is on {own.host}")


def _may_be_number(sight: Sight, digits: str) -> bool:
    """Whether the repository's numbers come anywhere near."""
    highest = summaries.highest_number(sight.connection, sight.repository.id)
    return not digits.startswith("0") and int(digits) <= 2 * highest
