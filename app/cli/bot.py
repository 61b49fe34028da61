"""`triagebox actions`, `undo`, `brake` and `label-backlog`: watch and steer the bot."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, failing_on, say, warn
from app.cli.session import RepoArgument
from app.roles import Actor
from app.text import shorten

if TYPE_CHECKING:
    from app.context import Context
    from app.store.repositories import Repository

Status = Literal["shadow", "pending", "done", "skipped", "failed", "undone"]


@contextmanager
def _opened(name: str, *, caught_up: bool = False) -> Iterator[tuple["Context", "Repository"]]:
    from app.bot.write_rules import Refused

    with session.caught_up("note") if caught_up else session.opened() as context, failing_on(Refused):
        yield context, session.find_repository(context, name)


def _user() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "the operator"


def operator() -> Actor:
    return Actor(_user(), is_operator=True)


def actions(
    repo: RepoArgument,
    status: Annotated[Status | None, typer.Option(help="Only actions with this status.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many of the latest.")] = 30,
    retry: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, metavar="ID", help="Queue a failed action again.")
    ] = None,
    commands: Annotated[bool, typer.Option("--commands", help="List /triage commands instead.")] = False,
    json: JsonFlag = False,
) -> None:
    """List what the bot did, will do or would have done, each with its reason.

    `shadow` would have been done, and its note says what held it back. `pending` waits for a worker, the
    budget, the brake or another try. `skipped` was no longer called for when its turn came. `failed` was
    refused by GitHub, or never got through; it is not sent again without --retry.

    In JSON, `state` is the status, or else `withheld` (not for shadow mode, but for a switch or the App's
    access), `undoing` (GitHub has not been changed yet) or `not-undone`.
    """
    from app.bot import action_log, outbox
    from app.bot import queries as bot
    from app.views import wording

    with _opened(repo) as (context, repository):
        if retry:
            with context.store.write() as connection:
                is_queued = outbox.retry(connection, repository.id, retry)
            if not is_queued:
                fail(f"{repository.name} has no failed action {retry}")
        with context.store.read() as connection:
            heard = bot.commands(connection, repository, limit) if commands else []
            entries = [] if commands else action_log.log(connection, repository, status=status, limit=limit)
    for said in reversed(heard):
        where = f"{wording.when(said['at'])}  #{said['number']:<6} {said['actor']}"
        note = f" ({said['note']})" if said["note"] else ""
        say(json, said, f"{where}: {', '.join(said['commands'])}: {said['status']}{note}")
    for entry in reversed(entries):
        thread = f"#{entry['number']}" if entry["number"] else ""
        note = f" ({entry['note']})" if entry["note"] else ""
        where = f"{entry['id']:>5}  {wording.when(entry['at'])}  {thread:<7}"
        say(json, entry, f"{where} {entry['what']}: {entry['reason']}{note}")
    if not entries and not heard:
        warn(
            f"No action is {status}."
            if status and not commands
            else "Nothing yet. The bot acts, or in shadow mode says that it would, on new activity."
        )


def undo(
    repo: RepoArgument,
    action: Annotated[int, typer.Argument(min=1, max=2**63 - 1, help="An id from `triagebox actions`.")],
    json: JsonFlag = False,
) -> None:
    """Take back one of the bot's actions. It will not do that again.

    A label is taken off, which counts as a correction. A comment is deleted, and the bot stays quiet on
    that thread. An issue is closed as not planned. If someone has since decided about the same label or
    comment, undo that instead.
    """
    from app.bot import queries as bot
    from app.bot import undo as bot_undo

    with _opened(repo) as (context, repository):
        reversal = bot_undo.undo(context, repository, action, _user())
        with context.store.read() as connection:
            why_not = bot.status(context, connection, repository)["why_not"]
    done = f"A worker will try to reverse it, as action {reversal}." if reversal else "It will not be sent."
    if reversal and why_not:
        warn(f"It may not get through for now: {why_not}.")
    say(json, {"undone": action, "reversal": reversal}, done)


def brake(
    repo: RepoArgument,
    pull: Annotated[bool, typer.Option("--pull", help="Stop the bot now.")] = False,
    release: Annotated[
        Literal["send", "drop"] | None, typer.Option(help="Let it go on, and send or drop what was held.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show the bot's write budget and its storm brake; pull the brake, or release it.

    It also says whether the bot writes to GitHub now. In JSON, `why_not` is what stands in the way.
    """
    from app.bot import brakes
    from app.bot import queries as bot

    if pull and release:
        fail("give either --pull or --release")
    with _opened(repo) as (context, repository), context.store.write() as connection:
        if pull:
            brakes.pull(connection, repository.id, f"pulled by {_user()}", context.now())
        elif release:
            brakes.release(connection, repository.id, operator(), context.now(), send_held=release == "send")
        shown = bot.status(context, connection, repository)
    lines = [
        ": ".join(filter(None, (shown["summary"], shown["why_not"]))),
        f"Writes in the last hour: {shown['writes_last_hour']} of {shown['writes_per_hour']}",
        f"Waiting: {shown['pending']}, failed: {shown['failed']}",
        "Brake: on since {at}, holding {held}: {reason}".format(**shown["brake"])
        if shown["brake"]
        else "Brake: off",
    ]
    say(json, shown, "\n".join(lines))


def label_backlog(
    repo: RepoArgument,
    limit: Annotated[int, typer.Option(help="At most this many labels, the surest first; up to 500.")] = 50,
    label: Annotated[str | None, typer.Option(help="Only this label.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Queue the labels that are listed.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="BATCH", help="Take a batch's labels off again.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Preview labels for the open issues from before the bot went live; apply them, or undo that.

    --apply needs live mode with `writes.issue_labels`, and never comments. Undoing a batch teaches the
    model nothing, and leaves the labels that a maintainer has confirmed since.
    """
    from app.bot import backlog_labels

    if apply and undo:
        fail("give either --apply or --undo")
    with _opened(repo, caught_up=True) as (context, repository):
        if undo:
            count = backlog_labels.undo(context, repository, undo, operator())
            say(
                json,
                {"batch": undo, "undone": count},
                f"Stopped {count:,}. A worker will try to take off those that were sent.",
            )
            return
        with context.store.read() as connection:
            preview = backlog_labels.preview(connection, repository, limit, label)
        batch = None
        if apply and preview.items:
            chosen = [(item.number, item.label) for item in preview.items]
            batch, _ = backlog_labels.apply(context, repository, chosen, operator())
    lines = [f"#{i.number:<7} {i.score:.2f}  {i.name:<15} {shorten(i.title, 80)}" for i in preview.items]
    if batch:
        ending = f"Queued. To undo: triagebox label-backlog {repository.name} --undo {batch}"
    elif preview.withheld:
        ending = f"Nothing can be written: {preview.withheld}."
    else:
        ending = "Nothing was written; --apply does that." if lines else "Nothing to do."
    lines.append(f"{len(preview.items):,} of {preview.total:,} missing labels. {ending}")
    say(json, asdict(preview) | {"batch": batch}, "\n".join(lines))
