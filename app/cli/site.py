"""`triagebox site`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, failing_on, say, warn

_WHY_LEFT_OUT = {"private": "it is private", "unknown": "no source says that it is public"}


def site(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write into.")],
    repo: session.RepoOption = None,
    include_private: Annotated[
        bool,
        typer.Option("--include-private", help="Also repositories that are not known to be public."),
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Write the read-only dashboard as files, for a browser or GitHub Pages."""
    from app.text import counted
    from app.web.site import building, folder

    with _failing():
        folder.read_manifest(directory)
    with session.caught_up() as context:
        asked = [session.find_repository(context, repo)] if repo is not None else context.repositories()
        with context.store.read() as connection:
            reasons = {each: _WHY_LEFT_OUT.get(building.visibility(connection, each)) for each in asked}
        chosen = [each for each in asked if include_private or not reasons[each]]
        for each in asked:
            if each not in chosen:
                warn(f"Left out {each.name}: {reasons[each]}. --include-private includes it.")
        with session.progress() as stages:
            files = building.build(context, chosen, stages("Making pages", None))
        with _failing():
            changed = folder.update(directory, files)
        for name in changed:
            warn(f"Kept {directory / name}: it is no longer part of the site, but someone has changed it.")
        pages = sum(name.endswith(".html") for name in files)
        why = "every repository was left out" if asked else "the store has no repository yet"
        if not pages:
            warn(f"The site is empty, since {why}. Any pages of an earlier run were removed.")
        front = f" Open {directory / 'index.html'}." if pages else ""
        say(json, {"pages": pages}, f"Wrote {counted(pages, 'page')}.{front}")


@contextmanager
def _failing() -> Iterator[None]:
    from app.web.site.folder import Refused

    with (
        failing_on(Refused, "nothing was changed: "),
        failing_on(OSError, "the site could not be written: ", UNREADABLE),
    ):
        yield
