"""`triagebox site`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, say, warn

_LEFT_OUT = {
    "private": ("it is private. --include-private includes it.", None),
    "unknown": (
        "no source says that it is public.",
        "If one is, say so with `triagebox access OWNER/NAME --anonymous --is-public`, "
        "or give --repo OWNER/NAME --include-private.",
    ),
}
"""For each visibility, what is said of each repository, and once of all."""


def site(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write into.")],
    repo: session.RepoOption = None,
    include_private: Annotated[
        bool,
        typer.Option("--include-private", help="Also repositories that are not known to be public."),
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Write the read-only dashboard as files, for a browser or GitHub Pages.

    Each repository lies under `repos/owner/name/`, in lower case. With --repo, the pages of others are
    removed. Whoever can reach the files can read what --include-private adds. --json prints `pages`.

    A page that you have edited is never touched. If it should have gone, the exit status is 1. If it, another
    file or a symbolic link is in the way, nothing changes and the exit status is 2.
    """
    from app.text import counted
    from app.web.site import building, folder

    with _failing():
        earlier = folder.read_manifest(directory)
    with session.caught_up() as context:
        asked = [session.find_repository(context, repo)] if repo is not None else context.repositories()
        if earlier and not asked:
            fail(f"nothing was changed: the store has no repository. To end the site, delete {directory}")
        with context.store.read() as connection:
            reasons = {each: building.visibility(connection, each) for each in asked}
        chosen = [each for each in asked if include_private or reasons[each] == "public"]
        for visibility, (reason, remedy) in _LEFT_OUT.items():
            names = [each.name for each in asked if each not in chosen and reasons[each] == visibility]
            for name in names:
                warn(f"Left out {name}: {reason}")
            if names and remedy:
                warn(remedy)
        with session.progress() as stages:
            files = building.build(context, chosen, stages("Making pages", None))
        with _failing():
            changed = folder.update(directory, files)
        for name in changed:
            warn(f"Kept {directory / name}: it is no longer part of the site, but someone has changed it.")
        pages = sum(name.endswith(".html") for name in files)
        why = "every repository was left out" if asked else "the store has no repository yet"
        if not pages:
            removed = " The pages of an earlier run were removed." * bool(earlier and not changed)
            warn(f"No page was written, since {why}.{removed}")
        front = f" Open {directory / 'index.html'}." if pages else ""
        say(json, {"pages": pages}, f"Wrote {counted(pages, 'page')}.{front}")
    if changed:
        raise typer.Exit(UNREADABLE)


@contextmanager
def _failing() -> Iterator[None]:
    from app.web.site.folder import Refused

    with (
        failing_on(Refused, "nothing was changed: "),
        failing_on(OSError, "the site could not be written: ", UNREADABLE),
    ):
        yield
