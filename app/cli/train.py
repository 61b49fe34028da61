"""`triagebox train`, `models` and `embed`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import session
from app.cli.labels import own_lines
from app.cli.output import JsonFlag, fail, failing_on, say
from app.cli.session import RepoOption

if TYPE_CHECKING:
    from app.labels.models import Training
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
    """Learn the tracker's own labels, and adapt the built-in ones where that is surely better.

    It reads the newest 20,000 threads, and older ones that were corrected, as they were first filed. In
    JSON, each of `trials` compares a `candidate` with the shipped `base` on later issues, by average
    precision: `gain` has the 95% interval from `gain_low` to `gain_high`.
    """
    if shipped and repo:
        fail("--shipped trains on a data folder, so it takes no --repo")
    if shipped:
        from app.labels.rules.corpus import MissingData
        from app.labels.rules.shipped_training import train_shipped

        with failing_on(MissingData):
            version = train_shipped(shipped).version
        say(json, {"version": version}, f"Trained the shipped model, version {version}.")
        return
    from app.labels import own_queries, own_training, training

    with session.opened() as context:
        session.catch_up(context)
        for repository in session.chosen(context, repo):
            result = training.train(context, repository, session.ACTOR) or fail(
                f"{repository.name} has just been removed"
            )
            own_training.train(context, repository, session.ACTOR)
            with context.store.read() as connection:
                own = own_queries.own_labels(connection, repository)
            shown = {"repo": repository.name, **result, "own_labels": own}
            say(json, shown, "\n".join([*_training_lines(repository.name, result), *own_lines(own)]))
        session.catch_up(context)


def models(
    repo: RepoOption = None,
    use: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Go back to this model, or to `shipped`, and stay with it."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List a repository's label models, or roll back to one.

    The newest 20 are kept, and seven of each own label. After --use, only `train` by hand replaces the
    model. If an upgrade changes the shipped model, that stands in for an adapted one that no one chose,
    until the next training.
    """
    from app.labels import queries as labels
    from app.labels import training
    from app.labels.rules.archives import UnreadableModel

    if use is not None and use != "shipped" and not (use.isascii() and use.isdigit() and len(use) < 19):
        fail("--use takes a model's number or `shipped`")
    with session.opened() as context:
        repositories = session.chosen(context, repo)
        if use is not None:
            model_id = None if use == "shipped" else int(use)
            with (
                failing_on(UnreadableModel, f"cannot use model {use}: "),
                context.store.write() as connection,
            ):
                training.roll_back(connection, session.the_one(repositories).id, model_id, session.ACTOR)
            session.catch_up(context)
        with context.store.read() as connection:
            for repository in repositories:
                history = labels.model_history(connection, repository)
                say(json, history, "\n".join(_model_lines(history)))


def _training_lines(repo: str, result: "Training") -> Iterator[str]:
    yield f"{repo}: maintainers' labels speak of the built-in ones on {result['examples']:,} issues."
    yield from _trial_lines(result["trials"])
    model = "the shipped model" if result["model_id"] is None else f"model {result['model_id']}"
    yield f"  {'Now using' if result['changed'] else 'Keeping'} {model}."
    if not result["examples"]:
        yield "  `triagebox labels` shows which of the tracker's labels count, and proposes more."


def _trial_lines(trials: dict[str, Any]) -> Iterator[str]:
    for label, trial in trials.items():
        yield f"  {label}: {'adapted' if trial['adopted'] else 'not adapted'}, {trial['reason']}"


def _model_lines(history: "ModelHistory") -> Iterator[str]:
    yield history["repo"]
    for model in history["models"]:
        adapted = ", ".join(label for label, trial in model["trials"].items() if trial["adopted"])
        what = f"threads: {model['label']}" if model["label"] else f"issues: {adapted}"
        origin = f"  {at[:10]}, {model['examples']:,} {what}" if (at := model["trained_at"]) else ""
        origin += f", chosen by {model['pinned_by']}" if model["label"] and model["pinned_by"] else ""
        yield f"{'*' if model['in_use'] else ' '} {model['id'] or 'shipped':<8} {model['version']}{origin}"
    if history["problem"]:
        yield f"Warning: {history['problem']}. Run `triagebox train`."
    if history["pinned_by"]:
        yield f"Chosen by {history['pinned_by']}: only `triagebox train` by hand replaces it."
    if last := history["last_training"]:
        yield f"Last trained on {last['at'][:10]}:"
        yield from _trial_lines(last["trials"])


def embed(json: JsonFlag = False) -> None:
    """Give every issue its vector and rank its duplicates again, as a worker does in the background."""
    from app.duplicates import embedding
    from app.pipeline import backlog

    with session.opened() as context:
        embedder = embedding.load(context)
        if embedder:
            session.catch_up(context)
        with context.store.read() as connection:
            before = embedding.progress(connection)
        if embedder is None:
            fail(before["summary"])
        with session.progress("What was embedded is kept; run the command again to finish.") as stages:
            embedding.embed_all(context, stages("Embedding issues", before["total"] - before["done"]))
            backlog.catch_up(context, stages)
        with context.store.read() as connection:
            after = embedding.progress(connection)
    say(json, after, after["summary"])
