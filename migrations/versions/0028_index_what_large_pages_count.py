"""Index what the pages of a large repository count, so that they need not read every row."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    for time in ("opened_at", "closed_at"):
        op.drop_index(f"ix_summaries_repository_id_{time}", "summaries")
        op.create_index(f"ix_summaries_{time}", "summaries", ["repository_id", time, "kind", "thread_id"])
    op.create_index("ix_summaries_author", "summaries", ["repository_id", "author", "thread_id"])
    present = sa.text("content IS NOT NULL")
    op.create_index(
        "ix_documents_present",
        "documents",
        ["repository_id", "vector_version"],
        sqlite_where=present,
        postgresql_where=present,
    )
