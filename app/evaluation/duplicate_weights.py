"""Fit the ranker's weights, and keep each tracker's own links out of the weights that it is scored by."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from app.duplicates.rules.ranking import Weights, features
from app.duplicates.rules.similarity import Floats
from app.evaluation.duplicate_runs import Query, Run

_NAMES = [field.name for field in fields(Weights)]
_CLOSING = ("age_while_tracked", "closed", "since_closed")
_SHRINKAGE = 1e-4


def fit(trackers: Sequence[Sequence[Query]], fixed: dict[str, float] | None = None) -> Weights:
    """The weights under which a softmax over each shortlist best picks a linked issue.

    Each tracker counts alike. The weights named in `fixed` keep the given values.
    """
    from scipy.optimize import minimize

    lists = [
        (features(query.signals), linked, 1 / len(queries))
        for queries in trackers
        for query in queries
        if (linked := np.isin(query.signals["key"], query.linked)).any()
    ]
    table, right = np.vstack([item[0] for item in lists]), np.concatenate([item[1] for item in lists])
    owner = np.repeat(np.arange(len(lists)), [len(item[1]) for item in lists])
    importance = np.array([item[2] for item in lists])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp((table @ weights).clip(-200, 200))
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        pull = importance[owner] * odds * (1 / of_all[owner] - right / of_right[owner])
        value = importance @ np.log(of_all / of_right) + _SHRINKAGE * weights @ weights
        return float(value), pull @ table + 2 * _SHRINKAGE * weights

    bounds = [((fixed or {}).get(name),) * 2 for name in _NAMES]
    found = minimize(loss, np.zeros(len(_NAMES)), jac=True, method="L-BFGS-B", bounds=bounds)
    return Weights(*found.x.tolist())


def held_out(runs: dict[str, Run], name: str, training: Sequence[str]) -> list[Weights]:
    """For each query of tracker `name`, weights fitted on the other trackers of `training`.

    Only one tracker has closing times, so their weights cannot come from the others. There, the earlier
    half of the queries gets those weights from the later half, and the other way round.
    """
    queries = runs[name].queries
    weights = fit([runs[other].queries for other in training if other != name])
    if not any(row.closed_at for row in runs[name].rows):
        return [weights] * len(queries)
    fixed = {feature: getattr(weights, feature) for feature in _NAMES if feature not in _CLOSING}
    early, late = queries[: len(queries) // 2], queries[len(queries) // 2 :]
    return [fit([late], fixed)] * len(early) + [fit([early], fixed)] * len(late)
