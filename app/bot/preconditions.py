"""The checks that are made again just before each write to GitHub.

Each kind of action looks before it writes, so it can be run again after a write whose outcome is not known.
"""

from typing import Any, TypeAlias

from app.bot import corrections
from app.bot.outbox import Action
from app.bot.write_rules import Target
from app.config import Switch
from app.context import Context
from app.github.writes import ThreadNow

Result: TypeAlias = dict[str, Any]


class Skip(Exception):
    """The action is no longer called for. The message says why."""


class Objection(Skip):
    """It is still called for, and must not be done."""


class OutOfReach(Objection):
    """The App cannot write to the repository for now."""


def skip_if(why: str | None) -> None:
    if why:
        raise Skip(why)


def fresh_target(context: Context, action: Action) -> Target:
    if action.thread_id:
        corrections.show_effect(context, action.repository_id, action.thread_id)
    with context.store.read() as connection:
        target = Target.of(connection, action.thread_id)
    if target is None or not target.is_on_github:
        raise Objection("the thread was deleted, or GitHub no longer shows it")
    return target


def check_mode(target: Target, action: Action, switch: Switch | None) -> None:
    if action.cause != "undo":
        skip_if(target.rules.withheld(switch, action.created_at))


def check_thread(target: Target, action: Action, thread: ThreadNow) -> None:
    """Of its own accord the bot adds nothing to a thread that is closed, locked or ignored."""
    if action.cause in ("activity", "backlog"):
        skip_if(None if thread.is_open else "the thread has been closed")
        skip_if("the thread is locked" if thread.is_locked else None)
        is_ignored = target.rules.ignores(thread.author, thread.labels)
        skip_if("the thread is ignored" if is_ignored else None)
