"""Which statements follow from a test's record: its status, its release branches and its figures."""

from collections.abc import Iterator, Sequence

from app.flakes import shapes
from app.flakes.shapes import TestHistory, TestSummary
from app.text import counted
from app.views import wording
from app.views.statements import Part, Statement, say


def _time(at: str) -> Part:
    return Part(at[:10], "time", at)


def _when(at: str | None, lead: str = "") -> list[str | Part]:
    return [f" ({lead}", _time(at), ")"] if at else []


def _pointer(to: shapes.Step | shapes.TestThread, repo: str) -> Part:
    return Part(wording.target(to, repo), "pointer", to)


def _by(step: shapes.Step, repo: str, *, dated: bool = True) -> list[str | Part]:
    doer: list[str | Part] = [" by ", _pointer(step, repo)] if step["number"] or step["commit"] else []
    return doer + _when(step["at"] if dated else None)


def _listed(items: Sequence[str | Part]) -> list[str | Part]:
    return [piece for item in items for piece in (", ", item)][1:]


def _breakage(key: str, row: shapes.Breakage) -> Statement:
    job, commit = f" in the job {row['job']}" if row["job"] else "", row["commit"]
    first = Part(commit[:7], "commit", commit)
    return say(key, "bad", branch=row["branch"] or "", job=job, commit=first, when=_when(row["since"]))


def status(test: TestSummary) -> Iterator[Statement]:
    """Why the test has its status."""
    repo, name, fix = test["repo"], test["status"], test["fixed_by"]
    if name == "removed":
        commit, when = test["removed_in"], _when(test["since"])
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
    thread = _pointer(said["thread"], repo)
    if said["automatic"]:
        return say("held-off", thread=thread)
    who, by = said["author"] or "Someone", _by(step, repo, dated=False)
    return say("said-disabled", who=who, thread=thread, when=_when(said["at"]), by=by)


def _quiet(test: TestSummary) -> Iterator[Statement]:
    if test["last_seen"]:
        yield say("last-seen", time=_time(test["last_seen"]))
    issues, has_fix = test["issue_details"], test["fixed_by"] or test["reverted_by"]
    if issues and not has_fix and all(i["state"] == "closed" and i["outcome"] != "fixed" for i in issues):
        yield say("given-up")
    yield say("silence")


def _tracking(test: TestSummary) -> Iterator[Statement]:
    def pointers(state: str) -> list[Part]:
        return [_pointer(issue, test["repo"]) for issue in test["issue_details"] if issue["state"] == state]

    if places := [*pointers("open")[-3:], *map(Part, test["tracked_in"][:3])]:
        yield say("tracked", threads=_listed(places))
    elif unknown := pointers("unknown"):
        yield say("state-unknown", threads=unknown[-1])
    else:
        yield say("untracked")
    if fixes := [_pointer(pull, test["repo"]) for pull in test["proposed"] if pull["action"] == "fix"]:
        yield say("fix-proposed", threads=_listed(fixes[-3:]))


def releases(test: TestSummary) -> Iterator[Statement]:
    """How it fares on each release branch of which anything is known."""
    for each in test["release_branches"]:
        if each["breakage"]:
            yield _breakage("release-broken", each["breakage"])
        elif count := each["failures"]:
            when = _when(each["last_seen"], "last " if count > 1 else "")
            yield say(
                "release-failed", "warning", branch=each["branch"], count=counted(count, "time"), when=when
            )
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
            "clean-runs", "good" * check["convincing"], count=counted(check["clean_runs"], "clean run")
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


def figures(test: TestHistory) -> Iterator[Statement]:
    """Each figure that is known and not nought. The first part of each is its value."""
    if row := test["breakage"]:
        yield from _count("row", row["commits"], "commit")
    if interval := shown_interval(test):
        value, runs = wording.percent(test["flake_rate"] or 0), counted(test["rate_runs"], "run")
        yield say("rate", value=value, runs=runs, interval="–".join(map(wording.percent, interval)))
    unsigned = sum(each["author"] is None for each in test["sighting_details"])
    yield from _count("by-people", test["sightings"] - test["bot_sightings"] - unsigned, "report")
    yield from _count("by-bots", test["bot_sightings"], "report")
    yield from _count("by-unknown", unsigned, "report")
    yield from _count("pulls-hit", len(test["pulls_hit"]), "pull request")
    if test["seconds_lost"]:
        yield say("time-lost", value=wording.span(test["seconds_lost"]))


def shown_interval(test: TestSummary) -> list[float] | None:
    """The interval of its flake rate, if that is worth showing: "0%" beside a broken test misleads."""
    return test["flake_rate_interval"] if test["flake_rate"] or not test["breakage"] else None


def _count(key: str, count: int, noun: str) -> list[Statement]:
    return [say(key, value=f"{count:,}", noun=noun if count == 1 else f"{noun}s")] if count else []
