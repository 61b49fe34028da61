"""The App's installations, and the repositories that are read from GitHub."""

from sqlalchemy import BigInteger, Boolean, Column, Text, exists

from app.store.tables.base import Json, repository_id, table
from app.store.tables.core import repositories

installations = table(
    "installations",
    "record",
    # GitHub's own id.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("account", Text),
    Column("status", Text, nullable=False),
    Column("permissions", Json),
)

github_sources = table(
    "github_sources",
    "record",
    repository_id(primary_key=True, autoincrement=False),
    # Null if the App is not installed there, or no longer.
    Column("installation_id", BigInteger, index=True),
    # Someone asked for it to be read with the plain token.
    Column("enrolled", Boolean, nullable=False, default=False),
    # Everything that happened before this time has been read.
    Column("synced_at", Text),
)

# True of a repository that was read from GitHub and no longer is, so that it could turn private unseen.
UNWATCHED = exists().where(
    github_sources.c.repository_id == repositories.c.id,
    ~github_sources.c.enrolled,
    ~exists().where(
        installations.c.id == github_sources.c.installation_id, installations.c.status == "active"
    ),
)
