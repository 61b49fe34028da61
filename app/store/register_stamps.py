"""Tell each process when its copy of a repository's register of tests is out of date."""

import uuid

from sqlalchemy import Connection, select

from app.store.database import put
from app.store.tables.flakes import register_stamps


def stamp(connection: Connection, repository_id: int) -> str | None:
    """A value that changes whenever the repository's register may have."""
    own = register_stamps.c.repository_id == repository_id
    found: str | None = connection.scalar(select(register_stamps.c.stamp).where(own))
    return found


def restamp(connection: Connection, repository_id: int) -> None:
    """Tell every process that its copy of the register is out of date."""
    put(connection, register_stamps, repository_id=repository_id, stamp=uuid.uuid4().hex)
