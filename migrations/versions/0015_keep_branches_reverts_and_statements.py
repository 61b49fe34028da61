"""Keep branches, reverts and what is said of tests."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "pull_reverts",
        sa.Column("thread_id", ID, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("repository_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_pull_reverts_repository_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["threads.id"], name=op.f("fk_pull_reverts_thread_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("thread_id", "target", name=op.f("pk_pull_reverts")),
    )
    with op.batch_alter_table("pull_reverts", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_pull_reverts_repository_id_target"), ["repository_id", "target"], unique=False
        )

    with op.batch_alter_table("test_notes", schema=None) as batch_op:
        batch_op.add_column(sa.Column("branch", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("said", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("cites", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("automatic", sa.Boolean(), nullable=True))
        batch_op.create_index(
            batch_op.f("ix_test_notes_repository_id_cites"), ["repository_id", "cites"], unique=False
        )

    with op.batch_alter_table("thread_evidence", schema=None) as batch_op:
        batch_op.add_column(sa.Column("branch", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("reopened_at", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("subjects", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("says_is_back", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("slower", sa.Boolean(), nullable=True))
