"""What the dashboard adds to the store: uploaded archives, and the indexes behind its lists."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Text, true

from app.store.tables.base import Id, Json, repository_id, row_id, table
from app.store.tables.core import threads
from app.store.tables.decisions import links, summaries, thread_labels

uploads = table(
    "uploads",
    "record",
    row_id(),
    # The only repository that it may import into. Null for an operator's, which may import into any.
    repository_id(nullable=True, index=True),
    Column("name", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Text, nullable=False),
    # receiving, waiting, reading, done or failed.
    Column("status", Text, nullable=False),
    Column("size", BigInteger, nullable=False, default=0),
    Column("bytes_read", BigInteger, nullable=False, default=0),
    Column("tally", Json),
    Column("problems", Json, nullable=False, default=()),
)

# An upload's bytes, until it has been read. They are here because workers may share no disk.
upload_parts = table(
    "upload_parts",
    "record",
    Column("upload_id", Id, ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

Index(None, summaries.c.repository_id, summaries.c.closed_at)
Index(None, summaries.c.repository_id, summaries.c.active_at, summaries.c.number)
Index(None, summaries.c.repository_id, summaries.c.comment_count, summaries.c.number)
Index(None, summaries.c.repository_id, summaries.c.state, summaries.c.kind, summaries.c.number)
Index(
    "ix_summaries_ready",
    summaries.c.repository_id,
    summaries.c.number,
    sqlite_where=summaries.c.ready.is_not(None),
    postgresql_where=summaries.c.ready.is_not(None),
)
Index(None, thread_labels.c.repository_id, thread_labels.c.applied, thread_labels.c.score)
Index(None, links.c.repository_id, links.c.type, links.c.confident, links.c.score)
Index(
    "ix_threads_with_tombstones",
    threads.c.id,
    sqlite_where=threads.c.has_tombstone == true(),
    postgresql_where=threads.c.has_tombstone,
)
