"""Do the worker's tasks in this process, within a number of requests and a time."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from time import sleep

from app import tasks
from app.auth import credentials
from app.bot import throttle
from app.bot.rules import budget
from app.context import Context
from app.sync import run_listing, turns
from app.worker import lanes
from app.worker.kinds import QUEUES, Backlog, Rows
from app.worker.queues import Message

_QUEUE_OF = {kind: queue for queue, kinds in QUEUES.items() for kind in kinds}
_ASK_GITHUB = (*turns.KINDS, "config", "command", "outbox")
_WORTH_WAITING = timedelta(seconds=budget.MINUTE + 1)
LEFT_TO_OTHERS = 0.1
"""Of the hourly limit, which all of a repository's workflows share."""


class Work:
    """One pass's budget, and the tasks that it pays for."""

    def __init__(self, context: Context, requests: int, time: timedelta) -> None:
        self._context, self._requests, self._time = context, requests, time
        self._began, self.allowance = context.clock(), credentials.allowance(context)
        self.repository_ids: Collection[int] | None = None
        """Whose tasks are done. None is everyone's."""
        self.allow()

    def allow(self, share: float = 1, reserve: float = LEFT_TO_OTHERS) -> None:
        """From here on, stop once this share of the budget is used."""
        self.allowance.limit, self.allowance.reserve = int(self._requests * share), reserve
        self.allowance.until = self._began + self._time * share

    @property
    def has_time(self) -> bool:
        return not self.allowance.until or self._context.clock() < self.allowance.until

    def do(self, *kinds: str) -> None:
        """Do these, the earlier ones first, until none is due or the budget is used."""
        with self._context.store.write() as connection:
            for name in kinds:
                if isinstance(kind := QUEUES[_QUEUE_OF[name]][name], Rows) and kind.policy.every:
                    tasks.add(connection, self._context.now(), name, once=True)
        while self.has_time and self._step(kinds):
            pass

    def _step(self, kinds: Sequence[str]) -> bool:
        is_spent = self.allowance.is_spent(self._context.clock())
        return any(
            lanes.do(self._context, _QUEUE_OF[message[0]], message)
            for name in kinds
            if not (is_spent and name in _ASK_GITHUB)
            for message in self._due(name)
        )

    def _due(self, name: str) -> Sequence[Message]:
        if isinstance(kind := QUEUES[_QUEUE_OF[name]][name], Backlog):
            return [(name, None)] if kind.waits(self._context) else []
        of, chosen = tasks.c.repository_id, self.repository_ids
        theirs = [] if chosen is None else [of.is_(None) | of.in_(chosen)]
        # One stands for both.
        if name in run_listing.KINDS:
            return tasks.due(self._context, run_listing.KINDS, *theirs, first=run_listing.NEWEST_FIRST)
        return tasks.due(self._context, [name], *theirs)

    @contextmanager
    def only(self, repository_ids: Collection[int]) -> Iterator[None]:
        before, self.repository_ids = self.repository_ids, repository_ids
        yield
        self.repository_ids = before

    def write(self) -> None:
        """Empty the outbox, and sit out the short pauses between writes."""
        self.do("outbox")
        while not self.allowance.is_spent(now := self._context.clock()):
            with self._context.store.read() as connection:
                if throttle.next_due(connection, now + _WORTH_WAITING) is None:
                    return
            sleep(budget.PAUSE)
            self.do("outbox")
