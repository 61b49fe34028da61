"""The list of flaky tests, as lines for a terminal."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TypeVar

from app.cli.output import printable
from app.flakes.ci import TestSlowdown
from app.flakes.shapes import (
    CauseGroup,
    FixCheck,
    OwnerTotal,
    Slowdown,
    Step,
    TestEntry,
    TestHistory,
    TestSummary,
)
from app.text import counted
from app.views import happenings, leads, standing, statements, wording

_NAMED_ISSUES = 3
_NAMED_TESTS = 8
_ONCE_FIXED = ("fixed", "returned", "possibly-returned")

Row = TypeVar("Row", bound=TestSummary | TestSlowdown | OwnerTotal | CauseGroup)


def show(rows: Iterable[Row], lines: Callable[[Row], list[str]]) -> int:
    """Print `rows` under their repositories' names, and return how many there were."""
    total = 0
    for repo, own in groupby(rows, key=lambda row: row["repo"]):
        print(printable(repo))
        for row in own:
            total += 1
            print(printable("\n".join(f"  {line}" for line in lines(row))))
    return total


def entry(test: TestEntry) -> list[str]:
    """A test's status and name, with its figures below."""
    issues = [wording.target(issue, test["repo"]) for issue in test["issue_details"]]
    more = f" and {len(issues) - _NAMED_ISSUES} more" if len(issues) > _NAMED_ISSUES else ""
    facts = [
        counted(test["sightings"], "sighting") if test["sightings"] else "",
        _runs(test),
        counted(test["ci_failures"], "failure") + " in CI"
        if test["ci_failures"] and not test["runs"]
        else "",
        counted(len(test["pulls_hit"]), "pull request") + " hit" if test["pulls_hit"] else "",
        test["last_seen"] and f"last seen {test['last_seen'][:10]}",
        " ".join([*issues[-_NAMED_ISSUES:], *test["tracked_in"]]) + more,
        _step("fixed", test["fixed_by"] if test["status"] in _ONCE_FIXED else None, test["repo"]),
        _step("fix reverted", test["reverted_by"], test["repo"]),
        _step("disabled", test["disabled_by"], test["repo"]),
        "its issue is closed" if test["closed_but_disabled"] else "",
        _since_fix(test["since_fix"]) if test["status"] == "fixed" else "",
        *(f"broken on {each['branch']}" for each in test["release_branches"] if each["breakage"]),
    ]
    scope = " (the class: reports that name none of its tests)" if test["scope"] == "class" else ""
    scope = " (a short name that fits several tests)" if test["ambiguous"] else scope
    scope += " (a guess)" if test["guess"] else ""
    below = filter(None, ("; ".join(filter(None, facts)), leads.brief(test)))
    return [f"{test['status']:<18}{test['test']}{scope}", *(" " * 18 + line for line in below)]


def owner(total: OwnerTotal) -> list[str]:
    broken = f", {total['broken']:,} broken" if total["broken"] else ""
    figures = f"{counted(total['tests'], 'test')}{broken}, harm {total['harm']:,.1f}"
    return [f"{total['owner'] or 'No known owner':<32}  {figures}"]


def group(found: CauseGroup) -> list[str]:
    more = [f"and {found['size'] - _NAMED_TESTS:,} more"] * (found["size"] > _NAMED_TESTS)
    head = f"{counted(found['size'], 'test')}: {leads.shared(found)}"
    return [head, *(f"    {name}" for name in (*found["tests"][:_NAMED_TESTS], *more))]


def history(test: TestHistory) -> list[str]:
    """All that is known of a test, in the words of its page."""
    repo = test["repo"]
    told = [f"{wording.when(each.at):<18}{_linked(each.what)}" for each in happenings.history(test)]
    sections = {
        "Who": [f"{each['name']}: {each['reason']}" for each in test["owners"]],
        "Since when": [
            *map(_linked, leads.since(test)),
            *(f"  {leads.suspect(each)}" for each in test["onset_pulls"][: leads.PULLS_SHOWN]),
        ],
        "What the failures show": list(map(str, leads.why(test))),
        "Release branches": list(map(str, standing.releases(test))),
        "In the catalogue": [*filter(None, [test["file"]]), *map(str, standing.sources(test))],
        "Also called": test["aliases"],
        "Issues": [f"{wording.target(i, repo)} ({i['state']}) {i['title']}" for i in test["issue_details"]],
        "On the list": [
            "  ".join(filter(None, (wording.when(each["at"]), each["subject"], each["url"])))
            for each in test["discussions"]
        ],
        "Errors": [f"{each['count']:>4}  {each['signature']}" for each in test["signatures"]],
        "Slowdowns": [_step_up(step) for step in test["slowdowns"]],
        "History": told or [str(statements.say("no-history"))],
    }
    paragraphs = [
        " ".join(map(str, each))
        for each in (standing.status(test), *standing.notices(test), standing.ranking(test))
    ]
    paragraphs.append("; ".join(map(str, standing.figures(test))))
    lines = [f"{test['status']:<18}{test['test']}", *(" " * 18 + each for each in paragraphs if each)]
    for title, items in sections.items():
        lines += ["", title, *(f"  {item}" for item in items)] if items else []
    return lines


def _linked(statement: statements.Statement) -> str:
    return str(statement) + "".join(f"  {part.value}" for part in statement.parts if part.kind == "link")


def slowdown(step: TestSlowdown) -> list[str]:
    """A test and the step in its duration."""
    return [step["test"], f"  {_step_up(step)}"]


def _step_up(step: Slowdown) -> str:
    where = f" in {step['job']}" if step["job"] else ""
    commits = f"{step['last_fast'][:12]}..{step['first_slow'][:12]}"
    return f"{step['before']:.2f} s to {step['after']:.2f} s ({step['ratio']:.1f} times){where}, {commits}"


def _runs(test: TestSummary) -> str:
    if test["broken_since"]:
        return f"fails every time on the mainline since {test['broken_since'][:12]}"
    if not test["flake_rate_interval"]:
        return counted(test["ci_flakes"], "flake") + " in CI" if test["ci_flakes"] else ""
    low, high = test["flake_rate_interval"]
    lost = f", {test['seconds_lost']:,.0f} s lost" if test["seconds_lost"] >= 1 else ""
    runs = counted(test["rate_runs"], "run")
    return f"flake rate {test['flake_rate']:.1%} ({low:.1%} to {high:.1%}) in {runs}{lost}"


def _step(verb: str, step: Step | None, repo: str) -> str:
    by = wording.target(step, repo) if step else ""
    return by and f"{verb} by {by}"


def _since_fix(check: FixCheck | None) -> str:
    if not check or check["flaked_again"]:
        return ""
    needed = f" ({check['needed']:,} would convince)" if check["needed"] else ""
    return f"{counted(check['clean_runs'], 'clean run')} since{needed}"
