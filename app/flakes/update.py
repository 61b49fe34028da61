"""Find the tests and errors of a batch of threads, and keep the links that follow from them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app.flakes import flake_links, stored_mentions
from app.flakes.rules import mentions
from app.flakes.rules.mentions import ThreadMentions
from app.store import register_stamps
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.flakes import thread_evidence
from app.threads import summaries
from app.threads.parsing import ParsedThread


def take(
    repo_index: RepositoryIndex,
    repository: Repository,
    parsed_threads: Iterable[ParsedThread],
    labels: Sequence[Mapping[str, Any]],
) -> dict[int, ThreadMentions]:
    """The test mentions in each thread that has any. `labels` are the threads' rows of `thread_labels`."""
    flaky = {row["thread_id"] for row in labels if row["name"] == "flaky-test" and row["applied"]}
    localise = partial(repo_index.localise, within=repository)
    found = {
        r.thread_id: mentions.take(r.history, r.roles, localise, labelled_flaky=r.thread_id in flaky)
        for r in parsed_threads
    }
    return {thread_id: taken for thread_id, taken in found.items() if taken != ThreadMentions()}


def write(
    connection: Connection,
    repository_id: int,
    batch: Mapping[int, ParsedThread | None],
    taken: Mapping[int, ThreadMentions],
) -> None:
    """Write the batch's mentions, after its summaries. Only a thread that has changed causes any work."""
    old = {row["thread_id"]: row["digest"] for row in summaries.rows_of(connection, thread_evidence, batch)}
    new = {}
    for thread_id, thread in stored_mentions.threads(connection, taken.keys() & batch.keys()).items():
        if parsed := batch[thread_id]:
            digest = stored_mentions.digest(taken[thread_id], thread, parsed.ending_polled)
            new[thread_id] = taken[thread_id], parsed.ending_polled, digest
    digests = {thread_id: digest for thread_id, (_, _, digest) in new.items()}
    changed = {thread_id for thread_id in batch if old.get(thread_id) != digests.get(thread_id)}
    if not changed:
        return
    affected = flake_links.affected_by(connection, repository_id, changed)
    stored_mentions.replace(
        connection, repository_id, changed, {i: new[i] for i in sorted(changed & new.keys())}
    )
    affected |= flake_links.affected_by(connection, repository_id, changed)
    flake_links.relink(connection, repository_id, affected)
    register_stamps.restamp(connection, repository_id)
