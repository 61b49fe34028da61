"""`triagebox labels`: a repository's names and cut-offs for our labels."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, failing_on, say
from app.cli.session import ACTOR, RepoOption

if TYPE_CHECKING:
    from app.labels.own_queries import OwnLabel, Prospects
    from app.labels.queries import Overview, TrackerLabel

_OTHERS_SHOWN = 20


def labels(
    label: Annotated[
        str | None,
        typer.Argument(
            metavar="[LABEL]",
            help="The one to change: flaky-test, performance, build-failure, or an own label.",
        ),
    ] = None,
    repo: RepoOption = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="This label of the tracker means LABEL, or what is proposed."),
    ] = None,
    accept_all: Annotated[bool, typer.Option("--accept-all", help="Accept every proposal.")] = False,
    decline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="This label of the tracker means none of ours.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The name under which the bot writes LABEL.")] = None,
    apply: Annotated[float | None, typer.Option(help="The score from which LABEL is applied.")] = None,
    suggest: Annotated[float | None, typer.Option(help="The score from which LABEL is suggested.")] = None,
    learn: Annotated[
        bool | None,
        typer.Option("--learn/--no-learn", help="Learn LABEL, one of the tracker's own, or stop."),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="What an own LABEL must reach on later threads to be applied.")
    ] = None,
    default_cutoffs: Annotated[
        bool, typer.Option("--default-cutoffs", help="Give LABEL the model's own cut-offs.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Apply LABEL again after it dropped to suggest-only.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Show or change which of the tracker's labels mean ours or are learned, and the cut-offs.

    A change labels every thread again, and writes nothing to GitHub. While `.github/triagebox.yml` is in
    force, it prints what to add there instead.

    --json has `own_labels` and `learnable`. An own label's `state` is `applied`, `suggested` or
    `not-learned`, and `needed` is how many more examples it takes. `applied` and `suggested` say how each
    cut-off did on later threads.
    """
    from app.config import RepoConfig
    from app.labels import demotion, label_settings
    from app.labels import queries as view
    from app.store import configs

    fields: dict[str, object] = dict.fromkeys(("apply", "suggest") if default_cutoffs else ())
    given = {"name": name, "apply": apply, "suggest": suggest, "learn": learn, "precision": precision}
    fields |= {key: value for key, value in given.items() if value is not None}
    with session.caught_up("note") as context:
        repositories = session.chosen(context, repo)
        if label is not None or fields or resume:
            with context.store.read() as connection:
                every = [configs.load(connection, repository.id) for repository in repositories] or [
                    RepoConfig()
                ]
            known = next(filter(None, (config.label_named(label or "") for config in every)), None)
            if not known and not (label and learn):
                choices = ", ".join(dict.fromkeys(each for config in every for each in config.all_labels))
                fail(f"name one of the labels {choices}, or another of the tracker's with --learn")
            label = known or label
        if fields or accept or accept_all or decline or resume:
            repository, now = session.the_one(repositories), context.now()
            with failing_on(label_settings.Refused), context.store.write() as connection:
                if label and fields:
                    label_settings.change(connection, repository.id, label, now, ACTOR, **fields)
                label_settings.decline(connection, repository.id, decline or [], now, ACTOR)
                label_settings.accept(connection, repository.id, accept or [], now, ACTOR, label)
                if accept_all:
                    ours = view.built_in(connection, repository)
                    proposed = [p["name"] for o in ours if label in (None, o["label"]) for p in o["proposed"]]
                    label_settings.accept(connection, repository.id, proposed, now, ACTOR)
                if label and resume and not demotion.reset(connection, repository.id, label, now, ACTOR):
                    fail(f"{label} has not dropped to suggest-only")
            session.catch_up(context)
        with context.store.read() as connection:
            for repository in repositories:
                overview = view.overview(connection, repository)
                say(json, overview, "\n".join(_lines(overview)))


def _listed(names: list["TrackerLabel"]) -> str:
    return ", ".join(f"{found['name']} ({found['threads']:,})" for found in names)


def own_lines(labels: list["OwnLabel"]) -> Iterator[str]:
    for own in labels:
        examples = own["examples"] if own["model"] else None
        counts = f": {examples['yes']:,} threads with it and {examples['no']:,} without" if examples else ""
        by_bots = examples["by_bots"] if examples else 0
        yield f"  {own['label']}{counts}" + (f"; another bot gave it to {by_bots:,}" if by_bots else "")
        yield textwrap.fill(
            own["summary"], 110, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
        )


def _prospect_lines(prospects: "Prospects") -> Iterator[str]:
    if not (others := prospects["labels"]):
        return
    if not prospects["at"]:
        yield "  `triagebox train` finds how well the tracker's other labels could be learned."
        return
    yield f"  The tracker's other labels, as tried on {prospects['at'][:10]}. To learn one: NAME --learn"
    for other in others[:_OTHERS_SHOWN]:
        found = other["suggested"]
        figures = (
            f"precision {found['precision']:.2f}, recall {found['recall']:.2f}. "
            if found and found["right"]
            else ""
        )
        yield f"    {other['name']} ({other['threads']:,}): {figures}{other['summary']}"
    if len(others) > _OTHERS_SHOWN:
        yield f"    and {len(others) - _OTHERS_SHOWN:,} more, which --json lists"


def _lines(overview: "Overview") -> Iterator[str]:
    yield overview["repo"]
    for label in overview["labels"]:
        yield f"  {label['label']}: applied from {label['apply']:.2f}, suggested from {label['suggest']:.2f}"
        if label["lost"]:
            yield f"    not written   {label['lost']} is gone from GitHub. Create it again, or give a --name."
        else:
            yield f"    written as    {label['writes']}"
        if label["names"]:
            yield f"    the same as   {_listed(label['names'])}"
        if label["proposed"]:
            yield f"    proposed      {_listed(label['proposed'])}"
        if stopped := label["suggest_only"]:
            yield f"    {stopped['summary']} Undo that with `{label['label']} --resume`."
    if any(label["proposed"] for label in overview["labels"]):
        yield "  A proposed name counts once you accept it: --accept NAME, --accept-all or --decline NAME."
    yield from own_lines(overview["own_labels"])
    yield from _prospect_lines(overview["learnable"])
    if overview["problem"]:
        yield f"  Warning: {overview['problem']}. Run `triagebox train`."
