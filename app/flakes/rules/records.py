"""Everything on record about one test, gathered from threads and CI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from app.clones.rules.entries import FileEntry
from app.events import MAIL, Ref, ThreadKind
from app.evidence import branches
from app.evidence.changes import Action
from app.evidence.identity import Test
from app.flakes.rules import bare_failures, thread_facts
from app.flakes.rules.bare_failures import Meanwhile
from app.flakes.rules.ci_record import CiFailure, CiTest
from app.flakes.rules.mentions import TestMention
from app.flakes.shapes import Source
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.lifecycle.people import is_bot
from app.times import Time

OUTCOME_ACTIONS = {"fixed": Action.FIX, "test-disabled": Action.DISABLE}
"""What the outcome of a test's issue says was done to the test."""
OPPOSITES = {
    Action.FIX: Action.REVERT,
    Action.REVERT: Action.FIX,
    Action.DISABLE: Action.ENABLE,
    Action.ENABLE: Action.DISABLE,
}
"""What the revert of each change does."""


@dataclass(frozen=True, slots=True)
class Thread:
    """What the register needs to know of an issue, a pull request or a list's mail."""

    id: int
    tracker: str
    number: int
    kind: ThreadKind | Literal["mail"]
    title: str
    state: State
    opened_at: Time | None
    closed_at: Time | None
    outcome: Outcome | None = None
    via: Ref | None = None
    """What closed an issue, or the commit of a merged pull request."""
    branch: str | None = None
    """What a pull request goes into, if not the mainline."""
    polled: bool = False
    ending_polled: bool = False
    """Only polled mail says that it was closed or merged."""
    reopened_at: Time | None = None
    subjects: int = 0
    """How many tests an issue is about, or a pull request changes."""
    signature: str | None = None
    says_is_back: bool = False
    """The issue says that an old fault has come back."""
    reverted_at: Time | None = None
    """When a pull request was reverted without another pull request; empty if that is undated."""
    archive_url: str | None = None
    """Where a mail can be read."""
    author: str | None = None
    assignees: tuple[str, ...] = ()

    @property
    def ref(self) -> Ref:
        return Ref(self.number, tracker=self.tracker)

    @property
    def name(self) -> str:
        """`#12`, or a ticket's key."""
        return f"mail-{self.number}" if self.tracker == MAIL else self.ref.key or f"#{self.number}"

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def may_be_open(self) -> bool:
        """True also where no source says."""
        return self.state in ("open", "unknown")

    @property
    def order(self) -> tuple[Time, str, int]:
        """Sorts threads by age."""
        return self.opened_at or "", self.tracker, self.number

    def reopened(self) -> "Thread":
        """The thread without its ending."""
        return replace(self, state="open", closed_at=None, outcome=None, via=None, ending_polled=False)

    def as_of(self, time: Time) -> "Thread":
        """The thread as it stood at `time`."""
        thread = replace(self, reopened_at=None) if (self.reopened_at or "") > time else self
        thread = replace(thread, reverted_at=None) if (self.reverted_at or "") > time else thread
        return thread.reopened() if (self.closed_at or "") > time else thread


class Pull(NamedTuple):
    """Who opened a pull request, and what it was merged as."""

    author: str
    commit: str | None


@dataclass(frozen=True, slots=True)
class Sighting:
    """One report, by a person or another bot, that the test failed."""

    thread: Thread
    mention: TestMention

    @property
    def id(self) -> str:
        """Names the sighting for good, such as `#12/comment-345`."""
        return f"{self.thread.name}/{self.mention.place}"

    @property
    def by_bot(self) -> bool:
        return is_bot(self.mention.author)

    @property
    def branch(self) -> str | None:
        """The release branch on which it was seen."""
        return self.mention.branch or (
            self.thread.branch if branches.is_release(self.thread.branch) else None
        )


@dataclass(frozen=True, slots=True)
class Said:
    """Someone's word that the test has been disabled or re-enabled, or its fix reverted."""

    thread: Thread
    mention: TestMention
    undoes: frozenset[str] = frozenset()
    """The `targets` of the change that it calls reverted, if it names one."""

    @property
    def action(self) -> Action:
        return Action(self.mention.said or "")

    @property
    def ref(self) -> Ref | None:
        mention = self.mention
        return Ref(mention.cites, mention.commit) if mention.cites or mention.commit else None

    @property
    def is_automatic(self) -> bool:
        return bool(self.mention.automatic)


@dataclass(frozen=True, slots=True)
class Change:
    """A pull request that says it disables, re-enables or fixes the test, or reverts one that did."""

    action: Action
    pull: Thread
    undoes: frozenset[str] = frozenset()
    """The `targets` of the change that it reverts."""
    is_indirect: bool = False
    """It names neither the test nor its issue: someone cites it, or it reverts a change that does."""

    @property
    def ref(self) -> Ref:
        return Ref(self.pull.number, self.pull.via.commit if self.pull.via else None)

    @property
    def landed(self) -> bool:
        """Whether it is merged into the mainline."""
        return self.pull.state == "merged" and self.pull.branch is None


def targets(ref: Ref | None, thread: Thread) -> frozenset[str]:
    """The names by which a revert may mean the change `ref`, which `thread` is or tells of."""
    is_itself = thread.kind == "pull" and ref is not None and ref.number == thread.number
    return thread_facts.targets(ref, thread.title if is_itself else None)


@dataclass(slots=True)
class TestRecord:
    """One test's record. Each list is in order of time, with what is undated first."""

    test: Test
    issues: list[Thread] = field(default_factory=list)
    """The issues that report it failing."""
    topics: list[Thread] = field(default_factory=list)
    """All issues about it, such as those on its speed."""
    sightings: list[Sighting] = field(default_factory=list)
    dropped: list[Sighting] = field(default_factory=list)
    """The reports that a maintainer has struck from the record."""
    changes: list[Change] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    tickets: dict[str, Time | None] = field(default_factory=dict)
    """The keys of other trackers' tickets, each with when it was first named."""
    tickets_closed: Mapping[str, Time] = field(default_factory=dict)
    """When each of those was closed, if it is stored and closed. An undated close is empty."""
    posts: list[Sighting] = field(default_factory=list)
    """The mails in which people name it. They are no reports."""
    flakes: list[CiFailure] = field(default_factory=list)
    """Its failures in CI that passed on a retry."""
    failures: list[CiFailure] = field(default_factory=list)
    """Its other failures in CI: recent ones on the mainline and release branches, and `bare` ones."""
    meanwhile: Meanwhile = field(default_factory=Meanwhile)
    """Given only with bare failures."""
    ci_tests: Sequence[CiTest] = ()
    mainline_at: Time = ""
    flaky_in: set[int] = field(default_factory=set)
    """The ids of the threads that call it flaky."""
    called_flaky_at: Time = ""
    """When the first of them did."""
    until: Time = "9999-12-31"
    """The moment at which it stands."""
    file: str | None = None
    is_placed: bool = False
    """The repository's files show that `file` is its whole path."""
    sources: Sequence[Source] = ()
    """Where the catalogue learned that it is a test."""
    removal: FileEntry | None = None
    """Its entry, or that of its file, if that has left the repository."""
    has_polled: bool = False
    """Whether any of this is known only from polled mail."""

    @property
    def ci_ids(self) -> list[int]:
        return [each.id for each in self.ci_tests]

    @property
    def is_guess(self) -> bool:
        """Whether only reports call it a test. An ambiguous name fits several that are known better."""
        return not self.sources and not self.test.ambiguous

    @property
    def is_flaky(self) -> bool:
        """Whether anyone, or CI, says that its failures come and go."""
        return bool(self.flakes or self.flaky_in)

    @property
    def is_listed(self) -> bool:
        """Whether it is in the register even when not broken. One only named or repaired is not."""
        landed = (c for c in self.changes if c.landed)
        dealt_with = any(c.action is Action.DISABLE or c.pull.id in self.flaky_in for c in landed)
        is_muted = any(each.action is Action.DISABLE and not each.mention.branch for each in self.said)
        is_seen = self.sightings or self.flakes or self.issues or bare_failures.are_several(self.failures)
        return bool(is_seen or dealt_with or is_muted)

    @property
    def pulls_hit(self) -> set[int]:
        """The numbers of the pull requests on which it failed, but for those that deal with it."""
        seen = {each.thread.number for each in self.sightings if each.thread.kind == "pull"}
        in_ci = {each.pull for each in (*self.flakes, *self.failures) if each.pull}
        return (seen | in_ci) - {change.pull.number for change in self.changes}

    def as_of(self, time: Time) -> "TestRecord":
        """The record as it stood at `time`. What is undated has always been there."""

        def existing(threads: list[Thread]) -> list[Thread]:
            return [thread.as_of(time) for thread in threads if (thread.opened_at or "") <= time]

        return replace(
            self,
            issues=existing(self.issues),
            topics=existing(self.topics),
            sightings=[each for each in self.sightings if (each.mention.at or "") <= time],
            changes=[
                replace(c, pull=c.pull.as_of(time)) for c in self.changes if (c.pull.opened_at or "") <= time
            ],
            said=[each for each in self.said if (each.mention.at or "") <= time],
            tickets={
                key: at
                for key, at in self.tickets.items()
                if (at or "") <= time < self.tickets_closed.get(key, "~")
            },
            posts=[each for each in self.posts if (each.mention.at or "") <= time],
            flakes=[flake for flake in self.flakes if flake.at <= time],
            failures=[failure for failure in self.failures if failure.at <= time],
            mainline_at=self.mainline_at if self.mainline_at <= time else "",
            flaky_in=self.flaky_in if self.called_flaky_at <= time else set(),
            removal=self.removal if self.removal and (self.removal.removed_at or "") <= time else None,
            until=time,
        )
