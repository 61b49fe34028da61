"""Translate between our labels and a repository's own names for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, select

from app.config import BUILT_IN, LabelConfig, RepoConfig
from app.labels.rules import mapping
from app.roles import Actor, Role
from app.store import configs, dirty, renames, stored_settings
from app.store.renames import Renames
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.decisions import summaries, thread_labels

MAX_OTHERS = 200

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
    learned: Mapping[str, str]
    """The same as `configured`, for the tracker's own labels. One name may mean a label of either sort."""

    def ours(self, name: str) -> str | None:
        """The built-in label that the tracker's `name` means, if that is configured or certain.

        A label that is renamed keeps its meaning, unless the new name has another or was declined.
        """
        if (own := self._by_itself(name)) or name.lower() in self.declined:
            return own
        return next(filter(None, map(self._by_itself, reversed(self.renamed.earlier(name)))), None)

    def own(self, name: str) -> str | None:
        """The own label that the tracker's `name` is, or was before it was renamed."""
        every = (name, *reversed(self.renamed.earlier(name)))
        return next(filter(None, (self.learned.get(each.lower()) for each in every)), None)

    def labels(self, *names: str) -> set[str]:
        """The labels of either sort that any of `names` means."""
        return {label for name in names for label in (self.ours(name), self.own(name)) if label}

    def meant(self, name: str) -> set[str]:
        """Like `labels`, for a name of the past. A label that is gone may have had several."""
        ids = {former.id for former in self.renamed.formers if former.name.lower() == name.lower()} - {None}
        every = [name, *(n for f in self.renamed.formers if f.id in ids for n in (f.now, f.name) if n)]
        return {label for sort in (self.ours, self.own) for label in [*filter(None, map(sort, every))][:1]}

    def about(self, subject: str) -> set[str]:
        """The labels that a correction or an action is about. The configuration may have changed since."""
        if subject in BUILT_IN:
            return {subject, *(own for own in self.learned.values() if self.ours(own) == subject)}
        return self.meant(subject)

    def _by_itself(self, name: str) -> str | None:
        lowered = name.lower()
        return self.configured.get(lowered) or (None if lowered in self.declined else _certainly(name))


@lru_cache(maxsize=4096)
def _certainly(name: str) -> str | None:
    return mapping.propose([name])[name] if mapping.is_certain(name) else None


def load(
    connection: Connection, repository_id: int, config: RepoConfig | None = None, *, also: Iterable[str] = ()
) -> Names:
    """The repository's names, as if these labels were `also` configured. Pass its `config` if at hand."""
    config = config or configs.load(connection, repository_id)
    configured = _by_name({label: own for label, own in config.labels.items() if label in BUILT_IN})
    learned = _by_name(config.own_labels)
    learned |= {label.lower(): label for label in (*config.own_labels, *also) if label not in BUILT_IN}
    declined = frozenset(stored_settings.get(connection, _DECLINED, repository_id) or ())
    return Names(configured, declined, renames.load(connection, repository_id)["label"], learned)


def _by_name(labels: Mapping[str, LabelConfig]) -> dict[str, str]:
    others = {name.lower(): label for label, own in labels.items() for name in own.also}
    return others | {own.name.lower(): label for label, own in labels.items() if own.name}


def others(connection: Connection, repository_id: int, counts: Mapping[str, int]) -> dict[str, int]:
    """The commonest of the tracker's labels that mean none of ours. `counts` has each one's threads."""
    names = load(connection, repository_id)
    spelled: dict[str, str] = {}
    found: Counter[str] = Counter()
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        if name not in BUILT_IN and not names.labels(name):
            found[spelled.setdefault(name.lower(), name)] += counts[name]
    return dict(found.most_common(MAX_OTHERS))


def decline(connection: Connection, repository_id: int, names: Iterable[str], by: Actor) -> None:
    """Note that these names mean none of our labels. Configuring one of them overrides that."""
    by.require(Role.ADMIN, repository_id)
    before = load(connection, repository_id).declined
    if (declined := before | {name.lower() for name in names}) != before:
        stored_settings.put(connection, _DECLINED, sorted(declined), repository_id)
        dirty.mark_where(connection, threads.c.repository_id == repository_id)


def name_to_write(connection: Connection, repository: Repository, our_label: str) -> str:
    """The name to write for a label: the configured one, else the repository's own, else ours."""
    config = configs.load(connection, repository.id)
    names = load(connection, repository.id, config, also=[our_label])
    existing = renames.labels(connection, repository.id)
    spelled = {name.lower(): name for name in existing or ()}
    chosen = config.labels.get(our_label, LabelConfig()).name
    if name := chosen or (None if our_label in BUILT_IN else our_label):
        formers = (f.now for f in reversed(names.renamed.formers) if f.name.lower() == name.lower())
        if name.lower() in spelled:
            return chosen or spelled[name.lower()]
        return next(filter(None, formers), name)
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

    Adding a label creates it, so the bot would bring back what a person has deleted. It creates no own label.
    """
    names = load(connection, repository.id, also=[our_label])
    gone = [f.name for f in names.renamed.formers if not f.now and our_label in names.meant(f.name)]
    if not gone and our_label in BUILT_IN:
        return None
    name, listing = (
        name_to_write(connection, repository, our_label),
        renames.listing(connection, repository.id, "label"),
    )
    if name.lower() in map(str.lower, listing.names.values()):
        return None
    if our_label not in BUILT_IN:
        return name if gone or listing.is_whole else None
    is_new_choice = name.lower() in names.configured and name.lower() not in map(str.lower, gone)
    return None if is_new_choice else gone[-1]
