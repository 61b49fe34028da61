"""The list behind each count on a test's page: exactly what was counted."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from app import times
from app.evidence.error_paths import without_paths
from app.evidence.signatures import id_of
from app.flakes import flake_entries, shapes
from app.flakes.details import Details, Runs
from app.flakes.rules.narrowing import PULLS, UNKNOWN
from app.flakes.rules.runs import UNKNOWN_COMMIT
from app.text import counted
from app.views import happenings, wording
from app.views.happenings import Happening
from app.views.statements import Part, count_of, phrase

Show = Literal[
    "",
    "failures",
    "reports",
    "people",
    "bots",
    "unsigned",
    "flakes",
    "ci-failures",
    "pulls",
    "issues",
    "runs",
    "rate-runs",
    "since-fix",
    "row",
]

# What one is called, what follows that, and which of a history's lines are such.
_FAILURES: dict[str, tuple[str, str, Callable[[Happening], object]]] = {
    "failures": ("failure", "", lambda line: line.report or line.run),
    "reports": ("report", "", lambda line: line.report),
    "people": ("report", " by people", lambda e: e.report and e.report["author"] and not e.report["by_bot"]),
    "bots": ("report", " by bots", lambda line: line.report and line.report["by_bot"]),
    "unsigned": ("unsigned report", "", lambda line: line.report and not line.report["author"]),
    "flakes": ("flake", " in CI", lambda line: line.what.key == "flake"),
    "ci-failures": ("failure", " in CI that passed on no retry", lambda line: line.what.key == "failure"),
}
_RUNS: dict[str, tuple[str, str, Callable[[Runs], bool]]] = {
    "runs": ("run", "", lambda _: True),
    "rate-runs": ("run", " that passed or flaked", lambda runs: runs.outcome != "failed"),
    "since-fix": ("clean run", " since the fix", lambda runs: runs.outcome == "clean" and runs.has_fix),
}
_OUTCOMES = {"clean": ("passed", "fixed"), "flaked": ("flaked", "active"), "failed": ("failed", "broken")}


@dataclass(frozen=True, slots=True)
class Asked:
    """Which list. The other fields narrow a list of failures."""

    show: Show = ""
    error: str = ""
    """An `error_id`."""
    pull: int | None = None
    week: int | None = None
    """So many weeks before the end of the record."""


@dataclass(frozen=True, slots=True)
class Listing:
    title: str
    lines: list[Happening]
    error: str | None = None


def error_id(signature: str) -> str:
    return id_of(without_paths(signature))


def branch_name(branch: str) -> str:
    return {PULLS: "Pull requests", UNKNOWN: "Branch unknown"}.get(branch, branch)


def listing(details: Details, asked: Asked) -> Listing:
    """The lines that were asked for, the newest first. Unasked, that is the test's history."""
    test = details.shown
    if asked == Asked():
        return Listing("History", happenings.history(test, details.dropped))
    if asked.show in _RUNS:
        noun, rest, is_such = _RUNS[asked.show]
        return _listed(noun, rest, [_runs(details, each) for each in details.runs if is_such(each)])
    if asked.show == "row":
        commits = [(Part(commit[:7], "commit", commit), at) for commit, at in details.row]
        lines = [Happening(at, phrase("Never passed at ", sha), "tests", "broken") for sha, at in commits]
        return _listed("failing commit", " in a row", lines)
    if asked.show == "issues":
        return _listed("issue", "", list(map(_issue, test["issue_details"])))
    if asked.show == "pulls":
        return _listed("pull request", " hit", _pulls(details))
    return _failures(test, asked)


def _listed(noun: str, rest: str, lines: list[Happening]) -> Listing:
    title = counted(sum(line.count for line in lines), noun) + rest
    return Listing(title, sorted(lines, key=lambda line: line.at or "", reverse=True))


def _failures(test: shapes.TestHistory, asked: Asked) -> Listing:
    noun, rest, is_such = _FAILURES[asked.show or "failures"]
    lines = list(filter(is_such, happenings.history(test)))
    if asked.pull is not None:
        lines, rest = [line for line in lines if line.pull == asked.pull], f"{rest} on #{asked.pull}"
    if asked.week is not None:
        until = test["weekly_until"]
        lines = [
            line for line in lines if line.at and flake_entries.weeks_before(until, line.at) == asked.week
        ]
        rest += f" in the week to {wording.day_of(times.shifted(until, timedelta(weeks=-asked.week)))}"
    if not asked.error:
        return _listed(noun, rest, lines)
    lines = [line for line in lines if asked.error in map(error_id, line.errors)]
    errors = (each["signature"] for each in test["signatures"] if error_id(each["signature"]) == asked.error)
    return replace(_listed(noun, f"{rest} with this error", lines), error=next(errors, None))


def _issue(issue: shapes.TestThread) -> Happening:
    icon = "closed" if issue["state"] == "closed" else "open"
    return Happening(issue["opened_at"], phrase(happenings.thread_part(issue)), icon, issue["state"])


def _pulls(details: Details) -> list[Happening]:
    test = details.shown
    failures = [line for line in happenings.history(test) if line.pull in test["pulls_hit"]]
    counts, latest = Counter(line.pull for line in failures), {e.pull: e.at for e in reversed(failures)}
    known = {line.pull: happenings.thread_part(line.report["thread"]) for line in failures if line.report}
    lines = []
    for pull in test["pulls_hit"]:
        name = known.get(pull) or Part(f"#{pull}", "pointer", {"repo": test["repo"], "number": pull})
        count = count_of(test, counted(counts[pull], "failure"), "failures", branch=details.branch, pull=pull)
        lines.append(Happening(latest[pull], phrase(name, " · ", count), "pull"))
    return lines


def _runs(details: Details, runs: Runs) -> Happening:
    outcome, tone = _OUTCOMES[runs.outcome]
    if (result := runs.result) is None:
        # A test that had never failed has one count for a whole month, under its first day.
        day = wording.day_of(runs.at)
        when = f"in {day.partition(' ')[2]}" if runs.at.endswith("-01") else f"on {day}"
        words = phrase(
            Part(f"{counted(runs.count, 'run')} {outcome}", "strong"), f" {when}. Only their count is kept"
        )
        return Happening(runs.at, words, "tests", tone, count=runs.count, is_sum=True)
    commit = None if result.commit.startswith(UNKNOWN_COMMIT) else result.commit
    branch = result.branch or (details.mainline if result.mainline else result.ran_on)
    where = happenings.where(details.shown["repo"], result.job, commit, result.pull, branch)
    took = ""
    if runs.outcome == "clean" and (timed := result.tally.timed):
        took = f", in {wording.measure(result.tally.passed_ms / timed / 1000)} s" + " on average" * (
            timed > 1
        )
    return Happening(runs.at, phrase(Part(outcome.capitalize(), "strong"), *where, took), "tests", tone)
