"""The results of set-ups: of each class, file or group that has once failed outside its tests.

A report names a set-up only when it fails. It has passed wherever one of its tests passed and it did not
fail, so those passes are added here, and the set-up is then judged like any test.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Connection, func, literal, select, update

from app.flakes import ci_queries
from app.flakes.rules import runs
from app.flakes.rules.runs import Results
from app.store.database import chunks, upsert
from app.store.tables.flakes import ci_results, ci_tests

_PYTHON_FILE = re.compile(r"\S+\.py(?=::|$)")
_SUMS = (*ci_queries.TALLY, "passed_in")
_BOUNDARY = re.compile(r"[.$+ ]")


def known(connection: Connection, repository_id: int) -> dict[str, int]:
    """The id of each set-up, by its name."""
    query = select(*ci_tests.c["name", "id"]).where(ci_tests.c.repository_id == repository_id)
    return {row.name: row.id for row in connection.execute(query.where(ci_tests.c.is_setup))}


def passed_in(results: Results, setups: Collection[str]) -> set[str]:
    """Those of the `setups` that have a test which passed among `results`."""
    if not setups:
        return set()
    passed = {name: each for name, each in results.items() if each.tally.passed or each.tally.retried}
    places = {place for name in passed for place in _places(name)}
    suites = {(each.case.file or "", each.case.suites) for each in passed.values() if each.case}
    places |= {_plain(runs.name_of_suite(*suite)) for suite in suites}
    return {name for name in setups if _plain(name) in places}


def add(connection: Connection, repository_id: int, new: Mapping[str, int]) -> None:
    """Note set-ups that have failed for the first time, with the passes that stored results show."""
    by_place = {_plain(name): test_id for name, test_id in new.items()}
    members: dict[int, list[int]] = defaultdict(list)
    for test_id, name in ci_queries.names(connection, repository_id).items():
        for place in by_place.keys() & _places(name):
            members[by_place[place]].append(test_id)
    for chunk in chunks(new.values()):
        connection.execute(update(ci_tests).where(ci_tests.c.id.in_(chunk)).values(is_setup=True))
    attempt = ci_results.c["repository_id", "build_id", "attempt"]
    for setup, tests in members.items():
        for chunk in chunks(tests):
            passes = (
                select(
                    *attempt,
                    func.min(ci_results.c.at),
                    literal(setup),
                    *(literal(int(name == "passed")) for name in _SUMS),
                )
                .where(ci_results.c.test_id.in_(chunk), ci_results.c.passed + ci_results.c.retried > 0)
                .group_by(*attempt)
            )
            columns = [*attempt.keys(), "at", "test_id", *_SUMS]
            connection.execute(
                upsert(connection, ci_results).from_select(columns, passes).on_conflict_do_nothing()
            )


def _plain(name: str) -> str:
    """A name with one spelling for a Python module, and one for a step."""
    if file := _PYTHON_FILE.match(name):
        name = file[0].removesuffix(".py").replace("/", ".") + name[file.end() :]
    return name.replace("::", ".").replace(" › ", " ").replace(" > ", " ")


def _places(name: str) -> Iterator[str]:
    """Whatever the test lies in. A package is not the set-up of those below it."""
    plain = _plain(name)
    for boundary in _BOUNDARY.finditer(plain):
        yield (place := plain[: boundary.start()])
        if (own := place.rpartition(".")[2])[:1].isupper():
            yield own  # A suite may be named after its class, without the package.
