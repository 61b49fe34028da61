"""Repositories, threads, and the events about them."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    SmallInteger,
    Text,
    UniqueConstraint,
    literal_column,
    true,
)

from app.store.tables.base import Id, Json, repository_id, row_id, table, thread_id

repositories = table(
    "repositories",
    "record",
    row_id(),
    Column("host", Text, nullable=False),
    Column("github_id", BigInteger),
    Column("name", Text, nullable=False),
    Column("private", Boolean),
    Column("default_branch", Text),
    # How good the sources of the name and of the two facts above were; a better one replaces them.
    Column("name_rank", Text, nullable=False, default=""),
    Column("facts_rank", Text, nullable=False, default=""),
    # Counts changes to the repository's documents. Raised under its lock, so it has no gaps to miss.
    Column("revision", BigInteger, nullable=False, default=0),
    # A new random value whenever documents were deleted, which no revision shows.
    Column("index_stamp", Text),
    # The address of the Jira that has its tickets. It follows from them: see `threads.jira_site`.
    Column("jira_site", Text),
    UniqueConstraint("host", "github_id"),
)

repository_names = table(
    "repository_names",
    "record",
    repository_id(primary_key=True),
    Column("name", Text, primary_key=True),
    Column("slug", Text, nullable=False, index=True),
)

# Only a thread's identity, which records can point at. What is known of it is in `summaries`.
threads = table(
    "threads",
    "record",
    row_id(),
    repository_id(),
    Column("tracker", Text, nullable=False, default=""),
    Column("number", BigInteger, nullable=False),
    # A comment of it was removed, or it was deleted, transferred or has vanished.
    Column("has_tombstone", Boolean, nullable=False, default=False),
    # It has events that no purge has looked at.
    Column("awaits_purge", Boolean, nullable=False, default=False),
    UniqueConstraint("repository_id", "number", "tracker"),
)
Index(
    "ix_threads_with_tombstones",
    threads.c.id,
    sqlite_where=threads.c.has_tombstone == true(),
    postgresql_where=threads.c.has_tombstone,
)

events = table(
    "events",
    "events",
    row_id(),
    repository_id(),
    thread_id(nullable=True, index=True),
    Column("key", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("trust", SmallInteger, nullable=False),
    Column("at", Text),
    Column("data", Json, nullable=False),
    Column("origin", Text, nullable=False),
    UniqueConstraint("repository_id", "key"),
)

# Spelt out, since a partial index serves only a query with the same literal.
IS_TRANSFER = events.c.type == literal_column("'Transferred'")
Index("ix_events_transfers", events.c.thread_id, sqlite_where=IS_TRANSFER, postgresql_where=IS_TRANSFER)

# People's words live apart from their events so that they can be erased.
texts = table(
    "texts",
    "events",
    Column(
        "event_id", Id, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    Column("title", Text),
    Column("old_title", Text),
    Column("body", Text),
)

# The threads that a commit's message names.
commit_mentions = table(
    "commit_mentions",
    "projection",
    Column("event_id", Id, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("tracker", Text, primary_key=True, server_default=""),
    repository_id(),
    Index(None, "repository_id", "number"),
)

# Threads that share a name here are one ticket, which has moved to another key. See `store.ticket_moves`.
ticket_names = table(
    "ticket_names",
    "projection",
    Column("event_id", Id, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
    thread_id(primary_key=True, index=True),
    repository_id(),
    Column("name", Text, nullable=False),
    # The event says that the ticket has left this thread's key.
    Column("is_former", Boolean, nullable=False),
    Column("at", Text, nullable=False),
    Index(None, "repository_id", "name"),
)

# Threads whose projections are behind. A thread may stand here many times, so marking one never waits.
dirty_threads = table(
    "dirty_threads",
    "projection",
    row_id(),
    repository_id(),
    thread_id(index=True),
    Index(None, "repository_id", "id"),
    sqlite_autoincrement=True,
)
