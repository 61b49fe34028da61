"""Which thread repeats which, by maintainers' decisions and by what people have written."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from sqlalchemy import RowMapping, select

from app.events import Ref
from app.names import ThreadName
from app.store import dirty, event_log
from app.store.database import rows_in
from app.store.tables.decisions import mentions, summaries
from app.threads import corrections, neighbours
from app.threads.corrections import Correction, Standing
from app.threads.parsing import parse_events
from app.threads.sight import Sight
from app.threads.update import conclusions_of


def decided(sight: Sight, row: RowMapping, standing: Standing) -> tuple[ThreadName, Correction] | None:
    """The original that a decision gives the thread. Release 0.1.0 took several: then it is the latest."""
    found = None
    for (kind, subject), said in standing.items():
        if kind == "duplicate" and (named := corrections.named_in(subject)):
            name = sight.local(named, row)
            if said.value and name != sight.name(row):
                found = name, said
            elif found and found[0] == name:
                found = None
    return found


def claimed(sight: Sight, row: RowMapping, supposing: Standing | None = None) -> ThreadName | None:
    """The thread that this one is said to repeat: now, or `supposing` that these decisions stood."""
    connection, thread_id = sight.connection, row["thread_id"]
    standing = corrections.standing(connection, [thread_id])[thread_id] if supposing is None else supposing
    is_current = supposing is None and not dirty.marks_on(connection, [thread_id])
    return _claimed(sight, row, standing, is_current=is_current)


def _claimed(sight: Sight, row: RowMapping, standing: Standing, *, is_current: bool) -> ThreadName | None:
    """`is_current` says that `row` already follows from the thread's events and from `standing`."""
    if by_decision := decided(sight, row, standing):
        return by_decision[0]
    ref = Ref(**(row["duplicate_claim"] or {})) if is_current else _concluded(sight, row, standing) or Ref()
    return sight.local(ThreadName(ref.repo, ref.number, ref.tracker), row) if ref.number else None


def _concluded(sight: Sight, row: RowMapping, standing: Standing) -> Ref | None:
    connection, repo_index, thread_id = sight.connection, sight.repo_index, row["thread_id"]
    there = repo_index.by_id[row["repository_id"]]
    events = event_log.load(connection, there, [thread_id])[thread_id]
    parsed = parse_events(repo_index, there, thread_id, row["tracker"], events, standing)
    if parsed is None:
        return None
    around = neighbours.surroundings(connection, repo_index, there, {thread_id: parsed})[thread_id]
    found = conclusions_of(parsed, around, partial(repo_index.localise, within=there)).duplicate_of
    return found.ref if found else None


def way_back(sight: Sight, row: RowMapping, original: ThreadName | None) -> list[ThreadName]:
    """The threads by which claims lead from `original` back to this one; none if they do not."""
    own, passed = sight.name(row), dict[ThreadName, None]()
    while original and original != own and original not in passed:
        passed[original] = None
        following = sight.summary(original)
        original = claimed(sight, following) if following else None
    return list(passed) if original == own else []


def duplicates(sight: Sight, row: RowMapping) -> Iterator[tuple[RowMapping, ThreadName]]:
    """The threads that repeat this one, each with the one that it names: this, or an earlier in the list."""
    originals, seen = [row], {row["thread_id"]}
    while originals:
        naming = _naming(sight, originals)
        ids = {other["thread_id"] for others in naming.values() for other in others} - seen
        standing, behind = corrections.standing(sight.connection, ids), dirty.marks_on(sight.connection, ids)
        found = []
        for original in originals:
            name = sight.name(original)
            for other in naming[original["thread_id"]]:
                if (own := other["thread_id"]) in seen:
                    continue
                if _claimed(sight, other, standing[own], is_current=own not in behind) == name:
                    seen.add(own)
                    found.append(other)
                    yield other, name
        originals = found


def _naming(sight: Sight, originals: list[RowMapping]) -> dict[int, list[RowMapping]]:
    """For the id of each of `originals`, the duplicates in sight that name it, for whatever reason."""
    query = (
        select(summaries, *mentions.c["to_repository_id", "to_number", "to_tracker"])
        .join(mentions, mentions.c.thread_id == summaries.c.thread_id)
        .where(summaries.c.canonical.is_not(None))
        .where(mentions.c.to_repository_id.in_({each["repository_id"] for each in originals}))
        .order_by(summaries.c.number, summaries.c.thread_id)
    )
    ids = {(each["repository_id"], each["number"], each["tracker"]): each["thread_id"] for each in originals}
    found: dict[int, list[RowMapping]] = defaultdict(list)
    for row in rows_in(sight.connection, query, mentions.c.to_number, {number for _, number, _ in ids}):
        original = ids.get((row.to_repository_id, row.to_number, row.to_tracker))
        if original and sight.sees(sight.repo_index.by_id[row.repository_id]):
            found[original].append(row._mapping)
    return found
