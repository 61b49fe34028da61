"""The three credentials: a plain token, the App's JWT, and an installation's token."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from app import times
from app.github import errors
from app.github.client import Client
from app.github.limits import Allowance

_JWT_REUSE_SECONDS = 120
_RENEW_BEFORE = timedelta(minutes=5)


@dataclass(frozen=True)
class Token:
    """A personal access token, or a signed-in user's."""

    value: str = field(repr=False)

    def token(self) -> str:
        value = self.value.strip()
        if not (value.isascii() and value.isprintable()):
            raise errors.Unauthorized("the token has characters that no token has")
        return value

    def renew(self) -> bool:
        return False


class App:
    """A GitHub App. Keep it for the life of the process: it holds its installations' tokens."""

    def __init__(
        self,
        api_url: str,
        app_id: str,
        private_key: str,
        clock: Callable[[], datetime] = times.now,
        allowance: Allowance | None = None,
    ) -> None:
        self.client = Client(api_url, _Jwt(app_id, private_key), clock, allowance)
        """For the App's own endpoints, under `/app`."""
        self._clock, self._allowance = clock, allowance
        self._installations: dict[int, Client] = {}

    @property
    def installations(self) -> dict[int, Client]:
        """The clients made so far, by installation."""
        return dict(self._installations)

    def installation(self, installation_id: int) -> Client:
        """The client for one installation's repositories."""
        credential = _InstallationToken(self.client, installation_id, self._clock)
        return self._installations.setdefault(
            installation_id, Client(self.client.api_url, credential, self._clock, self._allowance)
        )


class _Jwt:
    def __init__(self, app_id: str, private_key: str) -> None:
        # A key that was pasted into one line of a `.env` has its line ends spelled out.
        self._app_id, self._key = app_id.strip(), private_key.replace("\\n", "\n")
        self._signed = "", 0.0

    def token(self) -> str:
        from github.Auth import AppAuth
        from jwt import PyJWTError

        if time.time() >= self._signed[1]:
            try:
                self._signed = AppAuth(self._app_id, self._key).token, time.time() + _JWT_REUSE_SECONDS
            except (PyJWTError, ValueError, TypeError, AttributeError, AssertionError):
                raise errors.Unauthorized("the App's private key is not an RSA key in PEM form") from None
        return self._signed[0]

    def renew(self) -> bool:
        return False


class _InstallationToken:
    def __init__(self, app: Client, installation_id: int, clock: Callable[[], datetime]) -> None:
        self._app, self._id, self._clock = app, installation_id, clock
        self._lock = threading.Lock()
        self._held: tuple[str, datetime] | None = None

    def token(self) -> str:
        with self._lock:
            if self._held is None or self._clock() >= self._held[1] - _RENEW_BEFORE:
                try:
                    made = self._app.post(f"/app/installations/{self._id}/access_tokens", {})
                except errors.NotFound:
                    # To the caller, a 404 would say that the issue it asked for is missing.
                    raise errors.Forbidden(f"installation {self._id} of the App was removed", 404) from None
                self._held = made["token"], times.to_datetime(made["expires_at"])
            return self._held[0]

    def renew(self) -> bool:
        with self._lock:
            self._held = None
        return True
