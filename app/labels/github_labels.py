"""The labels that a repository has on GitHub, whether or not any thread carries them."""

from collections.abc import Iterable

from sqlalchemy import Connection

from app.store import stored_settings

_NAME = "github-labels"


def save(connection: Connection, repository_id: int, names: Iterable[str]) -> None:
    stored_settings.put(connection, _NAME, sorted(set(names)), repository_id)


def load(connection: Connection, repository_id: int) -> list[str]:
    """Their names as of the last sync; none before the first."""
    return list(stored_settings.get(connection, _NAME, repository_id) or ())
