"""Whether the bot may write to a thread. The same rules apply when a write is queued and when it is sent."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, RowMapping, select

from app.auth import installations
from app.bot.outbox import SHADOW_MODE, Cause, Intent, Kind
from app.bot.rules import comment_text
from app.config import RepoConfig, Switch
from app.events import Trust
from app.store import configs, renames, stored_settings
from app.store.renames import Renames
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries
from app.threads import corrections
from app.threads.corrections import Standing
from app.times import Time


class Refused(ValueError):
    """A maintainer's request cannot be carried out. The message says why, and is fit to show."""


@dataclass(frozen=True, slots=True)
class Rules:
    """What one repository allows."""

    config: RepoConfig
    live_since: dict[Switch, Time]
    hindrance: str | None
    """Why the App cannot write there."""
    renamed: Renames

    @classmethod
    def of(cls, connection: Connection, repository_id: int) -> "Rules":
        why = installations.hindrance(installations.source(connection, repository_id))
        return cls(
            configs.load(connection, repository_id),
            configs.live_since(connection, repository_id),
            None if why and stored_settings.get(connection, installations.JOB_SINCE, repository_id) else why,
            renames.load(connection, repository_id)["label"],
        )

    def ignores(self, author: str | None, labels: Iterable[str]) -> bool:
        """Whether such a thread is to be left alone. The configuration may have a label's former name."""
        names = [each for name in labels for each in (name, *self.renamed.earlier(name))]
        return self.config.ignore.covers(author, names)

    def withheld(self, switch: Switch | None, at: Time) -> str | None:
        """Why what happened `at` leads to no write of this kind, if so. None asks for live mode alone."""
        if self.config.mode != "live":
            return SHADOW_MODE
        if switch and not self.config.allows(switch):
            return f"`{switch}` is off"
        if switch and at < self.live_since.get(switch, ""):
            return f"it is from before `{switch}` went live"
        return self.hindrance

    def may_edit(self, sections: Iterable[str], at: Time) -> bool:
        """Whether a comment with these sections is still kept up to date."""
        return any(self.withheld(comment_text.SWITCHES[section], at) is None for section in sections)


@dataclass(frozen=True, slots=True)
class Target:
    """A listed thread, with the rules of its repository."""

    repository: Repository
    summary: RowMapping
    rules: Rules

    @classmethod
    def of(cls, connection: Connection, thread_id: int | None) -> "Target | None":
        query = select(summaries).where(summaries.c.thread_id == thread_id)
        row = connection.execute(query).mappings().first()
        repository = RepositoryIndex(connection).by_id.get(row["repository_id"]) if row else None
        return cls(repository, row, Rules.of(connection, repository.id)) if row and repository else None

    @property
    def thread_id(self) -> int:
        return int(self.summary["thread_id"])

    @property
    def number(self) -> int:
        return int(self.summary["number"])

    @property
    def label_switch(self) -> Switch:
        return "pull_labels" if self.summary["kind"] == "pull" else "issue_labels"

    @property
    def is_on_github(self) -> bool:
        """False for another tracker's ticket, and for a thread that only polled mail describes."""
        return not self.summary["tracker"] and self.summary["trust"] > Trust.POLLED

    @property
    def is_ignored(self) -> bool:
        return self.rules.ignores(self.summary["author"], self.summary["tracker_labels"])

    def corrections(self, connection: Connection) -> Standing:
        return corrections.standing(connection, [self.thread_id])[self.thread_id]

    def intent(self, kind: Kind, subject: str, cause: Cause, *, key: str, reason: str) -> Intent:
        """A write to this thread. Of those with one `key` on it, only the first counts."""
        return Intent(
            repository_id=self.repository.id,
            thread_id=self.thread_id,
            key=f"#{self.number} {key}",
            kind=kind,
            subject=subject,
            cause=cause,
            reason=reason,
        )
