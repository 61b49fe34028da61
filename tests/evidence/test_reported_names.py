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
        ("Elixir.Shop.CartTest", "test total/1 adds tax", "Shop.CartTest › total/1 adds tax"),
        ("Tests.Feature.CartTest", "it adds tax", "Tests\\Feature\\CartTest › it adds tax"),
        ("Shop.Cart.Empty", "IsFree", "Shop.Cart+Empty.IsFree"),
        ("Shop.Cart", "IsFree", "Shop.Cart`1.IsFree"),
        ("", "opens /tmp/a1/db with seed=4711", "opens /tmp/zz/db with seed=99021"),
        ("Shop Suite", "[It] Cart adds tax", "Cart adds tax"),
        ("shop", "cart::tests::total", "cart::tests::total"),
    ],
)
def test_a_report_and_a_log_agree(classname, name, in_log):
    assert parse(in_log).abbreviates(name_of(classname, name))


def test_a_report_may_give_the_file_or_nothing():
    assert name_of("t.test_a.TestB", "test_c", "t/test_a.py").label == "t/test_a.py::TestB::test_c"
    assert name_of("", "").label == "unnamed test"


FILE, CHECKOUT = "src/login.test.js", "/home/runner/work/shop/shop/"


@pytest.mark.parametrize(
    "fields",
    [
        ("form keeps it", "form keeps it", FILE, ["form"]),  # Jest
        ("form", "keeps it", "", [FILE.replace("/", "\\")]),
        ("login.test.js", "form keeps it", "", [FILE]),
        (FILE, "form > keeps it", "", [FILE]),  # Vitest
        (FILE, "form › keeps it", "", [FILE]),  # Playwright
        ("keeps it", "form keeps it", CHECKOUT + FILE, ["form"]),  # Mocha and Cypress
        ("form keeps it", "keeps it", FILE, ["form"]),
        ("form", "keeps it", CHECKOUT + FILE, ["Mocha Tests"]),
        ("test", "keeps it", CHECKOUT + FILE, ["form"]),  # Node
    ],
)
def test_javascripts_reporters_agree(fields):
    assert name_of(*fields).parts == parse(f"{FILE} › form › keeps it").parts


@pytest.mark.parametrize(
    ("classname", "name", "suites", "label"),
    [
        ("", "Retries", ["All", "Upload"], "Upload › Retries"),
        ("", "Retries", ["Nightly 2024-05-01"], "Retries"),
        ("", "test_loss[3]", ["pytest"], "test_loss"),
        ("", "adds_up[3]", ["factorial"], "factorial.adds_up"),
        ("", "adds_up[3]", ["Big sums"], "Big sums › adds_up"),
        ("", "testSpin", ["org.example.WidgetTest"], "org.example.WidgetTest.testSpin"),
        ("", "wallet_basic.py --descriptors", ["Wallet"], "wallet_basic.py"),
        ("", "parallel/test-http-close", ["Linux"], "parallel/test-http-close"),
        ("", "src/net/socket_test", ["src/net/socket_test"], "//src/net:socket_test"),
        ("", "src/net/socket_test_shard_2/4", ["src/net/socket_test_shard_2/4"], "//src/net:socket_test"),
        ("LLVM.CodeGen/X86", "add.ll", ["LLVM"], "CodeGen/X86/add.ll"),
        ("cart", "TestTotal", ["example.org/shop/cart"], "example.org/shop/cart.TestTotal"),
        ("Books Suite", "[It] Shelf holds ten", ["Books Suite"], "BooksSuite > Shelf holds ten"),
        ("Chrome_Headless_120_0_(Linux).Cart", "Cart adds tax", ["Chrome"], "Cart adds tax"),
        ("a_unit_test", "a_unit_test", ["Linux-c++"], "a_unit_test"),
        ("test", "reads a file", ["Node.js"], "Node.js › reads a file"),
        ("org.example.ATest", "b", ["shard one"], "org.example.ATest.b"),
    ],
)
def test_a_suite_is_part_of_the_name_where_it_is_the_place(classname, name, suites, label):
    assert name_of(classname, name, "", suites).label == label


@pytest.mark.parametrize(
    ("classname", "name"), [("parallel", "test-http-close"), ("shop.core-test", "adds-tax")]
)
def test_a_hyphen_does_not_end_a_name(classname, name):
    assert name_of(classname, name).key == name
