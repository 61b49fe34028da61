"""What a thread's page shows of decisions, and the answers that it offers: none that would be refused."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import Connection, RowMapping

from app.auth.rights import Viewer
from app.bot import decision_rules
from app.bot.corrections import lapse
from app.bot.write_rules import Rules, Target
from app.names import ThreadName
from app.store.repositories import Repository
from app.store.tables.decisions import links
from app.threads import corrections, originals, queries, summaries
from app.threads.corrections import Correction, Standing
from app.threads.shapes import Link, ThreadSummary
from app.threads.sight import Sight
from app.views import story

MAX_DUPLICATES = 100


@dataclass(frozen=True)
class Decided:
    """A decision in force."""

    said: Correction
    words: str
    has_effect: bool
    note: str | None
    """Why it has no effect, could not be checked, or cannot be undone now."""
    undo: dict[str, object] | None
    """The fields of the form that withdraws it."""


@dataclass(frozen=True)
class Duplicate:
    """A thread that repeats the page's."""

    thread: ThreadSummary
    through: str | None
    """The other duplicate that it was said to repeat."""
    reason: str | None
    decided: Decided | None


class ThreadDecisions:
    """One thread's decisions and duplicates, for one viewer."""

    def __init__(
        self, connection: Connection, repository: Repository, row: RowMapping, viewer: Viewer
    ) -> None:
        self._sight, self._viewer, self._row = Sight(connection, repository, viewer.can_read), viewer, row
        self._target = Target(repository, row, Rules.of(connection, repository.id))
        self._standing = self._target.corrections(connection)
        self.standing = {
            question: decided
            for question, said in reversed(self._standing.items())
            if (decided := self._decided(self._target, self._standing, said))
        }
        """By kind and subject, the latest first."""
        by_decision = originals.decided(self._sight, row, self._standing)
        self.original = self.standing["duplicate", by_decision[1].subject] if by_decision else None
        claim = originals.claimed(self._sight, row)
        self.claim = corrections.subject_for(claim) if claim and self._is_shown(claim.repo) else None
        """The thread that this one is said to repeat, which may repeat another."""
        found = list(islice(originals.duplicates(self._sight, row), MAX_DUPLICATES + 1))
        self.duplicates = list(self._duplicates(found[:MAX_DUPLICATES]))
        self.has_more_duplicates = len(found) > MAX_DUPLICATES

    def in_effect(self, kind: str, subject: str = "") -> Decided | None:
        """The decision that made the page show what it does."""
        decided = self.standing.get((kind, subject))
        return decided if decided and decided.has_effect else None

    def related(self, found: list[Link]) -> list[Link]:
        """The links, without those that call it a duplicate or original of one of its own duplicates."""
        own = {(each.thread["repo"], each.thread["key"], each.thread["number"]) for each in self.duplicates}
        return [
            link
            for link in found
            if not link["type"].endswith("duplicate")
            or (link["repo"], link["key"], link["number"]) not in own
        ]

    def subject(self, link: Link) -> str:
        repo = self._sight.repo_name(link["repo"])
        return link["key"] or corrections.subject_for(ThreadName(repo, link["number"] or 0))

    def may_repeat(self, subject: str) -> bool:
        said = Correction("duplicate", subject, True, "", "")
        return decision_rules.refusal(self._sight, self._target, self._standing, said) is None

    def _is_shown(self, repo: str | None) -> bool:
        return self._viewer.is_operator or self._sight.called(repo) is not None

    def _decided(self, target: Target, standing: Standing, said: Correction) -> Decided | None:
        repo, named = corrections.pointed_at(said)
        is_shown = said.actor == self._viewer.login or self._is_shown(repo)
        if (words := story.decided(said, hide_others=not is_shown)) is None:
            return None
        about = {"subject": said.subject} if is_shown else {"decision": said.id}
        doubt = note = self._doubt(target, standing, said)
        if refusal := decision_rules.refusal(self._sight, target, standing, replace(said, value=None)):
            return Decided(said, words, not doubt, f"it cannot be undone yet: {refusal}", None)
        if not doubt and is_shown and said.value and named and not self._sight.summary(named):
            note = f"{corrections.subject_for(named)} is not known here, so this was not checked"
        return Decided(said, words, not doubt, note, {"kind": said.kind, **about, "answer": "undo"})

    def _doubt(self, target: Target, standing: Standing, said: Correction) -> str | None:
        if ended := lapse(self._sight.connection, target, said):
            return f"it has no effect: {ended}"
        if refusal := decision_rules.refusal(self._sight, target, standing, said):
            return f"it would be refused now: {refusal}"
        is_early = said.kind in ("closed-via", "outcome") and target.summary["state"] == "unknown"
        return "it has no effect until the thread is known to be closed" if is_early else None

    def _duplicates(self, found: list[tuple[RowMapping, ThreadName]]) -> Iterator[Duplicate]:
        sight, connection = self._sight, self._sight.connection
        rows = [row for row, _ in found]
        ids = [row["thread_id"] for row in rows]
        standing = corrections.standing(connection, ids)
        reasons: dict[int, str] = {}
        for link in summaries.rows_of(connection, links, ids):
            if link["type"] == "duplicate" and link["reasons"] and not link["inverse"]:
                reasons.setdefault(link["thread_id"], link["reasons"][0])
        described = queries.describe(connection, sight.repo_index, rows)
        for (row, repeated), thread in zip(found, described, strict=True):
            own, decided = standing[row["thread_id"]], None
            is_here = row["repository_id"] == sight.repository.id
            if is_here and (by_decision := originals.decided(sight, row, own)):
                decided = self._decided(replace(self._target, summary=row), own, by_decision[1])
            through = None if repeated == sight.name(self._row) else sight.words(repeated)
            yield Duplicate(thread, through, reasons.get(row["thread_id"]), decided)
