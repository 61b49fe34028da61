"""The facts about flaky tests and CI results that go into the bot's comments. Polled mail is ignored."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection

from app.bot import trusted
from app.bot.rules.facts import Checks, Failure, History, Issue
from app.bot.write_rules import Target
from app.flakes import ci
from app.flakes import queries as flakes
from app.flakes.shapes import CommitFailures, TestFailure, TestSummary, TestThread
from app.store.repositories import Repository
from app.times import Time

MAX_TESTS = 3


def _issues(
    connection: Connection, repository: Repository, listed: Iterable[TestThread]
) -> tuple[Issue, ...]:
    """Open issues first, then the latest."""
    numbers = {issue["number"] for issue in listed if not issue["key"]}
    found = filter(None, (trusted.issue(connection, repository, number) for number in numbers))
    return tuple(sorted(found, key=lambda issue: (issue.state != "open", -issue.number)))


def history(
    connection: Connection, repository: Repository, test: TestSummary, apart_from: Collection[int] = ()
) -> History:
    """The history in a summary from the register."""
    others = [issue for issue in test["issue_details"] if issue["number"] not in apart_from]
    flaked = round((test["flake_rate"] or 0) * test["runs"])
    runs = test["runs"] if flaked else 0
    return History(test["test"], _issues(connection, repository, others), runs, flaked or test["ci_flakes"])


def _of_thread(connection: Connection, target: Target, as_of: Time) -> list[flakes.TestOfThread]:
    return flakes.of_thread(connection, target.repository, target.thread_id, as_of, trusted_only=True)


def tests(connection: Connection, target: Target, now: Time) -> tuple[str, ...]:
    return tuple(test["test"] for test in _of_thread(connection, target, now))


def histories(
    connection: Connection, target: Target, apart_from: Collection[int], now: Time
) -> tuple[History, ...]:
    """What was known of the tests that an issue is about, when it was opened.

    Later runs would change the figures daily, and each edit is a mail to everyone who follows a list.
    """
    opened_at = target.summary["opened_at"]
    subjects = [
        test for test in _of_thread(connection, target, now) if test["is_subject"] and not test["ambiguous"]
    ]
    then = (
        flakes.history(connection, target.repository, test["test"], opened_at or now, trusted_only=True)
        for test in subjects[:MAX_TESTS]
    )
    found = (
        history(connection, target.repository, test, {target.number, *apart_from}) for test in then if test
    )
    return tuple(known for known in found if known.issues or known.flakes)


def checks(connection: Connection, repository: Repository, sha: str, now: Time) -> Checks:
    return checks_of(connection, repository, ci.commit_failures(connection, repository, sha, now))


def checks_of(connection: Connection, repository: Repository, results: CommitFailures) -> Checks:
    """A commit's `results` with each test once, under the worst of its verdicts in any job."""
    by_test: dict[str, list[TestFailure]] = defaultdict(list)
    for failure in results["failures"]:
        by_test[failure["test"]].append(failure)
    failures, recovered = [], []
    for test, in_jobs in by_test.items():
        worst = next((failure for failure in in_jobs if not failure["passed_since"]), None)
        if worst is None:
            recovered.append(test)
            continue
        error = next(iter(worst["signatures"]), None)
        failures.append(
            Failure(test, worst["verdict"], error, _issues(connection, repository, worst["issues"]))
        )
    failed_jobs = sorted({job["job"] for job in results["job_failures"] if not job["passed_since"]})
    return Checks(results["commit"], tuple(failures), tuple(recovered), tuple(failed_jobs))
