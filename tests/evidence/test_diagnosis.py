import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evidence.diagnosis import Diagnosis, diagnose, may_hold_failure

FILLER = "copying files\n" * 100


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("compiler", "src/cart.cc:3:1: error: 'tax' was not declared in this scope"),
        ("compiler", "[ERROR] /src/Cart.java:[3,1] cannot find symbol"),
        ("compiler", "error[E0308]: mismatched types"),
        ("compiler", "cart.cpp(3): error C2065: 'tax': undeclared identifier"),
        (
            "linker",
            "cart.o:(.text+0x5): undefined reference to `tax()'\ncollect2: error: ld returned 1 exit status",
        ),
        ("configure", "CMake Error at CMakeLists.txt:3 (message):\n  Tax tables are required"),
        ("dependency", "ERROR: No matching distribution found for tax==9"),
        ("dependency", "[ERROR] Plugin org.example:tax:1 or one of its dependencies could not be resolved"),
        ("dependency", "error: no matching package named `tax` found"),
        ("dependency", "go: example.org/tax@v1.2.0: missing go.sum entry for go.mod file"),
        ("infrastructure", "hudson.remoting.ChannelClosedException: Remote call on agent-3 failed"),
        ("test", "FAILED test_cart.py::test_total - ValueError: no tax table"),
        ("infrastructure", "tar: cart.o: Cannot write: No space left on device"),
        ("infrastructure", "c++: fatal error: Killed signal terminated program cc1plus"),
    ],
)
def test_kind_excerpt_and_signature(kind, line):
    found = diagnose(f"{FILLER}{line}\n{FILLER}make: *** [all] Error 2\n")
    assert found.kind == kind
    assert found.excerpt.first_line <= 101 <= found.excerpt.last_line
    assert found.signature
    assert "make" not in found.signature


def test_an_error_in_a_step_that_passed_is_not_the_reason():
    log = (
        f'$ ./probe\na.c:1:1: error: no such header\nThe command "./probe" exited with 0.\n{FILLER}'
        '$ ./lint\nREADME is too long\nThe command "./lint" exited with 1.\n'
    )
    found = diagnose(log + FILLER)
    assert "README is too long" in found.excerpt.text
    assert (found.kind, found.signature) == (None, None)


@pytest.mark.parametrize(
    "log",
    [
        "",
        "Building error.o\nwarning: failed to strip\nTests run: 3, Failures: 0, Errors: 0",
        "a.c:1:1: error: no such header\nDone. Your build exited with 0.",
    ],
)
def test_a_run_that_did_not_fail(log):
    assert diagnose(log) == Diagnosis()


VERDICT = 'The command "./ci" exited with 1.\n'


@pytest.mark.parametrize(
    "log",
    [
        f"not ok 3 - the reason\n{FILLER * 20}{VERDICT}",
        f"OSError: the reason\n{FILLER}FAILURE: Build failed with an exception.\n{VERDICT}",
        "the reason\n" + "\tat org.example.Main.run(Main.java:1)\n" * 60 + VERDICT,
        "the reason\n" + " cart.js |   80.5 |   70 |   90 |   80 | 12\n" * 60 + VERDICT,
        f'the reason\nThe command "if true; then\n{FILLER}fi" exited with 1.',
        f"OSError: the reason\n\n{VERDICT}{FILLER}OSError: what followed\n{VERDICT}",
        f"the reason\nBuild step 'Execute shell' marked build as failure\n{FILLER}Finished: FAILURE",
    ],
    ids=["far test", "summary", "frames", "coverage", "quoted script", "first step", "jenkins"],
)
def test_the_reason_is_not_crowded_out(log):
    assert "the reason" in diagnose(FILLER + log).excerpt.text


@pytest.mark.parametrize(
    "line",
    [
        "error: command 'gcc' failed with exit status 1",
        "Error: Docker run failed with exit code 125",
        "Error: `cmake` failed with exit code: 1",
        "Error: The operation was canceled.",
        "npm error code ERESOLVE",
    ],
)
def test_a_line_that_only_says_what_failed_is_no_signature(line):
    assert diagnose(line).signature is None


@pytest.mark.parametrize(
    "line",
    [
        "%%% cart_SUITE ==> total: FAILED",
        "  X Shop.CartTests.Total [12ms]",
        "Test Case '-[CartTests testTotal]' failed (0.1 seconds).",
        "./cart.tex:12: Undefined control sequence.",
        "lua: cart.lua:3: attempt to index nil",
        "In cart.sh line 3:",
        "cart.py:3:0: C0111: Missing docstring (missing-docstring)",
        "./ci.sh: line 3: 4411 Killed  node build.js",
    ],
)
def test_tools_without_a_rule_of_their_own(line):
    assert line in diagnose(f"{FILLER}{line}\n{FILLER}{VERDICT}").excerpt.text


@pytest.mark.parametrize(
    "line", ["✖ 26 problems (0 errors, 26 warnings)", "# FAIL:  0", "ERROR [main] Cart - price is missing"]
)
def test_false_alarms_leave_the_excerpt_at_the_last_words(line):
    assert "the reason" in diagnose(f"{line}\n{FILLER}the reason\n{VERDICT}").excerpt.text


def test_only_line_feeds_count_as_lines():
    excerpt = diagnose("1%\r2%\r3%\x0c\u2028\n" * 50 + "4%\rerror[E0308]: mismatched types\r\n").excerpt
    assert (excerpt.first_line, excerpt.last_line) == (23, 51)


PIECES = [
    "\n",
    "\n" * 20,
    "\r",
    " ",
    "\x1b[31m",
    "\ud800",
    "error: x",
    "--- FAIL: TestA",
    '" exited with 1.',
    "  1) a",
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_an_excerpt_is_short_and_inside_the_log(log):
    if excerpt := diagnose(log).excerpt:
        assert 1 <= excerpt.first_line <= excerpt.last_line <= log.count("\n") + 1
        assert excerpt.last_line - excerpt.first_line < 30


def test_a_trace_has_one_signature_with_or_without_its_test():
    frames = "\tat org.example.Cart.add(Cart.java:1)\n" * 60
    trace = f"org.example.ShopException: till is shut\n{frames}Caused by: java.io.IOException: door stuck\n"
    heading = "CartTest > testSum() FAILED\n"
    assert diagnose(trace).signature == diagnose(heading + trace).signature == "ShopException: till is shut"


@pytest.mark.parametrize(
    "reason",
    [
        "The forked VM terminated without properly saying goodbye. VM crash or System.exit called?",
        "There was an error in the forked process",
        "Error occurred in starting fork, check output in log",
        "There was a timeout or other error in the fork",
    ],
)
def test_a_crashed_fork_is_no_compiler_error(reason):
    frames = (
        "[ERROR] \tat org.apache.maven.plugin.surefire.booterclient.ForkStarter.fork(ForkStarter.java:669)\n"
    )
    found = diagnose(f"[INFO] BUILD FAILURE\n[ERROR] {reason}\n[ERROR] Process Exit Code: 134\n{frames * 40}")
    assert (found.kind, reason[:30] in found.signature) == ("test", True)


@pytest.mark.parametrize("place", ["Cart.java:[12,3]", "Cart.scala:12:3:", "Cart.java:12:"])
def test_a_compilers_error_behind_mavens_prefix_is_one(place):
    assert diagnose(f"[ERROR] /src/{place} cannot find symbol").kind == "compiler"


@pytest.mark.parametrize(
    "wrapping",
    ["{}", "See:\n```\n{}\n```", "See ```{}```", "> > {}", "See:\n\n    {}", "See {{code}}{}{{code}}"],
)
@pytest.mark.parametrize("row", ["--- FAIL: TestPay (0.3s)", "panic: till is shut", VERDICT.strip()])
def test_a_comment_may_hold_a_failure_however_it_is_wrapped(row, wrapping):
    assert may_hold_failure(wrapping.format(row))


def test_talk_of_failures_holds_none():
    assert not may_hold_failure("No idea why it failed. The error is gone after a rebase.")


@pytest.mark.parametrize(
    "log",
    [
        "Failing tests:\n\tLoginTests.testSignIn()\n\n** TEST FAILED **",
        "Error:  org.ex.LoadTest.checks(org.ex.LoadTest)\n"
        "Error:    Run 1: LoadTest.checks:60->setup:14 » Runtime",
    ],
)
def test_a_tests_name_is_not_its_error(log):
    found = diagnose(log)
    assert (len(found.failures), found.signature) == (1, None)
