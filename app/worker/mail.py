"""Mail in and mail out. Each source and each digest has its own time; these jobs look for what is due."""

from datetime import timedelta

from app.context import Context
from app.worker.kinds import Periodic


def _poll(context: Context) -> int:
    from app.imports import polling

    return polling.poll_due(context)


def _send_digests(context: Context) -> int:
    from app.digest import send as digest_send

    return digest_send.run(context)


SCHEDULE = [
    Periodic("poll-mail", timedelta(minutes=1), _poll),
    Periodic("send-digests", timedelta(minutes=1), _send_digests),
]
