"""Which thread repeats which, by maintainers' decisions and by what people have written."""

from collections.abc import Iterator
from functools import partial

from sqlalchemy import RowMapping, select

from app.events import Ref
from app.names import ThreadName
from app.store import dirty, event_log
from app.store.tables.decisions import links, mentions, summaries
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
    if by_decision := decided(sight, row, standing):
        return by_decision[0]
    if supposing is None and not dirty.marks_on(connection, [thread_id]):
        ref = Ref(**(row["duplicate_claim"] or {}))
    else:
        ref = _concluded(sight, row, standing) or Ref()
    return sight.local(ThreadName(ref.repo, ref.number), row) if ref.number else None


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
    for original in originals:
        name = sight.name(original)
        for other in _naming(sight, original):
            if other["thread_id"] not in seen and claimed(sight, other) == name:
                seen.add(other["thread_id"])
                originals.append(other)
                yield other, name


def _naming(sight: Sight, original: RowMapping) -> list[RowMapping]:
    """The duplicates in sight that name `original`, for whatever reason."""
    repository_id, number = original["repository_id"], original["number"]
    if original["tracker"]:
        key = corrections.subject_for(sight.name(original))
        about = links.c.repository_id == repository_id, links.c.type == "duplicate", links.c.to_key == key
        query = select(summaries).where(summaries.c.thread_id.in_(select(links.c.thread_id).where(*about)))
    else:
        named = mentions.c.to_repository_id == repository_id, mentions.c.to_number == number
        naming = summaries.c.thread_id.in_(select(mentions.c.thread_id).where(*named))
        query = select(summaries).where(naming, summaries.c.canonical.is_not(None))
    rows = sight.connection.execute(query.order_by(summaries.c.number, summaries.c.thread_id)).mappings()
    return [row for row in rows if sight.sees(sight.repo_index.by_id[row["repository_id"]])]
