"""Index transfers, and have every thread read and purged again by this release's rules."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

IS_TRANSFER = "type = 'Transferred'"


def upgrade() -> None:
    only = sa.text(IS_TRANSFER)
    op.create_index("ix_events_transfers", "events", ["thread_id"], sqlite_where=only, postgresql_where=only)
    transferred = f"SELECT thread_id FROM events WHERE {IS_TRANSFER}"
    op.execute(f"UPDATE threads SET has_tombstone = true WHERE id IN ({transferred})")
    op.execute("UPDATE threads SET awaits_purge = true")
    op.execute(
        "INSERT INTO dirty_threads (repository_id, thread_id) "
        "SELECT repository_id, id FROM threads ORDER BY has_tombstone DESC, id"
    )
