"""A sentence that quotes an error is not that error."""

import re
from dataclasses import replace

from app.evidence import errors, signatures
from app.evidence.diagnosis import Diagnosis
from app.evidence.log import MAX_ROW, Log

_QUOTED = re.compile(r"(?<!\w)(?:`+([^`]+)`+|\"([^\"]+)\"|“([^“”]+)”|'([^']+)'|\{\{(.+?)\}\})(?!\w)")
_OF_A_SENTENCE = re.compile(
    r"(?i)\b(?:i|we|it|this|the|is|was|were|with|due|got|get|getting|see|seeing|saw|says|fails?|failing|hit)\b"
)


def unquoted(diagnosis: Diagnosis, words: str) -> Diagnosis:
    """`diagnosis`, signed by the quotation if its signature is a sentence of the author's `words`."""
    if not (diagnosis.signature and diagnosis.excerpt) or diagnosis.failures:
        return diagnosis
    for line in (each[:MAX_ROW] for each in diagnosis.excerpt.text.split("\n")):
        quotes, around = ["".join(each) for each in _QUOTED.findall(line)], _QUOTED.sub("", line)
        if not quotes or line.strip() not in words or _signed(line) != diagnosis.signature:
            continue
        is_sentence = _OF_A_SENTENCE.search(around) or not re.search(r"\w", around)
        if is_sentence and not _has_error(around) and (error := next(filter(_has_error, quotes), None)):
            return replace(diagnosis, signature=_signed(error))
    return diagnosis


def _signed(line: str) -> str | None:
    return signatures.of_output([line.strip()], any_row=True)


def _has_error(line: str) -> bool:
    return any(error.weight > errors.HINT for error in errors.find(Log(line.strip())))
