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
        ("backup.py", ["backup.py --legacy", "/srv/build/backup.py", "backup.py::L18", "./backup.py:3:1"]),
        ("test/net/ping.py", ["/tmp/ci-81/x86/test/net/ping.py", r"C:\b\test\net\ping.py --v2"]),
        ("web/test/ping.js", ["/home/runner/work/shop/shop/web/test/ping.js"]),
        ("//src/net:net", ["//src/net", "@main//src/net:net (shard 2 of 4)"]),
        ("restore/small", ["restore/small/nodes=4", "restore/small/nodes=8/cpus=2"]),
        ("parallel/test-close", ["parallel.test-close"]),
        ("kv0", ["kv0/enc=false/nodes=3"]),
        ("SqlIT › stats.Sums SYNC", ["SqlIT.test {stats.Sums SYNC}"]),
        ("ui/async/drop.rs", ["[ui] ui/async/drop.rs", "[ui] ui/async/drop.rs#next"]),
        ("tests/run-make/foo", ["[run-make] tests/run-make/foo"]),
        ("Shop.Tests.CartTest.testTotal", [r"Shop\Tests\CartTest::testTotal with data set #2"]),
        ("Cart pays", ['Cart "before each" hook for "pays"', 'Cart "after all" hook: stop for "pays"']),
        ("TestParse", ["TestParse/testdata/empty.json"]),
        (
            "login.spec.ts › form › keeps the draft",
            ["login.spec.ts > form > keeps the draft", "login.spec.ts:8:3 › form › keeps the draft"],
        ),
        ("RestIT › maps/10_zoom", ["RestIT.test {p0=maps/10_zoom}", "RestIT test {yaml=maps/10_zoom}"]),
        (
            "FeeSuite › accepts Fee@…",
            ["FeeSuite › accepts Fee@6e576b5a", 'FeeSuite › accepts Fee@1f3a90c with data set "b"'],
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


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("backup", "test/functional/backup.py --legacy"),
        ("test-close", "test/parallel/test-close.js"),
        ("parallel/test-close", "test/parallel/test-close.js"),
        ("socket_test", "//src/net:socket_test"),
        ("form keeps the draft", "e2e/login.spec.ts › form › keeps the draft"),
        ("form › keeps the draft", "e2e/login.spec.ts > form > keeps the draft"),
        ("FeeSuite > charges once", "org.example.FeeSuite › charges once"),
        ("net_tests/parses", "net_tests.parses"),
        ("KotTest › keeps the order", "org.a.KotTest > keeps the order()"),
        ("Loops/unroll.ll", "MLIR tests :: Loops/unroll.ll"),
    ],
)
def test_a_short_name_abbreviates_the_full_one(short, full):
    assert parse(short).abbreviates(parse(full))
    assert parse(short).key == parse(full).key


@pytest.mark.parametrize(
    ("written", "full", "fits"),
    [
        ("keeps the draft", "login.spec.ts › form › keeps the draft", True),
        ("login.spec.ts > keeps the draft", "e2e/login.spec.ts › form › keeps the draft", True),
        ("Form > keeps the draft", "login.spec.ts › Form › keeps the draft", True),
        ("test_a.py::test_c", "tests/test_a.py::TestB::test_c", True),
        ("keeps the draft", "Login form keeps the draft", True),
        ("Clang :: Sema/init.c", "clang/test/Sema/init.c", True),
        ("Clang :: Sema/init.c", "MLIR :: Sema/init.c", False),
        ("the draft", "Login form keeps the draft", False),
        ("keeps the draft", "login.spec.ts › form › never keeps the draft", False),
        ("signup.spec.ts > keeps the draft", "login.spec.ts › form › keeps the draft", False),
    ],
)
def test_people_leave_out_more_than_runners_do(written, full, fits):
    assert parse(written).fits(parse(full)) is fits
