"""The fixes that are on the mainline, and of which no copy is known on another branch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sqlalchemy import Connection, func, select

from app.clones import queries as clones
from app.clones.rules.releases import SHORT, Apart, Change, Copies, Release, gist
from app.config import BUILT_IN
from app.events import Ref, Trust
from app.flakes.register import Entry
from app.health import issues, tests
from app.health.scope import Scope
from app.health.shapes import MissingFix
from app.store.tables.core import events, texts
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds
from app.text import counted
from app.threads.summaries import by_number
from app.times import Time, seconds_between

_row = summaries.c
_MOMENT = 10
"""Seconds."""
_Verdict: TypeAlias = Literal["there", "confirmed", "inferred", "unknown"]


@dataclass
class _Fix:
    number: int | None
    commit: str | None
    at: Time | None
    title: str | None = None
    tests: list[Entry] = field(default_factory=list)
    issues: dict[int, str] = field(default_factory=dict)
    """Their names, by their ids."""

    @property
    def names(self) -> list[str]:
        """By which a commit may mean it, the surest first."""
        return [*([f"#{self.number}"] if self.number else []), *sorted(self.issues.values())]


def missing(
    connection: Connection, scope: Scope, fixed: Sequence[Entry], planned: set[int] | None
) -> tuple[list[MissingFix], list[str]]:
    """Those of tests that have failed there first, then the latest; and why the list may be wrong."""
    if scope.branch is None:
        return [], []
    fixes = [f for f in _fixes(connection, scope, fixed) if planned is None or planned & f.issues.keys()]
    branch = _Branch(connection, scope, clones.release(connection, scope.repository.id, scope.branch), fixes)
    verdicts = [branch.verdict(fix) for fix in fixes]
    found = [
        MissingFix(
            repo=scope.repository.name,
            number=fix.number,
            commit=fix.commit,
            title=fix.title,
            merged_at=fix.at,
            tests=[entry.record.test.display for entry in fix.tests],
            issues=sorted(fix.issues.values()),
            seen_there=any(tests.failures(entry, scope.branch, {}) for entry in fix.tests),
            certainty=verdict,
        )
        for fix, verdict in zip(fixes, verdicts, strict=True)
        if verdict in ("confirmed", "inferred")
    ]
    found.sort(key=lambda each: (each["seen_there"], each["merged_at"] or ""), reverse=True)
    if branch.release is None:
        return found, ["No scanned clone has this branch, so it is not known for sure which fixes it has."]
    gaps = []
    if "inferred" in verdicts:
        gaps.append(f"The scanned clone ends on {branch.release.mainline_at[:10]}, before some of the fixes.")
    if unknown := verdicts.count("unknown"):
        gaps.append(f"No commit is known of {counted(unknown, 'fix', 'fixes')} since the branch was cut.")
    return found, gaps


class _Branch:
    """What the clone and the conversation show of it."""

    def __init__(
        self, connection: Connection, scope: Scope, release: Release | None, fixes: Sequence[_Fix]
    ) -> None:
        self.release, self._as_of = release, scope.as_of
        changes = _changes(connection, scope)
        self._copies, self._subjects = Copies(changes), Counter(gist(fix.title or "") for fix in fixes)
        first_run = connection.scalar(select(func.min(ci_builds.c.at)).where(*scope.builds))
        merges = (each.at for each in changes if each.id.startswith("#"))
        self._there_by = min(filter(None, (first_run, *merges)), default="~")
        self._apart: dict[str, list[Apart]] = defaultdict(list)
        for each in release.apart if release else ():
            for name in (each.id, *each.fixes):
                self._apart[name].append(each)

    def verdict(self, fix: _Fix) -> _Verdict:
        """`confirmed` and `inferred` say how sure it is that the fix is missing. This fills in its commit."""
        release, title, at = self.release, fix.title or "", fix.at or ""
        named = [
            each[name]
            for each in (self._copies.named, release.named if release else {})
            for name in fix.names
            if name in each
        ]
        heard_of = self._copies.when(fix.commit, title, self._subjects[gist(title)])
        if heard_of is not None or min(named, default="~") <= self._as_of:
            return "there"
        keys = [fix.commit[:SHORT]] if fix.commit else fix.names
        if commits := next(filter(None, map(self._apart.get, keys)), None):
            lacking = [each for each in commits if each.copied_at is None or each.copied_at > self._as_of]
            fix.commit = fix.commit or (lacking[0].id if lacking else None)
            return "confirmed" if lacking else "there"
        is_known = bool(fix.commit or fix.number)
        if release is None:
            # A branch that was cut after a fix has it.
            return "inferred" if is_known and at > self._there_by else "unknown"
        # A pull request counts as merged a moment after its commit is made.
        if is_known and at and seconds_between(release.mainline_at, at) > _MOMENT:
            return "inferred"
        return "there" if fix.commit or (at and at < release.forked_at) else "unknown"


def _fixes(connection: Connection, scope: Scope, fixed: Sequence[Entry]) -> Iterable[_Fix]:
    """Of tests, and of issues with one of the three labels."""
    found: dict[object, _Fix] = {}

    def add(ref: Ref | None, at: Time | None, thread_id: int) -> _Fix:
        """A fix whose change is not known is that of one thread."""
        ref = ref or Ref()
        key = ref.number or (ref.commit or "")[:SHORT] or (thread_id,)
        return found.setdefault(key, _Fix(ref.number, ref.commit, at))

    for entry in fixed:
        if (step := entry.standing.fix) and not (step.ref and step.ref.repo):
            fix = add(step.ref, step.at, step.thread.id)
            fix.tests.append(entry)
            fix.issues |= {issue.id: issue.name for issue in entry.record.issues}
    closed = select(*_row["thread_id", "tracker", "number", "closed_at", "closed_via"]).where(
        issues.labelled(scope, *BUILT_IN), _row.outcome == "fixed", _row.closed_at <= scope.as_of
    )
    for thread_id, tracker, number, closed_at, via in connection.execute(closed):
        ref = Ref(**via["ref"]) if via and via["ref"] else None
        if not (ref and ref.repo):
            add(ref, closed_at, thread_id).issues[thread_id] = (
                Ref(number, tracker=tracker).key or f"#{number}"
            )
    for pull in by_number(connection, scope.repository.id, [f.number for f in found.values() if f.number]):
        facts, fix = pull["facts"], found[pull["number"]]
        fix.title, fix.commit = pull["title"], facts["commit"] or fix.commit
        fix.at = facts["closed_at"] or fix.at
        if pull["branch"] or facts["reverted_at"] is not None:
            del found[pull["number"]]
    return found.values()


def _changes(connection: Connection, scope: Scope) -> list[Change]:
    """The pull requests that were merged into the branch, and the commits that were pushed to it."""
    event, repository_id = events.c, scope.repository.id
    merged = select(*_row["thread_id", "number", "title", "closed_at"]).where(
        _row.repository_id == repository_id,
        _row.state == "merged",
        _row.branch == scope.branch,
        _row.trust > Trust.POLLED,
        func.coalesce(_row.closed_at, "") <= scope.as_of,
    )
    described = (
        select(event.thread_id, texts.c.body)
        .join(texts)
        .where(
            event.thread_id.in_(merged.with_only_columns(_row.thread_id)),
            event.type.in_(("Opened", "Snapshot")),
            event.trust > Trust.POLLED,
        )
    )
    bodies: dict[int, str | None] = dict(connection.execute(described.order_by(event.at, event.key)).all())
    pushes = (
        select(event.data["sha"].as_string(), event.at, texts.c.body)
        .join(texts)
        .where(
            event.repository_id == repository_id,
            event.thread_id.is_(None),
            event.trust > Trust.POLLED,
            event.data["branch"].as_string() == scope.branch,
            func.coalesce(event.at, "") <= scope.as_of,
        )
    )
    return [
        *(
            Change(f"#{n}", at or "", f"{title}\n{bodies.get(i) or ''}")
            for i, n, title, at in connection.execute(merged)
        ),
        *(Change(sha, at or "", body or "") for sha, at, body in connection.execute(pushes)),
    ]
