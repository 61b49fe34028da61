"""Join Jira's tickets to pull requests, follow their moves, and keep a list's other mail."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_JSON = sa.JSON(none_as_null=True)
_OWNERS = {"event_id": "events", "thread_id": "threads", "repository_id": "repositories"}


def _create(name: str, key: list[str], *columns: sa.Column) -> None:  # type: ignore[type-arg]
    owners = [*key, "repository_id"]
    op.create_table(
        name,
        *(sa.Column(owner, _ID, nullable=False, autoincrement=False) for owner in owners),
        *columns,
        *(
            sa.ForeignKeyConstraint(
                [own], [f"{_OWNERS[own]}.id"], name=f"fk_{name}_{own}", ondelete="CASCADE"
            )
            for own in owners
        ),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
    )


def _tracker(name: str) -> sa.Column:  # type: ignore[type-arg]
    return sa.Column(name, sa.Text(), nullable=False, server_default="")


def _widen_key(name: str, key: list[str], column: str) -> None:
    with op.batch_alter_table(name) as table:
        table.add_column(_tracker(column))
        table.drop_constraint(f"pk_{name}", type_="primary")
        table.create_primary_key(f"pk_{name}", [*key, column])


def upgrade() -> None:
    _create(
        "ticket_names",
        ["event_id", "thread_id"],
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_former", sa.Boolean(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
    )
    op.create_index("ix_ticket_names_thread_id", "ticket_names", ["thread_id"])
    op.create_index("ix_ticket_names_repository_id_name", "ticket_names", ["repository_id", "name"])
    optional = (
        "at",
        "archive_url",
        "job",
        "branch",
        "result",
        "build_url",
        "commit",
        "signature",
        "failure_kind",
    )
    _create(
        "list_mails",
        ["thread_id"],
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("polled", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=True) for name in optional),
    )
    op.create_index("ix_list_mails_repository_id_at", "list_mails", ["repository_id", "at"])
    _widen_key("commit_mentions", ["event_id", "number"], "tracker")
    _widen_key("issue_changes", ["thread_id", "issue_number", "action"], "issue_tracker")
    op.add_column("mentions", _tracker("to_tracker"))
    op.add_column("summaries", sa.Column("former_keys", _JSON, nullable=True))
    added = {"repositories": "jira_site", "summaries": "site", "mail_sources": "repo", "list_months": "repo"}
    for name, column in added.items():
        op.add_column(name, sa.Column(column, sa.Text(), nullable=True))
