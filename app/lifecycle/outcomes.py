"""How a closed thread came out: by its closer, GitHub's reason, the closing words, or a label."""

import re
from typing import Literal, TypeAlias, cast, get_args

from app.lifecycle.discussion import ENDINGS
from app.lifecycle.fixes import Fixes
from app.lifecycle.people import same_person
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding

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

_LEAST_ODDS = {"fixed": 2.0, "answered": 1.5, "stale": 0.0, "not-reproducible": 0.0}
"""The log-odds from which a wording is taken for an outcome, where they are not 1."""
_LEAD = 1.5
"""The log-odds by which the wording of one outcome must be plainer than that of any other."""
_OF_A_PULL = ("not-planned", "superseded", "moved", "stale", "duplicate")
"""In a review, "fixed" and "cannot reproduce" are about a reviewer's point."""
_IN_FAVOUR = re.compile("favou?r", re.I)
_LABELS: dict[Outcome, re.Pattern[str]] = {
    "duplicate": re.compile(r"(?:\w+[:/-] ?)?duplicate", re.I),
    "not-planned": re.compile(r"(?:\w+[:/-] ?)?won'?t[ -]?(?:fix|do)", re.I),
}


def of_closer(fixes: Fixes, closer: Finding) -> Outcome | None:
    """The outcome of an issue that `closer` closed. A fix that was reverted since has fixed nothing."""
    change = fixes.around.other(closer.ref)
    if change and change.reverted_at is not None:
        return None
    said = fixes.talk.closed_on(*ENDINGS) if closer.comment_id else []
    claims = {remark.said.claim for remark in said if remark.comment_id == closer.comment_id}
    if (change and change.disables_test) or "test-disabled" in claims:
        return "test-disabled"
    # "The feature was removed in #12, so this is obsolete."
    return "fixed" if "fixed" in claims or not claims else _in_words(fixes)


def without_closer(fixes: Fixes) -> Outcome | None:
    """The outcome of a thread that no change is known to have closed."""
    history = fixes.talk.history
    if fixes.talk.timed_out:
        return "stale"
    said = _in_words(fixes)
    if history.ending and history.ending.reason == "not_planned":
        return "not-planned" if said in (None, "fixed") else said
    labelled = (name for name, label in _LABELS.items() if any(map(label.fullmatch, history.tracker_labels)))
    return said or next(labelled, None)


def of_successor(fixes: Fixes, remark: Remark) -> Outcome | None:
    """An issue closed "in favour of" an earlier one repeats it. Anything else replaces it."""
    ref, other, history = remark.said.ref, fixes.named(remark), fixes.talk.history
    kind = other.kind if other else remark.said.called or history.kind
    if remark.said.claim == "duplicate":
        return "duplicate" if kind == history.kind else None
    if ref and ref.repo:
        return "moved"
    is_earlier = kind == history.kind == "issue" and ref and (ref.number or 0) < history.number
    return "duplicate" if is_earlier and _IN_FAVOUR.search(remark.said.quote) else "superseded"


def _in_words(fixes: Fixes) -> Outcome | None:
    """What the first comment to explain the close says, unless it says two things that are as plain."""
    standing = [remark for remark in fixes.talk.closed_on(*ENDINGS) if _counts(fixes, remark)]
    for turn in fixes.talk.closing_words:
        said = sorted((r for r in standing if r.index == turn.index), key=lambda remark: -remark.said.odds)
        claims = {remark.said.claim for remark in said}
        if claims & {"moved", "stale"}:
            said = [remark for remark in said if remark.said.claim != "not-planned"]
        named = next((r for r in said if r.said.ref and r.said.claim in ("duplicate", "superseded")), None)
        if named and claims <= {"duplicate", "superseded", "moved"}:
            return of_successor(fixes, named) if _is_plain(named) else None
        if said:
            best = said[0].said
            leads = all(best.odds - r.said.odds >= _LEAD for r in said if r.said.claim != best.claim)
            return cast(Outcome, best.claim) if leads and _is_plain(said[0]) else None
    return "answered" if _thanked_and_closed(fixes) else None


def _is_plain(remark: Remark) -> bool:
    return remark.said.odds >= _LEAST_ODDS.get(remark.said.claim, 1.0)


def _counts(fixes: Fixes, remark: Remark) -> bool:
    if fixes.talk.history.kind == "pull":
        return remark.said.claim in _OF_A_PULL and fixes.talk.is_by_closer(remark)
    # "Implemented in #12" has fixed nothing if #12 was never merged.
    named = [r for r in fixes.talk.closed_on("fix") if r.said.quote == remark.said.quote]
    return remark.said.claim != "fixed" or all(fixes.fits(r) or fixes.names_an_issue(r) for r in named)


def _thanked_and_closed(fixes: Fixes) -> bool:
    """Whether the reporter closed it with thanks for a reply, and no change was ever spoken of."""
    talk, history = fixes.talk, fixes.talk.history
    thanks = [
        remark
        for turn in talk.closing_words[:1]
        for remark in turn.says("assent")
        if "anyway" not in remark.said.quote
    ]
    by_reporter = any(talk.is_by_closer(r) and same_person(r.author, history.author) for r in thanks)
    helped = any(not same_person(turn.comment.author, history.author) for turn in talk.turns)
    changes = fixes.around.changes or any(remark.said.ref and remark.index >= 0 for remark in talk.remarks)
    return history.kind == "issue" and by_reporter and helped and not changes
