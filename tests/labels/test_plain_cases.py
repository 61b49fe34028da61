"""Made-up issues that a maintainer might try. None of them is among the examples that the model learns."""

import pytest

from app.labels.rules.model import Subject, shipped
from app.labels.rules.training_examples import examples

CASES = {
    "flaky-test": [
        "Flaky test: test_upload_retries",
        "QueueTest.testDrain fails intermittently",
        "PerformanceCounterTest sometimes fails",
        "BrokerFailoverIT is unstable",
        "cart.spec.ts keeps flaking in CI",
        "TestShutdown randomly hangs on the Linux runner",
        "Sporadic timeouts in the end-to-end tests",
        "test_reconnect fails roughly 1 in 10 runs",
        "test_totals went red on an unrelated PR || It passed when I re-ran the job.",
        "Unit tests fail nondeterministically",
        "Skip flakey thumbnail test",
    ],
    "performance": [
        "Parsing is much slower since 2.4",
        "Memory leak in the session cache",
        "Opening a project takes forever",
        "Not only slow, the importer uses too much memory",
        "Performance regression in sort",
        "Daemon consumes 100% CPU",
        "Speed up cold start",
        "Reduce memory footprint of the index",
        "High latency on the first request",
        "The build is too slow",
        "Report generation || It used to take 2 seconds and now takes 3 minutes. That is far too slow.",
    ],
    "build-failure": [
        "Build fails on Alpine with gcc 13",
        "Doesn't compile on OpenBSD",
        "yarn build is broken on main",
        "Compilation error with MSVC 2022",
        "Cannot build from source on macOS 15",
        "Documentation fails to build",
        "Linking fails: undefined reference to `clock_gettime'",
        "CMake error when configuring with Ninja",
        "Broken build after the protobuf upgrade",
        "Fedora 40 || Compiling from source fails:\n```\nio.c:3:10: fatal error: uv.h: not found\n```",
    ],
    None: [
        "",
        "Add a dark theme",
        "Colours do not work in debug builds",
        "test_export fails every time since the schema change",
        "Editor sometimes loses the cursor position",
        "Run flake8 in CI",
        "Flaky wifi disconnects the app",
        "Write tests for the mailer",
        "Password leaks in the error page",
        "How to build with a custom OpenSSL?",
        "ModuleNotFoundError when importing the package",
        "Wrong sum || This is not slow and there is no memory leak. The total is simply off by one.",
        "Crash on empty input || - Build: release\n- GCC version: 13\n\nIt crashes when the file is empty.",
        "Application hangs on exit",
        "Fix build badge link in README",
        "Webhook fires only once",
        "Shorten the toast || | kind | before | after |\n|---|---|---|\n| info | 5 s | 3 s |",
        "Fix rounding || Unchanged:\n\n| case | before | after |\n|---|---|---|\n| parse | 120 ms | 121 ms |",
        "构建文档",
    ],
}


def subject(case):
    title, _, body = case.partition(" || ")
    return Subject(title, body)


@pytest.mark.parametrize(("label", "case"), [(label, case) for label in CASES for case in CASES[label]])
def test_a_plain_case_gets_its_label_with_reasons_from_its_text(label, case):
    model = shipped()
    applied = [v for v in model.judge([subject(case)])[0] if v.score >= model.cutoffs[v.name].apply]
    assert [verdict.name for verdict in applied] == ([label] if label else [])
    for verdict in applied:
        assert verdict.reasons
        assert all(reason in case for reason in verdict.reasons)


def test_the_cases_are_not_learnt():
    learnt = {example.title for example, _ in examples()}
    assert learnt.isdisjoint(subject(case).title for cases in CASES.values() for case in cases)
