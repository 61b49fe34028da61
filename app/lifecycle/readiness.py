"""Whether an open thread could be closed. Only the last word counts, and a question is none."""

import re
from collections.abc import Iterator

from app.lifecycle import closers
from app.lifecycle.discussion import Discussion, Turn
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other, Surroundings

_BRIEF_SENTENCES = 2
_RESERVATION = re.compile(r"\b(?:if|unless|once|when|after|or|either|but|maybe|might)\b|^@\w+bot\b", re.I)
_OPEN_TASK = re.compile(r"^ *(?:[-*+]|\d+\.) \[ \]", re.M)
_TRACKING = re.compile(r"\b(?:tracking|tracker|umbrella|meta(?: ?issue|bug)?|epic|roadmap)\b", re.I)


def find(talk: Discussion, around: Surroundings) -> Finding | None:
    """Why the thread could be closed. Its `ref` is the fix, where one is named."""
    history = talk.history
    if history.was_reopened and history.last_reopen is None:
        # After a reopen at an unknown time, what was said or merged may be what did not hold.
        return None
    is_list = _OPEN_TASK.search(history.body) or any(
        map(_TRACKING.search, [history.title, *history.tracker_labels])
    )
    is_whole = history.kind == "issue" and not is_list
    if is_whole and (merged := _by_merge(talk, around)):
        return merged
    for turn in talk.last_words:
        if turn.says("dispute", "not-fix") or not all(_could_hold(r, talk, around) for r in turn.says("fix")):
            return None
    return next((found for turn in talk.last_words for found in _by_word(turn, around, is_whole)), None)


def _by_word(turn: Turn, around: Surroundings, is_whole: bool) -> Iterator[Finding]:
    """Someone asks for the close, or says little but what fixed the issue."""
    asked = [remark for remark in turn.says("can-close") if not _RESERVATION.search(remark.said.quote)]
    is_brief = len({remark.said.quote for remark in turn.remarks}) <= _BRIEF_SENTENCES
    for remark in turn.says("fix"):
        is_here = around.other(remark.said.ref) or not (remark.said.ref and remark.said.ref.repo)
        # "Can we close this? It seems to be fixed by #12" is a request with its reason.
        if asked or (remark.said.is_plain and is_whole and is_brief and is_here):
            yield closers.quoted(remark, "stated" if remark.said.firm else "inferred")
    for remark in asked:
        if not remark.said.is_question or any(each.said.firm for each in turn.says("fixed")):
            yield closers.quoted(remark, "stated")


def _holds(fix: Other, talk: Discussion) -> bool:
    in_force = fix.reverted_at is None and fix.on_default_branch and not fix.disables_test
    return in_force and not fix.is_no_fix and not talk.denies(fix)


def _could_hold(remark: Remark, talk: Discussion, around: Surroundings) -> bool:
    other = around.other(remark.said.ref)
    return _holds(other, talk) if other else remark.said.called != "issue"


def _by_merge(talk: Discussion, around: Surroundings) -> Finding | None:
    """A fix was merged, no other is waiting, and no one has had anything to add."""
    if any(change.state == "open" and role in ("closes", "addresses") for change, role in around.changes):
        return None
    last = next((turn for turn in talk.last_words if not turn.only_agrees), None)
    found = [
        (fix, Finding(fix.ref, "stated", f"its fix, {fix}, is merged"))
        for fix in closers.merged_fixes(talk, around, "closes", "addresses")
    ]
    for remark in (r for turn in talk.last_words for r in turn.says("proposal") if r.said.firm):
        if (fix := around.other(remark.said.ref)) and fix.state == "merged" and talk.follows_reopen(fix):
            reason = f"its proposed fix, {fix}, is merged"
            found.append((fix, Finding(fix.ref, "inferred", reason, remark.comment_id)))
    for fix, finding in found:
        went_on = last is not None and not (last.comment.at and last.comment.at <= (fix.closed_at or ""))
        if _holds(fix, talk) and not went_on:
            return finding
    return None
