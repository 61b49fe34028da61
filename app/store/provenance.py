"""Which sources gave an event or spoke of a repository, so that an upload's share can be taken out again.

Only what an upload has touched has rows here. All other sources count as one, whose `upload_id` is None.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, insert, select, update

from app.events import Event, Trust
from app.store.database import advisory_lock, chunks, rows_in
from app.store.tables.core import events, repositories, repository_names
from app.store.tables.operations import event_sources, repository_sources, uploads


class Withdrawn(Exception):
    """The upload is no longer being read: it has ended, was taken back, or went with its repository."""


def hold_upload(connection: Connection, upload_id: int | None) -> None:
    """Keep an upload from being taken back until the transaction ends. Raises `Withdrawn`."""
    status = select(uploads.c.status).where(uploads.c.id == upload_id).with_for_update(read=True)
    if upload_id is not None and connection.scalar(status) != "reading":
        raise Withdrawn


# Events


def _copy_of(event_id: int, upload_id: int | None, event: Event) -> dict[str, Any]:
    """All that may differ between copies with one key."""
    own = {"at": event.at, "origin": event.origin, "silent_on": getattr(event, "silent_on", None) or None}
    return {"event_id": event_id, "upload_id": upload_id, **own}


def _keep_as_stored(connection: Connection, *conditions: ColumnElement[bool]) -> None:
    """Note of the events without a row that no upload gave them."""
    has_rows = exists().where(event_sources.c.event_id == events.c.id)
    query = select(events.c.id, events.c.at, events.c.origin, events.c.data).where(*conditions, ~has_rows)
    if rows := [
        {"event_id": event_id, "at": at, "origin": origin, "silent_on": data.get("silent_on")}
        for event_id, at, origin, data in connection.execute(query)
    ]:
        connection.execute(insert(event_sources), rows)


def note_new(connection: Connection, upload_id: int | None, added: Mapping[int, Event]) -> None:
    if upload_id is not None:
        connection.execute(insert(event_sources), [_copy_of(i, upload_id, e) for i, e in added.items()])


def note_again(
    connection: Connection, upload_id: int | None, known: Mapping[int, Event], earlier: Iterable[int]
) -> None:
    """Note a source of stored events. Call it before the `earlier` ones are given their new time."""
    if upload_id is not None:
        for chunk in chunks(earlier):
            _keep_as_stored(connection, events.c.id.in_(chunk))
    new = []
    for event_id, copies in of_events(connection, known).items():
        event, own = known[event_id], next((row for row in copies if row.upload_id == upload_id), None)
        if own is None:
            new.append(_copy_of(event_id, upload_id, event))
        elif (event.at or "") < (own.at or ""):
            connection.execute(update(event_sources).where(event_sources.c.id == own.id).values(at=event.at))
    if new:
        connection.execute(insert(event_sources), new)


def of_events(connection: Connection, event_ids: Iterable[int]) -> dict[int, list[Row[Any]]]:
    """The rows of each event that has any, in the order in which they came."""
    found: dict[int, list[Row[Any]]] = defaultdict(list)
    query = select(event_sources).order_by(event_sources.c.id)
    for row in rows_in(connection, query, event_sources.c.event_id, event_ids):
        found[row.event_id].append(row)
    return found


def leave_to(connection: Connection, event_id: int, others: Sequence[Row[Any]]) -> None:
    """Make an event what these of its sources alone would have made it, and drop the rest of its rows."""
    this = events.c.id == event_id
    data = connection.execute(select(events.c.data).where(this)).scalar_one()
    data.pop("silent_on", None)
    data |= {"silent_on": others[0].silent_on} if others[0].silent_on else {}
    at = min((row.at for row in others), key=lambda at: at or "")
    connection.execute(update(events).where(this).values(at=at, origin=others[0].origin, data=data))
    kept = [row.id for row in others] if any(row.upload_id for row in others) else []
    connection.execute(
        delete(event_sources).where(event_sources.c.event_id == event_id, event_sources.c.id.not_in(kept))
    )


def hand_on(connection: Connection, event_id: int, upload_ids: Iterable[int]) -> None:
    """Make these uploads an event's only sources. With none, it stays for good."""
    own = delete(event_sources).where(event_sources.c.event_id == event_id)
    copy, *_ = connection.execute(own.returning(*event_sources.c["event_id", "at", "origin", "silent_on"]))
    if rows := [{**copy._mapping, "upload_id": each} for each in sorted(upload_ids)]:
        connection.execute(insert(event_sources), rows)


# Repositories


@dataclass(frozen=True)
class Said:
    """What a source has said of a repository. Its fields, but for `names`, are columns of `repositories`."""

    name: str
    name_rank: str = ""
    github_id: int | None = None
    private: bool | None = None
    default_branch: str | None = None
    facts_rank: str = ""
    names: list[str] = field(default_factory=list)

    def then(self, later: "Said") -> "Said":
        """What follows from both. GitHub's "private" holds at once, whatever its time says."""
        names = sorted({*self.names, *later.names})
        both = replace(self, github_id=self.github_id or later.github_id, names=names)
        if later.name_rank > self.name_rank:
            both = replace(both, name=later.name, name_rank=later.name_rank)
        turns_private = (
            later.private and not self.private and later.facts_rank.startswith(f"{Trust.GITHUB:d}")
        )
        if turns_private or later.facts_rank > self.facts_rank:
            both = replace(
                both,
                private=later.private,
                default_branch=later.default_branch or self.default_branch,
                facts_rank=max(self.facts_rank, later.facts_rank),
            )
        return both


def _of_repository(connection: Connection, repository_id: int) -> Sequence[Row[Any]]:
    own = select(repository_sources).where(repository_sources.c.repository_id == repository_id)
    return connection.execute(own.order_by(repository_sources.c.id)).all()


def as_stored(connection: Connection, repository_id: int) -> Said:
    columns = repositories.c["name", "name_rank", "github_id", "private", "default_branch", "facts_rank"]
    row = connection.execute(select(*columns).where(repositories.c.id == repository_id)).mappings().one()
    names = select(repository_names.c.name).where(repository_names.c.repository_id == repository_id)
    return Said(**row, names=sorted(connection.scalars(names)))


def keep_repository(connection: Connection, repository_id: int) -> None:
    """Note how a repository stands, if no upload has spoken of it yet."""
    if not _of_repository(connection, repository_id):
        said = asdict(as_stored(connection, repository_id))
        connection.execute(insert(repository_sources).values(repository_id=repository_id, said=said))


def note_said(connection: Connection, repository_id: int, upload_id: int | None, said: Said) -> None:
    def has_news(rows: Sequence[Row[Any]]) -> bool:
        own = [Said(**row.said) for row in rows if row.upload_id == upload_id]
        return own[0].then(said) != own[0] if own else bool(rows) or upload_id is not None

    if not has_news(_of_repository(connection, repository_id)):
        return
    advisory_lock(connection, "repositories")
    rows = _of_repository(connection, repository_id)
    if own := next((row for row in rows if row.upload_id == upload_id), None):
        changing = update(repository_sources).where(repository_sources.c.id == own.id)
        connection.execute(changing.values(said=asdict(Said(**own.said).then(said))))
    elif has_news(rows):
        row = {"repository_id": repository_id, "upload_id": upload_id, "said": asdict(said)}
        connection.execute(insert(repository_sources).values(row))


def said_without(connection: Connection, repository_id: int, upload_id: int) -> Said | None:
    """What all other sources have said of a repository. None if only this upload knows it."""
    others = [
        Said(**row.said) for row in _of_repository(connection, repository_id) if row.upload_id != upload_id
    ]
    return reduce(Said.then, others) if others else None


def drop_said(connection: Connection, repository_id: int, upload_id: int) -> None:
    rows = _of_repository(connection, repository_id)
    is_last = all(row.upload_id in (None, upload_id) for row in rows)
    gone = [row.id for row in rows if is_last or row.upload_id == upload_id]
    connection.execute(delete(repository_sources).where(repository_sources.c.id.in_(gone)))


def unite(connection: Connection, repository_id: int, *, into: int) -> None:
    """Before two repositories become one, give each event that both hold the sources of both."""
    if not (_of_repository(connection, repository_id) or _of_repository(connection, into)):
        return
    keep_repository(connection, into)
    keep_repository(connection, repository_id)
    kept = events.alias()
    twins = select(events.c.id, kept.c.id).join(
        kept, (kept.c.key == events.c.key) & (kept.c.repository_id == into)
    )
    noted = exists().where(event_sources.c.event_id.in_([events.c.id, kept.c.id]))
    for old, new in connection.execute(twins.where(events.c.repository_id == repository_id, noted)).all():
        _keep_as_stored(connection, events.c.id.in_([old, new]))
        connection.execute(update(event_sources).where(event_sources.c.event_id == old).values(event_id=new))
