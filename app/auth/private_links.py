"""Hide a thread's links to repositories that the viewer may not read.

A thread's links and closer can rest on another repository's threads: its pull request names the issue, or
is known to be merged. Such a pointer is shown only if that repository is public or the viewer may read it.
One that is not in the store is treated like a private one, or the difference would tell which exist.
"""

from copy import copy
from typing import TypeGuard, TypeVar

from app.auth.rights import Viewer
from app.store.repositories import Repository, RepositoryIndex
from app.threads.shapes import Destination, Pointer, Thread, ThreadSummary, TimelineEntry
from app.threads.sight import is_in_sight

AnyThread = TypeVar("AnyThread", bound=ThreadSummary)


def is_hidden(name: str, repository: Repository, repo_index: RepositoryIndex, viewer: Viewer) -> bool:
    """Whether a pointer from `repository` to the one with this name is kept from `viewer`."""
    if viewer.is_operator or name == repository.name:
        return False
    there = repo_index.find(name, repository.host)
    return there is None or not is_in_sight(there, repository, viewer.can_read)


def hide_private_links(
    thread: AnyThread, repository: Repository, repo_index: RepositoryIndex, viewer: Viewer
) -> AnyThread:
    """A thread of `repository`, whole or listed, without its pointers to what `viewer` may not read."""
    if viewer.is_operator:
        return thread

    def hidden(pointer: Pointer | Destination | TimelineEntry | None) -> bool:
        name = pointer.get("repo") if pointer else None
        return name is not None and is_hidden(name, repository, repo_index, viewer)

    shown = copy(thread)
    if hidden(thread["closed_via"]):
        shown["closed_via"] = None
    if hidden(thread["ready_because"]):
        shown["ready_because"], shown["ready_to_close"] = None, False
    if _is_whole(whole := shown):
        whole["transferred_to"] = None if hidden(whole["transferred_to"]) else whole["transferred_to"]
        whole["links"] = [link for link in whole["links"] if not hidden(link)]
        whole["timeline"] = [
            {"kind": e["kind"], "actor": e["actor"], "at": e["at"], "sources": e["sources"]}
            if hidden(e)
            else e
            for e in whole["timeline"]
        ]
    return shown


def _is_whole(thread: ThreadSummary) -> TypeGuard[Thread]:
    return "timeline" in thread
