"""The example's CI: a JUnit report for each build, and for each rerun of one that failed."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from xml.sax.saxutils import quoteattr

from app.demo.script import sha
from app.sources.reports import Report, read_report

DAYS = 80


@dataclass(frozen=True)
class _Test:
    module: str
    name: str
    seconds: float
    error: str = ""
    flakes_on: tuple[int, ...] = ()
    """Days ago, like the other times here."""
    disabled_from: int = -1
    slow_from: int = -1
    broken_from: int = -1


_TESTS = (
    _Test(
        "consumer",
        "test_rebalance_keeps_offsets",
        31,
        "TimeoutError: no partition assignment after 30 s",
        (79, 77, 74, 72, 7, 5, 2, 1),
    ),
    _Test(
        "compaction",
        "test_drops_tombstones",
        12,
        "AssertionError: tombstone survived compaction of segment 4",
        (44, 39, 33, 27, 23, 19, 16, 13, 10, 8, 6, 3, 0),
    ),
    _Test(
        "tls", "test_reload_certificates", 6, "ssl.SSLError: sslv3 alert certificate expired", (7, 4, 3, 1)
    ),
    _Test(
        "producer",
        "test_retry_after_timeout",
        9,
        "AssertionError: message was delivered twice",
        (37, 34, 29, 26, 21, 17, 14, 11),
    ),
    _Test(
        "cluster",
        "test_leader_failover",
        48,
        "NoLeaderError: election did not finish",
        (63, 59, 56, 53, 51),
        48,
    ),
    _Test("quota", "test_burst_is_throttled", 3, "AssertionError: throttled too late", (58, 41, 25, 12, 5)),
    _Test("storage", "test_replay_large_segment", 4.1, slow_from=18),
    _Test("storage", "test_truncate_partial_write", 0.8, "CorruptSegmentError: bad length", broken_from=10),
    _Test("codec", "test_round_trip", 0.2),
    _Test("codec", "test_rejects_bad_checksum", 0.1),
    _Test("producer", "test_batches_by_size", 0.4),
    _Test("consumer", "test_seek_to_timestamp", 1.3),
)


@dataclass(frozen=True)
class Build:
    """One attempt at the nightly build of the default branch."""

    days_ago: int
    commit: str
    attempt: int
    report: Report


def builds() -> Iterator[Build]:
    """Every build, oldest first."""
    noise = Random(1)
    for day in range(DAYS, -1, -1):
        tests = [test for test in _TESTS if day > test.disabled_from]
        for attempt in (1, 2) if any(day in test.flakes_on for test in tests) else (1,):
            cases = "".join(_case(test, day, attempt, noise) for test in tests)
            report = read_report(io.BytesIO(f'<testsuite name="pytest">{cases}</testsuite>'.encode()))
            yield Build(day, sha(day), attempt, report)


def _case(test: _Test, day: int, attempt: int, noise: Random) -> str:
    seconds = test.seconds * noise.uniform(0.94, 1.06) * (2.9 if day <= test.slow_from else 1)
    fails = day <= test.broken_from or (attempt == 1 and day in test.flakes_on)
    failure = f"<failure message={quoteattr(test.error)}/>" if fails else ""
    place = f'classname="tests.test_{test.module}" file="tests/test_{test.module}.py"'
    return f'<testcase {place} name="{test.name}" time="{seconds:.3f}">{failure}</testcase>'
