"""Which of the mainline's changes have a copy on a release branch, and since when."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.events import GITHUB_HOST
from app.evidence.branches import is_release
from app.lifecycle import keywords, ticket_keys
from app.lifecycle.commits import merged_pull
from app.times import Time

SHORT = 7

_HASH = re.compile(r"\b[0-9a-f]{7,64}\b")
_NUMBER = re.compile(r"(?:#|/pull/)(\d{1,9})\b")
_PORTS = re.compile(
    r"(?i)port(?:ed|ing|s)?\b|cherry|pick|pull|\bpr\b|\b(?:fix|clos|resolv)|^\W*(?:#\d+\W*)+$"
)
_DENIES = re.compile(r"(?i)\b(?:not|without|except|revert\w*)\b|n't\b")
_TAG = re.compile(r"[\[(]([^\[\]()]{1,60})[\])]")
_PORT_TAG = re.compile(r"(?i)#\d+|(?:back-?port|cherry[- ]?pick|bp)\b.*")
_REVERT = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.M)


class Change(NamedTuple):
    """A commit, or a merged pull request."""

    id: str
    at: Time
    message: str
    parents: Sequence[str] = ()


class Apart(NamedTuple):
    """A commit of the mainline that is not itself on the branch."""

    id: str
    copied_at: Time | None
    """None if it has no copy there, and empty if it is not known since when."""
    fixes: Sequence[str]
    """What it says that it merges or closes, such as `#12` or `KAFKA-4`."""


@dataclass(frozen=True, slots=True)
class Release:
    """How a release branch stands to the mainline in a clone."""

    forked_at: Time
    """When the oldest commit that is `apart` was made."""
    mainline_at: Time
    """When the clone's newest commit of the mainline was made."""
    apart: Sequence[Apart]
    named: Mapping[str, Time]
    """As in `Copies`."""


class Copies:
    """What a branch's own changes say that they copy. One that was reverted copies nothing."""

    def __init__(self, own: Sequence[Change]) -> None:
        reverts = {
            each.id[:SHORT]: found[1][:SHORT] for each in own if (found := _REVERT.search(each.message))
        }
        undone = {target for commit, target in reverts.items() if commit not in reverts.values()}
        self.reverted = [each for each in own if each.id[:SHORT] in undone and each.id[:SHORT] not in reverts]
        self.named: dict[str, Time] = {}
        """When each pull request, issue and ticket was first named as a backport names it."""
        self._by_hash: dict[str, Time] = {}
        self._by_subject: dict[str, list[Time]] = defaultdict(list)
        for each in sorted(own, key=lambda each: each.at):
            if each.id[:SHORT] in undone or each.id[:SHORT] in reverts:
                continue
            lines = _porting_lines(each.message)
            for name in _names(lines):
                self.named.setdefault(name, each.at)
            sources = [found[:SHORT] for line in lines for found in _HASH.findall(line)]
            for source in (each.id[:SHORT], *sources):
                self._by_hash.setdefault(source, each.at)
            if not sources:
                self._by_subject[gist(each.message)].append(each.at)

    def when(self, commit: str | None, message: str, namesakes: int = 1) -> Time | None:
        """When a change was copied. So many of the mainline's have its subject, and need a copy each."""
        if (at := self._by_hash.get((commit or "")[:SHORT])) is not None:
            return at
        subject = gist(message)
        alike = self._by_subject.get(subject, ())
        # Many commits are called "Fix test".
        return alike[namesakes - 1] if subject.count(" ") >= 2 and len(alike) >= namesakes else None


def gist(message: str) -> str:
    """What a change's subject has in common with its backport's."""
    subject = re.sub(r"(?i)^\s*(?:backport|cherry[- ]pick)\b:?", "", message.partition("\n")[0][:300])
    subject = _TAG.sub(
        lambda tag: "" if is_release(tag[1]) or _PORT_TAG.fullmatch(tag[1]) else tag[0], subject
    )
    return " ".join(re.findall(r"\w+", subject.lower()))


def _porting_lines(message: str) -> list[str]:
    """The subject, and the lines that may say where it comes from. Others name things in passing."""
    subject, *rest = (line[:500] for line in message.split("\n")[:200])
    is_port = re.search(r"(?i)back-?port|cherry", subject)
    return [
        subject,
        *(line for line in rest if (is_port or _PORTS.search(line)) and not _DENIES.search(line)),
    ]


def _names(lines: Sequence[str]) -> Iterable[str]:
    yield from (f"#{int(number)}" for line in lines for number in _NUMBER.findall(line))
    yield from (ref.key for ref in ticket_keys.roles(lines[0]) if ref.key)


def _fixed_by(message: str) -> list[str]:
    closed = keywords.roles(message[:2000], GITHUB_HOST) if "#" in message else ()
    numbers = {
        merged_pull(message),
        *(ref.number for ref, role in closed if role == "closes" and not ref.repo),
    }
    tickets = ticket_keys.roles(message.partition("\n")[0])
    keys = [ref.key or "" for ref, role in tickets.items() if role == "keyed"]
    return sorted([*(f"#{number}" for number in numbers if number), *keys])


def compare(
    mainline: Sequence[Change], alike: Collection[str], own: Sequence[Change], tip: Change
) -> Release:
    """`mainline` and `own` are the commits that the two sides do not share.

    `alike` are those of the mainline that git finds to make the same change as one of the branch.
    """
    copies, subjects = Copies(own), Counter(gist(each.message) for each in mainline)
    undone = {gist(each.message) for each in copies.reverted}
    undone |= {found[:SHORT] for each in copies.reverted for found in _HASH.findall(each.message)}
    copied: dict[str, Time | None] = {}
    for each in mainline:
        at = copies.when(each.id, each.message, subjects[gist(each.message)])
        is_undone = not undone.isdisjoint((each.id[:SHORT], gist(each.message)))
        copied[each.id] = "" if at is None and each.id in alike and not is_undone else at
    for merge, members in _merged(mainline, tip.id).items():
        times = [copied[each] for each in members]
        if copied[merge] is None and times and None not in times:
            copied[merge] = max(each or "" for each in times)
    apart = [Apart(each.id[:SHORT], copied[each.id], _fixed_by(each.message)) for each in mainline]
    return Release(min((each.at for each in mainline), default=tip.at), tip.at, apart, copies.named)


def _merged(mainline: Sequence[Change], tip: str) -> dict[str, list[str]]:
    """The commits that each of the mainline's merges brought in, but for other merges."""
    left, line = {each.id: each for each in mainline}, []
    while commit := left.pop(tip, None):
        line.append(commit)
        tip = next(iter(commit.parents), "")
    found: dict[str, list[str]] = defaultdict(list)
    for merge in reversed(line):
        waiting = list(merge.parents[1:])
        while waiting:
            if commit := left.pop(waiting.pop(), None):
                waiting += commit.parents
                found[merge.id] += [commit.id] * (len(commit.parents) < 2)
    return found
