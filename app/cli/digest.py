"""`triagebox digest`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, fail, failing_on, print_json, warn

if TYPE_CHECKING:
    from app.context import Context
    from app.digest.content import Digest
    from app.digest.weeks import Week
    from app.store.repositories import Repository


def digest(
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="The repository; by default each in turn.")
    ] = None,
    week: Annotated[
        str | None, typer.Option(metavar="2021-W12", help="An ISO week; by default the last that has ended.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE.eml", help="Write the mail; to a .md, .html or .txt, that form."),
    ] = None,
    send: Annotated[
        bool, typer.Option("--send", help="Mail it to the recipients who have not had it.")
    ] = False,
    to: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --send: mail one copy here instead.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="Only owner:NAME, path:GLOB or component:NAME. May be repeated."),
    ] = None,
    confirm_recipients: Annotated[
        bool,
        typer.Option("--confirm-recipients", help="Let a private repository's digest go to its recipients."),
    ] = False,
    unsubscribe: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Stop mailing a person who has asked for that.")
    ] = None,
    revoke_links: Annotated[
        bool, typer.Option("--revoke-links", help="End the links to whole weeks in all digests so far.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Show, write or send a week's digest of broken and flaky tests.

    A past week is rebuilt from what had happened by its end. It can differ from what was sent, since later
    imports, corrections and deletions show. With --send, the exit status is 1 if a recipient was not
    reached or is held. A copy sent with --to is not recorded, and has no link to unsubscribe.

    --json has every row of `broken`, `broken_on_release`, `was_broken`, `new`, `returned`, `worst`,
    `fixed`, `untracked`, `disabled`, `ready_to_close`, `slower_tests`, `slowdowns`, `build_failures` and
    `closed_unfixed`. `certain` is false for those under "perhaps" and "probably".
    """
    from app.config import parts
    from app.digest import building, rendering, subscriptions, week_links
    from app.threads import queries as threads

    if to is not None and not send:
        fail("--to goes with --send")
    if only and send and to is None:
        fail("--only goes with --send only beside --to: each recipient has parts of their own")
    with failing_on(ValueError, "--only: "):
        wanted = list(map(parts.parse, only or ()))
    changes = {
        "--confirm-recipients": confirm_recipients,
        "--unsubscribe": unsubscribe,
        "--revoke-links": revoke_links,
    }
    if (change := next((flag for flag, given in changes.items() if given), None)) and not repo:
        fail(f"{change} needs --repo")
    with session.caught_up("refuse" if send else "exit 1") as context:
        with context.store.read() as connection:
            known = [repository for repository, _ in threads.repositories(connection)]
        chosen = [session.find_repository(context, repo)] if repo else known
        if not chosen:
            fail("the store has no repository yet. Start with `triagebox import`")
        if output and len(chosen) > 1:
            fail(f"--output needs --repo, one of: {', '.join(found.name for found in chosen[:20])}")
        if confirm_recipients:
            _confirm(context, chosen[0])
        if unsubscribe:
            if not subscriptions.leave(context, chosen[0], unsubscribe):
                fail(f"--unsubscribe: {unsubscribe!r} is not among the `people` of this digest")
            warn(f"The digest of {chosen[0].name} no longer goes to {unsubscribe}.")
        if revoke_links:
            week_links.revoke(context, chosen[0])
            warn(f"The links to whole weeks in earlier digests of {chosen[0].name} no longer work.")
        if change and not (output or send or json):
            return
        made = []
        for repository in chosen:
            with failing_on(ValueError, "--week: "):
                preview = building.preview(
                    context, repository, week, partial(_link, context, repository), wanted
                )
            if not week and (active := preview.last_active_week) and active < preview.digest.week.name:
                warn(f"{repository.name} was last active in {active}. To see that week: --week {active}")
            made.append((repository, preview.digest))
        for index, (_, found) in enumerate(made):
            if output:
                _write(context, found, output)
            if json:
                print_json(found.as_json())
            elif not (output or send):
                print("\n" * bool(index) + rendering.text(found), end="")
        if send and not (_send_copies(context, made, to) if to is not None else _send(context, made)):
            raise typer.Exit(UNREADABLE)


def _link(context: "Context", repository: "Repository", week: "Week") -> str | None:
    from app.digest import week_links

    return week_links.link(context, repository, week.name, week_links.COPY)


def _confirm(context: "Context", repository: "Repository") -> None:
    from app.digest import subscriptions

    with context.store.read() as connection:
        hold = subscriptions.hold(connection, repository)
    if hold is None:
        warn(f"{repository.name}: no recipient waits to be confirmed.")
        return
    subscriptions.confirm(context, repository, hold.addresses, session.ACTOR)
    warn(f"Confirmed: the digest of the private {repository.name} goes to {', '.join(hold.addresses)}.")


def _write(context: "Context", found: "Digest", path: Path) -> None:
    from app.digest import message, rendering, smtp

    forms: dict[str, Callable[[Digest], str]]
    forms = {".html": rendering.html, ".txt": rendering.text, ".md": rendering.markdown}
    part = forms.get(path.suffix.lower())
    try:
        sender = message.sender(context.settings.mail_from or "triagebox@localhost")
        path.write_bytes(
            part(found).encode() if part else message.compose(found, sender, None, context.clock()).as_bytes()
        )
    except smtp.ServerError as error:
        fail(str(error))
    except OSError as error:
        fail(f"cannot write {path}: {error.strerror}")
    warn(f"Wrote {path}.")


def _send(context: "Context", made: list[tuple["Repository", "Digest"]]) -> bool:
    """Send to each repository's recipients, and say how that went. Returns whether all have their mail."""
    from app.digest import queries as digests
    from app.digest import send as digest_send
    from app.digest import smtp, subscriptions

    with failing_on(smtp.ServerError):
        digest_send.account(context.settings)
    with context.store.read() as connection:
        wanted = [pair for pair in made if subscriptions.recipients(connection, pair[0].id)]
        left = {
            each for repository, _ in made for each in subscriptions.unsubscribed(connection, repository.id)
        }
    if not wanted and left:
        fail(f"no one gets this digest: all have unsubscribed ({', '.join(sorted(left))})")
    if not wanted:
        fail("no one gets this digest. Name `people` or `lists` under `digest` in the settings, or use --to")
    if any(found.week.until > context.now() for _, found in wanted):
        fail("that week has not ended. To mail it as it stands, use --to")
    queued = {
        repository.id: digest_send.queue(context, repository, found, by_hand=True)
        for repository, found in wanted
    }
    with context.store.read() as connection:
        # Mails that an earlier hold left in the queue go out now too.
        for repository, found in wanted:
            mails = digests.mails(connection, repository.id, found.week.name)
            queued[repository.id] += [mail.address for mail in mails if mail.status == "pending"]
    digest_send.deliver(context)
    all_sent = True
    for repository, found in wanted:
        title = f"{found.repo} {found.week.name}"
        with context.store.read() as connection:
            mails = digests.mails(connection, repository.id, found.week.name)
            hold = subscriptions.hold(connection, repository)
        if hold and any(mail.status == "held" for mail in mails):
            warn(f"{title}: {hold.reason} {hold.remedy}")
            all_sent = False
        elif not queued[repository.id]:
            why = "it was a quiet week" if found.quiet and not mails else "everyone has had it"
            warn(f"{title}: nothing to send; {why}.")
        for mail in mails:
            if mail.address in queued[repository.id]:
                warn(f"{title} to {mail.address}: {mail.status}" + (f" ({mail.error})" if mail.error else ""))
                all_sent &= mail.status == "sent"
    return all_sent


def _send_copies(context: "Context", made: list[tuple["Repository", "Digest"]], to: str) -> bool:
    from pydantic import TypeAdapter, ValidationError

    from app.config import Address
    from app.digest import send as digest_send
    from app.digest import smtp

    try:
        to = TypeAdapter(Address).validate_python(to)
    except ValidationError:
        fail(f"--to: {to!r} is not a mail address")
    with failing_on(smtp.ServerError):
        digest_send.account(context.settings)
    for repository, found in made:
        title = f"{found.repo} {found.week.name}"
        with context.store.read() as connection:
            is_wanted = digest_send.is_worth_sending(connection, repository, found)
        if not is_wanted:
            warn(f"{title}: nothing to send; it was a quiet week.")
            continue
        try:
            digest_send.send_copy(context, found, to)
        except (smtp.Refused, smtp.Uncertain, smtp.ServerError) as error:
            warn(f"{title} to {to}: failed ({error})")
            return False
        warn(f"{title} to {to}: sent")
    return True
