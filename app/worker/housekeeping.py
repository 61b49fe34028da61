"""Keep the store tidy, and show that a worker is alive."""

from datetime import timedelta

from app.auth import credentials
from app.context import Context
from app.operations.health import RATE_LEFT, WORKER_SEEN
from app.operations.purge import purge
from app.store import stored_settings
from app.worker.kinds import Periodic


def show_life(context: Context) -> None:
    left = credentials.requests_left(context)
    with context.store.write() as connection:
        stored_settings.put(connection, WORKER_SEEN, context.now())
        stored_settings.put(connection, RATE_LEFT, (stored_settings.get(connection, RATE_LEFT) or {}) | left)


SCHEDULE = [
    Periodic("purge", timedelta(days=1), purge),
    Periodic("show life", timedelta(minutes=1), show_life, lease=timedelta(minutes=1)),
]
