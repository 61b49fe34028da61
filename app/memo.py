"""Remember what was read from a text. Several stages read each one, and a busy thread is read often.

A long thread asks for each of its comments a dozen times, and a cache that keeps their order of use takes
longer over that than over all else. So there are two generations: when the young one is full, the old goes.
"""

from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_BUDGET = 6_000_000
"""Characters of text in a generation: a batch of threads, or one very long thread."""
_OVERHEAD = 200
_UNKNOWN: Any = object()


class _Generations:
    def __init__(self) -> None:
        self.young: dict[Hashable, Any] = {}
        self.old: dict[Hashable, Any] = {}
        self.size = 0


_all: list[_Generations] = []


def by_text(read: Callable[Concatenate[str, P], R]) -> Callable[Concatenate[str, P], R]:
    """Cache a pure function of a text. Unlike `lru_cache`, the limit is on size, since texts differ so."""
    _all.append(held := _Generations())

    def remembered(text: str, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (text, args, *kwargs.items())
        found: R = held.young.get(key, _UNKNOWN)
        if found is _UNKNOWN:
            if (found := held.old.pop(key, _UNKNOWN)) is _UNKNOWN:
                found = read(text, *args, **kwargs)
            if held.size > _BUDGET:
                held.old, held.young, held.size = held.young, {}, 0
            held.young[key] = found
            held.size += len(text) + _OVERHEAD
        return found

    return remembered


def forget() -> None:
    """Give back the room of all that is remembered."""
    for held in _all:
        held.old, held.young, held.size = {}, {}, 0
