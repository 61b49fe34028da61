"""The commands that look after the store, and `triagebox doctor`."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import IO, Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, print_json, printable, say, warn


def rebuild(json: JsonFlag = False) -> None:
    """Recompute every conclusion from the stored events. Nothing is written to GitHub."""
    from app.pipeline import backlog
    from app.threads import queries as threads

    with session.opened(create=False) as context:
        with session.progress() as stages:
            backlog.rebuild(context, stages)
        with context.store.read() as connection:
            count = threads.count(connection, threads.Filter())
    say(json, {"threads": count}, f"Rebuilt {count:,} threads.")


def purge(json: JsonFlag = False) -> None:
    """Clear removed text, old raw deliveries and old stack traces out now. A worker does so daily.

    On SQLite the exit status is 1 if another process still reads the old pages. Run it again then.
    """
    from app.operations.purge import purge

    with session.opened(create=False) as context:
        emptied = purge(context)
    say(json, {"deliveries": emptied}, f"Dropped or emptied {emptied:,} raw deliveries.")


def token() -> None:
    """Print the API token."""
    with session.opened() as context:
        print(context.api_token())


def migrate() -> None:
    """Create the store, or bring it up to this release. Any other command does so too."""
    with session.opened():
        print("The store is up to date.")


def export(
    file: Annotated[Path, typer.Argument(help="The file to write; - is standard output.")] = Path("-"),
    json: JsonFlag = False,
) -> None:
    """Write the whole store to one file, which `import` loads into an empty store of either database.

    It writes a whole file or none, never replaces one, and fails on an empty store. `import` takes the file
    alone, also as .gz, .bz2 or .xz, but not inside a zip, a tar or a folder.
    """
    from sqlalchemy.exc import DBAPIError

    from app.context import store_url
    from app.operations import export
    from app.store import schema
    from app.store.database import StoreError

    is_piped = str(file) == "-"
    if is_piped and (json or sys.stdout.isatty()):
        fail("an export is not text: name a file, or redirect standard output")
    try:
        url = store_url(session.load_settings())
        with nullcontext(sys.stdout.buffer) if is_piped else _new_file(file) as output:
            count = export.write(url, output)
            output.flush()
    except StoreError as error:
        fail(f"nothing was exported: {error}")
    except DBAPIError as error:
        fail(f"nothing was exported: the database failed: {error.orig}", UNREADABLE)
    except OSError as error:
        fail(f"cannot write {'standard output' if is_piped else file}: {error.strerror}")
    if json:
        print_json({"events": count})
    else:
        warn(f"Exported {count:,} events from {schema.place(url)}, with every correction and setting.")


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which gets its name once it is whole, and replaces no other."""

    def check_name() -> None:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))

    check_name()
    handle, draft = tempfile.mkstemp(prefix=".triagebox-", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        check_name()
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def forget(
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="Delete all of this repository.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="LOGIN", help="Erase this person's words and login.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Forget a repository or a person. This cannot be undone."""
    from app.operations import forgetting

    if (repo is None) == (person is None):
        fail("give either --repo or --person")
    with session.opened(create=False) as context:
        repository = session.find_repository(context, repo) if repo is not None else None
        if not yes:
            typer.confirm(
                f"Forget {repository.name if repository else person} for good?", abort=True, err=True
            )
        if repository:
            count = forgetting.forget_repository(context, repository)
            print(f"Forgot {repository.name} and its {count:,} threads.")
            return
        with failing_on(ValueError, "--person: "):
            print(f"Forgot {person} in {forgetting.forget_person(context, person or ''):,} events.")


def doctor(json: JsonFlag = False) -> None:
    """Check the database, GitHub, the models and mail, and say how to mend each. Exits 1 on a problem.

    It sends no mail and writes nothing to GitHub, but may download the embedding model.

    --json prints `ok` and `checks`, each with `check`, `status` (ok, off, warning or problem), `detail` and
    `mend`.
    """
    from app.operations.doctor import checkup

    findings = []
    for finding in checkup.run(session.load_settings()):
        findings.append(finding)
        if not json:
            print(printable(f"{finding.status:<8} {finding.check:<16} {finding.detail}"), flush=True)
            if finding.mend:
                print(printable(f"{'':<25} {finding.mend}"))
    is_well = all(finding.status != "problem" for finding in findings)
    if json:
        print_json({"ok": is_well, "checks": [asdict(finding) for finding in findings]})
    if not is_well:
        raise typer.Exit(1)
