from itertools import permutations

from app.flakes.rules.counts import CommitResult, Counts, Tally, combine, is_outage, tally
from app.sources.junit import Attempt, Case


def case(outcome, *results):
    return Case("C", "t", "", None, outcome, tuple(Attempt(result, 2.0) for result in results or [outcome]))


def test_one_run():
    assert tally([case("passed")] * 2) == Tally(passed=1, timed=1, passed_ms=4000)
    assert tally([case("skipped")]) == Tally()
    assert tally([case("flaky", "failed", "error", "passed")]) == Tally(
        retried=1, failed_attempts=2, failed_ms=4000
    )


def test_one_parameter_failing_while_another_passes_is_no_flake():
    assert tally([case("passed"), case("failed")]) == Tally(failed=1, failed_attempts=1, failed_ms=2000)


def test_only_the_same_commit_and_job_make_a_flake_in_any_order():
    passed, failed = tally([case("passed")]), tally([case("failed")])
    results = [
        CommitResult("a", "linux", "2024-05-01T23:00:00Z", failed),
        CommitResult("a", "linux", "2024-05-02T01:00:00Z", passed),
        CommitResult("a", "windows", "2024-05-02T01:00:00Z", failed),
        CommitResult("b", "windows", "2024-05-02T02:00:00Z", passed),
    ]
    for order in permutations(results):
        assert [(result.at[:10], result.counts) for result in combine(order)] == [
            ("2024-05-01", Counts(clean=1, flaked=1, lost_ms=2000)),
            ("2024-05-02", Counts(failed=1)),
            ("2024-05-02", Counts(clean=1)),
        ]


def test_outages():
    assert is_outage([case("error")] * 9 + [case("passed")] + [case("skipped")] * 50)
    assert not is_outage([case("failed")] * 5 + [case("passed")] * 5)
    assert not is_outage([case("failed")] * 2)
