"""The store that a benchmark works on: an SQLite file, or a database on a PostgreSQL server.

`python -m benchmarks` starts that server. To run one benchmark on a server of your own, set
BENCHMARK_POSTGRESQL to its URL; the databases that are made there are left behind.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg

from app import settings
from app.context import Context

VARIABLE = "BENCHMARK_POSTGRESQL"
SERVER = os.environ.get(VARIABLE)


def url(folder: Path) -> str:
    """Each folder has a store of its own."""
    if not SERVER:
        return f"sqlite:///{folder}/triagebox.db"
    name = "benchmark_" + hashlib.sha256(bytes(folder)).hexdigest()[:16]
    with psycopg.connect(SERVER, autocommit=True) as admin, suppress(psycopg.errors.DuplicateDatabase):
        admin.execute(f"CREATE DATABASE {name}")
    return f"{SERVER.rpartition('/')[0]}/{name}"


def context(folder: Path, **others: Any) -> Context:
    return Context.open(settings.load(data_dir=folder, database_url=url(folder), **others))


def settle(context: Context) -> None:
    """Gather the statistics that PostgreSQL would have within a minute of a bulk load."""
    if not context.store.is_sqlite:
        with context.store.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")
