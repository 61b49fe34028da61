"""`triagebox follow`, and the part of `triagebox import` that downloads a list's archive."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import (
    UNREADABLE,
    JsonFlag,
    fail,
    failing_on,
    reporting_failures,
    say,
    warn,
)

if TYPE_CHECKING:
    from app.imports.file_import import Tally
    from app.imports.mail_sources import SourceStatus

ListOption = Annotated[
    str | None,
    typer.Option("--list", metavar="ADDRESS", help="Download this mailing list from its Pony Mail archive."),
]
FromOption = Annotated[
    str | None, typer.Option("--from", metavar="YYYY-MM", help="With --list: the first month.")
]
ToOption = Annotated[
    str | None,
    typer.Option("--to", metavar="YYYY-MM", help="With --list: the last month; by default this one."),
]
AgainFlag = Annotated[
    bool, typer.Option("--again", help="With --list: also download months that are already imported.")
]


def import_list(
    address: str | None, first: str | None, last: str | None, again: bool, repo: str | None = None
) -> "Tally":
    """Do `import --list`, ending the command on wrong use. The caller prints the tally."""
    from app import times
    from app.imports import list_import, months

    if address is None:
        fail("--from, --to and --again go with --list")
    address = _address(address)
    if first is None:
        fail("--list needs the first month, such as --from 2021-01")
    this_month = months.of(times.now())
    with failing_on(ValueError):
        first, last = months.parse(first), months.parse(last or this_month)
    if first > min(last, this_month):
        fail(f"--from {first} is " + ("in the future" if first > this_month else f"after --to {last}"))
    wanted = months.between(first, min(last, this_month))
    advice = "Finished months are kept; run the same command again to resume."
    with session.opened() as context, reporting_failures() as on_failure, session.progress(advice) as stages:
        result = list_import.import_list(
            context,
            address,
            wanted,
            repo=repo,
            again=again,
            stages=stages,
            on_failure=on_failure,
            on_notice=warn,
        )
    if result.already_done:
        warn(f"Months already imported: {result.already_done} of {len(wanted)}. --again downloads them anew.")
    return result.tally


def follow(
    addresses: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ADDRESS]...", help="Lists to follow. Without any, show what is followed."),
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="The repository for the mail of Jira, Jenkins and people."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop following them. Their mail stays.")] = False,
    poll: Annotated[bool, typer.Option("--poll", help="Poll every list and the mailbox now.")] = False,
    json: JsonFlag = False,
) -> None:
    """Follow mailing lists: a worker polls their archive for new mail.

    The first poll reads the last 30 days. Later ones resume where they stopped.

    --json prints a line for each list and the mailbox: `kind`, `name`, `state` (waiting, ok, stale or
    failing), `succeeded_at`, `news_at`, `failed_at`, `error`, `unreadable` and `repo`. With --poll, the exit
    status is 1 if one is failing.
    """
    from app.imports import mail_sources, polling
    from app.imports.mail_sources import statuses
    from app.sources.json_fields import repo_name

    sources = [mail_sources.Source("list", name) for name in dict.fromkeys(map(_address, addresses or ()))]
    if (remove or repo) and not sources:
        fail(f"{'--remove' if remove else '--repo'} needs a list's address")
    with failing_on(ValueError, "--repo: "):
        repo = repo_name(repo) if repo is not None else None
    with session.opened() as context:
        with context.store.write() as connection:
            for source in sources:
                if not remove:
                    mail_sources.add(connection, source, context.now())
                    if repo:
                        mail_sources.file_under(connection, source, repo)
                elif not mail_sources.remove(connection, source):
                    fail(f"{source.name} is not followed")
        if poll:
            polling.poll_now(context)
            session.catch_up(context)
        with context.store.read() as connection:
            found = statuses(connection, context.settings, context.now())
    for status in found:
        say(json, asdict(status), _describe(status))
    if not found and not json:
        print("No list is followed. To follow one: triagebox follow issues@mxnet.apache.org")
    if poll and any(status.error for status in found):
        raise typer.Exit(UNREADABLE)


def _address(text: str) -> str:
    from app.imports import ponymail

    with failing_on(ValueError):
        return ponymail.list_address(text)


def _describe(status: "SourceStatus") -> str:
    state = {
        "waiting": "not polled yet; `triagebox serve` polls it, and so does `triagebox follow --poll`",
        "ok": f"polled {status.succeeded_at}, last news {status.news_at or 'never'}",
        "stale": f"not polled since {status.succeeded_at}; is `triagebox serve` or a worker running?",
        "failing": f"failed {status.failed_at}, last success {status.succeeded_at or 'never'}",
    }[status.state]
    details = [
        status.repo and f"mail that names no repository goes to {status.repo}",
        status.error,
        status.unreadable and f"last unreadable mail: {status.unreadable}",
    ]
    return "\n  ".join([f"{status.name}: {state}", *filter(None, details)])
