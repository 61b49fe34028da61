"""Import what maintainers upload."""

from datetime import timedelta

from app.context import Context
from app.imports import upload_import, uploads
from app.worker.kinds import Periodic, Step


def _discard_abandoned(context: Context) -> None:
    with context.store.write() as connection:
        uploads.discard_abandoned(connection, context.clock() - timedelta(days=1))


BACKLOG = [Step(30, upload_import.import_some)]
SCHEDULE = [Periodic("discard-uploads", timedelta(days=1), _discard_abandoned)]
