"""Build a common starting point once in a process, and give later tests a copy of it."""

import copy
import sqlite3
from contextlib import closing

_OF_THE_SERVER = ("_http", "lock", "clock", "hooks", "shapes")
_scenes = {}


def built_once(build, github, box):
    """`build(github, box)` for a new fake and a new store, or the fake, store and result as it left them.

    After a copy, Triagebox is as if restarted. On PostgreSQL, or if the test has begun, it always builds.
    """
    if not box.store.is_sqlite or github.repositories or github.exchanges or github.has_faults():
        return build(github, box)
    settings = box.context.settings.model_dump(exclude={"database_url", "data_dir", "smtp_url"})
    key = build, repr(settings), github.clock.now, github.pace, repr((github.permissions, github.events))
    shared = {id(each): each for each in (github, github.clock)}
    with closing(sqlite3.connect(box.store.url.database)) as store:
        if key not in _scenes:
            result, saved = build(github, box), sqlite3.connect(":memory:")
            store.backup(saved)
            state = {name: value for name, value in vars(github).items() if name not in _OF_THE_SERVER}
            scene = copy.deepcopy((state, github.hooks.attempts, result), shared)
            _scenes[key] = saved, scene, github, github.clock.now
            return result
        saved, scene, first, github.clock.now = _scenes[key]
        saved.backup(store)
    state, github.hooks.attempts, result = copy.deepcopy(
        scene, {id(first): github, id(first.clock): github.clock}
    )
    vars(github).update(state)
    return result
