"""Open the store for a command, find its repositories, and show progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.output import UNREADABLE, fail, failing_on, warn
from app.roles import Actor

if TYPE_CHECKING:
    from app.context import Context
    from app.pipeline.backlog import Stages
    from app.settings import Settings
    from app.store.repositories import Repository

_LOG_SECONDS = 10
"""How often progress is written when standard error is not a terminal."""
ACTOR = Actor("the command line", is_operator=True)

RepoArgument = Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The repository.")]
RepoOption = Annotated[str | None, typer.Option("--repo", metavar="OWNER/NAME", help="Only this repository.")]


def load_settings(**overrides: Any) -> "Settings":
    from app import logs, settings

    with failing_on(settings.BadSettings):
        loaded = settings.load(**overrides)
    logs.guard(loaded)
    return loaded


@contextmanager
def opened(settings: "Settings | None" = None, *, create: bool = True) -> Iterator["Context"]:
    """The store, for the length of a command. A database that fails ends the command with its reason."""
    from sqlalchemy.exc import OperationalError

    from app.context import Context
    from app.store.database import StoreError

    with failing_on(StoreError):
        context = Context.open(settings or load_settings(), create=create)
    try:
        yield context
    except OperationalError as error:
        fail(
            f"the database failed: {error.orig}. What was committed is kept; run the command again.",
            UNREADABLE,
        )
    except StoreError as error:
        fail(str(error), UNREADABLE)
    finally:
        context.store.close()


@contextmanager
def caught_up(if_partial: Literal["note", "exit 1", "refuse"] = "exit 1") -> Iterator["Context"]:
    """The store, for a command that answers from its conclusions. Pending work is finished first.

    Only the user can finish an import that was stopped in its files; `if_partial` is what to do till then.
    """
    from app import tasks
    from app.pipeline import unfinished_imports, upgrade
    from app.store import dirty

    with opened() as context:
        upgrade.notice(context)
        with context.store.read() as connection:
            behind, stopped = dirty.count(connection), unfinished_imports.described(connection)
        if stopped and if_partial == "refuse":
            fail(f"{stopped}. See `triagebox doctor`.", UNREADABLE)
        if stopped:
            warn(f"Note: {stopped}. See `triagebox doctor`.")
        if behind or tasks.due(context, ["refresh-thread"]):
            from app.pipeline import refresh

            with progress() as stages:
                try:
                    refresh.refresh_all(context, stages("Reading threads", behind))
                except refresh.SetAside as error:
                    warn(f"Left out: {error}.")
        yield context
    if stopped and if_partial == "exit 1":
        raise typer.Exit(UNREADABLE)


def find_repository(context: "Context", name: str) -> "Repository":
    """The repository called `name`, or the end of the command."""
    from app.store.repositories import RepositoryIndex

    with context.store.read() as connection:
        repo_index = RepositoryIndex(connection)
    known = ", ".join(sorted(repository.name for repository in repo_index.by_id.values())[:20]) or "none yet"
    return repo_index.find(name) or fail(f"no repository {name} in the store (it has: {known})")


def chosen(context: "Context", name: str | None) -> list["Repository"]:
    """The repository called `name`, or else every one that has threads."""
    from app.threads import queries as threads

    if name is not None:
        return [find_repository(context, name)]
    with context.store.read() as connection:
        known = [repository for repository, _ in threads.repositories(connection)]
    return known or fail("the store has no threads yet: run `triagebox import` or `triagebox sync` first")


def the_one(repositories: list["Repository"]) -> "Repository":
    """The repository to change, which must not be left to guess."""
    return repositories[0] if len(repositories) == 1 else fail("say which repository with --repo")


def catch_up(context: "Context") -> None:
    """Finish what waits in the store, an upgrade's work included."""
    from app.pipeline import backlog

    with progress() as stages:
        backlog.catch_up(context, stages)


@contextmanager
def progress(if_interrupted: str | None = None) -> Iterator["Stages"]:
    """Progress bars on a terminal; elsewhere, a line now and then. `if_interrupted` is said on Ctrl-C."""
    try:
        with _bars() if sys.stderr.isatty() else nullcontext(_logged) as stages:
            yield stages
    except KeyboardInterrupt:
        if if_interrupted:
            fail(f"interrupted. {if_interrupted}", 130)
        raise


@contextmanager
def _bars() -> Iterator["Stages"]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        yield lambda name, total: partial(bars.advance, bars.add_task(name, total=total))


def _logged(name: str, total: int | None) -> Callable[[int], None]:
    done, logged_at = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, logged_at
        done += steps
        if time.monotonic() - logged_at >= _LOG_SECONDS:
            logged_at = time.monotonic()
            warn(f"{name}: {min(done / total, 1):.0%}" if total else f"{name}: {done:,}")

    return advance
