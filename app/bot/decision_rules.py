"""Which decisions about a thread are possible. What is not known, or not in sight, may be true."""

import re
from typing import Any

from sqlalchemy import RowMapping

from app.bot.write_rules import Refused, Target
from app.events import Ref
from app.lifecycle.outcomes import OUTCOMES
from app.lifecycle.surroundings import Other
from app.names import ThreadName
from app.threads import corrections, originals
from app.threads.corrections import Correction, Standing
from app.threads.sight import Sight

_KINDS = ("label", "duplicate", "closed-via", "outcome", "ready")
_REF_PARTS = {
    "repo": (str, r"[\w.-]+/[\w.-]+"),
    "number": (int, r"[1-9]\d{0,17}"),
    "commit": (str, "[0-9a-f]{7,64}"),
}
_A_KIND = {"issue": "an issue", "pull": "a pull request"}
_NAMED_OF_A_CIRCLE = 4


def check(sight: Sight, target: Target, standing: Standing, said: Correction) -> None:
    """Raise `Refused` unless `said` can follow the decisions that stand on the thread."""
    if said.kind not in _KINDS:
        raise Refused("a decision is about a label, duplicate, closed-via, outcome or ready")
    stands = (said.kind, corrections.as_kept(said).subject) in standing
    # What stands can be withdrawn, whatever it is. And a page's undo may have overtaken its decision.
    if said.value is not None or not (stands or said.view):
        _check_form(target, said)
    if said.kind == "duplicate":
        _check_duplicate(sight, target.summary, standing, said)
    elif said.kind in ("closed-via", "outcome") and said.value is not None:
        _check_ending(sight, target.summary, said)


def refusal(sight: Sight, target: Target, standing: Standing, said: Correction) -> str | None:
    """Why `said` would be refused, if so."""
    try:
        check(sight, target, standing, said)
    except Refused as error:
        return str(error)
    return None


def _check_form(target: Target, said: Correction) -> None:
    value, is_yes_or_no = said.value, said.value is None or isinstance(said.value, bool)
    labels = target.rules.config.all_labels
    match said.kind:
        case "label" if said.subject not in labels or not is_yes_or_no:
            raise Refused(f"a label is one of {', '.join(labels)}, and is either on or off")
        case "duplicate" if not corrections.named_in(said.subject) or not is_yes_or_no:
            raise Refused("name the original as #12, owner/repo#12 or a ticket's key")
        case "closed-via" if said.subject or not (value is None or _is_ref(value)):
            raise Refused("name what closed it by a pull request's number or a commit's hash")
        case "outcome" if said.subject or value not in (None, "", *OUTCOMES):
            raise Refused(f"an outcome is one of {', '.join(OUTCOMES)}")
        case "ready" if value is not None and value is not False:
            raise Refused("“ready to close” can only be dismissed: the bot closes nothing")


def _is_ref(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= _REF_PARTS.keys():
        return False
    given = {name: part for name, part in value.items() if part is not None}
    is_well_formed = all(
        type(part) is _REF_PARTS[name][0] and re.fullmatch(_REF_PARTS[name][1], str(part), re.A)
        for name, part in given.items()
    )
    return is_well_formed and (not value or bool(given.keys() - {"repo"}))


def _check_ending(sight: Sight, row: RowMapping, said: Correction) -> None:
    if row["state"] == "open":
        lacks = "it has no outcome" if said.kind == "outcome" else "nothing has closed it"
        raise Refused(f"{sight.words(sight.name(row))} is open, so {lacks}")
    if said.kind == "outcome":
        return
    closer = Ref(**said.value)
    name = sight.local(ThreadName(closer.repo, closer.number)) if closer.number else None
    if name == sight.name(row):
        raise Refused("a thread cannot be closed via itself")
    if row["state"] == "merged" and (name or not closer.commit):
        raise Refused("it was closed by its own merge, so only that commit can be given")
    other = sight.summary(name) if name else None
    if name and other and Other(closer, **other["facts"]).cannot_have_closed:
        if other["kind"] == "issue":
            raise Refused(f"{sight.words(name)} is an issue, and only a pull request or a commit closes one")
        ending = "is still open" if other["state"] == "open" else "was closed without being merged"
        raise Refused(f"pull request {sight.words(name)} {ending}. If it has landed, give the commit")


def _check_duplicate(sight: Sight, row: RowMapping, standing: Standing, said: Correction) -> None:
    named = corrections.named_in(said.subject)
    name = sight.local(named) if named else None
    if said.value is not None and name == sight.name(row):
        raise Refused("a thread cannot be a duplicate of itself")
    if name and said.value:
        _check_original(sight, row, standing, name)
    elif said.value is not None or ("duplicate", said.subject) in standing:
        _check_what_returns(sight, row, standing, said)


def _check_original(sight: Sight, row: RowMapping, standing: Standing, name: ThreadName) -> None:
    own, other = sight.words(sight.name(row)), sight.summary(name)
    if other and {_known_kind(row), _known_kind(other)} == {"issue", "pull"}:
        raise Refused(f"{sight.words(name)} is {_A_KIND[other['kind']]}, and {own} is {_A_KIND[row['kind']]}")
    first = originals.decided(sight, row, standing)
    if first and first[0] != name:
        raise Refused(f"{own} is already a duplicate of {sight.words(first[0])}: take that back first")
    if way := originals.way_back(sight, row, name):
        raise Refused(f"that would make a circle: {_circle(sight, row, way)}")


def _known_kind(row: RowMapping) -> str | None:
    """A pull request of which only comments were seen may pass for an issue."""
    return None if (row["kind"], row["state"]) == ("issue", "unknown") else row["kind"]


def _check_what_returns(sight: Sight, row: RowMapping, standing: Standing, said: Correction) -> None:
    """Without a decision, the claim that it had overruled counts again."""
    question = said.kind, said.subject
    if question not in standing:
        return
    after = {key: each for key, each in standing.items() if key != question}
    after |= {} if said.value is None else {question: said}
    way = originals.way_back(sight, row, originals.claimed(sight, row, after))
    if way and not originals.way_back(sight, row, originals.claimed(sight, row)):
        back = f"{sight.words(sight.name(row))} would again be a duplicate of {sight.words(way[0])}"
        raise Refused(f"{back}, which makes a circle: {_circle(sight, row, way)}. Take that back first")


def _circle(sight: Sight, row: RowMapping, way: list[ThreadName]) -> str:
    first, *between = map(sight.words, way)
    if len(between) > _NAMED_OF_A_CIRCLE:
        between[_NAMED_OF_A_CIRCLE - 1 :] = [f"{len(between) - _NAMED_OF_A_CIRCLE + 1} more"]
    through = f", through {', '.join(between)}" if between else ""
    return f"{first} is a duplicate of {sight.words(sight.name(row))}{through}"
