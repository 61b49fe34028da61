"""Read the names of a repository's labels or milestones, and so learn of renames and deletions."""

from app.context import Context
from app.github import errors, pages
from app.github.client import PAGE_SIZE, Client
from app.store import renames
from app.store.renames import Kind, Listing
from app.text import clean, one_line


def read(context: Context, client: Client, path: str, repository_id: int, kind: Kind) -> None:
    """Bring the stored names up to date. That is free while nothing has changed. Raises `GitHubError`."""
    with context.store.read() as connection:
        known = renames.listing(connection, repository_id, kind).etags
    if known and all(_is_unchanged(client, url, etag) for url, etag in known.items()):
        return
    name, params = ("name", {}) if kind == "label" else ("title", {"state": "all"})
    replies = [client.page(f"{path}/{kind}s", {"per_page": PAGE_SIZE, **params})]
    while url := replies[-1].next_url:
        replies.append(client.page(url))
    names = {str(each["id"]): one_line(clean(each[name])) for reply in replies for each in reply.data}
    etags = {reply.url: reply.etag for reply in replies if reply.etag}
    # A full page can stay the same while more is added behind it.
    *earlier, last = replies
    is_full = len(last.data) >= (len(earlier[-1].data) if earlier else pages.size_of(last.url))
    listed = Listing(names, {} if is_full or len(etags) < len(replies) else etags)
    with context.store.write() as connection:
        renames.note_all(connection, repository_id, kind, listed, context.now())


def _is_unchanged(client: Client, url: str, etag: str) -> bool:
    try:
        return client.request("GET", url, etag=etag).status == 304
    except errors.GitHubError:
        # The page may need to shrink, or its address may be out of date. Any other fault comes up again.
        return False
