"""Look for what is due to be posted, and put it into the outbox."""

import logging
from datetime import timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from app import times
from app.config import RepoConfig
from app.context import Context
from app.digest import send as digest_send
from app.digest import weeks
from app.slack import consent, news, outbox
from app.store import configs, register_stamps, stored_settings
from app.store.repositories import Repository
from app.times import Time

EVERY = timedelta(minutes=2)
SINCE = "slack_since"
"""For each kind of post, since when the repository has wanted it. What came before is no news."""

log = logging.getLogger(__name__)


def wanted(context: Context, connection: Connection, repository: Repository) -> list[outbox.Kind]:
    chosen = configs.load(connection, repository.id).slack
    kinds: dict[outbox.Kind, bool] = {
        "digest": chosen.digest,
        "daily": chosen.daily,
        "notice": chosen.notices,
    }
    return (
        [kind for kind in kinds if kinds[kind]] if consent.may_post(context, connection, repository) else []
    )


def queue_due(context: Context) -> None:
    for repository in context.repositories() if context.settings.slack_webhook_url else ():
        try:
            queue_if_due(context, repository)
        except Exception:
            # One repository must not cost the others their posts.
            log.exception("could not look for posts of %s", repository.name)


def _stamps_seen(_: Context) -> dict[int, str | None]:
    return {}


def queue_if_due(context: Context, repository: Repository) -> None:
    now = context.now()
    with context.store.read() as connection:
        config, stored = (
            configs.load(connection, repository.id),
            stored_settings.get(connection, SINCE, repository.id) or {},
        )
        since = {kind: stored.get(kind, now) for kind in wanted(context, connection, repository)}
    if since != stored:
        with context.store.write() as connection:
            stored_settings.put(connection, SINCE, since, repository.id)
    if not since or not digest_send.is_caught_up(context, repository):
        return
    due: dict[outbox.Kind, list[str]] = {}
    with context.store.read() as connection:
        week = weeks.last_due(now, config.digest)
        if "digest" in since and digest_send.is_time_for(context, week, since["digest"]):
            due["digest"] = [f"digest {week.name}"]
        if "daily" in since and (day := _day_due(now, config)):
            due["daily"] = [f"daily {day}"]
        due = {
            kind: keys
            for kind, keys in due.items()
            if not outbox.find(connection, repository.id, outbox.c.key.in_(keys))
        }
        # The register is costly to judge, and only a change to it brings news.
        stamp, seen = register_stamps.stamp(connection, repository.id), context.shared(_stamps_seen)
        if "notice" in since and seen.get(repository.id) != stamp:
            due["notice"] = _new_notices(connection, repository, since["notice"], now)
    if any(due.values()):
        with context.store.write() as connection:
            for kind, keys in due.items():
                outbox.add(connection, repository.id, kind, keys, now)
    seen[repository.id] = stamp


def forgo(connection: Connection, repository_id: int, until: Time) -> None:
    """Post nothing that was due by `until`: a copy of this store that is lost may have."""
    config = configs.load(connection, repository_id)
    outbox.add(
        connection, repository_id, "digest", [f"digest {weeks.last_due(until, config.digest).name}"], until
    )
    if day := _day_due(until, config):
        outbox.add(connection, repository_id, "daily", [f"daily {day}"], until)
    waiting = [row.key for row in outbox.find(connection, repository_id, outbox.c.status == "pending")]
    outbox.note(
        connection, repository_id, waiting, "unconfirmed", "a run whose store is lost may have posted it"
    )
    since = stored_settings.get(connection, SINCE, repository_id) or {}
    if since.get("notice", until) < until:
        stored_settings.put(connection, SINCE, since | {"notice": until}, repository_id)


def _day_due(now: Time, config: RepoConfig) -> str | None:
    local = times.to_datetime(now).astimezone(ZoneInfo(config.digest.timezone))
    return local.date().isoformat() if local.hour >= config.digest.hour else None


def _new_notices(connection: Connection, repository: Repository, since: Time, now: Time) -> list[str]:
    """Another job or a late upload can move the start of a breakage. It is a new one only after a pass."""
    posted = outbox.find(connection, repository.id, outbox.c.kind == "notice", outbox.c.created_at >= since)
    keys, last_at = (
        {row.key for row in posted},
        {row.key.rpartition(" ")[0]: row.created_at for row in reversed(posted)},
    )
    return [
        key
        for key, entry in news.notices(connection, repository.id, since, now).items()
        if key not in keys and news.is_anew(entry, last_at.get(key.rpartition(" ")[0]))
    ]
