import pytest

from app.evidence.changes import proposed


def summary(title, description=""):
    return [
        (
            change.action,
            *(test.label for test in change.tests),
            *(issue.number for issue in change.issues),
        )
        for change in proposed(title, description)
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Disable test_sum", [("disable", "test_sum")]),
        ("SHOP-1: Temporarily ignore flaky `CartTest#testSum`", [("disable", "CartTest.testSum")]),
        ("Mark test_sum as xfail", [("disable", "test_sum")]),
        ("test_sum: skip", [("disable", "test_sum")]),
        ("re-enable flaky test #12", [("enable", 12)]),
        ("Don't skip test_sum", [("enable", "test_sum")]),
        ('Revert "Disable test_sum"', [("enable", "test_sum")]),
        ('Revert "Fix test_sum"', []),
        ("[WIP] fix flaky test #12", [("fix", 12)]),
        ("Fix a race in CartTest", [("fix", "CartTest")]),
        ("Fix and re-enable test_sum", [("fix", "test_sum"), ("enable", "test_sum")]),
        ("Fix test_sum and disable test_tax", [("fix", "test_sum"), ("disable", "test_tax")]),
        ("Disable the cache in CartTest", []),
        ("Fix rounding and add test_sum", []),
        ("Fix rounding and add tests", []),
        ("Fix the flaky test broken by #12", [("fix",)]),
        ("Re-enable the test of #7 that PR #12 took out", [("enable", 7)]),
        ("Fix a typo in test_sum", []),
        ("Fix compiler warnings in CartTest", []),
        ("Fix test_sum docstring", []),
        ("Remove old ignored tests", []),
        ("Enable test coverage", []),
        ("add test for #12", []),
    ],
)
def test_titles(title, expected):
    assert summary(title) == expected


def test_the_description_gives_the_issue():
    description = (
        "## Description ## Disable flaky test https://github.com/example/shop/issues/7 ## Checklist ##"
    )
    assert summary("Disable test_sum", description) == [("disable", "test_sum", 7)]


def test_the_description_gives_the_tests():
    assert summary("Disable flaky tests", "They are test_sum and test_tax.") == [
        ("disable", "test_sum", "test_tax")
    ]
    assert summary("Calm CI down", "This PR skips test_sum.") == [("disable", "test_sum")]


def test_what_a_description_only_compares_or_leaves_is_not_changed():
    description = "It concerns test_sum, see #7. The approach is similar to #5. test_tax is left for later."
    assert summary("Fix a flaky test", description) == [("fix", "test_sum", 7)]


def test_plans_and_quotes_change_nothing():
    assert summary("Tidy up", "We could disable test_sum later.\n\n> Disable test_tax") == []


@pytest.mark.parametrize(
    ("title", "action"),
    [
        ("Add @Disabled to CartTest.testSum", "disable"),
        ("Add `pytest.mark.skip` marker to test_sum", "disable"),
        ("Remove the @Ignore annotation from CartTest.testSum", "enable"),
        ("Remove xfail from test_sum", "enable"),
    ],
)
def test_adding_or_removing_a_marker(title, action):
    [change] = proposed(title)
    assert (change.action, len(change.tests)) == (action, 1)
