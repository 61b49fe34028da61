"""The comment's section on a pull request's CI."""

from collections.abc import Sequence

from app.bot.rules.facts import Checks, Failure, Gap
from app.bot.rules.markdown import capped, code, issues, some, test_name
from app.bot.rules.sentences import Say
from app.flakes.rules.endings import UNDER_WAY
from app.flakes.shapes import Verdict
from app.text import counted

_GROUPS: dict[Verdict, Say] = {
    "new": Say.NEW,
    "new-error": Say.NEW_ERROR,
    "suspect": Say.SUSPECT,
    "unknown-error": Say.UNKNOWN_ERROR,
    "broken": Say.BROKEN,
    "known-flake": Say.KNOWN_FLAKES,
}
_GAPS = dict.fromkeys(UNDER_WAY, Say.RUNNING) | {
    "waiting": Say.WAITING,
    "action_required": Say.WAITING,
    "cancelled": Say.CANCELLED,
    "timed_out": Say.TIMED_OUT,
    "skipped": Say.SKIPPED,
    "startup_failure": Say.NOT_STARTED,
    "partial": Say.PARTIAL,
    "missing": Say.MISSING,
    "tests-missing": Say.TESTS_MISSING,
    "expired": Say.EXPIRED,
    "unread-run": Say.UNREAD_RUN,
    "unread-log": Say.UNREAD_LOG,
    "unread-artifact": Say.UNREAD_ARTIFACT,
}


def render(checks: Checks) -> str:
    parts = [Say.CI(code(checks.sha[:7]), headline(checks))]
    for verdict, heading in _GROUPS.items():
        parts += _group(heading, [_failure(each) for each in checks.failures if each.verdict == verdict])
    parts += _group(Say.FAILED_JOBS, list(map(_job, checks.failed_jobs)))
    parts += _group(Say.GAPS, list(map(_gap, checks.gaps)))
    parts += _group(Say.RERUN, list(map(test_name, checks.passed_on_rerun)))
    if checks.is_green:
        parts.append(Say.GOING_BY(some(list(map(_job, checks.finished)))))
    elif checks.shared_with:
        parts.append(Say.SHARED(some([f"#{number}" for number in checks.shared_with])))
    return "\n\n".join(parts)


def headline(checks: Checks) -> str:
    if failures := checks.failures:
        # That reads as leave to merge, so nothing else may be wrong or unknown.
        is_all = not (checks.failed_jobs or checks.gaps)
        only_flakes = is_all and all(failure.verdict == "known-flake" for failure in failures)
        known = Say.ONE_FLAKE if len(failures) == 1 else Say.ALL_FLAKES
        return Say.TESTS_FAILED(counted(len(failures), "test")) + (known if only_flakes else "")
    if checks.failed_jobs:
        return Say.JOBS_FAILED(counted(len(checks.failed_jobs), "job"))
    return Say.TESTS_PASS if checks.is_green else Say.INCOMPLETE


def _group(heading: str, items: Sequence[str]) -> list[str]:
    return ["\n".join([heading, "", *capped(items)])] if items else []


def _job(name: str) -> str:
    return code(name) if name else Say.UNNAMED_JOB


def _failure(failure: Failure) -> str:
    line = test_name(failure.test)
    if failure.broken_since:
        line += Say.BROKEN_SINCE(code(failure.broken_since[:7]))
    if tracking := [issue for issue in failure.issues if issue.state == "open"]:
        line += Say.TRACKED_IN(issues(tracking))
    elif failure.issues:
        line += Say.ONCE_REPORTED_IN(issues(failure.issues))
    if failure.error and failure.verdict != "known-flake":
        line += f"\n  {code(failure.error)}"
    return line


def _gap(gap: Gap) -> str:
    line = _GAPS.get(gap.why, Say.ENDED_AS)(_job(gap.name), code(gap.why))
    if gap.failed and gap.last_commit:
        line += Say.FAILED_BEFORE(code(gap.last_commit[:7]), some(list(map(test_name, gap.failed))))
    return line
