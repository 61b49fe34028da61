"""Send a repository's waiting posts of one kind. Each is checked and worded at that moment."""

from datetime import timedelta
from urllib.parse import quote

from sqlalchemy import Connection

from app import tasks
from app.context import Context
from app.digest import building
from app.digest import send as digest_send
from app.flakes import queries as flakes
from app.slack import messages, news, outbox, schedule, webhook
from app.slack.messages import MAX_ROWS, Message
from app.store.repositories import Repository

POLICY = tasks.Policy(tries=12, first_pause=timedelta(minutes=1))
"""A post is tried for about six hours."""
_TOP = 5


def send(context: Context, task: tasks.Task) -> None:
    repository = tasks.repository_of(context, task)
    with context.store.read() as connection:
        waiting = outbox.find(
            connection, repository.id, outbox.c.kind == task.key, outbox.c.status == "pending"
        )
        keys = [row.key for row in waiting]
        message, told = _worded(context, connection, repository, task.key, keys) if keys else (None, [])
    # The repository may have turned private in the meantime.
    repository, url = tasks.repository_of(context, task), context.settings.slack_webhook_url
    with context.store.write() as connection:
        tasks.save(connection, task)
        is_wanted = task.key in schedule.wanted(context, connection, repository)
        why = "there was nothing to tell" if is_wanted else "posting was no longer allowed"
        outbox.note(connection, repository.id, keys, "skipped", why)
        if not (url and message and is_wanted):
            return
        # If this worker dies, no other may send it again.
        outbox.note(
            connection, repository.id, told, "unconfirmed", "Slack's answer is not known", context.now()
        )
    status: outbox.Status = "sent"
    problem: Exception | None = None
    try:
        webhook.post(url.get_secret_value(), message)
    except webhook.Uncertain as error:
        status, problem = "unconfirmed", error
    except webhook.NotPosted as error:
        is_over = error.final or (task.attempts >= POLICY.tries and not error.wait)
        status, problem = "failed" if is_over else "pending", error
    with context.store.write() as connection:
        sent_at = None if isinstance(problem, webhook.NotPosted) else context.now()
        outbox.note(connection, repository.id, told, status, str(problem) if problem else None, sent_at)
    if isinstance(problem, webhook.NotPosted):
        if problem.wait:
            raise tasks.Postponed(context.clock() + problem.wait, str(problem))
        raise tasks.Failed(str(problem), final=status == "failed")


def _worded(
    context: Context, connection: Connection, repository: Repository, kind: str, keys: list[str]
) -> tuple[Message | None, list[str]]:
    """The message, and the keys that it tells of. Of several weeks or days, only the latest is posted."""
    now, address = context.now(), context.public_address()
    site = address and f"{address}/repos/{quote(repository.name)}"
    if kind == "digest":
        week = building.week_of(connection, repository, max(keys).partition(" ")[2])
        page = site and f"{site}/digest/mail?whole=true&week={week.name}"
        digest = building.build(connection, repository, week, page, now)
        is_news = digest_send.is_worth_sending(connection, repository, digest)
        return messages.of_digest(digest) if is_news else None, [max(keys)]
    if kind == "daily":
        counts = news.top_flakes(connection, repository.id, now)
        entries, told = [entry for entry, _ in counts], [max(keys)]
    else:
        found = {
            key: entry
            for key, entry in news.notices(connection, repository.id, "", now).items()
            if key in keys
        }
        entries, told = list(found.values()), list(found)
    if not entries:
        return None, []
    groups = flakes.one_for_each_cause(connection, repository, entries, now, trusted_only=True)
    shown = groups[: _TOP if kind == "daily" else MAX_ROWS]
    tests = flakes.described(connection, repository, [entry for entry, _ in shown], now, trusted_only=True)
    more = len(entries) - sum(alike for _, alike in shown)
    if kind == "daily":
        times = {id(entry): count for entry, count in counts}
        top = [(test, alike, times[id(entry)]) for test, (entry, alike) in zip(tests, shown, strict=True)]
        return messages.of_top_flakes(repository.name, site, top, more), told
    broken = sum(entry.standing.status == "broken" for entry in entries)
    rows = [(test, alike) for test, (_, alike) in zip(tests, shown, strict=True)]
    return messages.of_notices(repository.name, site, rows, (broken, len(entries) - broken), more), told
