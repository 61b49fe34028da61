"""Keep what each upload brought, so that it can be taken back."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_JSON = sa.JSON(none_as_null=True)


def _create(name: str, owner: str, owners: str, *columns: sa.Column) -> None:  # type: ignore[type-arg]
    op.create_table(
        name,
        sa.Column("id", _ID, nullable=False),
        sa.Column(owner, _ID, nullable=False),
        sa.Column("upload_id", _ID, nullable=True),
        *columns,
        sa.ForeignKeyConstraint([owner], [f"{owners}.id"], name=f"fk_{name}_{owner}", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=f"fk_{name}_upload_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
    )
    for column in (owner, "upload_id"):
        op.create_index(f"ix_{name}_{column}", name, [column])


def upgrade() -> None:
    _create(
        "event_sources",
        "event_id",
        "events",
        sa.Column("at", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("silent_on", _JSON, nullable=True),
    )
    _create("repository_sources", "repository_id", "repositories", sa.Column("said", _JSON, nullable=False))
    for name in ("digest", "belongs_to", "undone_by"):
        op.add_column("uploads", sa.Column(name, sa.Text(), nullable=True))
    op.add_column("uploads", sa.Column("unnamed", _JSON, nullable=True))
    op.add_column("repositories", sa.Column("index_stamp", sa.Text(), nullable=True))
