"""Logs on standard error, as text or as one JSON object a line, with secrets blanked out."""

import json
import logging
import sys
from datetime import UTC, datetime
from types import TracebackType
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from app.redaction import MARK, redact
from app.settings import Settings

_SHORTEST_SECRET = 4

_stored_secrets: set[str] = set()


def hide(*secrets: str | None) -> None:
    """Keep secrets that the store holds, and the settings don't, out of this process's log."""
    _stored_secrets.update(filter(None, secrets))


class _Redacting(logging.Formatter):
    """Gives the bare message and its traceback."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        secrets = {value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)}
        self._secrets = secrets | {_password_in(secret) for secret in secrets}

    def format(self, record: logging.LogRecord) -> str:
        return self._hide(super().format(record))

    def _hide(self, text: str) -> str:
        for secret in sorted(self._secrets | _stored_secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, MARK)
        return redact(text)


class Formatter(_Redacting):
    """Formats a record as `settings` say."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._as_json = settings.log_format == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        entry["message"] = self._hide(record.getMessage())
        if record.exc_info:
            entry["traceback"] = self._hide(self.formatException(record.exc_info))
        if self._as_json:
            return json.dumps({**entry, "process": record.process})
        return "{time} {level} {logger}: {message}".format(**entry) + (
            "\n" + entry["traceback"] if record.exc_info else ""
        )


def _password_in(url: str) -> str:
    try:
        return unquote(urlsplit(url).password or "")
    except ValueError:
        return ""


def configure(settings: Settings) -> None:
    """Send our own messages, and libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("app").setLevel(logging.INFO)


def guard(settings: Settings) -> None:
    """Redact what a command prints without `configure`: warnings, and the error that ends it."""
    formatter = _Redacting(settings)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        record = logging.makeLogRecord({"exc_info": (kind, error, trace)})
        print(formatter.format(record).lstrip(), file=sys.stderr)

    sys.excepthook = report
    if logging.lastResort:
        logging.lastResort.setFormatter(formatter)
