"""Run one errand, and reschedule it if GitHub cannot answer now."""

import logging
from collections.abc import Callable

from app.context import Context
from app.github import errors
from app.store import errands
from app.store.errands import Errand, Kind
from app.store.repositories import Repository, RepositoryIndex

log = logging.getLogger(__name__)


def run_one(context: Context, kind: Kind, run: Callable[[Context, Errand, Repository], None]) -> int:
    """Give the oldest due errand to `run`, which ends it. Returns 1, or 0 if none is due."""
    with context.store.read() as connection:
        if not errands.any_due(connection, kind, context.clock()):
            return 0
    with context.store.write() as connection:
        errand = errands.claim(connection, kind, context.clock())
        if errand is None:
            return 0
        repository = RepositoryIndex(connection).by_id[errand.repository_id]
    try:
        run(context, errand, repository)
    except errors.RateLimited as error:
        with context.store.write() as connection:
            errands.postpone(connection, errand, error.retry_at, str(error))
    except Exception as error:
        is_expected = isinstance(error, errors.GitHubError)
        log.warning("%s errand %s failed: %s", kind, errand.id, error, exc_info=not is_expected)
        with context.store.write() as connection:
            errands.fail(
                connection, errand, context.clock(), str(error) if is_expected else type(error).__name__
            )
    return 1
