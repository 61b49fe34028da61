"""The command line on the shared clock, with a training and a sync that never end."""

import threading
from datetime import timedelta

from tests.survival import shared_clock

if __name__ == "__main__":
    shared_clock.install()
    from app.worker import kinds

    for queue, kind in (("long", "train"), ("reads", "reconcile")):
        kinds.QUEUES[queue][kind] = kinds.every(timedelta(days=1), lambda _: threading.Event().wait())
    shared_clock.run()
