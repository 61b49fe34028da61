"""The names of a repository's labels and milestones on GitHub, now and before.

Renaming or deleting one changes no issue's time of update, so no listing of issues shows it. An issue's past
events keep the name of their day, without an id. So the names are followed here by id, and events are given
the present ones as they are loaded.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal, TypeAlias

from sqlalchemy import Connection, func, select

from app.events import Event, Labeled, Milestoned, Planned, Snapshot
from app.store import dirty, repositories, stored_settings
from app.store.tables.actions import actions
from app.store.tables.core import events
from app.times import Time

Kind: TypeAlias = Literal["label", "milestone"]

_NAMED_IN: dict[Kind, list[tuple[type[Event], str]]] = {
    "label": [(Snapshot, "labels"), (Labeled, "label")],
    "milestone": [(Planned, "milestone"), (Milestoned, "milestone")],
}
_FORMER = "former-names"
_NAMES_ALONE = "github-labels"
"""The labels as they were stored before their ids were."""


@dataclass(frozen=True, slots=True)
class Former:
    """A name that was given up."""

    id: str | None
    """GitHub's id. None if the name went before its id was known: it was either renamed or deleted."""
    name: str
    now: str | None
    """None if it is gone."""
    until: Time
    """When that was learnt."""
    last_event: int
    """The id of the last event that was stored by then."""


@dataclass(frozen=True, slots=True)
class Renames:
    """A repository's former names of one kind, oldest first."""

    formers: tuple[Former, ...] = ()
    _by_name: dict[str, list[Former]] = field(default_factory=dict, init=False)
    _by_now: dict[str, list[str]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for former in self.formers:
            self._by_name.setdefault(former.name.lower(), []).append(former)
            if former.now:
                self._by_now.setdefault(former.now.lower(), []).append(former.name)

    def fate(self, name: str, at: Time | None = None, read_as: int = 0) -> Former | None:
        """What became of that which was called `name` at that time; None if it is still called so.

        The API shows present names whatever an object's time, so give its event's id as `read_as`.
        """
        later = (f for f in self._by_name.get(name.lower(), ()) if (at or "") <= f.until)
        return next((former for former in later if read_as <= former.last_event), None)

    def present(self, name: str, at: Time | None = None, read_as: int = 0) -> str | None:
        """Its name today; None if it is gone. See `fate`."""
        former = self.fate(name, at, read_as)
        return former.now if former else name

    def earlier(self, name: str) -> list[str]:
        """What that which now has this name was called before, oldest first."""
        return self._by_now.get(name.lower(), [])


def load(connection: Connection, repository_id: int) -> dict[Kind, Renames]:
    stored = stored_settings.get(connection, _FORMER, repository_id) or {}
    return {kind: Renames(tuple(Former(**each) for each in stored.get(kind, ()))) for kind in _NAMED_IN}


def applied(event: Event, event_id: int, renames: Mapping[Kind, Renames]) -> Event:
    """A stored event with the names of today."""
    when = event.at, event_id if event.source == "api" else 0
    match event:
        case Snapshot(labels=labels) if labels:
            names = {renames["label"].present(name, *when) for name in labels}
            return replace(event, labels=tuple(sorted(filter(None, names))))
        case Planned(milestone=str(title)):
            return replace(event, milestone=renames["milestone"].present(title, *when))
        case Labeled() if former := renames["label"].fate(event.label, event.at):
            return replace(event, label=former.now or event.label, label_deleted=not former.now)
        case Milestoned(milestone=str(title)) if former := renames["milestone"].fate(title, event.at):
            return replace(event, milestone=former.now or title, milestone_deleted=not former.now)
    return event


@dataclass(frozen=True, slots=True)
class Listing:
    """What a repository has of one kind."""

    names: dict[str, str] = field(default_factory=dict)
    """By GitHub's id."""
    etags: dict[str, str] = field(default_factory=dict)
    """By the address of each page. While all of them hold, nothing has changed."""
    is_whole: bool = False
    """GitHub's list of them has been read. Until then, only those that deliveries named are known."""


def listing(connection: Connection, repository_id: int, kind: Kind) -> Listing:
    return Listing(**stored_settings.get(connection, f"{kind}-names", repository_id) or {})


def labels(connection: Connection, repository_id: int) -> list[str] | None:
    """All of the repository's labels, used or not; None if they have never been listed."""
    known = listing(connection, repository_id, "label")
    if known.is_whole:
        return sorted(known.names.values())
    names: list[str] | None = stored_settings.get(connection, _NAMES_ALONE, repository_id)
    return names


def note_all(connection: Connection, repository_id: int, kind: Kind, listed: Listing, now: Time) -> None:
    """Take in GitHub's whole list."""
    repositories.lock(connection, repository_id)
    known = listing(connection, repository_id, kind)
    before, after = known.names, listed.names
    lost: list[tuple[str | None, str]] = [(i, name) for i, name in before.items() if after.get(i) != name]
    if kind == "label" and not known.is_whole:
        formers = load(connection, repository_id)[kind].formers
        explained = {n.lower() for n in (*before.values(), *after.values(), *(f.name for f in formers))}
        lost += [
            (None, name) for name in _without_ids(connection, repository_id) if name.lower() not in explained
        ]
        stored_settings.remove(connection, [_NAMES_ALONE], repository_id)
    _save(connection, repository_id, kind, replace(listed, is_whole=True), lost, now)


def note_written(connection: Connection, repository_id: int, names: Iterable[str], now: Time) -> None:
    """Take in that the bot once added these labels. Those that the repository lacks have gone since."""
    known = listing(connection, repository_id, "label")
    formers = load(connection, repository_id)["label"].formers
    explained = {name.lower() for name in (*known.names.values(), *(each.name for each in formers))}
    if known.is_whole and (lost := sorted({name for name in names if name.lower() not in explained})):
        _save(connection, repository_id, "label", known, [(None, name) for name in lost], now)


def _without_ids(connection: Connection, repository_id: int) -> list[str]:
    """The labels that were listed, or that the bot added, before their ids were kept."""
    added = select(actions.c.result).filter_by(repository_id=repository_id, kind="add-label")
    written = {result["name"] for result in connection.scalars(added) if result}
    return sorted(written.union(stored_settings.get(connection, _NAMES_ALONE, repository_id) or ()))


def note_one(
    connection: Connection,
    repository_id: int,
    kind: Kind,
    github_id: int,
    now: Time,
    *,
    was: str | None = None,
    name: str | None = None,
) -> None:
    """Take in that one `was` called so and now has `name`. Without `was` it exists; without `name`, no more.

    The news may be late, or repeated. It clears the ETags, so that the next listing has the last word.
    """
    repositories.lock(connection, repository_id)
    known, key = listing(connection, repository_id, kind), str(github_id)
    current = known.names.get(key)
    earlier = {f.name for f in load(connection, repository_id)[kind].formers if f.id == key}
    if was is None and (current or earlier):
        return
    is_late = name and current != was and (earlier & {was, name} or (earlier and not current))
    final = current if is_late else name
    lost = {current, None if was in earlier else was} - {final}
    names = {i: each for i, each in known.names.items() if i != key} | ({key: final} if final else {})
    after = Listing(names, is_whole=known.is_whole)
    _save(connection, repository_id, kind, after, [(key, each) for each in sorted(filter(None, lost))], now)


def _save(
    connection: Connection,
    repository_id: int,
    kind: Kind,
    listed: Listing,
    lost: list[tuple[str | None, str]],
    now: Time,
) -> None:
    stored_settings.put(connection, f"{kind}-names", asdict(listed), repository_id)
    before = load(connection, repository_id)[kind].formers
    last_event = (connection.scalar(select(func.max(events.c.id))) or 0) if lost else 0
    every = [*before, *(Former(i, name, None, now, last_event) for i, name in lost)]
    after = [replace(former, now=listed.names.get(former.id or "")) for former in every]
    if changed := set(before).symmetric_difference(after):
        stored = stored_settings.get(connection, _FORMER, repository_id) or {}
        stored_settings.put(connection, _FORMER, stored | {kind: list(map(asdict, after))}, repository_id)
        _mark_bearers(connection, repository_id, kind, {n for f in changed for n in (f.name, f.now) if n})


def _mark_bearers(connection: Connection, repository_id: int, kind: Kind, names: set[str]) -> None:
    """Mark the threads that have or had one of these."""
    lowered = {name.lower() for name in names}
    for event_type, name in _NAMED_IN[kind]:
        own = events.c.repository_id == repository_id, events.c.type == event_type.__name__
        rows = connection.execute(select(events.c.thread_id, events.c.data[name]).where(*own))
        had = (
            (i, each) for i, value in rows for each in ([value] if isinstance(value, str) else value or ())
        )
        dirty.mark(connection, sorted({thread_id for thread_id, each in had if each.lower() in lowered}))
