"""Index the commits of threads"""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "thread_commits",
        sa.Column("thread_id", ID, nullable=False),
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("is_merge", sa.Boolean(), nullable=False),
        sa.Column("repository_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_thread_commits_repository_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["threads.id"], name=op.f("fk_thread_commits_thread_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("thread_id", "prefix", "is_merge", name=op.f("pk_thread_commits")),
    )
    with op.batch_alter_table("thread_commits", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_thread_commits_repository_id_prefix"), ["repository_id", "prefix"], unique=False
        )
