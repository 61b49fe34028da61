"""`triagebox evaluate`."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import UNREADABLE, JsonFlag, fail, print_json

SUITES = (
    "labels",
    "adaptation",
    "own-labels",
    "duplicates",
    "logs",
    "junit",
    "flakes",
    "endings",
    "symptoms",
    "onsets",
)
"""Each is a module of `app.evaluation` with a function `evaluate`."""


def evaluate(
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", help=f"Any of {', '.join(SUITES)}. All by default."),
    ] = None,
    data: Annotated[Path, typer.Option(help="The folder of real data.", show_default=False)] = Path(
        "../shared/data"
    ),
    json: JsonFlag = False,
) -> None:
    """Measure accuracy on real data, beside baselines."""
    if unknown := [suite for suite in suites or () if suite not in SUITES]:
        fail(f"no suite {unknown[0]!r}; there are {', '.join(SUITES)}")
    if not data.is_dir():
        fail(f"no data folder at {data}; name one with --data. training/README.md says what it holds.")
    for suite in suites or SUITES:
        try:
            tables = import_module(f"app.evaluation.{suite.replace('-', '_')}").evaluate(data)
        except FileNotFoundError as error:
            fail(f"the {suite} suite needs {error.filename}", UNREADABLE)
        for table in tables:
            if json:
                print_json({"suite": suite, **asdict(table)})
            else:
                print(table.markdown(), end="\n\n", flush=True)
