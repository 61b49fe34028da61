"""What one pass leaves for the next about a repository. It is lost or rolled back with the store."""

from dataclasses import asdict, dataclass, field

from app.config import Switch
from app.context import Context
from app.store import configs, stored_settings
from app.times import Time

_STORED = "passes"


@dataclass
class Memory:
    began: Time
    """When the first pass used this store."""
    live_since: dict[Switch, Time]
    """As `going_live` last found it."""
    config_read_at: Time = ""
    file_commit: str = ""
    """The last commit to the configuration file, as of `live_since`."""
    installed_at: Time | None = None
    """When the workflow was added."""
    runs: list[int] = field(default_factory=list)
    """The workflow's runs that this store accounts for."""
    sent_until: Time | None = None
    """A store that is lost may have sent what was due by then. Cleared once this one has forgone that."""
    dealt_until: Time = ""
    """A run whose store is lost has dealt with what happened before."""
    reacted_until: Time = ""
    recalled_until: int = 0
    """The id of the last event that `recall` has seen."""


def load(context: Context, repository_id: int) -> Memory:
    with context.store.read() as connection:
        stored = stored_settings.get(connection, _STORED, repository_id)
        return (
            Memory(**stored)
            if stored
            else Memory(context.now(), configs.live_since(connection, repository_id))
        )


def save(context: Context, repository_id: int, memory: Memory) -> None:
    with context.store.write() as connection:
        stored_settings.put(connection, _STORED, asdict(memory), repository_id)
