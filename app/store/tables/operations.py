"""What running the service needs: raw deliveries, background tasks and stored settings."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Text,
    UniqueConstraint,
    text,
)

from app.store.tables.base import Id, Json, repository_id, row_id, table, thread_id

deliveries = table(
    "deliveries",
    "record",
    row_id(),
    Column("guid", Text, nullable=False),
    # The GUID is not signed, so a repeat must have the same body too.
    Column("digest", Text, nullable=False),
    Column("name", Text, nullable=False),
    # Null once purged.
    Column("body", LargeBinary),
    Column("received_at", Text, nullable=False),
    Column("status", Text, nullable=False, default="pending"),
    Column("attempts", Integer, nullable=False, default=0),
    # When a worker may take it: at once if null, else when another's lease or a pause has ended.
    Column("due_at", Text),
    Column("error", Text),
    Column("repository_id", Id),
    Column("thread_id", Id, index=True),
    UniqueConstraint("guid", "digest"),
    Index(None, "status", "id"),
)

# The columns are the fields of `app.tasks.Task`.
tasks = table(
    "tasks",
    "record",
    row_id(),
    repository_id(nullable=True),
    thread_id(nullable=True, index=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    # What it is about, and how far it has come.
    Column("state", Json, nullable=False),
    # Null when it has nothing to do until it is asked for again.
    Column("due_at", Text),
    # A random value, which only the worker that has the task knows.
    Column("lease", Text),
    Column("leased_until", Text),
    # A request that comes between the first part and the last may be about what the first had read.
    Column("is_begun", Boolean, nullable=False, default=False),
    Column("is_asked_again", Boolean, nullable=False, default=False),
    # Tries since the last one that went well.
    Column("attempts", Integer, nullable=False, default=0),
    Column("is_set_aside", Boolean, nullable=False, default=False),
    Column("error", Text),
    Column("ran_at", Text),
    UniqueConstraint("repository_id", "kind", "key"),
    Index(None, "kind", "due_at"),
)

# To a unique constraint, no two nulls are equal.
_OWN = text("repository_id IS NULL")
Index(
    "ix_tasks_of_the_store", tasks.c.kind, tasks.c.key, unique=True, sqlite_where=_OWN, postgresql_where=_OWN
)

store_settings = table(
    "store_settings",
    "record",
    Column("name", Text, primary_key=True),
    Column("value", Json, nullable=False),
)

repository_settings = table(
    "repository_settings",
    "record",
    repository_id(primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Json, nullable=False),
)


uploads = table(
    "uploads",
    "record",
    row_id(),
    # The only repository that it may import into. Null for an operator's, which may import into any.
    repository_id(nullable=True, index=True),
    Column("name", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Text, nullable=False),
    # receiving, waiting, reading, asking, done, failed, taking-back or taken-back.
    Column("status", Text, nullable=False),
    Column("size", BigInteger, nullable=False, default=0),
    Column("bytes_read", BigInteger, nullable=False, default=0),
    Column("tally", Json),
    Column("problems", Json, nullable=False, default=()),
    # Of its bytes. Null for one of an earlier release, which did not keep what it brought.
    Column("digest", Text),
    # While it is asking: the first few threads that name no repository.
    Column("unnamed", Json),
    # The answer: the repository of those threads, or empty to leave them out.
    Column("belongs_to", Text),
    Column("undone_by", Text),
)

# An upload's bytes, until it has been read. They are here because workers may share no disk.
upload_parts = table(
    "upload_parts",
    "record",
    Column("upload_id", Id, ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)


def _upload_id() -> Column[int]:
    """Null stands for all sources that are no uploads."""
    return Column("upload_id", Id, ForeignKey("uploads.id", ondelete="CASCADE"), index=True)


# See `store.provenance`. These have no unique key, so that when two repositories become one, all rows stay.
event_sources = table(
    "event_sources",
    "events",
    row_id(),
    Column("event_id", Id, ForeignKey("events.id", ondelete="CASCADE"), nullable=False, index=True),
    _upload_id(),
    Column("at", Text),
    Column("origin", Text, nullable=False),
    Column("silent_on", Json),
)

repository_sources = table(
    "repository_sources",
    "record",
    row_id(),
    repository_id(index=True),
    _upload_id(),
    # The fields of `store.provenance.Said`.
    Column("said", Json, nullable=False),
)
