"""How a Jira ticket ended. Its resolution says how, and never by what: a merge closes no ticket."""

import re
from collections.abc import Iterator

from app import times
from app.events import Ref
from app.evidence import branches, prose, tickets
from app.lifecycle.discussion import Discussion, Turn
from app.lifecycle.fixes import SOON_SECONDS, Fixes, quoted
from app.lifecycle.history import Ticket
from app.lifecycle.outcomes import Outcome
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other

_RESOLUTIONS: dict[Outcome, str] = {
    "fixed": "fixed|done|implemented|resolved|delivered|completed?",
    "duplicate": "duplicated?",
    "not-reproducible": "(?:cannot|can't|unable to) reproduce|works for me",
    "not-planned": "won't (?:fix|do)|invalid|not an? (?:bug|problem|issue)|later|abandoned|declined|rejected"
    "|works as (?:designed|intended)|out of scope|obsolete",
    "answered": "information provided|answered|workaround",
    "moved": "moved|migrated",
    "superseded": "super[sc]eded",
    "stale": "auto[ -]closed|timed out",
}
_BY_SCRIPT = re.compile(r"^Issue resolved by pull request (\d{1,9})\b", re.M)
_CHANGE_OR_PERSON = re.compile(
    r"https?://[^\s\]|]+/(?:commits?|pull)/[^\s\]|]*|https?://\S+;h=\S*|\b[0-9a-f]{7,40}\b|@\S+|\[~[^\]]*\]"
)
_RELAPSE = re.compile(r"(?i)\b(?:revert|still (?:unstable|flak|fail)|(?:fail|happen|occurr?)\w* again)")
_LANDED = re.compile(r"(?i)\b(?:merged?|fix(?:ed)?|resolved|committed|pushed|landed)\b")
# All that a note such as "master (1.18) via 3b5c1f7" has. Another word may name a different repository.
_OF_A_NOTE = re.compile(
    "merged?|fix(?:ed)?|resolved|committed|pushed|landed|master|main|trunk|release|branch(?:es)?|via|in"
    "|into|to|as|with|by|on|at|and|for|the|this|it|is|was|has|been|already|issue|pr|commits?|i|ve|just"
    "|cherry|picked|backported|x|v|thanks"
)


def resolved_as(ticket: Ticket) -> Outcome | None:
    """The outcome that its resolution means. None for one that could mean several, such as Incomplete."""
    resolution = (ticket.resolution or "").lower().replace("’", "'")
    return next((name for name, words in _RESOLUTIONS.items() if re.fullmatch(words, resolution)), None)


def original(fixes: Fixes, ticket: Ticket, own: Ref) -> Finding | None:
    """The ticket that this one repeats. One that was fixed is its own original, whatever it is linked to."""
    outcome = resolved_as(ticket) if fixes.talk.history.ending else None
    linked = [link for link in ticket.links if link.type.lower().startswith("duplicate")]
    if outcome != "fixed" and (outward := [Ref.of_key(link.key) for link in linked if link.outward]):
        return Finding(
            min(outward, key=lambda ref: ref.number or 0), "stated", "linked on Jira as its duplicate"
        )
    if outcome != "duplicate":
        return None
    # The link is often made the wrong way round, and mail shows none.
    if len(linked) == 1:
        return Finding(
            Ref.of_key(linked[0].key), "inferred", "resolved as Duplicate, and linked to it on Jira"
        )
    for turn in fixes.talk.closing_words[:1]:
        named = {Ref.of_key(key[0]) for key in tickets.keys(prose.split(turn.comment.body).prose)} - {own}
        if len(named) == 1:
            reason = f"resolved as Duplicate, and {turn.comment.author or 'someone'} named it then"
            return Finding(named.pop(), "inferred", reason, turn.comment.id)
    return None


def closer(fixes: Fixes, ticket: Ticket) -> Finding | None:
    """The change that the ticket was resolved for: a pull request if one is known, and else a commit."""
    found = [fixes.with_both_names(finding) for finding in _closers(fixes, ticket)]
    best = next((each for each in found if each.ref and each.ref.number), found[0] if found else None)
    return best or _only_link(fixes, ticket)


def _closers(fixes: Fixes, ticket: Ticket) -> Iterator[Finding]:
    talk = fixes.talk
    yield from _by_script(fixes)
    if resolved_as(ticket) == "fixed":
        standing = (turn for turn in reversed(talk.turns) if not _is_outdated(talk, turn))
        notes = [r for turn in standing for r in turn.remarks if _is_note(r) and fixes.fits(r)]
        notes.sort(key=lambda remark: not branches.names_mainline(remark.said.quote))
        # A link's words may be the bare hash, and its address have the repository.
        same = [r for r in notes if r.said.quote == notes[0].said.quote and r.said.ref and r.said.ref.repo]
        yield from (quoted(remark, "stated") for remark in (same or notes)[:1])
    for remark in talk.closed_on("fix"):
        if remark.said.is_plain and remark.said.ref and remark.said.ref.number and fixes.fits(remark):
            yield quoted(remark, "stated")
    if resolved_as(ticket) == "fixed" or not ticket.resolution:
        yield from _merged(fixes)


def _by_script(fixes: Fixes) -> Iterator[Finding]:
    """The nearest to the close first. The script resolves a ticket as it comments, unlike a backport."""
    talk = fixes.talk
    for turn in sorted(talk.turns, key=lambda turn: (abs(talk.wait(turn.comment.at) or 0), -turn.index)):
        said = _BY_SCRIPT.search(prose.split(turn.comment.body).prose)
        if said is None or _did_not_hold(talk, turn):
            continue
        named = (r.said.ref for r in turn.remarks if r.said.ref and r.said.ref.number == int(said[1]))
        ref = next((ref for ref in named if ref.repo), Ref(int(said[1])))
        # Only a revert counts against it: a merge script leaves its pull request closed, and not merged.
        pull = fixes.around.other(ref)
        if not (pull and (pull.reverted_at or "~") < (talk.closed_at or "")):
            reason = f"{turn.comment.author or 'someone'} wrote: {said[0]}"
            yield Finding(ref, "stated", reason, turn.comment.id)


def _since(talk: Discussion, turn: Turn) -> list[Turn]:
    return [later for later in talk.turns if turn.index < later.index < talk.close]


def _did_not_hold(talk: Discussion, turn: Turn) -> bool:
    """Few exports tell of a reopening. The comments between `turn` and the last close do."""
    return any(
        later.says("dispute", "not-fix") or _RELAPSE.search(prose.split(later.comment.body).prose)
        for later in _since(talk, turn)
    )


def _is_outdated(talk: Discussion, turn: Turn) -> bool:
    """Whether a note in `turn` would be of an attempt, after which the work went on."""
    if not any(map(_is_note, turn.remarks)):
        return False
    went_on = any(not (t.only_agrees or any(map(_is_note, t.remarks))) for t in _since(talk, turn))
    return _did_not_hold(talk, turn) or (went_on and (talk.wait(turn.comment.at) or 0) > SOON_SECONDS)


def _is_note(remark: Remark) -> bool:
    """Whether a sentence says no more than that a change has landed, and where."""
    words = _CHANGE_OR_PERSON.sub(" ", remark.said.quote)
    says_so = _LANDED.search(words) or (
        remark.said.ref and remark.said.ref.commit and branches.names_mainline(words)
    )
    is_bare = all(map(_OF_A_NOTE.fullmatch, re.findall(r"[^\W\d_]+", words.lower())))
    return bool(remark.said.ref and says_so and is_bare and not remark.said.is_question)


def _tied(fixes: Fixes) -> dict[Ref, tuple[Other | None, str]]:
    """The changes that belong to the ticket, each with what is known of it and what shows that."""
    around = fixes.around
    tied = {ref: (around.other(ref), "is linked from it") for ref in around.linked}
    for change, role in around.changes:
        if role in ("keyed", "tries"):
            tied[change.ref] = change, "has its key in the title"
        else:
            tied.pop(change.ref, None)
    return tied


def _merged(fixes: Fixes) -> Iterator[Finding]:
    """The last of its changes to reach the mainline before it was resolved."""
    talk = fixes.talk
    landed = [
        (change, tie)
        for change, tie in _tied(fixes).values()
        if change and change.state == "merged" and change.on_default_branch
        if fixes.stood(change) and talk.follows_reopen(change) and not talk.denies(change)
    ]
    parts = {change.ref for change, role in fixes.around.changes if role == "tries"}
    landed = [each for each in landed if each[0].ref not in parts] or landed
    if landed:
        change, tie = max(landed, key=lambda c: (bool(c[0].ref.number), c[0].closed_at or "", str(c[0])))
        how = "is merged" if len(landed) == 1 else f"is the last of {len(landed)} that were merged by then"
        yield Finding(change.ref, "inferred", f"{change} {tie}, and {how}")


def _only_link(fixes: Fixes, ticket: Ticket) -> Finding | None:
    """It was fixed, and has one pull request, of which no source tells the end."""
    tied = _tied(fixes)
    if resolved_as(ticket) != "fixed" or len(tied) != 1 or fixes.talk.history.last_reopen is not None:
        return None
    [(ref, (change, tie))] = tied.items()
    first_seen = max(ticket.relayed_since, (change.opened_at if change else None) or "")
    if ref.repo or (fixes.talk.wait(first_seen[:10]) or 0) < -times.DAY_SECONDS:
        return None
    if change and not (change.kind == "pull" and (change.state == "unknown" or change.may_have_landed)):
        return None
    return Finding(ref, "inferred", f"it is resolved as {ticket.resolution}, and only {Other(ref)} {tie}")
