"""The entry point: the table of commands."""

import gc
import io
import sys
from collections.abc import Callable

import typer

from app.cli import (
    access,
    analyze,
    bot,
    config,
    digest,
    evaluate,
    flakes,
    health,
    importing,
    issue_files,
    jira,
    labels,
    lists,
    replay,
    run,
    scan,
    serving,
    site,
    slack,
    sync,
    threads,
    train,
    upkeep,
)

GC_THRESHOLD = 50_000
"""Imports make millions of short-lived objects, and hardly a cycle."""

cli = typer.Typer(
    help="Triage flaky tests, slowdowns and broken builds, from GitHub, Jira and mailing-list archives.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def _add(group: str, *commands: Callable[..., object]) -> None:
    for command in commands:
        cli.command(command.__name__.rstrip("_").replace("_", "-"), rich_help_panel=group)(command)


_add("Take in", serving.demo, importing.import_, sync.sync, jira.jira, scan.scan, lists.follow)
_add("Look", threads.list_, threads.show, flakes.flakes, health.health, digest.digest, site.site)
_add("Read a file", issue_files.classify, issue_files.duplicates, analyze.analyze)
_add(
    "The bot", replay.replay, config.config, bot.actions, bot.undo, bot.brake, bot.label_backlog, slack.slack
)
_add("Models", labels.labels, train.train, train.models, train.embed, evaluate.evaluate)
_add(
    "Serve",
    run.run,
    serving.serve,
    serving.worker,
    serving.tasks,
    upkeep.doctor,
    upkeep.token,
    access.upload_token,
    access.access,
)
_add("The store", upkeep.migrate, upkeep.rebuild, upkeep.export, upkeep.forget, upkeep.purge)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title must not end a listing because the terminal cannot show one of its letters.
        sys.stdout.reconfigure(errors="replace")
    gc.set_threshold(GC_THRESHOLD)
    cli(prog_name="triagebox")
