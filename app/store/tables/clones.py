"""The tests that a repository's files hold or once held, and the commits that changed them."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Text

from app.store.tables.base import Id, Json, repository_id, row_id, table

# The fields of `clones.rules.entries.Entry`. They are written under the repository's lock and have no unique
# key, so that when two repositories become one, both keep theirs until the next scan.
file_entries = table(
    "file_entries",
    "record",
    row_id(),
    repository_id(),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("is_test", Boolean),
    Column("title", Text, nullable=False),
    Column("digest", Text),
    Column("removed_at", Text),
    Column("removed_in", Text),
    Column("former_names", Json),
    Index(None, "repository_id", "key"),
)

# The keys of an entry's former names, where they differ from its own.
former_keys = table(
    "former_keys",
    "record",
    Column("entry_id", Id, ForeignKey("file_entries.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    repository_id(),
    Index(None, "repository_id", "key"),
)

# The fields of `clones.rules.commits.Commit`.
clone_commits = table(
    "clone_commits",
    "record",
    repository_id(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("parent", Text),
    Column("at", Text, nullable=False),
    Column("author", Text),
    Column("pull", BigInteger),
    Column("files", Json, nullable=False),
)
