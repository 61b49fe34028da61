import pytest
from scipy import stats

from app.flakes.rules import rates
from app.flakes.rules.counts import CommitResult, Counts, Tally

RUNS = {"p": Tally(passed=1), "f": Tally(failed=1, failed_attempts=1), "r": Tally(retried=1, failed_ms=1500)}


def history(letters, job="test", mainline=True):
    return [
        CommitResult(f"c{n}", job, f"2024-05-01T10:{n:02}:00Z", RUNS[letter], mainline)
        for n, letter in enumerate(letters)
    ]


@pytest.mark.parametrize(("flaked", "clean"), [(0, 20), (3, 97), (5, 0)])
def test_the_interval_is_wilsons(flaked, clean):
    rate = rates.rate(Counts(clean, flaked, failed=40))
    expected = stats.binomtest(flaked, flaked + clean).proportion_ci(method="wilson")
    assert (rate.value, rate.low, rate.high) == pytest.approx(
        (flaked / (flaked + clean), *expected), abs=1e-4
    )


def test_no_runs_give_no_rate():
    assert rates.summarise([]).rate is None


@pytest.mark.parametrize(
    ("letters", "health"),
    [("ppp", "passing"), ("pfffp", "passing"), ("prp", "flaky"), ("ppf", "failing"), ("pfff", "broken"),
     ("rprprfff", "flaky"), ("rpfff", "broken"),
     ("r" * 40 + "f" * 9, "flaky"), ("r" * 40 + "f" * 10, "broken"),
     ("r" + "p" * 40 + "fff", "broken")],
)  # fmt: skip
def test_flaky_against_broken(letters, health):
    assert rates.summarise(history(letters)).health == health


def test_broken_is_judged_for_each_job_and_on_the_mainline_only():
    assert rates.summarise(history("ppfff", "windows") + history("pppppp")).health == "broken"
    assert rates.summarise(history("fff", mainline=False)).health == "passing"


def test_rolled_up_days_count():
    summary = rates.summarise(history("pr"), [Counts(clean=7, flaked=1, lost_ms=500)])
    assert (summary.counts.runs, summary.rate.value, summary.seconds_lost) == (10, 0.2, 2)


def test_runs_needed_is_the_first_row_that_luck_seldom_gives():
    needed = rates.runs_needed(Counts(clean=90, flaked=10))
    assert stats.betabinom.pmf(0, needed, 10.5, 90.5) <= 0.05 < stats.betabinom.pmf(0, needed - 1, 10.5, 90.5)


def test_a_fix_convinces_only_with_enough_clean_runs_and_no_flake():
    before = Counts(clean=90, flaked=10)
    assert rates.check_fix(before, Counts(clean=40))["convincing"]
    assert not rates.check_fix(before, Counts(clean=10))["convincing"]
    assert not rates.check_fix(before, Counts(clean=400, flaked=1))["convincing"]
    assert not rates.check_fix(Counts(clean=90), Counts(clean=400))["convincing"]
