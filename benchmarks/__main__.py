"""Run every benchmark, each in a process of its own. Nothing else should run on the machine meanwhile.

Usage: python -m benchmarks [DATA]

Those that depend on the database run again on a PostgreSQL server that is started here, on loopback, with
its default settings.
"""

import os
import subprocess
import sys
import time

from benchmarks import databases
from tests import postgres

data = sys.argv[1] if sys.argv[1:] else "../shared/data"
ON_BOTH = [
    *([name, data] for name in ("importing", "shapes", "intake", "new_issue", "long_thread", "pages")),
    ["register"],
]
ON_SQLITE = [
    ["start"],
    ["scan"],
    *([name, data] for name in ("beside", "site", "analyze", "large_log", "labels", "duplicates")),
]


def run(database: str, url: str, benchmarks: list[list[str]]) -> None:
    print(f"# {database}\n", flush=True)
    for name, *arguments in benchmarks:
        command, start = [sys.executable, "-m", f"benchmarks.{name}", *arguments], time.perf_counter()
        subprocess.run(command, check=True, env={**os.environ, databases.VARIABLE: url})
        print(f"\n`{name}` took {time.perf_counter() - start:.0f} s.\n", flush=True)


if not postgres.programs():
    sys.exit("PostgreSQL is not installed; tests/install-system-packages installs it")
run("SQLite", "", [*ON_BOTH, *ON_SQLITE])
with postgres.Server(durable=True) as server:
    run("PostgreSQL", server.url, [*ON_BOTH, ["workers", data]])
