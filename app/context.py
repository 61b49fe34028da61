"""What every stage works with: the settings, the store and the clock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import URL

from app import logs, times
from app.settings import Settings
from app.store import schema, stored_settings
from app.store.database import Store, database_url
from app.store.repositories import Repository, RepositoryIndex

T = TypeVar("T")

PUBLIC_ADDRESS = "public-address"
"""The stored setting that holds the address given at /setup."""


def store_url(settings: Settings) -> URL:
    """Raises `StoreError`."""
    configured = settings.database_url.get_secret_value() if settings.database_url else None
    return database_url(configured, settings.data_dir)


@dataclass
class Context:
    """One process's hold on a store."""

    settings: Settings
    store: Store
    clock: Callable[[], datetime] = times.now
    _caches: dict[Callable[["Context"], Any], Any] = field(default_factory=dict, repr=False)

    @classmethod
    def open(
        cls, settings: Settings, clock: Callable[[], datetime] = times.now, *, create: bool = True
    ) -> "Context":
        """Open the store that `settings` name, migrating it if need be. Raises `StoreError`."""
        return cls(settings, schema.open_store(store_url(settings), create=create), clock)

    def now(self) -> times.Time:
        return times.from_datetime(self.clock())

    def repositories(self) -> list[Repository]:
        with self.store.read() as connection:
            return list(RepositoryIndex(connection).by_id.values())

    def shared(self, make: Callable[["Context"], T]) -> T:
        """The one `make(self)` of this process, for what is costly to build and safe to lose."""
        if make not in self._caches:
            self._caches.setdefault(make, make(self))
        made: T = self._caches[make]
        return made

    def public_address(self) -> str | None:
        """Where people and GitHub reach the server: the setting, else what was given at /setup."""
        if self.settings.base_url:
            return self.settings.base_url
        with self.store.read() as connection:
            given: str | None = stored_settings.get(connection, PUBLIC_ADDRESS)
        return given

    def api_token(self) -> str:
        """The token that opens the API and the dashboard. Never cache it: a restore replaces it."""
        configured = self.settings.api_token
        if configured:
            return configured.get_secret_value()
        logs.hide(generated := stored_settings.generated_secret(self.store, "api_token"))
        return generated
