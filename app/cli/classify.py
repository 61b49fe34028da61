"""`triagebox classify`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import failures
from app.cli.output import UNREADABLE, JsonFlag, print_json, printable


def classify(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines with `title` and `body`, gzipped or not; - is standard input.")
    ],
    json: JsonFlag = False,
) -> None:
    """Label each issue in a file with the shipped model. Nothing is stored."""
    from app.labels.rules.model import Subject, shipped
    from app.sources.rows import Row, read_rows

    model, rows = shipped(), failures.Readable[Row](read_rows(file))
    for row in rows:
        [verdicts] = model.judge([Subject(row.title, row.body)])
        applied = [verdict for verdict in verdicts if verdict.score >= model.cutoffs[verdict.name].apply]
        if json:
            print_json(
                {
                    "number": row.number,
                    "labels": [verdict.name for verdict in applied],
                    "scores": {verdict.name: round(verdict.score, 4) for verdict in verdicts},
                    "reasons": {verdict.name: verdict.reasons for verdict in applied},
                }
            )
        else:
            labels = ", ".join(f"{verdict.name} {verdict.score:.2f}" for verdict in applied) or "-"
            print(printable(f"{'' if row.number is None else row.number:>7}  {labels:<19} {row.title}"))
    if rows.failed:
        raise typer.Exit(UNREADABLE)
