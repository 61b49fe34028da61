"""Keep the models of a tracker's own labels beside those of the built-in ones."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("label_models", sa.Column("label", sa.Text(), nullable=True))
