"""What a replay depends on, so that its report can tell when it is out of date."""

import hashlib

from sqlalchemy import Connection, Table, func, select

from app.duplicates import embedding
from app.labels import models
from app.labels.rules.model import shipped
from app.store import configs
from app.store.tables.core import events
from app.store.tables.decisions import corrections

_CHANGES = {
    "settings": "the settings have changed",
    "model": "the model has changed",
    "history": "more of the history has arrived",
    "decisions": "maintainers have made decisions",
}


def of(connection: Connection, repository_id: int) -> dict[str, str]:
    """A digest of each part."""

    def newest(table: Table) -> object:
        about_threads = table.c.repository_id == repository_id, table.c.thread_id.is_not(None)
        return connection.scalar(select(func.max(table.c.id)).where(*about_threads))

    config, choice = configs.load(connection, repository_id), models.choice(connection, repository_id)
    parts = {
        "settings": config.model_dump_json(
            include={"labels", "writes", "ignore", "tests"}, exclude_defaults=True
        ),
        "model": (shipped().version, choice.model_id, bool(choice.pinned_by), embedding.version(connection)),
        "history": newest(events),
        "decisions": newest(corrections),
    }
    return {name: hashlib.sha256(repr(part).encode()).hexdigest()[:16] for name, part in parts.items()}


def changes(connection: Connection, repository_id: int, then: dict[str, str] | None) -> list[str]:
    """What is different from `then`, in words."""
    if then is None:
        return ["Triagebox has been upgraded"]
    now = of(connection, repository_id)
    return [words for name, words in _CHANGES.items() if then.get(name) != now[name]]
