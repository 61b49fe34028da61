"""`triagebox list` and `triagebox show`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, print_json, warn

if TYPE_CHECKING:
    from app.context import Context
    from app.names import ThreadName


def list_(
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Only this repository.")] = None,
    label: Annotated[
        Literal["flaky-test", "performance", "build-failure"] | None,
        typer.Option(help="Only with this label."),
    ] = None,
    state: Annotated[
        Literal["open", "closed", "merged", "unknown"] | None, typer.Option(help="Only in this state.")
    ] = None,
    kind: Annotated[
        Literal["issue", "pull"] | None, typer.Option(help="Only issues, or only pull requests.")
    ] = None,
    ready: Annotated[bool, typer.Option("--ready", help="Only those that could be closed.")] = False,
    json: JsonFlag = False,
) -> None:
    """List issues and pull requests, one a line."""
    from app.cli.display import threads as terminal
    from app.store.repositories import RepositoryIndex
    from app.threads import queries as threads

    with session.caught_up() as context, context.store.read() as connection:
        repository = RepositoryIndex(connection).find(repo) if repo else None
        if repo and repository is None:
            warn(f"No repository {repo} in the store.")
            return
        found = threads.every(
            connection, threads.Filter(repository.id if repository else None, label, state, kind, ready)
        )
        if json:
            for thread in found:
                print_json(thread)
        elif not terminal.print_list(found):
            warn("No thread matches. `triagebox import` takes in archives and exports.")


def show(
    name: Annotated[
        str, typer.Argument(metavar="THREAD", help="OWNER/REPO#N, its URL, or a key such as KAFKA-4.")
    ],
    full: Annotated[bool, typer.Option("--full", help="Print every text whole.")] = False,
    json: JsonFlag = False,
) -> None:
    """Show one thread: its labels, its links and its life from opened to closed."""
    from app.cli.display import threads as terminal
    from app.names import parse_thread
    from app.views import thread

    try:
        wanted = parse_thread(name)
    except ValueError as error:
        fail(str(error))
    with session.caught_up("note") as context:
        _rank_if_owed(context, wanted)
        with context.store.read() as connection:
            found = thread.find(connection, wanted)
    if found is None:
        fail(f"no thread {name} in the store; `triagebox list` shows what is there", UNREADABLE)
    if json:
        print_json(found)
    else:
        terminal.print_thread(found, full=full)


def _rank_if_owed(context: "Context", name: "ThreadName") -> None:
    """An import that was stopped may not have come to this issue's duplicates."""
    from app.duplicates import stored_documents
    from app.store.repositories import RepositoryIndex
    from app.threads import queries as threads

    with context.store.read() as connection:
        row = threads.locate(connection, RepositoryIndex(connection), name)
        is_owed = row and stored_documents.is_unranked(connection, row["thread_id"])
    if row and is_owed:
        from app.duplicates import update as duplicate_update

        duplicate_update.rank_one(context, row["repository_id"], row["thread_id"])
