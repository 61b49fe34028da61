"""What the register takes from a thread besides its test mentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.events import Ref, Trust
from app.evidence import branches, prose, reverts, slowness
from app.lifecycle.history import History

_SHORT_SHA = 7
_IS_BACK = re.compile(
    r"(?i)\b(?:(?:fail|happen|brok|break|flak|crash|occur)\w* again|(?:is|are|came|has come) back|"
    r"re-?appear\w+|re-?occur\w+|recurr\w+|resurfac\w+|re-?introduced|regress(?:ed|ion) (?:again|of))\b"
)


@dataclass(frozen=True, slots=True)
class ThreadFacts:
    """Each is a column of `thread_evidence`."""

    branch: str | None = None
    """What a pull request goes into, if not the mainline."""
    reopened_at: str | None = None
    subjects: int = 0
    """How many tests an issue is about, or a pull request changes."""
    says_is_back: bool = False
    slower: bool = False
    """An issue about performance says that something got slower."""


def facts(history: History, default_branch: str | None, subjects: int, *, performance: bool) -> ThreadFacts:
    if history.kind == "pull":
        return ThreadFacts(
            branches.of_pull(history.title, history.base_branch, default_branch), None, subjects
        )
    # Polled mail cannot reopen what a better source tells of.
    least = min(history.trust, Trust.POLLED + 1)
    reopenings = [e.at for e in history.timeline if e.kind == "reopened" and e.at and e.trust >= least]
    return ThreadFacts(
        reopened_at=max(reopenings, default=None),
        subjects=subjects,
        says_is_back=bool(_IS_BACK.search(f"{history.title}\n{prose.own_words(history.body)[:2000]}")),
        slower=performance and slowness.got_slower(history.title, history.body),
    )


def targets(ref: Ref | None, title: str | None = None) -> frozenset[str]:
    """The names by which a revert may mean a change of this repository: its number, commit and title."""
    found = {f'"{title.strip()[:300]}"'} if title else set()
    if ref and not ref.repo:
        found |= {f"#{ref.number}" if ref.number else "", (ref.commit or "")[:_SHORT_SHA]}
    return frozenset(found - {""})


def reverted(history: History, refs: Sequence[Ref]) -> tuple[str, ...]:
    """The `targets` of what a pull request reverts, given the `refs` that it names for that."""
    found = {name for ref in refs for name in targets(ref)}
    # Two pull requests may have one title, so it is only the last resort.
    if history.kind == "pull" and not any(ref.number for ref in refs):
        found |= targets(None, reverts.quoted_title(history.title))
    return tuple(sorted(found))
