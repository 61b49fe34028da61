import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evidence.names import parse


@pytest.mark.parametrize(
    ("label", "notations"),
    [
        (
            "org.example.CartTest.testTotal",
            [
                "org.example.CartTest#testTotal",
                "org.example.CartTest.testTotal(String, int)[3]",
                "org.example.CartTest.testTotal(java.lang.String)",
                "org.example.CartTest.testTotal(String).quorum=zk",
                "org.example.CartTest.testTotal-compression",
                "testTotal[0: a (b)](org.example.CartTest)",
                "org.example.CartTest > testTotal() > [1] x",
                "CartTest > testTotal(int) > org.example.CartTest.testTotal(int)[2]",
            ],
        ),
        (
            "TestCart.test_total",
            ["test_total (__main__.TestCart)", "test_total (__main__.TestCart.test_total)"],
        ),
        (
            "a/test_b.py::TestC::test_d",
            ["./a/test_b.py::TestC::()::test_d[x::y]", r"a\test_b.py:TestC.test_d"],
        ),
        ("Cart.Total", ["TEST(Cart, Total)", "TEST_F(Cart,Total)", "Small/Cart.Total/3", "Cart/0.Total"]),
        ("example.org/cart.TestTotal", ["example.org/cart.TestTotal/two_items/v1.2"]),
        (
            "org.example.CartTest",
            ["org.example.CartTest > initializationError", "org.example.CartTest.classMethod"],
        ),
    ],
)
def test_notations_of_one_test(label, notations):
    for text in notations:
        assert (parse(text).label, parse(text).parts) == (label, parse(label).parts), text


def test_end_to_end_scripts_are_retyped_freely():
    spellings = ["Till restart (file, async) end-to-end test", "Running Till Restart nightly e2e test"]
    assert len({parse(text).parts for text in [*spellings, "Till restart test (default input)"]}) == 1


@pytest.mark.parametrize(
    ("text", "pytest_id", "maven", "gradle"),
    [
        ("a/test_b.py::test_c[1]", "a/test_b.py::test_c", None, None),
        ("a.test_b.TestC.test_d", "a/test_b.py::TestC::test_d", None, None),
        ("testB[1](org.ATest)", None, "org.ATest#testB", "org.ATest.testB"),
        ("org.ATest", None, "org.ATest", "org.ATest"),
        ("test_alone", None, None, None),
        ("Cart › adds tax", None, None, None),
    ],
)
def test_filters(text, pytest_id, maven, gradle):
    name = parse(text)
    assert (name.pytest_id(), name.maven_filter(), name.gradle_filter()) == (pytest_id, maven, gradle)


def test_an_empty_name_is_refused():
    with pytest.raises(ValueError, match="empty"):
        parse(" ")


PIECES = [
    "a",
    "Test",
    "test_",
    ".py",
    "::",
    ".",
    "#",
    "$",
    "/",
    " > ",
    "(",
    ")",
    "[",
    "]",
    " ",
    "__main__",
    " test",
]


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
def test_any_name_survives_being_stored_as_text(text):
    name = parse(text)
    assert name.parts
    assert name.label
    assert parse(name.text) == name


def test_scope():
    written = ["CartIT", "a.py::TestCart", "test_a.py", "a.py::test_b", "CartIT.testSum", "TestCart"]
    assert [parse(name).scope for name in written] == ["class", "class", "file", "test", "test", "test"]
