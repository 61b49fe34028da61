"""Translate between our labels and a repository's own names for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, select

from app.config import RepoConfig
from app.labels.rules import mapping
from app.roles import Actor, Role
from app.store import configs, dirty, stored_settings
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.decisions import summaries, thread_labels

_DECLINED = "declined-label-names"
_RECENT_THREADS = 200
_ON_GITHUB = "github-labels"


@dataclass(frozen=True, slots=True)
class Names:
    """What one repository's label names mean. As on GitHub, their case does not count."""

    configured: Mapping[str, str]
    """Our label for each name in the configuration, in lower case."""
    declined: frozenset[str]
    """Names, in lower case, that look like one of ours, and that a maintainer has said are not."""

    def ours(self, name: str) -> str | None:
        """The label of ours that the tracker's `name` means, if that is configured or certain."""
        lowered = name.lower()
        return self.configured.get(lowered) or (None if lowered in self.declined else _certainly(name))


@lru_cache(maxsize=4096)
def _certainly(name: str) -> str | None:
    return mapping.propose([name])[name] if mapping.is_certain(name) else None


def load(connection: Connection, repository_id: int, config: RepoConfig | None = None) -> Names:
    """The repository's names. Pass its `config` if that is at hand."""
    labels = (config or configs.load(connection, repository_id)).labels
    configured: dict[str, str] = {name.lower(): ours for ours, own in labels.items() for name in own.also}
    configured |= {own.name.lower(): ours for ours, own in labels.items() if own.name}
    return Names(configured, frozenset(stored_settings.get(connection, _DECLINED, repository_id) or ()))


def decline(connection: Connection, repository_id: int, names: Iterable[str], by: Actor) -> None:
    """Note that these names mean none of our labels. Configuring one of them overrides that."""
    by.require(Role.ADMIN, repository_id)
    declined = load(connection, repository_id).declined | {name.lower() for name in names}
    stored_settings.put(connection, _DECLINED, sorted(declined), repository_id)
    dirty.mark_where(connection, threads.c.repository_id == repository_id)


def label_name(connection: Connection, repository: Repository, our_label: str) -> str:
    """The name to write for a label: the configured one, else the repository's own, else ours."""
    config = configs.load(connection, repository.id)
    own = next((own for ours, own in config.labels.items() if ours == our_label), None)
    if own and own.name:
        return own.name
    names = load(connection, repository.id, config)
    recent = (
        select(summaries.c.tracker_labels)
        .join(thread_labels, thread_labels.c.thread_id == summaries.c.thread_id)
        .where(thread_labels.c.repository_id == repository.id, thread_labels.c.name == our_label)
        .where(thread_labels.c.source == "maintainer")
        .order_by(summaries.c.number.desc())
        .limit(_RECENT_THREADS)
    )
    seen = (name for listed in connection.scalars(recent) for name in listed)
    used = Counter(name for name in seen if names.ours(name) == our_label)
    # One that the repository has but no thread carries yet still beats creating a second label.
    unused = (name for name in existing(connection, repository.id) if names.ours(name) == our_label)
    return max(sorted(used), key=used.__getitem__, default=next(unused, our_label))


def save_existing(connection: Connection, repository_id: int, names: Iterable[str]) -> None:
    stored_settings.put(connection, _ON_GITHUB, sorted(set(names)), repository_id)


def existing(connection: Connection, repository_id: int) -> list[str]:
    """The labels that the repository had on GitHub at the last sync, used or not."""
    return list(stored_settings.get(connection, _ON_GITHUB, repository_id) or ())
