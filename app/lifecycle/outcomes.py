"""How a closed thread came out: by its closer, GitHub's reason, the closing words, or a label."""

import re
from typing import Literal, TypeAlias, cast, get_args

from app.lifecycle.closers import fits
from app.lifecycle.discussion import ENDINGS, Discussion
from app.lifecycle.people import same_person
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

_LEAST_ODDS = dict.fromkeys(("fixed", "not-planned", "answered", "superseded"), 1.2)
"""These outcomes have the most varied wording, so it must be plainer than merely likely."""
_LEAD = 1.5
"""By how much it must be plainer than the wording of any other outcome."""
_REPLACED = re.compile("super[sc]ed|replac|obsolet|subsum", re.I)
_LABELS: dict[Outcome, re.Pattern[str]] = {
    "duplicate": re.compile(r"(?:\w+[:/-] ?)?duplicate", re.I),
    "not-planned": re.compile(r"(?:\w+[:/-] ?)?won'?t[ -]?(?:fix|do)", re.I),
}


def of_closer(talk: Discussion, around: Surroundings, closer: Finding) -> Outcome | None:
    """The outcome of an issue that `closer` closed. A fix that was reverted since has fixed nothing."""
    change = around.other(closer.ref)
    if change and change.reverted_at is not None:
        return None
    said = [r for r in talk.closed_on(*ENDINGS) if closer.comment_id and r.comment_id == closer.comment_id]
    claims = {remark.said.claim for remark in said}
    if (change and change.disables_test) or "test-disabled" in claims:
        return "test-disabled"
    # "The feature was removed in #12, so this is obsolete."
    return "fixed" if "fixed" in claims or not claims else _in_words(talk, around)


def without_closer(talk: Discussion, around: Surroundings) -> Outcome | None:
    """The outcome of a thread that no change is known to have closed."""
    history = talk.history
    reason = history.ending.reason if history.ending else None
    if talk.timed_out:
        return "stale"
    said = _in_words(talk, around)
    if reason == "not_planned":
        return "not-planned" if said in (None, "fixed") else said
    labelled = [name for name, label in _LABELS.items() if any(map(label.fullmatch, history.tracker_labels))]
    return said or next(iter(labelled), None)


def _in_words(talk: Discussion, around: Surroundings) -> Outcome | None:
    """What the first comment to explain the close says, unless it says two things that are as plain."""
    standing = [remark for remark in talk.closed_on(*ENDINGS) if _counts(remark, talk, around)]
    for turn in talk.closing_words:
        said = [remark for remark in standing if remark.index == turn.index]
        odds = {r.said.claim: r.said.odds for r in sorted(said, key=lambda remark: remark.said.odds)}
        if odds.keys() & {"moved", "stale"}:
            odds.pop("not-planned", None)
        named = next((r for r in said if r.said.ref and r.said.claim in ("duplicate", "superseded")), None)
        if named and odds.keys() <= {"duplicate", "superseded", "moved"}:
            return (
                of_successor(named, talk, around)
                if named.said.odds >= _LEAST_ODDS.get(named.said.claim, 0)
                else None
            )
        if odds:
            best, *others = sorted(odds, key=odds.__getitem__, reverse=True)
            is_plain = odds[best] >= _LEAST_ODDS.get(best, 0) and all(
                odds[best] - odds[other] >= _LEAD for other in others
            )
            return cast(Outcome, best) if is_plain else None
    return "answered" if _thanked_and_closed(talk, around) else None


def of_successor(remark: Remark, talk: Discussion, around: Surroundings) -> Outcome:
    """An issue closed "in favour of" an earlier one repeats it. Anything else replaces it."""
    ref, other, history = remark.said.ref, around.other(remark.said.ref), talk.history
    kind = other.kind if other else remark.said.called or history.kind
    if remark.said.claim == "duplicate":
        return "duplicate" if kind == history.kind else "superseded"
    if ref and ref.repo:
        return "moved"
    is_earlier = kind == history.kind == "issue" and ref and (ref.number or 0) < history.number
    return "duplicate" if is_earlier and not _REPLACED.search(remark.said.quote) else "superseded"


def _thanked_and_closed(talk: Discussion, around: Surroundings) -> bool:
    """Whether the reporter closed it with thanks for a reply, and no change was ever spoken of."""
    history, last = talk.history, talk.closing_words[:1]
    by_reporter = (
        history.kind == "issue" and history.ending and same_person(history.ending.actor, history.author)
    )
    thanks = last and same_person(last[0].comment.author, history.author) and last[0].says("assent")
    helped = any(not same_person(turn.comment.author, history.author) for turn in talk.turns)
    changes = around.changes or any(r.said.ref and r.index >= 0 for r in talk.remarks)
    return bool(by_reporter and thanks and helped and not changes)


def _counts(remark: Remark, talk: Discussion, around: Surroundings) -> bool:
    history = talk.history
    by_closer = history.ending is not None and same_person(remark.author, history.ending.actor)
    if history.kind == "pull":
        # In a review, "fixed" and "cannot reproduce" are about a reviewer's point.
        return by_closer and remark.said.claim in ("not-planned", "superseded", "moved", "stale", "duplicate")
    # "Implemented in #12" has fixed nothing if #12 was never merged.
    named = [r for r in talk.remarks if r.said.quote == remark.said.quote and r.said.claim == "fix"]
    unmerged = [
        r
        for r in named
        if (other := around.other(r.said.ref)) and other.kind == "pull" and not fits(r, talk, around)
    ]
    return remark.said.claim != "fixed" or not unmerged
