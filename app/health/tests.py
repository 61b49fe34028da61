"""The register's part of a report: the tests that are broken or flaky on a branch."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from app import times
from app.evidence.branches import is_release
from app.flakes import register
from app.flakes.register import Entry
from app.flakes.rules.status import TROUBLESOME
from app.health.rules import spells, trend
from app.health.rules.spells import Spell
from app.health.scope import Scope
from app.health.shapes import Trend
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds
from app.times import Time

_STILL_DAYS = 90
"""A failure on another branch counts for so long. The mainline goes by a test's own rhythm."""


@dataclass(frozen=True, slots=True)
class Tests:
    broken: list[Entry]
    flaky: list[tuple[Entry, Trend]]
    fixed: list[Entry]
    """Those that have a fix on the mainline, and none on the branch."""
    spells: list[Spell]


def on_branch(connection: Connection, scope: Scope) -> Tests:
    def make(judged: list[Entry]) -> Tests:
        entries, branch = [entry for entry in judged if not entry.is_shelved], scope.branch
        trends, cutoff = _Trends(connection, scope), scope.days_ago(_STILL_DAYS)
        bases = _bases(connection, scope)
        flaky = [entry for entry in entries if entry.may_be_flaky]
        seen = ((e, failures(e, branch, bases)) for e in flaky if not _is_broken(e, branch))
        failing = ((e, trends.of(own)) for e, own in seen if _is_failing(e, own, branch, cutoff))
        return Tests(
            [entry for entry in entries if _is_broken(entry, branch)],
            sorted(failing, key=lambda pair: not pair[1]["worse"]),
            [e for e in entries if branch and e.standing.fix and not _own_fix(e, branch)],
            [spell for entry in flaky for spell in spells.of(entry.record, entry.standing)],
        )

    key = "health", scope.branch, scope.as_of[:10]
    return register.derived(connection, scope.repository.id, scope.as_of, key, make)


def failures(entry: Entry, branch: str | None, bases: Mapping[int, str]) -> list[tuple[Time, bool]]:
    """When it failed there, and whether in CI. A pull request counts for its base, or the mainline."""
    record = entry.record
    runs = (
        each
        for each in (*record.flakes, *record.failures)
        if (bases.get(each.pull) if each.pull else each.branch) == branch
        or (branch and each.ran_on == branch and not each.pull)
    )
    reports = (each.mention.at or "" for each in record.sightings if each.branch == branch)
    return [*((each.at, True) for each in runs), *((at, False) for at in reports)]


def _bases(connection: Connection, scope: Scope) -> dict[int, str]:
    """Of the pull requests that go into a release branch."""
    pull = summaries.c
    query = select(pull.number, pull.branch).where(
        pull.repository_id == scope.repository.id, pull.branch.is_not(None)
    )
    return {number: base for number, base in connection.execute(query) if is_release(base)}


def _is_broken(entry: Entry, branch: str | None) -> bool:
    if branch is None:
        return entry.standing.status == "broken"
    return any(row.branch == branch for row in entry.standing.release_breakages)


def _own_fix(entry: Entry, branch: str) -> Time | None:
    line = entry.standing.releases.get(branch)
    return line.fix.at or "~" if line and line.fix else None


def _is_failing(entry: Entry, failed: list[tuple[Time, bool]], branch: str | None, cutoff: Time) -> bool:
    seen = [at for at, _ in failed]
    if branch is None:
        record = entry.record
        is_only_elsewhere = not seen and (record.sightings or record.flakes)
        return entry.standing.status in TROUBLESOME and not is_only_elsewhere
    line = entry.standing.releases.get(branch)
    return not (line and line.disabling) and max(seen, default="") > max(
        cutoff, _own_fix(entry, branch) or ""
    )


class _Trends:
    """CI's failures are set against its runs, and reports against the days that the record covers."""

    def __init__(self, connection: Connection, scope: Scope) -> None:
        self._start, self._middle = scope.days_ago(trend.LATELY + trend.BEFORE), scope.days_ago(trend.LATELY)
        build, own = ci_builds.c, scope.repository.id
        chosen = scope.builds if scope.branch else [build.repository_id == own, build.at <= scope.as_of]
        counts = select(
            func.count().filter(build.at > self._middle), func.count().filter(build.at <= self._middle)
        )
        self._runs = tuple(connection.execute(counts.where(*chosen, build.at > self._start)).one())
        first = connection.scalar(select(func.min(summaries.c.opened_at)).filter_by(repository_id=own))
        covered = times.seconds_between(first, self._middle[:10]) / times.DAY_SECONDS if first else 0
        self._days = trend.LATELY, min(max(covered, 0), trend.BEFORE)

    def of(self, failed: list[tuple[Time, bool]]) -> Trend:
        seen = [(at > self._middle, in_ci) for at, in_ci in failed if at > self._start]
        in_ci, reported = ((seen.count((True, kind)), seen.count((False, kind))) for kind in (True, False))
        worse = trend.is_worse(*in_ci, *self._runs) or trend.is_worse(*reported, *self._days)
        before = in_ci[1] + reported[1]
        has_past = before or (self._runs[1] if in_ci[0] else self._days[1])
        return Trend(lately=in_ci[0] + reported[0], before=before if has_past else None, worse=worse)
