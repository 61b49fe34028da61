"""A run's commit under any spelling, and its branch where only the commit tells."""

import pytest

from app.events import Trust
from app.flakes import ci, ci_results
from app.flakes import queries as flakes
from tests import examples
from tests.examples import DAY, at, merged, pull
from tests.flakes.example_runs import TEST, TIMEOUT, only, ran, register, view

FULL = "abc1234" + "d" * 33
COMMITS = [f"abc{number}" * 10 for number in range(3)]


def fails_thrice(box, length=40):
    for minute, commit in enumerate(COMMITS):
        ran(box, commit[:length], minute, TIMEOUT, branch=None)


def pushed(box, branch, trust=Trust.GITHUB):
    box.take(*(examples.commit(0, "Spin faster", sha, branch, trust=trust) for sha in COMMITS))


def statuses(box):
    return [entry["status"] for entry in register(box).values()]


@pytest.mark.parametrize("names", [(FULL, FULL[:7]), (FULL[:7], FULL), (FULL[:12].upper(), FULL[:8])])
def test_a_short_and_a_full_hash_are_one_commit(box, names):
    ran(box, names[0], 0, TIMEOUT)
    ran(box, names[1], 1, attempt=2)
    assert only(box)["flake_rate"] == 0.5
    [flake] = view(box, flakes.history, TEST, at(DAY))["flake_details"]
    assert flake["commit"] == max(names, key=len).lower()
    for name in (FULL[:7], FULL[:12]):
        assert len(view(box, ci.commit_failures, name, at(DAY))["failures"]) == 1


def test_a_hash_that_fits_two_commits_is_neither(quick_box):
    for commit in (FULL, FULL[:-1] + "e"):
        ran(quick_box, commit, 0, TIMEOUT)
    ran(quick_box, FULL[:7], 1, attempt=2)
    assert register(quick_box) == {}


def test_a_revisions_number_is_no_abbreviation(quick_box):
    ran(quick_box, "1234567", 0, TIMEOUT)
    ran(quick_box, "12345678", 1, attempt=2)
    assert register(quick_box) == {}


def test_without_a_branch_a_commit_is_not_on_the_mainline(quick_box):
    fails_thrice(quick_box)
    assert register(quick_box) == {}


@pytest.mark.parametrize("length", [7, 40])
@pytest.mark.parametrize(
    ("branch", "trust", "expected"),
    [("main", Trust.GITHUB, ["broken"]), ("spin", Trust.GITHUB, []), ("main", Trust.POLLED, [])],
)
def test_a_push_tells_the_branch(box, length, branch, trust, expected):
    pushed(box, branch, trust)
    fails_thrice(box, length)
    assert statuses(box) == expected


def test_a_push_to_a_release_branch_tells_that(quick_box):
    pushed(quick_box, "release-1.2")
    fails_thrice(quick_box)
    entry = view(quick_box, flakes.history, TEST, at(DAY))
    [release] = entry["release_branches"]
    assert (entry["breakage"], release["branch"], release["breakage"]["commits"]) == (None, "release-1.2", 3)


def test_a_merge_that_is_heard_of_later_tells_the_branch(box):
    fails_thrice(box)
    for number, commit in enumerate(COMMITS, 1):
        box.take(pull(number), merged(number, 1, commit=commit))
    ci_results.roll_up(box.context)
    assert statuses(box) == ["broken"]


@pytest.mark.parametrize(
    ("other", "expected"), [({}, ["broken"]), ({"pull": 5}, []), ({"trigger": "issue_comment"}, [])]
)
@pytest.mark.parametrize("other_comes_first", [True, False])
def test_another_job_tells_the_branch(quick_box, other, expected, other_comes_first):
    if not other_comes_first:
        fails_thrice(quick_box)
    for minute, commit in enumerate(COMMITS):
        ran(quick_box, commit, minute, job="linux", **other)
    if other_comes_first:
        fails_thrice(quick_box)
    assert statuses(quick_box) == expected
