"""The ways in which a request to GitHub fails, told apart by what the caller should do next."""

from datetime import datetime

from app import times
from app.redaction import redact


class GitHubError(Exception):
    """A request failed. The message is fit to show, and never holds a credential."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(redact(message))
        self.status = status


class RateLimited(GitHubError):
    """Nothing was done. Ask again at `retry_at`, and no sooner."""

    def __init__(self, retry_at: datetime, status: int | None = None) -> None:
        super().__init__(f"GitHub's rate limit: waiting until {times.from_datetime(retry_at)}", status)
        self.retry_at = retry_at


class Spent(RateLimited):
    """The process has used up its own allowance. Another may ask at once."""

    def __str__(self) -> str:
        return "it is left for the next pass"


class Uncertain(GitHubError):
    """A server error or a broken connection. A write may or may not have happened."""


class Forbidden(GitHubError):
    """The credential lacks a permission, or its installation is suspended or removed."""


class Unauthorized(Forbidden):
    """The credential itself is wrong or has expired."""


class Concealed(Forbidden):
    """GraphQL shows what was asked about, but not something that it points to."""


class NotFound(GitHubError):
    """There is no such thing, or the credential may not see it."""


class Gone(GitHubError):
    """It was deleted, or has expired."""


class Moved(GitHubError):
    """The repository was renamed or the issue transferred. Nothing was done at `location`."""

    def __init__(self, location: str, status: int) -> None:
        super().__init__(f"moved to {location}", status)
        self.location = location


class Rejected(GitHubError):
    """The request is at fault, as with a 422, so repeating it is of no use."""


class TooLarge(GitHubError):
    """A download is over the limit that its caller set."""


def is_withheld(error: GitHubError) -> bool:
    """Whether GitHub will not show the thing at all: it is private or deleted, or was taken down."""
    return error.status in (404, 451) or (error.status == 403 and "access blocked" in str(error).lower())


def is_deleted(error: Gone) -> bool:
    """Whether a 410 says so. Every issue of a repository that has switched them off answers 410 too."""
    return "deleted" in str(error).lower()
