"""The links that people's words make between threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from app import memo
from app.events import Ref
from app.evidence import suspects
from app.lifecycle import keywords, ticket_keys
from app.lifecycle.conclusions import Conclusions
from app.lifecycle.history import History
from app.lifecycle.keywords import Role
from app.lifecycle.people import is_bot
from app.lifecycle.remarks import Localise, Remark
from app.lifecycle.surroundings import Surroundings

Key = TypeVar("Key", bound=tuple[object, ...])

MAX_LINKS = 200
"""A thread that names more is a listing."""
ON_JIRA = "linked on Jira"
"""The reason of a link that only repeats one of Jira's."""

_LINK_TYPES = {"fix": "proposed-fix", "proposal": "proposed-fix", "duplicate": "possible-duplicate"}
_PLAIN_FIX = 1.5
"""The log-odds from which words that offer a fix make a link."""
_FIXING = ("closes", "addresses", "tries", "keyed")
_OF_JIRA = {
    "duplicate": ("duplicate", True),
    "problem/incident": ("suspected-cause", False),
    "regression": ("suspected-cause", False),
}
"""What a type of Jira's links is here, and which direction of it reads forwards: outward, if True."""
_suspects = memo.by_text(suspects.find)


@dataclass(frozen=True, slots=True)
class Link:
    """A typed pointer from one thread to another, or to a commit."""

    type: str
    ref: Ref
    inverse: bool = False
    """It reads backwards: this pull request is the proposed fix for `ref`."""
    reason: str | None = None


def pull_roles(history: History, host: str, localise: Localise) -> dict[Ref, Role]:
    """What a pull request says it does to each thread that it names."""
    if history.kind != "pull":
        return {}
    said = list(keywords.roles(history.body, host))
    # GitHub reads no keyword in a title, though a squash merge often makes one a commit message.
    said += [
        (ref, "addresses" if role == "closes" else role) for ref, role in keywords.roles(history.title, host)
    ]
    roles: dict[Ref, Role] = {}
    for ref, role in said:
        ref = localise(ref)
        roles[ref] = keywords.strongest([role, roles.get(ref, role)])
    roles.pop(Ref(history.number), None)
    return roles | ticket_keys.roles(history.title)


def suspected(history: History, remarks: list[Remark], host: str, localise: Localise) -> list[Ref]:
    """The changes that people blame for an issue."""
    if history.kind != "issue":
        return []
    with_references = {remark.index for remark in remarks if remark.said.ref and not is_bot(remark.author)}
    texts = [history.title, history.body]
    texts += [e.comment.body for i, e in enumerate(history.timeline) if e.comment and i in with_references]
    found = (localise(ref) for text in texts for ref in _suspects(text, host))
    return [ref for ref in dict.fromkeys(found) if ref != Ref(history.number)]


def links(
    history: History,
    remarks: list[Remark],
    roles: dict[Ref, Role],
    blamed: list[Ref],
    around: Surroundings,
    conclusions: Conclusions,
) -> list[Link]:
    """One link for each thread named, of the most telling type. The duplicate link is not among them."""
    original = conclusions.duplicate_of.ref if conclusions.duplicate_of else None
    closer = conclusions.closed_via.ref if conclusions.closed_via else None
    found: dict[Ref, Link] = {}
    for link in _all_links(history, remarks, roles, blamed, around):
        repeats_closer = closer and link.reason and Ref(closer.number, repo=closer.repo) == link.ref
        if link.ref != original and not repeats_closer:
            found.setdefault(link.ref, link)
    return list(found.values())[:MAX_LINKS]


def _all_links(
    history: History, remarks: list[Remark], roles: dict[Ref, Role], blamed: list[Ref], around: Surroundings
) -> Iterator[Link]:
    if history.kind == "issue":
        for change, role in around.changes:
            if role in _FIXING and change.ref.number:
                yield Link("proposed-fix", change.ref)
    yield from (Link("proposed-fix", ref) for ref in around.linked)
    yield from _of_jira(history)
    # What only has the shape of a key is no ticket.
    roles = {ref: role for ref, role in roles.items() if not ref.tracker or ref in around.named}
    yield from (Link("proposed-fix", ref, inverse=True) for ref, role in roles.items() if role in _FIXING)
    threads = [
        (r, r.said.ref)
        for r in remarks
        if r.said.ref and r.said.ref.number and (r.index < 0 or not is_bot(r.author))
    ]
    withdrawn = {ref for remark, ref in threads if remark.said.claim == "not-duplicate"}
    for remark, ref in threads:
        kind = _LINK_TYPES.get(remark.said.claim)
        named = around.named[ref].kind if ref in around.named else remark.said.called
        is_a_fix = history.kind == "issue" and named != "issue" and remark.said.odds >= _PLAIN_FIX
        stands = is_a_fix if kind == "proposed-fix" else ref not in withdrawn
        if kind and stands:
            yield Link(kind, ref, reason=remark.said.quote)
    yield from (Link("suspected-cause", ref) for ref in blamed)
    if not is_bot(history.author):
        yield from (Link("mention", ref) for ref in roles)
    for remark, ref in threads:
        if remark.index >= 0 or not is_bot(history.author):
            yield Link("mention", ref, reason=remark.said.quote)


def _of_jira(history: History) -> Iterator[Link]:
    found = []
    for link in history.ticket.links if history.ticket else ():
        kind, forwards = _OF_JIRA.get(link.type.lower(), ("mention", link.outward))
        found.append(Link(kind, Ref.of_key(link.key), link.outward != forwards, ON_JIRA))
    yield from sorted(found, key=lambda link: link.type == "mention")


def canonical(
    start: Key, original_of: Callable[[Key], Key | None], known: dict[Key, Key] | None = None
) -> Key:
    """The one issue that stands for the group of duplicates that `start` is in.

    Claims are followed to their end. Where they form a circle, the least key is the original. `known` keeps
    the answers for all on the way, so that a long chain is followed once.
    """
    known = {} if known is None else known
    path: dict[Key, int] = {}
    at = start
    while at not in known and at not in path:
        path[at] = len(path)
        if (following := original_of(at)) is None:
            known[at] = at
        else:
            at = following
    original = known[at] if at in known else min(list(path)[path[at] :])
    known.update(dict.fromkeys(path, original))
    return original
