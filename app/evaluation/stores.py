"""A store of its own for each tracker that is evaluated."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from app import settings
from app.context import Context
from app.imports import file_import
from app.pipeline import refresh
from app.sources import files


@contextmanager
def imported(path: Path, repo: str | None = None) -> Iterator[Context]:
    """A temporary store that holds the file, with everything derived from it."""
    with tempfile.TemporaryDirectory() as folder:
        context = Context.open(settings.load(database_url=f"sqlite:///{folder}/store.db"))
        with closing(context.store):
            outcomes = file_import.store_failure_lists(context, files.read(path), repo, file_import.Tally())
            file_import.store_outcomes(context, outcomes, lambda _: None)
            refresh.refresh_all(context)
            yield context
