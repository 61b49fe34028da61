"""Remember what was read from a text. Several stages read each one, and a busy thread is read often."""

import threading
from collections.abc import Callable
from operator import itemgetter
from typing import Concatenate, ParamSpec, TypeVar

from cachetools import LRUCache, cached

P = ParamSpec("P")
R = TypeVar("R")

_BUDGET = 12_000_000
"""Characters of text in each function's cache: a batch of threads, or one very long thread."""
_OVERHEAD = 200


def by_text(read: Callable[Concatenate[str, P], R]) -> Callable[Concatenate[str, P], R]:
    """Cache a pure function of a text. Unlike `lru_cache`, the limit is on size, since texts differ so."""

    @cached(LRUCache(_BUDGET, getsizeof=itemgetter(0)), lock=threading.Lock())
    def sized(text: str, /, *args: P.args, **kwargs: P.kwargs) -> tuple[int, R]:
        return len(text) + _OVERHEAD, read(text, *args, **kwargs)

    return lambda text, /, *args, **kwargs: sized(text, *args, **kwargs)[1]
