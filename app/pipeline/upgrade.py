"""After an upgrade that changes any rule, have every conclusion drawn again."""

import hashlib
import threading
from functools import cache
from pathlib import Path

from app.context import Context
from app.labels import models
from app.pipeline import rebuild
from app.store import repositories, stored_settings
from app.store.database import advisory_lock
from app.store.repositories import RepositoryIndex

_MADE_WITH = "made-with"
_APP = Path(__file__).parents[1]
_RULES = ("evidence", "lifecycle", "threads", "labels", "duplicates", "flakes", "clones", "pipeline")


@cache
def version(app: Path = _APP) -> str:
    """A hash of the code and the model that conclusions come from, so that no one has to raise a number."""
    in_folders = (path for folder in _RULES for path in (app / folder).rglob("*"))
    files = sorted(
        path for path in (*in_folders, *app.glob("*.py")) if path.suffix in (".py", ".npz", ".toml")
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def notice(context: Context) -> None:
    """Mark what another release made as out of date.

    A process looks only once, so that workers of two releases do not undo each other's work for ever.
    """
    if (looked := context.shared(_looked)).is_set():
        return
    with context.store.read() as connection:
        is_current = stored_settings.get(connection, _MADE_WITH) == version()
    if not is_current:
        with context.store.write() as connection:
            advisory_lock(connection, _MADE_WITH)
            if stored_settings.get(connection, _MADE_WITH) not in (None, version()):
                for repository_id, repository in sorted(RepositoryIndex(connection).by_id.items()):
                    repositories.lock(connection, repository_id)
                    rebuild.start_afresh(connection, repository)
                    models.want_training(connection, repository_id, context.now())
            stored_settings.put(connection, _MADE_WITH, version())
    looked.set()


def _looked(_: Context) -> threading.Event:
    return threading.Event()
