"""Bring a repository up to date, a page a turn. The first pass is the backfill; later ones reconcile.

It only stores events. Nothing that it reads leads to a write, unless a pass is `polling`.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias

from sqlalchemy import Connection, exists, select

from app import tasks, times
from app.auth import credentials, installations
from app.clones.update import TREE_TASK
from app.context import Context
from app.events import Event, Trust
from app.github import errors, names
from app.sources import exports
from app.sources.json_fields import explain
from app.store.tables.decisions import summaries
from app.sync import audits, closers, listings, presence, run_listing
from app.sync.gaps import Gap
from app.sync.turns import Outage, Turn
from app.tasks import AT_ONCE

_ASK_AGAIN = timedelta(hours=6)

log = logging.getLogger(__name__)


def store(turn: Turn, items: Sequence[Any], read: Callable[..., Iterable[Event]]) -> None:
    events: list[Event] = []
    for item in items:
        try:
            events += list(read(item, origin="GitHub's API", source="api", trust=Trust.GITHUB))
        except ValueError as error:
            # One odd object must not hold up the thousands behind it.
            log.warning("%s: object %s is unreadable: %s", turn.repo.name, item.get("id"), explain(error))
            turn.state["unreadable"] = turn.state.get("unreadable", 0) + 1
    turn.state["new"] = turn.take(events) + turn.state.get("new", 0)
    turn.state["read"] = turn.state.get("read", 0) + len(items)


def _threads(turn: Turn, items: Sequence[Any]) -> None:
    store(turn, items, partial(exports.read_thread, repo=turn.repo.name))


def take_issues(turn: Turn, items: Sequence[Any]) -> None:
    _threads(turn, items)
    presence.note_shown(turn.context, turn.repository, [item.get("number") for item in items])
    if any(item.get("milestone") for item in items):
        turn.state["has_milestones"] = True
    is_backfill = "finished" not in turn.state
    now = turn.context.now()
    yesterday = times.shifted(now, -timedelta(days=1))
    with turn.context.store.write() as connection:
        for issue in filter(closers.is_wanted, items):
            is_old = is_backfill or issue["closed_at"] < yesterday
            closers.want(connection, turn.repository.id, issue, now, old=is_old)
    if not is_backfill:
        audits.compare_counts(turn, items)


def take_comments(turn: Turn, items: Sequence[Any]) -> None:
    store(turn, items, exports.read_comment)


def _repository(turn: Turn) -> bool:
    turn.read_repository()
    with turn.context.store.write() as connection:
        tasks.add(connection, turn.context.now(), TREE_TASK, turn.repository.id)
    return True


def read_labels(turn: Turn) -> bool:
    names.read(turn.context, turn.client, turn.path, turn.repository.id, "label")
    return True


def _milestones(turn: Turn) -> bool:
    # Only their renames and deletions are of use, so there is nothing to ask until a thread has one.
    if turn.state.get("has_milestones") or _any_has_a_milestone(turn):
        # A repository that has switched issues off has no such list.
        with suppress(errors.NotFound, errors.Gone):
            names.read(turn.context, turn.client, turn.path, turn.repository.id, "milestone")
    return True


def _any_has_a_milestone(turn: Turn) -> bool:
    planned = summaries.c.repository_id == turn.repository.id, summaries.c.milestone.is_not(None)
    with turn.context.store.read() as connection:
        turn.state["has_milestones"] = bool(connection.scalar(select(exists().where(*planned))))
    return bool(turn.state["has_milestones"])


def _list_issues(turn: Turn) -> bool:
    """Where requests are few, the backfill takes long, and so begins with the newest."""
    place, is_begun = turn.state["pass"], turn.state.get("issues", {}).get("newest")
    is_backward = "floor" in place or (turn.polling and not is_begun and "spans" not in place)
    return (listings.backward if is_backward else listings.forward)(turn, "issues", take_issues, state="all")


Steps: TypeAlias = Mapping[str, Callable[[Turn], bool]]
STEPS: Steps = {
    "repository": _repository,
    "labels": read_labels,
    "issues": _list_issues,
    "milestones": _milestones,
    # The list of issues has pull requests too, but without their base branches and merge commits.
    "pull requests": partial(listings.backward, name="pulls", take=_threads, state="all"),
    "comments": partial(listings.forward, name="issues/comments", take=take_comments),
    "review comments": partial(listings.forward, name="pulls/comments", take=take_comments),
    "open issues": audits.audit,
    "workflow runs": run_listing.discover,
}
"""Each does a page's worth, and returns whether it has finished."""


def _do(turn: Turn, steps: Steps, step: str) -> bool:
    """Do a page's worth of a step. One that GitHub refuses, or keeps failing on, holds up no other."""
    left_out = turn.state.setdefault("left_out", {})
    try:
        is_done = steps[step](turn)
    except (Outage, errors.Unauthorized, errors.RateLimited):
        raise
    except errors.GitHubError as error:
        if step == "repository":
            raise
        turn.rule_out_outage()
        if isinstance(error, errors.Uncertain):
            left_out.pop(step, None)
            turn.set_gaps(
                [*(gap for gap in turn.gaps if gap["until"]), Gap(since=None, until=None, error=str(error))]
            )
        else:
            # A repository may have its issues switched off, and a token may lack one permission.
            left_out[step] = str(error)
        return True
    if is_done:
        left_out.pop(step, None)
        turn.set_gaps([gap for gap in turn.gaps if "url" in gap])
    return is_done


def go_on(turn: Turn, steps: Steps) -> bool:
    """Do the next page of the pass in hand, or start one. Returns whether that was its last."""
    state, order = turn.state, list(steps)
    if state.get("pass", {}).get("step") not in steps:
        state |= {"pass": {"step": order[0]}, "started": turn.context.now()}
    step: str = state["pass"]["step"]
    if not _do(turn, steps, step):
        return False
    if step != order[-1]:
        state["pass"] = {"step": order[order.index(step) + 1]}
    return step == order[-1]


def advance(turn: Turn) -> timedelta | None:
    if not go_on(turn, STEPS):
        return AT_ONCE
    with turn.context.store.write() as connection:
        installations.set_source(connection, turn.repository.id, synced_at=turn.state["started"])
        _ask_again(connection, turn)
    del turn.state["pass"]
    turn.state["finished"] = turn.context.now()
    return None


def _ask_again(connection: Connection, turn: Turn) -> None:
    """Give new tries to the questions that were never answered. Nothing else would ask them again."""
    now = turn.context.now()
    own = tasks.c.repository_id == turn.repository.id, tasks.c.kind.in_(["closer", "old-closer", "thread"])
    tasks.retry(
        connection, now, *own, tasks.c.is_set_aside, tasks.c.ran_at <= times.shifted(now, -_ASK_AGAIN)
    )


def want_all(context: Context) -> None:
    """Have every repository that is installed or enrolled reconciled, and missed deliveries sent again."""
    if not credentials.any_given(context):
        return
    now, has_app = context.now(), credentials.app_credentials(context) is not None
    with context.store.write() as connection:
        if has_app:
            tasks.add(connection, now, "app")
            tasks.add(connection, now, "redelivery")
        for source in installations.sources(connection):
            if source.installed or source.enrolled:
                tasks.add(connection, now, "sync", source.repository_id)
