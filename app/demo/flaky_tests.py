"""The example's flaky tests, of every status. What happened seven days ago is always in the last digest."""

from app.demo.script import ADA, BEN, CHEN, DANA, ELI, MAINTAINER, closed, issue, merged, pull, said

_REBALANCE = """

```
__________________________ test_rebalance_keeps_offsets __________________________
    group.add_consumer("second")
>   assignment = group.wait_for_assignment(timeout=30)
E   TimeoutError: no partition assignment after 30 s

tests/test_consumer.py:212: TimeoutError
FAILED tests/test_consumer.py::test_rebalance_keeps_offsets - TimeoutError: no partition assignment after 30 s
```"""


def _log(test: str, error: str) -> str:
    return f"\n\n```\nFAILED tests/{test} - {error}\n```"


_TOMBSTONES = _log(
    "test_compaction.py::test_drops_tombstones", "AssertionError: tombstone survived compaction of segment 4"
)
_RETRY = _log("test_producer.py::test_retry_after_timeout", "AssertionError: message was delivered twice")
_FAILOVER = _log("test_cluster.py::test_leader_failover", "NoLeaderError: election did not finish")
_TLS = _log("test_tls.py::test_reload_certificates", "ssl.SSLError: sslv3 alert certificate expired")
_DELETE = _log("test_admin.py::test_delete_topic_twice", "TopicBusyError: orders still has open handles")
_LAG = _log("test_metrics.py::test_lag_gauge", "AssertionError: gauge was read before the first scrape")
_SCHEMA = _log("test_schema.py::test_registry_cache_expiry", "KeyError: 'orders-value'")
_QUOTA = _log("test_quota.py::test_burst_is_throttled", "AssertionError: throttled too late")

REMOVED = "tests/system/rolling_upgrade.py"
"""A script that has left the repository."""

THREADS = (
    issue(
        "rolling_upgrade",
        66,
        BEN,
        "Intermittent failure in rolling_upgrade.py --legacy",
        "This flaky test sometimes times out while the old broker stops.",
        closed(40),
        label="flaky-test",
    ),
    issue(
        "rebalance",
        78,
        ADA,
        "Flaky test: test_rebalance_keeps_offsets times out",
        "It fails about one run in five, and passes on rerun." + _REBALANCE,
        said(76, MAINTAINER, "The test starts the second consumer before the first has joined."),
        closed(70.499),
        label="flaky-test",
    ),
    issue(
        "rebalance_again",
        74,
        CHEN,
        "test_rebalance_keeps_offsets fails intermittently on CI",
        "Seen on a change that only touches the docs." + _REBALANCE,
        said(73.8, MAINTAINER, "Duplicate of $rebalance"),
        closed(73.79),
        label="flaky-test",
    ),
    pull(
        "rebalance_fix",
        72,
        CHEN,
        "Wait for the first consumer to join before rebalancing",
        "Fixes $rebalance",
        merged(70.5),
    ),
    issue(
        "tombstones",
        40,
        BEN,
        "test_drops_tombstones is flaky on macOS",
        "It fails now and then, when two segments get the same timestamp." + _TOMBSTONES,
        said(31, DANA, "It is not only macOS: it failed on Linux last night." + _TOMBSTONES),
        said(30, MAINTAINER, "The cleaner compares `mtime`, which has a resolution of one second there."),
        label="flaky-test",
    ),
    issue(
        "tombstones_again",
        2.2,
        ELI,
        "Compaction test fails randomly in CI",
        "My pull request only changes the CLI, and `test_drops_tombstones` failed. A rerun passed."
        + _TOMBSTONES,
    ),
    issue(
        "retry",
        35,
        DANA,
        "Intermittent failure in test_retry_after_timeout",
        "The producer sometimes delivers a message twice. It could be a real bug." + _RETRY,
        said(22, MAINTAINER, "It is one: the sequence number is taken before the lock."),
        closed(6.999),
        label="flaky-test",
    ),
    pull("retry_fix", 9, DANA, "Take the sequence number under the lock", "Fixes $retry", merged(7)),
    issue(
        "failover",
        60,
        CHEN,
        "test_leader_failover is flaky",
        "The election sometimes takes longer than the test allows." + _FAILOVER,
        said(48.4, MAINTAINER, "CI is green again since $failover_off."),
        closed(48.3),
        label="flaky-test",
    ),
    pull(
        "failover_off",
        49,
        BEN,
        "Disable flaky test_leader_failover",
        "It blocks the release. See $failover.",
        merged(48.5),
    ),
    issue(
        "delete",
        66,
        ELI,
        "Flaky: test_delete_topic_twice",
        "It fails sporadically on Windows." + _DELETE,
        closed(57.999),
        label="flaky-test",
    ),
    pull("delete_fix", 61, ELI, "Close segment files before deleting a topic", "Fixes $delete", merged(58)),
    issue(
        "lag",
        128,
        BEN,
        "test_lag_gauge fails intermittently",
        "It passes on rerun." + _LAG,
        said(125, ADA, "It failed for me too." + _LAG),
        said(121, CHEN, "And again." + _LAG),
        said(118, DANA, "Another one, on the release branch." + _LAG),
        label="flaky-test",
    ),
    issue(
        "quota",
        55,
        ADA,
        "test_burst_is_throttled occasionally fails on slow runners",
        "It depends on the wall clock, so it is flaky under load." + _QUOTA,
        label="flaky-test",
    ),
    issue(
        "quota_again",
        4.5,
        CHEN,
        "Throttling test failed on the nightly build",
        "`test_burst_is_throttled` failed, and passed when I ran it again." + _QUOTA,
    ),
    pull(
        "headers",
        24,
        ELI,
        "Allow headers on tombstones",
        "Consumers need them to tell why a key was deleted.",
        said(23, ELI, "The failure is unrelated, this test is flaky:" + _TOMBSTONES),
        said(22.5, ADA, "This flaky test failed too, and has nothing to do with the change:" + _SCHEMA),
        merged(21),
    ),
    pull(
        "zstd",
        12,
        ADA,
        "Add zstd compression",
        "It is off by default.",
        said(11, ADA, "Retriggering, as a flaky test failed:" + _SCHEMA),
        said(7, ADA, "Another unrelated flaky failure:" + _TLS),
        merged(5),
    ),
    pull(
        "pause",
        6,
        BEN,
        "Let a consumer pause single partitions",
        "The first step towards back-pressure.",
        said(5.2, BEN, "CI failed in a test that I did not touch:" + _DELETE),
        said(3.1, BEN, "Now it is this flaky one:" + _TOMBSTONES),
        said(1.4, DANA, "This one is flaky as well, please rerun:" + _TLS),
    ),
    pull(
        "json_logs",
        3,
        CHEN,
        "Write the broker's log as JSON",
        "One object a line.",
        said(0.9, CHEN, "I thought that this was fixed, but it failed here:" + _REBALANCE),
    ),
)
