"""Adapt a label model to one repository's maintainers, and keep the result only where it is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import logit

from app.config import BUILT_IN
from app.labels.rules import comparison, training_examples
from app.labels.rules.comparison import MIN_GAIN, Trial
from app.labels.rules.learning import Cases, Floats, Scorer, best_cutoff, learn, start_of_later
from app.labels.rules.matrix import matrix
from app.labels.rules.model import Cutoffs, LabelModel, Subject
from app.text import counted

MIN_CASES = 30
"""A label needs this many issues with it, and as many without. The trial is on the later half."""

_MIN_OLDER = 5
_RECENCY = 4.0
_MAX_LIFT = 2.0
_MARGIN = 0.5
"""In logits. The next case may score a little below the weakest one seen."""
_REMINDER_WEIGHT = 2.0
_PLAIN_SHARE = 0.9
"""Scores are never lowered so far that less than this share of the plain cases would get the label."""


@dataclass(frozen=True, slots=True)
class Example:
    """What maintainers decided about one issue. A label missing from `truth` says nothing."""

    subject: Subject
    truth: Mapping[str, bool]
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Adaptation:
    """The model to use from now on, and a trial for every label."""

    model: LabelModel
    """Differs from the base model only in the adopted labels."""
    trials: Mapping[str, Trial]

    @property
    def adopted(self) -> tuple[str, ...]:
        """The labels that were adapted. With none, `model` is the base model itself."""
        return tuple(name for name, trial in self.trials.items() if trial.adopted)


def adapt(base: LabelModel, examples: Sequence[Example]) -> Adaptation:
    """Adapt `base` to `examples`, which come oldest first and never from the bot's own labels.

    For each label a candidate learns from the older examples and meets `base` on the later ones. If it
    clearly wins, it learns again from all of them.
    """
    examples = [example for example in examples if example.truth and example.weight > 0]
    features = matrix(example.subject for example in examples)
    reminders, reminder_labels = zip(*training_examples.examples(), strict=True)
    reminder_features, reminder_weights = matrix(reminders), np.full(len(reminders), _REMINDER_WEIGHT)
    weights, bias, trials = base.weights.copy(), base.bias.copy(), {}
    for label, name in enumerate(BUILT_IN):
        rows = [row for row, example in enumerate(examples) if name in example.truth]
        cases = Cases(
            features[rows],
            np.array([examples[row].truth[name] for row in rows], bool),
            np.array([examples[row].weight for row in rows], np.float64),
        )
        scorer = Scorer(base.weights[:, label].astype(np.float64), float(base.bias[label]))
        plain = Cases(reminder_features, np.array(reminder_labels) == name, reminder_weights)
        trials[name], scorer = _try(scorer, cases, plain, base.cutoffs[name])
        weights[:, label], bias[label] = scorer.weights, scorer.bias
    changed = any(trial.adopted for trial in trials.values())
    return Adaptation(LabelModel(weights, bias, base.cutoffs) if changed else base, trials)


def _try(base: Scorer, cases: Cases, plain: Cases, cutoffs: Cutoffs) -> tuple[Trial, Scorer]:
    """The trial of one label, and the scorer to use after it.

    The made-up `plain` cases are learnt too. Without them, a tracker that labels little would teach the
    model to pass over "Flaky test: ...".
    """
    count = int(cases.truth.sum())
    if not cases.has(MIN_CASES):
        rest, needed = len(cases.truth) - count, max(MIN_CASES - count, 0)
        more = f"{needed} more with it" if needed else f"{MIN_CASES - rest} more without"
        found = f"{counted(count, 'issue')} with the label and {rest:,} without"
        return Trial(
            False, f"too little data: {found}. It takes {MIN_CASES} of each, so {more}", needed=needed
        ), base
    quarter, middle, last = (start_of_later(cases.truth, share) for share in (3 / 4, 1 / 2, 1 / 4))
    if not cases[:middle].has(_MIN_OLDER):
        each = f"{_MIN_OLDER} with the label and {_MIN_OLDER} without"
        return Trial(False, f"too little data: the older half of the issues needs {each}"), base
    threshold = float(logit(cutoffs.apply))

    @cache
    def fit(end: int) -> Scorer:
        return learn(cases[:end].balanced(_RECENCY) + plain, base)

    def placed(start: int, end: int) -> Scorer:
        """The model of the issues before `end`, shifted by how an earlier one did on those from `start`."""
        model, earlier, unseen = fit(end), fit(start), cases[start:end]
        # Balancing raised the odds by the label's rarity. Take that back, as far as nothing needed is lost.
        shift = max(
            -float(np.log(cases[:end].rarity)),
            _shift_for_recall(base, earlier, unseen, threshold),
            min(threshold - _best_threshold(earlier, unseen), max(threshold, 0)),
            threshold - float(np.quantile(model.logits(plain)[plain.truth], 1 - _PLAIN_SHARE)),
        )
        return Scorer(model.weights, model.bias + min(shift, _MAX_LIFT))

    def scores(first: Scorer, second: Scorer) -> Floats:
        """The later half is scored in two steps, each by a candidate that knows only what came before."""
        return np.concatenate([first.logits(cases[middle:last]), second.logits(cases[last:])])

    truth, before = cases.truth[middle:], base.logits(cases[middle:])
    trial = comparison.rankings(truth, before, scores(fit(middle), fit(last)))
    # The base may rank as well as any, and yet label too few.
    can_place = all(cases[start:end].has(1) for start, end in pairwise((0, quarter, middle, last)))
    if not trial.adopted and can_place and (trial.gain or 0) > -MIN_GAIN:
        after = scores(placed(quarter, middle), placed(middle, last))
        trial = comparison.labels(trial, truth, before >= threshold, after >= threshold)
    if trial.adopted:
        return trial, placed(last, len(cases.truth))
    lift = threshold - float(logit(cutoffs.suggest))
    trial = comparison.labels(trial, truth, before >= threshold, before + lift >= threshold, raised=True)
    return trial, Scorer(base.weights, base.bias + lift) if trial.adopted else base


def _shift_for_recall(base: Scorer, candidate: Scorer, newest: Cases, threshold: float) -> float:
    """What to add to the candidate's logits so that it finds as many of the maintainers' cases as `base`.

    Trackers leave about half of the true cases unlabelled. Copying that would make the bot label too few.
    """
    found = int((base.logits(newest)[newest.truth] >= threshold).sum())
    if not found:
        return -np.inf
    last = np.sort(candidate.logits(newest)[newest.truth])[-found]
    return threshold - float(last)


def _best_threshold(candidate: Scorer, newest: Cases) -> float:
    """The logit from which the candidate agrees best with the maintainers, by F1.

    It lies below the weakest case that it takes in: by the margin, or halfway across a wider gap.
    """
    logits = candidate.logits(newest)
    best = best_cutoff(newest.truth, logits)
    below = float(max(logits[logits < best], default=best))
    return best - max(_MARGIN, (best - below) / 2)
