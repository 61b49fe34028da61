"""The fixes that are on the mainline, and of which no copy is known on another branch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, func, select

from app.clones import queries as clones
from app.clones.rules.commits import Release, uncopied
from app.config import BUILT_IN
from app.events import Ref, Trust
from app.flakes.register import Entry
from app.health import issues, tests
from app.health.scope import Scope
from app.health.shapes import MissingFix
from app.store.tables.core import events, texts
from app.store.tables.decisions import mentions, summaries
from app.store.tables.flakes import ci_builds
from app.threads.summaries import by_number
from app.times import Time

_SHORT = 7
_row = summaries.c


@dataclass
class _Fix:
    number: int | None
    commit: str | None
    at: Time | None
    title: str | None = None
    tests: list[Entry] = field(default_factory=list)
    issues: dict[int, Ref] = field(default_factory=dict)


def missing(
    connection: Connection, scope: Scope, fixed: Sequence[Entry], planned: set[int] | None
) -> tuple[list[MissingFix], list[str]]:
    """Those of tests that have failed there first, then the latest; and why the list may be wrong."""
    if scope.branch is None:
        return [], []
    release = clones.releases(connection, scope.repository.id).get(scope.branch)
    began, copies, named = _activity(connection, scope)
    fixes = [
        fix for fix in _fixes(connection, scope, fixed) if planned is None or planned & fix.issues.keys()
    ]
    keys = [(fix.commit or "")[:_SHORT] or f"#{fix.number}" for fix in fixes]
    lacking, numbers = uncopied({key: fix.title or "" for key, fix in zip(keys, fixes, strict=True)}, copies)
    named |= {*numbers, *(release.names if release else ())}
    lacks, uncopied_keys = {each[:_SHORT] for each in release.lacks} if release else set(), set(lacking)
    found = []
    for key, fix in zip(keys, fixes, strict=True):
        own = {fix.number, *(ref.number for ref in fix.issues.values() if not ref.tracker)}
        if key not in uncopied_keys or own & named:
            continue
        if key in lacks:
            found.append(_described(scope, fix, is_sure=True))
        elif _may_lack(fix, release, began):
            found.append(_described(scope, fix, is_sure=False))
    found.sort(key=lambda each: (each["seen_there"], each["merged_at"] or ""), reverse=True)
    if release is None:
        return found, ["No scanned clone has this branch, so it is not known for sure which fixes it has."]
    is_behind = any((fix.at or "") > release.scanned_at for fix in fixes)
    return found, [
        f"Fixes were merged after the last scan of a clone, on {release.scanned_at[:10]}."
    ] * is_behind


def _may_lack(fix: _Fix, release: Release | None, began: Time | None) -> bool:
    """A branch that was cut after a fix has it."""
    if fix.at is None:
        return False
    if release and fix.commit:
        return fix.at > release.scanned_at
    return fix.at > min(filter(None, (began, release.scanned_at if release else None)), default="~")


def _fixes(connection: Connection, scope: Scope, fixed: Sequence[Entry]) -> Iterable[_Fix]:
    """Of tests, and of issues with one of the three labels."""
    found: dict[object, _Fix] = {}

    def add(ref: Ref | None, at: Time | None) -> _Fix | None:
        if ref is None or ref.repo or not (ref.number or ref.commit):
            return None
        return found.setdefault(ref.number or (ref.commit or "")[:_SHORT], _Fix(ref.number, ref.commit, at))

    for entry in fixed:
        if (step := entry.standing.fix) and (fix := add(step.ref, step.at)):
            fix.tests.append(entry)
            fix.issues |= {issue.id: issue.ref for issue in entry.record.issues}
    closed = select(*_row["thread_id", "tracker", "number", "closed_at", "closed_via"]).where(
        issues.labelled(scope, *BUILT_IN), _row.outcome == "fixed", _row.closed_at <= scope.as_of
    )
    for row in connection.execute(closed):
        via = row.closed_via
        if (
            via
            and via["ref"]
            and via["certainty"] != "inferred"
            and (fix := add(Ref(**via["ref"]), row.closed_at))
        ):
            fix.issues[row.thread_id] = Ref(row.number, tracker=row.tracker)
    numbers = [fix.number for fix in found.values() if fix.number]
    for pull in by_number(connection, scope.repository.id, numbers):
        facts, fix = pull["facts"], found[pull["number"]]
        fix.title, fix.commit, fix.at = (
            pull["title"],
            facts["commit"] or fix.commit,
            facts["closed_at"] or fix.at,
        )
        if pull["branch"] or facts["reverted_at"] is not None:
            del found[pull["number"]]
    for commit in clones.commits(connection, scope.repository.id):
        if (fix := found.get(commit.pull)) and not fix.commit:
            fix.commit = commit.id
    return found.values()


def _activity(connection: Connection, scope: Scope) -> tuple[Time | None, dict[str, str], set[int]]:
    """When the branch is first known to have been there, its changes' messages, and the numbers they name."""
    repository_id, trusted = scope.repository.id, Trust.POLLED
    merged = (
        _row.repository_id == repository_id,
        _row.state == "merged",
        _row.branch == scope.branch,
        _row.trust > trusted,
        func.coalesce(_row.closed_at, "") <= scope.as_of,
    )
    pulls = connection.execute(select(*_row["number", "title", "closed_at"]).where(*merged)).all()
    naming = select(mentions.c.to_number).join(summaries, _row.thread_id == mentions.c.thread_id)
    named = naming.where(*merged, mentions.c.to_repository_id == repository_id, mentions.c.to_tracker == "")
    pushes = (
        select(events.c.data["sha"].as_string(), texts.c.body)
        .join(texts)
        .where(
            events.c.repository_id == repository_id,
            events.c.thread_id.is_(None),
            events.c.trust > trusted,
            events.c.data["branch"].as_string() == scope.branch,
            func.coalesce(events.c.at, "") <= scope.as_of,
        )
    )
    # A commit that was pushed as it is has its own hash for a name.
    copies = {sha: f"{body or ''}\n{sha}" for sha, body in connection.execute(pushes)}
    copies |= {f"#{row.number}": row.title for row in pulls}
    first_run = connection.scalar(select(func.min(ci_builds.c.at)).where(*scope.builds))
    began = min(filter(None, (first_run, *(row.closed_at for row in pulls))), default=None)
    return began, copies, set(connection.scalars(named))


def _described(scope: Scope, fix: _Fix, *, is_sure: bool) -> MissingFix:
    return {
        "repo": scope.repository.name,
        "number": fix.number,
        "commit": fix.commit,
        "title": fix.title,
        "merged_at": fix.at,
        "tests": [entry.record.test.display for entry in fix.tests],
        "issues": sorted(ref.key or f"#{ref.number}" for ref in fix.issues.values()),
        "seen_there": any(tests.failures(entry, scope.branch) for entry in fix.tests),
        "certainty": "confirmed" if is_sure else "inferred",
    }
