"""`triagebox duplicates` and `classify`, which read a JSON Lines file of issues and store nothing."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import (
    UNREADABLE,
    JsonFlag,
    fail,
    print_json,
    printable,
    reporting_failures,
    say,
    warn,
)
from app.text import shorten

if TYPE_CHECKING:
    from app.duplicates.rules.decision import Candidate
    from app.duplicates.rules.embeddings import Embedder
    from app.sources.rows import Row

_PROGRESS_SECONDS = 5
_SHOWN = 3


@dataclass
class _Rows:
    """The rows of a file that can be read. The others are counted, and reported after the last."""

    file: Path
    failed: int = 0

    def __iter__(self) -> Iterator["Row"]:
        from app.sources.rows import Row, read_rows

        with reporting_failures() as on_failure:
            for row in read_rows(self.file):
                if isinstance(row, Row):
                    yield row
                else:
                    self.failed += 1
                    on_failure(row)


def duplicates(
    file: Annotated[Path, typer.Argument(help="Issues as JSON Lines, oldest first; gzipped or not, or `-`.")],
    words_only: Annotated[
        bool,
        typer.Option("--words-only", help="Leave out the embedding model: much faster, a little less exact."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Rank each issue's possible duplicates among the earlier lines of a file. Stores nothing.

    A line has `title`, and may have `body`, `number`, `repo`, `created_at`, `closed_at` and `author`.
    Candidates are of the same `repo`, and a repeated number replaces the earlier line.

    --json gives each line's `number`, `repo`, `confident`, and up to ten `candidates` with `number`,
    `score` and `reasons`. An unreadable line is named, the rest is ranked, and the exit status is 1.
    """
    from app.duplicates.rules.history import History

    if str(file) != "-" and not file.exists():
        fail(f"{file}: no such file")
    embedder = _embedder(words_only)
    history = History()
    numbers: list[int | None] = []
    names: list[str] = []
    rows, confident = _Rows(file), 0
    reported = time.monotonic()
    for row in rows:
        document, vector = history.read(row, embedder.embed if embedder else None)
        candidates = history.judge(row, history.compare(row, document, vector))
        history.add(row, document, vector)
        sure = any(candidate.confident for candidate in candidates)
        confident += sure
        numbers.append(row.number)
        if as_json:
            found = [{"number": numbers[c.key], "score": c.score, "reasons": c.reasons} for c in candidates]
            print_json({"number": row.number, "repo": row.repo, "candidates": found, "confident": sure})
        else:
            name = row.key or (
                f"row {len(numbers)}" if row.number is None else f"{row.repo or ''}#{row.number}"
            )
            names.append(printable(f"{name} {shorten(row.title, 90)}"))
            _show(names, candidates)
        if time.monotonic() - reported >= _PROGRESS_SECONDS:
            warn(f"{len(numbers):,} issues ranked")
            reported = time.monotonic()
    failed = rows.failed
    warn(f"Issues ranked: {len(numbers):,}. With a likely duplicate: {confident:,}. Unreadable: {failed:,}.")
    if failed:
        raise typer.Exit(UNREADABLE)


def _embedder(words_only: bool) -> "Embedder | None":
    from app import settings
    from app.duplicates.rules import embeddings

    try:
        embedder = None if words_only else embeddings.load(settings.load().embeddings)
    except settings.BadSettings as error:
        fail(str(error))
    except embeddings.Unavailable as error:
        warn(f"Ranking by words alone: {error}")
        return None
    if embedder is None:
        warn("Ranking by words alone: the embedding model is switched off.")
    return embedder


def _show(names: list[str], candidates: "list[Candidate]") -> None:
    """Print the newest of `names` with its best candidates, if any is worth a look."""
    from app.duplicates.rules.ranking import RELATED

    worthy = [c for c in candidates[:_SHOWN] if c.confident or c.score >= RELATED]
    if worthy:
        typer.echo(names[-1])
    for candidate in worthy:
        verdict = "likely duplicate" if candidate.confident else "possibly related"
        typer.echo(
            f"  {candidate.score:.2f} {verdict}  {names[candidate.key]} ({'; '.join(candidate.reasons)})"
        )


def classify(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines with `title` and `body`, gzipped or not; - is standard input.")
    ],
    json: JsonFlag = False,
) -> None:
    """Label each issue in a file with the shipped model. Nothing is stored.

    --json gives each line's `number`, `labels`, `scores` and `reasons`. After an unreadable line the exit
    status is 1.
    """
    from app.labels.rules.model import Subject, shipped

    model, rows = shipped(), _Rows(file)
    for row in rows:
        [verdicts] = model.judge([Subject(row.title, row.body)])
        applied = [verdict for verdict in verdicts if verdict.score >= model.cutoffs[verdict.name].apply]
        shown = {
            "number": row.number,
            "labels": [verdict.name for verdict in applied],
            "scores": {verdict.name: round(verdict.score, 4) for verdict in verdicts},
            "reasons": {verdict.name: verdict.reasons for verdict in applied},
        }
        labels = ", ".join(f"{verdict.name} {verdict.score:.2f}" for verdict in applied) or "-"
        say(json, shown, f"{'' if row.number is None else row.number:>7}  {labels:<19} {row.title}")
    if rows.failed:
        raise typer.Exit(UNREADABLE)
