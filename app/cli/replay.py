"""`triagebox replay`."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, say
from app.cli.session import RepoOption
from app.text import shorten

if TYPE_CHECKING:
    from app.replay.shapes import Duplicates, Example, Label, Pair, ShownReport
    from app.threads.shapes import ThreadTitle

_WIDTH = 100
_LABEL_COLUMNS = ("labelled", "agreed", "rejected", "passed_over", "unknown", "precision", "coverage")
_DUPLICATE_COLUMNS = ("named", "agreed", "rejected", "unknown", "precision", "coverage")
_EXAMPLES = {
    "unconfirmed": "A sample of those it would have labelled, to judge for yourself (maintainers did not):",
    "missed": "A sample of those that maintainers labelled, and it would not even have suggested:",
}


def replay(
    repo: RepoOption = None,
    last: Annotated[bool, typer.Option("--last", help="Show the stored report, and run nothing.")] = False,
    json: JsonFlag = False,
) -> None:
    """Run the bot over the imported history, knowing only the past, and report what it would have done.

    Of the issues that it would have labelled, a person `agreed` or `rejected`, or maintainers `passed over`
    the label: they gave others while it was in use. The rest are `unknown`. Precision leaves those out.
    Coverage is the share of the maintainers' cases that it found.

    Few duplicates are ever marked, so their precision is a lower bound. The row `comment` is the confident
    ones. In JSON, `changed_since` says why a stored report is out of date.
    """
    from app.replay import queries as view
    from app.replay import replay_runs

    with session.opened() as context:
        if not last:
            session.catch_up(context)
        for repository in session.chosen(context, repo):
            if not last:
                with session.progress() as stages:
                    advance = stages(f"Replaying {repository.name}", replay_runs.PROGRESS_STEPS)
                    replay_runs.replay_now(context, repository, advance)
            with context.store.read() as connection:
                report = view.latest(connection, repository)["report"]
            if report is None:
                fail(f"{repository.name} has not been replayed yet")
            say(json, report, "\n".join(_lines(report)) + "\n")


def _lines(report: "ShownReport") -> Iterator[str]:
    if report["changed_since"]:
        yield f"Out of date: {'; '.join(report['changed_since'])}. Replay again, without --last."
    if report["first"] and report["last"]:
        span = f"from {report['first'][:10]} to {report['last'][:10]}"
        yield f"{report['repo']}: {report['issues']:,} issues {span}, replayed on {report['made_at'][:10]}"
        yield from _section("Comments", report["comments"]["summary"])
        for label in report["labels"]:
            yield from _label(label)
        yield from _duplicates(report["duplicates"])
        yield "\nHow to read this"
    else:
        yield f"{report['repo']}: no issue to replay."
        for label in report["labels"]:
            yield from _label(label) if "since" in label else ()
    for note in report["notes"]:
        yield textwrap.fill(note, _WIDTH, initial_indent="  - ", subsequent_indent="    ")


def _section(heading: str, summary: str) -> Iterator[str]:
    yield f"\n{heading}"
    yield textwrap.fill(summary, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)


def _label(label: "Label[Example]") -> Iterator[str]:
    yield from _section(label["name"], label["summary"])
    roles = {label["suggest"]: " suggest", label["apply"]: " apply"}
    rows = [(f"{row['cutoff']:.2f}{roles.get(row['cutoff'], '')}", row) for row in label["cutoffs"]]
    is_judged = any(row["precision"] is not None for _, row in rows)
    yield from _table(rows, _LABEL_COLUMNS if is_judged else _LABEL_COLUMNS[:1])
    for kind, heading in _EXAMPLES.items():
        yield from [f"\n  {heading}"] if label["examples"][kind] else []
        yield from (f"    {found['score']:.2f}  {_thread(found)}" for found in label["examples"][kind])


def _duplicates(found: "Duplicates[Pair]") -> Iterator[str]:
    yield from _section("Duplicates", found["summary"])
    rows = [*((f"{row['cutoff']:.2f}", row) for row in found["cutoffs"]), ("comment", found["confident"])]
    is_judged = found["by_maintainers"] or any(row["rejected"] for _, row in rows)
    yield from _table(rows, _DUPLICATE_COLUMNS if is_judged else _DUPLICATE_COLUMNS[:1])
    yield from ["\n  A sample of the comments that no one has confirmed:"] if found["examples"] else []
    for pair in found["examples"]:
        yield f"    {_thread(pair)}"
        yield f"    {_thread(pair['earlier'])}"
        yield f"      ({'; '.join(pair['reasons'])})"


def _table(rows: Sequence[tuple[str, Mapping[str, object]]], columns: Sequence[str]) -> Iterator[str]:
    """Nothing, if every row would be empty."""
    if any(row[columns[0]] for _, row in rows):
        yield f"\n  {'cut-off':<13}" + "".join(f"{column.replace('_', ' '):>12}" for column in columns)
        for heading, row in rows:
            yield f"  {heading:<13}" + "".join(f"{_cell(row[column]):>12}" for column in columns)


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.0%}"


def _thread(thread: "ThreadTitle") -> str:
    from app.views.wording import short_name

    return f"{short_name(thread)}  {shorten(thread['title'], 76)}"
