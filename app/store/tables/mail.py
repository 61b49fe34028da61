"""Mail that comes in from lists and mailboxes, and digests that go out."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

from app.store.tables.base import Json, repository_id, table

# Followed lists, and the IMAP mailbox of the settings.
mail_sources = table(
    "mail_sources",
    "record",
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    # How far it has been read: a day for a list, a UID for a mailbox.
    Column("position", Json),
    Column("succeeded_at", Text),
    Column("news_at", Text),
    # Null again after a success.
    Column("failed_at", Text),
    Column("error", Text),
    # The last mail that could not be read, and why.
    Column("unreadable", Text),
    # The repository for a list's mail that names none, such as Jira's.
    Column("repo", Text),
)

# The past months that `import --list` has stored whole.
list_months = table(
    "list_months",
    "record",
    Column("archive", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    Column("month", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    # What its mail that names no repository was filed under. Null if that was skipped.
    Column("repo", Text),
)

# Each week that was considered for a digest. No title is kept here, so that a deleted issue stays deleted.
digests = table(
    "digests",
    "record",
    repository_id(primary_key=True),
    Column("week", Text, primary_key=True),
    Column("since", Text, nullable=False),
    Column("until", Text, nullable=False),
    Column("quiet", Boolean, nullable=False),
    Column("subject", Text, nullable=False),
)

digest_mails = table(
    "digest_mails",
    "record",
    repository_id(primary_key=True),
    Column("week", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    Column("is_list", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("sent_at", Text),
    Column("error", Text),
)

digest_unsubscribed = table(
    "digest_unsubscribed",
    "record",
    repository_id(primary_key=True),
    Column("address", Text, primary_key=True),
    Column("at", Text, nullable=False),
)

# Those who asked on the dashboard for a part of the digest. `kind` and `value` are a `config.parts.Part`.
digest_subscriptions = table(
    "digest_subscriptions",
    "record",
    repository_id(primary_key=True),
    Column("address", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("login", Text, nullable=False),
    Column("asked_at", Text, nullable=False),
    # Null until the link in the mail to that address has been followed.
    Column("confirmed_at", Text),
)
