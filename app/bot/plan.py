"""Decide what live activity on a thread calls for. Imports, backfills and rebuilds never come here."""

from dataclasses import dataclass

from sqlalchemy import Connection

from app.bot import bot_comments, comment, outbox, trusted
from app.bot.bot_comments import BotComment
from app.bot.outbox import Intent
from app.bot.rules import comment_text
from app.bot.rules.facts import Facts
from app.bot.rules.markdown import listed
from app.bot.write_rules import Target
from app.context import Context
from app.labels import label_names
from app.lifecycle.people import same_person
from app.store import renames
from app.text import counted
from app.times import Time

_ON_ISSUES = ("related", "history", "timings")

Planned = tuple[Intent, str | None]
"""A write, and why it is only logged, if so."""


@dataclass(frozen=True, slots=True)
class Activity:
    """A person or another bot did something on a thread."""

    thread_id: int
    mark: str
    """The same for each copy of the delivery."""
    received_at: Time
    changed_text: bool = False
    """Text was edited or deleted, which the bot's comment must follow even on a closed thread."""
    may_comment: bool = True
    may_create: bool = True
    """False while it is not known whether a person has deleted a label that the repository lacks."""
    may_edit: bool = True
    """False if a comment that is there has taken this activity into account."""


def react(
    context: Context, activities: list[Activity], bot_login: str | None, at: Time | None = None
) -> None:
    """Queue the labels and comments that `activities` call for, or in shadow log them.

    A pass dates them `at` the activity, so that it sees a storm where there was one, and only there.
    """
    planned: list[Planned] = []
    with context.store.read() as connection:
        for activity in activities:
            target = Target.of(connection, activity.thread_id)
            if target and target.is_on_github and not same_person(target.summary["author"], bot_login):
                planned += _labels(connection, target, activity)
                planned += _comment(connection, target, activity, context.now())
    for intent, withheld in planned:
        with context.store.write() as connection:
            outbox.add(connection, intent, at or context.now(), withheld)


def _is_open_to_us(target: Target) -> bool:
    return target.summary["state"] == "open" and not target.is_ignored


def _began(target: Target, activity: Activity) -> Time:
    """A comment on an old thread does not make it new: the backlog is a maintainer's to have labelled."""
    return min(activity.received_at, str(target.summary["opened_at"] or ""))


def _labels(connection: Connection, target: Target, activity: Activity) -> list[Planned]:
    config = target.rules.config
    if not _is_open_to_us(target) or not getattr(config.writes, target.label_switch):
        return []
    labels = trusted.labels(connection, target)
    applied = {label: row for label, row in labels.items() if row["applied"] and row["source"] == "model"}
    if not applied:
        return []
    names = label_names.load(connection, target.repository.id, config)
    written = outbox.on_thread(connection, target.thread_id, "add-label", "remove-label")
    settled = {label for action in written for label in names.about(action.subject)}
    settled |= names.labels(*target.summary["tracker_labels"])
    withheld = target.rules.withheld(target.label_switch, _began(target, activity))
    planned: list[Planned] = []
    for label, row in applied.items():
        if not (activity.may_create or _exists(connection, target, label)):
            continue
        if label not in settled and not label_names.lost(connection, target.repository, label):
            reason = f"the model scored it {row['score']:.2f}, which reaches the cut-off"
            intent = target.intent("add-label", label, "activity", key=f"label {label}", reason=reason)
            planned.append((intent, withheld))
    return planned


def _exists(connection: Connection, target: Target, label: str) -> bool:
    name = label_names.name_to_write(connection, target.repository, label)
    return name.lower() in map(str.lower, renames.labels(connection, target.repository.id) or ())


def _comment(connection: Connection, target: Target, activity: Activity, now: Time) -> list[Planned]:
    posted = bot_comments.get(connection, target.thread_id)
    if not activity.may_comment or (posted.comment_id and not activity.may_edit):
        return []
    is_open_issue = _is_open_to_us(target) and target.summary["kind"] == "issue"
    addable = _addable(connection, target, activity, posted) if is_open_issue else {}
    may_edit = target.rules.may_edit(posted.sections, activity.received_at)
    follows = may_edit and (is_open_issue or activity.changed_text)
    if not addable and not follows:
        return []
    facts = comment.gather(connection, target, {*addable, *posted.sections}, posted.sha, now)
    fresh = [section for section in comment.told(facts) if section in addable]
    live, shadowed = [s for s in fresh if not addable[s]], [s for s in fresh if addable[s]]

    planned: list[Planned] = []
    if shadowed:
        planned.append((_intent(target, " ".join(shadowed), facts, shadowed), addable[shadowed[0]]))
        others = [name for name in comment.told(facts) if name not in shadowed]
        facts = Facts(**{name: getattr(facts, name) for name in others})
    # An explanation quotes phrases, which may be the ones that were just deleted.
    has_changed = comment_text.gist(facts) != posted.digest or (activity.changed_text and facts.explain)
    if (live or (follows and has_changed)) and not _is_waiting(connection, target, live):
        planned.append((_intent(target, activity.mark, facts, live), None))
    return planned


def _addable(
    connection: Connection, target: Target, activity: Activity, posted: BotComment
) -> dict[str, str | None]:
    """The sections that the comment lacks and that are switched on, each with why it is withheld, if so."""
    earlier = outbox.on_thread(connection, target.thread_id, "comment")
    logged = {name for action in earlier if action.status == "shadow" for name in action.subject.split()}
    return {
        section: target.rules.withheld(switch, _began(target, activity))
        for section in _ON_ISSUES
        if not posted.muted_by and section not in posted.sections | logged
        if (switch := comment_text.SWITCHES[section]) and getattr(target.rules.config.writes, switch)
    }


def _is_waiting(connection: Connection, target: Target, sections: list[str]) -> bool:
    """A comment is rendered when it is sent, so one that no worker has taken yet carries this news too."""
    return any(
        action.status == "pending" and not action.attempts and set(sections) <= set(action.subject.split())
        for action in outbox.on_thread(connection, target.thread_id, "comment")
    )


def _intent(target: Target, mark: str, facts: Facts, sections: list[str]) -> Intent:
    said = {
        "related": f"it resembles {listed([f'#{related.issue.number}' for related in facts.related])}",
        "history": f"there is a history for {counted(len(facts.history), 'test')}",
        "timings": f"it compares {counted(len(facts.timings), 'timing')}",
    }
    reason = listed([said[section] for section in sections]) or "what it said has changed"
    return target.intent("comment", " ".join(sections), "activity", key=f"comment {mark}", reason=reason)
