"""Symptoms and origins, from failures as their runners print them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evidence import origins, signatures, symptoms

TAP = (
    "not ok 3 net/test-timeout-econnrefused\n  ---\n  severity: fail\n  exitcode: {}\n  stack: |-\n{}\n  ..."
)
PYTEST = """    def test_bind(server):
>       server.wait(timeout=30)
E       {}

tests/conftest.py:41: OSError
------------------------------ Captured log call -------------------------------
ERROR    example: Connection refused, will retry
"""
WRAPPED = """java.lang.IllegalStateException: could not start the example broker
\tat org.example.BrokerFixture.start(BrokerFixture.java:40)
\tat org.example.{}.setUp(WidgetTest.java:12)
Caused by: java.net.BindException: Address already in use
\tat java.base/sun.nio.ch.Net.bind0(Native Method)
\tat org.example.{}(Fixture.java:77)
"""
CHAINED = """Traceback (most recent call last):
  File "/usr/lib/python3.11/socket.py", line 836, in create_connection
TimeoutError: timed out

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/home/example/tests/helpers.py", line 9, in save
OSError: [Errno 28] No space left on device
"""


@pytest.mark.parametrize(
    ("text", "symptom"),
    [
        ("java.util.concurrent.TimeoutException", "timeout"),
        ("Error: Timeout of 2000ms exceeded.", "timeout"),
        ("panic: test timed out after 10m0s", "timeout"),
        ("org.awaitility.core.ConditionTimeoutException: expected [1] but found [0] within 2 s", "timeout"),
        (PYTEST.format("Failed: Timeout >30.0s"), "timeout"),
        (TAP.format(-15, "    timeout"), "timeout"),
        ("listen tcp :8080: bind: address already in use", "port-in-use"),
        ("Error: listen EADDRINUSE: address already in use :::3000", "port-in-use"),
        (PYTEST.format("OSError: [Errno 98] Address already in use"), "port-in-use"),
        (WRAPPED.format("WidgetTest", "Fixture.bind"), "port-in-use"),
        ("ConnectionRefusedError: [Errno 111] Connection refused", "connection"),
        ("java.net.ConnectException: Connection timed out", "connection"),
        ("Error: read ECONNRESET", "connection"),
        ("java.lang.OutOfMemoryError: Java heap space", "out-of-memory"),
        ("RuntimeError: CUDA out of memory. Tried to allocate 2 GiB", "out-of-memory"),
        (TAP.format(134, "    FATAL ERROR: JavaScript heap out of memory"), "out-of-memory"),
        (CHAINED, "disk-full"),
        ("Fatal Python error: Segmentation fault", "crash"),
        ("worker 'gw1' crashed while running 'test_a'", "crash"),
        (TAP.format(3221225477, ""), "crash"),
        ("==================\nWARNING: DATA RACE\nWrite at 0x00c0 by goroutine 8:", "data-race"),
        ("java.util.ConcurrentModificationException", "data-race"),
        ("AssertionError: \nNot equal to tolerance rtol=1e-05, atol=0\nMismatched elements: 3", "tolerance"),
        (PYTEST.format("assert 0.31 == 0.3 ± 3.0e-07"), "tolerance"),
        ("AssertionError: 0.5 != 0.6 within 7 places", "tolerance"),
        ("AssertionError: Tensor-likes are not close!", "tolerance"),
        (PYTEST.format("assert 1 == 2"), "assertion"),
        ("expected:<1> but was:<2>", "assertion"),
        ("java.lang.NullPointerException", "null-reference"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'a'", "file-access"),
        ("urllib.error.HTTPError: HTTP Error 503: Service Unavailable", "server-error"),
        # What a test expected, is called, or printed on the way is not what happened.
        ("java.lang.AssertionError: expected [ConnectionLost] but found [null]", "assertion"),
        ("AssertionError: expected a TimeoutError to be raised, but got none", "assertion"),
        ("AssertionError: TimeoutError not raised", "assertion"),
        ("java.lang.AssertionError: Expected exception: java.util.concurrent.TimeoutException", "assertion"),
        ("AssertionError: Should have timed out", "assertion"),
        ("=== RUN   TestWait\n    wait_test.go:9: Timeout() = 5s, want 10s", "assertion"),
        ("    wait_test.go:9: expected timeout error, got nil", "assertion"),
        ("    wait_test.go:9: read tcp 127.0.0.1:80: i/o timeout", "timeout"),
        (
            "    sum_test.go:9:\n        Error Trace:\tsum_test.go:9\n        Error:      \tNot equal:",
            "assertion",
        ),
        (PYTEST.format("AttributeError: 'NoneType' object has no attribute 'timeout'"), "null-reference"),
        (PYTEST.format("KeyError: 'timeout'"), None),
        ("TypeError: wait() got an unexpected keyword argument 'timeout'", None),
        (
            "    # It died with Segmentation fault, exit code 139\n" + PYTEST.format("ValueError: sealed"),
            None,
        ),
        (TAP.format(1, ""), None),
        ("java.lang.IllegalStateException: sealed\n\tat org.junit.FailOnTimeout.call(A.java:1)", None),
        ("Error: ENOSPC: System limit for number of file watchers reached", None),
        ("", None),
    ],
)
def test_a_failure_shows_its_symptom(text, symptom):
    assert symptoms.of_failure(text) == symptom
    assert symptoms.of_failure(text.replace("\n", "\r\n")) == symptom


def test_in_a_report_each_test_has_the_symptom_of_its_own_error():
    errors = "AssertionError: the ledger kept a tombstone", "OSError: Address already in use"
    text = "\n".join(f"FAILED tests/test_a.py::test_{n} - {error}" for n, error in enumerate(errors))
    assert [symptoms.in_output(text, signatures.signature(each)) for each in errors] == [
        "assertion",
        "port-in-use",
    ]
    assert symptoms.in_output("It times out, I guess.", None) is None


def origin(text):
    return origins.of_failure(text, signatures.of_failure("", "", text), symptoms.of_failure(text))


def test_an_origin_is_the_innermost_error_and_the_projects_own_frame():
    found = origin(WRAPPED.format("WidgetTest", "Fixture.bind"))
    assert origins.parts(found) == ("BindException: Address already in use", "Fixture.bind")
    assert origin(WRAPPED.format("GearTest", "Fixture.lambda$bind$3")) == found
    assert origin(WRAPPED.format("WidgetTest", "Proxy.open")) != found
    assert origins.parts(origin(CHAINED))[1] == "tests/helpers.py"
    assert (
        origins.parts(origin(PYTEST.format("OSError: the example broker is sealed")))[1]
        == "tests/conftest.py"
    )


@pytest.mark.parametrize(
    "text",
    [
        "java.lang.AssertionError: expected [1] but found [2]\n\tat org.example.Checks.same(Checks.java:3)",
        "AssertionError: the input did not match the pattern",
        "org.example.AdminException: HTTP 500 Internal Server Error\n\tat org.example.Client.get(A.java:3)",
        "java.lang.Thread.State: WAITING (parking)",
    ],
)
def test_what_any_fault_can_look_like_has_no_origin(text):
    assert origin(text) is None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["E", "E  ", "Error:", "Caused by: a.b.C:", "at a.b(", "Traceback (most", "", "é"])
    )
)
def test_no_text_is_a_fault(rows):
    assert origin("\n".join(rows)) is None
