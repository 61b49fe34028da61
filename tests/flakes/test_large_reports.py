"""A large report is stored in short transactions, and counts once however they are cut short."""

from itertools import count

import pytest

from app.flakes import ci, ci_results
from app.flakes.ci_runs import Build
from app.flakes.rules.runs import Run
from app.store.tables.flakes import ci_days
from app.store.tables.flakes import ci_results as stored
from tests.flakes.example_runs import TIMEOUT, report, repository, view
from tests.survival import fleet

CASES = {f"test{n}": TIMEOUT if n == 24 else None for n in range(25)}


@pytest.mark.slow
@pytest.mark.parametrize("stored_before_the_kill", [1, 2])
def test_a_report_that_was_cut_short_is_never_green_and_is_finished_by_a_repeat(
    box, monkeypatch, stored_before_the_kill
):
    monkeypatch.setattr(ci_results, "_TESTS_AT_ONCE", 10)
    reports, add, calls = [report(**CASES)], Build.add_results, count()

    def send():
        return ci_results.record_run(box.context, repository(box), reports, Run("abc1234")).new

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            Build,
            "add_results",
            lambda *given: add(*given) if next(calls) < stored_before_the_kill else 1 / 0,
        )
        send()
    assert fleet.count(box, stored) == 10 * stored_before_the_kill
    assert not view(box, ci.commit_failures, "abc1234", box.context.now())["green"]
    assert [send(), send()] == [1, 0]
    assert (fleet.count(box, stored), fleet.count(box, stored, stored.c.passed + stored.c.failed == 1)) == (
        25,
        25,
    )


def test_a_large_build_is_rolled_up_in_parts_and_each_test_counts_once(box, monkeypatch):
    monkeypatch.setattr(ci_results, "_TESTS_AT_ONCE", 10)
    ci_results.record_run(box.context, repository(box), [report(**CASES)], Run("abc1234", pull=1))
    box.clock.advance(days=31)
    write, left = box.store.write, []
    monkeypatch.setattr(box.store, "write", lambda: left.append(fleet.count(box, stored)) or write())
    assert [ci_results.roll_up(box.context), ci_results.roll_up(box.context)] == [1, 0]
    assert (left, fleet.count(box, stored)) == ([25, 15, 5], 0)
    assert fleet.count(box, ci_days, ci_days.c.clean + ci_days.c.failed == 1) == 25
