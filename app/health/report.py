"""Put the health of a branch or milestone together."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from app.clones import queries as clones
from app.evidence.branches import is_release
from app.flakes import queries as flakes
from app.flakes import register
from app.flakes.register import Entry
from app.health import backports, issues, runs, tests, totals
from app.health.scope import Scope
from app.health.shapes import FlakyTest, Gap, Health, Kind, Source
from app.store.database import chunks
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.flakes import ci_builds
from app.threads import queries as threads
from app.threads import summaries
from app.threads.shapes import ThreadSummary
from app.times import Time

RESTS_ON: Mapping[Kind, Collection[Source]] = {
    "broken": ["ci"],
    "failing_jobs": ["ci"],
    "flaky": ["ci", "reruns", "milestone"],
    "worse": ["ci", "reruns", "milestone", "past"],
    "slowdowns": ["issues", "milestone"],
    "build_failures": ["issues", "milestone"],
    "missing_fixes": ["commits", "milestone"],
}
"""A gap in one of these sources, and a count may be too low."""


def of(
    connection: Connection,
    repository: Repository,
    as_of: Time,
    branch: str = "",
    milestone: str = "",
    *,
    limit: int | None = None,
    fold: bool = False,
) -> Health:
    """A milestone narrows issues, flaky tests and fixes to its own. What is broken holds up any release.

    `limit` cuts each list, and `fold` keeps only the first of many tests that fail alike. `counts` has all.
    """
    scope = Scope.of(connection, repository, as_of, branch, milestone)
    planned, found = issues.in_milestone(connection, scope), tests.on_branch(connection, scope)
    flaky = found.flaky
    if planned is not None:
        flaky = [pair for pair in flaky if any(issue.id in planned for issue in pair[0].record.issues)]
    slowdowns, unknown = issues.open_ones(connection, scope, "performance", planned)
    build_failures, more_unknown = issues.open_ones(connection, scope, "build-failure", planned)
    failing_jobs, ci_gaps = runs.latest(connection, scope)
    listed = {i for entry in (*found.broken, *(e for e, _ in found.flaky)) for i in entry.record.ci_ids}
    missing, commit_gaps = backports.missing(connection, scope, found.fixed, planned)
    reasons: dict[Source, list[str]] = {
        "ci": ci_gaps,
        "reruns": runs.unexplained(connection, scope, listed),
        "past": ["The record is too short to tell what is getting worse."]
        * any(t["before"] is None and t["lately"] for _, t in flaky),
        "issues": issues.gaps(connection, scope, unknown + more_unknown),
        "milestone": [f"No issue on record is in the milestone {scope.milestone}."] * (planned == set()),
        "commits": commit_gaps,
    }
    gaps = [Gap(source=source, reason=reason) for source, own in reasons.items() for reason in own]
    counts: dict[Kind, int] = {
        "broken": len(found.broken),
        "failing_jobs": len(failing_jobs),
        "flaky": len(flaky),
        "worse": sum(trend["worse"] for _, trend in flaky),
        "slowdowns": len(slowdowns),
        "build_failures": len(build_failures),
        "missing_fixes": len(missing),
    }

    def shown(entries: list[Entry]) -> list[Entry]:
        if fold:
            entries = [
                entry for entry, _ in flakes.one_for_each_cause(connection, repository, entries, as_of)
            ]
        return entries[:limit]

    trends, described = {id(entry): trend for entry, trend in flaky}, list[FlakyTest]()
    for some in chunks(shown([entry for entry, _ in flaky]), 200):
        own = zip(some, flakes.described(connection, repository, some, as_of), strict=True)
        described += [{**test, "trend": trends[id(entry)]} for entry, test in own]
    key = "totals", scope.branch, as_of[:10]
    return {
        "repo": repository.name,
        "branch": scope.branch_name(connection),
        "is_mainline": scope.branch is None,
        "milestone": scope.milestone,
        "as_of": as_of,
        "verdict": "problems" if any(counts.values()) else "too-little-data" if gaps else "none-known",
        "gaps": gaps,
        "counts": counts,
        "broken": flakes.described(connection, repository, shown(found.broken), as_of),
        "failing_jobs": failing_jobs[:limit],
        "flaky": described,
        "slowdowns": _threads(connection, slowdowns[:limit]),
        "build_failures": _threads(connection, build_failures[:limit]),
        "missing_fixes": missing[:limit],
        "totals": register.derived(
            connection, repository.id, as_of, key, lambda _: totals.of(connection, scope, found.spells)
        ),
    }


def _threads(connection: Connection, ids: list[int]) -> list[ThreadSummary]:
    rows = summaries.by_id(connection, ids)
    return threads.describe(connection, RepositoryIndex(connection), [rows[i] for i in ids])


def release_branches(connection: Connection, repository: Repository) -> list[str]:
    """Those that CI or a clone has shown."""

    def find() -> list[str]:
        ran = select(ci_builds.c.branch).filter_by(repository_id=repository.id, pull=None, mainline=False)
        names = {*connection.scalars(ran.distinct()), *clones.release_names(connection, repository.id)}
        return sorted(filter(is_release, names), reverse=True)

    return register.cached(connection, repository.id, "release-branches", find)
