"""Read a clone's recent commits, and how its release branches stand to the default branch."""

import re
from collections.abc import Container, Iterator
from datetime import UTC, datetime

from app import times
from app.clones.git import Clone
from app.clones.rules import commits
from app.clones.rules.commits import Commit, Release
from app.clones.rules.entries import path_of
from app.evidence.branches import is_release
from app.lifecycle.commits import merged_pull
from app.text import clean
from app.times import Time

MAX_COMMITS = 5000
MAX_RELEASES = 10
_MAX_APART = 20_000
_SWEEP = 50
"""Whoever changes more files at once, as a formatter does, knows none of them the better for it."""
_MAX_FILES = 200
_SECONDS = 12
_HEADER = re.compile(rb"\x01([0-9a-f]{40,64})\x02([0-9a-f ]*)\x02(\d{0,11})\x02(.*?)\x02(.*?)\x02(.*)", re.S)
_BRANCH = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")


def recent(clone: Clone, tip: str, test_files: Container[str], now: Time) -> list[Commit]:
    """The newest commits behind `tip`, as many as can be read in a few seconds."""
    output, is_whole = clone.run_for(
        _SECONDS,
        [
            *("-c", f"mailmap.blob={tip}:.mailmap", "log", "-z", f"-n{MAX_COMMITS}", "--name-only"),
            *("--no-renames", "--no-ext-diff", "--diff-merges=first-parent"),
            *("--format=%x01%H%x02%P%x02%ct%x02%aN%x02%aE%x02%s", tip, "--"),
        ],
        b"",
    )
    read: list[tuple[re.Match[bytes], list[str]]] = []
    for field in filter(None, output.split(b"\0")):
        if header := _HEADER.fullmatch(field):
            read.append((header, []))
        elif read:
            read[-1][1].append(path_of(field.removeprefix(b"\n")))
    found = []
    for header, paths in read if is_whole else read[:-1]:
        commit, parents, stamp, name, address, subject = (
            clean(each.decode(errors="replace")) for each in header.groups()
        )
        # The oldest commit of a shallow clone seems to add every file.
        if not parents and clone.is_shallow:
            continue
        at = times.from_datetime(datetime.fromtimestamp(int(stamp or 0), UTC))
        author = commits.author_of(name, address) if " " not in parents and len(paths) <= _SWEEP else None
        files = [path for path in paths if path in test_files][:_MAX_FILES]
        found.append(
            Commit(
                commit, parents.partition(" ")[0] or None, min(at, now), author, merged_pull(subject), files
            )
        )
    return found


def releases(clone: Clone, tip: str, default_branch: str, now: Time) -> dict[str, Release]:
    """Of the release branches that were last changed. A shallow clone cannot tell what one lacks."""
    found = {}
    for name, commit in [] if clone.is_shallow else _release_tips(clone, default_branch):
        # Git leaves out the commits that make the same change on both sides.
        mainline = _messages(clone, "%s", "--cherry-pick", "--right-only", f"{commit}...{tip}")
        own = _messages(clone, "%B", f"{tip}..{commit}")
        if mainline is not None and own is not None:
            lacks, names = commits.uncopied(mainline, own)
            found[name] = Release(now, lacks, names)
    return found


def _release_tips(clone: Clone, default_branch: str) -> Iterator[tuple[str, str]]:
    newest: dict[str, tuple[Time, str]] = {}
    for ref, (commit, _) in clone.branches().items():
        name = found[1] if (found := _BRANCH.fullmatch(ref)) else None
        if name and name != default_branch and is_release(name) and (own := clone.commit(commit)):
            known = newest.get(name)
            if not known or clone.is_ancestor(known[1], commit):
                newest[name] = own.at or "", commit
    for name in sorted(newest, key=newest.__getitem__, reverse=True)[:MAX_RELEASES]:
        yield name, newest[name][1]


def _messages(clone: Clone, form: str, *chosen: str) -> dict[str, str] | None:
    """By commit. None if git could not list them all."""
    arguments = ["log", "-z", f"-n{_MAX_APART}", "--no-ext-diff", "--no-textconv", f"--format=%H {form}"]
    output, is_whole = clone.run_for(_SECONDS, [*arguments, *chosen, "--"], b"")
    rows = [row.decode(errors="replace").partition(" ") for row in output.split(b"\0") if row]
    return {commit: message for commit, _, message in rows} if is_whole and len(rows) < _MAX_APART else None
