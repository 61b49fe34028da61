"""A thread's conclusions: what closed it, how it came out, and whether it could be closed."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from app.events import Ref
from app.lifecycle import closers
from app.lifecycle.discussion import Discussion
from app.lifecycle.history import History
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Surroundings

Outcome: TypeAlias = Literal[
    "fixed",
    "test-disabled",
    "duplicate",
    "not-reproducible",
    "not-planned",
    "answered",
    "moved",
    "superseded",
    "stale",
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_OUTCOMES: tuple[Outcome, ...] = ("test-disabled", "fixed", "not-reproducible", "not-planned")
"""The claims that are outcomes too. Within one comment, the first of these wins."""


@dataclass(frozen=True, slots=True)
class Conclusions:
    """What follows from a thread's history and its surroundings."""

    closed_via: Finding | None = None
    outcome: Outcome | None = None
    ready: Finding | None = None
    """Why an open thread could be closed. Its `ref` is the fix, where one is named."""
    duplicate_of: Finding | None = None


def conclude(history: History, remarks: list[Remark], around: Surroundings) -> Conclusions:
    """Draw a thread's conclusions."""
    talk = Discussion(history, remarks)
    claim = _duplicate_claim(talk)
    closer = closers.find(talk, around, claim)
    duplicate = _duplicate(talk, around, claim, closer)
    if history.ending is None:
        return Conclusions(ready=_ready(talk, around), duplicate_of=duplicate)
    if history.state == "merged" or history.transferred_to:
        return Conclusions(closed_via=closer if history.state == "merged" else None)
    return Conclusions(closer, _outcome(talk, around, closer, duplicate), duplicate_of=duplicate)


def _duplicate_claim(talk: Discussion) -> Remark | None:
    closed = talk.history.ending is not None
    # In the latest comment that makes the claim, the first thread that it names.
    as_written = talk.standing("duplicate", "same")[::-1]
    for remark in sorted(as_written, key=lambda remark: -remark.index):
        if remark.said.firm and not talk.is_stale(remark):
            return remark
        if closed and (talk.came_with_close if remark.said.claim == "same" else talk.is_last_word)(remark):
            return remark
    return None


def _duplicate(
    talk: Discussion, around: Surroundings, claim: Remark | None, closer: Finding | None
) -> Finding | None:
    ending = talk.history.ending
    if ending and ending.reason == "duplicate" and ending.via:
        return Finding(ending.via, ending.via_certainty, "GitHub's record of the close")
    if claim is None or (talk.history.kind == "issue" and closers.is_known_pull(claim, around)):
        return None
    if closer and not claim.said.firm:
        return None
    return closers.quoted(claim, "stated" if claim.said.firm else "inferred")


def _outcome(
    talk: Discussion, around: Surroundings, closer: Finding | None, duplicate: Finding | None
) -> Outcome | None:
    reason = talk.history.ending.reason if talk.history.ending else None
    last_words = [remark for remark in talk.standing(*_OUTCOMES) if talk.is_last_word(remark)]
    if closer and closer.ref:
        pull = Ref(closer.ref.number, repo=closer.ref.repo)
        changes = [*around.named.values(), *(change for change, _ in around.changes)]
        disabled = any(change.disables_test and change.ref in (pull, closer.ref) for change in changes)
        said_so = any(
            r.said.claim == "test-disabled" and r.comment_id == closer.comment_id for r in last_words
        )
        return "test-disabled" if disabled or (said_so and closer.comment_id) else "fixed"
    if duplicate or reason == "duplicate":
        return "duplicate"
    if reason == "not_planned":
        last_words = [remark for remark in last_words if remark.said.claim != "fixed"]
    # A guess that it is fixed gives way to any plainer reason in the same words.
    if ranked := [(not r.said.firm, -r.index, _OUTCOMES.index(r.said.claim)) for r in last_words]:
        return _OUTCOMES[min(ranked)[-1]]
    return "not-planned" if reason == "not_planned" else None


def _ready(talk: Discussion, around: Surroundings) -> Finding | None:
    named = [remark for remark in talk.standing("fix") if closers.could_be_fix(remark, around)]
    if talk.history.kind == "issue":
        for fix in closers.merged_fixes(talk, around, "closes", "addresses"):
            if not talk.denies(fix) and not fix.disables_test:
                return Finding(fix.ref, "stated", f"its fix, {closers.describe(fix)}, is merged")
        for remark in named:
            return closers.quoted(remark, "stated" if remark.said.firm else "inferred")
        for remark in talk.standing("proposal"):
            other = around.named.get(remark.said.ref) if remark.said.ref else None
            if other and other.state == "merged" and talk.follows_reopen(other) and not talk.denies(other):
                return Finding(
                    other.ref, "inferred", f"its proposed fix, {closers.describe(other)}, is merged"
                )
    for remark in talk.standing("can-close"):
        # "Fixed by #12, so this can be closed" does not count if #12 cannot be a fix.
        if not any(r.index == remark.index and r not in named for r in talk.standing("fix")):
            return replace(closers.quoted(remark, "stated"), ref=None)
    return None
