"""Replace the results that no rerun can change any more by counts."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exists, func, literal, select, update

from app.flakes import ci_queries
from app.flakes.ci_queries import COUNTS
from app.store import register_stamps, repositories
from app.store.database import Store, upsert
from app.store.tables.flakes import ci_builds, ci_days, ci_failures, ci_results
from app.times import Time

MAINLINE_COMMITS = 100
"""So many commits of each job are never rolled up, however old: slowdowns are found in them."""


def ready_to_roll_up(connection: Connection, untouched_since: Time) -> list[int]:
    """The ids of the builds that are ready to be rolled up, oldest first."""
    whole = select(ci_builds).where(~ci_builds.c.rolled_up)
    kept: Counter[tuple[int, str]] = Counter()
    found = []
    for build in connection.execute(whole.order_by(ci_builds.c.at.desc(), ci_builds.c.commit)):
        if build.mainline and kept[build.repository_id, build.job] < MAINLINE_COMMITS:
            kept[build.repository_id, build.job] += 1
        elif build.received_at < untouched_since:
            found.append(build.id)
    return found[::-1]


def roll_up(store: Store, build_id: int, untouched_since: Time, limit: int) -> bool:
    """Replace some of a build's results by counts. Its flakes stay on record. True if more are left."""
    still_due = select(ci_builds).where(ci_builds.c.id == build_id, ci_builds.c.received_at < untouched_since)
    own = ci_results.c.build_id == build_id
    # Counting outside the transaction leaves other writers a gap.
    with store.read() as connection:
        if (build := connection.execute(still_due).first()) is None:
            return False
        failures = select(ci_failures.c.test_id).where(ci_failures.c.repository_id == build.repository_id)
        troubled, rows = set(connection.scalars(failures.distinct())), []
        kept = _still_failing(build)
        due = select(ci_results.c.test_id).where(own, ci_results.c.test_id.not_in(kept))
        tests = connection.scalars(due.distinct().limit(limit)).all()
        if not tests and connection.scalar(kept.limit(1)) is not None:
            return False
        for test_id, [result] in ci_queries.recent(connection, tests, "9999", build_id=build_id).items():
            day = build.at[:10] if test_id in troubled else f"{build.at[:7]}-01"
            place = {"repository_id": build.repository_id, "test_id": test_id, "day": day}
            rows.append({**place, **asdict(result.counts)})
    with store.write() as connection:
        if (
            not repositories.lock(connection, build.repository_id)
            or not connection.execute(still_due).first()
        ):
            return False
        taking = delete(ci_results).where(own, ci_results.c.test_id.in_([row["test_id"] for row in rows]))
        taken = set(connection.scalars(taking.returning(ci_results.c.test_id)))
        if taken:
            adding = upsert(connection, ci_days)
            sums = {name: ci_days.c[name] + adding.excluded[name] for name in COUNTS}
            summing = adding.on_conflict_do_update(index_elements=["test_id", "day"], set_=sums)
            connection.execute(summing, [row for row in rows if row["test_id"] in taken])
        if len(rows) < limit:
            connection.execute(
                update(ci_builds)
                .where(ci_builds.c.id == build_id)
                .values(passed_first=ci_queries.PASSED_FIRST)
            )
            counted = ~ci_failures.c.test_id.in_(select(ci_results.c.test_id).where(own))
            spent = ci_failures.c.build_id == build_id, ~ci_failures.c.flaked
            connection.execute(delete(ci_failures).where(*spent, counted | ci_failures.c.test_id.is_(None)))
            done = update(ci_builds).values(rolled_up=~exists().where(own))
            connection.execute(done.where(ci_builds.c.id == build_id))
        register_stamps.restamp(connection, build.repository_id)
    return len(rows) == limit


def _still_failing(build: Row[Any]) -> Select[int]:
    """The tests that have failed in a mainline job ever since this build. It tells when they broke."""
    job = ci_builds.c.repository_id == build.repository_id, ci_builds.c.job == build.job, ci_builds.c.mainline
    newest = select(ci_builds.c.id).where(*job).order_by(ci_builds.c.at.desc()).limit(MAINLINE_COMMITS)
    failed = select(ci_results.c.test_id).where(ci_results.c.build_id == build.id, ci_results.c.failed > 0)
    since = select(ci_results.c.test_id).join(ci_builds).where(*job, ci_builds.c.at >= build.at)
    return (
        since.where(literal(build.mainline), ci_results.c.test_id.in_(failed.correlate(None)))
        .group_by(ci_results.c.test_id)
        .having(
            func.min(ci_results.c.failed) > 0,
            func.count().filter(ci_builds.c.id.in_(newest.correlate(None))) > 0,
        )
        .correlate(None)
    )
