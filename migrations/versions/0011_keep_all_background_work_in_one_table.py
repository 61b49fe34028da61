"""Keep all background work in one table, and move there what is still owed."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
RESTING = {"repository_id": None, "thread_id": None, "key": "", "state": {}, "due_at": None, "attempts": 0}
RESTING |= {"is_begun": False, "is_asked_again": False, "is_set_aside": False, "error": None, "ran_at": None}


def upgrade() -> None:
    tasks = op.create_table(
        "tasks",
        sa.Column("id", Id, nullable=False),
        sa.Column("repository_id", Id),
        sa.Column("thread_id", Id),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("due_at", sa.Text()),
        sa.Column("lease", sa.Text()),
        sa.Column("leased_until", sa.Text()),
        sa.Column("is_begun", sa.Boolean(), nullable=False),
        sa.Column("is_asked_again", sa.Boolean(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("is_set_aside", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("ran_at", sa.Text()),
        sa.ForeignKeyConstraint(
            ["repository_id"], ["repositories.id"], name=op.f("fk_tasks_repository_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["threads.id"], name=op.f("fk_tasks_thread_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tasks")),
        sa.UniqueConstraint("repository_id", "kind", "key", name=op.f("uq_tasks_repository_id_kind_key")),
    )
    op.create_index(op.f("ix_tasks_thread_id"), "tasks", ["thread_id"])
    op.create_index(op.f("ix_tasks_kind_due_at"), "tasks", ["kind", "due_at"])
    only = sa.text("repository_id IS NULL")
    op.create_index(
        "ix_tasks_of_the_store",
        "tasks",
        ["kind", "key"],
        unique=True,
        sqlite_where=only,
        postgresql_where=only,
    )
    owed = [RESTING | row for row in (*_errands(), *_github_tasks(), *_leased())]
    op.bulk_insert(
        tasks, list({(row["repository_id"], row["kind"], row["key"]): row for row in owed}.values())
    )

    # A periodic job simply runs once more in its period.
    for name in ("errands", "github_tasks", "job_runs"):
        op.drop_table(name)
    op.drop_index("ix_digest_mails_status_due_at", "digest_mails")
    for name, columns in {
        "uploads": ("attempts", "leased_until"),
        "replays": ("requested_at", "leased_until", "progress", "error"),
        "mail_sources": ("due_at",),
        "digest_mails": ("due_at",),
    }.items():
        with op.batch_alter_table(name) as batch:
            for column in columns:
                batch.drop_column(column)


def _rows(name: str) -> list[Any]:
    table = sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)
    return list(op.get_bind().execute(sa.select(table).order_by(*table.primary_key)))


def _errands() -> Iterator[dict[str, Any]]:
    for row in _rows("errands"):
        is_pending, is_failed = row.status == "pending", row.status == "failed"
        is_answered = row.kind == "command" and not (is_pending or is_failed)
        yield {
            "repository_id": row.repository_id,
            "thread_id": row.thread_id,
            "kind": "uploaded-run" if row.kind == "upload" else row.kind,
            "key": "" if row.kind == "config" else row.key,
            "state": row.details | ({"status": row.status, "note": row.note} if is_answered else {}),
            "due_at": (row.due_at or row.created_at) if is_pending else None,
            "attempts": row.attempts if is_pending else 0,
            "is_set_aside": is_failed,
            "error": None if is_answered else row.note,
            "ran_at": row.created_at,
        }


def _github_tasks() -> Iterator[dict[str, Any]]:
    for row in _rows("github_tasks"):
        state = dict(row.state)
        asked_at_start = state.pop("asked", None)
        yield {
            "repository_id": row.repository_id,
            "kind": row.kind,
            # A repository's keys began with its id.
            "key": row.key if row.repository_id is None else row.key.partition(" ")[2],
            "state": state,
            "due_at": row.due_at,
            "attempts": row.failures,
            "is_begun": asked_at_start is not None,
            "is_asked_again": asked_at_start not in (None, row.asked),
            "error": row.error,
            "ran_at": row.ran_at,
        }


def _leased() -> Iterator[dict[str, Any]]:
    for row in _rows("uploads"):
        if row.status in ("waiting", "reading"):
            yield {"kind": "upload", "key": str(row.id), "due_at": row.at, "attempts": row.attempts}
    for row in _rows("replays"):
        if row.requested_at or row.error:
            own = {"kind": "replay", "repository_id": row.repository_id}
            yield own | {"due_at": row.requested_at, "error": row.error, "is_set_aside": not row.requested_at}
    for row in _rows("mail_sources"):
        if row.kind == "list":
            yield {"kind": "poll-list", "key": row.name, "due_at": row.due_at}
    for row in _rows("digest_mails"):
        if row.status == "pending":
            own = {"kind": "digest-mail", "repository_id": row.repository_id}
            yield own | {"key": f"{row.week} {row.address}", "due_at": row.due_at, "attempts": row.attempts}
