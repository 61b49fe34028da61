import pytest

from app.evidence.proposals import Role
from app.evidence.reading import Evidence, read

TRACE = """java.io.IOException: the door is stuck
\tat org.example.TestUtils.waitFor(TestUtils.java:9)
\tat org.example.CartTest.checkDoor(CartTest.java:30)
\tat org.example.CartTest.opensAtNine(CartTest.java:12)
\tat jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)
\tat org.example.ShopTestBase.runBare(ShopTestBase.java:5)
"""


def labels(mentions):
    return [mention.name.label for mention in mentions]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("CartITCase.testSum failed on CI", ["CartITCase.testSum"]),
        ("Flaky Test `CartTest#addsTax[eu]`", ["CartTest.addsTax"]),
        ("CartTest > addsTax FAILED", ["CartTest.addsTax"]),
        ("CartTest. addsTax hangs", ["CartTest.addsTax"]),
        ("Flaky CartTest testSum(String).mode=a", ["CartTest.testSum"]),
        ("testSum in CartTest is unstable", ["CartTest.testSum"]),
        ("CartITCase>AbstractShopTest.testSum fails", ["CartITCase.testSum"]),
        ("CartTest.testSum and testTax fail", ["CartTest.testSum", "CartTest.testTax"]),
        ("DISABLED test_sum (__main__.TestCart)", ["TestCart.test_sum"]),
        ("Flaky test_sum - cart_test.TestCart", ["cart_test.TestCart.test_sum"]),
        ("Hanging test_cart.test_sum @ Python 3", ["test_cart.test_sum"]),
        ("Failing TEST(CART_TEST, Sum)", ["CART_TEST.Sum"]),
        ("ITestCartStore fails with NullPointerException", ["ITestCartStore"]),
        ("CartTest.setUp fails in CartTest.java", ["CartTest"]),
        ("'Run two tills test' fails with 'No Such File'", ["Run two tills test"]),
        ("Checkout (async) end-to-end test stalls", ["Checkout end-to-end test"]),
        ("ShopTestBase and AbstractShopTest can deadlock", []),
        ("TestUtils.waitFor and TestLogger fail in testCompile", []),
        ("Several e2e tests fail in the nightly-test job", []),
    ],
)
def test_names_in_titles(title, expected):
    assert labels(read("", title).subjects) == expected


@pytest.mark.parametrize(
    "comment",
    [
        "I think your PR has made test_sum flaky. See the log.",
        "Unrelated: `test_sum` timed out again",
        "I hit test_sum. It fails about once a day.",
        "These are failing:\n- test_tax\n- test_sum",
        "Not sure why test_sum failed",
    ],
)
def test_a_claim_is_a_sighting(comment):
    assert "test_sum" in labels(read(comment).sightings)
    assert not read(comment).failed


@pytest.mark.parametrize(
    "comment",
    [
        "I added test_sum.",
        "test_sum is no longer flaky",
        "test_sum doesn't fail for me",
        "Without the fix, test_sum should fail.",
        "If test_sum fails, tell me",
        "The build failed. Please extend test_sum.",
        "test_sum passes but the linter fails",
    ],
)
def test_a_mere_name_is_not(comment):
    assert [(test.name.label, test.role) for test in read(comment).tests] == [("test_sum", Role.NAMED)]


@pytest.mark.parametrize(
    "comment", ["> test_sum is flaky\n\nThanks!", "{quote}FAILED a.py::test_sum{quote}", "Looks good to me"]
)
def test_quotes_and_ordinary_comments_say_nothing(comment):
    assert read(comment) == Evidence()


@pytest.mark.parametrize("wrapping", ["CI is failing:\n{}", "CI is failing:\n```\n{}\n```"])
def test_a_durations_table_only_names_its_tests(wrapping):
    evidence = read(wrapping.format("[2021-03-06T03:23:55.682Z] 95.18s call t/test_a.py::test_timeout"))
    assert labels(evidence.tests) == ["t/test_a.py::test_timeout"]
    assert not evidence.sightings


@pytest.mark.parametrize("wrapping", ["{}", "{{noformat}}{}{{noformat}}", "{{quote}}{}{{quote}}"])
def test_a_stack_trace_completes_the_class_of_the_title(wrapping):
    (test,) = read(wrapping.format(TRACE), "CartTest is unstable").tests
    assert (test.name.label, test.role, test.in_title) == (
        "org.example.CartTest.opensAtNine",
        Role.FAILED,
        True,
    )
    assert test.signature == "IOException: the door is stuck"


def test_the_title_decides_what_an_issue_is_about():
    evidence = read("ShelfTest.testOpen failed in the same run.", "CartTest.testSum is flaky")
    assert labels(evidence.subjects) == ["CartTest.testSum"]
    assert labels(evidence.sightings) == ["CartTest.testSum", "ShelfTest.testOpen"]


def test_a_helper_named_like_a_test_is_not_one():
    frames = [f"at org.example.GearTest.{method}(GearTest.java:7)" for method in ("shouldTurn", "verifyAll")]
    trace = "\n".join(
        ["java.lang.AssertionError", *frames, "at java.lang.reflect.Method.invoke(Method.java:1)"]
    )
    assert [test.name.key for test in read(f"```\n{trace}\n```").failed] == ["verifyAll"]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("All tests passed except CartTest.testSum", ["CartTest.testSum"]),
        ("testSum() – org.example.CartTest failed", ["org.example.CartTest.testSum"]),
        ("Added test_refund to check that a failed payment is returned", []),
        ("CartTest.testSum fails without this patch", []),
    ],
)
def test_how_a_test_fared_is_told_from_what_it_is_for(text, seen):
    assert [test.name.label for test in read(text).sightings] == seen


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Rebased. The CI failure is the "AssertionError: Fee of 3 too high!" error, unrelated',
            "Fee of <n> too high!",
        ),
        ("Some builds were failing due to ` No space left on device` last week.", "No space left on device"),
        (
            "`configure: error: Could not find the gears library!`",
            "configure: error: Could not find the gears library!",
        ),
        (
            'AssertionError: the gear said "No space left on device"',
            'the gear said "No space left on device"',
        ),
    ],
)
def test_a_sentence_that_quotes_an_error_is_signed_by_that_error(text, expected):
    assert read(text, "test_spin is flaky").signature == expected
