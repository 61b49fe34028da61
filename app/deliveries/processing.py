"""Work off stored webhook deliveries."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from app import tasks
from app.bot import webhooks as bot_webhooks
from app.bot.webhooks import Arrival
from app.context import Context
from app.deliveries import inbox
from app.deliveries.inbox import Claimed
from app.duplicates import embedding
from app.duplicates import update as duplicate_update
from app.pipeline import intake, refresh
from app.redaction import redact
from app.sources import webhooks
from app.sources.json_fields import explain
from app.sync import webhooks as sync_webhooks
from app.text import clean, shorten

BATCH = 100

log = logging.getLogger(__name__)


def waits(context: Context) -> bool:
    with context.store.read() as connection:
        return inbox.any_due(connection, context.clock())


def process(context: Context) -> int:
    """Process a batch of due deliveries. Returns how many were taken.

    Every step can be repeated, so a delivery whose worker died is simply taken again.
    """
    with context.store.write() as connection:
        claimed = inbox.claim(connection, context.clock(), BATCH)
    with tasks.renewing(
        context, inbox.LEASE, lambda connection: inbox.renew(connection, claimed, context.clock())
    ):
        _attempt(context, claimed)
    return len(claimed)


def _attempt(context: Context, group: Sequence[Claimed]) -> None:
    try:
        _process(context, group)
    except Exception as error:
        if len(group) > 1:
            for delivery in group:
                _attempt(context, [delivery])
        elif group:
            log.exception("delivery %s failed", group[0].guid)
            _fail(context, group[0], f"{type(error).__name__}: {error}", for_good=False)


def _fail(context: Context, delivery: Claimed, error: str, *, for_good: bool) -> None:
    with context.store.write() as connection:
        inbox.fail(connection, delivery, shorten(redact(clean(error)), 300), for_good=for_good)


def _read(context: Context, delivery: Claimed) -> Arrival | None:
    if delivery.attempts > inbox.MAX_ATTEMPTS:
        _fail(context, delivery, "a worker died each time that it took this delivery", for_good=True)
        return None
    try:
        payload = webhooks.decode(delivery.body)
        events = webhooks.read(delivery.name, payload, origin=f"delivery {delivery.guid}")
        return Arrival(delivery.id, delivery.name, delivery.received_at, payload, events)
    except ValueError as error:
        log.warning("delivery %s is unreadable: %s", delivery.guid, explain(error))
        _fail(context, delivery, explain(error), for_good=True)
        return None


def _process(context: Context, group: Sequence[Claimed]) -> None:
    read = [arrival for delivery in group if (arrival := _read(context, delivery))]
    if not read:
        return
    places = intake.take(context.store, [event for arrival in read for event in arrival.events]).places
    arrivals, index = [], 0
    for arrival in read:
        sync_webhooks.handle(context, arrival.name, arrival.payload, arrival.received_at)
        repository_id, thread_id = places[index] if arrival.events else (None, None)
        arrivals.append(replace(arrival, repository_id=repository_id, thread_id=thread_id))
        index += len(arrival.events)
    bring_up_to_date(context, places.values())
    bot_webhooks.respond(context, arrivals)
    with context.store.write() as connection:
        for arrival in arrivals:
            inbox.finish(connection, arrival.id, arrival.repository_id, arrival.thread_id)


def bring_up_to_date(context: Context, places: Iterable[tuple[int, int | None]]) -> None:
    touched: dict[int, set[int]] = defaultdict(set)
    for repository_id, thread_id in places:
        touched[repository_id].update([] if thread_id is None else [thread_id])
    for repository_id, thread_ids in touched.items():
        refresh.refresh_threads(context, repository_id, thread_ids)
        embedding.embed_some(context, only=thread_ids)
        # An issue that another worker changes meanwhile stays unranked, and the bot would miss its duplicate.
        if duplicate_update.rank(context, repository_id, thread_ids):
            duplicate_update.rank(context, repository_id, thread_ids)
