"""Downloads a list's mail from Pony Mail, the software of lists.apache.org.

The archive silently drops mail when a reader stalls, so a download goes to a temporary file at full
speed and is read afterwards.
"""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import IO

import httpx

from app.imports.months import Month
from app.redaction import redact_url
from app.sources.limits import no_temporary_copy

MAX_BYTES = 4 * 2**30
"""The largest download. A month of the busiest lists is about a tenth of this."""
RETRY_SECONDS: tuple[float, ...] = (1, 4)

_ADDRESS = re.compile(r"[a-z0-9][a-z0-9._+-]{0,63}@[a-z0-9][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63}){1,8}")
_SETTING = "TRIAGEBOX_ARCHIVE_URL"


class ArchiveError(Exception):
    """The archive gave nothing usable, and would do no better for another month."""


class Interrupted(ArchiveError):
    """This one download failed. Another may succeed."""


@dataclass(frozen=True)
class Download:
    """An mbox, in a temporary file."""

    file: IO[bytes]
    size: int
    proven_whole: bool
    """False if the reply only ended with its connection, which is also how a cut one ends."""


def list_address(text: str) -> str:
    """A list's address in its one spelling. Raises ValueError."""
    address = text.strip().lower()
    if not _ADDRESS.fullmatch(address):
        raise ValueError(f"{text!r} is not a list's address such as issues@mxnet.apache.org")
    return address


def days(first: date, last: date) -> str:
    """The period from `first` to `last`, for `download`."""
    return f"dfr={first}|dto={last}"


@contextmanager
def download(archive_url: str, address: str, period: Month | str) -> Iterator[Download]:
    """A list's mail of one month, or of some `days`. Raises `ArchiveError`, after trying again."""
    name, _, domain = address.partition("@")
    # `d` includes a month's first and last second, which `date` leaves out.
    query = {"list": name, "domain": domain, "d": period}
    with ExitStack() as cleanup:
        for pause in (*RETRY_SECONDS, None):
            try:
                with ExitStack() as attempt:
                    found = _fetch(
                        archive_url.rstrip("/"), query, attempt.enter_context(tempfile.TemporaryFile())
                    )
                    cleanup.push(attempt.pop_all())
                break
            except OSError as error:
                raise ArchiveError(no_temporary_copy(error)) from None
            except Interrupted:
                if pause is None:
                    raise
                time.sleep(pause)
        yield found


def _fetch(archive_url: str, query: dict[str, str], file: IO[bytes]) -> Download:
    try:
        with httpx.stream(
            "GET",
            f"{archive_url}/api/mbox.lua",
            params=query,
            headers={"User-Agent": f"triagebox/{version('triagebox')}"},
            timeout=httpx.Timeout(120, connect=15),
        ) as response:
            _check_status(response)
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > MAX_BYTES:
                    raise ArchiveError(f"the download is larger than the limit of {MAX_BYTES // 2**30} GB")
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise ArchiveError(f"{_SETTING} must be a URL such as https://lists.apache.org") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise ArchiveError(f"cannot reach the archive ({error}). Check the network and {_SETTING}") from None
    except httpx.HTTPError as error:
        raise Interrupted(f"the download broke off ({error or type(error).__name__})") from None
    size = file.tell()
    _check_content(file, size)
    framed = "content-length" in response.headers or "transfer-encoding" in response.headers
    return Download(file, size, proven_whole=framed)


def _check_status(response: httpx.Response) -> None:
    answer = f"the archive answered {response.status_code} {response.reason_phrase}".strip()
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise ArchiveError(f"{answer}. Try again later")
    if response.is_server_error:
        raise Interrupted(answer)
    if response.has_redirect_location:
        raise ArchiveError(
            f"{answer}. If it has moved to {redact_url(response.headers['location'])[:200]}, set {_SETTING}"
        )
    if response.status_code != httpx.codes.OK:
        raise ArchiveError(f"{answer}. Check the list's address, and that {_SETTING} is a Pony Mail")


def _check_content(file: IO[bytes], size: int) -> None:
    file.seek(max(size - 1, 0))
    last = file.read()
    file.seek(0)
    head = file.read(1024).lstrip()
    file.seek(0)
    if head and not head.startswith(b"From "):
        raise ArchiveError(f"the archive answered with something other than mail. Check {_SETTING}")
    if last not in (b"", b"\n"):
        raise Interrupted("the download broke off in the middle of a line")
