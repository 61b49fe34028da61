"""`triagebox analyze`: say why a run failed, from its log or its report."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import UNREADABLE, JsonFlag, print_json, printable, reporting_failures

if TYPE_CHECKING:
    from app.analysis import Analysis

_LISTED = 20
_WIDTH = 200


def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", readable=False, help="Logs, texts or test reports, compressed or not, or -."
        ),
    ],
    as_json: JsonFlag = False,
) -> None:
    """Find the failed tests, the error and the timings in logs or test reports. Stores nothing.

    A file may have 200 MB. If one cannot be read, the rest still are, and the
    exit status is 1. With no catalogue, names are judged by convention alone.

    `--json` prints a line for each `file`. It has `failed_tests`, their
    `test_signatures`, the run's `signature`, the `first_line` and `last_line`
    of an `excerpt` of at most 30 lines, `labels`, `timings` and any `error`.
    `kind` is compiler, linker, configure, dependency, test, infrastructure or
    null; the first four are a build failure. A report adds `counts`, and the
    `flaky_tests` that passed on a retry. Of a written text, the first line is
    taken for a title, and the label model gives the labels.

    Timings are read from tables with headings, such as benchstat's, asv's and
    BenchmarkDotNet's, and from the output of pytest, time, timeit, pyperf,
    hyperfine, go test, JMH, Criterion, libtest, Google Benchmark and Julia.
    Figures in sentences are not read. Each has a `name`, `tool`, `unit`,
    `before`, `after` and `ratio`, which is above 1 if it got slower. `before`
    is null without a partner. Unless `ordered` is true, the text does not say
    which run came first, and `before` is only the faster. `before_label`,
    `after_label`, `before_allocations` and `after_allocations` appear if known.
    """
    from app.analysis import analyze_file
    from app.sources.streams import shown

    unreadable = False
    with reporting_failures() as on_failure:
        for path in files:
            name, result = shown(str(path)), analyze_file(path)
            if result.error:
                unreadable = True
                on_failure(result.error)
            if as_json:
                print_json({"file": name, **result.to_json()})
            elif (lines := list(_describe(result))) or not result.error:
                typer.echo(printable("\n  ".join([name, *(lines or ["No failure and no timings found."])])))
    if unreadable:
        raise typer.Exit(UNREADABLE)


def _describe(result: "Analysis") -> Iterator[str]:
    facts = {
        "Counts": ", ".join(f"{count} {outcome}" for outcome, count in result.counts.items()),
        "Failure": result.kind,
        "Signature": result.signature,
        "Labels": ", ".join(result.labels),
    }
    yield from (f"{heading}: {fact}" for heading, fact in facts.items() if fact)
    yield from _list(
        "Failed tests", [f"{name}: {why}" if why else name for name, why in result.failed_tests.items()]
    )
    yield from _list("Passed on a retry", list(result.flaky_tests))
    yield from _list(
        "Timings",
        [
            f"{t.name}: {t.before:g} {t.unit} to {t.after:g} {t.unit} ({t.ratio:g} times)"
            if t.ratio is not None
            else f"{t.name}: {t.after:g} {t.unit}"
            for t in result.timings
        ],
    )
    if excerpt := result.excerpt:
        yield f"Lines {excerpt.first_line} to {excerpt.last_line}:"
        # A progress bar redraws one line many times.
        yield from (f"  | {row[:_WIDTH]}".rstrip() for row in excerpt.text.split("\n")[-3 * _LISTED :])


def _list(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield f"{heading} ({len(items)}):"
        yield from (f"  {item}" for item in items[:_LISTED])
    if len(items) > _LISTED:
        yield f"  and {len(items) - _LISTED} more; --json lists them all"
