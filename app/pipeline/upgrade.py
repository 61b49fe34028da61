"""After an upgrade, have the stored labels, documents and candidates made again by the new release."""

import threading
from dataclasses import astuple

from sqlalchemy import update

from app.context import Context
from app.duplicates.rules import decision, documents, ranking
from app.labels.rules import model
from app.store import dirty, stored_settings
from app.store.database import advisory_lock
from app.store.tables import decisions

_MADE_WITH = "made-with"


def versions() -> dict[str, str]:
    """What this release reads threads with, and what it ranks them by."""
    return {
        "reading": f"{model.shipped().version} {documents.VERSION}",
        "ranking": repr((astuple(ranking.Weights()), ranking.RELATED, decision.CONFIDENT)),
    }


def notice(context: Context) -> int:
    """Mark what an earlier release made as out of date. Returns 1 if there was any, else 0.

    A process looks only once, so that workers of two releases do not undo each other's work for ever.
    """
    looked = context.shared(_looked)
    if looked.is_set():
        return 0
    current = versions()
    with context.store.write() as connection:
        advisory_lock(connection, _MADE_WITH)
        before = stored_settings.get(connection, _MADE_WITH) or current
        if before.get("reading") != current["reading"]:
            dirty.mark_where(connection)
        if before.get("ranking") != current["ranking"]:
            connection.execute(update(decisions.documents).values(ranked=False))
        stored_settings.put(connection, _MADE_WITH, current)
    looked.set()
    return int(before != current)


def _looked(_: Context) -> threading.Event:
    return threading.Event()
