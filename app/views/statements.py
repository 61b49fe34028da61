"""Every statement that a test's page and `triagebox flakes` make about it.

`standing`, `leads` and `happenings` decide which follow from its record. A test holds each of `TEMPLATES` to
a scene in which it appears, and to a near one in which it must not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal

from app.flakes import shapes
from app.flakes.shapes import TestSummary
from app.views import wording

TEMPLATES = {
    # Why it has its status
    "broken": "It fails every time on the mainline{job}, since {commit}{when}.",
    "fix-untried": "It was called fixed{by}, and no run since is known.",
    "returned": "It was fixed{by}, and has failed again on code that has the fix.",
    "possibly-returned": "It was fixed{by} and has been seen since, on code that may not have the fix.",
    "fixed": "It was fixed{by}, and no later failure on the mainline is known.",
    "fix-failed": "It was seen failing after it was called fixed{by}.",
    "reopened": "It was called fixed{by}, but has an issue that was reopened later.",
    "reverted": "Its fix was reverted{by}.",
    "disabled": "It was disabled{by}.",
    "said-disabled": "{who} said on {thread}{when} that it is disabled{by}.",
    "held-off": "It is disabled for as long as {thread} is open.",
    "forgotten": "No open issue is left to bring it back.",
    "untracked": "No open issue tracks it.",
    "tracked": "It is tracked in {threads}.",
    "state-unknown": "No source says whether {threads} is open or closed.",
    "fix-proposed": "A fix is proposed in {threads}.",
    "last-seen": "Its last failure on record was {time}.",
    "given-up": "Its issues were closed with no known fix.",
    "silence": "Silence does not prove a fix.",
    "removed": "It left the repository{by}. That is no fix.",
    "found-gone": "It was no longer in the repository when that was read{when}. That is no fix.",
    "unlisted": "It is not in the register: no report or flake of it is on record.",
    # Why it ranks where it does
    "broken-first": "Broken tests come first.",
    "harm": "Harm {harm}, from {terms}.",
    "no-harm": "Harm 0: it has no failure on record.",
    "weighted": "Their sum counts {factor}, as it {status}.",
    "not-called-flaky": "{lead} halved, as nobody calls it flaky.",
    # Release branches
    "release-broken": "On {branch} it fails every time{job}, since {commit}{when}.",
    "release-failed": "On {branch} it has failed {count}{when}.",
    "release-fixed": "On {branch} it was fixed{by}.",
    "release-disabled": "On {branch} it was disabled{by}.",
    # Notices
    "dismissed": "It is dismissed, so the register and the digest leave it out.",
    "snoozed": "It is snoozed until {day}.",
    "scope": "This is the class: it holds the reports that name none of its tests.",
    "ambiguous": "This short name fits several tests. Merge it into the right one if you know which.",
    "guess": "The name is a guess: reports call it a test, but no CI result, file or pasted output has it.",
    "from-ci": "Known from CI results",
    "from-clone": "Known from a clone",
    "from-tree": "Known from the repository's files",
    "from-pasted": "Known from pasted output",
    "from-configuration": "Known from the configuration",
    "clean-runs": "It has had {count} since the fix.",
    "convincing": "That is convincing.",
    "not-yet-convincing": "At its earlier rate, {count} would be convincing.",
    # Since when
    "broke": "It passed at {good} and has failed since {bad}{when}{link}.",
    "began": "It probably began to fail after {good}, and by {bad}{when}{link}. {counts}",
    "worsened": "It probably began to fail more often after {good}, and by {bad}{when}{link}. {counts}",
    "first-reported": "It was first reported {time}. Reports do not show when it began.",
    # What its failures show
    "symptom": "{count} {symptom}.",
    "only-on": "In CI it has failed only {place}: {count} there, while it passed {elsewhere} elsewhere.",
    "likely-flaky": "It is likely flaky: it failed in {runs}{pulls} on {days}{until}, while {others}.",
    "no-rate": "Failures alone give no rate.",
    "fails-with": "It fails together with {tests}.",
    "same-cause": "It is one of {count} that fail with {error}, and may share a cause with them.",
    "fixed-alike": "{test} failed with the same error, and was fixed by {by}.",
    # Figures
    "row": "{value} failing {noun} in a row",
    "rate": "{value} of {runs} flaked ({interval})",
    "by-people": "{value} {noun} by people",
    "by-bots": "{value} {noun} by bots",
    "by-unknown": "{value} unsigned {noun}",
    "pulls-hit": "{value} {noun} hit",
    "time-lost": "{value} of CI time lost",
    # History
    "flake": "{flaked_in_ci}{where}",
    "failure": "{failed_in_ci}{where}",
    "sighting": "{who} reported it{branch} in {thread}",
    "reopening": "{who} reopened {thread}",
    "said": "{who} said that {done}{branch}, in {thread}",
    "landed": "{action} merged: {thread}",
    "landed-elsewhere": "{action} merged into {branch}: {thread}",
    "proposed": "{action} proposed: {thread}",
    "abandoned": "{action} closed with no known merge: {thread}",
    "closed": "Closed{outcome}: {thread}",
    "no-history": "No report, flake or change is on record.",
}


@dataclass(frozen=True, slots=True)
class Part:
    """Words, and what a page may show in their place or link them to."""

    text: str
    kind: Literal[
        "text",
        "strong",
        "pointer",
        "commit",
        "time",
        "thread",
        "link",
        "count",
        "ticket",
        "test",
        "cause",
        "code",
        "name",
    ] = "text"
    """A `name`, such as a job's, is shown as it is, but is not our own word."""
    value: Any = None


@dataclass(frozen=True, slots=True)
class Statement:
    key: str
    parts: tuple[Part, ...]
    tone: str = ""

    def __str__(self) -> str:
        return "".join(part.text for part in self.parts)


_Slot = str | Part | Sequence[str | Part]


def count_of(test: TestSummary, text: str, show: str, **narrowed: object) -> Part:
    """A count, which leads to the list that `evidence_lists` calls `show`."""
    return Part(
        text, "count", {"name": test["test"], "show": show, **{n: v for n, v in narrowed.items() if v}}
    )


def time_of(at: str) -> Part:
    return Part(at[:10], "time", at)


def bracketed(at: str | None, lead: str = "") -> list[str | Part]:
    return [f" ({lead}", time_of(at), ")"] if at else []


def pointer_to(to: shapes.Step | shapes.TestThread, repo: str) -> Part:
    return Part(wording.target(to, repo), "pointer", to)


def listed(items: Sequence[str | Part]) -> list[str | Part]:
    return [piece for item in items for piece in (", ", item)][1:]


def phrase(*parts: str | Part, key: str = "", tone: str = "") -> Statement:
    return Statement(
        key, tuple(Part(each) if isinstance(each, str) else each for each in parts if each), tone
    )


def say(key: str, tone: str = "", **slots: _Slot) -> Statement:
    parts: list[str | Part] = []
    for words, name, _, _ in Formatter().parse(TEMPLATES[key]):
        slot = slots[name] if name else ()
        parts += [words, *([slot] if isinstance(slot, str | Part) else slot)]
    return phrase(*parts, key=key, tone=tone)
