"""`triagebox jira`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.bot import operator
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, say, warn

if TYPE_CHECKING:
    from app.context import Context
    from app.store.repositories import Repository
    from app.sync.jira.projects import Status

_START = "triagebox jira OWNER/NAME --project KEY"


def jira(
    repo: Annotated[
        str | None,
        typer.Argument(
            metavar="[REPO]", help="The OWNER/NAME with the code. Without it, show how fresh each is."
        ),
    ] = None,
    project: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Add this project to the repository's settings.")
    ] = None,
    with_token: Annotated[
        bool | None,
        typer.Option(
            "--with-token/--without-token",
            help="Read each --project with your token. All who read the repository then see its tickets.",
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Sit out rate limits and errors.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Read everything again, not only what is new.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Read a repository's Jira projects, and keep them up to date whenever a worker runs.

    After an interruption, the same command goes on. The exit status is 1 after an error, a rate limit or an
    unreadable ticket; a worker tries again.

    --json prints a line for each project: `repo`, `project`, `status` (off, backfilling, current, stale or
    failing), `with_token`, `synced_at`, `tickets_read`, `new_events`, `unreadable`, `paused_until` and
    `error`.
    """
    from app.sources.json_fields import repo_name

    if repo is None and (project or wait or full):
        fail(f"name the repository: {_START}")
    if with_token is not None and not project:
        fail("--with-token and --without-token need a --project")
    with failing_on(ValueError):
        repo = repo_name(repo) if repo is not None else None
    with session.opened() as context:
        if repo is None:
            found = [status for each in context.repositories() for status in _statuses(context, each)]
            for status in found:
                say(json, asdict(status), _describe(status))
            if not found:
                warn(f"No repository names a Jira project yet. Start with: {_START}")
            return
        if not context.settings.jira_url:
            fail("set TRIAGEBOX_JIRA_URL, such as to https://issues.apache.org/jira")
        if with_token and not context.settings.jira_token:
            fail("--with-token needs TRIAGEBOX_JIRA_TOKEN, and on Cloud TRIAGEBOX_JIRA_USER too")
        repository = (
            _enrolled(context, repo, project, with_token)
            if project
            else session.find_repository(context, repo)
        )
        _sync(context, repository, wait=wait, full=full, json=json)


def _enrolled(context: "Context", repo: str, keys: list[str], with_token: bool | None) -> "Repository":
    from pydantic import ValidationError

    from app.bot import configuration
    from app.bot.write_rules import Refused
    from app.config import MAX_PROJECTS, Jira
    from app.flakes.ci_results import repository_named
    from app.store import configs
    from app.sync.jira import projects

    try:
        named = Jira(projects=tuple(keys)).projects
        repository = repository_named(context, repo)
        with context.store.read() as connection:
            before = configs.load(connection, repository.id).jira.projects
        after = Jira(projects=tuple(dict.fromkeys((*before, *named))))
    except ValidationError:
        fail(f"--project takes a key such as KAFKA, and a repository has at most {MAX_PROJECTS}")
    if set(after.projects) != set(before):
        with failing_on(Refused):
            configuration.change_settings(
                context, repository, lambda now: now.model_copy(update={"jira": after}), operator()
            )
    if with_token is not None:
        with context.store.write() as connection:
            projects.allow_token(connection, context.settings, repository.id, named, allowed=with_token)
    return repository


def _sync(context: "Context", repository: "Repository", *, wait: bool, full: bool, json: bool) -> None:
    from app.pipeline import backlog
    from app.sync.jira import projects, reading

    with context.store.write() as connection:
        projects.want(connection, context.now(), repository.id, afresh=full)
    before = {status.project: status for status in _statuses(context, repository)}
    if not before:
        fail(f"{repository.name} names no Jira project: add --project KEY")
    with session.progress("What was read is kept; run the same command again to finish.") as stages:
        reading.work_off(context, repository.id, stages("Pages from Jira", None), wait=wait)
        backlog.catch_up(context, stages)
    after = _statuses(context, repository)
    for status in after:
        earlier = before.get(status.project, status)
        read, new = status.tickets_read - earlier.tickets_read, status.new_events - earlier.new_events
        this_run = replace(status, tickets_read=read, new_events=new)
        say(json, asdict(this_run), f"{status.project}: read {read:,} tickets; new events: {new:,}.")
        for line in _troubles(status):
            warn(line)
    if any(map(_troubles, after)):
        raise typer.Exit(UNREADABLE)


def _statuses(context: "Context", repository: "Repository") -> list["Status"]:
    from app.sync.jira import projects

    with context.store.read() as connection:
        return projects.statuses(connection, context.settings, repository, context.now())


def _describe(status: "Status") -> str:
    rights = " with the token" if status.with_token else ""
    line = (
        f"{status.repo} {status.project}: {status.status}{rights}; last read: {status.synced_at or 'never'}"
    )
    return "\n  ".join([line, *_troubles(status)])


def _troubles(status: "Status") -> list[str]:
    paused = (
        status.paused_until
        and f"Paused until {status.paused_until}. A worker goes on then, and so does --wait."
    )
    unread = (f"{key} could not be read: {why}" for key, why in status.unreadable.items())
    return list(filter(None, (status.error, paused, *unread)))
