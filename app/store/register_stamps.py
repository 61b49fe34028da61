"""Tell each process when its copy of a repository's register of tests is out of date."""

import uuid

from sqlalchemy import Connection, select

from app.store.database import upsert
from app.store.tables.flakes import register_stamps


def stamp(connection: Connection, repository_id: int) -> str | None:
    """A value that changes whenever the repository's register may have."""
    own = register_stamps.c.repository_id == repository_id
    found: str | None = connection.scalar(select(register_stamps.c.stamp).where(own))
    return found


def restamp(connection: Connection, repository_id: int) -> None:
    """Tell every process that its copy of the register is out of date."""
    new = {"stamp": uuid.uuid4().hex}
    adding = upsert(connection, register_stamps).values(repository_id=repository_id, **new)
    connection.execute(adding.on_conflict_do_update(index_elements=["repository_id"], set_=new))
