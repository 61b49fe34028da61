"""The text of the bot's one comment on a thread, and of an issue that it opens.

All that a stranger wrote goes through `markdown.code`. No title is repeated, since GitHub shows it beside
a number anyway. The words "Duplicate of" are avoided, as GitHub would act on them.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from app.bot.rules.facts import Checks, Explanation, Facts, Failure, History, Issue, Related
from app.bot.rules.markdown import code, listed, table, test_name
from app.config import Switch
from app.evidence.timings import Timing
from app.text import counted

SWITCHES: dict[str, Switch | None] = {
    "related": "duplicate_comments",
    "history": "history_comments",
    "timings": "history_comments",
    "ci": "ci_comments",
    "explain": None,
}
"""The switch that allows each section. An explanation is asked for, so needs none."""
MARKER = "<!-- triagebox:comment -->"
MAX_ROWS = 10
MAX_ISSUES = 5

_FOOTER = "<sub>Triagebox edits this one comment as things change. Delete it, and it stays away.{}</sub>"
_GROUPS = {
    "new": "**New**: not known to be flaky",
    "new-error": "**Flaky, but with a new error**: this change may be the cause",
    "known-flake": "**Known flakes**: the same test has failed with the same error elsewhere",
}


def render(facts: Facts) -> str | None:
    """The comment; None if there is nothing to tell."""
    sections = [
        *([_related(facts.related)] if facts.related else []),
        *map(_history, facts.history),
        *([_timings(facts.timings)] if facts.timings else []),
        *([_checks(facts.ci)] if facts.ci else []),
        *([_explanation(facts.explain)] if facts.explain else []),
    ]
    if not sections:
        return None
    is_a_guess = any(not related.stated_by for related in facts.related)
    hint = " Wrong issue? A maintainer can say `/triage not-duplicate`." if is_a_guess else ""
    return "\n\n".join([MARKER, *sections, _FOOTER.format(hint)])


def digest(body: str | None) -> str | None:
    """Tells whether two texts are the same, without keeping either."""
    return hashlib.sha256(body.encode()).hexdigest()[:32] if body else None


def gist(facts: Facts) -> str | None:
    """The digest that tells whether there is news. An explanation moves with each reply, so is left out."""
    return digest(render(replace(facts, explain=None)))


def _issue(issue: Issue) -> str:
    state = f"closed via #{issue.closed_via}" if issue.closed_via else issue.state
    return f"#{issue.number}" + (f" ({state})" if state != "unknown" else "")


def _issues(issues: Sequence[Issue]) -> str:
    more = [f"{len(issues) - MAX_ISSUES} more"] if len(issues) > MAX_ISSUES else []
    return listed([*map(_issue, issues[:MAX_ISSUES]), *more])


def _related(related: Sequence[Related]) -> str:
    if any(item.stated_by for item in related):
        heading = "This has been reported before"
    elif all(item.is_recurrence for item in related):
        heading = "This looks like a fault that has come back"
    else:
        heading = "This may have been reported before"
    lines = [
        f"- {_issue(item.issue)}: "
        + (f"confirmed by {code(item.stated_by)}" if item.stated_by else "; ".join(item.reasons))
        for item in related
    ]
    return "\n".join([f"**{heading}**", "", *lines])


def _record(history: History) -> list[str]:
    lines = [f"- Reported in {_issues(history.issues)}."] if history.issues else []
    if history.runs and history.flakes:
        lines.append(f"- In CI it has flaked in {history.flakes:,} of {counted(history.runs, 'run')}.")
    elif history.flakes:
        lines.append(f"- In CI it has failed and then passed {counted(history.flakes, 'time')}.")
    return lines


def _history(history: History) -> str:
    return "\n".join([f"**History of** {test_name(history.test)}", "", *_record(history)])


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return f"{number} {unit if unit.replace('/', '').isalpha() and len(unit) <= 10 else code(unit, 10)}"


def _timings(timings: Sequence[Timing]) -> str:
    rows = []
    for timing in timings[:MAX_ROWS]:
        if timing.before and timing.after:
            ratio = timing.after / timing.before
            factor = max(ratio, 1 / ratio)
            change = f"{factor:,.{0 if factor >= 100 else 1}f}× {'slower' if ratio > 1 else 'faster'}"
            amounts = _amount(timing.before, timing.unit), _amount(timing.after, timing.unit)
            rows.append([test_name(timing.name), *amounts, change])
    # Where the text does not say which run came first, neither may we.
    sides = ("Before", "After") if all(timing.ordered for timing in timings) else ("One run", "Another")
    part = f" ({MAX_ROWS} of {len(timings)})" if len(timings) > MAX_ROWS else ""
    return f"**Timings reported here**{part}\n\n" + table(["What", *sides, "Change"], rows, right=(1, 2, 3))


def _failure(failure: Failure) -> str:
    line = f"- {test_name(failure.test)}"
    if failure.issues:
        line += f", tracked in {_issues(failure.issues)}"
    if failure.error and failure.verdict != "known-flake":
        line += f"\n  {code(failure.error)}"
    return line


def _capped(lines: Sequence[str]) -> list[str]:
    return [*lines[:MAX_ROWS], *([f"- and {len(lines) - MAX_ROWS:,} more"] if len(lines) > MAX_ROWS else [])]


def _checks(checks: Checks) -> str:
    failures, commit = checks.failures, code(checks.sha[:7])
    if failures:
        only_flakes = all(failure.verdict == "known-flake" for failure in failures)
        only_flakes &= not checks.failed_jobs
        known = ", a known flake" if len(failures) == 1 else ", all known flakes"
        parts = [f"**CI on {commit}: {counted(len(failures), 'test')} failed{known if only_flakes else ''}**"]
    else:
        verdict = "no failing test is named" if checks.failed_jobs else "the tests pass"
        parts = [f"**CI on {commit}: {verdict}**"]
    for verdict, heading in _GROUPS.items():
        if lines := [_failure(failure) for failure in failures if failure.verdict == verdict]:
            parts.append("\n".join([heading, "", *_capped(lines)]))
    if lines := [f"- {code(job or 'the build')}" for job in checks.failed_jobs]:
        parts.append("\n".join(["**Jobs that failed outside any test**", "", *_capped(lines)]))
    if lines := [f"- {test_name(test)}" for test in checks.passed_on_rerun]:
        parts.append("\n".join(["**Failed, then passed on a rerun**", "", *_capped(lines)]))
    return "\n\n".join(parts)


def _explanation(explanation: Explanation) -> str:
    rows = [
        [
            code(label.name),
            label.decision,
            "" if label.score is None else f"{label.score:.2f}",
            ", ".join(code(phrase, 60) for phrase in label.phrases),
        ]
        for label in explanation.labels
    ]
    parts = ["**How Triagebox reads this**", table(["Label", "Decision", "Score", "Because of"], rows, (2,))]
    if explanation.tests:
        names = [test_name(test) for test in explanation.tests[:MAX_ISSUES]]
        parts.append(f"Tests with a history: {listed(names)}.")
    similar = [
        f"- #{number} ({score:.2f}): {'; '.join(why)}" for number, score, why in explanation.candidates
    ]
    parts.append("\n".join(["Similar issues:", "", *similar]) if similar else "No earlier issue is similar.")
    return "\n\n".join(parts)


def issue_marker(test: str) -> str:
    """What the bot's issue about `test` begins with."""
    return f"<!-- triagebox:issue {digest(test)} -->"


def new_issue(history: History, errors: Sequence[str]) -> tuple[str, str]:
    """The title and text of an issue for a flaky test that has none."""
    name = test_name(history.test)
    parts = [
        issue_marker(history.test),
        f"{name} is flaky, and no open issue tracks it.",
        "\n".join(_record(history)),
    ]
    if errors:
        parts.append("\n".join(["It failed with:", "", *(f"- {code(error)}" for error in errors[:3])]))
    parts.append("<sub>Opened by Triagebox from CI results. It opens no second issue for this test.</sub>")
    return f"Flaky test: {name}", "\n\n".join(filter(None, parts))
