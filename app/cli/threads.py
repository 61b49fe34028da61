"""`triagebox list` and `triagebox show`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, print_json, warn
from app.cli.session import RepoOption

if TYPE_CHECKING:
    from app.context import Context
    from app.names import ThreadName


def list_(
    repo: RepoOption = None,
    label: Annotated[
        str | None,
        typer.Option(help="Only with this label: flaky-test, performance, build-failure, or an own label."),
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
    from app.config import RepoConfig
    from app.store import configs
    from app.store.repositories import RepositoryIndex
    from app.threads import queries as threads

    with session.caught_up() as context, context.store.read() as connection:
        repository = RepositoryIndex(connection).find(repo) if repo else None
        if repo and repository is None:
            warn(f"No repository {repo} in the store.")
            return
        if label is not None:
            ids = [repository.id] if repository else RepositoryIndex(connection).by_id
            in_force = [RepoConfig(), *(configs.load(connection, i) for i in ids)]
            if not any(config.label_named(label) for config in in_force):
                known = dict.fromkeys(name for config in in_force for name in config.all_labels)
                fail(
                    f"--label: {label!r} is not one of {', '.join(known)}. "
                    "`triagebox labels NAME --learn` adds one."
                )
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

    with failing_on(ValueError):
        wanted = parse_thread(name)
    with session.caught_up("note") as context:
        _rank_if_unranked(context, wanted)
        with context.store.read() as connection:
            found = thread.find(connection, wanted)
    if found is None:
        fail(f"no thread {name} in the store; `triagebox list` shows what is there", UNREADABLE)
    if json:
        print_json(found)
    else:
        terminal.print_thread(found, full=full)


def _rank_if_unranked(context: "Context", name: "ThreadName") -> None:
    """Rank this issue's duplicates now, if an interrupted import did not get that far."""
    from app.duplicates import stored_documents
    from app.store.repositories import RepositoryIndex
    from app.threads import queries as threads

    with context.store.read() as connection:
        row = threads.locate(connection, RepositoryIndex(connection), name)
        is_unranked = row and stored_documents.is_unranked(connection, row["thread_id"])
    if row and is_unranked:
        from app.duplicates import update as duplicate_update

        duplicate_update.rank(context, row["repository_id"], [row["thread_id"]], in_the_past=True)
