"""The App's installations, the repositories that are read from GitHub, and the reading that waits."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Text, UniqueConstraint, exists

from app.store.tables.base import Json, repository_id, row_id, table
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

github_tasks = table(
    "github_tasks",
    "record",
    row_id(),
    repository_id(nullable=True, index=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("urgency", Integer, nullable=False),
    # How far it has come.
    Column("state", Json, nullable=False),
    # Null when it has nothing to do until it is asked for again.
    Column("due_at", Text),
    Column("leased_until", Text),
    # Counts requests for it, so that one made while it runs is not lost.
    Column("asked", Integer, nullable=False, default=1),
    Column("failures", Integer, nullable=False, default=0),
    Column("error", Text),
    Column("ran_at", Text),
    UniqueConstraint("kind", "key"),
    Index(None, "due_at"),
)
