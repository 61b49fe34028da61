"""How a pull request ended. Many projects apply one by hand or by a bot, and GitHub then calls it closed."""

import re

from app.lifecycle.discussion import Discussion
from app.lifecycle.fixes import Fixes, by_keyword, quoted
from app.lifecycle.surroundings import Finding

_LANDED_LABEL = re.compile(r"(?:status[:/] ?)?(?:merged|landed|integrated)", re.I)
_LANDED_WORDS = re.compile(r"wrote: .*\b(?:land|merg|committed|push|appli|integrat|pick)", re.I)
_LANDED_TITLE = "[Merged by "


def find(fixes: Fixes) -> Finding | None:
    """The commit that the pull request landed as, or the change that was merged in its place."""
    talk, ending = fixes.talk, fixes.talk.history.ending
    if ending is None:
        return None
    if talk.history.state == "merged":
        return Finding(ending.via, ending.via_certainty, "the merge commit") if ending.via else None
    if ending.via and ending.via_certainty == "confirmed":
        return Finding(ending.via, "confirmed", "GitHub's record of the close")
    for fix in fixes.merged("closes"):
        if fixes.came_with_close(fix):
            return by_keyword(fix)
    # Elsewhere in a review, "fixed in abc1234" answers a reviewer.
    for remark in [*talk.of_bots[::-1], *talk.closed_on("fix")]:
        is_plain = remark.said.claim == "fix" and remark.said.is_plain
        if is_plain and talk.is_with_close(remark) and fixes.fits(remark):
            return fixes.with_both_names(quoted(remark, "stated"))
    return None


def has_landed(talk: Discussion, closer: Finding | None) -> bool:
    """Whether the pull request's own changes are shown to be in."""
    history = talk.history
    if history.state != "closed":
        return history.state == "merged"
    if closer and closer.ref and closer.ref.number is None:
        # "Already fixed in abc1234" names someone else's commit.
        return " wrote: " not in closer.reason or _LANDED_WORDS.search(closer.reason) is not None
    return history.title.startswith(_LANDED_TITLE) or any(
        map(_LANDED_LABEL.fullmatch, history.tracker_labels)
    )
