"""The register when two repositories turn out to be one."""

from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.store import merging
from tests.examples import at
from tests.flakes.example_runs import TEST, TIMEOUT, ran, register, report, repository


def test_the_other_names_flakes_appear_at_once(box):
    other = ci_results.repository_named(box.context, "example-org/gadgets")
    for attempt, error in enumerate((TIMEOUT, None), 1):
        ci_results.record_run(
            box.context, other, [report(testSpin=error)], Run("abc1234", at=at(1), attempt=attempt)
        )
    ran(box, "abc9999", 5, TIMEOUT)
    assert register(box) == {}
    home = repository(box)
    with box.store.write() as connection:
        merging.absorb(connection, other.id, into=home.id)
    assert list(register(box)) == [TEST]
