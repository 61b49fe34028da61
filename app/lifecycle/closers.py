"""What closed an issue. Each rule gives its findings, and the rules run from the surest to the least."""

import re
from collections.abc import Iterator
from dataclasses import replace

from app import times
from app.events import Certainty, Ref
from app.lifecycle.copies import MAIL_DELAY, near
from app.lifecycle.discussion import AFTERWORD_SECONDS, ENDINGS, Discussion
from app.lifecycle.history import Ending
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other, Surroundings

_AUTO_CLOSE_SECONDS = 90
"""GitHub closes an issue within this long of the merge that names it."""
_SOON_SECONDS = 30 * times.DAY_SECONDS
_NEARLY, _CLEARLY = -1.5, 1.2
"""The log-odds from which a reference in the closing words may be a change, and is one with no more said."""
_ONLY_A_TEST = re.compile(r"\btests?\b", re.I)
_TIES = ("closes", "addresses", "tries", "mentions")


def quoted(remark: Remark, certainty: Certainty) -> Finding:
    """A finding that rests on someone's words."""
    reason = f"{remark.author or 'someone'} wrote: {remark.said.quote}"
    return Finding(remark.said.ref, certainty, reason, remark.comment_id)


def by_keyword(fix: Other) -> Finding:
    return Finding(fix.ref, "stated", f"{fix} has a closing keyword for it, and is merged")


def merged_fixes(talk: Discussion, around: Surroundings, *roles: str) -> list[Other]:
    """The merged changes that name this thread in one of `roles`: the latest first, pull requests first."""
    fixes = [
        change
        for change, role in around.changes
        if role in roles and change.state == "merged"
        if change.on_default_branch and talk.follows_reopen(change)
    ]
    return sorted(fixes, key=lambda fix: (fix.ref.number is not None, fix.closed_at or ""), reverse=True)


def came_with_close(fix: Other, ending: Ending, seconds: float = MAIL_DELAY) -> bool:
    exact = all(at and not times.is_day(at) for at in (fix.closed_at, ending.at))
    return exact and near(fix.closed_at, ending.at, seconds)


def fits(remark: Remark, talk: Discussion, around: Surroundings) -> bool:
    """Whether what `remark` names may be a change that had landed by the close, and stood."""
    if other := around.other(remark.said.ref):
        return not other.is_no_fix and _stood(other, talk)
    return not any(each.said.called == "issue" for each in talk.remarks if each.said.ref == remark.said.ref)


def find(talk: Discussion, around: Surroundings) -> Finding | None:
    """What closed the issue, if anything says."""
    ending = talk.history.ending
    finding = next(_findings(talk, around, ending), None) if ending else None
    return with_both_names(finding, around) if finding else None


def with_both_names(finding: Finding, around: Surroundings) -> Finding:
    """Give both the pull request and its commit where one leads to the other."""
    ref, other = finding.ref, around.other(finding.ref)
    if ref and not (ref.number and ref.commit) and other and other.ref.number and other.state == "merged":
        return replace(finding, ref=replace(other.ref, commit=other.commit))
    return finding


def _findings(talk: Discussion, around: Surroundings, ending: Ending) -> Iterator[Finding]:
    shown = ending.via if ending.reason != "duplicate" else None
    with_close = [fix for fix in merged_fixes(talk, around, "closes") if came_with_close(fix, ending)]
    if shown and ending.via_certainty == "confirmed":
        yield _on_record(shown, with_close, around)
    if ending.reason in ("duplicate", "not_planned") or talk.timed_out:
        return
    yield from map(by_keyword, with_close)
    said = _in_closing_words(talk, around)
    yield from (
        quoted(remark, "stated") for remark in said if remark.said.claim == "fix" and remark.said.is_plain
    )
    if not any(_names_an_issue(remark, around) for remark in talk.closed_on("duplicate")):
        yield from _by_timing(talk, around, ending)
    if shown and not ((other := around.other(shown)) and other.is_no_fix):
        yield Finding(shown, ending.via_certainty, "shown beside the closed badge")
    if talk.closed_by_bot:
        yield from _by_awaited_merge(talk, around)
    elif not _has_other_reason(talk, around):
        yield from _by_circumstance(talk, around, said)
        yield from _by_earlier_fix(talk, around)
    else:
        yield from (quoted(r, "inferred") for r in said if _is_closing_change(r, talk, around))


def _on_record(shown: Ref, with_close: list[Other], around: Surroundings) -> Finding:
    """GitHub may name a commit from inside the pull request that was merged just then."""
    pulls = [fix for fix in with_close if fix.ref.number and fix.ref.repo == shown.repo]
    if shown.number is None and len(pulls) == 1 and not ((own := around.other(shown)) and own.ref.number):
        reason = f"GitHub's record of the close names a commit, which came with the merge of {pulls[0]}"
        return Finding(replace(pulls[0].ref, commit=shown.commit), "stated", reason)
    return Finding(shown, "confirmed", "GitHub's record of the close")


def _in_closing_words(talk: Discussion, around: Surroundings) -> list[Remark]:
    """The changes that the closing words name, down to a comment that gives another reason."""
    found: list[Remark] = []
    every = talk.closed_on("fix", "change", "pointer", "proposal", "mention")
    standing = [remark for remark in every if remark.said.claim != "mention" or remark.said.odds > _NEARLY]
    for turn in talk.closing_words:
        named = [remark for remark in standing if remark.index == turn.index and fits(remark, talk, around)]
        found += sorted(
            named, key=lambda r: (not around.other(r.said.ref), not (r.said.ref and r.said.ref.number))
        )
        if not turn.only_agrees and turn.says(*ENDINGS - {"fixed"}):
            break
    return found


def _names_an_issue(remark: Remark, around: Surroundings) -> bool:
    other = around.other(remark.said.ref)
    return other.kind == "issue" if other else bool(remark.said.ref and remark.said.called != "pull")


def _has_other_reason(talk: Discussion, around: Surroundings) -> bool:
    """Whether the first comment to explain the close says something other than that it is fixed."""
    for turn in talk.closing_words:
        if turn.says("fixed", "fix", "test-disabled"):
            return False
        threads = turn.says("duplicate", "superseded")
        if turn.says("not-planned", "answered", "moved", "stale") or any(
            _names_an_issue(r, around) for r in threads
        ):
            return True
    return False


def _stood(fix: Other, talk: Discussion) -> bool:
    """Whether `fix` had landed by the close, and had not been reverted."""
    ending = talk.history.ending
    closed_at = ending.at if ending else None
    is_late = (
        closed_at
        and (fix.closed_at or "") > closed_at
        and not near(fix.closed_at, closed_at, AFTERWORD_SECONDS)
    )
    return not is_late and (fix.reverted_at is None or fix.reverted_at > (closed_at or "~"))


def _is_news(fix: Other, talk: Discussion) -> bool:
    """Whether `fix` was merged while the issue was open. What was merged before may be its cause."""
    is_later = fix.state == "merged" and (fix.closed_at or "") > (talk.history.opened_at or "~")
    return is_later and _stood(fix, talk) and talk.follows_reopen(fix) and not talk.denies(fix)


def _was_followed(fix: Other, talk: Discussion, replies: int) -> bool:
    """Whether the close soon followed the merge of `fix`, with at most so many `replies` of substance."""
    wait = talk.wait(fix.closed_at)
    since = [t for t in talk.turns if t.index < talk.close and (t.comment.at or "") > (fix.closed_at or "~")]
    return (wait is None or wait <= _SOON_SECONDS) and sum(not turn.only_agrees for turn in since) <= replies


def _is_closing_change(remark: Remark, talk: Discussion, around: Surroundings) -> bool:
    """Whether the issue was closed on a change newer than itself: "removed in #12, so closing"."""
    ref, other = remark.said.ref, around.other(remark.said.ref)
    is_newer = (
        _is_news(other, talk) if other else ref and not ref.repo and (ref.number or 0) > talk.history.number
    )
    ends_it = any(each.index == remark.index for each in talk.closed_on("fixed", "can-close"))
    is_last = any(turn.index <= remark.index for turn in talk.last_words)
    is_told = ends_it or (remark.said.odds >= _CLEARLY and talk.is_with_close(remark))
    is_change = remark.said.claim in ("change", "mention") and not _ONLY_A_TEST.search(remark.said.quote)
    return is_change and bool(is_newer) and is_last and is_told


def _by_timing(talk: Discussion, around: Surroundings, ending: Ending) -> Iterator[Finding]:
    """A change that is tied to the issue landed in the minute of the close, so a commit message closed it."""
    tied = [change for tie in _TIES for change, role in around.changes if role == tie]
    named = [other for remark in reversed(talk.remarks) if (other := around.other(remark.said.ref))]
    for change in [*tied, *named]:
        by_hand = change.may_have_landed and (change, "closes") in around.changes
        if (change.state == "merged" or by_hand) and came_with_close(change, ending, _AUTO_CLOSE_SECONDS):
            yield Finding(change.ref, "inferred", f"{change} landed in the minute of the close")


def _by_awaited_merge(talk: Discussion, around: Surroundings) -> Iterator[Finding]:
    """A bot that closes without a word has merged something: the proposal that the thread was waiting on."""
    waiting = [
        r
        for turn in talk.last_words
        for r in turn.says("proposal", "pointer")
        if not around.other(r.said.ref)
    ]
    for remark in waiting if not talk.by_closing_bot else ():
        is_newer = (
            remark.said.ref
            and not remark.said.ref.repo
            and (remark.said.ref.number or 0) > talk.history.number
        )
        if is_newer and fits(remark, talk, around) and 0 < (talk.wait(remark.at) or 0) <= _SOON_SECONDS:
            yield quoted(remark, "inferred")


def _by_circumstance(talk: Discussion, around: Surroundings, said: list[Remark]) -> Iterator[Finding]:
    """No one names the closer outright, but the issue was closed on a guess, a change or a revert."""
    called_fixed = {remark.index for remark in talk.closed_on("fixed", "can-close")}
    for remark in sorted(said, key=lambda remark: remark.said.claim != "fix"):
        other, claim = around.other(remark.said.ref), remark.said.claim
        if other is None and remark.said.ref and remark.said.ref.repo:
            continue
        if claim == "fix":
            holds = talk.was_agreed(remark)
        elif other:
            holds = _is_news(other, talk) and (bool(called_fixed) or _was_followed(other, talk, replies=0))
        else:
            holds = _is_closing_change(remark, talk, around)
        if holds:
            yield quoted(remark, "inferred")
    for remark in talk.closed_on("cause") if called_fixed else ():
        cause = around.other(remark.said.ref)
        if cause and cause.reverted_by and (talk.wait(cause.reverted_at) or 0) >= -AFTERWORD_SECONDS:
            yield replace(quoted(remark, "inferred"), ref=Ref(cause.reverted_by, repo=cause.ref.repo))


def _by_earlier_fix(talk: Discussion, around: Surroundings) -> Iterator[Finding]:
    """What was put forward as the fix was merged. Then the issue was soon closed, or called fixed."""
    called_fixed = next(iter(talk.closed_on("fixed")), None)
    for fix in merged_fixes(talk, around, "closes", "addresses", "tries"):
        if (
            _stood(fix, talk)
            and not talk.denies(fix)
            and (called_fixed or _was_followed(fix, talk, replies=1))
        ):
            reason = f"{fix} says that it fixes it, and was merged before the close"
            yield (
                by_keyword(fix) if (fix, "closes") in around.changes else Finding(fix.ref, "inferred", reason)
            )
    for remark in talk.standing("fix", "proposal", "duplicate", "superseded"):
        other = around.other(remark.said.ref)
        if other and _is_news(other, talk):
            holds = bool(called_fixed) or _was_followed(other, talk, replies=0)
        else:
            is_here = remark.said.ref and not remark.said.ref.repo and remark.index < talk.close
            holds = bool(remark.said.claim == "fix" and is_here and called_fixed) and fits(
                remark, talk, around
            )
        if holds and (remark.said.claim != "fix" or talk.was_agreed(remark)):
            yield quoted(remark, "inferred")
    fixes = [fix for fix in merged_fixes(talk, around, "mentions") if _is_news(fix, talk)]
    if (
        len(fixes) == 1
        and called_fixed
        and called_fixed.said.odds >= _CLEARLY
        and _was_followed(fixes[0], talk, replies=0)
    ):
        reason = f"{fixes[0]} names it, and after its merge {quoted(called_fixed, 'inferred').reason}"
        yield Finding(fixes[0].ref, "inferred", reason, called_fixed.comment_id)
