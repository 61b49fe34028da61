"""Gather what the bot's comment on a thread would say now. Only the thread's own repository is consulted."""

from collections.abc import Collection

from sqlalchemy import Connection, RowMapping

from app.bot import flake_facts, trusted
from app.bot.rules import comment_text
from app.bot.rules.facts import Explanation, Facts, LabelReason, Related
from app.bot.write_rules import Target, name_to_write
from app.context import Context
from app.evidence import timings
from app.evidence.timings import Timing
from app.lifecycle.people import is_bot
from app.store.tables import decisions
from app.threads import corrections, summaries
from app.threads.corrections import Correction
from app.threads.queries import LABELS
from app.times import Time

NOTABLE_RATIO = 1.2
"""Two timings closer than this are not worth a table."""


def gather(
    context: Context,
    connection: Connection,
    target: Target,
    sections: Collection[str],
    sha: str | None = None,
) -> Facts:
    """The facts for these sections. `sha` is the commit for the one on CI."""
    labels, now = trusted.labels(context, connection, target), context.now()
    applied = {name for name, row in labels.items() if row["applied"]}
    has_history = "history" in sections and "flaky-test" in applied
    decided = _duplicate_decisions(connection, target)
    related = _related(connection, target, decided) if "related" in sections else ()
    # An issue is named once, and not at all after a maintainer has said that it is not a duplicate.
    named = {item.issue.number for item in related} | {n for n, said in decided.items() if not said.value}
    return Facts(
        related=related,
        history=flake_facts.histories(connection, target, named, now) if has_history else (),
        timings=_timings(connection, target) if "timings" in sections and "performance" in applied else (),
        ci=flake_facts.checks(connection, target.repository, sha, now) if "ci" in sections and sha else None,
        explain=_explanation(connection, target, labels, now) if "explain" in sections else None,
    )


def told(facts: Facts) -> list[str]:
    """The sections that have something to say."""
    return [section for section in comment_text.SWITCHES if getattr(facts, section)]


def candidates(connection: Connection, target: Target) -> list[RowMapping]:
    """The thread's links to possible originals in its own repository, the best first."""
    rows = [
        row
        for row in summaries.rows_of(connection, decisions.links, [target.thread_id])
        if row["type"] in ("possible-duplicate", "recurrence") and row["score"] is not None
        if not (row["inverse"] or row["to_repo"] or row["to_key"])
    ]
    return sorted(rows, key=lambda row: -row["score"])


def _duplicate_decisions(connection: Connection, target: Target) -> dict[int, Correction]:
    standing = corrections.standing(connection, [target.thread_id])[target.thread_id]
    return {
        int(subject[1:]): said
        for (kind, subject), said in standing.items()
        if kind == "duplicate" and subject.startswith("#")
    }


def _related(connection: Connection, target: Target, decided: dict[int, Correction]) -> tuple[Related, ...]:
    stated = [
        Related(issue, stated_by=said.actor)
        for number, said in decided.items()
        if said.value and (issue := trusted.issue(connection, target.repository, number))
    ]
    if stated:
        return (stated[-1],)
    return tuple(
        Related(issue, link["type"] == "recurrence", tuple(link["reasons"]))
        for link in candidates(connection, target)
        if link["confident"] and link["to_number"] not in decided
        if (issue := trusted.issue(connection, target.repository, link["to_number"]))
    )


def is_notable(timing: Timing) -> bool:
    return bool(timing.ratio and max(timing.ratio, 1 / timing.ratio) >= NOTABLE_RATIO)


def _timings(connection: Connection, target: Target) -> tuple[Timing, ...]:
    history = trusted.history(connection, target.repository, target.thread_id)
    if history is None:
        return ()
    texts = [history.body, *(said.body for said in history.comments if not is_bot(said.author))]
    notable: dict[str, Timing] = {}
    for timing in (timing for text in texts for timing in timings.find(text)):
        if is_notable(timing):
            # The first report of each stands, so that later measurements cause no edit, and so no mail.
            notable.setdefault(timing.name, timing)
    return tuple(notable.values())


def _explanation(
    connection: Connection, target: Target, labels: dict[str, trusted.ThreadLabel], now: Time
) -> Explanation:
    reasons = []
    for label in LABELS:
        name, row = name_to_write(connection, target.repository, label), labels.get(label)
        if row is None:
            reasons.append(LabelReason(name, "no"))
        elif row["source"] == "maintainer":
            reasons.append(LabelReason(name, "set by a maintainer", row["score"]))
        else:
            decision = "yes" if row["applied"] else "only suggested"
            reasons.append(LabelReason(name, decision, row["score"], tuple(row["reasons"])))
    similar = [
        (link["to_number"], link["score"], tuple(link["reasons"]))
        for link in candidates(connection, target)
        if trusted.issue(connection, target.repository, link["to_number"])
    ]
    return Explanation(tuple(reasons), flake_facts.tests(connection, target, now), tuple(similar[:3]))
