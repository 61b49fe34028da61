"""Put the health of a branch or milestone together."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from app.clones import queries as clones
from app.evidence.branches import is_release
from app.flakes import ci, register
from app.flakes import queries as flakes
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

RESTS_ON: Mapping[Kind, Source] = {
    **dict.fromkeys(("broken", "failing_jobs", "worse", "flaky", "slower_tests"), "ci"),
    **dict.fromkeys(("slowdowns", "build_failures"), "issues"),
    "missing_fixes": "commits",
}
"""The source without which a count of nought says nothing."""


def of(
    connection: Connection,
    repository: Repository,
    as_of: Time,
    branch: str = "",
    milestone: str = "",
    *,
    limit: int | None = None,
) -> Health:
    """A milestone narrows issues, flaky tests and fixes to its own. What is broken holds up any release."""
    scope = Scope.of(repository, as_of, branch, milestone)
    planned, found = issues.in_milestone(connection, scope), tests.on_branch(connection, scope)
    flaky = found.flaky
    if planned is not None:
        flaky = [pair for pair in flaky if any(issue.id in planned for issue in pair[0].record.issues)]
    slowdowns, unknown = issues.open_ones(connection, scope, "performance", planned)
    build_failures, more_unknown = issues.open_ones(connection, scope, "build-failure", planned)
    failing_jobs, ci_gaps = runs.latest(connection, scope)
    missing, commit_gaps = backports.missing(connection, scope, found.fixed, planned)
    slower = [] if scope.branch else ci.slowdowns(connection, repository, as_of)
    reasons: dict[Source, list[str]] = {
        "ci": ci_gaps,
        "issues": issues.gaps(connection, scope, planned, unknown + more_unknown),
        "commits": commit_gaps,
    }
    gaps = [Gap(source=source, reason=reason) for source, own in reasons.items() for reason in own]
    counts: dict[Kind, int] = {
        "broken": len(found.broken),
        "failing_jobs": len(failing_jobs),
        "flaky": len(flaky),
        "worse": sum(trend["worse"] for _, trend in flaky),
        "slowdowns": len(slowdowns),
        "slower_tests": len(slower),
        "build_failures": len(build_failures),
        "missing_fixes": len(missing),
    }
    described: list[FlakyTest] = []
    for some in chunks(flaky[:limit], 200):
        entries = flakes.described(connection, repository, [entry for entry, _ in some], as_of)
        described += [{**entry, "trend": trend} for entry, (_, trend) in zip(entries, some, strict=True)]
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
        "broken": flakes.described(connection, repository, found.broken[:limit], as_of),
        "failing_jobs": failing_jobs[:limit],
        "flaky": described,
        "slowdowns": _threads(connection, slowdowns[:limit]),
        "slower_tests": slower[:limit],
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
        names = {*connection.scalars(ran.distinct()), *clones.releases(connection, repository.id)}
        return sorted(filter(is_release, names), reverse=True)

    return register.cached(connection, repository.id, "release-branches", find)
