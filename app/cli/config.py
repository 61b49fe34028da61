"""`triagebox config`: show a repository's configuration, or change some of it."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import session
from app.cli.bot import operator
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, say, warn
from app.cli.session import RepoArgument

if TYPE_CHECKING:
    from app.config import RepoConfig
    from app.config.config_changes import Change

_SOURCES = {"defaults": "the defaults", "settings": "saved settings", "file": ".github/triagebox.yml"}


def config(
    repo: RepoArgument,
    file: Annotated[
        Path | None,
        typer.Option(
            "--set", metavar="FILE", help="Change the settings that this YAML file names; - is stdin."
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="With --set: give all other settings their defaults.")
    ] = False,
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Give a setting (digest.hour) or a section (labels) its defaults."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show a repository's configuration, or change it.

    What it prints can be edited and given to --set. There a list is replaced whole, `null` gives the
    default, and a setting that is left out stays as it is. A bad file changes nothing, and the exit status
    is 1. With --json, `changes` has each `key`, `before` and `after`.
    """
    from pydantic import ValidationError

    from app.bot import configuration
    from app.bot import queries as bot
    from app.bot.write_rules import Refused
    from app.config import config_changes, config_form, shared_names
    from app.config.config_changes import changed, overlaid
    from app.digest import subscriptions
    from app.labels import own_queries
    from app.store import configs

    if replace and not file:
        fail("--replace goes with --set")
    named, changes = _read(file) if file else {}, None

    def edit(old: "RepoConfig") -> "RepoConfig":
        defaults = {key: config_changes.default(key) for key in config_changes.every(old) if replace}
        for key in reset or ():
            defaults |= config_changes.reset(old, key) or fail(
                f"--reset: no setting {key}. There are: {', '.join(config_changes.every(old))}"
            )
        try:
            return overlaid(changed(old, defaults), named)
        except ValidationError as error:
            fail(f"with the present settings, {config_form.problem(error)}. Nothing was changed.")

    with session.opened() as context:
        repository = session.find_repository(context, repo)
        with failing_on(Refused):
            if file or reset:
                changes = configuration.change_settings(context, repository, edit, operator())
        with context.store.read() as connection:
            shown = bot.configuration(connection, repository)
            hold = subscriptions.hold(connection, repository)
            unsubscribed = subscriptions.unsubscribed(connection, repository.id)
            in_force = configs.load(connection, repository.id)
            untrained = [own for own in own_queries.own_labels(connection, repository) if not own["model"]]
    if changes is not None:
        _tell(changes, in_force, named if file else None)
    for own in untrained:
        warn(f"{own['label']}: {own['summary']}")
    if shown["error"]:
        warn(f"{shown['path']} is not in force as it stands: {shown['error']}")
    if shown["kept"]:
        warn(f"From the saved settings, as the file does not name them: {', '.join(shown['kept'])}")
    if hold:
        warn(f"{hold.reason} {hold.remedy}")
    if unsubscribed:
        warn(f"Unsubscribed from the digest, and no longer mailed: {', '.join(unsubscribed)}")
    for clash in shared_names.clashes(in_force):
        warn(f"{clash}: take it from one of them.")
    whole = shown if changes is None else {**shown, "changes": list(map(asdict, changes))}
    say(json, whole, f"# {repository.name}, from {_SOURCES[shown['source']]}\n{shown['yaml'].rstrip()}")


def _read(file: Path) -> dict[str, Any]:
    from app.config import config_file

    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
            return config_file.named(stream.read(config_file.MAX_BYTES + 1))
    except (OSError, config_file.BadConfig) as error:
        fail(f"{file}: {getattr(error, 'strerror', error)}. Nothing was changed.", UNREADABLE)


def _tell(changes: list["Change"], in_force: "RepoConfig", named: dict[str, Any] | None) -> None:
    from app.config.config_changes import chosen, written

    for change in changes:
        warn(f"Changed {change.key}: {written(change.before)} -> {written(change.after)}")
    if not changes:
        warn("Nothing changed.")
    if named is not None and (kept := [key for key in chosen(in_force) if key not in named]):
        warn(f"Kept, as the file does not name them: {', '.join(kept)}. To drop one: --reset KEY")
