"""Tell of the input that a command could not read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Generic, TypeVar

from app.cli.output import warn

if TYPE_CHECKING:
    from app.sources.outcomes import Failed


T = TypeVar("T")


@contextmanager
def reported() -> Iterator[Callable[["Failed"], None]]:
    """A function that takes each failure. However the block ends, each cause is then printed once."""
    from app.sources.causes import Causes

    causes = Causes()
    try:
        yield causes.add
    finally:
        for line in causes.lines():
            warn(line)


class Readable(Generic[T]):
    """The items that could be read. The others are counted, and reported after the last."""

    def __init__(self, items: "Iterable[T | Failed]") -> None:
        self._items = items
        self.failed = 0

    def __iter__(self) -> Iterator[T]:
        from app.sources.outcomes import Failed

        with reported() as on_failure:
            for item in self._items:
                if isinstance(item, Failed):
                    self.failed += 1
                    on_failure(item)
                else:
                    yield item
