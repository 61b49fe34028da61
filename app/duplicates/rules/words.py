"""Cut text into the terms that issues are compared by, whether it is English, code or a log."""

import re
import threading
from functools import lru_cache
from zlib import crc32

from Stemmer import Stemmer

# A version number, word or identifier. Longer runs are hashes and encoded blobs, which are passed over whole.
_TOKEN = re.compile(r"\d++(?:\.\d++)++|\w+")
_MAX_TOKEN = 80
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\x00-\x7f]+")
_ADDRESS = re.compile(r"0x[0-9a-f]+|(?=[a-f]*\d)[0-9a-f]{7,}", re.I)
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_STOP_WORDS = frozenset(
    """
    a about all also am an and any are as at be because been being but by can could did do does doing don
    for from had has have having he here hi how i if in into is it its just ll m me my of on or our re s
    so some such t than thanks that the their them then there these they this those to us ve very was we were
    what when where which while who why will with would you your
    """.split()  # noqa: SIM905
)

_stemmer, _stemming = Stemmer("english"), threading.Lock()


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    with _stemming:  # the stemmer keeps its working state in the object
        return str(_stemmer.stemWord(word))


@lru_cache(maxsize=1 << 17)
def _token_terms(token: str) -> tuple[int, ...]:
    lower = token.lower()
    if lower in _STOP_WORDS or _ADDRESS.fullmatch(token):
        return ()
    if "." in token:
        words = sorted({token, ".".join(token.split(".")[:2])})
    elif _UNSPACED.search(token):
        words = [lower[start : start + 2] for start in range(max(len(lower) - 1, 1))]
    elif not token.isascii():
        words = [lower]
    else:
        pieces = [piece.lower() for piece in _PIECE.findall(token)]
        words = [_stem(p) for p in pieces if (len(p) > 1 or p.isdigit()) and p not in _STOP_WORDS]
        if len(pieces) > 1:
            words.append(_stem("".join(pieces)))
    return tuple(crc32(word.encode()) for word in words)


def terms(text: str) -> list[int]:
    """The hashed stems of `text`, in order. `readTimeout` gives `read`, `timeout` and `readtimeout`."""
    return [
        term
        for token in _TOKEN.findall(text)
        if len(token) <= _MAX_TOKEN or _UNSPACED.match(token)
        for term in _token_terms(token)
    ]
