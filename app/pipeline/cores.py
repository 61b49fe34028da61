"""Spread a large backlog over the machine's cores, a process on each.

They work as several workers on one store do, so the result is that of one. What they leave, also by
dying, is still marked in the store.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from multiprocessing import active_children
from typing import TypeAlias

from sqlalchemy import URL

from app import logs
from app.context import Context
from app.settings import Settings
from app.store.database import Store

Work: TypeAlias = Callable[[Context, int, Collection[int]], int]
"""Takes a repository's id and some of its threads' ids, and returns how many it did. It is sent by name."""

MOST = 8
"""Writing is about an eighth of the work, and a repository has one writer at a time."""
_THREADS_EACH = 500
"""Fewer would not repay the second that a process needs to start."""
_SAFE_PATH = "PYTHONSAFEPATH"

log = logging.getLogger(__name__)
_context: Context


def worth_using(context: Context, threads: int) -> int:
    """How many processes should share so many threads."""
    if (most := threads // _THREADS_EACH) < 2:
        return 1
    from joblib import cpu_count  # Unlike the standard library's, it knows of a container's quota.

    return min(most, context.settings.cores or min(int(cpu_count()), MOST))


def share(
    context: Context,
    processes: int,
    work: Work,
    batches: Sequence[tuple[int, Sequence[int]]],
    progress: Callable[[int], None],
) -> None:
    """Do `work` on each batch, taking them in order."""
    given, others = (context.settings, context.store.url, gc.get_threshold()), set(active_children())
    with ExitStack() as ending:
        try:
            with _safe_path():
                pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, given)
                ending.enter_context(pool)
                with _without_interrupts():
                    counts = [pool.submit(_do, work, batch) for batch in batches]
            for count in counts:
                progress(count.result())
        except BrokenProcessPool:
            log.warning("a helping process ended early, perhaps for lack of memory; going on with one")
        except BaseException:
            for process in set(active_children()) - others:
                process.kill()
            raise


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new process would otherwise import from the current folder first, which may be anyone's checkout."""
    is_ours = not os.environ.get(_SAFE_PATH)
    os.environ.update({_SAFE_PATH: "1"} if is_ours else {})
    try:
        yield
    finally:
        if is_ours:
            del os.environ[_SAFE_PATH]


@contextmanager
def _without_interrupts() -> Iterator[None]:
    """Processes that start meanwhile never see Ctrl-C, which a terminal sends to all. This one ends them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(settings: Settings, url: URL, threshold: tuple[int, int, int]) -> None:
    global _context
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(*threshold)
    logs.guard(settings)
    _context = Context(settings, Store(url))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(work: Work, batch: tuple[int, Sequence[int]]) -> int:
    return work(_context, *batch)
