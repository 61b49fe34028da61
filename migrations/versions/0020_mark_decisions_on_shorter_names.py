"""Mark the decisions that were made when tests had shorter names, and note those names with mentions."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("corrections", sa.Column("on_shorter_names", sa.Boolean(), nullable=True))
    op.execute(
        sa.table("corrections", sa.column("on_shorter_names")).update().values(on_shorter_names=sa.true())
    )
    op.add_column(
        "test_notes", sa.Column("shorter", sa.JSON(none_as_null=True), server_default="[]", nullable=False)
    )
