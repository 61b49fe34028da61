"""Mark set-ups and renamed tests among CI results"""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("ci_tests", sa.Column("is_setup", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("ci_tests", sa.Column("later_name", sa.Text(), server_default="", nullable=True))
