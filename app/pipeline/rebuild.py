"""Mark projections as out of date, so that they are made again from the events."""

from sqlalchemy import Connection, delete, select, update

from app.clones import update as clone_update
from app.flakes import catalogue
from app.pipeline import erasing, intake, moves
from app.store import dirty, event_log, register_stamps
from app.store.repositories import Repository
from app.store.tables.core import commit_mentions, threads
from app.store.tables.decisions import documents
from app.store.tables.flakes import thread_evidence


def start_afresh(connection: Connection, repository: Repository) -> None:
    """Mark all of a repository's projections as out of date, and remake now those that have no mark."""
    own = threads.c.repository_id == repository.id
    connection.execute(delete(commit_mentions).where(commit_mentions.c.repository_id == repository.id))
    intake.note_commits(connection, repository.id, dict(event_log.commits(connection, repository)))
    moves.note_afresh(connection, repository.id)
    buried = connection.scalars(select(threads.c.id).where(own, threads.c.has_tombstone)).all()
    erasing.erase(connection, repository, buried)
    dirty.mark_where(connection, own)
    catalogue.rekey(connection, repository.id)
    clone_update.rekey(connection, repository.id)
    noted = thread_evidence.c.repository_id == repository.id
    connection.execute(update(thread_evidence).where(noted).values(digest=""))
    register_stamps.restamp(connection, repository.id)
    connection.execute(
        update(documents).where(documents.c.repository_id == repository.id).values(ranked=False)
    )
