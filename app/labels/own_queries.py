"""How each of the tracker's own labels stands, and how well the others could be learned."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Literal, TypedDict

from sqlalchemy import Connection

from app.config import DEFAULT_PRECISION, built_in_like
from app.labels import demotion, label_names, models
from app.labels.models import Examples, Surveyed
from app.labels.rules.own_model import LATER_SHARE, MIN_EVIDENCE, MIN_EXAMPLES, Measure, Standing, standing
from app.store import configs, renames
from app.store.repositories import Repository
from app.text import counted
from app.threads import summaries
from app.times import Time


class Figures(TypedDict):
    """How a cut-off did on later threads. `precision` is None if it picked none."""

    precision: float | None
    recall: float
    picked: int
    right: int
    cases: int


class OwnLabel(TypedDict):
    label: str
    state: Literal["applied", "suggested", "not-learned"]
    summary: str
    writes: str
    lost: str | None
    model: int | None
    examples: Examples | None
    needed: int | None
    """How many more threads must have the label, as of the last training."""
    precision_wanted: float
    apply: float | None
    suggest: float | None
    applied: Figures | None
    suggested: Figures | None


class Learnable(TypedDict):
    """A label of the tracker that is not asked for."""

    name: str
    threads: int
    needed: int | None
    suggested: Figures | None
    summary: str


class Prospects(TypedDict):
    at: Time | None
    """When they were tried; None if never."""
    labels: list[Learnable]


def own_labels(
    connection: Connection, repository: Repository, used: Collection[str] | None = None
) -> list[OwnLabel]:
    """The own labels that the configuration asks for. Pass the tracker's `used` labels if at hand."""
    asked = configs.load(connection, repository.id).own_labels
    survey = models.survey(connection, repository.id) if asked else None
    surveyed = {name.lower(): found for name, found in survey["labels"].items()} if survey else {}
    stopped = demotion.demoted(connection, repository.id) if asked else {}
    known: set[str] | None = None
    listed: list[OwnLabel] = []
    for label, settings in asked.items():
        in_use, last = models.own_in_use(connection, repository.id, label), surveyed.get(label.lower())
        found = standing(in_use.model, settings) if in_use.model else None
        lost = label_names.lost(connection, repository, label)
        if found:
            summary = _on_standing(found, is_stopped=label in stopped)
            summary += f" The repository has no label {lost}, so the bot does not write it." if lost else ""
        else:
            known = _tracker_labels(connection, repository, used) if known is None else known
            is_there = label in label_names.load(connection, repository.id).labels(*known)
            is_there = is_there or bool(last and last["examples"]["yes"])
            summary = (
                in_use.problem
                or (last and _on_shortage(last))
                or "It has not been trained yet: `triagebox train`."
            )
            summary = summary if is_there else _on_unknown(label, known)
        is_applied = found and found.apply is not None and label not in stopped
        listed.append(
            {
                "label": label,
                "state": "applied" if is_applied else "suggested" if found else "not-learned",
                "summary": summary,
                "writes": label_names.name_to_write(connection, repository, label),
                "lost": lost,
                "model": in_use.model_id,
                "examples": last["examples"] if last else None,
                "needed": _needed(last),
                "precision_wanted": DEFAULT_PRECISION if settings.precision is None else settings.precision,
                "apply": found.apply if found and is_applied else None,
                "suggest": found.suggest if found else None,
                "applied": _figures(found.applied) if found and found.applied and is_applied else None,
                "suggested": _figures(found.suggested) if found else None,
            }
        )
    return listed


def prospects(connection: Connection, repository: Repository, counts: Mapping[str, int]) -> Prospects:
    """The tracker's other labels, the commonest first, as the last training found them."""
    survey, listed = models.survey(connection, repository.id), list[Learnable]()
    for name, threads in label_names.others(connection, repository.id, counts).items():
        last = survey["labels"].get(name) if survey else None
        if last and "suggested" in last:
            figures = _figures(Measure(**last["suggested"]))
            summary = "It would be applied." if last["would_apply"] else "It would only be suggested."
            summary = summary if figures["right"] else "It found none of the later threads that have it."
        else:
            figures, summary = None, (last and _on_shortage(last)) or "It has not been tried."
        listed.append(
            Learnable(name=name, threads=threads, needed=_needed(last), suggested=figures, summary=summary)
        )
    return {"at": survey["at"] if survey else None, "labels": listed}


def _tracker_labels(connection: Connection, repository: Repository, used: Collection[str] | None) -> set[str]:
    used = summaries.tracker_label_counts(connection, repository.id) if used is None else used
    return {*used, *(renames.labels(connection, repository.id) or ())}


def _needed(last: Surveyed | None) -> int | None:
    return max(MIN_EXAMPLES - last["examples"]["in_trial"], 0) if last else None


def _figures(found: Measure) -> Figures:
    precision = round(found.precision, 3) if found.picked else None
    return Figures(
        precision=precision,
        recall=round(found.recall, 3),
        picked=found.picked,
        right=found.right,
        cases=found.cases,
    )


def _on_measure(found: Measure) -> str:
    if not found.picked:
        return f"it picked no later thread, though {found.cases:,} had the label"
    precision = f"{found.precision:.0%} ({found.right:,} of {found.picked:,})"
    recall = f"{found.recall:.0%} ({found.right:,} of {found.cases:,})"
    return f"on later threads, precision {precision} and recall {recall}"


def _on_standing(found: Standing, *, is_stopped: bool) -> str:
    suggested = f"from {found.suggest:.2f}: {_on_measure(found.suggested)}."
    if is_stopped:
        return f"Only suggested, {suggested} It is not applied, as maintainers kept removing it."
    if found.apply is not None and found.applied:
        lower = f" Suggested {suggested}" if found.suggest < found.apply else ""
        return f"Applied from {found.apply:.2f}: {_on_measure(found.applied)}.{lower}"
    bar = (
        f"To be applied it needs a precision safely above {100 * found.precision:g}% "
        f"among {MIN_EVIDENCE} or more later threads, and among older and later ones together."
    )
    lacking = MIN_EVIDENCE - found.suggested.picked
    if lacking > 0 and found.suggested.precision > found.precision:
        per_pick = found.suggested.cases / found.suggested.picked / LATER_SHARE
        bar += f" At this rate that takes about {counted(round(lacking * per_pick), 'more example')}."
    short = f" At the cut-off that is set: {_on_measure(found.applied)}." if found.applied else ""
    return f"Only suggested, {suggested} {bar}{short}"


def _on_shortage(last: Surveyed) -> str | None:
    """Why the last training made no model, if it tried to and could not."""
    yes, no = last["examples"]["yes"], last["examples"]["no"]
    if needed := _needed(last):
        shared = yes - last["examples"]["in_trial"]
        unfair = f" ({shared:,} while Triagebox was writing it, which would skew a trial)" if shared else ""
        return f"It needs {counted(needed, 'more example')}: it has {yes:,}{unfair}."
    if no < MIN_EXAMPLES:
        return (
            f"It needs {counted(MIN_EXAMPLES - no, 'more thread')} without it, from the time in which it has "
            "been used. They count once they have another label or are a week old."
        )
    if "suggested" in last or last["is_skipped"]:
        return None
    return "It cannot be tried yet. That takes threads with it and without it, both older and later."


def _on_unknown(label: str, known: Collection[str]) -> str:
    spelled = {name.lower(): name for name in sorted(known)}
    alike = [spelled[name] for name in get_close_matches(label.lower(), spelled, 1, 0.75)]
    alike += [name for lowered, name in spelled.items() if len(label) > 2 and label.lower() in lowered]
    meant = built_in_like(label) or next(iter(alike), None)
    hint = f" Is it `{meant}`?" if meant else ""
    return f"The tracker is not known to have this label, so it needs {MIN_EXAMPLES} more examples.{hint}"
