"""Keep what was learnt in one repository from the readers of another.

A thread's links and closer can rest on another repository's threads: its pull request names the issue, or
is known to be merged. Such a pointer is shown only if that repository is public or the viewer may read it.
One that is not in the store is treated like a private one, or the difference would tell which exist.
"""

from app.auth.rights import Viewer
from app.store.repositories import Repository, RepositoryIndex
from app.threads.queries import Json


def hide_private_links(
    thread: Json, repository: Repository, repo_index: RepositoryIndex, viewer: Viewer
) -> Json:
    """A thread of `repository`, whole or listed, without what points where `viewer` may not look."""
    if viewer.is_operator:
        return thread

    def hidden(pointer: Json | None) -> bool:
        name = pointer.get("repo") if pointer else None
        if name is None or name == repository.name:
            return False
        there = repo_index.find(name, repository.host)
        return there is None or not (there.private is False or viewer.can_read(there))

    shown = dict(thread)
    for field in ("closed_via", "ready_because", "transferred_to"):
        if hidden(thread.get(field)):
            shown[field] = None
    if hidden(thread["ready_because"]):
        shown["ready_to_close"] = False
    if "links" in thread:
        shown["links"] = [link for link in thread["links"] if not hidden(link)]
    if "timeline" in thread:
        shown["timeline"] = [
            {name: entry[name] for name in ("kind", "actor", "at", "sources")} if hidden(entry) else entry
            for entry in thread["timeline"]
        ]
    return shown
