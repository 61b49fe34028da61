"""A report of health in words, for the terminal and the dashboard."""

from collections.abc import Iterator, Mapping

from app.health.report import RESTS_ON
from app.health.shapes import FailingJob, Health, Kind, MissingFix, Totals, Trend
from app.text import counted
from app.views import wording

NOUNS: Mapping[Kind, tuple[str, str]] = {
    "broken": ("broken test", "broken tests"),
    "failing_jobs": ("failing job", "failing jobs"),
    "flaky": ("flaky test", "flaky tests"),
    "worse": ("of them getting worse", "of them getting worse"),
    "slowdowns": ("open slowdown", "open slowdowns"),
    "build_failures": ("open build failure", "open build failures"),
    "missing_fixes": ("fix with no known backport", "fixes with no known backport"),
}


def verdict(health: Health) -> str:
    if health["verdict"] == "problems":
        return ", ".join(counted(n, *NOUNS[kind]) for kind, n in health["counts"].items() if n) + "."
    if health["verdict"] == "too-little-data":
        return "There is too little data to tell."
    return "No problem is known, going by the CI runs and issues on record."


def is_unknown(health: Health, kind: Kind) -> bool:
    """Whether more of this kind may be unseen."""
    return any(gap["source"] in RESTS_ON[kind] for gap in health["gaps"])


def trend(found: Trend) -> str:
    words = f"{counted(found['lately'], 'failure')} in 14 days"
    words += "" if found["before"] is None else f", {found['before']:,} in the 28 before"
    return f"getting worse: {words}" if found["worse"] else words


def failing(job: FailingJob) -> str:
    """Its failed tests, if any are known."""
    names = [wording.test_parts(name)[1] for name in job["tests"]]
    more = job["failed"] - len(names)
    return ", ".join(names) + f" and {more:,} more" * (more > 0)


def missing(fix: MissingFix) -> str:
    tests = [wording.test_parts(name)[1] for name in fix["tests"]]
    fixed = [*tests[:3], *fix["issues"][:3]]
    notes = [
        f"Fixes {', '.join(fixed)}{' and more' if tests[3:] or fix['issues'][3:] else ''}.",
        "It has failed on this branch." * fix["seen_there"],
        "A clone shows no copy there."
        if fix["certainty"] == "confirmed"
        else "A copy may have been pushed unseen.",
    ]
    return " ".join(filter(None, notes))


def totals(found: Totals) -> Iterator[tuple[str, str]]:
    """Each figure that is known, with what it is."""
    if (share := found["passed_first_share"]) is not None:
        yield wording.percent(share), f"of {counted(found['runs'], 'run')} passed first time"
    if found["reruns"]:
        yield f"{found['reruns']:,}", f"{'rerun' if found['reruns'] == 1 else 'reruns'} of jobs with a flake"
    if found["minutes_lost"]:
        yield wording.span(60 * found["minutes_lost"]), "of CI spent on tests that flaked"
    if found["opened"] or found["fixed"]:
        yield f"{found['opened']:,} : {found['fixed']:,}", "flaky tests new or back, against fixed"
    if (days := found["median_days_to_fix"]) is not None:
        yield f"{days:g} {'day' if days == 1 else 'days'}", "median time to a fix"
    if found["fixed"]:
        failed = f"; {found['fixes_failed']:,} did not hold" if found["fixes_failed"] else ""
        yield f"{found['fixes_held']:,} of {found['fixed']:,}", f"fixes with no failure since{failed}"
