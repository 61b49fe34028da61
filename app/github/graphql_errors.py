"""GraphQL reports its errors with status 200. Tell those that last from those that may pass."""

from collections.abc import Mapping, Sequence
from typing import Any

from app.github import errors
from app.text import shorten

_LASTING: dict[str, type[errors.GitHubError]] = {
    "NOT_FOUND": errors.NotFound,
    "FORBIDDEN": errors.Forbidden,
    "INSUFFICIENT_SCOPES": errors.Forbidden,
    "UNPROCESSABLE": errors.Rejected,
    "MAX_NODE_LIMIT_EXCEEDED": errors.Rejected,
}
_PASSING_WORDS = ("something went wrong", "timeout", "timed out", "timedout", "try again")


def listed(answer: Any) -> list[Mapping[str, Any]]:
    found = answer.get("errors") if isinstance(answer, dict) else None
    return [each if isinstance(each, dict) else {"message": each} for each in found or ()]


def is_rate_limit(reported: Sequence[Mapping[str, Any]]) -> bool:
    return any(
        str(error.get("type")).startswith("RATE_LIMIT") or "rate limit" in str(error.get("message")).lower()
        for error in reported
    )


def data_of(answer: Any) -> dict[str, Any]:
    """The answer's `data` if it is whole. Else raises `GitHubError`: one that may pass, if there is any."""
    if raised := list(map(_typed, listed(answer))):
        raise min(
            raised, key=lambda e: (not isinstance(e, errors.Uncertain), isinstance(e, errors.Concealed))
        )
    if not isinstance(answer, dict) or not isinstance(data := answer.get("data"), dict):
        raise errors.Uncertain("GraphQL: the answer has neither data nor errors")
    return data


def _typed(error: Mapping[str, Any]) -> errors.GitHubError:
    message = f"GraphQL: {shorten(str(error.get('message')), 200)}"
    kind = _LASTING.get(str(error.get("type")))
    if kind in (errors.NotFound, errors.Forbidden) and len(error.get("path") or ()) > 1:
        return errors.Concealed(message)
    # A query that does not fit the schema is refused with the place of the fault, and without a type.
    is_invalid = "locations" in error and "type" not in error
    if is_invalid and not any(words in message.lower() for words in _PASSING_WORDS):
        return errors.Rejected(message)
    # GitHub does not list its types, so one that is unknown gets the benefit of the doubt.
    return (kind or errors.Uncertain)(message)
