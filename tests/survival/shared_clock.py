"""A clock that several processes share, and the command line on that clock.

    python -m tests.survival.shared_clock FILE worker

It runs in real time and can be put forward, so that no test has to sit out a dead worker's lease.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from app import times


class SharedClock:
    """The real time, plus the seconds in a file."""

    def __init__(self, path):
        self.path = path
        if not path.exists():
            path.write_text("0")

    def __call__(self):
        return datetime.now(UTC) + timedelta(seconds=float(self.path.read_text()))

    def advance(self, **span):
        if seconds := timedelta(**span).total_seconds():
            draft = self.path.with_suffix(".new")
            draft.write_text(str(float(self.path.read_text()) + seconds))
            draft.replace(self.path)


def install():
    """Replace the default clock. This must come before the pipeline is imported."""
    times.now = SharedClock(Path(sys.argv.pop(1)))


def run():
    from app.cli.main import main
    from app.worker.supervisor import stop_when_stdin_closes

    # Even a test run that is itself killed leaves nothing behind.
    stop_when_stdin_closes()
    main()


if __name__ == "__main__":
    install()
    run()
