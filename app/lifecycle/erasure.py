"""Which stored words their authors have taken back: removed, deleted, or edited out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from app.event_keys import event_key
from app.events import Commented, CommentRemoved, Deleted, Event, Opened, Snapshot, ThreadEvent, Trust
from app.lifecycle import comment_groups, comments, details
from app.lifecycle.copies import in_fixed_order
from app.lifecycle.people import is_bot


@dataclass(frozen=True, slots=True)
class Erasure:
    """Text to take out of one stored event."""

    event: ThreadEvent
    body: str | None = None
    """What is left of its body."""
    keeps_title: bool = True
    """GitHub shows every earlier title, so titles go only with their thread."""


def owed(given: Iterable[Event]) -> Iterator[Erasure]:
    """What is yet to be erased from one thread's events. No source erases a more trusted one."""
    events = [event for event in in_fixed_order(given) if isinstance(event, ThreadEvent)]
    deleted = deletion_trust(events)
    yield from all_of((event for event in events if event.trust <= deleted), keeps_titles=False)
    for copies in comment_groups.gather(events):
        gone = [version for version in copies.versions if copies.is_removed(version)]
        yield from all_of(v for v in (*gone, *comments.edited_out(copies)) if v.trust > deleted)
    yield from _edited_descriptions([event for event in events if event.trust > deleted])


def all_of(events: Iterable[Event], *, keeps_titles: bool = True) -> Iterator[Erasure]:
    """The erasure of all that these events still hold."""
    for event in events:
        if isinstance(event, ThreadEvent) and (
            getattr(event, "body", None) or (event.title and not keeps_titles)
        ):
            yield Erasure(event, keeps_title=keeps_titles)


def _edited_descriptions(events: Sequence[Event]) -> Iterator[Erasure]:
    """An earlier description keeps the lines that still stand, since models learn from issues as filed."""
    standing = details.description(events)
    if standing is None:
        return
    kept = _lines(standing)
    for earlier in details.earlier_descriptions(events, standing):
        body = "\n".join(line for line in (earlier.body or "").split("\n") if line.strip() in kept)
        if body != earlier.body:
            yield Erasure(earlier, body.strip())


def irreplaceable(leaving: Sequence[Event], staying: Sequence[Event]) -> Iterator[Event]:
    """Those of `leaving` for which text of `staying` was erased. Without them a thread would show the gap."""
    going = {event.key for event in leaving}
    for copies in comment_groups.gather(list(in_fixed_order([*leaving, *staying]))):
        left = [event for event in (*copies.versions, *copies.tombstones) if event.key not in going]
        if left and all(isinstance(each, Commented) and each.fingerprint and not each.body for each in left):
            yield from (
                event
                for event in (*copies.tombstones, *(version for version in copies.versions if version.body))
                if event.key in going
            )
    standing, next_best = details.description([*leaving, *staying]), details.description(staying)
    if standing and next_best and standing.key in going and _lines(next_best) <= _lines(standing):
        was_cut = event_key(replace(next_best, key="")) != next_best.key
        yield from [standing] if was_cut and next_best.body != standing.body else []


def deletion_trust(events: Iterable[Event]) -> int:
    """The trust of the most trusted event that says the thread was deleted; 0 if there is none."""
    return max((event.trust for event in events if isinstance(event, Deleted)), default=0)


def outdates(later: Sequence[Event], copy: Sequence[Event]) -> bool:
    """Whether an issue's `later` place may have lost words that its earlier `copy` still has."""
    from_github = [event for event in later if event.trust == Trust.GITHUB]
    now, then = details.description(from_github), details.description(copy)
    return (
        any(isinstance(event, Deleted | CommentRemoved) for event in later)
        or any(isinstance(e, Commented) and e.edited and not is_bot(e.actor) for e in from_github)
        or bool(now and then and not _lines(then) <= _lines(now))
    )


def _lines(described: Opened | Snapshot) -> set[str]:
    return {line.strip() for line in (described.body or "").split("\n")} | {""}


def has_lost_words(events: Sequence[Event]) -> bool:
    """Whether anything was ever taken back, so that a copy made before then may hold what is gone."""
    from_github = [event for event in events if event.trust == Trust.GITHUB]
    described = {e.body for e in from_github if isinstance(e, Opened | Snapshot) and e.body is not None}
    return (
        len(described) > 1
        or any(isinstance(event, Deleted | CommentRemoved) for event in events)
        or any(event.edited for event in from_github if isinstance(event, Commented | Snapshot))
    )
