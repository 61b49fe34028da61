"""Do once in a test process what a real process does once.

A server opens one store, builds one application and reads one key. The tests do each thousands of times, and
the libraries remember nothing from one to the next. Nothing here changes a result, and commands that a test
starts as processes run without it.
"""

import copy
import gc
from functools import cache, wraps

import fastapi.dependencies.utils
import fastapi.routing
import jwt.algorithms
import pytest
import sqlalchemy
import typer.testing
from sqlalchemy.util import LRUCache

from app.store import database


class _Statements:
    """Compiled SQL for all engines. A key begins with the dialect, which each engine makes anew."""

    def __init__(self):
        self._compiled = LRUCache(5000)

    def get(self, key):
        return self._compiled.get((key[0].name, key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[key[0].name, key[1:]] = compiled


_STATEMENTS = _Statements()


def _create_engine(url, **options):
    engine = sqlalchemy.create_engine(url, execution_options={"compiled_cache": _STATEMENTS}, **options)
    if engine.name == "sqlite":
        # A commit need not wait for the disk. This event follows the one in which the store sets its pragmas.
        sqlalchemy.event.listen(engine, "checkout", _no_fsync)
    return engine


def _no_fsync(connection, record, _):
    if not record.info.get("no_fsync"):
        connection.execute("PRAGMA synchronous=OFF")
        record.info["no_fsync"] = True


def _remembered(function):
    """`functools.cache` for keyword arguments that may be lists."""
    results = {}

    @wraps(function)
    def remembering(**arguments):
        key = tuple(
            (name, tuple(each) if isinstance(each, list) else each) for name, each in arguments.items()
        )
        if key not in results:
            results[key] = function(**arguments)
        return results[key]

    return remembering


def _share_signatures(patch):
    """FastAPI reads each route's signature for each application, and with an override for each request."""
    read = _remembered(fastapi.dependencies.utils.get_dependant)

    def get_dependant(**arguments):
        # A route adds its router's dependencies to this list.
        own = copy.copy(read(**arguments))
        own.dependencies = list(own.dependencies)
        return own

    patch.setattr(fastapi.dependencies.utils, "get_dependant", get_dependant)
    patch.setattr(fastapi.routing, "get_dependant", get_dependant)
    patch.setattr(fastapi.routing, "create_model_field", _remembered(fastapi.routing.create_model_field))


def pytest_configure(config):
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setattr(database, "create_engine", _create_engine)
    _share_signatures(patch)
    # Checking that an RSA key is sound takes 50 ms.
    patch.setattr(jwt.algorithms, "load_pem_private_key", cache(jwt.algorithms.load_pem_private_key))
    patch.setattr(typer.testing, "_get_command", cache(typer.testing._get_command))
    # A full collection takes a second with all the libraries loaded.
    gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    gc.freeze()
