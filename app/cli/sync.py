"""`triagebox sync`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, say, warn

if TYPE_CHECKING:
    from app.context import Context

_NAME = re.compile(
    r"(?:https?://(?P<host>[^/]+)/)?(?P<name>[\w-][\w.-]*/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?", re.A
)


def sync(
    repo: Annotated[
        str | None,
        typer.Argument(metavar="[REPO]", help="OWNER/NAME or its URL. Without it, show how fresh each is."),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Sit out rate limits and errors.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Read everything again, not only what is new.")
    ] = False,
    stop: Annotated[bool, typer.Option("--stop", help="Take it off the schedule; its data stays.")] = False,
    json: JsonFlag = False,
) -> None:
    """Read a repository from GitHub, and keep it up to date whenever a worker runs. Writes nothing there.

    The exit status is 1 if something is still unread, as after an error or a rate limit. A worker goes on.

    --json prints a line for each repository: `repo`, `through` (app or token), `status` (backfilling,
    current, incomplete, stale, suspended or disconnected), `synced_at`, `reading`, `objects_read`,
    `objects_unreadable`, `new_events`, `tasks_waiting`, `paused_until`, `errors`, `left_out` (the parts that
    GitHub refuses) and `missing` (what it fails to list). Each of `missing` has a `part`, `error` and
    `summary`, and the times of update `since` and `until`, which are null at an open end.
    """
    named = _named(repo or "") if repo is not None or wait or full or stop else None
    with session.opened() as context:
        if named is None:
            _show_all(context, json)
        elif stop:
            _stop(context, named["name"], json)
        else:
            _sync(context, repository_name(context, named[0]), wait=wait, full=full, json=json)


def _named(given: str) -> re.Match[str]:
    return _NAME.fullmatch(given.strip()) or fail("name the repository as OWNER/NAME, or by its URL")


def repository_name(context: "Context", given: str) -> str:
    """`OWNER/NAME` of a repository on the GitHub that is set, or the end of the command."""
    from app.auth import credentials

    named = _named(given)
    if (host := named["host"]) and host.lower().removeprefix("www.") != credentials.host(context):
        fail(f"that is not on {credentials.host(context)}: set TRIAGEBOX_GITHUB_API_URL and _WEB_URL")
    return named["name"]


def _show_all(context: "Context", json: bool) -> None:
    from app.sync import status as sync_status

    with context.store.read() as connection:
        every = sync_status.every(connection, context.clock())
    for source in every:
        through = f" through the {source['through']}" if source["through"] else ""
        line = f"{source['repo']}: {source['status']}{through}; last read: {source['synced_at'] or 'never'}"
        say(json, source, "\n  ".join([line, *_troubles(source)]))
    if not every:
        warn("No repository is read from GitHub yet. Start with: triagebox sync OWNER/NAME")


def _stop(context: "Context", name: str, json: bool) -> None:
    from app.sync import enrolment

    repository = session.find_repository(context, name)
    if enrolment.withdraw(context, repository):
        fail(f"the App is installed on {repository.name}: take it out of the installation on GitHub")
    say(json, {"repo": repository.name, "status": "disconnected"}, f"{repository.name} is no longer synced.")


def _sync(context: "Context", name: str, *, wait: bool, full: bool, json: bool) -> None:
    from app.github.errors import GitHubError
    from app.pipeline import backlog
    from app.sync import enrolment
    from app.sync import status as sync_status

    try:
        repository = enrolment.enrol(context, name, afresh=full)
    except enrolment.OutOfReach as error:
        fail(str(error))
    except GitHubError as error:
        fail(f"{error}. `triagebox doctor` may say more.", UNREADABLE)

    started = context.clock()

    def report() -> dict[str, Any]:
        with context.store.read() as connection:
            return sync_status.describe(connection, repository, context.clock(), started)

    before = report()
    with session.progress("What was read is kept; run the same command again to finish.") as stages:
        enrolment.work_off(context, repository, stages("Requests to GitHub", None), wait=wait)
        backlog.catch_up(context, stages)
    after = report()
    after |= {
        count: after[count] - before[count] for count in ("objects_read", "objects_unreadable", "new_events")
    }
    read, new = after["objects_read"], after["new_events"]
    say(json, after, f"{after['repo']}: read {read:,} objects; new events: {new:,}.")
    for line in _troubles(after):
        warn(line)
    if after["paused_until"]:
        warn(f"Paused until {after['paused_until']}. A worker goes on then; or run this again, with --wait.")
    if after["errors"] or after["missing"] or after["tasks_waiting"] or after["objects_unreadable"]:
        raise typer.Exit(UNREADABLE)


def _troubles(source: dict[str, Any]) -> list[str]:
    lines = [f"Left out {step}: {reason}" for step, reason in source["left_out"].items()]
    lines += [f"{gap['summary']}. Later syncs try again." for gap in source["missing"]]
    if source["objects_unreadable"]:
        lines.append(f"Unreadable objects: {source['objects_unreadable']:,}")
    return [*lines, *source["errors"]]
