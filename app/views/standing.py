"""Which statements follow from a test's record: its status, its release branches and its figures."""

from collections.abc import Iterator

from app.flakes import shapes
from app.flakes.rules.status import TROUBLESOME
from app.flakes.shapes import TestHistory, TestSummary
from app.text import counted
from app.views import wording
from app.views.statements import Part, Statement, bracketed, count_of, listed, pointer_to, say, time_of

_FACTORS = {2.0: "twice", 0.25: "a quarter", 0.05: "a twentieth"}
_BECAUSE = {
    "returned": "has returned",
    "possibly-returned": "may have returned",
    "gone-quiet": "has gone quiet",
    "removed": "has left the repository",
}


def _by(step: shapes.Step, repo: str, *, dated: bool = True) -> list[str | Part]:
    doer: list[str | Part] = [" by ", pointer_to(step, repo)] if step["number"] or step["commit"] else []
    return doer + bracketed(step["at"] if dated else None)


def _breakage(key: str, row: shapes.Breakage) -> Statement:
    job: list[str | Part] = [" in the job ", Part(row["job"], "name")] if row["job"] else []
    first = Part(row["commit"][:7], "commit", row["commit"])
    return say(
        key,
        "bad",
        branch=Part(row["branch"] or "", "name"),
        job=job,
        commit=first,
        when=bracketed(row["since"]),
    )


def status(test: TestSummary) -> Iterator[Statement]:
    """Why the test has its status."""
    repo, name, fix = test["repo"], test["status"], test["fixed_by"]
    if name == "removed":
        commit, when = test["removed_in"], bracketed(test["since"])
        if commit:
            yield say("removed", by=[" in ", Part(commit[:7], "commit", commit), *when])
        else:
            yield say("found-gone", when=when)
    elif row := test["breakage"]:
        yield _breakage("broken", row)
        if fix and (fix["at"] or "") > row["last"]:
            yield say("fix-untried", by=_by(fix, repo))
    elif fix and name in ("returned", "possibly-returned", "fixed"):
        yield say(name, by=_by(fix, repo))
    elif step := test["disabled_by"]:
        yield _disabled(step, repo)
        yield from [say("forgotten")] if test["closed_but_disabled"] else []
    elif name == "unlisted":
        yield say("unlisted")
    elif fix:
        yield say("reopened" if test["reopened"] else "fix-failed", by=_by(fix, repo))
    if revert := test["reverted_by"]:
        yield say("reverted", by=_by(revert, repo))
    if name == "gone-quiet":
        yield from _quiet(test)
    elif name in ("broken", "active", "untracked"):
        yield from _tracking(test)


def _disabled(step: shapes.Step, repo: str) -> Statement:
    if (said := step["said"]) is None:
        return say("disabled", by=_by(step, repo))
    thread = pointer_to(said["thread"], repo)
    if said["automatic"]:
        return say("held-off", thread=thread)
    who, by = said["author"] or "Someone", _by(step, repo, dated=False)
    return say("said-disabled", who=who, thread=thread, when=bracketed(said["at"]), by=by)


def _quiet(test: TestSummary) -> Iterator[Statement]:
    if test["last_seen"]:
        yield say("last-seen", time=time_of(test["last_seen"]))
    issues, has_fix = test["issue_details"], test["fixed_by"] or test["reverted_by"]
    if issues and not has_fix and all(i["state"] == "closed" and i["outcome"] != "fixed" for i in issues):
        yield say("given-up")
    yield say("silence")


def _tracking(test: TestSummary) -> Iterator[Statement]:
    def pointers(state: str) -> list[Part]:
        return [pointer_to(issue, test["repo"]) for issue in test["issue_details"] if issue["state"] == state]

    if places := [*pointers("open")[-3:], *(Part(key, "ticket", key) for key in test["tracked_in"][:3])]:
        yield say("tracked", threads=listed(places))
    elif unknown := pointers("unknown"):
        yield say("state-unknown", threads=unknown[-1])
    else:
        yield say("untracked")
    if fixes := [pointer_to(pull, test["repo"]) for pull in test["proposed"] if pull["action"] == "fix"]:
        yield say("fix-proposed", threads=listed(fixes[-3:]))


def needs_issue(test: TestSummary) -> bool:
    """Whether it is failing, and no issue or ticket may be open for it."""
    is_tracked = test["tracked_in"] or any(issue["state"] != "closed" for issue in test["issue_details"])
    return test["status"] in ("broken", *TROUBLESOME) and not is_tracked


def ranking(test: TestSummary) -> Iterator[Statement]:
    """Why it stands where it does in the register: the terms of its harm, the largest first."""
    if test["status"] == "unlisted":
        return
    yield from [say("broken-first")] if test["status"] == "broken" else []
    terms = test["harm_terms"]
    counts = [
        (terms["sightings"], counted(test["sightings"], "report"), "reports", ""),
        (terms["ci_flakes"], counted(test["ci_flakes"], "flake"), "flakes", " in CI"),
        (terms["ci_failures"], counted(test["ci_failures"], "failure"), "ci-failures", " in CI"),
        (terms["pulls_hit"], counted(len(test["pulls_hit"]), "pull request"), "pulls", " hit"),
    ]
    named: list[tuple[float, list[str | Part]]] = [
        (points, [count_of(test, count, show), rest]) for points, count, show, rest in counts if points
    ]
    named += [(terms["time_lost"], ["lost CI time"])] if terms["time_lost"] >= 0.005 else []
    if not named:
        yield say("no-harm")
        return
    named.sort(key=lambda term: -term[0])
    parts = [part for points, words in named for part in (", ", *words, f" ({_points(points)})")][1:]
    yield say("harm", harm=_points(test["harm"]), terms=parts)
    if (factor := terms["status_factor"]) != 1:
        because = _BECAUSE.get(test["status"], f"is {test['status']}")
        yield say("weighted", factor=_FACTORS.get(factor, f"{factor:g} times"), status=because)
    if terms["flaky_factor"] != 1:
        yield say("not-called-flaky", lead="Their sum is" if factor == 1 else "That is")


def _points(points: float) -> str:
    return f"{points:,.1f}" if points >= 10 else f"{points:.2f}" if points >= 0.1 else f"{points:.3f}"


def releases(test: TestSummary) -> Iterator[Statement]:
    """How it fares on each release branch of which anything is known."""
    for each in test["release_branches"]:
        if each["breakage"]:
            yield _breakage("release-broken", each["breakage"])
        elif count := each["failures"]:
            when = bracketed(each["last_seen"], "last " if count > 1 else "")
            times = count_of(test, counted(count, "time"), "failures", branch=each["branch"])
            yield say("release-failed", "warning", branch=each["branch"], count=times, when=when)
        if step := each["fixed_by"]:
            yield say("release-fixed", "fixed", branch=each["branch"], by=_by(step, test["repo"]))
        if step := each["disabled_by"]:
            yield say("release-disabled", "disabled", branch=each["branch"], by=_by(step, test["repo"]))


def breakages(test: TestSummary) -> list[Statement]:
    """Wherever it fails every time."""
    return [each for each in (*status(test), *releases(test)) if each.key in ("broken", "release-broken")]


def notices(test: TestSummary) -> Iterator[list[Statement]]:
    """What else a reader must know, in paragraphs."""
    if test["dismissed"]:
        yield [say("dismissed")]
    elif until := test["snoozed_until"]:
        yield [say("snoozed", day=wording.day_of(until))]
    if test["guess"]:
        yield [say("guess")]
    if test["scope"] == "class":
        yield [say("scope")]
    if test["ambiguous"]:
        yield [say("ambiguous", "warning")]
    if (check := test["since_fix"]) and test["status"] == "fixed" and not check["flaked_again"]:
        runs = say(
            "clean-runs",
            "good" * check["convincing"],
            count=count_of(test, counted(check["clean_runs"], "clean run"), "since-fix"),
        )
        if check["convincing"]:
            yield [runs, say("convincing")]
        else:
            yield (
                [runs, say("not-yet-convincing", count=f"{check['needed']:,}")] if check["needed"] else [runs]
            )


def sources(test: TestSummary) -> list[Statement]:
    """Where it was learned that this is a test."""
    return [say(f"from-{source}") for source in test["sources"]]


def figures(test: TestHistory, branch: str = "") -> Iterator[Statement]:
    """Each figure that is known and not nought. The first part of each is its value."""

    def value(text: str, show: str) -> Part:
        return count_of(test, text, show, branch=branch)

    def count(key: str, count: int, noun: str, show: str) -> list[Statement]:
        return [say(key, value=value(f"{count:,}", show), noun=noun + "s" * (count != 1))] if count else []

    if row := test["breakage"]:
        yield from count("row", row["commits"], "commit", "row")
    if interval := shown_interval(test):
        share = value(wording.percent(test["flake_rate"] or 0), "rate-runs")
        runs = counted(test["rate_runs"], "run")
        yield say("rate", value=share, runs=runs, interval="–".join(map(wording.percent, interval)))
    unsigned = sum(not each["author"] for each in test["sighting_details"])
    yield from count("by-people", test["sightings"] - test["bot_sightings"] - unsigned, "report", "people")
    yield from count("by-bots", test["bot_sightings"], "report", "bots")
    yield from count("by-unknown", unsigned, "report", "unsigned")
    yield from count("pulls-hit", len(test["pulls_hit"]), "pull request", "pulls")
    if test["seconds_lost"]:
        yield say("time-lost", value=value(wording.span(test["seconds_lost"]), "flakes"))


def shown_interval(test: TestSummary) -> list[float] | None:
    """The interval of its flake rate, if that is worth showing: "0%" beside a broken test misleads."""
    return test["flake_rate_interval"] if test["flake_rate"] or not test["breakage"] else None
