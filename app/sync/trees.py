"""Read the default branch's tree, which tells the paths of a repository's tests where there is no clone."""

import base64
import zlib
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote

from app import tasks, times
from app.clones import queries, update
from app.clones.rules import changes, codeowners, entries
from app.clones.rules.changes import Departure, Evidence, Removal
from app.clones.rules.entries import Entry, Scan
from app.clones.rules.reading import Files
from app.config import Tests
from app.github import errors
from app.sources import charsets
from app.store import configs
from app.sync.turns import Turn
from app.text import clean

MAX_REQUESTS = 40
"""For a tree that GitHub does not list in one answer."""
_MANY_FILES = 20_000
_REST = timedelta(minutes=10)
"""A tree of many files is not read again sooner. The next sync asks for it."""
_TRIES = 3
"""GitHub gives up on a very large tree or comparison, and does so each time. After these, ask for less."""


def advance(turn: Turn) -> None:
    """Read the tree, unless it is as it was."""
    try:
        _read(turn)
    except update.Overtaken:
        raise tasks.Postponed(turn.context.clock() + timedelta(minutes=1)) from None
    except errors.Forbidden as error:
        if error.status != 403 or isinstance(error, errors.Unauthorized):
            raise
        turn.state["left_out"] = f"that needs the permission Contents: read ({error})"
        return
    except (errors.NotFound, errors.Rejected) as error:
        # An empty repository answers 409. That, or one out of reach, says nothing of any test.
        if error.status not in (404, 409):
            raise
    turn.state.pop("left_out", None)


def _read(turn: Turn) -> None:
    with turn.context.store.read() as connection:
        configured = configs.load(connection, turn.repository.id).tests
        last, clone = (queries.last_scan(connection, turn.repository.id, each) for each in ("tree", "clone"))
    rules, now = update.rules_version(configured), turn.context.now()
    known = last if last and last.rules == rules and turn.state.get("is_read") else None
    if known and known.files > _MANY_FILES and times.shifted(known.at, _REST) > now:
        return
    commit, etag = _head(turn, known)
    if not (known and commit and commit == known.commit):
        blobs, is_whole = _list(turn, commit or "HEAD")
        owners = _owner_rules(turn, blobs)
        found = Scan(
            "tree",
            commit,
            now,
            files=len(blobs),
            tests=0,
            owner_rules=len(owners),
            committed_at=_time_of(turn, commit),
            is_whole=is_whole,
            rules=rules,
        )
        _store(turn, Files(blobs, configured, "tree"), found, owners, last, clone, configured)
    turn.state.update(is_read=True, etag=etag)


def _head(turn: Turn, known: Scan | None) -> tuple[str | None, str | None]:
    """The default branch's commit and the answer's tag, unless the branch has another name by now."""
    with suppress(errors.NotFound):
        if branch := turn.repository.default_branch:
            etag = turn.state.get("etag") if known else None
            reply = turn.client.request("GET", f"{turn.path}/git/ref/heads/{quote(branch)}", etag=etag)
            return (
                (known.commit, etag)
                if known and reply.status == 304
                else (reply.data["object"]["sha"], reply.etag)
            )
    return None, None


def _time_of(turn: Turn, commit: str | None) -> times.Time:
    with suppress(errors.NotFound, ValueError):
        if commit:
            said = turn.client.get(f"{turn.path}/git/commits/{commit}")["committer"]["date"]
            return min(times.parse(said), turn.context.now())
    return turn.context.now()


def _list(turn: Turn, root: str) -> tuple[dict[str, str], bool]:
    """Each regular file's path and id, and whether that is all. One that is cut short is read by folder."""
    blobs: dict[str, str] = {}
    waiting, is_whole = [("", root, turn.task.attempts < _TRIES)], True
    for _ in range(MAX_REQUESTS):
        folder, tree, recursive = waiting.pop(0)
        listed = turn.client.get(f"{turn.path}/git/trees/{tree}", **({"recursive": 1} if recursive else {}))
        for item in listed["tree"]:
            path = folder + entries.path_of(item["path"].encode(errors="replace"))
            if item["mode"].startswith("100"):
                blobs[path] = item["sha"]
            elif item["type"] == "tree" and not recursive:
                waiting.append((f"{path}/", item["sha"], True))
        if listed.get("truncated") and recursive:
            waiting.insert(0, (folder, tree, False))
        is_whole &= recursive or not listed.get("truncated")
        if not waiting:
            return blobs, is_whole
    return blobs, False


def _owner_rules(turn: Turn, blobs: dict[str, str]) -> list[codeowners.Rule]:
    """The file is fetched only if the stored rules are not those that it gave last time."""
    if (path := codeowners.path_among(blobs)) is None:
        return []
    with turn.context.store.read() as connection:
        rules = queries.owner_rules(connection, turn.repository.id)
    if turn.state.get("owners") != [blobs[path], zlib.crc32(repr(rules).encode())]:
        content = b""
        with suppress(errors.NotFound, errors.Rejected):
            content = base64.b64decode(turn.client.get(f"{turn.path}/git/blobs/{blobs[path]}")["content"])
        rules = codeowners.rules(
            clean(charsets.text(content)) if len(content) <= codeowners.MAX_BYTES else ""
        )
        turn.state["owners"] = [blobs[path], zlib.crc32(repr(rules).encode())]
    return rules


def _store(
    turn: Turn,
    files: Files,
    found: Scan,
    owners: list[codeowners.Rule],
    last: Scan | None,
    clone: Scan | None,
    configured: Tests,
) -> None:
    writing = update.Turn(turn.context, turn.repository.id)
    stored = writing.stored.values()
    lost = {e.file: e for e in stored if e.is_file and not e.removed_at and e.file not in files.blobs}
    departures: dict[str, Departure] = {}
    if found.is_whole and lost:
        departures = _compare(turn, last, found, lost) or {}
        # What only a clone has shown may not have been pushed yet.
        if of_clone := {
            path: e for path, e in lost.items() if e.source == "clone" and path not in departures
        }:
            since_clone = _compare(turn, clone, found, of_clone)
            departures |= since_clone or {}
            lost = of_clone if since_clone is None else {}
        else:
            lost = {}
    result = changes.reconcile(
        stored, files, Evidence(lambda _: Removal(found.at), departures, untouched=lost)
    )
    if found.is_whole or owners:
        writing.save_owners(owners)
    writing.save(result, replace(found, tests=entries.count_tests(result, configured)))


def _compare(
    turn: Turn, base: Scan | None, head: Scan, lost: dict[str, Entry]
) -> dict[str, Departure] | None:
    """What GitHub says of the lost files, among the 300 that it lists. None unless `head` follows `base`."""
    if not (base and base.commit and head.commit):
        return None
    try:
        compared = turn.client.get(f"{turn.path}/compare/{base.commit}...{head.commit}", per_page=1)
    except (errors.NotFound, errors.Rejected):
        return None
    except errors.Uncertain:
        if turn.task.attempts < _TRIES:
            raise
        return None
    if compared["status"] not in ("ahead", "identical"):
        return None
    is_one = compared["ahead_by"] == 1
    removal = Removal(head.committed_at or head.at, head.commit) if is_one else Removal(head.at)
    departures = {}
    for file in compared.get("files") or ():
        if file["status"] == "renamed" and (entry := lost.get(file["previous_filename"])):
            departures[entry.file] = Departure(entry.digest or "", file["filename"])
        elif file["status"] == "removed" and (entry := lost.get(file["filename"])):
            departures[entry.file] = Departure(entry.digest or "", removal=removal)
    return departures
