"""Keep milestones and assignees."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    with op.batch_alter_table("summaries", schema=None) as batch_op:
        batch_op.add_column(sa.Column("milestone", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("assignees", sa.JSON(none_as_null=True), nullable=True))
