"""What one thread says about tests and errors, from its own words alone."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from app.events import Ref, Trust
from app.evidence import changes, names, prose, reading, references, tickets
from app.evidence.changes import Action, Change
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.evidence.reading import Evidence, Mention, Role
from app.lifecycle import keywords
from app.lifecycle.history import Comment, History
from app.lifecycle.people import is_bot
from app.lifecycle.remarks import Localise
from app.times import Time

BODY = "body"
"""The place of a thread's title and description."""
OWN_MARKER = "<!-- triagebox"
"""Starts the hidden marker in whatever Triagebox writes, which is never a new report."""

_MAX_UNTITLED_SUBJECTS = 3
_MAX_FOLLOW_UP = 2000
_FLAKY = re.compile(
    r"(?i)\b(?:flak(?:e?y|e[sd]?|ing|iness)|de-?flak\w+|[ui]nstab\w+|intermittent\w*|sporadic\w*|spurious\w*|"
    r"transient|non-?deterministic\w*|(?:random|occasional)(?:ly)? (?:test )?(?:fail|hang|time)\w*|"
    r"(?:fail|hang)\w* (?:randomly|occasionally|sometimes)|sometimes (?:fail|hang|time)\w*)"
)
_AGAIN = re.compile(
    r"(?im)(?:^|[.!] )\W{0,3}(?:(?:i |we |it |this |just |has |have |and ){0,3}"
    r"(?:(?:happen|occurr|fail|hit|saw|seen|seeing|got)\w* (?:it |this |one |test ){0,2}again|"
    r"(?:is |am |are )?still (?:fail|happen|flak|occur|seeing)\w+)|"
    r"(?:yet )?another (?:instance|occurr?ence|failure|one)\b|again(?::| here| in| on))(?![^.\n]{0,200}\?)"
)
_ONLY_A_BUILD = re.compile(
    r"(?i)(?:[\w.: -]{0,20} )?https?://\S{0,300}(?:/actions/runs/|/jobs?/|/builds?/|/_build/|jenkins)\S*"
)
_JIRA_KEY = re.compile(r"[A-Z0-9]-[1-9]")


@dataclass(frozen=True, slots=True)
class TestMention:
    """What one text says about one test. With none of its flags set, it only adds a known name."""

    name: str
    spellings: tuple[str, ...]
    """The text's other names for the test."""
    place: str
    """`BODY`, or a comment's kind and id, such as `comment-12`."""
    author: str | None
    at: Time | None
    polled: bool
    about: bool = False
    """The thread is an issue about this test, for whatever reason."""
    tracks: bool = False
    """That issue reports the test failing."""
    sighting: bool = False
    flaky: bool = False
    """The failure is said to be intermittent."""
    signature: str | None = None
    commit: str | None = None
    """The commit on which it was seen, if the text names just one."""
    tickets: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    """What this pull request does to the test."""

    @property
    def is_subject(self) -> bool:
        """Whether the issue is about the test, or the pull request changes it."""
        return bool(self.about or self.actions)

    @property
    def matters(self) -> bool:
        """Whether it says more than a name."""
        return bool(self.about or self.sighting or self.actions or self.tickets)


@dataclass(frozen=True, slots=True)
class ThreadMentions:
    """All that the register takes from one thread."""

    tests: tuple[TestMention, ...] = ()
    issue_changes: tuple[tuple[int, Action], ...] = ()
    """What this pull request does to the tests of the issues with these numbers."""
    signature: str | None = None
    """The error that this issue reports."""
    kind: Kind | None = None
    signature_polled: bool = False


@lru_cache(maxsize=50_000)
def parsed(name: str) -> TestName:
    """A stored name, parsed."""
    return names.parse(name)


def key_of(name: str) -> str:
    """The key that all forms of a name share, short enough for any database's index."""
    return parsed(name).key[:200]


def take(
    history: History, roles: Mapping[Ref, keywords.Role], localise: Localise, *, labelled_flaky: bool
) -> ThreadMentions:
    """The test mentions in a thread. `roles` is what a pull request's keywords do to other threads."""
    evidence = reading.read(history.body, history.title)
    polled = history.trust <= Trust.POLLED
    is_issue = history.kind == "issue"
    proposed = [] if is_issue else changes.proposed(history.title, history.body)
    opening = _opening(history, evidence, proposed, labelled_flaky)
    tracked = [mention for mention in opening if mention.tracks]
    found = list(opening)
    error = (evidence.signature, evidence.kind, polled) if is_issue else (None, None, False)
    for comment in history.comments:
        if OWN_MARKER in comment.body and is_bot(comment.author):
            continue
        said = reading.read(comment.body)
        found += _in_comment(comment, said, tracked)
        # Reporters often add the log in a comment.
        if is_issue and not error[0] and said.signature and comment.author == history.author:
            error = (said.signature, said.kind, comment.trust <= Trust.POLLED)
    return ThreadMentions(
        tuple(found),
        _issue_changes(proposed, roles, localise),
        *(error if error[0] else (None, None, False)),
    )


def _mention(named: Mention, place: str, author: str | None, at: Time | None, trust: Trust) -> TestMention:
    others = tuple(sorted(name.text for name in named.spellings - {named.name}))
    return TestMention(
        named.name.text, others, place, author, at, trust <= Trust.POLLED, signature=named.signature
    )


def _opening(
    history: History, evidence: Evidence, proposed: list[Change], labelled: bool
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
    flaky = (labelled and is_issue) or _calls_flaky(history.body, history.title)
    is_own = OWN_MARKER in history.body and is_bot(history.author)
    keys, commit = _tickets(history.body, history.title), _commit(history.body)
    about = {named.name for named in subjects}
    mentions = []
    for named in named_tests:
        actions = tuple(str(c.action) for c in proposed if any(_is(test, named) for test in c.tests))
        # A title need not say "fails" if the label or a pasted error does.
        implied = labelled or (named.signature is not None and evidence.kind in (None, Kind.TEST))
        troubled = named.role >= Role.CLAIMED or (named.name in about and implied)
        # A pull request that deals with a test describes the old failures, and reports no new one.
        seen = troubled and not is_own and not actions and not (proposed and not changed)
        mentions.append(
            replace(
                _mention(named, BODY, history.author, history.opened_at, history.trust),
                about=named.name in about,
                tracks=named.name in about and troubled,
                sighting=seen and (is_issue or not named.in_title),
                flaky=flaky and (troubled or bool(actions)),
                commit=commit if seen else None,
                tickets=_beside(named, keys),
                actions=actions,
            )
        )
    return mentions


def _in_comment(comment: Comment, said: Evidence, tracked: list[TestMention]) -> Iterator[TestMention]:
    if not said.tests and not tracked:
        return
    origin = (_place(comment), comment.author, comment.at, comment.trust)
    named_tests = list(said.tests)
    if len(tracked) == 1 and not named_tests and _says_again(comment.body, said, tracked[0]):
        named_tests = [Mention(parsed(tracked[0].name), Role.CLAIMED, signature=said.signature)]
    if not named_tests:
        return
    flaky, keys, commit = _calls_flaky(comment.body), _tickets(comment.body), _commit(comment.body)
    for named in named_tests:
        seen = named.role >= Role.CLAIMED
        yield replace(
            _mention(named, *origin),
            sighting=seen,
            flaky=flaky and seen,
            commit=commit if seen else None,
            tickets=_beside(named, keys),
        )


def _says_again(text: str, said: Evidence, tracked: TestMention) -> bool:
    """On a test's own issue, people report it without its name: "happened again", or just a build's link."""
    words = prose.own_words(text)[:_MAX_FOLLOW_UP]
    same_error = said.signature is not None and said.signature == tracked.signature
    return same_error or bool(_AGAIN.search(words) or _ONLY_A_BUILD.fullmatch(words.strip()))


def _place(comment: Comment) -> str:
    if comment.id is not None:
        return f"{comment.kind}-{comment.id}"
    return "text-" + hashlib.sha256(f"{comment.author} {comment.body}".encode()).hexdigest()[:12]


def _is(name: TestName, named: Mention) -> bool:
    return name in named.spellings or name.abbreviates(named.name)


def _calls_flaky(text: str, title: str = "") -> bool:
    return bool(_FLAKY.search(title) or _FLAKY.search(prose.own_words(text)))


def _tickets(text: str, title: str = "") -> list[tickets.Ticket]:
    return tickets.find(text, title) if _JIRA_KEY.search(title) or _JIRA_KEY.search(text) else []


def _beside(named: Mention, found: list[tickets.Ticket]) -> tuple[str, ...]:
    return tuple(sorted({ticket.key for ticket in found if _is(ticket.test, named)}))


def _commit(text: str) -> str | None:
    named = {found.ref.commit for found in references.find(prose.split(text).prose) if found.ref.commit}
    return named.pop() if len(named) == 1 else None


def _issue_changes(
    proposed: list[Change], roles: Mapping[Ref, keywords.Role], localise: Localise
) -> tuple[tuple[int, Action], ...]:
    found = {(localise(ref), change.action) for change in proposed for ref in change.issues}
    # "Disable test_a. Fixes #12" closes the issue without fixing anything.
    switches = {change.action for change in proposed} - {Action.FIX}
    fixes = switches != {Action.DISABLE} or any(change.action is Action.FIX for change in proposed)
    for ref, role in roles.items():
        if role in ("closes", "addresses") and len(switches) == 1:
            found |= {(ref, action) for action in switches}
        if role == "closes" and fixes:
            found.add((ref, Action.FIX))
    return tuple(sorted((ref.number, action) for ref, action in found if ref.number and ref.repo is None))
