"""Put each test's record together from its mentions and CI's results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from app.clones.rules.entries import FileEntry
from app.config import Tests
from app.events import Ref
from app.evidence.catalogue import Learned
from app.evidence.changes import Action
from app.evidence.identity import Test
from app.flakes.rules import in_files, naming, shorter_names
from app.flakes.rules.ci_record import CiTest
from app.flakes.rules.in_files import InFiles
from app.flakes.rules.mentions import POST, UNDONE, TestMention, parsed
from app.flakes.rules.naming import Decisions
from app.flakes.rules.records import (
    OPPOSITES,
    OUTCOME_ACTIONS,
    Change,
    Said,
    Sighting,
    TestRecord,
    Thread,
    targets,
)
from app.flakes.shapes import Source
from app.times import Time


@dataclass(frozen=True, slots=True)
class Known:
    """What the catalogue has for the keys concerned, besides CI's tests."""

    files: Sequence[FileEntry]
    taught: set[tuple[str, Learned]]
    configured: Tests


def gather(
    mentions: Sequence[tuple[Thread, TestMention]],
    issue_changes: Mapping[Ref, Sequence[Change]],
    ci_tests: Sequence[CiTest],
    decisions: Decisions,
    cited: Mapping[int, Thread],
    known: Known,
) -> list[TestRecord]:
    """A record for each test. Give every mention and CI test of the keys concerned.

    `cited` has, by number, the pull requests that mentions cite.
    """
    in_ci = {each.name for each in ci_tests}
    written: dict[bool, set[str]] = {False: set(in_ci), True: set()}
    mentions = [pair for pair in mentions if pair[1].place != shorter_names.POINTER]
    for _, mention in mentions:
        written[mention.polled].update((mention.name, *mention.spellings))
    files = InFiles(known.files)
    if moved := list(in_files.moved(map(parsed, written[False]), files)):
        files = InFiles([*known.files, *moved])
    printed = {name for name, learned in known.taught if learned is Learned.PASTED}
    names = naming.Written(in_ci | printed, written[False], written[True])
    tests = naming.resolve(names, files, decisions, shorter_names.Heirs(each for _, each in mentions))
    by_test: dict[Test, tuple[list[tuple[Thread, TestMention]], list[CiTest]]] = defaultdict(lambda: ([], []))
    for thread, mention in mentions:
        by_test[tests[mention.name]][0].append((thread, mention))
    for each in ci_tests:
        by_test[tests[each.name]][1].append(each)
    found = [_record(test, *own, issue_changes, decisions, cited) for test, own in by_test.items()]
    pasted = {parsed(name).parts for name, how in known.taught if how in (Learned.PASTED, Learned.TRACED)}
    placed = (_placed(record, files, pasted, known.configured) for record in found)
    return sorted(filter(None, placed), key=lambda record: record.test.name)


def _placed(
    record: TestRecord, files: InFiles, pasted: set[tuple[str, ...]], configured: Tests
) -> TestRecord | None:
    """The record with its file and where it was learned. None if it is configured to be no test."""
    test = record.test
    declared = outer = None
    if not test.ambiguous:
        meant = map(files.meant, (test.name, *sorted(test.names - {test.name})))
        declared = next((each[0] for each in meant if len(each) == 1), None)
        outer = declared or files.around(test.name)
    record.file = (
        outer.entry.file if outer else min((n.file for n in test.names if n.file), key=_fullest, default=None)
    )
    record.file = None if outer and outer.is_in_several else record.file
    record.is_placed = bool(outer and record.file)
    record.removal = outer.entry if outer and outer.entry.removed_at else None
    verdicts = [configured.says(name) for name in (test.display, record.file) if name]
    sources: dict[Source, object] = {
        "ci": record.ci_tests,
        **({declared.entry.source: True} if declared else {}),
        "pasted": any(name.parts in pasted for name in test.names),
        "configuration": True in verdicts,
    }
    record.sources = [source for source, holds in sources.items() if holds]
    return None if False in verdicts else record


def _fullest(path: str) -> tuple[int, str]:
    return -path.count("/"), path


def _record(
    test: Test,
    mentions: list[tuple[Thread, TestMention]],
    ci_tests: list[CiTest],
    issue_changes: Mapping[Ref, Sequence[Change]],
    decisions: Decisions,
    cited: Mapping[int, Thread],
) -> TestRecord:
    dropped = {sighting for name, sighting in decisions.dropped if naming.is_meant(test, name)}
    struck = {each.id: each for each in (Sighting(*pair) for pair in mentions) if each.id in dropped}
    mentions = [pair for pair in mentions if Sighting(*pair).id not in struck] if struck else mentions
    mentions.sort(key=lambda pair: (pair[1].at or "", pair[0].tracker, pair[0].number, pair[1].place))
    by_age, in_order = attrgetter("order"), attrgetter("at", "commit", "job", "attempt")
    issues = sorted({thread for thread, mention in mentions if mention.tracks}, key=by_age)
    changes = {Change(Action(action), thread) for thread, mention in mentions for action in mention.actions}
    for issue in issues:
        changes.update(c for c in issue_changes.get(issue.ref, ()) if _is_for_every_test(c, issue))
    said = [Said(thread, mention) for thread, mention in mentions if mention.said not in (None, UNDONE)]
    # Whether and where a pull request was merged is known better than from anyone's word.
    known = {(change.action, change.pull.id) for change in changes}
    by_pull = [(each.action, pull) for each in said if (pull := cited.get(each.mention.cites or 0))]
    changes.update(
        Change(action, pull, is_indirect=True) for action, pull in by_pull if (action, pull.id) not in known
    )
    own_keys = {issue.name for issue in issues}
    tickets: dict[str, Time | None] = {}
    for thread, mention in mentions:
        for key in mention.tickets:
            if key not in own_keys and key != thread.name:
                tickets.setdefault(key, mention.at)
    is_polled = any(mention.matters and (mention.polled or t.ending_polled) for t, mention in mentions)
    record = TestRecord(
        test,
        issues=issues,
        topics=sorted({thread for thread, mention in mentions if mention.about}, key=by_age),
        sightings=_once_each((Sighting(*each) for each in mentions if each[1].sighting), issues),
        dropped=list(struck.values()),
        changes=sorted(changes, key=_change_order),
        said=[each for each in said if each.mention.cites not in cited],
        tickets=tickets,
        posts=[Sighting(*pair) for pair in mentions if pair[1].place == POST],
        flakes=sorted((flake for each in ci_tests for flake in each.flakes), key=in_order),
        failures=sorted(
            (failure for each in ci_tests for failure in (*each.failures, *each.bare)), key=in_order
        ),
        ci_tests=ci_tests,
        mainline_at=max((each.mainline_at for each in ci_tests), default=""),
        flaky_in={thread.id for thread, mention in mentions if mention.flaky},
        called_flaky_at=min((mention.at or "" for _, mention in mentions if mention.flaky), default=""),
        has_polled=is_polled or any(change.pull.polled or change.pull.ending_polled for change in changes),
    )
    for thread, mention in mentions:
        if mention.said == UNDONE:
            record.said += _undoing(record, Said(thread, mention))
    return record


def _undoing(record: TestRecord, said: Said) -> list[Said]:
    """What "I reverted #12" says of a test, which depends on what #12 did to it."""
    meant, plain = targets(said.ref, said.thread), replace(said.mention, cites=None, commit=None)
    actions = sorted({OPPOSITES[action] for action, _, names in done(record) if names & meant} - {Action.FIX})
    return [Said(said.thread, replace(plain, said=str(action)), meant) for action in actions[:1]]


def _is_for_every_test(change: Change, issue: Thread) -> bool:
    """ "Skip test_a, see #12" leaves the other tests of that issue running."""
    return change.action is Action.FIX or issue.subjects <= 1 or not change.pull.subjects


def done(record: TestRecord) -> list[tuple[Action, Thread, frozenset[str]]]:
    """What has been done to the test that a pull request could revert, each with where, and its `targets`."""
    merged = [change for change in record.changes if change.pull.state == "merged"]
    numbers = {change.pull.number for change in merged}
    closes = [
        i for i in record.issues if i.outcome in OUTCOME_ACTIONS and i.via and i.via.number not in numbers
    ]
    found = [(c.action, c.pull, c.ref) for c in merged]
    found += [(OUTCOME_ACTIONS[issue.outcome or ""], issue, issue.via) for issue in closes if issue.via]
    found += [(each.action, each.thread, each.ref) for each in record.said if each.ref]
    return [(action, thread, targets(ref, thread)) for action, thread, ref in found]


def with_reverts(record: TestRecord, reverts: Mapping[str, Sequence[Thread]]) -> TestRecord:
    """The record with the pull requests that revert its changes. `reverts` lists them by target."""
    changes = {(change.action, change.pull.id): change for change in record.changes}
    for action, thread, names in done(record):
        for pull in {pull for name in names for pull in reverts.get(name, ())}:
            if thread.kind == "issue" or pull.number > thread.number:
                key = OPPOSITES[action], pull.id
                old = changes.get(key, Change(key[0], pull, is_indirect=True))
                changes[key] = replace(old, undoes=old.undoes | names)
    is_polled = any(change.pull.polled or change.pull.ending_polled for change in changes.values())
    ordered = sorted(changes.values(), key=_change_order)
    return replace(record, changes=ordered, has_polled=record.has_polled or is_polled)


def _change_order(change: Change) -> tuple[Time, int, bool, str]:
    """By time of merging. A pull request that both disables and re-enables a test leaves it running."""
    pull = change.pull
    return pull.closed_at or pull.opened_at or "", pull.number, change.action != Action.DISABLE, change.action


def _once_each(sightings: Iterable[Sighting], issues: Sequence[Thread]) -> list[Sighting]:
    """One for each comment. Bots give only one in each thread, but for the test's own issues."""
    own = {issue.id for issue in issues if not issue.tracker}
    kept: dict[tuple[int, str], Sighting] = {}
    for each in sightings:
        is_repeated = each.by_bot and each.thread.id not in own
        kept.setdefault((each.thread.id, "" if is_repeated else each.mention.place), each)
    return list(kept.values())
