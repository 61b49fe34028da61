"""Keep the stack trace of a failure in CI."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("ci_failures", sa.Column("trace", sa.Text(), nullable=True))
