"""Write CI results. The caller holds the repository's lock."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, select, update

from app.evidence import origins, symptoms
from app.flakes import ci_commits, ci_setups, ci_traces, ci_verdicts
from app.flakes.ci_queries import TALLY, result_of
from app.flakes.rules import runs
from app.flakes.rules.counts import Tally
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.rules.runs import Result, Results, Run
from app.store import candidates
from app.store.database import chunks, rows_in, upsert
from app.store.repositories import Repository
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_tests, ci_uploads
from app.times import Time


@dataclass(frozen=True, slots=True)
class Failure:
    """A test that failed; without a name, a job that failed for another reason."""

    test: str | None
    signatures: tuple[str, ...]
    kind: str | None = "test"
    lost_ms: int = 0
    trace: str | None = field(default=None, repr=False)
    """Like the rest below, no part of the digest by which a log is known again."""
    symptom: str = field(default="", repr=False)
    origin: str = field(default="", repr=False)
    """Both are empty for none. Rows from before they were kept have null."""

    def shown_by(self, text: str | None) -> "Failure":
        """With the symptom and origin that its own text shows, or else its signature."""
        signature = next(iter(self.signatures), None)
        symptom = symptoms.of_failure(text) if text else None
        symptom = symptom or (symptoms.of_signature(signature) if signature and not text else None)
        origin = origins.of_failure(text or "", signature, symptom)
        return replace(self, symptom=symptom or "", origin=origin or "")

    def joined(self, old: Mapping[str, Any]) -> dict[str, Any]:
        """The columns of a stored failure that this is another account of. Their order does not matter."""
        return {
            "signatures": sorted({*old["signatures"], *self.signatures})[: runs.MAX_SIGNATURES],
            "lost_ms": old["lost_ms"] + self.lost_ms,
            **{
                name: max(given, key=lambda text: (len(text), text), default=None)
                for name in ("trace", "symptom", "origin")
                for given in [[each for each in (old[name], getattr(self, name)) if each is not None]]
            },
        }

    @property
    def columns(self) -> dict[str, Any]:
        """Those of a new row."""
        own = {name: value for name, value in asdict(self).items() if name != "test"}
        return own | {"flaked": False}


class Build:
    """One run of one job on one commit, as one attempt adds to it."""

    def __init__(self, connection: Connection, repository: Repository, run: Run, now: Time) -> None:
        self._connection = connection
        self._repository_id, self._at, self._now = repository.id, run.at or now, now
        self._mainline = ci_commits.is_mainline(run, repository)
        commit = ci_commits.adopt(connection, repository.id, run.commit or "")
        identity = {"commit": commit, "job": run.job, "trigger": run.trigger, "run": run.run}
        query = select(ci_builds).filter_by(repository_id=repository.id, **identity).order_by(ci_builds.c.id)
        row = next((each for each in connection.execute(query).all() if _may_be(each, run)), None)
        if row is None:
            place = {"mainline": self._mainline, "branch": run.branch, "pull": run.pull}
            new = {**identity, **place, "repository_id": repository.id, "at": self._at, "received_at": now}
            row = connection.execute(insert(ci_builds).values(new).returning(ci_builds)).one()
        pages = select(ci_uploads.c.url).where(ci_uploads.c.build_id == row.id, ci_uploads.c.url != "")
        run = replace(run, attempt=runs.attempt_after(run, connection.scalars(pages.distinct()).all()))
        self._row, self._run = row, run
        self._own = {"repository_id": repository.id, "build_id": row.id, "attempt": run.attempt}
        self._ids: dict[str, int] = {}
        self._setups = ci_setups.known(connection, repository.id)
        self._new_setups: dict[str, int] = {}

    def has(self, digest: str) -> bool:
        own = ci_uploads.c.build_id == self._row.id, ci_uploads.c.attempt == self._run.attempt
        return bool(self._connection.scalar(select(exists().where(*own, ci_uploads.c.digest == digest))))

    def claim(self, digest: str) -> bool:
        """Note an upload. False if it has been taken in before."""
        described = {name: getattr(self._run, name) for name in ("branch", "pull", "url", "partial")}
        row = {**self._own, **described, "digest": digest, "at": self._at}
        adding = upsert(self._connection, ci_uploads).values(row).on_conflict_do_nothing()
        return self._connection.scalar(adding.returning(ci_uploads.c.digest)) is not None

    def add_results(self, results: Results) -> None:
        """Add what one report says of each test, and of the set-ups around them."""
        passes = dict.fromkeys(ci_setups.passed_in(results, self._setups), Result(Tally(passed=1)))
        results = passes | results
        ids = self._test_ids(results)
        rows = []
        for chunk in chunks(results):
            these = (
                ci_results.c.build_id == self._row.id,
                ci_results.c.attempt == self._run.attempt,
                ci_results.c.test_id.in_([ids[name] for name in chunk]),
            )
            known = {row.test_id: row for row in self._connection.execute(select(ci_results).where(*these))}
            if known:
                self._connection.execute(delete(ci_results).where(*these))
            for name in chunk:
                total, at = results[name], self._at
                old = known.get(ids[name])
                if total.case and total.case.role != "test" and name not in self._setups:
                    self._new_setups[name] = ids[name]
                if old and name in passes and total is passes[name]:
                    total, at = result_of(old), old.at
                # A set-up's pass is only inferred, and its failure in the same attempt undoes it.
                elif old and (name not in self._setups or old.failed or old.retried):
                    total, at = total + result_of(old), min(at, old.at)
                sums = {column: getattr(total.tally, column) for column in TALLY}
                rest = {"parameters": total.parameters, "passed_in": total.passed_in, "at": at}
                rows.append({**self._own, "test_id": ids[name], **sums, **rest})
        if rows:
            self._connection.execute(insert(ci_results), rows)
            self._note_runs({ids[name]: result.tally.passed_ms for name, result in results.items()})

    def add_failures(self, failures: Sequence[Failure]) -> None:
        """Keep failures. One that both a log and a report show is kept once, with the signatures of both."""
        ids = self._test_ids({failure.test for failure in failures if failure.test})
        this_attempt = ci_failures.c.build_id == self._row.id, ci_failures.c.attempt == self._run.attempt
        stored = select(ci_failures).where(*this_attempt)
        named = rows_in(
            self._connection, stored, ci_failures.c.test_id, [ids[f.test] for f in failures if f.test]
        )
        nameless = self._connection.execute(stored.where(ci_failures.c.test_id.is_(None))).all()
        known, new = {row.test_id: row for row in (*named, *nameless)}, []
        where = {"at": self._at, "pull": self._run.pull, "url": self._run.url}
        for failure in failures:
            test_id = ids[failure.test] if failure.test else None
            if old := known.get(test_id):
                merging = update(ci_failures).values(
                    **failure.joined(old._asdict()), at=min(old.at, self._at)
                )
                self._connection.execute(merging.where(ci_failures.c.id == old.id))
            else:
                new.append({**self._own, **where, **failure.columns, "test_id": test_id})
        if new:
            self._connection.execute(insert(ci_failures), new)

    def finish(self, *, job_passed: bool = False) -> None:
        """Bring the build up to date."""
        row, run = self._row, self._run
        if self._new_setups:
            ci_setups.add(self._connection, self._repository_id, self._new_setups)
        place = {}
        if run.branch or run.pull:
            pull = row.pull or run.pull
            place = {
                "branch": run.branch or row.branch,
                "pull": pull,
                "mainline": self._mainline and not pull,
            }
        changing = update(ci_builds).values(
            at=min(row.at, self._at),
            rolled_up=False,
            received_at=self._now,
            passed_attempt=max(row.passed_attempt, run.attempt if job_passed else 0),
            **place,
        )
        self._connection.execute(changing.where(ci_builds.c.id == row.id))
        if self._mainline and not row.mainline:
            ci_commits.note_mainline(self._connection, row.id, row.at)

    def judge(self) -> None:
        """Judge the commit's failures again. A job that has none changes no verdict."""
        row = self._row
        job = ci_builds.c.commit == row.commit, ci_builds.c.job == row.job
        failed = (
            select(ci_failures.c.id)
            .join(ci_builds)
            .where(ci_builds.c.repository_id == row.repository_id, *job)
        )
        if self._connection.execute(failed.limit(1)).first():
            ci_verdicts.judge(self._connection, self._repository_id, row.commit)
            its_tests = select(ci_failures.c.test_id).where(ci_failures.c.build_id == row.id).correlate(None)
            ci_traces.drop_surplus(self._connection, its_tests)

    def rename(self, later: Mapping[str, str]) -> None:
        """Tie the tests that an older version stored to their names now, given by the earlier ones."""
        by_parts = {parsed(old).parts: new for old, new in later.items()}
        waiting = select(*ci_tests.c["id", "name"]).filter_by(
            repository_id=self._repository_id, later_name=""
        )
        for row in list(rows_in(self._connection, waiting, ci_tests.c.key, set(map(key_of, later)))):
            old = parsed(row.name)
            # A name that has only grown is found without help.
            if (new := by_parts.get(old.parts)) and not old.abbreviates(parsed(new)):
                self._connection.execute(update(ci_tests).filter_by(id=row.id).values(later_name=new))

    def _test_ids(self, names: Collection[str]) -> dict[str, int]:
        self._ids |= test_ids(self._connection, self._repository_id, [n for n in names if n not in self._ids])
        return self._ids

    def _note_runs(self, durations: Mapping[int, int]) -> None:
        for chunk in chunks(durations if self._mainline or self._row.mainline else ()):
            older = ci_tests.c.id.in_(chunk), ci_tests.c.mainline_at < self._at
            self._connection.execute(update(ci_tests).where(*older).values(mainline_at=self._at))
        shorter = ci_tests.c.id == bindparam("test"), ci_tests.c.longest_ms < bindparam("ms")
        self._connection.execute(
            update(ci_tests).where(*shorter).values(longest_ms=bindparam("ms")),
            [{"test": test_id, "ms": ms} for test_id, ms in durations.items()],
        )


def test_ids(connection: Connection, repository_id: int, names: Iterable[str]) -> dict[str, int]:
    """The id of each of these tests, and perhaps of others. New ones are added."""
    keys = {name: key_of(name) for name in names}
    own = select(ci_tests.c.name, ci_tests.c.id).where(ci_tests.c.repository_id == repository_id)
    found = rows_in(connection, own.order_by(ci_tests.c.id.desc()), ci_tests.c.key, set(keys.values()))
    ids = {row.name: row.id for row in found}
    new: list[dict[str, Any]] = [
        {"repository_id": repository_id, "key": key, "name": name, "later_name": None}
        for name, key in keys.items()
        if name not in ids
    ]
    if new:
        added = connection.execute(insert(ci_tests).returning(ci_tests.c.name, ci_tests.c.id), new)
        ids |= {row.name: row.id for row in added}
        # Earlier threads may have named these tests.
        candidates.mark_threads(connection, repository_id, {row["key"] for row in new})
    return ids


def _may_be(build: Row[Any], run: Run) -> bool:
    """Whether `run` may be an attempt at `build`. A pull request's run and a branch's are not one."""
    if run.run or not (run.branch or run.pull) or not (build.branch or build.pull):
        return True
    return bool(run.pull == build.pull and (run.pull or run.branch == build.branch))
