"""Replay the tracker's own labels, on issues and pull requests, each time with a model of the past alone."""

from collections.abc import Collection
from itertools import pairwise

from app.config import LabelConfig
from app.labels.own_examples import Past, reading_of
from app.labels.rules.model import Cutoffs
from app.labels.rules.own_model import standing
from app.replay import replay_report
from app.replay.replay_report import Case
from app.replay.shapes import Label, StoredExample
from app.times import Time


def replay(
    past: Past, label: str, settings: LabelConfig, ignored: Collection[int], now: Time, trainings: int
) -> Label[StoredExample] | None:
    """The figures from the label's first model on, with the cut-offs of its last. None if it had none."""
    threads, answers = past.threads, past.answers(label, now)
    cases: list[Case] = []
    model = None
    for start, end in pairwise(bounds(len(threads), trainings)[1:]):
        if as_of := threads[start].opened_at:
            model = past.learn(label, as_of, before=start)[0] or model
        for at, thread in enumerate(threads[start:end], start):
            if model and thread.opened_at and thread.thread_id not in ignored:
                case = Case(
                    thread_id=thread.thread_id,
                    opened_at=thread.opened_at,
                    scores={label: model.judge(label, reading_of(thread)).score},
                    answers={label: answers[at]} if at in answers else {},
                    rejected=frozenset(name for name, said in thread.decisions.items() if not said.wanted),
                )
                cases.append(case)
    if model is None:
        return None
    found = standing(model, settings)
    figures = replay_report.label_figures(label, cases, Cutoffs(found.apply or found.suggest, found.suggest))
    return {**figures, "apply": found.apply, "since": cases[0].opened_at if cases else now}


def bounds(total: int, trainings: int) -> list[int]:
    """The places that cut so many threads into even stretches, with a training between each two."""
    return sorted({total * part // (trainings + 1) for part in range(trainings + 2)})
