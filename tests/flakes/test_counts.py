from app.flakes.rules.counts import Tally, tally
from app.sources.reports import Attempt, Case


def case(outcome, *results):
    return Case("C", "t", (), None, outcome, tuple(Attempt(result, 2.0) for result in results or [outcome]))


def test_one_run():
    assert tally([case("passed")] * 2) == Tally(passed=1, timed=1, passed_ms=4000)
    assert tally([case("skipped")]) == Tally()
    assert tally([case("flaky", "failed", "error", "passed")]) == Tally(
        retried=1, failed_attempts=2, failed_ms=4000
    )


def test_one_parameter_failing_while_another_passes_is_no_flake():
    assert tally([case("passed"), case("failed")]) == Tally(failed=1, failed_attempts=1, failed_ms=2000)
