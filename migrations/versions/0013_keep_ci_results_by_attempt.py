"""Keep CI results by attempt, and judge them again.

No run is lost. A pass that came beside a failure, and not in another attempt, stops making it a flake,
and so does an outage. What was rolled up stays as it was judged: the results behind it are gone.
"""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SUMS = ("passed", "retried", "failed", "failed_attempts", "failed_ms", "timed", "passed_ms")


def upgrade() -> None:
    from app.flakes import ci_verdicts

    for name in ("trigger", "run"):
        op.add_column("ci_builds", sa.Column(name, sa.Text(), server_default="", nullable=False))
    op.add_column("ci_builds", sa.Column("branch", sa.Text()))
    op.add_column("ci_builds", sa.Column("pull", sa.BigInteger()))
    for table, name in (("ci_failures", "passed"), ("ci_failures", "outage"), ("ci_uploads", "partial")):
        op.add_column(table, sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("ci_uploads", sa.Column("at", sa.Text(), server_default="", nullable=False))
    op.execute("UPDATE ci_failures SET passed = flaked")
    _key_results_by_attempt()
    _place_builds()
    _split_results()
    with op.batch_alter_table("ci_uploads") as batch:
        batch.drop_column("outage")
    connection, builds = op.get_bind(), _table("ci_builds")
    failed = sa.select(builds.c.repository_id, builds.c.commit).where(
        builds.c.id.in_(sa.select(_table("ci_failures").c.build_id))
    )
    for repository_id, commit in connection.execute(failed.distinct()).all():
        ci_verdicts.judge(connection, repository_id, commit)


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)


def _key_results_by_attempt() -> None:
    op.execute("CREATE TABLE old_ci_results AS SELECT * FROM ci_results")
    op.drop_table("ci_results")
    parents = {"test_id": "ci_tests", "build_id": "ci_builds", "repository_id": "repositories"}
    op.create_table(
        "ci_results",
        *(sa.Column(name, ID, nullable=False) for name in parents),
        sa.Column("attempt", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in (*SUMS, "passed_in")),
        sa.Column("parameters", sa.JSON(none_as_null=True)),
        sa.Column("at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("test_id", "build_id", "attempt", name="pk_ci_results"),
        *(
            sa.ForeignKeyConstraint([name], [f"{parent}.id"], f"fk_ci_results_{name}", ondelete="CASCADE")
            for name, parent in parents.items()
        ),
    )
    kept = (*parents, *SUMS, "parameters")
    op.execute(
        f"INSERT INTO ci_results ({', '.join(kept)}, attempt, passed_in, at) "
        f"SELECT {', '.join(f'r.{name}' for name in kept)}, coalesce(u.attempt, 1), 0, b.at "
        "FROM old_ci_results r JOIN ci_builds b ON b.id = r.build_id LEFT JOIN "
        "(SELECT build_id, min(attempt) AS attempt FROM ci_uploads GROUP BY build_id) u ON u.build_id = b.id"
    )
    op.drop_table("old_ci_results")
    for name in ("build_id", "repository_id"):
        op.create_index(f"ix_ci_results_{name}", "ci_results", [name])


def _place_builds() -> None:
    """Give each build its longest hash and its branch.

    An upload without a branch was documented to be of the default one. It stays so, unless the other
    uploads of its commit all name a pull request or another branch.
    """
    from app.flakes.rules.runs import is_abbreviation
    from app.lifecycle.commits import is_default_branch

    connection, builds, uploads = op.get_bind(), _table("ci_builds"), _table("ci_uploads")
    defaults = {row.id: row.default_branch for row in connection.execute(sa.select(_table("repositories")))}
    rows = connection.execute(sa.select(builds)).all()
    near: dict[tuple[int, str], set[str]] = defaultdict(set)
    for row in rows:
        near[row.repository_id, row.commit[:7]].add(row.commit)
    said: dict[int, set[tuple[int, str]]] = defaultdict(set)
    places = sa.select(*uploads.c["build_id", "pull", "branch"]).distinct()
    for build_id, pull, branch in connection.execute(places):
        if pull or branch:
            said[build_id].add((pull or 0, branch or ""))
    names, of_commit = {}, defaultdict[tuple[int, str], set[tuple[int, str]]](set)
    for row in rows:
        longer = [
            each for each in near[row.repository_id, row.commit[:7]] if is_abbreviation(row.commit, each)
        ]
        longest = max(longer, key=len, default=row.commit)
        names[row.id] = longest if all(map(longest.startswith, longer)) else row.commit
        of_commit[row.repository_id, names[row.id]] |= said[row.id]
    for row in rows:
        known = said[row.id] or of_commit[row.repository_id, names[row.id]]
        default = {
            (n, name) for n, name in known if not n and is_default_branch(name, defaults[row.repository_id])
        }
        pull, branch = min((row.mainline and default) or known, default=(0, ""))
        mainline = row.mainline and bool(default or not known)
        new = {"commit": names[row.id], "branch": branch or None, "pull": pull or None, "mainline": mainline}
        connection.execute(sa.update(builds).where(builds.c.id == row.id).values(new))


def _split_results() -> None:
    """Share out each sum that holds a failure among the attempts that its failures and uploads show."""
    connection = op.get_bind()
    results, builds, uploads, failures = map(_table, ("ci_results", "ci_builds", "ci_uploads", "ci_failures"))
    results.c.parameters.type = sa.JSON(none_as_null=True)
    jobs = {row.id: (row.repository_id, row.job) for row in connection.execute(sa.select(builds))}
    reported: dict[int, set[int]] = defaultdict(set)
    numbered = set()
    is_report = ~uploads.c.outage & ~uploads.c.digest.startswith("log:")
    sent = sa.select(*uploads.c["build_id", "attempt", "url"], is_report).distinct()
    for build_id, attempt, url, has_results in connection.execute(sent):
        if has_results:
            reported[build_id].add(attempt)
        if attempt > 1 or "/actions/runs/" in (url or ""):
            numbered.add(jobs[build_id])
    failed_in: dict[tuple[int, int], set[int]] = defaultdict(set)
    for row in connection.execute(sa.select(*failures.c["build_id", "test_id", "attempt"])):
        failed_in[row.build_id, row.test_id].add(row.attempt)
    troubled = connection.execute(sa.select(results).where(results.c.failed + results.c.retried > 0)).all()
    always_failed = _always_failed(results, builds)
    for row in troubled:
        job, attempts = jobs[row.build_id], reported[row.build_id]
        failed = sorted(attempts & failed_in[row.build_id, row.test_id]) or [row.attempt]
        clean = sorted(attempts.difference(failed), key=lambda number: (number < failed[0], number))
        # A named job that never numbered its attempts was told that two uploads are enough for a rerun.
        # Only a test that failed on every commit shows that they were of two environments.
        is_trusted = job[1] and job not in numbered and (row.test_id, job[1]) not in always_failed
        passed_in = clean[0] if clean else failed[-1] + 1 if is_trusted else failed[0]
        this = results.c.test_id == row.test_id, results.c.build_id == row.build_id
        connection.execute(sa.delete(results).where(*this))
        connection.execute(sa.insert(results), _parts(row._asdict(), failed, passed_in))


def _always_failed(results: sa.Table, builds: sa.Table) -> set[tuple[int, str]]:
    """Each test and job whose newest three builds, at least, all have a failure of it."""
    newest = sa.func.row_number().over(
        partition_by=(results.c.test_id, builds.c.job), order_by=builds.c.at.desc()
    )
    ever = sa.select(results.c.test_id).where(results.c.failed > 0).correlate(None)
    ranked = (
        sa.select(results.c.test_id, builds.c.job, results.c.failed, newest.label("place"))
        .join_from(results, builds, builds.c.id == results.c.build_id)
        .where(results.c.test_id.in_(ever))
        .subquery()
    )
    query = sa.select(ranked.c.test_id, ranked.c.job).where(ranked.c.place <= 3, ranked.c.failed > 0)
    rows = op.get_bind().execute(query.group_by(ranked.c.test_id, ranked.c.job).having(sa.func.count() == 3))
    return {(test_id, job) for test_id, job in rows}


def _parts(whole: dict[str, Any], failed: list[int], passed_in: int) -> list[dict[str, Any]]:
    """A row for each attempt. They add up to `whole`."""
    parts: dict[int, dict[str, Any]] = {}

    def add(attempt: int, outcome: str, **sums: int) -> None:
        parameters = whole["parameters"] and {"passed": [], "failed": []}
        empty = whole | dict.fromkeys(SUMS, 0) | {"attempt": attempt, "parameters": parameters}
        part = parts.setdefault(attempt, empty)
        part |= {name: part[name] + value for name, value in sums.items()}
        if parameters:
            part["parameters"][outcome] = whole["parameters"][outcome]

    runs = ["failed"] * whole["failed"] + ["retried"] * whole["retried"]
    for index, kind in enumerate(runs):
        add(failed[index * len(failed) // len(runs)], "failed", **{kind: 1})
    add(failed[0], "failed", failed_attempts=whole["failed_attempts"], failed_ms=whole["failed_ms"])
    if whole["passed"]:
        add(passed_in, "passed", **{name: whole[name] for name in ("passed", "timed", "passed_ms")})
    return list(parts.values())
