"""The accounts under which Triagebox writes on GitHub, or once did."""

from sqlalchemy import Connection, select

from app.store import stored_settings
from app.store.tables.operations import store_settings

_SLUG = "github_slug:"


def slug(connection: Connection, app_id: str) -> str | None:
    """The App's login without `[bot]`, if GitHub has told it."""
    found: str | None = stored_settings.get(connection, _SLUG + app_id)
    return found


def save(connection: Connection, app_id: str, slug: str) -> None:
    stored_settings.put(connection, _SLUG + app_id, slug)


def slugs(connection: Connection) -> frozenset[str]:
    """Those of every App that the store has been used with, in lower case."""
    named = store_settings.c.name.startswith(_SLUG, autoescape=True)
    return frozenset(map(str.lower, connection.scalars(select(store_settings.c.value).where(named))))
