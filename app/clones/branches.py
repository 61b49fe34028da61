"""Which commit of a clone counts, and how it stands to the one that was scanned before."""

from dataclasses import dataclass

from app.clones.git import Clone, Commit, GitFailed
from app.clones.rules.entries import Scan

_USUAL = ("main", "master", "trunk", "develop")
_HEADS = "refs/heads/"


@dataclass(frozen=True, slots=True)
class Tip:
    commit: Commit
    branch: str | None
    """The default branch. None if the clone does not have it, and `commit` is what is checked out."""
    is_checked_out: bool


def tip(clone: Clone, default_branch: str | None) -> Tip | None:
    """The newest commit of the default branch, wherever the clone stands. None if it has no commit."""
    branches, (current, head) = clone.branches(), clone.head()
    remotes = sorted({name.split("/")[2] for name in branches if name.startswith("refs/remotes/")})
    remotes.sort(key=lambda remote: (remote != "upstream", remote != "origin"))
    own = [current.removeprefix(_HEADS)] if current else []
    said = [
        branches[name][1].removeprefix(f"refs/remotes/{remote}/")
        for remote in remotes
        if (name := f"refs/remotes/{remote}/HEAD") in branches
    ]
    guessed = sorted(_USUAL, key=lambda name: [name] != own or name == "develop")
    if clone.is_bare:
        guessed = [*guessed, *own] if default_branch else [*own, *guessed]
    elif not remotes and len(branches) == 1:
        guessed += own
    # A clone that was fetched from somewhere would have the default branch under its real name.
    for branch in [default_branch] if default_branch and remotes else [default_branch, *said, *guessed]:
        names = [*(f"refs/remotes/{remote}/{branch}" for remote in remotes[:2]), f"{_HEADS}{branch}"]
        if branch and (commits := [branches[name][0] for name in names if name in branches]):
            newest = commits[0]
            for commit in commits[1:]:
                newest = commit if commit != newest and clone.is_ancestor(newest, commit) else newest
            return Tip(_commit(clone, newest), branch, newest == head)
    return Tip(_commit(clone, head), None, True) if head else None


def _commit(clone: Clone, name: str) -> Commit:
    if (found := clone.commit(name)) is None:
        raise GitFailed(f"the commit {name} is missing or damaged")
    return found


def is_older(clone: Clone, commit: Commit, scan: Scan) -> bool:
    """Whether `scan` saw a later state than `commit`. Dates decide only where history cannot."""
    if scan.commit in (None, commit.id, *commit.parents) or clone.is_ancestor(str(scan.commit), commit.id):
        return False
    if commit.id in scan.ancestors or clone.is_ancestor(commit.id, str(scan.commit)):
        return True
    return (commit.at or "") < (scan.committed_at or "")


def is_behind(clone: Clone, tip: Tip, tree: Scan) -> bool:
    """Whether GitHub had something that the clone lacks. A commit of the clone's own may well be later."""
    if tip.branch is None or clone.is_shallow or tree.commit is None:
        return tip.branch is None or is_older(clone, tip.commit, tree)
    return not clone.is_ancestor(tree.commit, tip.commit.id)
