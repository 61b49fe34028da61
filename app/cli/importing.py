"""`triagebox import`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import lists, session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, reporting_failures, say, warn

if TYPE_CHECKING:
    from app.imports.file_import import Tally


def _ci(metavar: str, words: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=words, rich_help_panel="Test reports")


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", readable=False, help="Files or folders; - is standard input."),
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="The repository, for input that does not name its own."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="That of the times in Jira's CSV, if it is not UTC.")
    ] = None,
    address: lists.ListOption = None,
    first: lists.FromOption = None,
    last: lists.ToOption = None,
    again: lists.AgainFlag = False,
    commit: Annotated[str | None, _ci("SHA", "The commit that was tested.")] = None,
    branch: Annotated[str | None, _ci("NAME", "Its branch, if not the CI service's or the commit's.")] = None,
    job: Annotated[str, _ci("NAME", "The job. Give each platform or configuration its own name.")] = "",
    attempt: Annotated[int | None, _ci("N", "Which attempt at the job. Only a later one is a retry.")] = None,
    pull: Annotated[int | None, _ci("N", "The pull request that was tested.", "--pull", "--pr")] = None,
    url: Annotated[str | None, _ci("URL", "The build's page.", "--url", "--build-url")] = None,
    at: Annotated[str | None, _ci("TIME", "When it ran, if not when its reports say.")] = None,
    trigger: Annotated[str, _ci("EVENT", "What started the run, such as push or pull_request.")] = "",
    run_id: Annotated[str, _ci("ID", "The run whose attempts --attempt counts.", "--run")] = "",
    partial: Annotated[
        bool, typer.Option("--partial", help="The job was cut short.", rich_help_panel="Test reports")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Take in mail, saved pages, exports of GitHub or Jira, test reports and lists of failures.

    In a folder, hidden files are left out, so name one such as `.tox` to have it read. A file of an unknown
    kind fails, unless it lies beside test reports.

    With --list, only months that are not yet whole are downloaded. A month is whole from two days after its
    end.

    --json prints the counts `events`, `new`, `skipped` (messages of no use here) and `failed` (messages or
    files that could not be read). With any `failed`, the exit status is 1.
    """
    from zoneinfo import ZoneInfo

    from app.config import time_zones
    from app.flakes.rules.runs import BadRun, Run
    from app.imports import ci_environment
    from app.imports.file_import import import_paths
    from app.operations import restore
    from app.sources.json_fields import repo_name
    from app.store.database import StoreError

    with failing_on(ValueError, "--repo: "):
        repo = repo_name(repo) if repo is not None else None
    if address or first or last or again:
        if paths:
            fail("give either files or --list")
        return _report(lists.import_list(address, first, last, again, repo), json)
    if not paths:
        fail("give files or folders to import, or --list")
    if len(paths) == 1 and restore.is_export(paths[0]):
        with (
            session.opened() as context,
            session.progress("Run the same command again to finish.") as stages,
            failing_on(StoreError, f"{paths[0]}: ", UNREADABLE),
        ):
            tally = restore.restore(context, paths[0], stages)
        return _report(tally, json)
    with failing_on(ValueError, "--timezone: "):
        zone = ZoneInfo(time_zones.checked(timezone)) if timezone else None
    with failing_on(BadRun, "--"):
        number = 1 if attempt is None else attempt
        run = Run(commit, branch, job, number, pull, url, at, trigger, run_id, partial).checked()
    if repo:
        run = ci_environment.completed(run, repo, os.environ, has_attempt=attempt is not None)
    advice = "What was read is kept; run the same command again to finish."
    with session.opened() as context, reporting_failures() as on_failure, session.progress(advice) as stages:
        tally = import_paths(
            context,
            paths,
            repo=repo,
            run=run,
            zone=zone,
            on_notice=warn,
            stages=stages,
            on_failure=on_failure,
        )
    return _report(tally, json)


def _report(tally: "Tally", json: bool) -> None:
    read = f"Read {tally.events:,} events, {tally.new:,} of them new."
    rest = f"Skipped: {tally.skipped:,}. Unreadable: {tally.failed:,}."
    say(json, asdict(tally), f"{read} {rest}")
    if tally.failed:
        raise typer.Exit(UNREADABLE)
