"""Read the names of a repository's labels or milestones, and so learn of renames and deletions."""

from app.context import Context
from app.github.client import PAGE_SIZE, Client
from app.store import renames
from app.store.renames import Kind, Listing
from app.text import clean, one_line


def read(context: Context, client: Client, path: str, repository_id: int, kind: Kind) -> None:
    """Bring the stored names up to date. That is free while nothing has changed. Raises `GitHubError`."""
    with context.store.read() as connection:
        etag = renames.listing(connection, repository_id, kind).etag
    name, params = ("name", {}) if kind == "label" else ("title", {"state": "all"})
    reply = client.page(f"{path}/{kind}s", {"per_page": PAGE_SIZE, **params}, etag)
    if reply.status == 304:
        return
    # A full page can stay the same while more is added behind it.
    etag = reply.etag if not reply.next_url and len(reply.data) < PAGE_SIZE else None
    found = list(reply.data)
    while reply.next_url:
        reply = client.page(reply.next_url)
        found += reply.data
    names = {str(each["id"]): one_line(clean(each[name])) for each in found}
    with context.store.write() as connection:
        renames.note_all(connection, repository_id, kind, Listing(names, etag), context.now())
