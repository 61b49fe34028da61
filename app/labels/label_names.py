"""Translate between our labels and a repository's own names for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, select

from app.config import RepoConfig
from app.labels.rules import mapping
from app.roles import Actor, Role
from app.store import configs, dirty, renames, stored_settings
from app.store.renames import Renames
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.decisions import summaries, thread_labels

_DECLINED = "declined-label-names"
_RECENT_THREADS = 200


@dataclass(frozen=True, slots=True)
class Names:
    """What one repository's label names mean. As on GitHub, their case does not count."""

    configured: Mapping[str, str]
    """Our label for each name in the configuration, in lower case."""
    declined: frozenset[str]
    """Names, in lower case, that look like one of ours, and that a maintainer has said are not."""
    renamed: Renames

    def ours(self, name: str) -> str | None:
        """The label of ours that the tracker's `name` means, if that is configured or certain.

        A label that is renamed keeps its meaning, unless the new name has another or was declined.
        """
        if (own := self._by_itself(name)) or name.lower() in self.declined:
            return own
        return next(filter(None, map(self._by_itself, reversed(self.renamed.earlier(name)))), None)

    def meant(self, name: str) -> str | None:
        """Like `ours`, for a name of the past. A label that is gone may have had several."""
        ids = {former.id for former in self.renamed.formers if former.name.lower() == name.lower()} - {None}
        others = (n for f in self.renamed.formers if f.id in ids for n in (f.now, f.name) if n)
        return next(filter(None, map(self.ours, (name, *others))), None)

    def _by_itself(self, name: str) -> str | None:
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
    declined = frozenset(stored_settings.get(connection, _DECLINED, repository_id) or ())
    return Names(configured, declined, renames.load(connection, repository_id)["label"])


def decline(connection: Connection, repository_id: int, names: Iterable[str], by: Actor) -> None:
    """Note that these names mean none of our labels. Configuring one of them overrides that."""
    by.require(Role.ADMIN, repository_id)
    declined = load(connection, repository_id).declined | {name.lower() for name in names}
    stored_settings.put(connection, _DECLINED, sorted(declined), repository_id)
    dirty.mark_where(connection, threads.c.repository_id == repository_id)


def name_to_write(connection: Connection, repository: Repository, our_label: str) -> str:
    """The name to write for a label: the configured one, else the repository's own, else ours."""
    config = configs.load(connection, repository.id)
    names, existing = load(connection, repository.id, config), renames.labels(connection, repository.id)
    spelled = {name.lower(): name for name in existing or ()}
    own = next((own for ours, own in config.labels.items() if ours == our_label), None)
    if own and own.name:
        formers = (f.now for f in reversed(names.renamed.formers) if f.name.lower() == own.name.lower())
        return own.name if own.name.lower() in spelled else next(filter(None, formers), own.name)
    recent = (
        select(summaries.c.tracker_labels)
        .join(thread_labels, thread_labels.c.thread_id == summaries.c.thread_id)
        .where(thread_labels.c.repository_id == repository.id, thread_labels.c.name == our_label)
        .where(thread_labels.c.source == "maintainer")
        .order_by(summaries.c.number.desc())
        .limit(_RECENT_THREADS)
    )
    used = Counter(name for listed in connection.scalars(recent) for name in listed)
    # One that the repository has but no thread carries yet still beats creating a second label.
    renamed = (former.now for former in names.renamed.formers if former.now)
    known = {*used, *renamed} if existing is None else existing
    fitting = sorted(name for name in known if names.ours(name) == our_label)
    return max(fitting, key=used.__getitem__, default=our_label)


def lost(connection: Connection, repository: Repository, our_label: str) -> str | None:
    """The name of the label that the repository had for this, if it is gone and no other has been chosen.

    Adding a label creates it, so the bot would bring back what a person has deleted.
    """
    names = load(connection, repository.id)
    gone = [f.name for f in names.renamed.formers if not f.now and names.meant(f.name) == our_label]
    if not gone:
        return None
    name = name_to_write(connection, repository, our_label).lower()
    exists = name in map(str.lower, renames.listing(connection, repository.id, "label").names.values())
    is_new_choice = name in names.configured and name not in map(str.lower, gone)
    return None if exists or is_new_choice else gone[-1]
