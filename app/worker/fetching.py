"""Read from GitHub: what deliveries call for at once, and the rest on a schedule."""

from datetime import timedelta
from functools import partial

from app.store import github_tasks
from app.sync import reconciliation, runner
from app.worker.kinds import Periodic, Step

BACKLOG = [
    Step(25, partial(runner.run_next, kinds=github_tasks.LIVE), remote=True),
    Step(90, partial(runner.run_next, kinds=github_tasks.BULK), remote=True),
]
SCHEDULE = [Periodic("reconcile", timedelta(minutes=15), reconciliation.want_all)]
