"""Load what CI has on record about tests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from app.events import Trust
from app.evidence import origins, symptoms
from app.flakes import ci_queries, stored_mentions
from app.flakes.rules import bare_failures
from app.flakes.rules.bare_failures import Meanwhile
from app.flakes.rules.ci_record import Build, Builds, CiFailure, CiTest
from app.flakes.rules.rates import MIN_TRIES
from app.flakes.rules.runs import LISTED, UNNAMED_RUN
from app.store.database import rows_in
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds, ci_failures, ci_results, ci_tests, ci_uploads

_EVER = "9999-12-31"
_DERIVED = ("signatures", "branch", "symptom", "origin", "bare")
_COPIED = [field.name for field in fields(CiFailure) if field.name not in _DERIVED]
_FAILURES = (
    select(
        *(column for column in ci_failures.c if column.name != "trace"),
        *ci_builds.c["commit", "job", "mainline", "branch", "trigger", "run"],
        ci_builds.c.at.label("first_run_at"),
        ci_builds.c.branch.label("ran_on"),
    )
    .select_from(ci_failures)
    .join(ci_builds)
    .where(~(ci_failures.c.outage & ci_failures.c.passed))
)


def troubled_keys(connection: Connection, repository_id: int) -> set[str]:
    """The keys of the tests that have flaked, or have lately failed on a branch or several pull requests."""
    query = select(ci_tests.c.key).select_from(ci_tests).join(ci_failures).join(ci_builds)
    query = query.where(ci_failures.c.repository_id == repository_id).group_by(ci_tests.c.key)
    pushed = ci_builds.c.mainline | ci_failures.c.pull.is_(None)
    own_fault = query.where(~ci_failures.c.outage, ci_failures.c.flaked | pushed)
    lasting = query.where(~ci_failures.c.passed, pushed).having(func.count() >= MIN_TRIES)
    bare = query.where((ci_builds.c.trigger == LISTED) | (ci_tests.c.mainline_at == ""))
    widespread = bare.having(func.count(ci_failures.c.pull.distinct()) >= bare_failures.SEVERAL)
    return {key for each in (own_fault, lasting, widespread) for key in connection.scalars(each)}


def tests(connection: Connection, repository_id: int, keys: Iterable[str]) -> list[CiTest]:
    """CI's tests with these keys (see `key_of`)."""
    own = select(ci_tests).where(ci_tests.c.repository_id == repository_id)
    rows = list(rows_in(connection, own, ci_tests.c.key, keys))
    failed = list(rows_in(connection, _FAILURES, ci_failures.c.test_id, [row.id for row in rows]))
    flakes: dict[int, list[CiFailure]] = defaultdict(list)
    failures: dict[int, list[CiFailure]] = defaultdict(list)
    listed: dict[int, list[CiFailure]] = defaultdict(list)
    on_pulls: dict[int, list[CiFailure]] = defaultdict(list)
    # Where the mainline's results are sent, they tell. Pull requests do break the same tests over and over.
    never_on_mainline = {row.id for row in rows if not row.mainline_at}
    in_ci = {mark for row in failed if row.trigger != LISTED for mark in _marks(row)}
    for row in failed:
        branch = ci_queries.release_of(row)
        if row.flaked or row.mainline or branch:
            (flakes if row.flaked else failures)[row.test_id].append(_failure(row, branch, bare=False))
        elif row.trigger == LISTED:
            listed[row.test_id] += [_failure(row, None, bare=True)] * in_ci.isdisjoint(_marks(row))
        elif row.pull and not row.outage and row.test_id in never_on_mainline:
            on_pulls[row.test_id].append(_failure(row, None, bare=True))
    for test_id, own_failures in on_pulls.items():
        # A project that reruns shows its flakes.
        if bare_failures.are_several(own_failures) and test_id not in flakes:
            listed[test_id] += own_failures
    # An outage says nothing of a test, unless it goes on from commit to commit.
    for test_id, own_failures in list(failures.items()):
        if len({each.commit for each in own_failures if each.outage}) < MIN_TRIES:
            failures[test_id] = [each for each in own_failures if not each.outage]
    results = ci_queries.recent(connection, list(failures), _EVER)
    days = ci_queries.days(connection, list(failures), _EVER)
    builds = _builds(connection, repository_id) if failures else {}
    return [
        CiTest(i, name, mainline_at, flakes[i], failures[i], results[i], days[i], builds, listed[i])
        for i, name, mainline_at in ((row.id, row.name, row.mainline_at) for row in rows)
    ]


def _marks(row: Row[Any]) -> list[tuple[object, ...]]:
    """By any of these, a failure in a list is one that CI has sent too."""
    return [(row.test_id, row.pull, mark) for mark in (row.at, row.url, row.run) if mark]


def _failure(row: Row[Any], branch: str | None, *, bare: bool) -> CiFailure:
    symptom, origin = row.symptom or None, row.origin or None
    if row.symptom is None and row.signatures:
        symptom = symptoms.of_signature(row.signatures[0])
        origin = origins.of_signature(row.signatures[0], symptom)
    values = {name: getattr(row, name) for name in _COPIED}
    return CiFailure(
        **values, signatures=tuple(row.signatures), branch=branch, symptom=symptom, origin=origin, bare=bare
    )


def meanwhile(connection: Connection, repository_id: int, failures: Sequence[CiFailure]) -> Meanwhile:
    """What else went on while tests failed so."""
    since, until = min(each.at for each in failures), max(each.at for each in failures) + "~"
    pull, build = summaries.c, ci_builds.c
    merged = select(pull.closed_at).where(
        pull.repository_id == repository_id,
        pull.closed_at.between(since, until),
        pull.state == "merged",
        pull.branch.is_(None),
        pull.trust > Trust.POLLED,
    )
    its_pull = func.min(func.coalesce(build.pull, ci_failures.c.pull))
    runs = (
        select(func.min(build.at), build.commit, its_pull)
        .outerjoin(ci_failures)
        .where(build.repository_id == repository_id, build.at.between(since, until))
        .where(~build.commit.startswith(UNNAMED_RUN))
    )
    began = [(at, commit, number) for at, commit, number in connection.execute(runs.group_by(build.commit))]
    authors = stored_mentions.authors(
        connection, repository_id, {each.pull for each in failures if each.pull}
    )
    return Meanwhile(
        sorted(connection.scalars(merged)),
        sorted(began, key=lambda run: run[0]),
        {n: each.author for n, each in authors.items()},
    )


def _builds(connection: Connection, repository_id: int) -> Builds:
    of_setup = exists().where(ci_tests.c.id == ci_failures.c.test_id, ci_tests.c.is_setup)
    cut_short = exists().where(
        ci_failures.c.build_id == ci_builds.c.id,
        ci_failures.c.test_id.is_(None) | of_setup,
        ~ci_failures.c.passed,
    ) | exists().where(ci_uploads.c.build_id == ci_builds.c.id, ci_uploads.c.partial)
    has_reports = exists().where(ci_results.c.build_id == ci_builds.c.id)
    query = select(ci_builds, cut_short.label("cut_short"), has_reports.label("has_reports")).where(
        ci_builds.c.repository_id == repository_id, ~ci_builds.c.rolled_up, ci_builds.c.pull.is_(None)
    )
    found: dict[tuple[str | None, str], list[Build]] = defaultdict(list)
    for row in connection.execute(query.order_by(*ci_builds.c["at", "commit", "id"])):
        if (release := ci_queries.release_of(row)) or row.mainline:
            facts = row.passed_attempt > 0, not row.cut_short, row.has_reports, bool(row.run)
            found[release, row.job].append(Build(row.id, row.commit, row.at, *facts))
    return dict(found)


def has_failure_lists(connection: Connection, repository_id: int) -> bool:
    own = ci_builds.c.repository_id == repository_id, ci_builds.c.trigger == LISTED
    return bool(connection.scalar(select(exists().where(*own))))
