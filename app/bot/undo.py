"""Take back what the bot did. This works in shadow mode too: switching off must not leave a mess in place."""

from sqlalchemy import Connection, case, update

from app.bot import bot_comments, outbox
from app.bot.outbox import REVERSES, Action, Intent
from app.bot.write_rules import Refused
from app.context import Context
from app.pipeline import refresh
from app.store import repositories
from app.store.repositories import Repository
from app.store.tables.actions import actions
from app.store.tables.decisions import thread_labels
from app.threads import corrections, summaries
from app.threads.corrections import Correction
from app.times import Time


def undo(context: Context, repository: Repository, action_id: int, actor: str) -> int | None:
    """Undo one action for good. Returns the action that reverses it; None if it had not been sent.

    Raises `Refused`.
    """
    now = context.now()
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        found = outbox.find(connection, actions.c.id == action_id, actions.c.repository_id == repository.id)
        if not found:
            raise Refused(f"{repository.name} has no action {action_id}")
        [action] = found
        if not outbox.can_be_undone(action):
            state = "is itself an undoing" if action.cause == "undo" else f"is {action.status}"
            raise Refused(f"action {action_id} {state}, so there is nothing to undo")
        if action.thread_id:
            _keep_it_so(connection, action, action.thread_id, actor, now)
        reversal = reverse(connection, action, actor, now)
    if action.thread_id:
        refresh.refresh_threads(context, repository.id, [action.thread_id])
    return reversal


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
        said = Correction("label", action.subject, value, actor, now)
        corrections.record(connection, action.repository_id, thread_id, said)


def reverse(connection: Connection, action: Action, actor: str, now: Time) -> int | None:
    """Stop `action`, and queue its opposite if it may have reached GitHub."""
    was_sent = outbox.mark_undone(connection, action, actor)
    # An edit that is still waiting belongs to a comment that is already there.
    if not was_sent and action.kind != "comment":
        return None
    earlier = len(outbox.reversals(connection, action.repository_id, [action.id]))
    opposite = Intent(
        repository_id=action.repository_id,
        thread_id=action.thread_id,
        key=f"undo {action.id} {earlier}" if earlier else f"undo {action.id}",
        kind=REVERSES[action.kind],
        subject=action.subject,
        cause="undo",
        actor=actor,
        reason=f"{actor} undid action {action.id}",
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
