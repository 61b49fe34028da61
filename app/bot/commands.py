"""Carry out `/triage` commands, once GitHub has said that their author may triage."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app import tasks
from app.auth import credentials
from app.bot import comment, corrections, outbox, typed
from app.bot.rules import command_syntax
from app.bot.rules.command_syntax import Command
from app.bot.write_rules import Refused, Target
from app.config import BUILT_IN
from app.context import Context
from app.events import Commented, Ref
from app.github import task_errors, writes
from app.labels import label_names
from app.labels.label_names import name_to_write
from app.pipeline import refresh
from app.store import repositories
from app.store.repositories import RepositoryIndex
from app.tasks import Task
from app.threads import summaries
from app.threads.corrections import Correction, subject_of
from app.threads.sight import Sight
from app.times import Time

_USAGE = "the commands are label X, unlabel X, duplicate #N, not-duplicate and explain"


def notice(
    context: Context, said: Commented, repository_id: int, thread_id: int, is_old: bool = False
) -> None:
    """Queue the commands of a person's comment, which counts once. Of an old one only the decisions stand."""
    if not command_syntax.parse(said.body) or said.comment_id is None or not said.actor:
        return
    with context.store.write() as connection:
        sight = Sight(connection, RepositoryIndex(connection).by_id[repository_id])
        found = command_syntax.parse(said.body, partial(_own_number, sight))
        names = label_names.load(connection, repository_id)
        # Only our own name of a label is kept, so that no stranger's words outlast their comment.
        known = [
            replace(command, label=names.own(name) or (name if name in BUILT_IN else names.ours(name)))
            if name
            else command
            for command in found
            if not (is_old and command.verb == "explain")
            for name in [(command.label or "").lower()]
        ]
        at, commands = said.at or context.now(), list(map(asdict, known))
        details: dict[str, Any] = {"actor": said.actor, "at": at, "commands": commands}
        own = "command", repository_id, said.comment_id
        tasks.add(connection, context.now(), *own, once=True, thread_id=thread_id, **details)


def any_in(comments: Iterable[Commented]) -> bool:
    return any(command_syntax.parse(said.body) for said in comments)


def _own_number(sight: Sight, text: str) -> int | None:
    """The number of the repository's thread that `text` names."""
    try:
        named = typed.original(sight, text)
    except Refused:
        return None
    return None if named.repo or named.tracker else named.number


def carry_out(context: Context, task: Task) -> None:
    """Deal with one comment's commands, and keep their `status` and a `note` in the task's state."""
    if "status" in task.state:
        return
    repository, actor, problems = tasks.repository_of(context, task), task.state["actor"], []
    access = credentials.client_for(context, repository)
    with task_errors.translated():
        if access is None:
            problems.append("there are no credentials with which to ask GitHub for the author's role")
        elif not writes.may_triage(access.client, access.path, actor):
            problems.append(f"{actor} does not have the triage role")
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        target, status = Target.of(connection, task.thread_id), "refused"
        if target is None:
            problems = problems or ["the thread is gone"]
        elif not problems:
            for command in (Command(**fields) for fields in task.state["commands"]):
                try:
                    _carry_out(connection, target, command, actor, task.state["at"], context.now())
                    status = "done"
                except Refused as error:
                    problems.append(str(error))
        tasks.save(connection, task, status=status, note="; ".join(problems) or None)
    if target:
        refresh.refresh_threads(context, repository.id, [target.thread_id])


def _carry_out(
    connection: Connection, target: Target, command: Command, actor: str, at: Time, now: Time
) -> None:
    if command.verb == "explain":
        reason = f"{actor} asked for an explanation"
        intent = corrections.request(target, "comment", "explain", actor, reason)
        outbox.add(connection, intent, min(at, now), target.rules.withheld(None, at))
        return
    sight = Sight(connection, target.repository)
    for kind, subject, value in _decisions(connection, target, command):
        corrections.record(sight, target, Correction(kind, subject, value, actor, at), now)


def _decisions(connection: Connection, target: Target, command: Command) -> list[tuple[str, str, bool]]:
    match command.verb:
        case "label" | "unlabel":
            if command.label is None:
                labels = target.rules.config.all_labels
                own = [name_to_write(connection, target.repository, label) for label in labels]
                raise Refused(f"the labels that Triagebox looks after are {', '.join(own)}")
            return [("label", command.label, command.verb == "label")]
        case "duplicate":
            if not summaries.numbered(connection, target.repository.id, command.number or 0):
                raise Refused(f"#{command.number} is not known in {target.repository.name}")
            return [("duplicate", f"#{command.number}", True)]
        case "not-duplicate":
            subjects = [f"#{command.number}"] if command.number else _claimed_originals(connection, target)
            if not subjects:
                raise Refused("it is not thought to be a duplicate")
            return [("duplicate", subject, False) for subject in subjects]
    raise Refused(_USAGE)


def _claimed_originals(connection: Connection, target: Target) -> list[str]:
    """What a bare `not-duplicate` denies: what people have claimed, and the bot's first guess."""
    decided = target.corrections(connection)
    claimed = {subject for (kind, subject), said in decided.items() if kind == "duplicate" and said.value}
    claimed |= {f"#{link['to_number']}" for link in comment.candidates(connection, target)[:1]}
    if (claim := target.summary["duplicate_claim"]) and claim["number"]:
        claimed.add(subject_of(Ref(**claim)))
    return sorted(claimed)
