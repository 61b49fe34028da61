"""The App's installations, the repositories that are read from GitHub, and their workflow runs."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Text, exists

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

# The fields of `flakes.rules.endings.RunEnd`, once for each pull request that the run may be for.
workflow_runs = table(
    "workflow_runs",
    "record",
    repository_id(primary_key=True, autoincrement=False),
    # GitHub's own id.
    Column("run", BigInteger, primary_key=True, autoincrement=False),
    # 0 for none.
    Column("pull", BigInteger, primary_key=True, autoincrement=False),
    Column("commit", Text, nullable=False),
    Column("workflow", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("ending", Text, nullable=False),
    Column("started_at", Text, nullable=False),
    Column("is_read", Boolean, nullable=False),
    Column("jobs", Json, nullable=False),
    Column("unread", Json, nullable=False),
    Index(None, "repository_id", "commit"),
    Index(None, "repository_id", "pull"),
    Index(None, "repository_id", "started_at"),
)

# True of a repository that was read from GitHub and no longer is, so that it could turn private unseen.
UNWATCHED = exists().where(
    github_sources.c.repository_id == repositories.c.id,
    ~github_sources.c.enrolled,
    ~exists().where(
        installations.c.id == github_sources.c.installation_id, installations.c.status == "active"
    ),
)
