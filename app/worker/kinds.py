"""The two kinds of background work."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from app.context import Context


@dataclass(frozen=True)
class Step:
    """Work that waits in the store. `run` does a short piece and returns its size, or 0 if there is none.

    Any number of workers may run it at once, and may be killed at any moment.
    """

    urgency: int
    """Lower runs first."""
    run: Callable[[Context], int]
    remote: bool = False
    """It waits on the network, so it runs in a thread of its own, beside the work on the store."""


@dataclass(frozen=True)
class Periodic:
    """A job that one of all workers runs once in each period. If it fails, its lease is the pause."""

    name: str
    every: timedelta
    run: Callable[[Context], object]
    lease: timedelta = timedelta(minutes=10)
