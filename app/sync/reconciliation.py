"""Bring a repository up to date, a page a turn. The first pass is the backfill; later ones reconcile.

It only stores events, so nothing that it reads can lead to a write.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from app import tasks, times
from app.auth import credentials, installations
from app.context import Context
from app.events import Event, Trust
from app.github import errors
from app.github.client import PAGE_SIZE
from app.labels import label_names
from app.sources import exports
from app.sources.json_fields import explain
from app.sync import audits, closers, listings, workflow_runs
from app.sync.turns import Turn
from app.tasks import AT_ONCE
from app.text import one_line

log = logging.getLogger(__name__)


def _store(turn: Turn, items: Sequence[Any], read: Callable[..., Iterable[Event]]) -> None:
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
    _store(turn, items, partial(exports.read_thread, repo=turn.repo.name))


def _issues(turn: Turn, items: Sequence[Any]) -> None:
    _threads(turn, items)
    is_backfill = "finished" not in turn.state
    now = turn.context.now()
    yesterday = times.shifted(now, -timedelta(days=1))
    with turn.context.store.write() as connection:
        for issue in filter(closers.is_wanted, items):
            is_old = is_backfill or issue["closed_at"] < yesterday
            closers.want(connection, turn.repository.id, issue, now, old=is_old)
    if not is_backfill:
        audits.compare_counts(turn, items)


def _comments(turn: Turn, items: Sequence[Any]) -> None:
    _store(turn, items, exports.read_comment)


def _repository(turn: Turn) -> bool:
    turn.read_repository()
    return True


def _labels(turn: Turn) -> bool:
    path, etag = f"{turn.path}/labels", turn.state.get("labels")
    reply = turn.client.request("GET", path, params={"per_page": PAGE_SIZE}, etag=etag)
    if reply.status != 304:
        labels = list(turn.client.items(path)) if reply.next_url else reply.data
        with turn.context.store.write() as connection:
            label_names.save_existing(
                connection, turn.repository.id, (one_line(found["name"]) for found in labels)
            )
        turn.state["labels"] = reply.etag if len(labels) < PAGE_SIZE and not reply.next_url else None
    return True


STEPS: dict[str, Callable[[Turn], bool]] = {
    "repository": _repository,
    "labels": _labels,
    "issues": partial(listings.forward, name="issues", take=_issues, state="all"),
    # The list of issues has pull requests too, but without their base branches and merge commits.
    "pull requests": partial(listings.backward, name="pulls", take=_threads, state="all"),
    "comments": partial(listings.forward, name="issues/comments", take=_comments),
    "review comments": partial(listings.forward, name="pulls/comments", take=_comments),
    "open issues": audits.audit,
    "workflow runs": workflow_runs.discover,
}
"""Each does a page's worth, and returns whether it has finished."""


def advance(turn: Turn) -> timedelta | None:
    """Do the next page of the pass in hand, or start one."""
    state, context, names = turn.state, turn.context, list(STEPS)
    if state.get("pass", {}).get("step") not in STEPS:
        state |= {"pass": {"step": names[0]}, "started": context.now(), "left_out": {}}
    step = state["pass"]["step"]
    try:
        if not STEPS[step](turn):
            return AT_ONCE
    except (errors.Forbidden, errors.NotFound, errors.Gone, errors.Rejected) as error:
        # A repository may have its issues switched off, and a token may lack one permission.
        if step == names[0] or isinstance(error, errors.Unauthorized):
            raise
        turn.read_repository()
        state["left_out"][step] = str(error)
    if step != names[-1]:
        state["pass"] = {"step": names[names.index(step) + 1]}
        return AT_ONCE
    with context.store.write() as connection:
        installations.set_source(connection, turn.repository.id, synced_at=state["started"])
    del state["pass"]
    state["finished"] = context.now()
    return None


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
