import pytest

from app.evidence.names import parse
from app.evidence.reported_names import name_of


@pytest.mark.parametrize(
    ("classname", "name", "in_log"),
    [
        ("tests.test_a.TestB", "test_c[1]", "tests/test_a.py::TestB::test_c"),
        ("org.example.CartTest$Empty", "isFree()", "org.example.CartTest > Empty > isFree()"),
        ("org.example.CartSpec", "A cart should add tax", "org.example.CartSpec > A cart should add tax"),
        ("example.org/shop/cart", "TestTotal/empty", "example.org/shop/cart.TestTotal"),
        ("Cart total adds tax", "Cart total adds tax", "Cart › total › adds tax"),
        ("adds tax", "Cart total adds tax", "Cart total adds tax"),
        ("Cart total", "adds tax", "Cart total adds tax"),
        ("spec.cart_spec", "Cart#total adds tax", "Cart#total adds tax"),
        ("Sizes/CartTest", "Total/0", "Sizes/CartTest.Total/1"),
        ("shop", "cart::tests::total", "cart::tests::total"),
        ("Test suite failed to run", "src/cart.test.js", "src/cart.test.js"),
    ],
)
def test_a_report_and_a_log_agree(classname, name, in_log):
    assert parse(in_log).abbreviates(name_of(classname, name))


def test_a_report_may_give_the_file_or_nothing():
    assert name_of("t.test_a.TestB", "test_c", "t/test_a.py").label == "t/test_a.py::TestB::test_c"
    assert name_of("", "").label == "unnamed test"
