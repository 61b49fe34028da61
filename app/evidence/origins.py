"""Where a failure comes from: its innermost telling error, and the project's own code that raised it.

Tests whose failures have one origin probably have one cause. That says nothing of what the cause is.
"""

import re
from collections.abc import Iterator, Sequence

from app.evidence import error_rows, signatures
from app.evidence.symptoms import Symptom

_RAISED_IN = " (raised in "
_JVM_FRAME = re.compile(r"(?:-> )?at (?:\S*/)?((?:[\w$]+\.)+[\w$<>]+)\(")
_FILE_FRAME = re.compile(r"(?:at (?:[^(]*\()?|File \"|# )?([^\s\"()]+\.[a-z]{1,4})(?:\", line |:)\d+")
_NOT_THE_PLACE = re.compile(
    r"^(?:javax?|jakarta|jdk|sun|com\.sun|scala|kotlin|junit|io\.netty|com\.google|System|Microsoft"
    r"|org\.(?:junit|testng|assertj|hamcrest|mockito|awaitility|opentest4j|powermock|testcontainers))\."
    r"|^node:|node_modules|(?:site|dist)-packages|/lib/python\d|/gems/|/go/src/(?:testing|runtime)/"
    # What only makes the exception, for any caller.
    r"|Exception(?:\.[\w$<>]+)?$"
)
_RELAYED = re.compile(r"(?i)-* ?an unexpected error occurred[\w ]*-*$|-> at ")
_STATUS_ONLY = re.compile(r"HTTP(?: Error)? <n>:?[ A-Za-z{}]{0,30}$|Thread\.State: ")
"""A server answers so, and a thread's dump begins so, whatever went wrong."""


def of_failure(text: str, signature: str | None, symptom: Symptom | None) -> str | None:
    """None unless the error is distinctive enough to suggest one cause."""
    rows = error_rows.plain(text)
    if not (starts := error_rows.starts(rows)):
        return of_signature(signature, symptom)
    for start in reversed(starts):
        head, *rest = error_rows.message(rows, start) or [""]
        if head.endswith(":"):
            head = " ".join([head, *(row for row in rest if not _RELAYED.match(row))][:2])
        if error := of_signature(signatures.signature(head), None):
            place = next(_places(rows, start), None)
            return f"{error}{_RAISED_IN}{place})" if place else of_signature(error, symptom)
    return None


def of_signature(signature: str | None, symptom: Symptom | None) -> str | None:
    """The origin of a failure whose place is not known. Any test's check may be worded alike."""
    is_enough = signature and signatures.is_distinctive(signature) and not _STATUS_ONLY.search(signature)
    return signature if is_enough and symptom not in ("assertion", "tolerance") else None


def _places(rows: Sequence[str], start: int) -> Iterator[str]:
    """The frames of the project's own code, the innermost first."""
    above, below = rows[:start][::-1], rows[start + 1 :]
    # Python prints them above the error, but pytest the innermost below it.
    is_python = any(row.startswith("Traceback (most") for row in above)
    for row in [*below, *above] if rows[start].startswith("E ") else above if is_python else below:
        frame = _JVM_FRAME.match(row) or _FILE_FRAME.match(row)
        if frame is None or _NOT_THE_PLACE.search(frame[1]):
            continue
        if frame.re is _JVM_FRAME:
            yield re.sub(r"\$+(?:\d+|Lambda.*)|(?<=\.)lambda\$", "", ".".join(frame[1].split(".")[-2:]))
        else:
            yield "/".join(re.split(r"[/\\]+", frame[1])[-2:])


def parts(origin: str) -> tuple[str, str | None]:
    """Its error, and its place if it has one."""
    error, found, place = origin.rpartition(_RAISED_IN)
    return (error, place.removesuffix(")")) if found else (origin, None)
