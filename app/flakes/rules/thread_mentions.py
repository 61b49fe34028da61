"""What one thread says about tests and errors, from its own words alone."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from app import times
from app.events import Ref, Trust
from app.evidence import branches, changes, prose, reading, references, symptoms, tickets
from app.evidence.catalogue import Catalogue, Learned
from app.evidence.changes import Action, Change
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.evidence.proposals import MAX_TESTS, Mention, Role
from app.evidence.reading import Evidence
from app.flakes.rules import shorter_names, sightings, switches, thread_facts, thread_switches
from app.flakes.rules.mentions import BODY, TestMention, is_ours, origin_of, parsed
from app.flakes.rules.thread_facts import ThreadFacts
from app.lifecycle import keywords
from app.lifecycle.history import Comment, History
from app.lifecycle.people import is_bot
from app.lifecycle.remarks import Localise
from app.times import Time

_MAX_UNTITLED_SUBJECTS = 3
_SAME_REPORT_SECONDS = 3600
_ON_REQUEST_SECONDS = 300
_JIRA_KEY = re.compile(r"[A-Z0-9]-[1-9]")


@dataclass(frozen=True, slots=True)
class ThreadMentions:
    """All that the register takes from one thread."""

    tests: tuple[TestMention, ...] = ()
    issue_changes: tuple[tuple[Ref, Action], ...] = ()
    """What this pull request does to the tests of these issues."""
    signature: str | None = None
    """The error that this issue reports."""
    kind: Kind | None = None
    signature_polled: bool = False
    reverts: tuple[str, ...] = ()
    """The `targets` of what this pull request reverts."""
    facts: ThreadFacts = field(default_factory=ThreadFacts)


def take(
    history: History,
    roles: Mapping[Ref, keywords.Role],
    localise: Localise,
    labels: Collection[str],
    reverts: Sequence[Ref],
    default_branch: str | None,
    known: Catalogue,
) -> ThreadMentions:
    """The test mentions in a thread. `roles` is what a pull request's keywords do to other threads."""
    evidence = reading.read(history.body, history.title, known)
    polled = history.trust <= Trust.POLLED
    is_issue = history.kind == "issue"
    proposed = [] if is_issue else changes.proposed(history.title, history.body, known)
    own_keys = frozenset() if is_issue else tickets.of_change(history.title, history.body)
    opening = _opening(history, evidence, proposed, "flaky-test" in labels, own_keys, known)
    tracked = [mention for mention in opening if mention.tracks]
    topics = tracked or [mention for mention in opening if mention.about]
    found = list(opening)
    error = (evidence.signature, evidence.kind, polled) if is_issue else (None, None, False)
    for comment in history.comments:
        if is_ours(comment.body, comment.author):
            continue
        said = reading.read(comment.body, known=known)
        found += _in_comment(comment, said, tracked, own_keys, known)
        if switches.has_cue(text := comment.body):
            origin = TestMention(
                "", (), place_of(comment), comment.author, comment.at, comment.trust <= Trust.POLLED
            )
            found += thread_switches.stated(text, origin, topics, localise, known, on_pull=not is_issue)
        # Reporters often add the log in a comment.
        if is_issue and not error[0] and said.signature and comment.author == history.author:
            error = (said.signature, said.kind, comment.trust <= Trust.POLLED)
    if is_issue:
        found += thread_switches.of_issue(history, found, localise, known)
        found += _reopenings(history, found)
    subjects = sum(mention.is_subject for mention in opening)
    facts = thread_facts.facts(history, default_branch, subjects, performance="performance" in labels)
    matters = found or error[0] or facts.branch or facts.slower or facts.says_is_back
    return ThreadMentions(
        (*found, *shorter_names.pointers(found)),
        _issue_changes(proposed, roles, localise),
        *(error if error[0] else (None, None, False)),
        reverts=thread_facts.reverted(history, reverts),
        facts=facts if matters else ThreadFacts(),
    )


def taught(history: History) -> list[tuple[TestName, Learned]]:
    """What a thread adds to its repository's catalogue. Polled mail adds nothing."""
    texts = [(history.body, history.title, history.author, history.trust)]
    texts += [(each.body, "", each.author, each.trust) for each in history.comments]
    found = (
        (name, learned)
        for text, title, author, trust in texts
        if trust > Trust.POLLED and not is_ours(text, author)
        for name, learned in reading.taught(text, title)
        if history.kind == "issue" or learned is not Learned.GUESS
    )
    return list(dict.fromkeys(found))[:MAX_TESTS]


def _mention(named: Mention, place: str, author: str | None, at: Time | None, trust: Trust) -> TestMention:
    others = tuple(sorted(name.text for name in named.spellings - {named.name}))
    return TestMention(
        named.name.text,
        others,
        place,
        author,
        at,
        trust <= Trust.POLLED,
        signature=named.signature,
        shorter=tuple(sorted(name.text for name in named.within)),
    )


def _opening(
    history: History,
    evidence: Evidence,
    proposed: list[Change],
    labelled: bool,
    own_keys: Collection[str],
    known: Catalogue,
) -> list[TestMention]:
    is_issue = history.kind == "issue"
    named_tests = list(evidence.tests)
    changed = [test for change in proposed for test in change.tests]
    named_tests += [
        Mention(test, Role.NAMED) for test in changed if not any(_is(test, m) for m in named_tests)
    ]
    if not named_tests:
        return []
    subjects = evidence.subjects if is_issue else []
    if is_issue and labelled and not subjects and len(named_tests) <= _MAX_UNTITLED_SUBJECTS:
        subjects = named_tests
    flaky = (labelled and is_issue) or sightings.calls_flaky(
        history.body, history.title, of_tests=not is_issue
    )
    is_own = is_ours(history.body, history.author)
    keys, (commit, _) = _tickets(history.body, history.title, known), _where(history.body)
    branch = branches.named_in(f"{history.title}\n{prose.split(history.body).prose}") if is_issue else None
    crowd = {named for named in sightings.crowd(named_tests) if not named.in_title}
    old = set() if is_issue else sightings.old_news(history.body, named_tests)
    about = {named.name for named in subjects}
    mentions = []
    for named in named_tests:
        actions = tuple(str(c.action) for c in proposed if any(_is(test, named) for test in c.tests))
        # A title need not say "fails" if the label or a pasted error does.
        implied = labelled or (named.signature is not None and evidence.kind in (None, Kind.TEST))
        troubled = named.role >= Role.CLAIMED or (named.name in about and implied)
        # A pull request that deals with a test describes the old failures, and reports no new one.
        seen = troubled and not is_own and not actions and not (proposed and not changed)
        seen = seen and named not in old and (is_issue or named not in crowd)
        # Only a pull request about a test has that test's ticket for its own.
        is_about = bool(actions) or (named.in_title and troubled)
        mentions.append(
            replace(
                _mention(named, BODY, history.author, history.opened_at, history.trust),
                about=named.name in about,
                tracks=named.name in about and troubled,
                sighting=seen and (is_issue or not named.in_title),
                flaky=flaky and named not in crowd and (troubled or bool(actions)),
                symptom=symptoms.in_output(history.body, named.signature) if seen else None,
                commit=commit if seen else None,
                branch=branch if seen else None,
                tickets=_beside(named, keys, () if is_about else own_keys),
                actions=actions,
            )
        )
    return mentions


def _in_comment(
    comment: Comment, said: Evidence, tracked: list[TestMention], own_keys: Collection[str], known: Catalogue
) -> Iterator[TestMention]:
    if not said.tests and not tracked:
        return
    text, named_tests = comment.body, list(said.tests)
    if not named_tests and len(tracked) == 1:
        unnamed = [Mention(parsed(tracked[0].name), Role.NAMED, signature=said.signature)]
    else:
        unnamed = []
    claimed = [named for named in named_tests if named.role >= Role.CLAIMED]
    own = [t for t in tracked for named in named_tests or unnamed if _is_one(parsed(t.name), named)]
    seen = set(claimed) - sightings.crowd(claimed)
    seen -= sightings.old_news(text, claimed, on_own_issue=bool(own)) if seen else set()
    if not claimed and len(own) == len(named_tests or unnamed) == 1:
        same_error = said.signature is not None and said.signature == own[0].signature
        if sightings.says_again(text, same_error=same_error):
            seen = set(named_tests := named_tests or unnamed)
    if not named_tests:
        return
    flaky, keys = bool(seen) and sightings.calls_flaky(text, of_tests=True), _tickets(text, "", known)
    commit, branch = _where(text) if seen else (None, None)
    for named in named_tests:
        mention = _mention(named, place_of(comment), comment.author, comment.at, comment.trust)
        mention = replace(mention, tickets=_beside(named, keys, own_keys))
        symptom = symptoms.in_output(text, named.signature) if named in seen else None
        yield (
            replace(mention, sighting=True, flaky=flaky, commit=commit, branch=branch, symptom=symptom)
            if named in seen
            else mention
        )


def _reopenings(history: History, found: list[TestMention]) -> list[TestMention]:
    """A bot reopens a test's issue when it has failed again, unless someone has just told it to."""
    tracked = [mention for mention in found if mention.tracks]
    if len(tracked) != 1:
        return []
    texts = [(history.body, history.author), *((each.body, each.author) for each in history.comments)]
    ours = {author for text, author in texts if is_ours(text, author)}
    # Each time at which a reopening would be no news, and how near it must be.
    causes = [(mention.at, _SAME_REPORT_SECONDS) for mention in found if mention.sighting]
    causes += [(each.at, _ON_REQUEST_SECONDS) for each in history.comments if not is_bot(each.author)]
    return [
        replace(origin_of(entry), name=tracked[0].name, sighting=True)
        for entry in history.timeline
        if entry.kind == "reopened" and is_bot(entry.actor) and entry.actor not in ours
        if all(abs(times.seconds_between(at, entry.at)) > near for at, near in causes if at and entry.at)
    ]


def place_of(comment: Comment) -> str:
    if comment.id is not None:
        return f"{comment.kind}-{comment.id}"
    return "text-" + hashlib.sha256(f"{comment.author} {comment.body}".encode()).hexdigest()[:12]


def _is(name: TestName, named: Mention) -> bool:
    return name in named.spellings or name.fits(named.name)


def _is_one(name: TestName, named: Mention) -> bool:
    return _is(name, named) or named.name.fits(name)


def _tickets(text: str, title: str, known: Catalogue) -> list[tickets.Ticket]:
    return tickets.find(text, title, known) if _JIRA_KEY.search(title) or _JIRA_KEY.search(text) else []


def _beside(named: Mention, found: list[tickets.Ticket], but: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted({each.key for each in found if _is(each.test, named) and each.key not in but}))


def _where(text: str) -> tuple[str | None, str | None]:
    """The commit and the release branch on which a failure was seen, as far as the text names just one."""
    words = prose.split(text).prose
    named = {found.ref.commit for found in references.find(words) if found.ref.commit}
    return named.pop() if len(named) == 1 else None, branches.named_in(words)


def _issue_changes(
    proposed: list[Change], roles: Mapping[Ref, keywords.Role], localise: Localise
) -> tuple[tuple[Ref, Action], ...]:
    found = {(localise(ref), change.action) for change in proposed for ref in change.issues}
    # "Disable test_a. Fixes #12" closes the issue without fixing anything.
    switched = {change.action for change in proposed} - {Action.FIX}
    fixes = switched != {Action.DISABLE} or any(change.action is Action.FIX for change in proposed)
    for ref, role in roles.items():
        if role in ("closes", "addresses") and len(switched) == 1:
            found |= {(ref, action) for action in switched}
        if role == "closes" and fixes:
            found.add((ref, Action.FIX))
        if role == "keyed":
            # "KAFKA-4: Disable the flaky test" means that ticket's, unless it names others.
            found |= {(ref, change.action) for change in proposed if not change.tests}
    own = {
        (Ref(ref.number, tracker=ref.tracker), act) for ref, act in found if ref.number and ref.repo is None
    }
    return tuple(sorted(own, key=lambda pair: (pair[0].tracker, pair[0].number, pair[1])))
