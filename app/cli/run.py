"""`triagebox run`."""

import os
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, say, warn
from app.cli.sync import repository_name
from app.text import one_line

if TYPE_CHECKING:
    from app.run.one_pass import Outcome


def run(
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="The repository. By default a workflow's own, or else all."),
    ] = None,
    requests: Annotated[
        int | None,
        typer.Option(min=40, help="The most to ask of GitHub: 500, or 100 in a run that saves no store."),
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.1, max=360, help="Begin nothing new after so long.")] = 10,
    json: JsonFlag = False,
) -> None:
    """Do all that is due and exit: read GitHub, triage, write and send. For cron and GitHub Actions.

    --json prints the counts `repositories`, `requests`, `new_events`, `written`, `withheld` (in shadow mode),
    `failed`, `waiting`, `mails`, `posts` and `tasks_left`. The exit status is 1 if GitHub or the
    configuration could not be read, or a write or a mail failed.
    """
    from app import logs
    from app.run import job, one_pass, summary
    from app.sync.enrolment import OutOfReach

    with failing_on(ValueError):
        own = job.of(os.environ)
    with session.opened() as context:
        logs.configure(context.settings)
        name = repository_name(context, repo) if repo is not None else own.repo if own else None
        with failing_on(OutOfReach):
            outcome = one_pass.run(context, name, own, requests, timedelta(minutes=minutes))
        if not (outcome.reports or name):
            fail("the store has no repository yet: give one with --repo")
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            with failing_on(OSError, "GITHUB_STEP_SUMMARY: "), Path(path).open("a", encoding="utf-8") as page:
                page.write(summary.render(context, outcome))
    _tell(outcome, json)


def _tell(outcome: "Outcome", json: bool) -> None:
    reports = outcome.reports
    actions = Counter(action["status"] for each in reports for action in each.actions)
    counts = {
        "repositories": len(reports),
        "requests": outcome.requests,
        "new_events": sum(each.events for each in reports),
        "written": actions["done"],
        "withheld": actions["shadow"],
        "failed": actions["failed"],
        "waiting": actions["pending"],
        "mails": sum(each.mails for each in reports),
        "posts": sum(each.posts for each in reports),
        "tasks_left": sum(each.tasks_left for each in reports),
    }
    words = (f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count)
    say(json, counts, f"{', '.join(words).capitalize() or 'Nothing was done'}.")
    said = [("triagebox", outcome.remarks), *((each.repository.name, each.remarks) for each in reports)]
    for name, remarks in said:
        for line in dict.fromkeys((*remarks.problems, *remarks.notes)):
            # A runner obeys `##[...]` anywhere in a line, and `::` at its start.
            warn(f"{name}: {one_line(line).replace('##[', '## [')}")
    if any(remarks.problems for _, remarks in said):
        raise typer.Exit(UNREADABLE)
