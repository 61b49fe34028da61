"""What was concluded about each thread, and people's corrections of it."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Text, column

from app.store.tables.base import Id, Json, repository_id, row_id, table, thread_id

_READY = column("ready").is_not(None)
_PRESENT = column("content").is_not(None)

# One row for each thread that is listed.
summaries = table(
    "summaries",
    "projection",
    thread_id(primary_key=True, autoincrement=False),
    repository_id(),
    Column("tracker", Text, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("author", Text),
    Column("state", Text, nullable=False),
    Column("opened_at", Text),
    Column("closed_at", Text),
    Column("active_at", Text),
    Column("comment_count", Integer, nullable=False),
    Column("trust", Integer, nullable=False),
    Column("tracker_labels", Json, nullable=False),
    Column("label_run", Text),
    Column("milestone", Text),
    Column("assignees", Json),
    # What a pull request goes into, if not the mainline.
    Column("branch", Text),
    # For a ticket: its components and fix versions, the address of its Jira, and the keys that it had before.
    Column("components", Json),
    Column("fix_versions", Json),
    Column("site", Text),
    Column("former_keys", Json),
    # What other threads need to know of this one: the fields of `lifecycle.surroundings.Other`.
    Column("facts", Json, nullable=False),
    Column("closed_via", Json),
    Column("outcome", Text),
    Column("ready", Json),
    # The thread that someone named as the original, and the end of that chain.
    Column("duplicate_claim", Json),
    Column("canonical", Json),
    Index(None, "repository_id", "number"),
    # These three hold all that a chart or a count needs.
    Index("ix_summaries_opened_at", "repository_id", "opened_at", "kind", "thread_id"),
    Index("ix_summaries_closed_at", "repository_id", "closed_at", "kind", "thread_id"),
    Index("ix_summaries_author", "repository_id", "author", "thread_id"),
    Index(None, "repository_id", "active_at", "number"),
    Index(None, "repository_id", "comment_count", "number"),
    Index(None, "repository_id", "state", "kind", "number"),
    Index("ix_summaries_ready", "repository_id", "number", sqlite_where=_READY, postgresql_where=_READY),
)

# Every thread that a thread names, so that a change to either reaches the other.
mentions = table(
    "mentions",
    "projection",
    row_id(),
    thread_id(index=True),
    # Null until a repository of that name is known.
    Column("to_repository_id", Id),
    Column("to_slug", Text, index=True),
    Column("to_number", BigInteger, nullable=False),
    Column("to_tracker", Text, nullable=False, server_default=""),
    # What a pull request does to the thread; null for a mention in a discussion.
    Column("role", Text),
    Index(None, "to_repository_id", "to_number"),
)

links = table(
    "links",
    "projection",
    row_id(),
    repository_id(),
    thread_id(index=True),
    # The stage that made the link and may replace it.
    Column("stage", Text, nullable=False),
    Column("type", Text, nullable=False),
    # Null for the thread's own repository.
    Column("to_repo", Text),
    Column("to_number", BigInteger),
    Column("to_commit", Text),
    Column("to_key", Text),
    Column("inverse", Boolean, nullable=False, default=False),
    Column("score", Float),
    Column("confident", Boolean, nullable=False, default=False),
    Column("reasons", Json, nullable=False, default=()),
    Index(None, "repository_id", "type"),
    Index(None, "repository_id", "type", "confident", "score"),
)

thread_labels = table(
    "thread_labels",
    "projection",
    thread_id(primary_key=True),
    Column("name", Text, primary_key=True),
    repository_id(),
    # False for a label that is only suggested.
    Column("applied", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    Column("score", Float),
    Column("reasons", Json, nullable=False),
    Index(None, "repository_id", "name", "applied"),
    Index(None, "repository_id", "applied", "score"),
)

# The duplicate ranker's view of each issue. Workers follow `revision` to keep their index current.
documents = table(
    "documents",
    "projection",
    thread_id(primary_key=True, autoincrement=False),
    repository_id(),
    Column("revision", BigInteger, nullable=False),
    # Null once the thread is gone, which tells every index to drop it.
    Column("content", LargeBinary),
    Column("author", Text),
    Column("opened_at", Text),
    Column("closed_at", Text),
    Column("vector", LargeBinary),
    Column("vector_version", Text),
    Column("ranked", Boolean, nullable=False, default=False),
    # Of its first candidate, for later issues to be judged by. Null until it has been ranked.
    Column("sureness", Float),
    Index(None, "repository_id", "revision"),
    Index(None, "repository_id", "opened_at"),
    Index(None, "ranked", "repository_id"),
    Index(
        "ix_documents_present",
        "repository_id",
        "vector_version",
        sqlite_where=_PRESENT,
        postgresql_where=_PRESENT,
    ),
)

# A person's decisions. The latest row for a thread, kind and subject stands.
corrections = table(
    "corrections",
    "record",
    row_id(),
    repository_id(index=True),
    thread_id(nullable=True, index=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    # Null withdraws the earlier decision.
    Column("value", Json),
    Column("actor", Text, nullable=False),
    Column("at", Text, nullable=False),
    # Made with 0.1.0, which read `FeeSuite "charges once"` as `FeeSuite`. See `flakes.rules.shorter_names`.
    Column("on_shorter_names", Boolean),
    # Made on the dashboard. See `threads.page_views`.
    Column("page_view", Text),
    Column("step", Integer),
)
