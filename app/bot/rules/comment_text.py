"""The text of the bot's one comment on a thread, and of an issue that it opens.

All that a stranger wrote goes through `markdown.code`. No title is repeated, since GitHub shows it beside
a number anyway. The words "Duplicate of" are avoided, as GitHub would act on them.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from app.bot.rules import ci_text
from app.bot.rules.facts import Explanation, Facts, History, Related
from app.bot.rules.markdown import MAX_ROWS, code, issue, issues, listed, some, table, test_name
from app.bot.rules.sentences import Say
from app.config import Switch
from app.evidence.timings import Timing
from app.text import counted

SWITCHES: dict[str, Switch | None] = {
    "related": "duplicate_comments",
    "history": "history_comments",
    "timings": "history_comments",
    "ci": "ci_comments",
    "explain": None,
}
"""The switch that allows each section. An explanation is asked for, so needs none."""
MARKER = "<!-- triagebox:comment -->"
ISSUE_MARKER = "<!-- triagebox:issue "
_HANDLE = re.compile(r"@[\w-]+(?:/[\w.-]+)?", re.A)
_MENTIONED = 3


def render(facts: Facts) -> str | None:
    """The comment; None if there is nothing to tell."""
    return joined(sections(facts))


def sections(facts: Facts) -> dict[str, str]:
    """The text of each section that has something to say."""
    texts = {
        "related": _related(facts.related) if facts.related else "",
        "history": "\n\n".join(map(_history, facts.history)),
        "timings": _timings(facts.timings) if facts.timings else "",
        "ci": ci_text.render(facts.ci) if facts.ci else "",
        "explain": _explanation(facts.explain) if facts.explain else "",
    }
    return {name: text for name, text in texts.items() if text}


def joined(texts: Mapping[str, str]) -> str | None:
    """The comment that has these sections."""
    is_a_guess = texts.get("related", "").startswith((Say.COME_BACK, Say.MAYBE_REPORTED))
    footer = f"{Say.FOOTER} {Say.WRONG_ISSUE}" if is_a_guess else Say.FOOTER
    in_order = [texts[name] for name in SWITCHES if name in texts]
    return "\n\n".join([MARKER, *in_order, f"<sub>{footer}</sub>"]) if in_order else None


def digest(body: str | None) -> str | None:
    """Tells whether two texts are the same, without keeping either."""
    return hashlib.sha256(body.encode()).hexdigest()[:32] if body else None


def gist(facts: Facts) -> str | None:
    """The digest that tells whether there is news. An explanation moves with each reply, so is left out."""
    return digest(render(replace(facts, explain=None)))


def _related(related: Sequence[Related]) -> str:
    if any(item.stated_by for item in related):
        heading = Say.REPORTED_BEFORE
    elif all(item.is_recurrence for item in related):
        heading = Say.COME_BACK
    else:
        heading = Say.MAYBE_REPORTED
    lines = [
        f"- {issue(item.issue)}: "
        + (Say.CONFIRMED_BY(code(item.stated_by)) if item.stated_by else "; ".join(item.reasons))
        for item in related
    ]
    return "\n".join([heading, "", *lines])


def _record(history: History) -> list[str]:
    lines = [Say.REPORTED_IN(issues(history.issues))] if history.issues else []
    if history.broken_for:
        lines.append(Say.WAS_BROKEN(counted(history.broken_for, "commit")))
    if history.runs and history.flakes:
        lines.append(Say.FLAKE_RATE(f"{history.flakes:,}", counted(history.runs, "run")))
    elif history.flakes:
        lines.append(Say.FLAKE_COUNT(counted(history.flakes, "time")))
    return lines


def _history(history: History) -> str:
    return "\n".join([Say.HISTORY(test_name(history.test)), "", *_record(history)])


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return f"{number} {unit if unit.replace('/', '').isalpha() and len(unit) <= 10 else code(unit, 10)}"


def _timings(timings: Sequence[Timing]) -> str:
    rows = []
    for timing in timings[:MAX_ROWS]:
        if timing.before and timing.after:
            ratio = timing.after / timing.before
            factor = max(ratio, 1 / ratio)
            change = (Say.SLOWER if ratio > 1 else Say.FASTER)(f"{factor:,.{0 if factor >= 100 else 1}f}")
            amounts = _amount(timing.before, timing.unit), _amount(timing.after, timing.unit)
            rows.append([test_name(timing.name), *amounts, change])
    # Where the text does not say which run came first, neither may we.
    header = Say.IN_ORDER if all(timing.ordered for timing in timings) else Say.IN_NO_ORDER
    part = f" {Say.SOME_TIMINGS(MAX_ROWS, len(timings))}" if len(timings) > MAX_ROWS else ""
    return f"{Say.TIMINGS}{part}\n\n" + table(header, rows, right=(1, 2, 3))


def _explanation(explanation: Explanation) -> str:
    rows = [
        [
            code(label.name),
            label.decision,
            "" if label.score is None else f"{label.score:.2f}",
            ", ".join(code(phrase, 60) for phrase in label.phrases),
        ]
        for label in explanation.labels
    ]
    parts = [Say.EXPLANATION, table(Say.LABELS, rows, (2,))]
    if explanation.tests:
        parts.append(Say.KNOWN_TESTS(some(list(map(test_name, explanation.tests)))))
    if (candidates := explanation.candidates) is not None:
        similar = [f"- #{number} ({score:.2f}): {'; '.join(why)}" for number, score, why in candidates]
        parts.append("\n".join([Say.SIMILAR, "", *similar]) if similar else Say.NONE_SIMILAR)
    return "\n\n".join(parts)


def issue_marker(test: str) -> str:
    """What the bot's issue about `test` begins with."""
    return f"{ISSUE_MARKER}{digest(test)} -->"


def new_issue(history: History, errors: Sequence[str], owners: Sequence[str] = ()) -> tuple[str, str]:
    """The title and text of an issue for a flaky test that has none. It mentions the first few `owners`."""
    name = test_name(history.test)
    parts = [issue_marker(history.test), Say.UNTRACKED(name), "\n".join(_record(history))]
    if errors:
        parts.append("\n".join([Say.FAILED_WITH, "", *(f"- {code(error)}" for error in errors[:3])]))
    if handles := [name for name in owners if _HANDLE.fullmatch(name)][:_MENTIONED]:
        parts.append(Say.OWNERS(listed(handles)))
    parts.append(f"<sub>{Say.ISSUE_FOOTER}</sub>")
    return Say.ISSUE_TITLE(name), "\n\n".join(filter(None, parts))
