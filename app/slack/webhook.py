"""One request to an incoming webhook. Its address is the credential, so no error repeats it."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import httpx

_SECONDS = 15
_USUAL_WAIT, _LONGEST_WAIT = 30, 3600


class NotPosted(Exception):
    """Slack does not have the message. If `final`, it would refuse it again."""

    def __init__(self, reason: str, *, final: bool = False, wait: timedelta | None = None) -> None:
        super().__init__(reason)
        self.final, self.wait = final, wait


class Uncertain(Exception):
    """Slack may have the message. It offers no way to find out."""


def post(url: str, message: Mapping[str, Any]) -> None:
    try:
        answer = httpx.post(url, json=message, timeout=_SECONDS)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL):
        raise NotPosted("Slack could not be reached") from None
    except httpx.HTTPError:
        raise Uncertain("Slack did not answer") from None
    status = answer.status_code
    if answer.is_success:
        return
    # Slack's errors are single words. A proxy's page may quote the address.
    word = answer.text.strip() if re.fullmatch(r"[a-z_]{1,60}", answer.text.strip()) else ""
    reason = f"Slack answered {status} {word}".strip()
    if status == 429:
        asked = answer.headers.get("retry-after", "")
        seconds = int(asked) if re.fullmatch(r"[0-9]{1,9}", asked) else _USUAL_WAIT
        raise NotPosted(reason, wait=timedelta(seconds=min(max(seconds, 1), _LONGEST_WAIT)))
    if status in (502, 504):
        raise Uncertain(reason)
    raise NotPosted(reason, final=status < 500)
