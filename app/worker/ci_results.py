"""The daily roll-up of CI results."""

from datetime import timedelta

from app.flakes import ci_results
from app.worker.kinds import Periodic

SCHEDULE = [Periodic("roll-up", timedelta(days=1), ci_results.roll_up, lease=timedelta(hours=1))]
