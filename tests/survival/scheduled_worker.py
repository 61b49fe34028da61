"""The command line on the shared clock, with a schedule that notes in files who ran and who looked."""

import os
import time
from datetime import timedelta
from pathlib import Path

from app import times
from tests.survival import shared_clock


def note_run(context):
    with Path("runs").open("a") as runs:
        print(context.clock().date(), file=runs)
    # Long enough for the other worker to find the job in hand.
    time.sleep(1.5)


if __name__ == "__main__":
    shared_clock.install()
    from app.worker import kinds

    def note_look(context):
        with Path(f"looks-{os.getpid()}").open("a") as looks:
            print(times.now().date(), file=looks)

    kinds.QUEUES["live"]["example"] = kinds.every(timedelta(days=1), note_run)
    kinds.QUEUES["live"]["look"] = kinds.Backlog(note_look, lambda _: 0)
    shared_clock.run()
