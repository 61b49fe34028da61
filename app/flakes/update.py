"""Find the tests and errors of a batch of threads, and keep the links that follow from them."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Table

from app.events import BuildPosted
from app.evidence.catalogue import Learned, by_key
from app.evidence.names import TestName
from app.flakes import catalogue, flake_links, list_mails, stored_mentions, stored_runs
from app.flakes.rules import list_mail, thread_mentions
from app.flakes.rules.mentions import key_of
from app.flakes.rules.records import Thread
from app.flakes.rules.thread_mentions import ThreadMentions
from app.store import candidates, dirty, register_stamps
from app.store.database import Store
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.flakes import issue_changes, pull_reverts, test_notes, thread_evidence
from app.threads import summaries
from app.threads.parsing import ParsedThread


@dataclass(frozen=True, slots=True)
class Known:
    """The catalogue, with what a batch of threads adds to it."""

    taught: dict[int, list[tuple[TestName, Learned]]]
    lookup: catalogue.Lookup
    stamp: str | None
    """The register's, from before the catalogue was read."""
    mails: dict[int, list_mail.Mail]
    """Those of the batch that are a list's mail, and no issue or pull request."""


def know(store: Store, repository: Repository, batch: Mapping[int, ParsedThread | None]) -> Known:
    taught = {i: thread_mentions.taught(each.history) if each else [] for i, each in batch.items()}
    with store.read() as connection:
        stamp = register_stamps.stamp(connection, repository.id)
        mails = list_mails.load(connection, repository, [i for i, each in batch.items() if each is None])
    taught |= {i: list_mail.taught(mail) for i, mail in mails.items()}
    fresh = by_key(sorted(set(chain(*taught.values()))))
    return Known(taught, catalogue.Lookup(store.read, repository, fresh, but=list(batch)), stamp, mails)


def take(
    known: Known,
    repo_index: RepositoryIndex,
    repository: Repository,
    batch: Mapping[int, ParsedThread | None],
    labels: Sequence[Mapping[str, Any]],
) -> dict[int, ThreadMentions]:
    """What each thread says about tests, if anything. `labels` are their rows of `thread_labels`."""
    applied: dict[int, set[str]] = defaultdict(set)
    for row in labels:
        applied[row["thread_id"]].update([row["name"]] if row["applied"] else [])
    localise = partial(repo_index.localise, within=repository)
    readings = {
        i: partial(
            thread_mentions.take,
            r.history,
            r.roles,
            localise,
            applied[i],
            r.reverts,
            repository.default_branch,
        )
        for i, r in batch.items()
        if r
    } | {i: partial(list_mail.take, mail) for i, mail in known.mails.items()}
    return {i: found for i, found in known.lookup.read(readings).items() if found != ThreadMentions()}


def write(
    connection: Connection,
    repository_id: int,
    batch: Mapping[int, ParsedThread | None],
    known: Known,
    taken: Mapping[int, ThreadMentions],
    archive: str,
) -> None:
    """Write what was taken of these threads, after their summaries. Mail links to `archive`."""
    kept = {i: mail for i, mail in known.mails.items() if i in taken or isinstance(mail.posted, BuildPosted)}
    list_mails.write(
        connection, repository_id, [i for i, each in batch.items() if each is None], kept, archive
    )
    # Whoever changed the catalogue meanwhile could not know that these threads depend on it.
    if register_stamps.stamp(connection, repository_id) != known.stamp:
        dirty.mark(connection, known.lookup.outdated(connection))
    candidates.put(connection, repository_id, {i: known.lookup.asked.get(i, ()) for i in batch})
    if catalogue.teach(connection, repository_id, {i: known.taught[i] for i in batch}):
        register_stamps.restamp(connection, repository_id)
    _write_mentions(connection, repository_id, batch, taken, known.lookup)


def _write_mentions(
    connection: Connection,
    repository_id: int,
    batch: Mapping[int, ParsedThread | None],
    taken: Mapping[int, ThreadMentions],
    lookup: catalogue.Lookup,
) -> None:
    """Only a thread that has changed causes any work."""
    old = {row["thread_id"]: row["digest"] for row in summaries.rows_of(connection, thread_evidence, batch)}
    new = {
        thread_id: _evidence(
            taken[thread_id], thread, bool(parsed and parsed.ending_polled), lookup.certain(thread_id)
        )
        for thread_id, thread in stored_mentions.threads(connection, taken.keys() & batch.keys()).items()
        for parsed in [batch[thread_id]]
    }
    changed = {thread_id for thread_id in batch if old.get(thread_id) != new.get(thread_id, {}).get("digest")}
    if not changed:
        threads = list(filter(None, batch.values()))
        pulls = [each.history.number for each in threads if each.history.kind == "pull"]
        # A test may be tracked in a ticket that does not name it, and any merge bears on a list of failures.
        may_matter = any(each.tracker for each in threads) or (
            any(each.facts.state == "merged" for each in threads)
            and stored_runs.has_failure_lists(connection, repository_id)
        )
        if may_matter or stored_mentions.is_any_cited(connection, repository_id, pulls):
            register_stamps.restamp(connection, repository_id)
        return
    tables = thread_evidence, test_notes, issue_changes, pull_reverts
    rows: dict[Table, list[dict[str, Any]]] = {table: [] for table in tables}
    for thread_id in sorted(changed & new.keys()):
        own, found = {"thread_id": thread_id, "repository_id": repository_id}, taken[thread_id]
        rows[thread_evidence].append({**own, **new[thread_id]})
        for position, mention in enumerate(found.tests):
            values = {name: getattr(mention, name) for name in stored_mentions.FIELDS}
            rows[test_notes].append({**own, "position": position, "key": key_of(mention.name), **values})
        for issue, action in found.issue_changes:
            named = {"issue_number": issue.number, "issue_tracker": issue.tracker}
            rows[issue_changes].append({**own, **named, "action": str(action)})
        rows[pull_reverts] += [{**own, "target": target} for target in found.reverts]
    affected = flake_links.affected_by(connection, repository_id, changed)
    for table, fresh in rows.items():
        summaries.replace_rows(connection, table, changed, fresh)
    affected |= flake_links.affected_by(connection, repository_id, changed)
    flake_links.relink(connection, repository_id, affected)
    register_stamps.restamp(connection, repository_id)


def _evidence(found: ThreadMentions, thread: Thread, ending_polled: bool, known: list[str]) -> dict[str, Any]:
    """A thread's row of `thread_evidence`. Its digest covers all that the register takes from it.

    The `known` names decide which of its tests are one with another thread's.
    """
    ending = thread.state, thread.closed_at, thread.outcome, thread.via, thread.reverted_at
    own = thread.kind, thread.title, thread.opened_at, thread.polled, thread.author, thread.assignees
    said = found, own, ending, ending_polled, known
    return {
        "signature": found.signature,
        "failure_kind": found.kind and str(found.kind),
        "signature_polled": found.signature_polled,
        "ending_polled": ending_polled,
        **asdict(found.facts),
        "digest": hashlib.sha256(repr(said).encode()).hexdigest()[:32],
    }
