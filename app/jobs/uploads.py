"""Import what maintainers upload."""

from datetime import timedelta

from app.context import Context
from app.jobs.kinds import Periodic, Step
from app.pipeline.imports import uploading
from app.store import uploads


def _discard_abandoned(context: Context) -> None:
    with context.store.write() as connection:
        uploads.discard_abandoned(connection, context.clock() - timedelta(days=1))


BACKLOG = [Step(30, uploading.import_some)]
SCHEDULE = [Periodic("discard-uploads", timedelta(days=1), _discard_abandoned)]
