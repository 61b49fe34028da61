"""Take back what the bot did. This works in shadow mode too: switching off must not leave a mess in place."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, case, select, update

from app.bot import bot_comments, outbox
from app.bot.outbox import REVERSES, Action, Intent
from app.bot.write_rules import Refused
from app.context import Context
from app.pipeline import refresh
from app.store import repositories
from app.store.database import rows_in
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.decisions import thread_labels
from app.threads import corrections, summaries
from app.threads.corrections import Correction, Standing
from app.times import Time


class AlreadyUndone(Refused):
    """What is asked for has been asked for before."""


class Overtaken(Refused):
    """Undoing the action would reverse a later decision, or there is nothing left of it."""


def undo(context: Context, repository: Repository, action_id: int, actor: str) -> int | None:
    """Undo one action for good. Returns the action that reverses it; None if it had not been sent.

    Raises `Refused`.
    """
    now = context.now()
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        if (action := outbox.get(connection, repository.id, action_id)) is None:
            raise Refused(f"{repository.name} has no action {action_id}")
        if action.status == "undone":
            raise AlreadyUndone(
                f"action {action_id} has been taken back already, so there is nothing to undo"
            )
        if not outbox.can_be_undone(action):
            state = "is itself an undoing" if action.cause == "undo" else "left nothing on GitHub"
            raise Refused(f"action {action_id} {state}, so there is nothing to undo")
        if why := overtaken(connection, [action]).get(action.id):
            raise Overtaken(f"action {action_id} was not undone: {why}")
        if action.thread_id:
            _keep_it_so(connection, action, action.thread_id, actor, now)
        reversal = reverse(connection, action, actor, now)
    if action.thread_id:
        refresh.refresh_threads(context, repository.id, [action.thread_id])
    return reversal


def overtaken(connection: Connection, chosen: Iterable[Action]) -> dict[int, str]:
    """By id, why some of these actions are past undoing, for what has happened on their threads since."""
    undoable = [(each, each.thread_id) for each in chosen if each.thread_id and outbox.can_be_undone(each)]
    thread_ids = {thread_id for _, thread_id in undoable}
    on_thread = defaultdict(list)
    for row in rows_in(connection, select(actions).order_by(actions.c.id), actions.c.thread_id, thread_ids):
        on_thread[row.thread_id].append(outbox.of_row(row))
    decided = corrections.standing(connection, thread_ids)
    found = {
        action.id: _overtaken(
            action, [a for a in on_thread[thread_id] if a.id > action.id], decided[thread_id]
        )
        for action, thread_id in undoable
    }
    return {action_id: why for action_id, why in found.items() if why}


def _overtaken(action: Action, later: list[Action], decided: Standing) -> str | None:
    asked = [each for each in later if each.cause == "person" and each.status != "undone"]
    if action.kind == "comment":
        if action.status == "done" and any(map(outbox.has_deleted, later)):
            return "the comment has been deleted since"
        edits = [each for each in asked if each.kind == "comment" and each.status in ("pending", "done")]
        return f"{edits[-1].actor} has made a later decision about the comment" if edits else None
    decision = decided.get(("label", action.subject))
    if decision and any(each.kind != "comment" and each.subject == action.subject for each in asked):
        return (
            f"{decision.actor} has since said that it is{'' if decision.value else ' not'} {action.subject}"
        )
    return None


def _keep_it_so(connection: Connection, action: Action, thread_id: int, actor: str, now: Time) -> None:
    if action.kind == "comment":
        bot_comments.mute(connection, action.repository_id, thread_id, actor)
        for other in outbox.on_thread(connection, thread_id, "comment"):
            if other.status == "pending" and other.id != action.id:
                outbox.mark_undone(connection, other, actor)
    elif action.kind in ("add-label", "remove-label"):
        # Undoing a person's decision withdraws it. Undoing the bot's own says that the label was wrong,
        # unless a person has made it theirs since.
        value = None if action.cause == "person" else False
        rows = summaries.rows_of(connection, thread_labels, [thread_id])
        if value is False and any((r["name"], r["source"]) == (action.subject, "maintainer") for r in rows):
            return
        before = corrections.standing(connection, [thread_id])[thread_id].get(("label", action.subject))
        if (before.value if before else None) != value:
            said = Correction("label", action.subject, value, actor, now)
            corrections.record(connection, action.repository_id, thread_id, said)


def reverse(connection: Connection, action: Action, actor: str, now: Time) -> int | None:
    """Stop `action`, and queue its opposite if it may have reached GitHub."""
    was_sent = outbox.mark_undone(connection, action, actor)
    # An edit that is still waiting belongs to a comment that is already there.
    if not was_sent and action.kind != "comment":
        return None
    reason = f"{actor} asked to undo action {action.id}"
    if earlier := outbox.reversals(connection, action.repository_id, [action.id]):
        outbox.queue_again(connection, earlier[-1], actor=actor, reason=reason)
        return earlier[-1].id
    opposite = Intent(
        repository_id=action.repository_id,
        thread_id=action.thread_id,
        key=f"undo {action.id}",
        kind=REVERSES[action.kind],
        subject=action.subject,
        cause="undo",
        actor=actor,
        reason=reason,
        batch=action.batch,
    )
    return outbox.add(connection, opposite, now)


def settle(connection: Connection, reversal: Action, *, has_worked: bool) -> None:
    """After a try of `reversal`: the action that it was for counts as undone only if its effect is gone."""
    [ended] = outbox.find(connection, actions.c.id == reversal.id)
    original = update(actions).where(actions.c.id == outbox.reversed_by(reversal))
    if ended.status == "pending":
        return
    if has_worked:
        connection.execute(original.values(status="undone", undone_by=reversal.actor, note=None))
        return
    status = case((actions.c.result.is_(None), "failed"), else_="done")
    stands = {"status": status, "undone_by": None, "note": f"it could not be undone: {ended.note}"}
    # One that was never sent has been stopped, whatever became of the comment that it was to edit.
    connection.execute(original.where(actions.c.uncertain).values(stands))
