"""Which commit a CI run tested, and on which branch, where its upload did not say all of that."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, exists, func, null, select, update

from app.context import Context
from app.events import Trust
from app.flakes import ci_queries
from app.flakes.rules.runs import Run, either_abbreviates
from app.lifecycle.commits import is_default_branch
from app.store import register_stamps, repositories
from app.store.database import Store, rows_in
from app.store.repositories import Repository
from app.store.tables.core import events
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds, ci_results, ci_tests, ci_uploads
from app.times import Time

_SHORT = 7
_WAS_SAID = exists().where(
    ci_uploads.c.build_id == ci_builds.c.id, ci_uploads.c.branch.is_not(None) | ci_uploads.c.pull.is_not(None)
)


def is_mainline(run: Run, repository: Repository) -> bool:
    """Whether the run itself says that it tested the default branch."""
    is_branch = run.tests_its_commit and run.pull is None and run.branch is not None
    return is_branch and is_default_branch(run.branch, repository.default_branch)


def adopt(connection: Connection, repository_id: int, commit: str) -> str:
    """The name to store `commit` under. Builds that have a shorter hash of it take that name too."""
    name = ci_queries.commit_named(connection, repository_id, commit)
    if shorter := [
        each for each in ci_queries.spellings(connection, repository_id, name) if len(each) < len(name)
    ]:
        own = ci_builds.c.repository_id == repository_id, ci_builds.c.commit.in_(shorter)
        connection.execute(update(ci_builds).where(*own).values(commit=name))
    return name


def note_mainline(connection: Connection, build_id: int, at: Time) -> None:
    """Note that a build's tests ran on the mainline, which was not known when they were stored."""
    its_tests = ci_tests.c.id.in_(select(ci_results.c.test_id).where(ci_results.c.build_id == build_id))
    connection.execute(update(ci_tests).where(its_tests, ci_tests.c.mainline_at < at).values(mainline_at=at))


def place_all(context: Context) -> None:
    """`place` every build: a merge may be heard of after its results."""
    for repository in context.repositories():
        place(context.store, repository)


def place(store: Store, repository: Repository, commit: str | None = None) -> None:
    """Give the builds that came without a branch, of one commit or of all, that of their commit."""
    query = select(ci_builds).where(
        ci_builds.c.repository_id == repository.id, ~ci_builds.c.mainline, ~ci_builds.c.rolled_up, ~_WAS_SAID
    )
    with store.read() as connection:
        if commit is not None:
            query = query.where(
                ci_builds.c.commit == ci_queries.commit_named(connection, repository.id, commit)
            )
        rows = connection.execute(query).all()
        builds = [row for row in rows if Run(row.commit, trigger=row.trigger).tests_its_commit]
        known = _branches(connection, repository, {row.commit for row in builds})
    changes = []
    for build in builds:
        branches = known[build.commit]
        if default := [each for each in branches if is_default_branch(each, repository.default_branch)]:
            changes.append((build, True, min(filter(None, default), default=repository.default_branch)))
        elif (branch := min(filter(None, branches), default=None)) != build.branch:
            changes.append((build, False, branch))
    if not changes:
        return
    with store.write() as connection:
        if repositories.lock(connection, repository.id):
            for build, mainline, branch in changes:
                placing = update(ci_builds).where(ci_builds.c.id == build.id, ~_WAS_SAID)
                if connection.execute(placing.values(mainline=mainline, branch=branch)).rowcount and mainline:
                    note_mainline(connection, build.id, build.at)
            register_stamps.restamp(connection, repository.id)


def _branches(
    connection: Connection, repository: Repository, commits: Collection[str]
) -> dict[str, set[str | None]]:
    """The branches that other builds, pushes and merges show each commit on. None is the default branch."""
    found: dict[str, set[str | None]] = defaultdict(set)
    others = select(ci_builds).where(
        ci_builds.c.repository_id == repository.id, ci_builds.c.pull.is_(None), _WAS_SAID
    )
    for row in rows_in(connection, others, ci_builds.c.commit, commits):
        if Run(row.commit, trigger=row.trigger).tests_its_commit:
            found[row.commit].add(row.branch)
    by_start: dict[str, list[str]] = defaultdict(list)
    for commit in commits:
        by_start[commit[:_SHORT]].append(commit)
    pushed, branch = events.c.data["sha"].as_string(), events.c.data["branch"].as_string()
    pushes = select(pushed, branch).where(
        events.c.repository_id == repository.id,
        events.c.thread_id.is_(None),
        events.c.trust > Trust.POLLED,
        branch.is_not(None),
    )
    merged = summaries.c.facts["commit"].as_string()
    merges = select(merged, null()).where(
        summaries.c.repository_id == repository.id,
        summaries.c.state == "merged",
        summaries.c.trust > Trust.POLLED,
        summaries.c.facts["on_default_branch"].as_boolean(),
    )
    for query, column in ((pushes, pushed), (merges, merged)):
        for sha, name in rows_in(connection, query, func.substr(column, 1, _SHORT), by_start):
            for commit in by_start[sha[:_SHORT]]:
                if either_abbreviates(sha, commit):
                    found[commit].add(name)
    return found
