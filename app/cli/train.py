"""`triagebox train` and `triagebox models`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import choosing, session
from app.cli.choosing import RepoOption
from app.cli.output import JsonFlag, fail, failing_on, print_json, printable, say

if TYPE_CHECKING:
    from app.labels.queries import ModelHistory


def train(
    repo: RepoOption = None,
    shipped: Annotated[
        Path | None,
        typer.Option(
            metavar="DATA",
            exists=True,
            file_okay=False,
            help="Instead, retrain the shipped model on this data folder.",
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Adapt the label model to maintainers' labels and corrections, and adopt it if it is better."""
    if shipped:
        if repo:
            fail("--shipped trains on a data folder, so it takes no --repo")
        _train_shipped(shipped, json)
        return
    from app.labels import training

    with session.opened() as context:
        choosing.catch_up(context)
        for repository in choosing.chosen(context, repo):
            result = training.train(context, repository, choosing.ACTOR) or fail(
                f"{repository.name} has just been removed"
            )
            if json:
                print_json({"repo": repository.name, **asdict(result)})
                continue
            print(
                printable(
                    f"{repository.name}: maintainers' labels say something about {result.examples:,} issues."
                )
            )
            _print_trials(result.trials)
            print(f"  {'Now using' if result.changed else 'Keeping'} {_called(result.model_id)}.")
            if not result.examples:
                print("  `triagebox labels` shows which of the tracker's labels count, and proposes more.")
        choosing.catch_up(context)


def _train_shipped(data: Path, json: bool) -> None:
    from app.labels.rules.corpus import MissingData
    from app.labels.rules.shipped_training import train_shipped

    with failing_on(MissingData):
        version = train_shipped(data).version
    say(json, {"version": version}, f"Trained the shipped model, version {version}.")


def models(
    repo: RepoOption = None,
    use: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Go back to this model, or to `shipped`, and stay with it."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List a repository's label models, or roll back to one."""
    from app.labels import queries as labels
    from app.labels import training
    from app.labels.rules.model import UnreadableModel

    if use is not None and use != "shipped" and not (use.isascii() and use.isdigit() and len(use) < 19):
        fail("--use takes a model's number or `shipped`")
    with session.opened() as context:
        repositories = choosing.chosen(context, repo)
        if use is not None:
            model_id = None if use == "shipped" else int(use)
            with (
                failing_on(UnreadableModel, f"cannot use model {use}: "),
                context.store.write() as connection,
            ):
                training.roll_back(connection, choosing.the_one(repositories).id, model_id, choosing.ACTOR)
            choosing.catch_up(context)
        with context.store.read() as connection:
            for repository in repositories:
                (print_json if json else _print_models)(labels.model_history(connection, repository))


def _called(model_id: int | None) -> str:
    return "the shipped model" if model_id is None else f"model {model_id}"


def _print_trials(trials: dict[str, Any]) -> None:
    for label, trial in trials.items():
        print(f"  {label}: {'adapted' if trial['adopted'] else 'not adapted'}, {trial['reason']}")


def _print_models(history: "ModelHistory") -> None:
    print(printable(history["repo"]))
    for model in history["models"]:
        adapted = ", ".join(label for label, trial in model["trials"].items() if trial["adopted"])
        origin = (
            f"  {at[:10]}, {model['examples']:,} issues: {adapted}" if (at := model["trained_at"]) else ""
        )
        print(f"{'*' if model['in_use'] else ' '} {model['id'] or 'shipped':<8} {model['version']}{origin}")
    if history["problem"]:
        print(printable(f"Warning: {history['problem']}. Run `triagebox train`."))
    if history["pinned_by"]:
        print(printable(f"Chosen by {history['pinned_by']}: only `triagebox train` by hand replaces it."))
    if last := history["last_training"]:
        print(f"Last trained on {last['at'][:10]}:")
        _print_trials(last["trials"])
