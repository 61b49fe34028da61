"""What threads say about tests, and what CI runs found."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Text, false

from app.store.tables.base import Id, Json, repository_id, row_id, table, thread_id

# One row for each thread that has a test, an error or a change to either.
thread_evidence = table(
    "thread_evidence",
    "projection",
    thread_id(primary_key=True, autoincrement=False),
    repository_id(),
    Column("signature", Text),
    Column("failure_kind", Text),
    Column("signature_polled", Boolean, nullable=False),
    Column("ending_polled", Boolean, nullable=False),
    # The fields of `flakes.rules.thread_facts.ThreadFacts`.
    Column("branch", Text),
    Column("reopened_at", Text),
    Column("subjects", Integer),
    Column("says_is_back", Boolean),
    Column("slower", Boolean),
    # Of all that the register takes from the thread. While it stays the same, nothing is redone.
    Column("digest", Text, nullable=False),
    Index(None, "repository_id", "signature"),
)

# A build's mail, and a person's that names a test. Such a thread has no summary.
list_mails = table(
    "list_mails",
    "projection",
    thread_id(primary_key=True, autoincrement=False),
    repository_id(),
    Column("number", BigInteger, nullable=False),
    Column("subject", Text, nullable=False),
    Column("at", Text),
    Column("polled", Boolean, nullable=False),
    Column("archive_url", Text),
    # The rest is null for a person's mail.
    Column("job", Text),
    Column("branch", Text),
    Column("result", Text),
    Column("build_url", Text),
    Column("commit", Text),
    Column("signature", Text),
    Column("failure_kind", Text),
    Index(None, "repository_id", "at"),
)

# The fields of `flakes.rules.mentions.TestMention`.
test_notes = table(
    "test_notes",
    "projection",
    thread_id(primary_key=True),
    Column("position", Integer, primary_key=True),
    repository_id(),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("spellings", Json, nullable=False),
    Column("place", Text, nullable=False),
    Column("author", Text),
    Column("at", Text),
    Column("polled", Boolean, nullable=False),
    Column("about", Boolean, nullable=False),
    Column("tracks", Boolean, nullable=False),
    Column("sighting", Boolean, nullable=False),
    Column("flaky", Boolean, nullable=False),
    Column("signature", Text),
    Column("commit", Text),
    Column("tickets", Json, nullable=False),
    Column("actions", Json, nullable=False),
    Column("branch", Text),
    Column("said", Text),
    Column("cites", BigInteger),
    Column("automatic", Boolean),
    Column("shorter", Json, nullable=False, server_default="[]"),
    Column("symptom", Text),
    Index(None, "repository_id", "cites"),
    Index(None, "repository_id", "key"),
)

# The part of a repository's catalogue that was learned from threads, polled mail aside.
learned_tests = table(
    "learned_tests",
    "projection",
    thread_id(primary_key=True),
    Column("position", Integer, primary_key=True),
    repository_id(),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    # An `evidence.catalogue.Learned`.
    Column("learned", Integer, nullable=False),
    Index(None, "repository_id", "key"),
)

# A checksum of each key that the catalogue was asked for when a thread was read.
test_candidates = table(
    "test_candidates",
    "projection",
    thread_id(primary_key=True),
    Column("checksum", BigInteger, primary_key=True, autoincrement=False),
    repository_id(),
    Index(None, "repository_id", "checksum"),
)

# What a pull request does to the tests of an issue.
issue_changes = table(
    "issue_changes",
    "projection",
    thread_id(primary_key=True),
    Column("issue_number", BigInteger, primary_key=True),
    Column("action", Text, primary_key=True),
    Column("issue_tracker", Text, primary_key=True, server_default=""),
    repository_id(),
    Index(None, "repository_id", "issue_number"),
)

# What a pull request reverts, by `flakes.rules.thread_facts.targets`.
pull_reverts = table(
    "pull_reverts",
    "projection",
    thread_id(primary_key=True),
    Column("target", Text, primary_key=True),
    repository_id(),
    Index(None, "repository_id", "target"),
)

# A new random value whenever a repository's register may have changed, so that processes can cache it.
register_stamps = table(
    "register_stamps",
    "projection",
    repository_id(primary_key=True, autoincrement=False),
    Column("stamp", Text, nullable=False),
)

# `ci_tests` and `ci_builds` are written under the repository's lock. They have no unique key, so that when
# two repositories become one, both keep their results.
ci_tests = table(
    "ci_tests",
    "record",
    row_id(),
    repository_id(),
    Column("key", Text, nullable=False),
    # Without parameters.
    Column("name", Text, nullable=False),
    Column("mainline_at", Text, nullable=False, default=""),
    Column("longest_ms", BigInteger, nullable=False, default=0),
    # A class, file or group that has failed outside its tests. See `flakes.ci_setups`.
    Column("is_setup", Boolean, nullable=False, server_default=false()),
    # Null, but for a test that an older version named by its class alone: then empty until a report gives
    # it a name that this one does not abbreviate.
    Column("later_name", Text, server_default=""),
    Index(None, "repository_id", "key"),
)

# One run of one job on one commit, over all its attempts.
ci_builds = table(
    "ci_builds",
    "record",
    row_id(),
    repository_id(),
    Column("commit", Text, nullable=False),
    Column("job", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("received_at", Text, nullable=False),
    Column("mainline", Boolean, nullable=False),
    # The latest attempt at which the job as a whole is known to have passed; 0 for none.
    Column("passed_attempt", Integer, nullable=False, default=0),
    Column("rolled_up", Boolean, nullable=False, default=False),
    Column("trigger", Text, nullable=False, server_default=""),
    Column("run", Text, nullable=False, server_default=""),
    # As an upload said, or else as the commit tells.
    Column("branch", Text),
    Column("pull", BigInteger),
    # Whether its first attempt had no failure. Set as it is rolled up, when most failures are deleted.
    Column("passed_first", Boolean),
    Index(None, "repository_id", "commit"),
    Index(None, "repository_id", "at"),
    Index(None, "rolled_up", "repository_id"),
)


def _build_id(**options: Any) -> Column[int]:
    return Column("build_id", Id, ForeignKey("ci_builds.id", ondelete="CASCADE"), **options)


def _test_id(**options: Any) -> Column[int]:
    return Column("test_id", Id, ForeignKey("ci_tests.id", ondelete="CASCADE"), **options)


def _sums(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger, nullable=False) for name in names]


# Each report or log that was taken in, so that a repeat counts once.
ci_uploads = table(
    "ci_uploads",
    "record",
    _build_id(primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("digest", Text, primary_key=True),
    repository_id(index=True),
    Column("branch", Text),
    Column("pull", BigInteger),
    Column("url", Text),
    Column("at", Text, nullable=False, server_default=""),
    Column("partial", Boolean, nullable=False, server_default=false()),
)

# The fields of `flakes.rules.counts.Tally` for each attempt, until they are rolled up into `ci_days`.
ci_results = table(
    "ci_results",
    "record",
    _test_id(primary_key=True),
    _build_id(primary_key=True, index=True),
    Column("attempt", Integer, primary_key=True),
    repository_id(index=True),
    *_sums("passed", "retried", "failed", "failed_attempts", "failed_ms", "timed", "passed_ms"),
    # Checksums of the parameters that passed and that failed; null for a test without any.
    Column("parameters", Json),
    *_sums("passed_in"),
    Column("at", Text, nullable=False),
)

# The fields of `flakes.rules.counts.Counts`. A test that has never failed has one row a month.
ci_days = table(
    "ci_days",
    "record",
    _test_id(primary_key=True),
    Column("day", Text, primary_key=True),
    repository_id(index=True),
    *_sums("clean", "flaked", "failed", "lost_ms"),
)

# A test that failed in one upload; without a test, a job that failed for another reason.
ci_failures = table(
    "ci_failures",
    "record",
    row_id(),
    repository_id(),
    _build_id(nullable=False, index=True),
    _test_id(nullable=True, index=True),
    Column("attempt", Integer, nullable=False),
    Column("at", Text, nullable=False),
    Column("pull", BigInteger),
    Column("url", Text),
    Column("signatures", Json, nullable=False),
    Column("trace", Text),
    # What the trace showed, which outlasts it. See `evidence.symptoms` and `evidence.origins`.
    Column("symptom", Text),
    Column("origin", Text),
    Column("kind", Text),
    Column("lost_ms", BigInteger, nullable=False),
    # The fields of `flakes.rules.counts.Verdict`.
    Column("flaked", Boolean, nullable=False),
    Column("passed", Boolean, nullable=False, server_default=false()),
    Column("outage", Boolean, nullable=False, server_default=false()),
    Index(None, "repository_id", "flaked"),
)
