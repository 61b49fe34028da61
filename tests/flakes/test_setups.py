"""Failures outside any test, and parameters that differ between attempts."""

import io
from itertools import count

import pytest

from app.flakes import ci, ci_results
from app.flakes.rules.runs import Run
from app.imports.file_import import import_paths
from app.sources.reports import read_report
from tests.examples import NAME, at
from tests.flakes.example_runs import only, register, repository, view

CLASS, FILE, PACKAGE = "org.example.PantryTest", "src/pantry.test.js", "example.org/shop/pantry"
BUSY = '<error message="java.net.BindException: Address already in use"/>'
_serial = count()


def case(classname, name, inner="", file=""):
    attributes = f'classname="{classname}" name="{name}" file="{file}" time="{next(_serial)}"'
    return f"<testcase {attributes}>{inner}</testcase>"


def suite(body, name="", attributes=""):
    return f'<testsuite name="{name}" {attributes}>{body}</testsuite>'


def send(box, xml, commit="abc1234", minute=0, **run):
    report = read_report(io.BytesIO(f"<testsuites>{xml}</testsuites>".encode()))
    run = Run(commit, "main", "linux", at=at(minute + run.get("attempt", 1)), **run)
    ci_results.record_run(box.context, repository(box), [report], run)


def failures(box, commit="abc1234"):
    return view(box, ci.commit_failures, commit, box.context.now())


JVM = suite(case(CLASS, "stocks()"), CLASS)
PYTHON = suite(case("tests.test_pantry.TestJars", "test_count", file="tests/test_pantry.py"), "pytest")
SCRIPT = suite(case("jars are counted", "jars are counted", file=FILE), "jars")
HOOK = "&quot;before all&quot; hook for &quot;are counted&quot;"
SETUPS = [
    *(
        (suite(case(CLASS, name, BUSY), CLASS), JVM, CLASS)
        for name in ("initializationError", "classMethod", "", CLASS)
    ),
    (suite(case(CLASS, "executionError", BUSY) + case(CLASS, "stocks()"), CLASS), JVM, CLASS),
    (suite(BUSY, CLASS), JVM, CLASS),
    (suite("", CLASS, 'tests="0" errors="1"'), JVM, CLASS),
    (suite(BUSY, "Pantry"), suite(case("org.example.Pantry", "stocks()"), "Pantry"), "Pantry"),
    (suite(case("", "setUpClass (tests.test_pantry.TestJars)", BUSY)), PYTHON, "tests.test_pantry.TestJars"),
    (
        suite(case("", "tests.test_pantry", '<error message="collection failure"/>')),
        PYTHON,
        "tests/test_pantry.py",
    ),
    (suite(case("Test suite failed to run", FILE, BUSY), FILE), SCRIPT, FILE),
    (suite(case(FILE, FILE, BUSY), FILE), SCRIPT, FILE),
    (
        suite(case(FILE, "jars > are counted", "<skipped/>") + case(FILE, "jars", BUSY)),
        SCRIPT,
        f"{FILE} › jars",
    ),
    (suite(case(HOOK, f"jars {HOOK}", BUSY, FILE), "jars"), SCRIPT, f"{FILE} › jars"),
    (suite(case("", "TestMain", BUSY), PACKAGE), suite(case(PACKAGE, "TestJars"), PACKAGE), PACKAGE),
    (suite(case("Jar Suite", "[BeforeSuite]", BUSY)), suite(case("Jar Suite", "[It] holds")), "JarSuite"),
]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("failing", "passing", "name"), SETUPS)
def test_a_setup_whose_tests_pass_on_a_rerun_is_a_flake(quick_box, failing, passing, name, order):
    for attempt, xml in [(1, failing), (2, passing)][::order]:
        send(quick_box, xml, attempt=attempt)
    entry = only(quick_box)
    assert (entry["test"], entry["flaky"], entry["flake_rate"]) == (name, True, 0.5)
    assert failures(quick_box)["green"]


@pytest.mark.parametrize(
    ("failing", "other"),
    [
        (suite(BUSY, CLASS), suite(case(f"{CLASS}Two", "stocks()"))),
        (suite(BUSY, CLASS), suite(case(CLASS, "stocks()", "<skipped/>") + case("org.example.B", "b"))),
        (suite(BUSY, CLASS), suite(BUSY, CLASS) + JVM),
        (suite(case("", "TestMain", BUSY), PACKAGE), suite(case(f"{PACKAGE}/jars", "TestLid"))),
    ],
)
def test_nothing_else_makes_up_for_a_setup(quick_box, failing, other):
    send(quick_box, failing)
    send(quick_box, other, attempt=2)
    assert not register(quick_box)
    assert [each["passed_since"] for each in failures(quick_box)["failures"]] == [False]


@pytest.mark.parametrize("order", [1, -1])
def test_a_setups_rate_counts_earlier_runs_and_no_pass_beside_its_failure(quick_box, order):
    for day in range(3):
        send(quick_box, JVM, f"aaaaaa{day}", day * 10)
    for minute in (40, 50):
        for xml in [JVM, suite(BUSY, CLASS)][::order]:
            send(quick_box, xml, f"bbbbb{minute}", minute)
        send(quick_box, JVM, f"bbbbb{minute}", minute, attempt=2)
    assert (only(quick_box)["runs"], only(quick_box)["flake_rate"]) == (7, pytest.approx(2 / 7, abs=0.001))


def test_a_setup_is_broken_until_its_tests_pass(box):
    send(box, JVM, "aaaaaaa")
    for day in range(1, 4):
        send(box, suite(BUSY, CLASS), f"aaaaaa{day}", day * 10)
    assert only(box)["status"] == "broken"
    send(box, JVM, "aaaaaa4", 40)
    assert not register(box)


@pytest.mark.parametrize(
    "xml",
    [
        BUSY + JVM,
        suite(BUSY + case("spec.a_spec", "A works"), "rspec"),
        suite(case("spec.a_spec", "A works"), "rspec", 'errors="1"'),
        suite(case("", "TestMain", "<failure>FAIL example.org/a [build failed]</failure>"), PACKAGE) + JVM,
        suite(case("Test suite failed to run", FILE, BUSY), FILE) + suite(case("a works", "a works"), "a"),
    ],
)
def test_what_no_class_can_answer_for_fails_the_job(quick_box, xml):
    send(quick_box, xml)
    found = failures(quick_box)
    assert (found["green"], found["failures"], len(found["job_failures"])) == (False, [], 1)


def rows(*parameters, failing=None):
    return suite("".join(case(CLASS, f"stocks[{each}]", BUSY * (each == failing)) for each in parameters))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("org.example.Jar@6e576b5a", "org.example.Jar@1f3a90"),
        ("[B@6e576b5a", "[B@12345678"),
        ("Jar$$Lambda$41/0x0000000800c0a208@5f4da5c3", "Jar$$Lambda$57/0x0000000800c1b000@443b7951"),
        ("Jar object at 0x7f3a1c2b9d30", "Jar object at 0x7f99e01c5a60"),
        ("0b9f1c52-7c1e-4d0a-9a55-1d2f3e4a5b6c", "77777777-aaaa-4bbb-8ccc-123456789012"),
        ("/tmp/pytest-of-ci/pytest-3/jar0", "/tmp/pytest-of-ci/pytest-4/jar0"),
        (r"C:\Users\ci\AppData\Local\Temp\tmp4F.tmp", r"C:\Users\ci\AppData\Local\Temp\tmpA0.tmp"),
        ("localhost:43211", "localhost:51877"),
        ("port=43211", "port=51877"),
        ("2024-05-01T10:00:03.120Z", "2024-05-01T10:09:44.7Z"),
        ("1714557603120", "1714558184700"),
        ("seed=-8812345", "seed=40417"),
        ("d2ea75fb11b48b53", "95324de690ad48fe"),
    ],
)
def test_a_parameter_is_the_same_whatever_its_address(quick_box, first, second):
    send(quick_box, rows(first, failing=first))
    send(quick_box, rows(second), attempt=2)
    assert only(quick_box)["test"] == f"{CLASS}.stocks"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["Jar@6e576b5a"], ["Tin@1f3a90c2"]),
        (["1: Jar@6e576b5a"], ["2: Jar@1f3a90c2"]),
        (["Jar@6e576b5a", "Jar@77aa01ff"], ["Jar@1f3a90c2"]),
        (["d2ea75fb11b48b53", "95324de690ad48fe"], ["95324de690ad48fe"]),
        (["2024-02-29"], ["2024-03-01"]),
        (["65535"], ["65536"]),
        (["seed=1"], ["seed=2"]),
        (["0xFF"], ["0x00"]),
        (["localhost:8080"], ["localhost:9090"]),
    ],
)
def test_another_parameters_pass_is_no_flake(quick_box, first, second):
    send(quick_box, rows(*first, failing=first[0]))
    send(quick_box, rows(*second), attempt=2)
    assert not register(quick_box)


@pytest.mark.parametrize("title", ["listens on localhost:{}", "shuffles with seed={}", "[1] Jar@{}a"])
def test_a_title_is_the_same_whatever_varies_in_it(quick_box, title):
    send(quick_box, suite(case(CLASS, title.format(43211), BUSY)))
    send(quick_box, suite(case(CLASS, title.format(51877))), attempt=2)
    assert "…" in only(quick_box)["test"]


def test_equal_names_in_two_packages_stay_two(quick_box):
    def report(error):
        return "".join(
            suite(case("adds", "sum adds", error, f"/srv/ci/{p}/test/sum.js")) for p in ("web", "api")
        )

    send(quick_box, report(BUSY))
    send(quick_box, report(""), attempt=2)
    assert sorted(register(quick_box)) == ["api/test/sum.js › sum › adds", "web/test/sum.js › sum › adds"]


def test_a_broken_test_stays_broken_while_its_class_cannot_start(box):
    others = suite(case("org.example.ShelfTest", "holds()"))
    for day in range(3):
        send(box, suite(case(CLASS, "stocks()", BUSY)) + others, f"aaaaaa{day}", day * 10)
    for day in range(3, 5):
        send(box, suite(BUSY, CLASS) + others, f"aaaaaa{day}", day * 10)
    assert register(box)[f"{CLASS}.stocks"]["status"] == "broken"


def test_an_unreadable_report_keeps_its_attempt_from_being_green(box, tmp_path):
    (good := tmp_path / "good.xml").write_text(JVM)
    (cut := tmp_path / "cut.trx").write_text("<TestRun><Results>")
    import_paths(box.context, [good, cut], repo=NAME, run=Run("abc1234", job="linux"))
    found = failures(box)
    assert (found["green"], [(gap["name"], gap["why"]) for gap in found["gaps"]]) == (
        False,
        [("linux", "unread-run")],
    )
    import_paths(box.context, [good], repo=NAME, run=Run("abc1234", job="linux", attempt=2))
    assert failures(box)["green"]
