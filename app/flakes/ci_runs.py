"""Write CI results, and roll old ones up into counts. The caller holds the repository's lock."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from app.flakes.ci_queries import COUNTS, TALLY, tally_of
from app.flakes.rules import runs
from app.flakes.rules.counts import CommitResult
from app.flakes.rules.mentions import key_of
from app.flakes.rules.runs import Result, Run
from app.store import register_stamps, repositories
from app.store.database import Store, chunks, rows_in, upsert
from app.store.tables.flakes import ci_builds, ci_days, ci_failures, ci_results, ci_tests, ci_uploads
from app.times import Time

MAINLINE_COMMITS = 100
"""So many commits of each job are never rolled up, however old: slowdowns are found in them."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A test that failed; without a name, a job that failed for another reason."""

    test: str | None
    signatures: tuple[str, ...]
    kind: str | None = "test"
    lost_ms: int = 0


class Build:
    """One job on one commit, as one attempt adds to it."""

    def __init__(
        self, connection: Connection, repository_id: int, run: Run, *, mainline: bool, now: Time
    ) -> None:
        self._connection, self._run, self._mainline = connection, run, mainline
        self._repository_id, self._at, self._now = repository_id, run.at or now, now
        same = ci_builds.c.commit == run.commit, ci_builds.c.job == run.job
        query = select(ci_builds).where(ci_builds.c.repository_id == repository_id, *same)
        row = connection.execute(query.order_by(ci_builds.c.id)).first()
        if row is None:
            new = {"commit": run.commit, "job": run.job, "at": self._at, "received_at": now}
            adding = insert(ci_builds).values(repository_id=repository_id, mainline=mainline, **new)
            row = connection.execute(adding.returning(ci_builds)).one()
        self._row = row
        self._own = {"repository_id": repository_id, "build_id": row.id}
        self._ids: dict[str, int] = {}

    def has(self, digest: str) -> bool:
        own = ci_uploads.c.build_id == self._row.id, ci_uploads.c.attempt == self._run.attempt
        return bool(self._connection.scalar(select(exists().where(*own, ci_uploads.c.digest == digest))))

    def claim(self, digest: str, *, outage: bool = False) -> bool:
        """Note an upload. False if it has been taken in before."""
        described = {name: getattr(self._run, name) for name in ("attempt", "branch", "pull", "url")}
        row = {**self._own, **described, "digest": digest, "outage": outage}
        adding = upsert(self._connection, ci_uploads).values(row).on_conflict_do_nothing()
        return self._connection.scalar(adding.returning(ci_uploads.c.digest)) is not None

    def add_results(self, results: Mapping[str, Result]) -> None:
        """Add what one report says of each test."""
        ids = self._test_ids(results)
        rows = []
        for chunk in chunks(results):
            these = ci_results.c.build_id == self._row.id, ci_results.c.test_id.in_([ids[n] for n in chunk])
            known = {row.test_id: row for row in self._connection.execute(select(ci_results).where(*these))}
            if known:
                self._connection.execute(delete(ci_results).where(*these))
            for name in chunk:
                total, parameters = results[name].tally, results[name].parameters
                if old := known.get(ids[name]):
                    total, parameters = total + tally_of(old), runs.joined(parameters, old.parameters)
                sums = {field: getattr(total, field) for field in TALLY}
                rows.append({**self._own, "test_id": ids[name], "parameters": parameters, **sums})
        if rows:
            self._connection.execute(insert(ci_results), rows)
            self._note_runs({ids[name]: result.tally.passed_ms for name, result in results.items()})

    def add_failures(self, failures: Sequence[Failure]) -> None:
        """Keep failures. One that both a log and a report show is kept once, with the signatures of both."""
        ids = self._test_ids({failure.test for failure in failures if failure.test})
        this_attempt = ci_failures.c.build_id == self._row.id, ci_failures.c.attempt == self._run.attempt
        stored = self._connection.execute(select(ci_failures).where(*this_attempt))
        known = {row.test_id: row for row in stored}
        where = {"attempt": self._run.attempt, "at": self._at, "pull": self._run.pull, "url": self._run.url}
        for failure in failures:
            test_id = ids[failure.test] if failure.test else None
            if old := known.get(test_id):
                both = sorted({*old.signatures, *failure.signatures})[: runs.MAX_SIGNATURES]
                merging = update(ci_failures).values(
                    signatures=both, lost_ms=old.lost_ms + failure.lost_ms, at=min(old.at, self._at)
                )
                self._connection.execute(merging.where(ci_failures.c.id == old.id))
            else:
                what = {"signatures": failure.signatures, "kind": failure.kind, "lost_ms": failure.lost_ms}
                row = {**self._own, **where, **what, "test_id": test_id, "flaked": False}
                self._connection.execute(insert(ci_failures).values(row))

    def finish(self, *, job_passed: bool = False) -> None:
        """Bring the build up to date, and mark the failures that are now known to be flakes."""
        row = self._row
        passed = max(row.passed_attempt, self._run.attempt if job_passed else 0)
        changing = update(ci_builds).values(
            at=min(row.at, self._at),
            mainline=row.mainline or self._mainline,
            rolled_up=False,
            received_at=self._now,
            passed_attempt=passed,
        )
        self._connection.execute(changing.where(ci_builds.c.id == row.id))
        troubled = ci_results.c.build_id == row.id, ci_results.c.failed + ci_results.c.retried > 0
        flaky = [
            result.test_id
            for result in self._connection.execute(select(ci_results).where(*troubled))
            if runs.comparable(tally_of(result), result.parameters).is_flaky
        ]
        marking = update(ci_failures).where(ci_failures.c.build_id == row.id).values(flaked=True)
        self._connection.execute(marking.where(ci_failures.c.attempt < passed))
        for chunk in chunks(flaky):
            self._connection.execute(marking.where(ci_failures.c.test_id.in_(chunk)))

    def _test_ids(self, names: Collection[str]) -> dict[str, int]:
        keys = {name: key_of(name) for name in names if name not in self._ids}
        own = select(ci_tests.c.name, ci_tests.c.id).where(ci_tests.c.repository_id == self._repository_id)
        found = rows_in(
            self._connection, own.order_by(ci_tests.c.id.desc()), ci_tests.c.key, set(keys.values())
        )
        self._ids |= {row.name: row.id for row in found}
        new: list[dict[str, Any]] = [
            {"repository_id": self._repository_id, "key": key, "name": name}
            for name, key in keys.items()
            if name not in self._ids
        ]
        if new:
            added = self._connection.execute(insert(ci_tests).returning(ci_tests.c.name, ci_tests.c.id), new)
            self._ids |= {row.name: row.id for row in added}
        return self._ids

    def _note_runs(self, durations: Mapping[int, int]) -> None:
        if not self._mainline:
            return
        for chunk in chunks(durations):
            older = ci_tests.c.id.in_(chunk), ci_tests.c.mainline_at < self._at
            self._connection.execute(update(ci_tests).where(*older).values(mainline_at=self._at))
        shorter = ci_tests.c.id == bindparam("test"), ci_tests.c.longest_ms < bindparam("ms")
        self._connection.execute(
            update(ci_tests).where(*shorter).values(longest_ms=bindparam("ms")),
            [{"test": test_id, "ms": ms} for test_id, ms in durations.items()],
        )


def ready_to_roll_up(connection: Connection, untouched_since: Time) -> list[tuple[int, int]]:
    """The repository's and the build's id for each build that is ready to be rolled up."""
    whole = select(ci_builds).where(~ci_builds.c.rolled_up)
    kept: Counter[tuple[int, str]] = Counter()
    found = []
    for build in connection.execute(whole.order_by(ci_builds.c.at.desc(), ci_builds.c.commit)):
        if build.mainline and kept[build.repository_id, build.job] < MAINLINE_COMMITS:
            kept[build.repository_id, build.job] += 1
        elif build.received_at < untouched_since:
            found.append((build.repository_id, build.id))
    return found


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
        for row in connection.execute(select(ci_results).where(own).limit(limit)):
            result = CommitResult(
                build.commit, build.job, build.at, runs.comparable(tally_of(row), row.parameters)
            )
            day = build.at[:10] if row.test_id in troubled else f"{build.at[:7]}-01"
            rows.append(
                {
                    "repository_id": build.repository_id,
                    "test_id": row.test_id,
                    "day": day,
                    **asdict(result.counts),
                }
            )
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
                delete(ci_failures).where(ci_failures.c.build_id == build_id, ~ci_failures.c.flaked)
            )
            connection.execute(update(ci_builds).where(ci_builds.c.id == build_id).values(rolled_up=True))
        register_stamps.restamp(connection, build.repository_id)
    return len(rows) == limit
