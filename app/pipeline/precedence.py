"""Long work in a worker steps aside for a fresh delivery: the two would share one interpreter."""

import time
from datetime import timedelta

from sqlalchemy import select

from app import times
from app.context import Context
from app.store.tables.operations import deliveries

_FRESH = timedelta(seconds=2)
_NAPS, _NAP_SECONDS = 15, 0.02


def give_way(context: Context) -> bool:
    """Pause briefly while a delivery is being worked off. If True, there was one: end the batch in hand."""
    naps = 0
    while naps < _NAPS and _is_delivery_waiting(context):
        time.sleep(_NAP_SECONDS)
        naps += 1
    return naps > 0


def _is_delivery_waiting(context: Context) -> bool:
    newest = select(deliveries.c.received_at).where(deliveries.c.status == "pending")
    with context.store.read() as connection:
        received_at = connection.scalar(newest.order_by(deliveries.c.id.desc()).limit(1))
    return received_at is not None and received_at >= times.from_datetime(context.clock() - _FRESH)
