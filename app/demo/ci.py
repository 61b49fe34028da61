"""The example's CI: a JUnit report for each build, and for each rerun of one that failed."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random
from xml.sax.saxutils import quoteattr

from app import times
from app.demo.script import Thread, sha
from app.sources.reports import Report, read_report

DAYS = 80
NIGHTLY, WINDOWS = "nightly-linux", "nightly-windows"
RELEASE, RELEASE_CUT = "2.x", 20
"""A release branch, and how many days ago it left the default one."""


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
    jobs: tuple[str, ...] = (NIGHTLY,)
    """It flakes only in the last of them."""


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
    _Test(
        "producer", "test_retry_after_disconnect", 8, "AssertionError: message was delivered twice", (15, 2)
    ),
    *(
        _Test("gateway", name, 2, "OSError: [Errno 98] Address already in use", (24, 18, 9, 4))
        for name in ("test_lists_topics", "test_accepts_batches", "test_rejects_large_bodies")
    ),
    _Test(
        "locks",
        "test_releases_lock_file",
        1.5,
        "PermissionError: [WinError 32] The file is being used by another process",
        (28, 25, 20, 17, 12, 9, 6),
        jobs=(NIGHTLY, WINDOWS),
    ),
    _Test("codec", "test_round_trip", 0.2, jobs=(NIGHTLY, WINDOWS)),
    _Test("codec", "test_rejects_bad_checksum", 0.1),
    _Test("producer", "test_batches_by_size", 0.4),
    _Test("consumer", "test_seek_to_timestamp", 1.3),
)


FILES = sorted({f"tests/test_{test.module}.py" for test in _TESTS})


@dataclass(frozen=True)
class Build:
    """One attempt at a nightly build."""

    days_ago: int
    commit: str
    branch: str
    job: str
    attempt: int
    report: Report


def builds() -> Iterator[Build]:
    """Every build, oldest first."""
    noise = Random(1)
    for day in range(DAYS, -1, -1):
        for job in (NIGHTLY, WINDOWS) if day <= 30 else (NIGHTLY,):
            tests = [test for test in _TESTS if day > test.disabled_from and job in test.jobs]
            flaking = [test for test in tests if day in test.flakes_on and job == test.jobs[-1]]
            for attempt, report in _attempts(tests, flaking, day, noise):
                yield Build(day, sha(day), "main", job, attempt, report)
    # The release branch lacks the fix of the producer's retries.
    tests = [test for test in _TESTS if test.name in ("test_retry_after_timeout", "test_round_trip")]
    for day in (16, 12, 8, 4, 1):
        for attempt, report in _attempts(tests, tests[:1] if day in (12, 4) else [], day, noise):
            yield Build(day, sha(f"{RELEASE} {day}"), RELEASE, NIGHTLY, attempt, report)


def _attempts(
    tests: list[_Test], flaking: list[_Test], day: int, noise: Random
) -> Iterator[tuple[int, Report]]:
    for attempt, failing in enumerate((flaking, []) if flaking else ([],), 1):
        cases = "".join(_case(test, day, test in failing, noise) for test in tests)
        yield attempt, read_report(io.BytesIO(f'<testsuite name="pytest">{cases}</testsuite>'.encode()))


def _case(test: _Test, day: int, flakes: bool, noise: Random) -> str:
    seconds = test.seconds * noise.uniform(0.94, 1.06) * (2.9 if day <= test.slow_from else 1)
    failure = f"<failure message={quoteattr(test.error)}/>" if flakes or day <= test.broken_from else ""
    place = f'classname="tests.test_{test.module}" file="tests/test_{test.module}.py"'
    return f'<testcase {place} name="{test.name}" time="{seconds:.3f}">{failure}</testcase>'


def failure_list(threads: Sequence[Thread], now: datetime) -> str:
    """What the system tests keep, as CSV: their failures on pull requests, and no passes."""
    rows = ["test,time,run,pull,log"]
    for thread in (each for each in threads if each.key in ("index", "endian", "zstd", "pause")):
        at, error = (
            times.from_datetime(thread.steps[0].at(now)),
            "ConnectionResetError: Connection reset by peer",
        )
        rows.append(
            f"tests/system/test_proxy.py::test_survives_restart,{at},{thread.number}1,{thread.number},{error}"
        )
    return "\n".join(rows) + "\n"
