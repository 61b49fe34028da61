"""The lines that show how one test failed, short and without credentials."""

from collections.abc import Callable

from app.evidence import prose
from app.evidence.diagnosis import MAX_EXCERPT, diagnose
from app.evidence.log import Log
from app.evidence.names import TestName
from app.redaction import redact
from app.text import clean

MAX_CHARACTERS = 4000
_READ = 20_000
_GAP = "\n[…]\n"


def kept(text: str) -> str | None:
    """`text` as it may be stored and shown. A long one loses its middle: the cause may be at either end."""
    # Redacted first, since a cut can hide what a word was.
    text = redact(clean(text[:_READ])).strip("\n").rstrip()
    if len(text) > MAX_CHARACTERS:
        half = (MAX_CHARACTERS - len(_GAP)) // 2
        head, tail = text[:half], text[-half:]
        text = (head.rpartition("\n")[0] or head) + _GAP + (tail.partition("\n")[2] or tail)
    return text or None


def pasted(text: str, is_own: Callable[[TestName], bool], signature: str | None) -> str | None:
    """What a report shows of one test's failure. `signature` is the error that it gives for that test."""
    parts = prose.split(clean(text[: prose.MAX_CHARACTERS]))
    for output in (parts.code, parts.prose, parts.quoted if signature else ""):
        found = diagnose(output)
        own = [failure for failure in found.failures if is_own(failure.name)]
        if own and len(own) < len(found.failures):
            log, start = Log(output), own[0].row
            # An excerpt would show other tests too.
            others = [rows.start for each in found.failures if each not in own for rows in each.own_rows]
            stop = min([start + MAX_EXCERPT, len(log), *(row for row in others if row > start)])
            return kept("\n".join(log.rows(start, stop)))
        is_explained = (
            signature and found.signature and (output is parts.code or found.signature == signature)
        )
        if found.excerpt and (own or (is_explained and not found.failures)):
            return kept(found.excerpt.text)
    return None
