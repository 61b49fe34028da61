"""Score a sentence's wording with two linear models: for what it does, and for each reference's role.

`training/endings/` defines the classes and trains the weights. They are kept by the hashes of their features.
"""

import re
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from app.lifecycle.sentences import MARK, Sentence

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("wording.npz")

_TOKEN = re.compile(rf"[@\w]+(?:'\w+|\.\d\w*)*|[{MARK}?,;:(]")
_KINDS = {
    "NOT": "not never nor neither cannot no unable unlikely doubt without nope nothing",
    "IF": "if once when until unless whether after assuming",
    "WILL": "will would i'll we'll going soon should needs need let's please",
    "MAYBE": "may might maybe perhaps possibly possible probably presumably likely seems seem seemed "
    "appears appear apparently looks think believe guess suspect assume hopefully could wonder",
    "FIXED": "fixed resolved solved addressed corrected implemented done completed",
    "FIXES": "fix fixes resolve resolves solve solves address addresses implements",
    "MERGED": "merged landed committed pushed applied",
    "CLOSE": "close closed closing closes",
    "DUPLICATE": "duplicate duplicates duplicated dup dupe",
    "PART": "partial partially partly part half some mostly only",
    "BY": "by in via with through",
    "BUT": ", ; : ( but so and because though although however since as",
}
_KIND = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_SCOPES = ("NOT", "IF", "WILL")
_MAX_TOKENS = 80
_REACH = 12


def _tokens(text: str) -> list[str]:
    words = _TOKEN.findall(text.replace("n't", " not"))
    return ["0" if word[0].isdigit() else word for word in words if word[0] != "@"]


def _features(words: list[str]) -> Iterator[str]:
    """Words and pairs, also by their kinds, and each word under the denial or condition of its clause."""
    kinds = [_KIND.get(word, word) for word in words]
    yield from words
    for row in (["^", *words, "$"], ["^", *kinds, "$"]):
        yield from map(" ".join, pairwise(row))
    yield from map(" ".join, zip(["^", *kinds], kinds, [*kinds[1:], "$"], strict=False))
    scope, earlier = "SAID", dict[str, None]()
    for kind in kinds:
        yield f"{scope}>{kind}"
        scope = (
            "SAID"
            if kind == "BUT" and scope != "IF"
            else kind
            if kind in _SCOPES and scope != "IF"
            else scope
        )
        if kind in _KINDS or kind in (MARK, "still", "?"):
            yield from (f"{before}..{kind}" for before in earlier)
            earlier[kind] = None


def of_sentence(sentence: Sentence) -> set[str]:
    """The features by which a sentence's acts are told."""
    words = _tokens(sentence.text)[:_MAX_TOKENS]
    return {*_features(words), f"length {len(words).bit_length()}"}


def of_references(sentence: Sentence) -> Iterator[set[str]]:
    """The features of each reference: the words on either side, the nearest by their place."""
    anywhere = {f"has {_KIND[word]}" for word in _tokens(sentence.text) if word in _KIND}
    for before, reference, after in sentence.around_references():
        left, right = _tokens(before)[-_REACH:], _tokens(after)[:_REACH]
        kind = "commit" if reference.ref.commit else reference.kind or "number"
        found = {f"is {kind}", *anywhere}
        for side, words, nearest_first in (("<", left, left[::-1]), (">", right, right)):
            kinds = [_KIND.get(word, word) for word in [*nearest_first, "|"]]
            found |= {f"{side}{each}" for each in _features(words)} | {f"{side}{kind} {kinds[0]}"}
            found |= {f"{side}{count} {' '.join(kinds[:count])}" for count in (1, 2, 3, 4)}
            found |= {f"{side}stem {word[:5]}" for word in nearest_first[:5]}
            found |= {f"{side}near {one} {other}" for one, other in combinations(kinds[:5], 2)}
        yield found


def hashed(feature: str) -> int:
    return zlib.crc32(feature.encode())


@cache
def _model(name: str) -> tuple[list[str], dict[int, int], "NDArray[float32]"]:
    import numpy as np

    with np.load(WEIGHTS) as stored:
        rows = {key: row for row, key in enumerate(stored[f"{name}_keys"].tolist())}
        return stored[f"{name}_classes"].tolist(), rows, stored[f"{name}_weights"].astype(np.float32)


def odds(name: str, features: set[str]) -> dict[str, float]:
    """The log-odds of each class of the model `acts` or `roles`. Above 0, it is likelier than not."""
    classes, rows, weights = _model(name)
    known = set(map(rows.get, map(zlib.crc32, map(str.encode, features))))  # `hashed`, without its calls
    total = weights.take(sorted(row for row in known if row is not None), axis=0).sum(axis=0)
    return dict(zip(classes, (total / len(features) ** 0.5 + weights[-1]).tolist(), strict=True))
