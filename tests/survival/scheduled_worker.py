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


def schedule():
    from app.worker.kinds import Periodic

    with Path(f"looks-{os.getpid()}").open("a") as looks:
        print(times.now().date(), file=looks)
    return [Periodic("example", timedelta(days=1), note_run, lease=timedelta(hours=1))]


if __name__ == "__main__":
    shared_clock.install()
    from app.worker import worker

    worker.schedule = schedule
    shared_clock.run()
