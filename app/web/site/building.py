"""Make a site: render the dashboard's pages, follow their links, and turn each link into a relative one."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import escape, unescape
from pathlib import Path

from sqlalchemy import Connection

from app.auth import anonymous_reading
from app.context import Context
from app.names import ticket_url, web_url
from app.pipeline import backlog
from app.store.repositories import Repository, RepositoryIndex
from app.web.site import search_index
from app.web.site.file_names import safe
from app.web.site.pages import Pages
from app.web.site.visits import BASE, SiteVisit

_STATIC = Path(__file__).parents[1] / "static"
_ASSETS = ("logo.svg", "style.css", "layout.css", "components.css", "site.css", "theme.js", "site-search.js")
_LINK = re.compile(r'(<(?:a|link|script|img)\b[^<>]*?) (href|src)="(?!(?i:https?://|mailto:)|#)([^"]*)"')
"""Users' text never matches: its `<` is escaped, and so are the quotes in an attribute."""
_THREAD = re.compile(rf"{BASE}/threads/(?:(\d+)|([^/?#]+))(?:#comment-(\d+))?")


def visibility(connection: Connection, repository: Repository) -> str:
    """`public` if a source that is still read says so, or the operator has. Else `private` or `unknown`."""
    if repository.id in anonymous_reading.open_ids(connection):
        return "public"
    names = {False: "public", True: "private", None: "unknown"}
    return names[anonymous_reading.is_private(connection, repository)]


def build(
    context: Context, repositories: Sequence[Repository], advance: Callable[[int], object]
) -> dict[str, bytes]:
    """Every file of the site, by its path. `advance` is told of each page."""
    moment = context.clock()
    context = replace(context, clock=lambda: moment)
    files, folders = dict[str, bytes](), dict[str, Repository]()
    for repository in sorted(repositories, key=lambda each: each.name.lower()):
        is_whole = backlog.before_answering(context, repository.id)
        with context.store.read() as connection:
            folder = _folder(connection, repository)
            folders[folder], pages = repository, Pages(context, connection, repository, is_whole)
            files |= _files(pages, repository, folder, advance, is_alone=len(repositories) == 1)
    if len(folders) > 1:
        front = SiteVisit.to(context, None, "/").render("repositories", folders=folders)
        files["index.html"] = _relative(
            bytes(front.body).decode(), "index.html", lambda to: to[1:] or "index.html"
        )
    if files:
        files |= {f"static/{name}": (_STATIC / name).read_bytes() for name in _ASSETS}
    return files


def _folder(connection: Connection, repository: Repository) -> str:
    """Of two with one name, the one that the name finds has the plain folder."""
    owner, _, name = repository.name.lower().partition("/")
    if RepositoryIndex(connection).find(repository.name) != repository:
        name += f" {repository.host} {repository.github_id or repository.id}"
    return f"repos/{safe(owner)}/{safe(name)}"


def _files(
    pages: Pages, repository: Repository, folder: str, advance: Callable[[int], object], *, is_alone: bool
) -> Iterator[tuple[str, bytes]]:
    """A repository's. If it is alone, its overview is also the front page."""
    targets = {
        "/": "index.html",
        f"{BASE}/badge": f"{folder}/badge.svg",
        f"{BASE}/index": f"{folder}/search-index.js",
    }
    targets |= {f"/static/{name}": f"static/{name}" for name in _ASSETS}
    rendered: dict[str, str | None] = {}
    waiting, seen = deque([BASE]), {BASE, *targets}
    while waiting:
        address = waiting.popleft()
        path, _, query = address.partition("?")
        page = pages.at(path[len(BASE) + 1 :], query) if f"{path}/".startswith(f"{BASE}/") else None
        if page is None:
            continue
        file = f"{folder}/{page.file}"
        if file not in rendered:
            rendered[file] = html = page.render()
            linked = dict.fromkeys(
                unescape(found[3]).partition("#")[0] for found in _LINK.finditer(html or "")
            )
            waiting += [each for each in linked if each not in seen]
            seen.update(linked)
            advance(1)
        if rendered[file]:
            targets[address] = file

    def target(address: str) -> str | None:
        place, mark, fragment = address.partition("#")
        return targets[place] + mark + fragment if place in targets else _on_tracker(repository, address)

    for file, html in rendered.items():
        if html:
            yield file, _relative(html, file, target)
    if is_alone:
        yield "index.html", _relative(rendered[targets[BASE]] or "", "index.html", target)
    yield f"{folder}/badge.svg", pages.badge.encode()
    yield f"{folder}/search-index.js", search_index.script(pages.findable).encode()


def _on_tracker(repository: Repository, address: str) -> str | None:
    """Where GitHub or Jira has a thread that has no page."""
    if not (found := _THREAD.fullmatch(address)):
        return None
    number, key, comment = found.groups()
    if key:
        return ticket_url(repository.jira_site, key, int(comment) if comment else None)
    return web_url(repository.host, repository.name, int(number)) + (
        f"#issuecomment-{comment}" if comment else ""
    )


def _relative(html: str, file: str, target: Callable[[str], str | None]) -> bytes:
    """The page as `file`. A link without a target keeps its words, and is no longer a link."""
    up = "../" * file.count("/")

    def link(found: re.Match[str]) -> str:
        if (to := target(unescape(found[3]))) is None:
            return found[1]
        return f'{found[1]} {found[2]}="{escape(to if "://" in to else up + to)}"'

    return _LINK.sub(link, html).encode()
