"""Keep what threads add to the catalogue of tests, and ask of it."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "learned_tests",
        sa.Column("thread_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("repository_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("learned", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_learned_tests_repository_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["threads.id"], name=op.f("fk_learned_tests_thread_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("thread_id", "position", name=op.f("pk_learned_tests")),
    )
    with op.batch_alter_table("learned_tests", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_learned_tests_repository_id_key"), ["repository_id", "key"], unique=False
        )

    op.create_table(
        "test_candidates",
        sa.Column("thread_id", ID, nullable=False),
        sa.Column("checksum", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("repository_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_test_candidates_repository_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["threads.id"], name=op.f("fk_test_candidates_thread_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("thread_id", "checksum", name=op.f("pk_test_candidates")),
    )
    with op.batch_alter_table("test_candidates", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_test_candidates_repository_id_checksum"),
            ["repository_id", "checksum"],
            unique=False,
        )
