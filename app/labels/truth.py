"""Turn maintainers' decisions into right answers, without taking silence for a no."""

from collections.abc import Sequence
from datetime import timedelta

from app import times
from app.labels.filed import Filed
from app.labels.rules.model import LABELS
from app.times import Time

SETTLING = timedelta(days=7)
"""For so long after an issue is filed, a missing label says nothing."""
IN_USE_FROM = 3
IN_USE_FOR = timedelta(days=365)
"""A label is in use once so many issues have it, and for so long after the last of them."""


def answers(issues: Sequence[Filed], as_of: Time) -> list[dict[str, bool]]:
    """What was known at `as_of` about each of `issues`, which come oldest first.

    A missing label is a no only on a triaged issue, and only while the repository has that label in use.
    A label that bears no time is taken to have been given while the issue settled.
    """
    settled = times.from_datetime(times.to_datetime(as_of) - SETTLING)
    uses: dict[str, list[Time | None]] = {label: [] for label in LABELS}
    found = []
    for issue in issues:
        is_settled = (issue.opened_at or "") <= settled
        known = {}
        for label in LABELS:
            if decision := issue.decisions.get(label):
                if decision.at <= as_of if decision.at else is_settled:
                    known[label] = decision.wanted
            elif is_settled and issue.lacks(label) and _is_in_use(uses[label], issue.opened_at):
                known[label] = False
            if known.get(label):
                uses[label].append(issue.opened_at)
        found.append(known)
    return found


def _is_in_use(uses: Sequence[Time | None], at: Time | None) -> bool:
    if len(uses) < IN_USE_FROM:
        return False
    return not (uses[-1] and at) or times.seconds_between(uses[-1], at) <= IN_USE_FOR.total_seconds()
