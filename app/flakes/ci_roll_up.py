"""Turn old results into counts, so that the store does not keep a row for each passing test for ever."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, delete, select, update

from app.flakes.ci_queries import COUNTS, tally_of
from app.flakes.rules.counts import CommitResult, Counts
from app.flakes.rules.runs import comparable
from app.store.database import upsert
from app.store.tables.flakes import ci_builds, ci_days, ci_failures, ci_results
from app.times import Time

MAINLINE_COMMITS = 100
"""Kept whole for each job, however old, to find slowdowns in."""


def due(connection: Connection, untouched_since: Time) -> list[tuple[int, int]]:
    """The repository's and the build's id for each build that is ready to be rolled up."""
    whole = (
        select(ci_builds).where(~ci_builds.c.rolled_up).order_by(ci_builds.c.at.desc(), ci_builds.c.commit)
    )
    kept: Counter[tuple[int, str]] = Counter()
    found = []
    for build in connection.execute(whole):
        if build.mainline and kept[build.repository_id, build.job] < MAINLINE_COMMITS:
            kept[build.repository_id, build.job] += 1
        elif build.received_at < untouched_since:
            found.append((build.repository_id, build.id))
    return found


def roll_up(connection: Connection, build_id: int, untouched_since: Time) -> None:
    """Replace one build's results by counts, under its repository's lock. Its flakes stay on record."""
    still_due = ci_builds.c.id == build_id, ci_builds.c.received_at < untouched_since
    build = connection.execute(select(ci_builds).where(*still_due)).first()
    if build is None:
        return
    failures = select(ci_failures.c.test_id).where(ci_failures.c.repository_id == build.repository_id)
    troubled = set(connection.scalars(failures.distinct()))
    counts: dict[tuple[int, Time], Counts] = defaultdict(Counts)
    for row in connection.execute(select(ci_results).where(ci_results.c.build_id == build_id)):
        day = build.at[:10] if row.test_id in troubled else f"{build.at[:7]}-01"
        result = CommitResult(build.commit, build.job, build.at, comparable(tally_of(row), row.parameters))
        counts[row.test_id, day] += result.counts
    if counts:
        adding = upsert(connection, ci_days)
        sums = {name: ci_days.c[name] + adding.excluded[name] for name in COUNTS}
        connection.execute(
            adding.on_conflict_do_update(index_elements=["test_id", "day"], set_=sums),
            [
                {"repository_id": build.repository_id, "test_id": test_id, "day": day}
                | {name: getattr(found, name) for name in COUNTS}
                for (test_id, day), found in counts.items()
            ],
        )
    connection.execute(delete(ci_results).where(ci_results.c.build_id == build_id))
    connection.execute(delete(ci_failures).where(ci_failures.c.build_id == build_id, ~ci_failures.c.flaked))
    connection.execute(update(ci_builds).where(ci_builds.c.id == build_id).values(rolled_up=True))
