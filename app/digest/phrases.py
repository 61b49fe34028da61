"""Every word that a digest has of its own, in every form of it.

Nothing else in the digest holds a sentence, so that each one can be tested where it must not appear.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, unique
from string import Formatter
from typing import TypeAlias

from app.text import counted


@dataclass(frozen=True)
class Span:
    """Words, which may be a link."""

    text: str
    url: str | None = None
    is_quoted: bool = False
    """They are someone else's."""


Words: TypeAlias = list[Span]


@unique
class Say(Enum):
    """A template. `{n:run}` gives `1 run` or `2 runs`."""

    # The subject and the head
    FLAKY_TESTS = "Flaky tests"
    TESTS_AND_BUILDS = "Tests and builds"
    PERIOD = "{first} to {last}"
    QUIET = "a quiet week"
    N_BROKEN = "{n:broken test}"
    N_BROKEN_ON_RELEASE = "{n:test} broken on a release branch"
    N_WERE_BROKEN = "{n:test} broken for a time"
    OF_FLAKY_TESTS = "flaky: {counts}"
    OF_FAILING_TESTS = "failing tests: {counts}"
    N_NEW = "{n} new"
    N_RETURNED = "{n} returned"
    N_PERHAPS_RETURNED = "{n} perhaps returned"
    N_FIXED = "{n} fixed"
    N_PROBABLY_FIXED = "{n} probably fixed"
    N_FAILING = "{n:test} seen failing"
    N_SLOWER = "{n:slower test}"
    N_SLOWDOWNS = "{n:slowdown} reported"
    N_BUILD_FAILURES = "{n:build failure} reported"
    N_DISABLED = "{n:test} disabled"
    N_ISSUES_FIXED = "{n:issue} closed as fixed"
    N_READY = "{n:issue} to consider closing"

    # Headings
    BROKEN = "Broken"
    BROKEN_ON_RELEASE = "Broken on a release branch"
    WAS_BROKEN = "Broken for a time"
    NEW = "New"
    RETURNED = "Back after a fix"
    PERHAPS_RETURNED = "Perhaps back after a fix"
    WORST = "Worst"
    FIXED = "Fixed"
    PROBABLY_FIXED = "Probably fixed"
    UNTRACKED = "Failing with no open issue"
    DISABLED_UNTRACKED = "Disabled, with no open issue"
    DISABLED_LONG = "Disabled for four weeks or more"
    READY = "Ready to close"
    PERHAPS_READY = "Perhaps ready to close"
    SLOWER = "Slower in CI"
    SLOWDOWNS = "Slowdowns"
    BUILD_FAILURES = "Build failures"
    CLOSED_UNFIXED = "Closed with no known fix"

    # Rows
    NO_TITLE = "(no title)"
    COMMITS_IN_A_ROW = "failed on {n:commit} in a row, from {commit} on {day}"
    ONE_COMMIT = "failed repeatedly on {commit}, first on {day}"
    LAST_FAILED = "last failed on {day}"
    ON_BRANCH = "branch {branch}"
    IN_JOB = "job {job}"
    PASSED_SINCE = "has passed since"
    IS_FIXED = "fixed{how}"
    IS_PROBABLY_FIXED = "probably fixed{how}"
    MAY_BE_FIXED = "may be fixed{how}"
    WAS_FIXED = "was fixed{how}"
    WAS_PROBABLY_FIXED = "was probably fixed{how}"
    IS_DISABLED = "disabled{how}"
    IS_PROBABLY_DISABLED = "probably disabled{how}"
    SAID_DISABLED = "said{when} to be disabled{how}"
    VIA = " via {change}"
    ON_DAY = " on {day}"
    OLDER_CODE = "{figures}, perhaps of older code"
    FLAKED_SHARE = "flaked in {flaked} of {n:run}"
    FLAKED = "flaked in {n:run}"
    FAILED = "failed outright in {n:mainline run}"
    LISTED = "failed in {n:run}"
    REPORTS = "{n:report}"
    BY_BOTS = "{n} of them by bots"
    BOT_REPORTS = "{n:automatic report}"
    LAST_WEEK = "{figures} (last week: {before})"
    DAYS_BEFORE = "{figures} (the {n:day} before: {before})"
    DURATIONS = "from {before} s to {after} s"
    OPENED = "opened on {day}"
    CLOSED = "closed on {day}"
    AS_DUPLICATE = "a duplicate"
    AS_NOT_REPRODUCIBLE = "not reproduced"
    AS_NOT_PLANNED = "not planned"
    AS_MOVED = "moved elsewhere"
    AS_SUPERSEDED = "superseded"
    AS_STALE = "gone stale"
    ISSUE = "issue {issues}"
    ISSUES = "issues {issues}"
    IS_CLOSED = "{issue} (closed)"
    NO_ISSUE = "no issue known"
    SEEN_ON = "seen on {threads}"
    OTHER_TESTS = "with {n:other test}"
    ALIKE = "with {n:other test} failing alike"
    GUESS = "the name is a guess"
    MORE = "and {n} more"

    # What only the page of the whole week adds to a row
    SAME_ISSUE = "also {test}"
    REPORTED_ON = "{day}: reported on {thread}"
    FAILED_IN_CI = "{day}: failed in CI"

    # The foot
    WHAT_A_REPORT_IS = (
        "A report is an issue or comment that says a test failed. It is not a count of failed CI runs."
    )
    ONLY = "This has only what belongs to {parts}."
    SIGNATURE = "Sent by Triagebox."
    WHOLE_WEEK = "This week in full"
    UNSUBSCRIBE = "Unsubscribe"
    WRITE_TO_LEAVE = "To unsubscribe, write to the sender"

    def __call__(self, **slots: str | int | Sequence[Span]) -> Words:
        words: Words = []
        for literal, name, noun, _ in Formatter().parse(self.value):
            words += [Span(literal)] if literal else []
            value = slots[name] if name else ()
            if isinstance(value, int):
                value = counted(value, noun) if noun else f"{value:,}"
            words += [Span(value)] if isinstance(value, str) else value
        return words


def plain(words: Sequence[Span]) -> str:
    return "".join(span.text for span in words)


def joined(parts: Sequence[Sequence[Span]], between: str) -> Words:
    """The parts that are not empty, one after the other."""
    return [span for part in parts if part for span in (Span(between), *part)][1:]
