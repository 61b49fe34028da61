"""Keep a clone's commits, failures' symptoms, subscriptions to part of a digest, and posts to Slack."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "clone_commits",
        sa.Column("repository_id", ID, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text(), nullable=True),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("pull", sa.BigInteger(), nullable=True),
        sa.Column("files", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_clone_commits_repository_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("repository_id", "id", name=op.f("pk_clone_commits")),
    )
    op.create_table(
        "digest_subscriptions",
        sa.Column("repository_id", ID, nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("asked_at", sa.Text(), nullable=False),
        sa.Column("confirmed_at", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_digest_subscriptions_repository_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "repository_id", "address", "kind", "value", name=op.f("pk_digest_subscriptions")
        ),
    )
    op.create_table(
        "slack_posts",
        sa.Column("repository_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["repository_id"],
            ["repositories.id"],
            name=op.f("fk_slack_posts_repository_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("repository_id", "key", name=op.f("pk_slack_posts")),
    )
    with op.batch_alter_table("ci_builds", schema=None) as batch_op:
        batch_op.add_column(sa.Column("passed_first", sa.Boolean(), nullable=True))
        batch_op.create_index(
            batch_op.f("ix_ci_builds_repository_id_at"), ["repository_id", "at"], unique=False
        )

    with op.batch_alter_table("ci_failures", schema=None) as batch_op:
        batch_op.add_column(sa.Column("symptom", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("origin", sa.Text(), nullable=True))

    with op.batch_alter_table("summaries", schema=None) as batch_op:
        batch_op.add_column(sa.Column("branch", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("components", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("fix_versions", sa.JSON(none_as_null=True), nullable=True))

    with op.batch_alter_table("test_notes", schema=None) as batch_op:
        batch_op.add_column(sa.Column("symptom", sa.Text(), nullable=True))
