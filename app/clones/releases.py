"""Read how a clone's release branches stand to its default branch."""

import re
from collections.abc import Iterator

from app.clones.commits import SECONDS, time_of
from app.clones.git import Clone
from app.clones.rules import releases
from app.clones.rules.releases import Change, Release
from app.evidence.branches import is_release
from app.times import Time

MAX_RELEASES = 10
_MAX_APART = 20_000
_BRANCH = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")


def read(clone: Clone, tip: Change, default_branch: str) -> dict[str, Release]:
    """Of those that were last changed. A shallow clone cannot tell what one lacks."""
    found = {}
    for name, commit in [] if clone.is_shallow else _release_tips(clone, default_branch):
        if (sides := _sides(clone, f"{commit}...{tip.id}")) is not None:
            found[name] = releases.compare(*sides, tip)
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


def _sides(clone: Clone, between: str) -> tuple[list[Change], set[str], list[Change]] | None:
    """The arguments of `releases.compare`. None if git could not list all the commits."""

    def listed(*chosen: str) -> list[tuple[str, Change]] | None:
        plain = ["log", "-z", f"-n{_MAX_APART}", "--no-ext-diff", "--no-textconv", "--format=%m,%H,%P,%ct,%B"]
        output, is_whole = clone.run_for(SECONDS, [*plain, *chosen, between, "--"], b"")
        rows = [row.decode(errors="replace").split(",", 4) for row in output.split(b"\0") if row]
        if not is_whole or len(rows) == _MAX_APART or any(len(row) < 5 for row in rows):
            return None
        return [
            (mark, Change(sha, time_of(at), text, parents.split())) for mark, sha, parents, at, text in rows
        ]

    mainline, own = listed("--cherry-mark", "--right-only"), listed("--left-only")
    if mainline is None or own is None:
        return None
    return (
        [each for _, each in mainline],
        {each.id for mark, each in mainline if mark == "="},
        [each for _, each in own],
    )
