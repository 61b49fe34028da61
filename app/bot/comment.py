"""Gather what the bot's comment on a thread would say now, from its own repository and no polled mail."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, RowMapping

from app.bot import trusted
from app.bot.rules import comment_text
from app.bot.rules.facts import Checks, Explanation, Facts, Failure, Gap, History, Issue, LabelReason, Related
from app.bot.rules.sentences import Say
from app.bot.write_rules import Target
from app.config import BUILT_IN
from app.events import Ref
from app.evidence import timings
from app.evidence.timings import Timing
from app.flakes import ci
from app.flakes import queries as flakes
from app.flakes.shapes import CommitFailures, TestFailure, TestSummary, TestThread
from app.labels.label_names import name_to_write
from app.lifecycle.people import is_bot
from app.store.repositories import Repository
from app.store.tables import decisions
from app.threads import summaries
from app.threads.corrections import Correction
from app.times import Time

NOTABLE_RATIO = 1.2
"""Two timings closer than this are not worth a table."""
MAX_TESTS = 3


def gather(
    connection: Connection, target: Target, sections: Collection[str], sha: str | None, now: Time
) -> Facts:
    """The facts for these sections. `sha` is the commit for the one on CI."""
    labels = trusted.labels(connection, target)
    applied = {name for name, row in labels.items() if row["applied"]}
    has_history = "history" in sections and "flaky-test" in applied
    decided = _duplicate_decisions(connection, target)
    related = _related(connection, target, decided) if "related" in sections else ()
    # An issue is named once, and not at all after a maintainer has said that it is not a duplicate.
    named = {item.issue.number for item in related} | {n for n, said in decided.items() if not said.value}
    results = None
    if "ci" in sections and sha:
        results = ci.commit_failures(connection, target.repository, sha, now, pull=target.number)
    return Facts(
        related=related,
        history=_histories(connection, target, named, now) if has_history else (),
        timings=_timings(connection, target) if "timings" in sections and "performance" in applied else (),
        ci=checks_of(connection, target.repository, results) if results else None,
        explain=_explanation(connection, target, labels, now) if "explain" in sections else None,
    )


def told(facts: Facts) -> list[str]:
    """The sections that have something to say."""
    return [section for section in comment_text.SWITCHES if getattr(facts, section)]


def candidates(connection: Connection, target: Target) -> list[RowMapping]:
    """The thread's links to possible originals in its own repository, the best first."""
    rows = [
        row
        for row in summaries.rows_of(connection, decisions.links, [target.thread_id])
        if row["type"] in ("possible-duplicate", "recurrence") and row["score"] is not None
        if not (row["inverse"] or row["to_repo"] or row["to_key"])
    ]
    return sorted(rows, key=lambda row: -row["score"])


def _duplicate_decisions(connection: Connection, target: Target) -> dict[int, Correction]:
    return {
        int(subject[1:]): said
        for (kind, subject), said in target.corrections(connection).items()
        if kind == "duplicate" and subject.startswith("#")
    }


def _related(connection: Connection, target: Target, decided: dict[int, Correction]) -> tuple[Related, ...]:
    stated = [
        Related(issue, stated_by=said.actor)
        for number, said in decided.items()
        if said.value and (issue := trusted.issue(connection, target.repository, Ref(number)))
    ]
    if stated:
        return (stated[-1],)
    return tuple(
        Related(issue, link["type"] == "recurrence", tuple(link["reasons"]))
        for link in candidates(connection, target)
        if link["confident"] and link["to_number"] not in decided
        if (issue := trusted.issue(connection, target.repository, Ref(link["to_number"])))
    )


def is_notable(timing: Timing) -> bool:
    return bool(timing.ratio and max(timing.ratio, 1 / timing.ratio) >= NOTABLE_RATIO)


def _timings(connection: Connection, target: Target) -> tuple[Timing, ...]:
    history = trusted.history(connection, target.repository, target.thread_id)
    if history is None:
        return ()
    texts = [history.body, *(said.body for said in history.comments if not is_bot(said.author))]
    notable: dict[str, Timing] = {}
    for timing in (timing for text in texts for timing in timings.find(text)):
        if is_notable(timing):
            # The first report of each stands, so that later measurements cause no edit, and so no mail.
            notable.setdefault(timing.name, timing)
    return tuple(notable.values())


def _explanation(
    connection: Connection, target: Target, labels: dict[str, trusted.ThreadLabel], now: Time
) -> Explanation:
    reasons = []
    # Of the tracker's own labels, which may be many, only those that the thread has or may have are named.
    for label in (*BUILT_IN, *(own for own in target.rules.config.own_labels if own in labels)):
        name, row = name_to_write(connection, target.repository, label), labels.get(label)
        if row is None:
            reasons.append(LabelReason(name, "no"))
        elif row["source"] == "maintainer":
            reasons.append(LabelReason(name, Say.SET_BY_MAINTAINER, row["score"]))
        else:
            decision = "yes" if row["applied"] else Say.SUGGESTED
            reasons.append(LabelReason(name, decision, row["score"], tuple(row["reasons"])))
    similar = [
        (link["to_number"], link["score"], tuple(link["reasons"]))
        for link in candidates(connection, target)
        if trusted.issue(connection, target.repository, Ref(link["to_number"]))
    ]
    tests = tuple(test["test"] for test in _tests(connection, target, now))
    return Explanation(
        tuple(reasons), tests, tuple(similar[:3]) if target.summary["kind"] == "issue" else None
    )


def _issues(
    connection: Connection,
    repository: Repository,
    listed: Iterable[TestThread],
    tracked_in: Iterable[str] = (),
) -> tuple[Issue, ...]:
    """Open issues first, then the latest. `tracked_in` has the keys that stood beside the test's name."""
    refs = {Ref.of_key(issue["key"]) if issue["key"] else Ref(issue["number"]) for issue in listed}
    found = set(filter(None, (trusted.issue(connection, repository, ref) for ref in refs)))
    for ref in map(Ref.of_key, tracked_in):
        found.add(trusted.issue(connection, repository, ref) or trusted.named(repository, ref))
    return tuple(sorted(found, key=lambda issue: (issue.state != "open", -issue.number, issue.key or "")))


def history_of(
    connection: Connection, repository: Repository, test: TestSummary, apart_from: Collection[int] = ()
) -> History:
    """The history in a summary from the register."""
    others = [issue for issue in test["issue_details"] if issue["key"] or issue["number"] not in apart_from]
    flaked = round((test["flake_rate"] or 0) * test["rate_runs"])
    # Logs show flakes but no runs, and a rate would leave those out.
    runs, flakes = (test["rate_runs"], flaked) if flaked >= test["ci_flakes"] else (0, test["ci_flakes"])
    broken_for = test["breakage"]["commits"] if test["breakage"] else 0
    return History(test["test"], _issues(connection, repository, others), runs, flakes, broken_for)


def _tests(connection: Connection, target: Target, now: Time) -> list[flakes.TestOfThread]:
    return flakes.of_thread(connection, target.repository, target.thread_id, now, trusted_only=True)


def subjects(connection: Connection, target: Target, now: Time) -> list[str]:
    """The first few tests that an issue is about."""
    tests = _tests(connection, target, now)
    return [test["test"] for test in tests if test["is_subject"] and not test["ambiguous"]][:MAX_TESTS]


def _histories(
    connection: Connection, target: Target, apart_from: Collection[int], now: Time
) -> tuple[History, ...]:
    """What was known of the tests that an issue is about, when it was opened.

    Later runs would change the figures daily, and each edit is a mail to everyone who follows a list.
    """
    repository, then = target.repository, target.summary["opened_at"] or now
    found = (
        history_of(connection, repository, test, {target.number, *apart_from})
        for subject in subjects(connection, target, now)
        if (test := flakes.summary(connection, repository, subject, then))
    )
    return tuple(known for known in found if known.issues or known.flakes or known.broken_for)


def checks_of(connection: Connection, repository: Repository, results: CommitFailures) -> Checks:
    """A commit's `results` with each test once, under the worst of its verdicts in any job."""
    by_test: dict[str, list[TestFailure]] = defaultdict(list)
    for failure in results["failures"]:
        by_test[failure["test"]].append(failure)
    failures, recovered = [], []
    for test, in_jobs in by_test.items():
        worst = next((failure for failure in in_jobs if not failure["passed_since"]), None)
        if worst is None:
            recovered += [test] if any(failure["flaked"] for failure in in_jobs) else []
            continue
        error = next(iter(worst["signatures"]), None)
        keys = worst["history"]["tracked_in"] if worst["history"] else []
        issues = _issues(connection, repository, worst["issues"], keys)
        history = worst["history"] if worst["verdict"] == "broken" else None
        since = history["breakage"]["commit"] if history and history["breakage"] else None
        failures.append(Failure(test, worst["verdict"], error, issues, since))
    return Checks(
        results["commit"],
        tuple(failures),
        tuple(recovered),
        tuple(sorted({job["job"] for job in results["job_failures"] if not job["passed_since"]})),
        tuple(
            Gap(gap["name"], gap["why"], gap["last_commit"], tuple(gap["failed"])) for gap in results["gaps"]
        ),
        tuple(results["finished"]),
        tuple(results["shared_with"]),
    )
