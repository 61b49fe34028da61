"""The files that a clone's history shows to have been moved or deleted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.clones.git import Clone, GitFailed
from app.clones.rules import changes, layout
from app.clones.rules.changes import Departure, Removal
from app.clones.rules.entries import Entry, path_of
from app.clones.rules.reading import Files
from app.times import Time

MAX_COMMITS = 20_000
MAX_FILES = 20_000
_SECONDS = 12
"""For each of the two passes."""
_MAX_VERSIONS = 30
_DIFF = ("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-ext-diff", "--no-textconv")


class _Edit(NamedTuple):
    status: str
    """Git's letter: added, deleted, modified or renamed."""
    path: str
    blob: str
    """The content before."""
    to: str


@dataclass
class History:
    """The default branch from its tip backwards. A merge counts as one change."""

    clone: Clone
    now: Time
    ancestors: list[str] = field(default_factory=list)
    departures: dict[str, Departure] = field(default_factory=dict)
    is_cut: bool = False
    """A limit was met, or the clone lacks objects."""
    _versions: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))

    def read(self, tip: str, since: str | None, files: Files) -> None:
        """Go back to the commit `since`, or as far as the limits allow."""
        try:
            ends = [tip, f"^{since}"] if since else [tip]
            listed = self.clone.run("rev-list", "--first-parent", "--parents", f"-n{MAX_COMMITS}", *ends)
        except GitFailed:
            self.is_cut = True
            return
        rows = [line.split() for line in listed.decode().splitlines()]
        parents = {row[0]: row[1] for row in rows if len(row) > 1}
        self.ancestors, self.is_cut = list(parents.values()), len(rows) == MAX_COMMITS
        # Looking for renames reads files, so it is kept for the commits that deleted one that matters.
        plain, is_whole = self._diffs(parents, "--no-renames", f"--diff-filter={'ADM' if since else 'AD'}")
        deleting = {
            commit: parents[commit]
            for commit, edits in plain.items()
            if any(edit.status == "D" and files.may_matter(edit.path) for edit in edits)
        }
        moving, are_all_checked = self._diffs(deleting, "-M", "-l2000")
        unchecked = {commit: parent for commit, parent in deleting.items() if commit not in moving}
        # A partial clone lacks old files. Those that moved unchanged show all the same.
        exact = {} if are_all_checked else self._diffs(unchecked, "-M100%")[0]
        self.is_cut |= not (is_whole and are_all_checked)
        for commit, edits in plain.items():
            edits = moving.get(commit) or exact.get(commit, edits)
            for edit in (edit for edit in edits if edit.status in "MR"):
                self._versions[self._last_path(edit.to)].append((commit, edit.blob))
            if len(self.departures) >= MAX_FILES and not since:
                self.is_cut = True
            elif commit in deleting:
                self._note(commit, edits, files, commit in moving)

    def _diffs(self, parents: dict[str, str], *options: str) -> tuple[dict[str, list[_Edit]], bool]:
        if not parents:
            return {}, True
        given = "".join(f"{commit} {parent}\n" for commit, parent in parents.items()).encode()
        output, is_whole = self.clone.run_for(_SECONDS, [*_DIFF, *options], given)
        found = list(_parse(iter(output.split(b"\0")[:-1])))
        return dict(found if is_whole else found[:-1]), is_whole

    def _note(self, commit: str, edits: Sequence[_Edit], files: Files, is_checked: bool) -> None:
        """Later commits have been noted already, so where a file went from here is known."""
        added = [layout.split(edit.path) for edit in edits if edit.status == "A"]
        stems, kinds = {stem for _, stem, _ in added}, {extension for *_, extension in added}
        beside = frozenset(self._last_path(edit.to) for edit in edits if edit.status != "D")
        removal, found = self._removal(commit), {}
        for edit in (edit for edit in edits if edit.status in "DR" and edit.path not in self.departures):
            _, stem, extension = layout.split(edit.path)
            later = self.departures.get(edit.to)
            if edit.status == "R" and later:
                found[edit.path] = Departure(edit.blob, later.to or edit.to, later.removal, (), later.is_sure)
            elif edit.status == "R":
                found[edit.path] = Departure(edit.blob, edit.to)
            elif edit.path not in files.blobs:
                # Git gives up on renames among thousands of files.
                is_doubted = (not is_checked and extension in kinds) or (len(added) > 2000 and stem in stems)
                found[edit.path] = Departure(edit.blob, None, removal, beside, not is_doubted)
        self.departures |= found

    def _last_path(self, path: str) -> str:
        return later.to or path if (later := self.departures.get(path)) else path

    def _removal(self, commit: str) -> Removal:
        found = self.clone.commit(commit)
        return Removal(min(found.at or self.now, self.now) if found else self.now, commit)

    def when_lost(self, entry: Entry, files: Files) -> Removal:
        """The commit that took a test out of a file that is still there, as far as that can be told."""
        if (
            entry.file in files.blobs
            and (now := files.code_of(entry.file, files.blobs[entry.file])) is not None
        ):
            for commit, blob in self._versions.get(entry.file, [])[:_MAX_VERSIONS]:
                if (before := files.code_of(entry.file, blob)) is None:
                    break
                if changes.mentions(before, entry.title) > changes.mentions(now, entry.title):
                    return self._removal(commit)
        return Removal(self.now)


def _parse(fields: Iterator[bytes]) -> Iterator[tuple[str, list[_Edit]]]:
    """Each commit of `diff-tree`'s output, with a list that is filled as the output goes on."""
    edits: list[_Edit] = []
    for about in fields:
        if not about.startswith(b":"):
            yield about.decode(), (edits := [])
            continue
        old_mode, new_mode, blob, _, status = about[1:].decode().split()
        path = path_of(next(fields, b""))
        to = path_of(next(fields, b"")) if status[0] == "R" else path
        if (new_mode if status == "A" else old_mode).startswith("100"):
            edits.append(_Edit(status[0], path, blob, to))
