"""What closed an issue. Each rule gives its findings, and the rules run from the surest to the least."""

import re
from collections.abc import Iterator
from dataclasses import replace

from app.events import Ref
from app.lifecycle.discussion import AFTERWORD_SECONDS, ENDINGS
from app.lifecycle.fixes import SOON_SECONDS, Fixes, by_keyword, quoted
from app.lifecycle.history import Ending
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other

_AUTO_CLOSE_SECONDS = 90
"""GitHub closes an issue within this long of the merge that names it."""
_NEARLY = -1.5
"""In the closing words, a mention is weighed as a change from these log-odds."""
_CALLED_FIXED = 2.0
"""The log-odds from which "it is fixed" is plain enough to vouch for a change that it does not name."""
_OF_A_TEST = re.compile(r"\btests?\b", re.I)
_TIES = ("closes", "addresses", "tries", "mentions")


def find(fixes: Fixes) -> Finding | None:
    """What closed the issue, if anything says."""
    ending = fixes.talk.history.ending
    finding = next(_findings(fixes, ending), None) if ending else None
    return fixes.with_both_names(finding) if finding else None


def _findings(fixes: Fixes, ending: Ending) -> Iterator[Finding]:
    talk, shown = fixes.talk, ending.via if ending.reason != "duplicate" else None
    with_close = [fix for fix in fixes.merged("closes") if fixes.came_with_close(fix)]
    if shown and ending.via_certainty == "confirmed":
        yield _on_record(fixes, shown, with_close)
    if ending.reason in ("duplicate", "not_planned"):
        return
    yield from map(by_keyword, with_close)
    if talk.timed_out:
        return
    said = _in_closing_words(fixes)
    yield from (quoted(r, "stated") for r in said if r.said.claim == "fix" and r.said.is_plain)
    has_other_reason = _has_other_reason(fixes)
    if not has_other_reason:
        yield from _by_timing(fixes)
    if shown and not ((other := fixes.around.other(shown)) and other.is_no_fix):
        yield Finding(shown, ending.via_certainty, "shown beside the closed badge")
    if talk.closed_by_bot:
        yield from _by_awaited_merge(fixes)
    elif has_other_reason:
        yield from (quoted(remark, "inferred") for remark in said if _is_closing_change(fixes, remark))
    else:
        yield from _by_circumstance(fixes, said)
        yield from _by_earlier_fix(fixes)


def _on_record(fixes: Fixes, shown: Ref, with_close: list[Other]) -> Finding:
    """GitHub may name a commit from inside the pull request that was merged just then."""
    pulls, own = (
        [fix for fix in with_close if fix.ref.number and fix.ref.repo == shown.repo],
        fixes.around.other(shown),
    )
    if shown.number is None and len(pulls) == 1 and not (own and own.ref.number):
        reason = f"GitHub's record of the close names a commit, which came with the merge of {pulls[0]}"
        return Finding(replace(pulls[0].ref, commit=shown.commit), "stated", reason)
    return Finding(shown, "confirmed", "GitHub's record of the close")


def _in_closing_words(fixes: Fixes) -> list[Remark]:
    """The changes that the closing words name, down to a comment that gives another reason."""
    every = fixes.talk.closed_on("fix", "change", "pointer", "proposal", "mention")
    standing = [r for r in every if (r.said.claim != "mention" or r.said.odds > _NEARLY) and fixes.fits(r)]
    # Within a comment: what is stored, then other pull requests, then commits.
    standing.sort(key=lambda r: (not fixes.named(r), not (r.said.ref and r.said.ref.number)))
    found: list[Remark] = []
    for turn in fixes.talk.closing_words:
        found += [remark for remark in standing if remark.index == turn.index]
        if not turn.only_agrees and turn.says(*ENDINGS - {"fixed"}):
            break
    return found


def _names_another_issue(fixes: Fixes, remark: Remark) -> bool:
    other = fixes.named(remark)
    return other.kind == "issue" if other else bool(remark.said.ref and remark.said.called != "pull")


def _has_other_reason(fixes: Fixes) -> bool:
    """Whether the first comment to explain the close says something other than that it is fixed."""
    for turn in fixes.talk.closing_words:
        if any(remark.said.is_likely for remark in turn.says("fixed", "fix", "test-disabled")):
            return False
        elsewhere = any(_names_another_issue(fixes, r) for r in turn.says("duplicate", "superseded"))
        if elsewhere or turn.says("not-planned", "answered", "moved", "stale"):
            return True
    return False


def _is_closing_change(fixes: Fixes, remark: Remark) -> bool:
    """Whether the issue was closed on a change newer than itself: "removed in #12, so closing"."""
    talk, said = fixes.talk, remark.said
    ends_it = any(each.index == remark.index for each in talk.closed_on("fixed", "can-close"))
    is_last = any(turn.index <= remark.index for turn in talk.last_words)
    is_clear = said.is_likely or (said.claim == "change" and fixes.named(remark) is not None)
    is_told = ends_it or (is_clear and talk.is_with_close(remark))
    # The change that added a regression test has fixed nothing.
    is_change = said.claim in ("change", "mention") and said.firm and not _OF_A_TEST.search(said.quote)
    return is_change and is_last and is_told and fixes.names_news(remark)


def _by_timing(fixes: Fixes) -> Iterator[Finding]:
    """A change that is tied to the issue landed in the minute of the close, so a commit message closed it."""
    changes = fixes.around.changes
    tied = [change for tie in _TIES for change, role in changes if role == tie]
    for change in [
        *tied,
        *(other for other in fixes.around.named.values() if (other, "denies") not in changes),
    ]:
        by_hand = (change.may_have_landed or change.closed_by_bot) and (change, "closes") in changes
        if (
            (change.state == "merged" or by_hand)
            and not fixes.talk.denies(change)
            and fixes.came_with_close(change, _AUTO_CLOSE_SECONDS)
        ):
            yield Finding(change.ref, "inferred", f"{change} landed in the minute of the close")


def _by_awaited_merge(fixes: Fixes) -> Iterator[Finding]:
    """A bot that closes without a word has merged something: the proposal that the thread was waiting on."""
    talk = fixes.talk
    for turn in talk.last_words if not talk.of_bots else ():
        for remark in turn.says("proposal", "pointer"):
            is_recent = 0 < (talk.wait(remark.at) or 0) <= SOON_SECONDS
            if is_recent and not fixes.named(remark) and fixes.names_news(remark):
                yield quoted(remark, "inferred")


def _by_circumstance(fixes: Fixes, said: list[Remark]) -> Iterator[Finding]:
    """No one names the closer outright, but the issue was closed on a guess, a change or a revert."""
    talk = fixes.talk
    is_over = any(remark.said.is_likely for remark in talk.closed_on("fixed", "can-close"))
    for remark in sorted(said, key=lambda remark: remark.said.claim != "fix"):
        other, ref = fixes.named(remark), remark.said.ref
        if remark.said.claim == "fix":
            holds = talk.was_agreed(remark) and bool(other or (ref and not ref.repo))
        elif other and fixes.is_news(other):
            is_last = remark.said.claim == "change" and talk.was_agreed(remark)
            holds = is_over or is_last or fixes.was_followed(other)
        else:
            holds = _is_closing_change(fixes, remark)
        if holds:
            yield quoted(remark, "inferred")
    for remark in talk.closed_on("cause") if is_over else ():
        cause = fixes.named(remark)
        if cause and cause.reverted_by and (talk.wait(cause.reverted_at) or 0) >= -AFTERWORD_SECONDS:
            yield replace(quoted(remark, "inferred"), ref=Ref(cause.reverted_by, repo=cause.ref.repo))


def _by_earlier_fix(fixes: Fixes) -> Iterator[Finding]:
    """What was put forward as the fix was merged. Then the issue was soon closed, or called fixed."""
    talk = fixes.talk
    called_fixed = next(
        (remark for remark in talk.closed_on("fixed") if remark.said.odds >= _CALLED_FIXED), None
    )
    for fix in fixes.merged("closes", "addresses", "tries"):
        if fixes.stood(fix) and not talk.denies(fix) and (called_fixed or fixes.was_followed(fix, replies=1)):
            loosely = Finding(fix.ref, "inferred", f"{fix} says that it fixes it, and is merged")
            yield by_keyword(fix) if (fix, "closes") in fixes.around.changes else loosely
    for remark in talk.standing("fix", "proposal", "duplicate", "superseded"):
        other, is_fix = fixes.named(remark), remark.said.claim == "fix"
        if other and fixes.is_news(other):
            holds = bool(called_fixed) or fixes.was_followed(other)
        else:
            is_here = remark.said.ref and not remark.said.ref.repo and remark.index < talk.close
            holds = bool(is_fix and is_here and called_fixed) and fixes.fits(remark)
        if holds and (not is_fix or talk.was_agreed(remark)):
            yield quoted(remark, "inferred")
    naming = [fix for fix in fixes.merged("mentions") if fixes.is_news(fix)]
    if len(naming) == 1 and called_fixed and fixes.was_followed(naming[0]):
        reason = f"{naming[0]} names it, and after its merge {quoted(called_fixed, 'inferred').reason}"
        yield Finding(naming[0].ref, "inferred", reason, called_fixed.comment_id)
