import pytest

from app.events import Ref
from app.evidence.reverts import reverted


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ('Revert "Lock the queue"', "Reverts example-org/gears#12", [Ref(12, repo="example-org/gears")]),
        ('Revert "Lock the queue (#12)" (#13)', "", [Ref(12)]),
        ('Revert "Lock the queue"', "This reverts commit abc1234def.", [Ref(commit="abc1234def")]),
        ("Revert #12", "", [Ref(12)]),
        ("[net] Revert PR #12 and #14", "", [Ref(12), Ref(14)]),
        ("net: back out #12", "It broke #15.", [Ref(12)]),
        ("Unbreak the build", "It hangs. This PR reverts the change in #12. Fixes #15", [Ref(12)]),
    ],
)
def test_a_revert_names_what_it_takes_back(title, body, expected):
    assert reverted(title, body, "github.com") == expected


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ('Revert "Fix #11 by locking the queue"', ""),
        ('Revert "Revert "Lock the queue (#12)""', ""),
        ("Partially revert #12", "Reverts #12 for Windows."),
        ("Lock the queue", "An alternative is to revert #12."),
        ("Lock the queue", "Reverting #12 is not an option."),
        ("Lock the queue", "This reverts #12 partially."),
        ("Lock the queue", "This does not revert #12."),
        ("Lock the queue", "> Reverts #12"),
        ("Lock the queue", "This reverts part of #12."),
    ],
)
def test_other_talk_of_a_revert_takes_nothing_back(title, body):
    assert reverted(title, body, "github.com") == []
