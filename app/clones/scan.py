"""Scan a clone: read its default branch, and store what has changed since the last scan."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from app.clones import branches, commits, queries, releases, update
from app.clones.branches import Tip
from app.clones.git import Clone
from app.clones.history import History
from app.clones.rules import changes, codeowners, entries
from app.clones.rules.changes import Evidence, Removal
from app.clones.rules.entries import Entry, Scan
from app.clones.rules.reading import Files
from app.clones.rules.releases import Change
from app.context import Context
from app.sources import charsets
from app.store import configs
from app.store.repositories import Repository
from app.text import clean

MAX_BYTES = 4 * 1024 * 1024
_ANCESTORS_KEPT = 100
_FEW_FILES = 10


class AnotherProject(Exception):
    """The clone has nothing in common with what is stored of the repository."""


@dataclass
class Outcome:
    """What a scan read and did."""

    scan: Scan
    branch: str | None = None
    is_stored: bool = False
    added: int = 0
    removed: int = 0
    renamed: int = 0
    unread: list[str] = field(default_factory=list)
    """Test files that are too large, binary or missing from the clone."""
    notes: list[str] = field(default_factory=list)


def scan(context: Context, repository: Repository, clone: Clone, *, afresh: bool = False) -> Outcome:
    """With `afresh`, what earlier scans found plays no part. Raises `AnotherProject` and git's errors."""
    if (tip := branches.tip(clone, repository.default_branch)) is None:
        return Outcome(Scan("clone", None, context.now(), 0, 0, 0), notes=["The clone has no commit yet."])
    with context.store.read() as connection:
        configured = configs.load(connection, repository.id).tests
    blobs = clone.files(tip.commit.id)
    files = Files(
        blobs,
        configured,
        "clone",
        lambda blob: _text(clone.content(blob, MAX_BYTES)),
        lambda many: map(_text, clone.contents(many, MAX_BYTES)),
    )
    path = codeowners.path_among(blobs)
    owners = codeowners.rules((path and _text(clone.content(blobs[path], codeowners.MAX_BYTES))) or "")
    found = Scan(
        "clone",
        tip.commit.id,
        context.now(),
        files=len(files.blobs),
        tests=entries.count_tests((each for own in files.entries.values() for each in own), configured),
        owner_rules=len(owners),
        committed_at=min(tip.commit.at or context.now(), context.now()),
        is_whole=not files.unread,
        is_on_branch=tip.branch is not None,
        rules=update.rules_version(configured),
    )
    unread = sorted(path for path, own in files.entries.items() if path in files.unread and own[0].is_test)
    while True:
        outcome = Outcome(found, tip.branch, unread=unread)
        if clone.subfolder:
            outcome.notes.append(f"Read the whole clone, of which {clone.subfolder} is a part.")
        if not tip.is_checked_out:
            outcome.notes.append(f"Read {tip.branch}, the default branch, and not what is checked out.")
        try:
            _store(context, repository, clone, tip, files, owners, outcome, afresh)
        except update.Overtaken:
            continue
        return outcome


def _text(content: bytes | None) -> str | None:
    if content is None:
        return None
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide and content.count(b"\0", 0, 8000) * 100 > min(len(content), 8000):
        return None
    return clean(charsets.text(content, "utf-16" if is_wide else None))


def _store(
    context: Context,
    repository: Repository,
    clone: Clone,
    tip: Tip,
    files: Files,
    owners: list[codeowners.Rule],
    outcome: Outcome,
    afresh: bool,
) -> None:
    with context.store.read() as connection:
        last, tree = (queries.last_scan(connection, repository.id, each) for each in ("clone", "tree"))
    if afresh:
        last = tree = None
    if last and last.is_on_branch and (tip.branch is None or branches.is_older(clone, tip.commit, last)):
        why = "is older than" if tip.branch else "does not have the branch of"
        outcome.notes.append(
            f"Nothing was stored: this clone {why} the last scan ({last.commit or '':.12}). "
            "Fetch the default branch, or use --afresh to forget earlier scans."
        )
        return
    turn = update.Turn(context, repository.id)
    stored: Collection[Entry] = [] if afresh else turn.stored.values()
    follows = bool(last and last.commit and clone.is_ancestor(last.commit, tip.commit.id))
    if not follows:
        _check_is_same_project(stored, files, repository)
    history = History(clone, context.now())
    is_behind = bool(tree and branches.is_behind(clone, tip, tree))
    if is_behind:
        outcome.notes.append("The tree on GitHub is newer, and decides which files there are.")
    if tip.branch:
        history.read(tip.commit.id, last.commit if last and follows and last.is_whole_past else None, files)
    # A test that is only on the other line of commits was not removed from this one.
    has_forked = bool(last and not follows and not {*last.ancestors}.isdisjoint(history.ancestors))
    evidence = Evidence(
        lambda entry: history.when_lost(entry, files) if follows else Removal(context.now()),
        history.departures,
        untouched=changes.changed_since(stored, files) if is_behind else (),
        forgets=has_forked or bool(last and not last.is_on_branch),
        has_new_rules=not last or last.rules != outcome.scan.rules,
    )
    result = changes.reconcile(stored, files, evidence)
    _count_changes(outcome, stored, result)
    outcome.notes += _limits(clone, tip, history)
    ancestors = [*history.ancestors, *(last.ancestors if last and follows else ())][:_ANCESTORS_KEPT]
    was_read = follows or bool(history.ancestors) or not tip.commit.parents
    has_past = bool(last and last.is_whole_past) or (was_read and not (clone.is_shallow or clone.is_partial))
    try:
        if not is_behind:
            turn.save_owners(owners)
        if tip.branch:
            own = [entry for entry in result if entry.is_file and entry.is_test]
            paths = {old: e.file for e in own for old in e.former_names} | {e.file: e.file for e in own}
            head = Change(tip.commit.id, outcome.scan.committed_at or "", "")
            turn.save_commits(
                commits.recent(clone, tip.commit.id, paths, context.now()),
                releases.read(clone, head, tip.branch),
                is_all=afresh or not clone.is_shallow,
            )
        turn.save(result, replace(outcome.scan, ancestors=ancestors, is_whole_past=has_past))
    except update.Overtaken:
        turn.wait_for_other()
        raise
    outcome.is_stored = True
    if is_behind or afresh:
        with context.store.write() as connection:
            update.want_tree_again(connection, repository.id, context.now(), forget=afresh)


def _check_is_same_project(stored: Collection[Entry], files: Files, repository: Repository) -> None:
    known = [entry for entry in stored if entry.is_file and entry.is_test and not entry.removed_at]
    names = {path.rpartition("/")[2] for path in files.blobs}
    still = sum(entry.file.rpartition("/")[2] in names for entry in known)
    if len(known) >= _FEW_FILES and still * 10 < len(known):
        raise AnotherProject(
            f"this does not look like {repository.name}: it has {still} of the {len(known):,} test files "
            "known there, and shows no common history. If it is, scan it with --afresh"
        )


def _count_changes(outcome: Outcome, stored: Collection[Entry], result: list[Entry]) -> None:
    before = {entry.name for entry in entries.leaves(stored) if not entry.removed_at}
    for entry in entries.leaves(result):
        if entry.removed_at:
            outcome.removed += entry.name in before
        elif entry.name not in before:
            is_renamed = not before.isdisjoint(entry.former_names)
            outcome.renamed += is_renamed
            outcome.added += not is_renamed


def _limits(clone: Clone, tip: Tip, history: History) -> list[str]:
    if tip.branch is None:
        return ["The clone does not have the default branch, so no test counts as removed."]
    if clone.is_shallow:
        return ["The clone is shallow, so it hides earlier removals and moves. See `git fetch --unshallow`."]
    if history.is_cut:
        return ["Only part of the history was read, so some earlier removals and moves are not known."]
    return []
