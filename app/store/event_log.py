"""Keep each event once, and give a thread's events back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, insert, select, update

from app import events as vocabulary
from app.event_keys import content
from app.events import Committed, Event, Ref, Rekeyed, Repo, ThreadEvent, TicketLink, Trust
from app.store import provenance, renames, ticket_moves
from app.store.database import chunks, rows_in
from app.store.repositories import Repository
from app.store.tables.core import commit_mentions, events, texts, threads

TEXT_FIELDS = ("title", "old_title", "body")
_TRUST = {int(level): level for level in Trust}
_NEEDS_BODY = (vocabulary.Commented, Committed)
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "labels": tuple,
    "assignees": tuple,
    "silent_on": tuple,
    "via": lambda value: Ref(**value),
    "to": lambda value: Ref(**value),
    "of": lambda value: Ref(**value),
    "components": tuple,
    "affects_versions": tuple,
    "fix_versions": tuple,
    "links": lambda value: tuple(TicketLink(**each) for each in value),
    "remote_links": tuple,
}
_EVENT_COLUMNS = events.c["id", "thread_id", "key", "type", "trust", "at", "data", "origin"]
_STORED = select(*_EVENT_COLUMNS, *texts.c[TEXT_FIELDS]).outerjoin_from(events, texts)


def thread_ids(
    connection: Connection, repository_id: int, names: Collection[tuple[str, int]]
) -> dict[tuple[str, int], int]:
    """The id of each thread, by tracker and number. Those that are new are created; hold the lock."""
    columns = threads.c.tracker, threads.c.number, threads.c.id
    own = select(*columns).where(threads.c.repository_id == repository_id)
    rows = rows_in(connection, own, threads.c.number, {number for _, number in names})
    known = {(tracker, number): found for tracker, number, found in rows}
    new = [
        {"repository_id": repository_id, "tracker": t, "number": n}
        for t, n in sorted(set(names) - known.keys())
    ]
    if new:
        known |= {(t, n): made for t, n, made in connection.execute(insert(threads).returning(*columns), new)}
    return known


def thread_by_number(connection: Connection, repository_id: int, number: int | None) -> Row[Any] | None:
    """The row of a GitHub thread, listed or not."""
    named = threads.c.repository_id == repository_id, threads.c.tracker == "", threads.c.number == number
    return connection.execute(select(threads).where(*named)).first()


def append(
    connection: Connection,
    repository_id: int,
    keyed: Mapping[str, Event],
    ids: Mapping[tuple[str, int], int],
    upload_id: int | None = None,
) -> tuple[dict[int, Event], list[Event]]:
    """Store the events with new keys. Returns those by id, and the known ones that got an earlier time."""
    fresh = dict(keyed)
    known, earlier = dict[int, Event](), dict[int, Event]()
    own = select(events.c.id, events.c.key, events.c.at).where(events.c.repository_id == repository_id)
    for event_id, key, at in rows_in(connection, own, events.c.key, keyed):
        event = known[event_id] = fresh.pop(key)
        if event.at_is_arrival and (event.at or "") < (at or ""):
            earlier[event_id] = event
    provenance.note_again(connection, upload_id, known, earlier)
    for event_id, event in earlier.items():
        # Of the times at which copies arrived, the earliest stands, whichever was read first.
        connection.execute(update(events).where(events.c.id == event_id).values(at=event.at))
    if not fresh:
        return {}, list(earlier.values())
    rows, words = [], {}
    for key, event in fresh.items():
        data = content(event)
        words[key] = {name: data.pop(name, None) for name in TEXT_FIELDS}
        data.pop("trust", None)
        rows.append(
            {
                "repository_id": repository_id,
                "thread_id": ids[event.tracker, event.number] if isinstance(event, ThreadEvent) else None,
                "key": key,
                "type": type(event).__name__,
                "trust": int(event.trust),
                "at": data.pop("at", None),
                "data": data,
                "origin": event.origin,
            }
        )
    stored = connection.execute(insert(events).returning(events.c.id, events.c.key), rows).all()
    connection.execute(insert(texts), [{"event_id": event_id, **words[key]} for event_id, key in stored])
    added = {event_id: fresh[key] for event_id, key in stored}
    provenance.note_new(connection, upload_id, added)
    return added, list(earlier.values())


def load(connection: Connection, repository: Repository, thread_ids: Iterable[int]) -> dict[int, list[Event]]:
    """Each thread's events, with the commits that name it. Labels and milestones have today's names.

    A ticket that has moved has all its events under its present key, and none under an earlier one.
    """
    loaded = _load(connection, repository, thread_ids)
    tickets = [
        i for i, own in loaded.items() if any(isinstance(e, ThreadEvent) and e.tracker for e in own[:1])
    ]
    if moves := ticket_moves.of(connection, tickets):
        apart = _load(connection, repository, moves)
        for thread_id in moves.keys() & loaded.keys():
            moved = moves[thread_id]
            loaded[thread_id] = list(_under_one_key(moved, apart)) if thread_id == moved.current else []
    return loaded


def _under_one_key(moved: ticket_moves.Moved, apart: Mapping[int, list[Event]]) -> Iterator[Event]:
    now = moved.keys[moved.current]
    name: dict[str, Any] = {"tracker": now.tracker, "number": now.number}
    for thread_id, then in moved.keys.items():
        yield from (replace(e, **name) if isinstance(e, ThreadEvent) else e for e in apart[thread_id])
        if then != now:
            repo = apart[moved.current][0].repo
            yield Rekeyed(repo=repo, source="export", **name, former_key=then.key or "")


def _load(
    connection: Connection, repository: Repository, thread_ids: Iterable[int]
) -> dict[int, list[Event]]:
    repo = Repo(repository.name, repository.host)
    # Forged mail must not put words into a private repository.
    trusted: list[ColumnElement[bool]] = [events.c.trust > Trust.POLLED] if repository.private else []
    loaded: dict[int, list[Event]] = defaultdict(list)
    named = and_(
        *(threads.c[name] == commit_mentions.c[name] for name in ("repository_id", "number", "tracker"))
    )
    commits = _STORED.add_columns(threads.c.id.label("named_id")).join(commit_mentions).join(threads, named)
    renamed = renames.load(connection, repository.id)
    has_renames = any(each.formers for each in renamed.values())
    for chunk in chunks(thread_ids):
        for row in connection.execute(_STORED.where(events.c.thread_id.in_(chunk), *trusted)):
            event = _decode(row, repo)
            loaded[row.thread_id].append(renames.applied(event, row.id, renamed) if has_renames else event)
        for row in connection.execute(commits.where(threads.c.id.in_(chunk), *trusted)):
            loaded[row.named_id].append(_decode(row, repo))
    return loaded


def commits(connection: Connection, repository: Repository) -> Iterator[tuple[int, Committed]]:
    """Every commit event of a repository, with its id."""
    repo = Repo(repository.name, repository.host)
    query = _STORED.where(events.c.repository_id == repository.id, events.c.thread_id.is_(None))
    for row in connection.execute(query):
        if isinstance(event := _decode(row, repo), Committed):
            yield row.id, event


def _decode(row: Sequence[Any], repo: Repo) -> Event:
    _, _, key, type_name, trust, at, data, origin, title, old_title, body, *_ = row
    kind: type[Event] = getattr(vocabulary, type_name)
    for name in _DECODERS.keys() & data.keys():
        data[name] = _DECODERS[name](data[name])
    if body is None and issubclass(kind, _NEEDS_BODY):
        body = ""
    for name, text in zip(TEXT_FIELDS, (title, old_title, body), strict=True):
        if text is not None:
            data[name] = text
    return kind(repo=repo, key=key, trust=_TRUST[trust], at=at, origin=origin, **data)
