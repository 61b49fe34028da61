"""Look up the threads around a batch, as the store and the batch itself now have them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection

from app.events import Ref
from app.lifecycle.keywords import Role
from app.lifecycle.links import MAX_LINKS
from app.lifecycle.surroundings import Other, Surroundings
from app.names import slug
from app.store.repositories import Directory, Repository
from app.threads import summaries
from app.threads.parsing import Reading

_FACTS = [field.name for field in fields(Other) if field.name != "ref"]


def facts_json(other: Other) -> dict[str, Any]:
    """`other` as a summary stores it."""
    return {name: getattr(other, name) for name in _FACTS}


def named_by(reading: Reading) -> list[Ref]:
    """The threads that `reading` names. Of too many, the latest are kept: they bear on the close."""
    ending = reading.history.ending
    refs = [*(remark.said.ref for remark in reading.remarks), ending.via if ending else None, *reading.roles]
    return list(dict.fromkeys(Ref(r.number, repo=r.repo) for r in reversed(refs) if r and r.number))[
        :MAX_LINKS
    ]


def mention_rows(
    directory: Directory, repository: Repository, reading: Reading, also: Sequence[Ref]
) -> Iterator[dict[str, Any]]:
    """The rows of `mentions` for one thread."""
    for ref in dict.fromkeys([*named_by(reading), *also]):
        home = directory.home_of(ref, repository)
        yield {
            "thread_id": reading.thread_id,
            "to_repository_id": home.id if home else None,
            "to_slug": slug(ref.repo) if ref.repo else None,
            "to_number": ref.number,
            "role": reading.roles.get(ref),
        }


def surroundings(
    connection: Connection, directory: Directory, repository: Repository, batch: Mapping[int, Reading | None]
) -> dict[int, Surroundings]:
    """The surroundings of each listed thread in `batch`."""
    readings = [reading for reading in batch.values() if reading]
    known = {reading.facts.ref: reading.facts for reading in readings if not reading.tracker}
    wanted: dict[str | None, set[int]] = defaultdict(set)
    for reading in readings:
        for ref in named_by(reading):
            wanted[ref.repo].add(ref.number or 0)
    for name, numbers in wanted.items():
        home = directory.home_of(Ref(repo=name), repository)
        for row in (
            summaries.by_number(connection, home.id, numbers) if home and home.informs(repository) else ()
        ):
            if row["thread_id"] not in batch:
                ref = Ref(row["number"], repo=name)
                known[ref] = Other(ref, **row["facts"])

    changes: dict[int, list[tuple[Other, Role]]] = defaultdict(list)
    for row in summaries.pulls_naming(connection, repository.id, [r.history.number for r in readings]):
        home = directory.by_id[row["repository_id"]]
        # A pull request in a private repository must not show on another's thread.
        if row["thread_id"] not in batch and home.informs(repository):
            ref = Ref(row["number"], repo=None if home.id == repository.id else home.name)
            changes[row["to_number"]].append((Other(ref, **row["facts"]), row["role"]))
    for reading in readings:
        for ref in named_by(reading):
            if ref.repo is None and ref.number and ref in reading.roles:
                changes[ref.number].append((reading.facts, reading.roles[ref]))

    def around(reading: Reading) -> Surroundings:
        pulls = [] if reading.tracker else changes[reading.history.number]
        pulls = sorted(pulls, key=lambda pair: (pair[0].ref.repo or "", pair[0].ref.number or 0))
        named = {ref: known[ref] for ref in named_by(reading) if ref in known}
        return Surroundings(named, [*pulls, *reading.commits])

    return {reading.thread_id: around(reading) for reading in readings}
