"""A report's errors, as `analyze` and the register give them."""

import io

import pytest

from app.analysis import analyze
from app.flakes.rules import runs
from app.sources.reports import ReportError, kinds, read_report


def test_a_failure_without_a_trace_is_signed_as_in_its_log():
    report = (
        '<testsuite><testcase classname="CartTest" name="testSum">'
        '<failure type="java.io.IOException" message="door stuck"/></testcase></testsuite>'
    )
    log = "CartTest > testSum() FAILED\n    java.io.IOException: door stuck"
    [stored] = runs.signatures_of(read_report(io.BytesIO(report.encode())).cases)
    assert analyze(report).signature == analyze(log).signature == stored == "IOException: door stuck"


def test_a_measured_slowdown_keeps_its_label_in_a_written_text():
    assert "performance" in analyze("| case | before | after |\n|-|-|-|\n| a | 1 s | 3 s |").labels


def test_a_package_that_does_not_compile_is_a_broken_build_and_no_failed_test():
    error = "<error>cart/cart_test.go:15:2: undefined: total</error>"
    found = analyze(
        f'<testsuite><testcase classname="a/cart" name="[build failed]">{error}</testcase></testsuite>'
    )
    assert (found.failed_tests, found.labels, found.signature) == ({}, ("build-failure",), "undefined: total")


def test_entities_are_refused_by_name_and_line_under_any_doctype():
    with pytest.raises(ReportError, match=r"a\.xml, line 2: a DOCTYPE"):
        analyze('\n<!DOCTYPE other [<!ENTITY a "b">]>\n<testsuite name="&a;"/>', "a.xml")
    assert not kinds.is_report("<!DOCTYPE html><html>")
