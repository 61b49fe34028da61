"""How a command is told its repository, and the helpers of those that work on one at a time."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import fail
from app.roles import Actor

if TYPE_CHECKING:
    from app.context import Context
    from app.store.repositories import Repository

ACTOR = Actor("the command line", is_operator=True)

RepoArgument = Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The repository.")]
RepoOption = Annotated[str | None, typer.Option("--repo", metavar="OWNER/NAME", help="Only this repository.")]


def chosen(context: "Context", name: str | None) -> list["Repository"]:
    """The repository called `name`, or else every one that has threads."""
    from app.threads import queries as threads

    if name is not None:
        return [session.find_repository(context, name)]
    with context.store.read() as connection:
        known = [repository for repository, _ in threads.repositories(connection)]
    return known or fail("the store has no threads yet: run `triagebox import` or `triagebox sync` first")


def the_one(repositories: list["Repository"]) -> "Repository":
    """The repository to change, which must not be left to guess."""
    return repositories[0] if len(repositories) == 1 else fail("say which repository with --repo")


def catch_up(context: "Context") -> None:
    """Finish what waits in the store, an upgrade's work included."""
    from app.pipeline import backlog

    with session.progress() as stages:
        backlog.catch_up(context, stages)
