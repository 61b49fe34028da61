"""Whether an open thread could be closed. Only the last word counts, and a question is none."""

import re
from collections.abc import Iterator

from app.lifecycle.discussion import Discussion, Turn, may_follow
from app.lifecycle.fixes import Fixes, quoted
from app.lifecycle.history import Comment
from app.lifecycle.people import is_bot
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other

_OF_THIS_THREAD = re.compile(
    r"(?:^|[,;:] |\b(?:this|it|issue|ticket|bug|one|request|PR|so) )"
    r"(?:(?:can|could|should|may|now|\w+ly) )+be (?:\w+ )?closed"
    r"|\b(?:can|could|should) (?:this|it)(?: \w+)? be closed"
    r"|\bclose(?: (?:this|it|now|the (?:issue|ticket|bug|PR|pull))\b|\W*$| @)",
    re.I,
)
_KEEP_OPEN = re.compile(r"\b(?:keep|leav|stay|remain)\w* (?:\w+ ){0,3}open\b", re.I)
_FAILURE = re.compile(r"\bfail", re.I)
_RESERVATION = re.compile(
    r"\b(?:if|otherwise|unless|once|when|after|or|either|but|maybe|might"
    r"|whether|said|says|for (?!the \w*(?:fix|help)|now))\b|^@\w+bot\b",
    re.I,
)
_OPEN_TASK = re.compile(r"^ *(?:[-*+]|\d+\.) \[ \]", re.M)
_TRACKING = re.compile(r"\b(?:tracking|tracker|umbrella|meta(?: ?issue|bug)?|epic|roadmap|schedule)\b", re.I)


def find(fixes: Fixes) -> Finding | None:
    """Why the thread could be closed. Its `ref` is the fix, where one is named."""
    talk, history = fixes.talk, fixes.talk.history
    if history.was_reopened and history.last_reopen is None:
        # After a reopen at an unknown time, what was said or merged may be what did not hold.
        return None
    is_list = _OPEN_TASK.search(history.body) or any(
        map(_TRACKING.search, [history.title, *history.tracker_labels])
    )
    is_whole = history.kind == "issue" and not is_list
    if is_whole and (merged := _by_merge(fixes)):
        return merged
    for turn in talk.last_words:
        objects = turn.says("dispute", "not-fix") or _KEEP_OPEN.search(turn.comment.body)
        if objects or not all(_could_hold(remark, fixes) for remark in turn.says("fix")):
            return None
    relapsed = max((index for index, _ in _relapses(talk)), default=None)
    heard = [turn for turn in talk.last_words if relapsed is None or turn.index >= relapsed]
    return next((found for turn in heard for found in _by_word(turn, fixes, is_whole)), None)


def _relapses(talk: Discussion) -> Iterator[tuple[int, Comment]]:
    """The comments in which a bot tells of a failure, each with its index on the timeline."""
    for index, entry in enumerate(talk.history.timeline):
        if entry.comment and is_bot(entry.actor) and _FAILURE.search(entry.comment.body):
            yield index, entry.comment


def _by_word(turn: Turn, fixes: Fixes, is_whole: bool) -> Iterator[Finding]:
    """Someone asks for the close, or says nothing but what fixed the issue."""
    unreserved = [remark for remark in turn.remarks if not _RESERVATION.search(remark.said.quote)]
    asked = [r for r in unreserved if r.said.claim == "can-close" and _OF_THIS_THREAD.search(r.said.quote)]
    for remark in turn.says("fix"):
        is_all = remark.said.is_plain and remark in unreserved and turn.only_agrees
        # "Can we close this? It seems to be fixed by #12" is a request with its reason.
        if asked or (is_all and is_whole and fixes.named(remark)):
            yield quoted(remark, "stated" if remark.said.firm else "inferred")
    for remark in asked:
        if not remark.said.is_question or any(each.said.firm for each in turn.says("fixed")):
            yield quoted(remark, "stated")


def _holds(fix: Other, talk: Discussion) -> bool:
    in_force = fix.reverted_at is None and fix.on_default_branch and not fix.disables_test
    return in_force and not fix.is_no_fix and not talk.denies(fix)


def _could_hold(remark: Remark, fixes: Fixes) -> bool:
    other = fixes.named(remark)
    return _holds(other, fixes.talk) if other else fixes.fits(remark)


def _by_merge(fixes: Fixes) -> Finding | None:
    """A fix was merged, no other is waiting, and no one has had anything to add."""
    talk = fixes.talk
    if any(
        change.state == "open" and role in ("closes", "addresses", "keyed")
        for change, role in fixes.around.changes
    ):
        return None
    if any(_KEEP_OPEN.search(turn.comment.body) for turn in talk.turns):
        return None
    said = [turn.comment for turn in talk.last_words if not turn.only_agrees]
    said += [comment for _, comment in _relapses(talk)]
    found = [
        (fix, Finding(fix.ref, "stated", f"its fix, {fix}, is merged"))
        for fix in fixes.merged("closes", "addresses")
    ]
    found += [
        (fix, Finding(fix.ref, "inferred", f"{fix} has its key in the title, and is merged"))
        for fix in fixes.merged("keyed")
        if not any(change.state == "open" and role == "tries" for change, role in fixes.around.changes)
    ]
    # A longer comment may well go on to say what the proposal leaves undone.
    brief = [turn for turn in talk.last_words if len({remark.said.quote for remark in turn.remarks}) == 1]
    for remark in (r for turn in brief for r in turn.says("proposal") if r.said.is_plain):
        if (fix := fixes.named(remark)) and fix.state == "merged" and talk.follows_reopen(fix):
            reason = f"its proposed fix, {fix}, is merged"
            found.append((fix, Finding(fix.ref, "inferred", reason, remark.comment_id)))
    for fix, finding in found:
        if _holds(fix, talk) and not is_bot(fix.author) and not any(may_follow(c.at, fix) for c in said):
            return finding
    return None
