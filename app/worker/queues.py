"""Huey's queues. A message is only a kind and an id, so losing one costs the time until the next sweep."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from sqlalchemy import URL

from app.store import queue

LANES = {"live": ("live",), "bulk": ("threads", "uploads", "long"), "network": ("writes", "reads", "mail")}
"""Each lane is a process, with a thread for each of its queues."""

Message: TypeAlias = tuple[str, int | None]
"""A kind of work, and its task's id if it has one."""


class Queue:
    """One queue. A process that only fills it needs no `run`."""

    def __init__(self, url: URL, name: str, run: Callable[[Message], None] = lambda _: None) -> None:
        def work(kind: str, task_id: int | None) -> None:
            run((kind, task_id))

        self.huey = queue.open_queue(url, name)
        self._work = self.huey.task()(work)

    def put(self, messages: Iterable[tuple[Message, int]]) -> None:
        """Add the messages that are not there yet, each with its place among the kinds."""
        if wanted := dict(messages):
            queued = {task.args for task in self.huey.pending()}
            for message in (message for message in wanted if message not in queued):
                self._work(*message, priority=-wanted[message])
