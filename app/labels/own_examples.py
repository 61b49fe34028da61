"""What a repository's threads say about each of the tracker's own labels, and the model that follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from app import times
from app.labels import filed
from app.labels.filed import Filed
from app.labels.models import Examples
from app.labels.rules import own_features, own_learning
from app.labels.rules.learning import Cases
from app.labels.rules.matrix import stacked
from app.labels.rules.own_model import MIN_EXAMPLES, OwnModel
from app.times import Time


@dataclass(frozen=True)
class Past:
    """Issues and pull requests, oldest first."""

    threads: Sequence[Filed]

    @cached_property
    def _features(self) -> csr_matrix:
        return stacked((each.columns, each.values) for each in map(reading_of, self.threads))

    def answers(self, label: str, as_of: Time) -> dict[int, bool]:
        """Whether threads, by their place, were known at `as_of` to deserve the label.

        Another bot's label counts, since people command or oversee it. Lacking the label is a no from its
        first use to the last thread that has been labelled at all.
        """
        settled = times.shifted(as_of, -filed.SETTLING)
        labelled = (
            at
            for at, thread in enumerate(self.threads)
            if (thread.opened_at or "") <= as_of
            and (thread.is_triaged or thread.decisions or thread.by_other_bots)
        )
        found, last_use = {}, None
        for at, thread in enumerate(self.threads[: max(labelled, default=-1) + 1]):
            decision = thread.decisions.get(label)
            if decision or label in thread.by_other_bots:
                if ((decision.at if decision else thread.by_other_bots[label]) or "") <= as_of:
                    found[at] = decision.wanted if decision else True
                    last_use = thread if found[at] else last_use
            elif last_use and label not in thread.by_us and not thread.awaits_triage:
                was_passed_over = thread.is_triaged or (thread.opened_at or "") <= settled
                if was_passed_over and filed.is_recent(last_use.opened_at, thread.opened_at):
                    found[at] = False
        return found

    def learn(
        self,
        label: str,
        as_of: Time,
        *,
        before: int | None = None,
        live: tuple[Time, Time] | None = None,
        count_only: bool = False,
    ) -> tuple[OwnModel | None, Examples]:
        """The label's model from the threads `before` that place, if there is enough to make and try one.

        While Triagebox writes a label, others give it only where it has missed it, which would make any model
        look bad. So the trial leaves out the threads that it labelled, and the time in which it was `live`.
        """
        answers = Past(self.threads[:before]).answers(label, as_of)
        rows, truth = list(answers), np.array(list(answers.values()), bool)
        threads = [self.threads[row] for row in rows]
        by_bots = sum(label in thread.by_other_bots for thread in threads)

        def is_fair(thread: Filed) -> bool:
            return not (label in thread.by_us or (live and live[0] <= (thread.opened_at or "") <= live[1]))

        fair = np.array(list(map(is_fair, threads)), bool)
        yes, no, in_trial = (int(kind.sum()) for kind in (truth, ~truth, truth & fair))
        examples = Examples(yes=yes, no=no, by_bots=by_bots, in_trial=in_trial)
        if count_only or min(in_trial, no) < MIN_EXAMPLES:
            return None, examples
        rejected = np.array([label in thread.decisions for thread in threads]) & ~truth
        cases = Cases(self._features[rows], truth, np.where(rejected, filed.REJECTION_WEIGHT, 1.0))
        return own_learning.train(label, cases, fair), examples


def reading_of(thread: Filed) -> own_features.Reading:
    return own_features.read(thread.subject.title, thread.subject.body, thread.is_pull)
