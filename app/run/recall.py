"""Enter into the store the labels and comments that GitHub shows the bot to have written, and it lacks."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from app import times
from app.bot import bot_comments, ci_comments, outbox, throttle
from app.bot.bot_comments import BotComment
from app.bot.outbox import Kind
from app.bot.rules import comment_text, posted_text
from app.bot.write_rules import Target
from app.context import Context
from app.events import Commented, CommentRemoved, Event, Labeled, Trust
from app.labels import label_names
from app.lifecycle.people import same_person
from app.pipeline import refresh
from app.store import dirty, event_log, renames, repositories
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.core import events
from app.times import Time

REASON = "an earlier run wrote it"
_BATCH = 100


def is_own_comment(event: Event, login: str | None) -> bool:
    """Other workflows have the same login, and anyone can paste the marker."""
    if not (isinstance(event, Commented) and event.comment_kind == "comment" and event.trust == Trust.GITHUB):
        return False
    return bool(login) and event.actor == login and event.body.startswith(comment_text.MARKER)


def written_at(comment: Commented) -> Time:
    return comment.edited_at or comment.at or ""


def since(context: Context, repository: Repository, login: str, event_id: int) -> int:
    """Look at the bot's events after this one. Returns the id of the last event of all."""
    own = events.c.repository_id == repository.id, events.c.type.in_(["Commented", "Labeled"])
    by_bot = select(events.c.thread_id).where(*own, events.c.data["actor"].as_string() == login)
    with context.store.read() as connection:
        last = connection.scalar(select(func.max(events.c.id))) or 0
        thread_ids = sorted(set(connection.scalars(by_bot.where(events.c.id > event_id))))
    for chunk in chunks(thread_ids, _BATCH):
        refresh.refresh_or_set_aside(context, repository.id, chunk)
        with context.store.write() as connection:
            repositories.lock(connection, repository.id)
            for thread_id, stored in event_log.load(connection, repository, chunk).items():
                if target := Target.of(connection, thread_id):
                    _labels(connection, target, stored, login, context.now())
                    _comment(connection, target, stored, login)
    return last


def _enter(
    connection: Connection, target: Target, kind: Kind, subject: str, at: Time, reason: str, **result: object
) -> None:
    intent = target.intent(kind, subject, "activity", key=f"found {subject} {at}", reason=reason)
    # A storm is one of activity, however late that was caught up with.
    called_for = at if subject.startswith("ci @") else min(target.summary["opened_at"] or at, at)
    if outbox.add_done(connection, intent, called_for, at, result):
        throttle.book(connection, target.repository, times.to_datetime(at))


def _labels(connection: Connection, target: Target, stored: Sequence[Event], login: str, now: Time) -> None:
    names = label_names.load(connection, target.repository.id)
    logged = {
        action.subject
        for action in outbox.on_thread(connection, target.thread_id, "add-label")
        if action.uncertain
    }
    for event in stored:
        if isinstance(event, Labeled) and not event.removed and event.at and same_person(event.actor, login):
            for label in names.meant(event.label) - logged:
                _enter(connection, target, "add-label", label, event.at, REASON, name=event.label)
                renames.note_written(connection, target.repository.id, [event.label], now)
                dirty.mark(connection, [target.thread_id])


def _comment(connection: Connection, target: Target, stored: Sequence[Event], login: str) -> None:
    removed = {event.comment_id for event in stored if isinstance(event, CommentRemoved)}
    versions = [e for e in stored if isinstance(e, Commented) and is_own_comment(e, login)]
    found = max((each for each in versions if each.comment_id not in removed), key=written_at, default=None)
    if found is None:
        return
    texts, at = posted_text.sections(found.body), written_at(found)
    digest = comment_text.digest(
        comment_text.joined({n: text for n, text in texts.items() if n != "explain"})
    )
    known = bot_comments.get(connection, target.thread_id)
    is_same = (known.comment_id, known.digest, known.sections) == (found.comment_id, digest, frozenset(texts))
    written = outbox.on_thread(connection, target.thread_id, "comment")
    if is_same or any(action.uncertain and (action.finished_at or "") >= at for action in written):
        return
    sha = posted_text.commit(texts["ci"]) if "ci" in texts else None
    comment = BotComment(frozenset(texts), sha, found.comment_id, digest)
    bot_comments.posted(connection, target.repository.id, target.thread_id, comment)
    subject, reason = f"ci @{sha}" if sha else " ".join(texts), REASON
    if sha and posted_text.is_green(texts["ci"]):
        reason += f", and CI {ci_comments.GREEN}"
    _enter(connection, target, "comment", subject, at, reason, comment_id=found.comment_id)
