"""What was learnt from each repository: its own label models, and the replay of its history."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Text

from app.store.tables.base import Json, repository_id, row_id, table
from app.store.tables.decisions import links

label_models = table(
    "label_models",
    "record",
    row_id(),
    repository_id(index=True),
    Column("version", Text, nullable=False),
    # The version of the shipped model that it was adapted from; empty for an own label.
    Column("base_version", Text, nullable=False),
    Column("trained_at", Text, nullable=False),
    Column("examples", Integer, nullable=False),
    # For each label, the fields of `labels.rules.adaptation.Trial`.
    Column("trials", Json, nullable=False),
    Column("content", LargeBinary, nullable=False),
    # The tracker's own label that it gives, in lower case. Null for a model of the built-in labels.
    Column("label", Text),
    sqlite_autoincrement=True,
)

# The latest report. A report holds threads' ids and none of their text.
replays = table(
    "replays",
    "record",
    repository_id(primary_key=True, autoincrement=False),
    Column("report", Json),
)

# Finds the issues that have a changed one among their candidates.
Index(None, links.c.repository_id, links.c.to_number)
