"""The passages of a thread that speak for a label, quoted so that a person can check them."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from app.labels.rules.cues import Cue
from app.labels.rules.features import WORDS, Features, columns, find_words
from app.labels.rules.reading import Opening

MAX_REASONS = 3
_MAX_WORDS = 12
_TELLING_GAIN = 0.7
"""A cue that adds less to the logit does not explain a label by itself."""


def explain(
    weights: NDArray[np.float16], texts: Sequence[Features], title: str, opening: Opening
) -> tuple[str, ...]:
    """The passages that add most to the score of the label with these `weights`.

    `texts` are the report's features and then each comment's. The vocabulary's phrases come first. If they
    add little, as with a repository's own jargon, single words of the report are weighed too.
    """
    gains: dict[Cue, float] = defaultdict(float)
    for text in texts:
        for (name, cue), weight in zip(text.cues.items(), weights[columns(text.cues)].tolist(), strict=True):
            gains[cue] += weight * text.values[name]
    if max(gains.values(), default=0) < _TELLING_GAIN:
        words = {name: value for name, value in texts[0].values.items() if name.startswith(WORDS)}
        word_gains = dict(zip(words, (weights[columns(words)] * list(words.values())).tolist(), strict=True))
        best = nlargest(MAX_REASONS, word_gains, key=word_gains.__getitem__)
        for name, cue in find_words(reversed(best), title, opening):
            gains[cue] += word_gains[name]
    return _best({cue: gain for cue, gain in gains.items() if gain > 0})


def _best(gains: dict[Cue, float]) -> tuple[str, ...]:
    """One passage from each of the most telling sentences, leaving out what is weak beside the first."""
    floor = max(gains.values(), default=0) / 4
    by_sentence: dict[str, Cue] = {}
    for cue in sorted((cue for cue in gains if gains[cue] >= floor), key=lambda cue: -gains[cue]):
        kept = by_sentence.setdefault(cue.sentence, cue)
        start, end = min(kept.start, cue.start), max(kept.end, cue.end)
        if end - start <= _MAX_WORDS:
            by_sentence[cue.sentence] = Cue(cue.sentence, start, end)
    phrases = list(dict.fromkeys(cue.phrase() for cue in islice(by_sentence.values(), MAX_REASONS)))
    return tuple(one for one in phrases if not any(one in other for other in phrases if other != one))
