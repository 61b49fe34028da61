"""`triagebox flakes`."""

import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Literal

import typer

from app import times
from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, print_json, warn
from app.cli.session import RepoOption


def flakes(
    repo: RepoOption = None,
    status: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only with this status, such as untracked. May be repeated."),
    ] = None,
    test: Annotated[str | None, typer.Option(metavar="NAME", help="Show one test's whole history.")] = None,
    broken: Annotated[
        bool, typer.Option("--broken", help="Only the tests that always fail on the mainline.")
    ] = False,
    slow: Annotated[
        bool, typer.Option("--slow", help="List the tests whose duration stepped up instead.")
    ] = False,
    owner: Annotated[str, typer.Option(metavar="NAME", help="Only the tests of this person or team.")] = "",
    by_owner: Annotated[bool, typer.Option("--by-owner", help="List each owner's totals instead.")] = False,
    by_cause: Annotated[
        bool, typer.Option("--by-cause", help="List the groups of tests that fail alike instead.")
    ] = False,
    form: Annotated[
        Literal["pytest", "pytest-plugin", "maven", "gradle"] | None,
        typer.Option("--format", help="Write a quarantine list for this tool."),
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="As things stood at this time or date.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List broken tests, then flaky ones, the most harmful first.

    `--json` prints a line for each test, in the API's shape TestEntry, or
    TestHistory with `--test`. That takes any of a test's names, and exits with
    1 if none or several have it.

    `--as-of` goes by the threads' present text and latest close: edits and
    earlier closes are not replayed.
    """
    from app.cli.display import flakes as flake_lines
    from app.flakes import ci
    from app.flakes import queries as register
    from app.flakes.rules.status import STATUSES
    from app.store.repositories import RepositoryIndex

    if unknown := set(status or ()) - set(STATUSES):
        fail(f"--status: {min(unknown)} is not one of {', '.join(STATUSES)}")
    if sum(map(bool, (test, broken, slow, form))) > 1 or (form and json):
        fail("give only one of --test, --broken, --slow and --format; and --format has no JSON form")
    if (by_owner and by_cause) or ((owner or by_owner or by_cause) and (test or slow or form)):
        fail("--owner, and --by-owner or --by-cause, go with none of --test, --slow and --format")
    try:
        moment = times.parse(as_of) if as_of else None
    except ValueError:
        fail("--as-of must be an ISO 8601 time or date, such as 2024-03-01")
    with session.caught_up() as context, context.store.read() as connection:
        repo_index, moment = RepositoryIndex(connection), moment or context.now()
        chosen = sorted(repo_index.by_id.values(), key=lambda each: each.name.lower())
        if repo:
            chosen = [found] if (found := repo_index.find(repo)) else []
        if form:
            if len(chosen) != 1:
                fail("a quarantine list is of one repository in the store; name it with --repo")
            written = register.quarantine_list(connection, chosen[0], moment, form, status or ())
            sys.stdout.write(written.text)
            for name, reason in written.left_out:
                warn(f"Left out {name.label}: {reason}")
            return
        if repo and not chosen:
            warn(f"No repository {repo} in the store.")
            return

        def show(rows: Iterable[flake_lines.Row], lines: Callable[[flake_lines.Row], list[str]]) -> None:
            if json:
                for row in rows:
                    print_json(row)
            elif not flake_lines.show(rows, lines):
                warn("No test matches. `triagebox import` takes in archives, exports and test reports.")

        wanted = register.Filter(["broken"] if broken else status or (), owner=owner)
        if test:
            known = (register.history(connection, r, test, moment, with_traces=True) for r in chosen)
            if not (histories := list(filter(None, known))):
                fail(f"no test is called {test}, or several are; `triagebox flakes` lists them", UNREADABLE)
            show(histories, flake_lines.history)
        elif slow:
            show((step for r in chosen for step in ci.slowdowns(connection, r, moment)), flake_lines.slowdown)
        elif by_owner:
            show(
                (each for r in chosen for each in register.by_owner(connection, r, moment, wanted)),
                flake_lines.owner,
            )
        elif by_cause:
            show(
                (each for r in chosen for each in register.groups(connection, r, moment, wanted)),
                flake_lines.group,
            )
        else:
            show(
                (t for r in chosen for t in register.every(connection, r, moment, wanted)), flake_lines.entry
            )
