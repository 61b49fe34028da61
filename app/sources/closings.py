"""GitHub's own words for a close, which are the same in its mails and on its pages."""

import re

from app.events import CloseReason, Ref
from app.sources.mail.message import NUMBER, REPO_NAME

CLOSING = (
    r"(?: as (?:a )?(?P<reason>completed|not planned|resolved|duplicate))?"
    r"(?: ?(?:via|in|of|with) (?:commit )?"
    rf"(?:(?P<via_repo>{REPO_NAME})@?)?(?:#(?P<via_number>{NUMBER})|(?P<via_commit>[0-9a-f]{{7,64}})))?"
)
"""What may follow "closed this" or "Closed #12", as in " as completed in #34"."""

_REASONS: dict[str, CloseReason] = {
    "completed": "completed",
    "resolved": "completed",
    "not_planned": "not_planned",
    "duplicate": "duplicate",
}


def reason(words: str | None) -> CloseReason | None:
    """A close's reason, written as `not planned`, `not_planned` or `NOT_PLANNED`."""
    return _REASONS.get((words or "").lower().replace(" ", "_"))


def via(match: re.Match[str], repo: str) -> Ref | None:
    """The closer in a match of a pattern that contains `CLOSING`, as seen from `repo`."""
    other = match["via_repo"] if (match["via_repo"] or repo).lower() != repo.lower() else None
    if match["via_number"]:
        return Ref(number=int(match["via_number"]), repo=other)
    return Ref(commit=match["via_commit"], repo=other) if match["via_commit"] else None
