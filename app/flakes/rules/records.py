"""Everything on record about one test, gathered from threads and CI."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from app.events import Ref, ThreadKind
from app.evidence.changes import Action
from app.evidence.identity import Test
from app.flakes.rules import naming
from app.flakes.rules.ci_record import CiFailure, CiTest
from app.flakes.rules.mentions import TestMention
from app.flakes.rules.naming import Decisions
from app.lifecycle.conclusions import Outcome
from app.lifecycle.history import State
from app.lifecycle.people import is_bot
from app.times import Time


@dataclass(frozen=True, slots=True)
class Thread:
    """What the register needs to know of an issue or pull request."""

    id: int
    tracker: str
    number: int
    kind: ThreadKind
    title: str
    state: State
    opened_at: Time | None
    closed_at: Time | None
    outcome: Outcome | None = None
    via: Ref | None = None
    """What closed an issue, or the commit of a merged pull request."""
    on_default_branch: bool = True
    polled: bool = False
    ending_polled: bool = False
    """Only polled mail says that it was closed or merged."""

    @property
    def name(self) -> str:
        """`#12`, or a ticket's key."""
        return f"{self.tracker}-{self.number}" if self.tracker else f"#{self.number}"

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
        return self.reopened() if (self.closed_at or "") > time else self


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


@dataclass(frozen=True, slots=True)
class Change:
    """A pull request that says it disables, re-enables or fixes the test."""

    action: Action
    pull: Thread

    @property
    def landed(self) -> bool:
        return self.pull.state == "merged" and self.pull.on_default_branch


@dataclass(slots=True)
class TestRecord:
    """One test's record. Each list is in order of time, with what is undated first."""

    test: Test
    issues: list[Thread] = field(default_factory=list)
    """The issues that report it failing."""
    topics: list[Thread] = field(default_factory=list)
    """All issues about it, such as those on its speed."""
    sightings: list[Sighting] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    tickets: dict[str, Time | None] = field(default_factory=dict)
    """The keys of other trackers' tickets, each with when it was first named."""
    flakes: list[CiFailure] = field(default_factory=list)
    """Its failures in CI on a commit and job that also passed."""
    failures: list[CiFailure] = field(default_factory=list)
    """Its other recent failures in CI, on the mainline and on release branches."""
    ci_tests: Sequence[CiTest] = ()
    mainline_at: Time = ""
    flaky_in: set[int] = field(default_factory=set)
    """The ids of the threads that call it flaky."""
    until: Time = "9999-12-31"
    """The moment at which it stands."""
    has_polled: bool = False
    """Whether any of this is known only from polled mail."""

    @property
    def ci_ids(self) -> list[int]:
        return [each.id for each in self.ci_tests]

    @property
    def is_flaky(self) -> bool:
        """Whether anyone, or CI, says that its failures come and go."""
        return bool(self.flakes or self.flaky_in)

    @property
    def is_listed(self) -> bool:
        """Whether it is in the register even when not broken. One only named or repaired is not."""
        landed = (c for c in self.changes if c.landed)
        dealt_with = any(c.action is Action.DISABLE or c.pull.id in self.flaky_in for c in landed)
        return bool(self.sightings or self.flakes or self.issues or dealt_with)

    @property
    def pulls_hit(self) -> set[int]:
        """The numbers of the pull requests on which it failed, but for those that deal with it."""
        seen = {each.thread.number for each in self.sightings if each.thread.kind == "pull"}
        flaked = {flake.pull for flake in self.flakes if flake.pull}
        return (seen | flaked) - {change.pull.number for change in self.changes}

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
                Change(c.action, c.pull.as_of(time)) for c in self.changes if (c.pull.opened_at or "") <= time
            ],
            tickets={key: at for key, at in self.tickets.items() if (at or "") <= time},
            flakes=[flake for flake in self.flakes if flake.at <= time],
            failures=[failure for failure in self.failures if failure.at <= time],
            mainline_at=self.mainline_at if self.mainline_at <= time else "",
            until=time,
        )


def gather(
    mentions: Sequence[tuple[Thread, TestMention]],
    issue_changes: Mapping[int, Sequence[Change]],
    ci_tests: Sequence[CiTest],
    decisions: Decisions,
) -> list[TestRecord]:
    """A record for each test. Give every mention and CI test of the keys concerned."""
    written: dict[bool, set[str]] = {False: {each.name for each in ci_tests}, True: set()}
    for _, mention in mentions:
        written[mention.polled].update((mention.name, *mention.spellings))
    tests = naming.resolve(written[False], written[True], decisions)
    by_test: dict[Test, tuple[list[tuple[Thread, TestMention]], list[CiTest]]] = defaultdict(lambda: ([], []))
    for thread, mention in mentions:
        by_test[tests[mention.name]][0].append((thread, mention))
    for each in ci_tests:
        by_test[tests[each.name]][1].append(each)
    found = [_record(test, *own, issue_changes, decisions) for test, own in by_test.items()]
    return sorted(found, key=lambda record: record.test.name)


def _record(
    test: Test,
    mentions: list[tuple[Thread, TestMention]],
    ci_tests: list[CiTest],
    issue_changes: Mapping[int, Sequence[Change]],
    decisions: Decisions,
) -> TestRecord:
    dropped = {sighting for name, sighting in decisions.dropped if naming.is_meant(test, name)}
    mentions = [
        (thread, mention) for thread, mention in mentions if Sighting(thread, mention).id not in dropped
    ]
    mentions.sort(key=lambda pair: (pair[1].at or "", pair[0].tracker, pair[0].number, pair[1].place))
    by_age, in_order = attrgetter("order"), attrgetter("at", "commit", "job", "attempt")
    issues = sorted({thread for thread, mention in mentions if mention.tracks}, key=by_age)
    changes = {Change(Action(action), thread) for thread, mention in mentions for action in mention.actions}
    changes.update(c for issue in issues if not issue.tracker for c in issue_changes.get(issue.number, ()))
    own_keys = {issue.name for issue in issues}
    tickets: dict[str, Time | None] = {}
    for thread, mention in mentions:
        for key in mention.tickets:
            if key not in own_keys and key != thread.name:
                tickets.setdefault(key, mention.at)
    is_polled = any(mention.matters and (mention.polled or t.ending_polled) for t, mention in mentions)
    return TestRecord(
        test,
        issues=issues,
        topics=sorted({thread for thread, mention in mentions if mention.about}, key=by_age),
        sightings=_once_each(Sighting(thread, mention) for thread, mention in mentions if mention.sighting),
        changes=sorted(changes, key=_change_order),
        tickets=tickets,
        flakes=sorted((flake for each in ci_tests for flake in each.flakes), key=in_order),
        failures=sorted((failure for each in ci_tests for failure in each.failures), key=in_order),
        ci_tests=ci_tests,
        mainline_at=max((each.mainline_at for each in ci_tests), default=""),
        flaky_in={thread.id for thread, mention in mentions if mention.flaky},
        has_polled=is_polled or any(change.pull.polled or change.pull.ending_polled for change in changes),
    )


def _change_order(change: Change) -> tuple[Time, int, bool, str]:
    """By time of merging. A pull request that both disables and re-enables a test leaves it running."""
    pull = change.pull
    return pull.closed_at or pull.opened_at or "", pull.number, change.action != Action.DISABLE, change.action


def _once_each(sightings: Iterable[Sighting]) -> list[Sighting]:
    """One for each comment, and one in each thread for all bots together."""
    kept: dict[tuple[int, str], Sighting] = {}
    for each in sightings:
        kept.setdefault((each.thread.id, "" if each.by_bot else each.mention.place), each)
    return list(kept.values())
