import random

import pytest

from app.flakes.rules import slowdowns
from app.flakes.rules.counts import CommitResult, Tally


def series(seconds, job="test", mainline=True):
    return [
        CommitResult(
            f"c{n}",
            job,
            f"2024-05-01T{n // 60:02}:{n % 60:02}:00Z",
            Tally(1, timed=1, passed_ms=int(s * 1000)),
            mainline,
        )
        for n, s in enumerate(seconds)
    ]


def test_steps_are_found_with_their_commits_in_any_order():
    steps = slowdowns.find(reversed(series([2] * 20 + [6] * 20 + [30] * 10)))
    assert [(s["last_fast"], s["first_slow"], s["ratio"]) for s in steps] == [
        ("c19", "c20", 3),
        ("c39", "c40", 5),
    ]


def test_a_run_that_could_be_on_either_side_widens_the_range():
    [step] = slowdowns.find(series([2] * 20 + [6, 2] + [6] * 20))
    assert (step["last_fast"], step["first_slow"]) == ("c19", "c22")


@pytest.mark.parametrize(
    "seconds",
    [
        pytest.param([2] * 20 + [9] * 3, id="too new"),
        pytest.param([2] * 20 + [9] * 20 + [2] * 4, id="over"),
        pytest.param([0.01] * 20 + [0.1] * 20, id="tiny"),
        pytest.param([9] * 20 + [2] * 20, id="faster"),
        pytest.param([2 * 1.02**n for n in range(100)], id="gradual"),
    ],
)
def test_what_is_no_step(seconds):
    assert slowdowns.find(series(seconds)) == []


def test_other_jobs_and_pull_requests_are_no_step():
    slow = [2] * 20 + [9] * 20
    assert slowdowns.find(series(slow, mainline=False)) == []
    assert slowdowns.find(series(slow)[:20] + series(slow, "arm")[20:]) == []


@pytest.mark.parametrize(("share", "factor"), [(0, 1), (0.1, 5), (0.5, 2)])
def test_noise_seldom_raises_an_alarm(share, factor):
    dice = random.Random(1)

    def noisy():
        return [
            10 * dice.lognormvariate(0, 0.15) * (factor if dice.random() < share else 1) for _ in range(100)
        ]

    assert sum(bool(slowdowns.find(series(noisy()))) for _ in range(200)) <= 2
