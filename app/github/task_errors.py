"""What a failed request to GitHub means for the task that made it."""

from collections.abc import Iterator
from contextlib import contextmanager

from app import tasks
from app.github import errors


@contextmanager
def translated() -> Iterator[None]:
    """A rate limit postpones the task. Only an error that may pass has it tried again."""
    try:
        yield
    except errors.RateLimited as error:
        raise tasks.Postponed(error.retry_at, str(error)) from error
    except errors.GitHubError as error:
        may_pass = isinstance(error, errors.Uncertain | errors.Forbidden)
        raise tasks.Failed(str(error), final=not may_pass) from error
