"""What commands share: the `--json` flag, the two output streams and the exit statuses."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from app.sources.outcomes import Failed

UNREADABLE = 1
"""Exit status: some input could not be read, and the rest was kept."""
WRONG_USE = 2

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Return users' text without the control characters that would drive a terminal."""
    return _CONTROL.sub("", text)


def print_json(value: Any) -> None:
    """Print `value` as one line of JSON on standard output."""
    sys.stdout.write(json.dumps(value) + "\n")


def say(as_json: bool, value: object, sentence: str) -> None:
    """Print a result on standard output: `value` under `--json`, and else `sentence`."""
    if as_json:
        print_json(value)
    else:
        print(printable(sentence))


def warn(message: str) -> None:
    """Print a line on standard error."""
    sys.stderr.write(printable(message) + "\n")


def fail(message: str, status: int = WRONG_USE) -> NoReturn:
    """End the command with `message` on standard error."""
    warn(f"triagebox: {message}")
    raise typer.Exit(status)


@contextmanager
def failing_on(kind: type[Exception], prefix: str = "", status: int = WRONG_USE) -> Iterator[None]:
    """End the command with the message of an error of this `kind`."""
    try:
        yield
    except kind as error:
        fail(f"{prefix}{error}", status)


@contextmanager
def reporting_failures() -> Iterator[Callable[["Failed"], None]]:
    """A function that takes each failure. However the block ends, each cause is then printed once."""
    from app.sources.causes import Causes

    causes = Causes()
    try:
        yield causes.add
    finally:
        for line in causes.lines():
            warn(line)
