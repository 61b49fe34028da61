"""What closed a thread. Each rule gives its findings, and the rules run from the surest to the least."""

from collections.abc import Iterator
from dataclasses import replace

from app import times
from app.events import Certainty, Ref
from app.lifecycle.copies import MAIL_DELAY, near
from app.lifecycle.discussion import Discussion
from app.lifecycle.history import Ending
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other, Surroundings

_AUTO_CLOSE_SECONDS = 90
"""GitHub closes an issue within this long of the merge that names it."""
_ANSWER_SECONDS = 7 * times.DAY_SECONDS
_SOON_SECONDS = 30 * times.DAY_SECONDS


def could_be_fix(remark: Remark, around: Surroundings) -> bool:
    """Whether what `remark` names is not known to be an issue or an unmerged pull request."""
    other = around.named.get(remark.said.ref) if remark.said.ref else None
    return not other.is_no_fix if other else remark.said.called != "issue"


def is_known_pull(remark: Remark, around: Surroundings) -> bool:
    """Whether `remark` names a pull request of this repository."""
    ref = remark.said.ref
    other = around.named.get(ref) if ref else None
    return bool(
        ref and ref.repo is None and (other.kind == "pull" if other else remark.said.called == "pull")
    )


def quoted(remark: Remark, certainty: Certainty) -> Finding:
    """A finding that rests on someone's words."""
    reason = f"{remark.author or 'someone'} wrote: {remark.said.quote}"
    return Finding(remark.said.ref, certainty, reason, remark.comment_id)


def merged_fixes(talk: Discussion, around: Surroundings, *roles: str) -> list[Other]:
    """The merged changes that name this thread in one of `roles`: the latest first, pull requests first."""
    fixes = [
        change
        for change, role in around.changes
        if role in roles
        and change.state == "merged"
        and change.on_default_branch
        and talk.follows_reopen(change)
    ]
    return sorted(fixes, key=lambda fix: (fix.ref.number is not None, fix.closed_at or ""), reverse=True)


def describe(change: Other) -> str:
    """`change` in a sentence."""
    ref = change.ref
    return f"{ref.repo or ''}#{ref.number}" if ref.number else f"commit {(ref.commit or '')[:7]}"


def find(talk: Discussion, around: Surroundings, duplicate: Remark | None) -> Finding | None:
    """What closed the thread, if anything says. `duplicate` is the standing claim that it is one."""
    ending = talk.history.ending
    if ending is None:
        return None
    if talk.history.state == "merged":
        return Finding(ending.via, ending.via_certainty, "the merge commit") if ending.via else None
    finding = next(_findings(talk, around, ending, duplicate), None)
    return _completed(finding, around) if finding else None


def _findings(
    talk: Discussion, around: Surroundings, ending: Ending, duplicate: Remark | None
) -> Iterator[Finding]:
    shown = ending.via if ending.reason != "duplicate" else None
    if shown and ending.via_certainty == "confirmed":
        yield Finding(shown, "confirmed", "GitHub's record of the close")
    if ending.reason in ("duplicate", "not_planned"):
        return
    keyed = [fix for fix in merged_fixes(talk, around, "closes") if _landed_before(fix, ending)]
    yield from (_by_keyword(fix) for fix in keyed if _closed_with(fix, ending))

    said = _candidates(talk, around, duplicate)
    yield from (
        quoted(r, "stated") for r in said if r.said.claim == "fix" and r.said.firm and not talk.is_stale(r)
    )
    if duplicate and not is_known_pull(duplicate, around):
        return
    if talk.history.kind == "issue":
        yield from _by_timing(talk, around, ending)
    # GitHub closes at the merge. An issue that stayed open for long was waiting for something else.
    lately = [fix for fix in keyed if _landed_soon_before(fix, ending) and not talk.denies(fix)]
    yield from (
        _by_keyword(fix) for fix in lately if not (talk.closed_by_bot and fix.closed_at and ending.at)
    )
    if shown and not (shown in around.named and around.named[shown].is_no_fix):
        yield Finding(shown, ending.via_certainty, "shown beside the closed badge")
    yield from (quoted(r, "inferred") for r in said if r.said.claim == "fix" and talk.is_last_word(r))
    if talk.history.kind == "issue":
        yield from _by_circumstance(talk, around, ending, said, duplicate)


def _candidates(talk: Discussion, around: Surroundings, duplicate: Remark | None) -> list[Remark]:
    """Undisputed remarks that name a possible fix: the latest first, and pull requests before commits."""
    said = [
        remark
        for remark in reversed(talk.standing("fix", "change", "pointer", "proposal"))
        if could_be_fix(remark, around) and not (duplicate and remark.index < duplicate.index)
    ]
    if talk.history.kind == "pull":
        # On a pull request, "fixed in abc1234" answers a reviewer; only a last comment is about the close.
        said = [remark for remark in said if talk.came_with_close(remark)]
    return sorted(said, key=lambda r: (-r.index, r.said.ref is None or r.said.ref.number is None))


def _by_keyword(fix: Other) -> Finding:
    return Finding(fix.ref, "stated", f"{describe(fix)} has a closing keyword for it, and is merged")


def _landed_before(fix: Other, ending: Ending) -> bool:
    return near(fix.closed_at, ending.at) or (fix.closed_at or "") < (ending.at or "")


def _closed_with(fix: Other, ending: Ending, seconds: float = MAIL_DELAY) -> bool:
    exact = all(at and not times.is_day(at) for at in (fix.closed_at, ending.at))
    return exact and near(fix.closed_at, ending.at, seconds)


def _by_timing(talk: Discussion, around: Surroundings, ending: Ending) -> Iterator[Finding]:
    """A change that is tied to the issue landed in the minute of the close, so a commit message closed it."""
    order = ["closes", "addresses", "mentions"]
    tied = sorted(
        ((order.index(role), c) for c, role in around.changes if role in order), key=lambda pair: pair[0]
    )
    named = [around.named[ref] for r in reversed(talk.remarks) if (ref := r.said.ref) and ref in around.named]
    for change in [*(change for _, change in tied), *named]:
        landed = change.state == "merged" or (change.may_have_landed and (change, "closes") in around.changes)
        if landed and _closed_with(change, ending, _AUTO_CLOSE_SECONDS):
            yield Finding(change.ref, "inferred", f"{describe(change)} landed in the minute of the close")


def _by_circumstance(
    talk: Discussion, around: Surroundings, ending: Ending, said: list[Remark], duplicate: Remark | None
) -> Iterator[Finding]:
    if duplicate and could_be_fix(duplicate, around) and _is_merged(duplicate.said.ref, around):
        yield quoted(duplicate, "inferred")
    if any(talk.is_last_word(remark) for remark in talk.standing("not-planned")):
        return
    for remark in said:
        here = remark.said.ref is not None and remark.said.ref.repo is None
        points_at_merge = remark.said.claim == "pointer" and _is_merged(remark.said.ref, around)
        if (remark.said.claim == "change" or points_at_merge) and here and talk.came_with_close(remark):
            yield quoted(remark, "inferred")
    for fix in merged_fixes(talk, around, "addresses"):
        if _landed_soon_before(fix, ending) and not talk.denies(fix):
            yield Finding(
                fix.ref, "inferred", f"{describe(fix)} addresses it, and was merged before the close"
            )
    awaited = ("proposal", "pointer", "fix") if talk.closed_by_bot else ("proposal",)
    for remark in said:
        if remark.said.ref and _is_merged(remark.said.ref, around):
            fix = around.named[remark.said.ref]
            if _landed_soon_before(fix, ending) and talk.follows_reopen(fix) and not talk.denies(fix):
                yield quoted(remark, "inferred")
        elif remark.said.claim in awaited and talk.was_awaited(remark):
            yield quoted(remark, "inferred")
    yield from _by_word_after_merge(talk, around, ending)


def _by_word_after_merge(talk: Discussion, around: Surroundings, ending: Ending) -> Iterator[Finding]:
    """One pull request that names the issue was merged, and then someone called the issue fixed or over."""
    fixes = [fix for fix in merged_fixes(talk, around, "mentions") if _landed_soon_before(fix, ending)]
    if len(fixes) != 1 or not (merged_at := fixes[0].closed_at) or talk.denies(fixes[0]):
        return
    for remark in talk.standing("fixed", "can-close"):
        if remark.at and remark.at >= merged_at and near(remark.at, merged_at, _ANSWER_SECONDS):
            reason = f"{describe(fixes[0])} names it, and after its merge {quoted(remark, 'inferred').reason}"
            yield Finding(fixes[0].ref, "inferred", reason, remark.comment_id)


def _is_merged(ref: Ref | None, around: Surroundings) -> bool:
    return ref is not None and ref in around.named and around.named[ref].state == "merged"


def _landed_soon_before(fix: Other, ending: Ending) -> bool:
    return _landed_before(fix, ending) and near(fix.closed_at, ending.at, _SOON_SECONDS)


def _completed(finding: Finding, around: Surroundings) -> Finding:
    """Give both the pull request and its commit where one leads to the other."""
    ref = finding.ref
    for other in [*around.named.values(), *(change for change, _ in around.changes)]:
        if ref and other.commit and other.ref.number and other.state == "merged":
            by_commit = ref.commit and (
                other.commit.startswith(ref.commit) or ref.commit.startswith(other.commit)
            )
            if other.ref == ref or by_commit:
                return replace(finding, ref=replace(other.ref, commit=other.commit))
    return finding
