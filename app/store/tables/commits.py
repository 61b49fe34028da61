"""Which threads a commit's hash leads to."""

from sqlalchemy import Boolean, Column, Index, Text

from app.store.tables.base import repository_id, table, thread_id

# The commit that each pull request was merged as, and those that a thread takes for a fix or reverts.
thread_commits = table(
    "thread_commits",
    "projection",
    thread_id(primary_key=True),
    # As much of the hash as its shortest form has, or the stand-in for a pull request's title.
    Column("prefix", Text, primary_key=True),
    Column("is_merge", Boolean, primary_key=True),
    repository_id(),
    Index(None, "repository_id", "prefix"),
)
