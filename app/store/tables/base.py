"""The three kinds of table, and the columns that many share."""

from typing import Any, Literal, TypeAlias

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, MetaData, Table
from sqlalchemy.schema import SchemaItem

Kind: TypeAlias = Literal["events", "record", "projection"]
"""Events are what sources said, and are only added to. Records are what people and the bot decided or
did, and cannot be made again. Projections follow from those two, and `triagebox rebuild` remakes them."""

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

Id = BigInteger().with_variant(Integer, "sqlite")
"""64 bits on both databases. SQLite numbers rows by itself only in a column of type INTEGER."""
Json = JSON(none_as_null=True)


def table(name: str, kind: Kind, *items: SchemaItem, **options: Any) -> Table:
    """A table that knows its kind."""
    return Table(name, metadata, *items, info={"kind": kind}, **options)


def of_kind(*kinds: Kind) -> list[Table]:
    """The tables of these kinds, each after those that it refers to."""
    return [found for found in metadata.sorted_tables if found.info["kind"] in kinds]


def row_id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def repository_id(*, nullable: bool = False, **options: Any) -> Column[int]:
    """The repository that a row belongs to, and is deleted with."""
    key = ForeignKey("repositories.id", ondelete="CASCADE")
    return Column("repository_id", Id, key, nullable=nullable, **options)


def thread_id(*, nullable: bool = False, **options: Any) -> Column[int]:
    """The thread that a row belongs to, and is deleted with."""
    return Column("thread_id", Id, ForeignKey("threads.id", ondelete="CASCADE"), nullable=nullable, **options)
