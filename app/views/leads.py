"""The statements that lead to the next step: since when a test fails, and what its failures show."""

from collections.abc import Iterator, Mapping

from app.evidence.symptoms import Symptom
from app.flakes import shapes
from app.flakes.shapes import TestEntry, TestHistory
from app.text import counted
from app.views import wording
from app.views.statements import Part, Statement, bracketed, phrase, pointer_to, say, time_of

PULLS_SHOWN = 10
SYMPTOMS: Mapping[Symptom, str] = {
    "timeout": "a time-out",
    "port-in-use": "a port in use",
    "connection": "a failed connection",
    "out-of-memory": "a lack of memory",
    "disk-full": "a full disk",
    "crash": "a crash",
    "data-race": "a data race",
    "tolerance": "a number out of tolerance",
    "assertion": "a failed assertion",
    "file-access": "a file that is missing or locked",
    "null-reference": "a null reference",
    "server-error": "a server's error",
}
_COMPANIONS = 5


def since(test: TestEntry) -> Iterator[Statement]:
    if (onset := test["onset"]) is None:
        if test["first_reported"]:
            yield say("first-reported", time=time_of(test["first_reported"]))
        return
    good, bad = (Part(commit[:7], "commit", commit) for commit in (onset["last_good"], onset["first_bad"]))
    link: list[str | Part] = (
        [": ", Part("compare them", "link", url)] if (url := onset["compare_url"]) else []
    )
    key, counts = "broke", ""
    if (before := onset["before"]) and (after := onset["after"]):
        key = "worsened" if before["failed"] else "began"
        counts = (
            f"It failed {before['failed'] or 'none'} of {counted(before['runs'], 'run')} before, "
            f"and {after['failed']:,} of {after['runs']:,} since."
        )
    yield say(key, good=good, bad=bad, when=bracketed(onset["at"]), link=link, counts=counts)


def suspect(pull: shapes.Suspect) -> str:
    return f"#{pull['number']} {pull['title'] or ''}".strip() + " (changed its file)" * pull["touched_file"]


def why(test: TestHistory) -> Iterator[Statement]:
    """None of them names a cause."""
    if likely := test["likely_flaky"]:
        yield _likely(likely)
        yield from [say("no-rate")] if test["flake_rate"] is None else []
    for name, count in list(test["symptoms"].items())[:3]:
        yield say("symptom", count=counted(count, "failure shows", "failures show"), symptom=SYMPTOMS[name])
    for each in _places(test):
        count_words = f"{each['failures']:,} of {counted(each['runs'], 'build')}"
        yield say(
            "only-on",
            place=[_preposition(each), Part(each["name"], "name")],
            count=count_words,
            elsewhere=f"{each['passes_elsewhere']:,}",
        )
    if found := test["companions"]:
        named: list[list[str | Part]] = [
            [_test(each["test"]), f" ({counted(each['times'], 'time')})"] for each in found[:_COMPANIONS]
        ]
        parts = [part for own in named for part in (", ", *own)][1:]
        yield say("fails-with", tests=[*parts, " and more" * bool(found[_COMPANIONS:])])
    if cause := test["cause"]:
        group = Part(counted(cause["size"], "test"), "cause", cause["id"])
        yield say("same-cause", count=group, error=[Part(cause["error"], "code"), *_where(cause)])
    for fix in test["earlier_fixes"]:
        title: list[str | Part] = [" ", Part(fix["title"], "strong")] if fix["title"] else []
        yield say(
            "fixed-alike", test=_test(fix["test"]), by=[pointer_to(fix["fixed_by"], test["repo"]), *title]
        )


def _test(name: str) -> Part:
    return Part(wording.test_parts(name)[1], "test", name)


def _likely(found: shapes.LikelyFlaky) -> Statement:
    others = [
        f"{counted(found['merged'], 'pull request was', 'pull requests were')} merged"
        * bool(found["merged"]),
        f"{counted(found['other_runs'], 'other run')} did not name it" * bool(found["other_runs"]),
    ]
    return say(
        "likely-flaky",
        runs=counted(found["runs"], "run"),
        pulls=f" of {counted(found['pulls'], 'pull request')}" * bool(found["pulls"]),
        days=counted(found["days"], "day"),
        until=bracketed(found["until"], "last "),
        others=" and ".join(filter(None, others)),
    )


def _places(test: TestEntry) -> list[shapes.OnlyOn]:
    """A platform that has one job need not be named twice."""
    runs = {each["runs"] for each in test["only_on"] if each["kind"] == "platform"}
    return [each for each in test["only_on"] if each["kind"] != "job" or each["runs"] not in runs]


def _preposition(only: shapes.OnlyOn) -> str:
    return "in the job " if only["kind"] == "job" else "on "


def _where(cause: shapes.Cause) -> list[str | Part]:
    place = cause["place"]
    return [" from ", Part(place, "code")] if place else [" in the same runs" * cause["in_same_runs"]]


def shared(cause: shapes.Cause) -> str:
    return str(phrase(cause["error"], *_where(cause)))


def tags(test: TestEntry, *, on_mainline: bool = True) -> list[str]:
    """What a list has room for. An onset says nothing of another branch."""
    onset = test["onset"] if on_mainline else None
    found = [
        "likely flaky" * bool(test["likely_flaky"]),
        test["symptom"] or "",
        *(f"only {_preposition(each)}{each['name']}" for each in _places(test)),
        f"since {onset['at']}" if onset else "",
    ]
    return list(filter(None, found))


def brief(test: TestEntry, *, on_mainline: bool = True) -> str:
    """The `tags`, its group and its best owner."""
    group = [f"fails like {counted(cause['size'] - 1, 'other')}"] if (cause := test["cause"]) else []
    return "; ".join(
        [
            *tags(test, on_mainline=on_mainline),
            *group,
            *(f"ask {each['name']}" for each in test["owners"][:1]),
        ]
    )
