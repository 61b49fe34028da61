"""Twelve weeks of a branch in figures."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from sqlalchemy import Connection, func, select

from app import times
from app.flakes.ci_queries import PASSED_FIRST
from app.flakes.flake_entries import WEEKS, weeks_before
from app.health.rules.spells import Spell
from app.health.scope import Scope
from app.health.shapes import Totals, Week
from app.store.tables.flakes import ci_builds, ci_failures, ci_uploads
from app.times import Time

_build, _failure, _upload = ci_builds.c, ci_failures.c, ci_uploads.c


def of(connection: Connection, scope: Scope, spells: Sequence[Spell]) -> Totals:
    start = scope.days_ago(7 * WEEKS)
    weeks = [
        Week(
            until=scope.days_ago(7 * ago)[:10],
            runs=0,
            passed_first=0,
            reruns=0,
            minutes_lost=None,
            opened=0,
            fixed=0,
        )
        for ago in range(WEEKS)
    ]

    def week_of(at: Time) -> Week:
        return weeks[weeks_before(scope.as_of, at)]

    for at, passed in connection.execute(
        select(_build.at, PASSED_FIRST).where(*scope.builds, _build.at > start)
    ):
        if passed is not None:
            week_of(at)["runs"] += 1
            week_of(at)["passed_first"] += passed
    for at, attempts, lost_ms in _flaked(connection, scope, start):
        week = week_of(at)
        week["reruns"] += max(attempts - 1, 0)
        if lost_ms:
            week["minutes_lost"] = round((week["minutes_lost"] or 0) + int(lost_ms) / 60_000, 3)
    fixed = [each for each in spells if (each.fixed_at or "") > start]
    for spell in spells:
        if spell.began and spell.began > start:
            week_of(spell.began)["opened"] += 1
        if spell.fixed_at and spell.fixed_at > start:
            week_of(spell.fixed_at)["fixed"] += 1
    took = [max(times.seconds_between(e.began, e.fixed_at), 0) for e in fixed if e.began and e.fixed_at]
    runs, passed = sum(each["runs"] for each in weeks), sum(each["passed_first"] for each in weeks)
    lost = [each["minutes_lost"] for each in weeks if each["minutes_lost"] is not None]
    return {
        "since": times.shifted(start[:10], timedelta(days=1))[:10],
        "runs": runs,
        "passed_first": passed,
        "passed_first_share": round(passed / runs, 4) if passed else None,
        "reruns": sum(each["reruns"] for each in weeks),
        "minutes_lost": round(sum(lost), 3) if lost else None,
        "opened": sum(each["opened"] for each in weeks),
        "fixed": len(fixed),
        "median_days_to_fix": round(median(took) / times.DAY_SECONDS, 1) if took else None,
        "fixes_held": sum(each.held is True for each in fixed),
        "fixes_failed": sum(each.held is False for each in fixed),
        "weeks": weeks[::-1],
    }


def _flaked(connection: Connection, scope: Scope, start: Time) -> Sequence[tuple[Time, int, int]]:
    """The time, attempts and time lost of each build with a flake. Pull requests count for the mainline."""
    mine = _build.repository_id == scope.repository.id, _build.at <= scope.as_of
    chosen = scope.builds if scope.branch else [*mine, _build.mainline | _build.pull.is_not(None)]
    attempts = select(func.count(_upload.attempt.distinct())).where(
        _upload.build_id == _build.id, _upload.at <= scope.as_of
    )
    query = (
        select(_build.at, attempts.correlate(ci_builds).scalar_subquery(), func.sum(_failure.lost_ms))
        .join(ci_failures)
        .where(*chosen, _build.at > start, _failure.flaked, _failure.at <= scope.as_of)
        .group_by(_build.id, _build.at)
    )
    return [(at, count, lost) for at, count, lost in connection.execute(query)]
