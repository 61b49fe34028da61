"""Keep with a correction the page on which it was made."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("corrections", sa.Column("page_view", sa.Text(), nullable=True))
    op.add_column("corrections", sa.Column("step", sa.Integer(), nullable=True))
