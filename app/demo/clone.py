"""What a scan of the example's clone would find: test files, CODEOWNERS, commits and a release branch."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from app import times
from app.clones import update
from app.clones.rules import codeowners
from app.clones.rules.commits import Commit
from app.clones.rules.entries import Entry, Scan
from app.clones.rules.releases import SHORT, Apart, Release
from app.context import Context
from app.demo import ci, flaky_tests
from app.demo.script import Thread, sha

_CODEOWNERS = """\
# The last matching line wins.
/tests/test_storage.py     @example-org/storage
/tests/test_compaction.py  @example-org/storage
/tests/test_gateway.py     @example-org/network
/tests/test_tls.py         @example-org/network
/tests/test_consumer.py    @example-org/clients
/tests/test_producer.py    @example-org/clients
"""
_CHANGED = {
    "everyday26_fix": "storage",
    "index": "storage",
    "headers": "compaction",
    "everyday23_fix": "tls",
    "retry_fix": "producer",
    "rebalance_fix": "consumer",
    "sigterm_fix": "locks",
}
"""The test module that some pull requests changed."""
_BACKPORTED = "sigterm_fix"


def store(context: Context, repository_id: int, threads: Sequence[Thread], now: datetime) -> None:
    def ago(days: float) -> times.Time:
        return times.from_datetime(now - timedelta(days=days))

    made = [Commit(sha(day), None, ago(day + 0.02), None, None, []) for day in range(ci.DAYS + 1)]
    for pull in (each for each in threads if each.steps[-1].action == "merged"):
        files = [f"tests/test_{_CHANGED[pull.key]}.py"] if pull.key in _CHANGED else []
        made.append(
            Commit(
                sha(pull.key),
                None,
                ago(pull.steps[-1].days_ago),
                f"@{pull.steps[0].actor}",
                pull.number,
                files,
            )
        )
    made.sort(key=lambda each: each.at)
    commits = [each._replace(parent=parent.id) for parent, each in pairwise(made)]
    apart = [
        Apart(each.id[:SHORT], ago(9) if each.id == sha(_BACKPORTED) else None, [])
        for each in commits
        if each.at > ago(ci.RELEASE_CUT)
    ]
    removed = Entry(flaky_tests.REMOVED, flaky_tests.REMOVED, True, removed_at=ago(40))
    rules = codeowners.rules(_CODEOWNERS)
    turn = update.Turn(context, repository_id)
    turn.save_owners(rules)
    turn.save_commits(commits, {ci.RELEASE: Release(ago(ci.RELEASE_CUT), ago(0), apart, {})}, is_all=True)
    scan = Scan("clone", made[-1].id, ago(0), len(ci.FILES), len(ci.FILES), len(rules))
    turn.save([removed, *(Entry(file, file, True) for file in ci.FILES)], scan)
