"""What a failure's own text shows: a time-out, a port in use, a crash. That is not why it happened."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from app.evidence import error_rows

Symptom: TypeAlias = Literal[
    "out-of-memory",
    "disk-full",
    "port-in-use",
    "data-race",
    "crash",
    "connection",
    "timeout",
    "file-access",
    "null-reference",
    "server-error",
    "tolerance",
    "assertion",
]

_MEMORY = (
    r"OutOfMemory|\bMemoryError\b|(?i:\bout of memory\b|cannot allocate memory)|\bENOMEM\b|std::bad_alloc"
    r"|OOMKilled|GC overhead limit|Allowed memory size of|memory allocation of \S+ bytes failed"
    r"|Array buffer allocation failed"
)
_DISK = r"(?i:no space left on device|not enough space on the disk|disk quota exceeded|disk (?:is )?full)"
_PORT = (
    r"(?i:address (?:is )?already in use|address in use|port (?:\S+ )?(?:is )?already (?:in use|allocated))"
    r"|\bEADDRINUSE\b|\bAddrInUse\b|Only one usage of each socket address|PortInUseException"
)
_RACE = (
    r"WARNING: DATA RACE|ThreadSanitizer: data race|race detected during|concurrent map (?:read|write|iter)"
)
_CRASH = (
    r"Segmentation fault|\bSIG(?:SEGV|ABRT|BUS|ILL|FPE)\b|core dumped|Bus error|Illegal instruction"
    r"|\bSEGFAULT\b|Fatal Python error|(?:Address|Memory)Sanitizer: |(?i:access[ _]violation)"
    r"|forked VM terminated without|A fatal error has been detected by the Java|Abort trap|double free or"
    r"|(?i:(?:worker|host process|process|page|browser) (?:'\w+' )?(?:has )?crashed)|terminate called"
)
# Signals that a process brings on itself, and Windows's codes for them. A runner sends 9 and 15.
_DIED = (
    r"(?i:^severity: crashed|exit ?(?:code|status|value):? \(?"
    r"(?:-(?:[4-8]|11)|13[2-69]|32212[23]\d{4}|-10737[34]\d{4}|0xc0000\w{3})\b)"
)
_GIVEN_UP = (
    r"^(?:timeout|TIMEOUT)$|^panic: test timed out|^(?:E +)?Failed: Timeout|\*\*\*Timeout|^\++ Timeout \++$"
)

_VERDICTS: dict[Symptom, str] = {
    "data-race": _RACE,
    "timeout": _GIVEN_UP,
    "crash": _DIED,
}
"""What the runner or the runtime says of the whole test. It outweighs whatever the test printed."""
_UNMISTAKABLE: dict[Symptom, str] = {
    "out-of-memory": _MEMORY,
    "disk-full": rf"{_DISK}|\bENOSPC\b(?!: System limit)",
    "port-in-use": _PORT,
    "data-race": rf"{_RACE}|ConcurrentModificationException|changed size during iteration",
    "crash": _CRASH,
}
_IN_AN_ERROR: dict[Symptom, str] = _UNMISTAKABLE | {
    "null-reference": (
        r"Null(?:Pointer|Reference)Exception|nil pointer dereference|'NoneType' object|for nil(?::NilClass|$)"
        r"|Cannot (?:read|set) propert(?:y \S+|ies) of (?:null|undefined)|on a `None` value"
        r"|Cannot invoke \".*\" because .* is null"
    ),
    "connection": (
        r"\b(?:ECONN(?:RESET|REFUSED|ABORTED)|EPIPE|E(?:HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)\b"
        r"|connect ETIMEDOUT"
        r"|(?i:connection (?:was |is |has been |already )?(?:refused|reset|closed|aborted|lost|timed out)"
        r"|broken pipe|socket hang up|no route to host|network is unreachable|name or service not known"
        r"|(?:could not|couldn't|cannot|can't|unable to|failed to) (?:connect|establish|resolve host)"
        r"|connect timed out|temporary failure in name resolution|no such host|remote(?:ly| end) closed)"
        r"|Connect(?:ion)?(?:Loss|Refused|Reset|Aborted|Closed)?(?:Exception|Error)|UnknownHostException"
        r"|SessionExpiredException|ClosedChannelException|NoHttpResponseException|RemoteDisconnected"
    ),
    "timeout": (
        r"Time[dD]?[oO]ut(?:Exception|Error|Expired)|\bETIMEDOUT\b|DEADLINE_EXCEEDED"
        r"|(?i:\btimed[ -]out\b|deadline exceeded|(?:^|: )timeout(?:$|[.:!>]| [(>\d])"
        r"|\btime-?out (?:of|after|while|when|waiting|on|in|during|was|exceeded|expired|reached|occurred)\b"
        r"|\b(?:i/o|read|write|socket|request|operation|lock|wait|handshake|given|due to a?) ?timeout\b"
        r"|exceeded (?:the )?timeout"
        r"|did(?: not|n't) (?:finish|complete|start|exit|stop) (?:with)?in\b|\b(?:not|never) \w+ in time\b)"
    ),
    "file-access": (
        r"\b(?:ENOENT|EACCES|EPERM|EBUSY|ENOTEMPTY|EMFILE)\b(?<!kill EPERM)|(?i:no such file or directory"
        r"|too many open files|being used by another process)"
        r"|(?:FileNotFound|NoSuchFile|DirectoryNotEmpty)(?:Exception|Error)|PermissionError"
    ),
    "server-error": (
        r"HTTP(?: Error| status)?:? 5\d\d\b|Internal ?Server ?Error|Bad Gateway|Service ?Unavailable"
        r"|ServerSideError|(?i:status code:? 5\d\d\b)"
    ),
}
_TOLERANCE = re.compile(
    r"(?i)not (?:almost )?(?:equal to tolerance|close\b|within\b.*\b(?:tolerance|delta|percent))"
    r"|not almost equal"
    r"|\b[ar]tol ?=|exceeds tolerance|within \S+ (?:places|delta)|to ?be ?close ?to|\ballclose\b|±|\+/-"
    r"|\bapprox\(|the difference between .* exceeds|max difference between .* allowed|to be within \S+ of"
)
_ASSERTION = re.compile(
    r"Assert\w*(?:Error|Exception|Failure)|Comparison(?:Failure|Error)|MultipleFailures|ERR_ASSERTION"
    r"|Expectation(?:NotMet|Failed)|TestFailedException|(?i:\bassertion\b.*\bfailed\b)|^assert\b|^expect\("
    r"|Failed asserting|XCTAssert|Assert\.\w+(?:\(\))? [Ff]ail|Wanted but not invoked"
    r"|mockito\.exceptions\.verif|Mismatched .* function calls"
    r"|^Error:\s+(?:expect\(|Not equal|Should )|^Value of: |^Failure/Error: expect"
)
_COMPARISON = re.compile(
    r"(?i)\bexpect(?:ed|ing)\b.*\b(?:but|to (?:be|equal|contain|have|match)|got|actual|received)\b"
    r"|^assert\b|^expected equality|\bgot\b.*\b(?:want|expected)\b|did not (?:expect|match|raise)| [!=]==? "
    r"|, want\b|\bnot (?:raised|thrown)\b|\bshould(?: not|n't)? have\b|\bexpected (?:an? )?exception\b"
)
_CHECKED_AT = re.compile(r"\S+_test\.go:\d+: +(?=\S)")
_ALSO_IN_A_CHECK: tuple[Symptom, ...] = ("connection", "timeout")
_PATTERNS = [
    {symptom: re.compile(pattern) for symptom, pattern in table.items()}
    for table in (_VERDICTS, _UNMISTAKABLE, _IN_AN_ERROR)
]
_PATH = re.compile(r"(?<!\S)(?!i/o )\S*?[\w.][/\\][\w.][^\s:'\"]*")
"""A test called `net/test-timeout` has not timed out."""


def of_failure(text: str) -> Symptom | None:
    """The symptom of one test's failure, from its stack trace or output. None if it shows none."""
    rows = error_rows.plain(text)
    # pytest lists the source around its marked rows.
    rows = (
        [row if row.partition(" ")[0] == "E" else "" for row in rows]
        if any(r.startswith("E  ") for r in rows)
        else rows
    )
    verdicts, unmistakable, _ = _PATTERNS
    verdict, errors = _first(verdicts, rows), error_rows.chain(rows)
    if verdict == "crash" and re.search(_MEMORY, "\n".join(rows)):
        return "out-of-memory"
    if verdict or errors:
        return verdict or _of_errors(errors) or _first({"crash": unmistakable["crash"]}, rows)
    said = [row for row in rows if row and not error_rows.is_frame(row)]
    said = [row[place.end() :] for row in said if (place := _CHECKED_AT.match(row))] or said
    found = _first(unmistakable, rows) or _of_errors([said[:3]] if said else [])
    return found or _of_errors([[row] for row in said if _ASSERTION.match(row)][:1])


@lru_cache(maxsize=20_000)
def of_signature(signature: str) -> Symptom | None:
    """What is left to see once the text is gone. A signature does not say that it was an assertion's."""
    return _of_errors([[signature]])


def in_output(text: str, signature: str | None) -> Symptom | None:
    """The symptom of the failure with this signature, in a text that may show others too."""
    if signature is None:
        return None
    own = error_rows.with_signature(error_rows.plain(text), signature)
    return _of_errors(own) or of_signature(signature)


def _of_errors(errors: Sequence[Sequence[str]]) -> Symptom | None:
    """Of an error and its causes, each as its first rows."""
    _, unmistakable, in_an_error = _PATTERNS
    checks = [rows for rows in errors if _is_check(rows)]
    others = [row for rows in errors if rows not in checks for row in rows]
    # What a check expected, such as a TimeoutError, is not what happened.
    said = [rows[0] for rows in checks if not _COMPARISON.search(rows[0])]
    waited = {name: in_an_error[name] for name in _ALSO_IN_A_CHECK}
    if found := _first(unmistakable, [*others, *said]) or _first(in_an_error, others) or _first(waited, said):
        return found
    if any(_TOLERANCE.search(row) for rows in errors for row in rows):
        return "tolerance"
    return "assertion" if checks else None


def _is_check(rows: Sequence[str]) -> bool:
    """Whether the test itself found something amiss. One that gave up waiting for it has timed out."""
    if re.match(r"\S*Timeout\w*(?::|$)|Timed out\b", rows[0]):
        return False
    return bool(
        _ASSERTION.search(rows[0]) or (_COMPARISON.search(rows[0]) and not error_rows.is_raised(rows[0]))
    )


def _first(patterns: dict[Symptom, re.Pattern[str]], rows: Iterable[str]) -> Symptom | None:
    words = [_PATH.sub("", row) if "/" in row or "\\" in row else row for row in rows]
    return next((name for name, pattern in patterns.items() if any(map(pattern.search, words))), None)
