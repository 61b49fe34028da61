"""The outbox, which is also the bot's log, and what paces it.

None of these rows holds a reporter's words: a comment is rendered when it is sent.
"""

from sqlalchemy import BigInteger, Boolean, Column, Float, Index, Integer, Text, UniqueConstraint

from app.store.tables.base import Id, Json, repository_id, row_id, table, thread_id

# The columns are the fields of `app.bot.outbox.Action`, which explains them.
actions = table(
    "actions",
    "record",
    row_id(),
    repository_id(),
    thread_id(nullable=True, index=True),
    Column("key", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("actor", Text),
    Column("reason", Text, nullable=False),
    Column("batch", Text),
    Column("status", Text, nullable=False),
    Column("note", Text),
    Column("result", Json),
    Column("attempts", Integer, nullable=False, default=0),
    Column("failures", Integer, nullable=False, default=0),
    Column("uncertain", Boolean, nullable=False, default=False),
    Column("created_at", Text, nullable=False),
    Column("due_at", Text),
    Column("finished_at", Text),
    Column("undone_by", Text),
    UniqueConstraint("repository_id", "key"),
    Index(None, "status", "repository_id"),
    Index(None, "repository_id", "created_at"),
)

# The columns are the fields of `app.bot.bot_comments.BotComment`.
bot_comments = table(
    "bot_comments",
    "record",
    thread_id(primary_key=True, autoincrement=False),
    repository_id(),
    Column("sections", Json, nullable=False, default=()),
    Column("sha", Text),
    Column("comment_id", BigInteger),
    Column("digest", Text),
    Column("muted_by", Text),
)

# One writer at a time for each account on GitHub. Times are seconds since 1970, as the pause is one second.
write_gates = table(
    "write_gates",
    "record",
    Column("account", Text, primary_key=True),
    Column("closed_until", Float, nullable=False),
    Column("action_id", Id),
)

# Each write request of the last hour.
spent_writes = table(
    "spent_writes",
    "record",
    row_id(),
    repository_id(),
    Column("account", Text, nullable=False),
    Column("at", Float, nullable=False),
    Index(None, "account", "at"),
)

# The outbox for Slack. `app.slack.outbox` explains the columns.
slack_posts = table(
    "slack_posts",
    "record",
    repository_id(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("note", Text),
    Column("created_at", Text, nullable=False),
    Column("sent_at", Text),
)
