"""An error reduced to what stays the same from run to run."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from textwrap import shorten

from app.evidence import error_paths
from app.evidence.log import MAX_ROW, Log
from app.redaction import MARK, redact

MAX_LENGTH = 200
_READ = 600
_MESSAGE_ROWS = 400
# Stands for a credential until the masks have run: as a word, it goes with the URL or path around it.
_SECRET = "redacted_ffffff"

_LEVEL = re.compile(
    r"^(?:\[(?:ERROR|FATAL|error|info|INFO|WARNING)\]|##\[error\]|E(?= )|=>|npm (?:ERR!|error)|\s)+"
)
_ENDING = "Error|Exception|Failure|Failed|Timeout|Throwable|Interrupt|TimedOut"
_TYPE = rf"(?:[\w$]++(?:\.|::))*+(?:[A-Z][\w$]*?)?(?:{_ENDING})"
_EXCEPTION = re.compile(
    rf"(?:Caused by: |Exception in thread \"[^\"]*\" |Uncaught )?(?P<type>{_TYPE})(?: \[\w+\])?"
    r"(?: ?:(?!:) *(?P<message>.*)|$| at \S+:\d+$)"
)
_ASSERTION = re.compile(
    r"Assertion\w*|Comparison\w*|TestFailed(?:DueToTimeout)?Exception|ExpectationNotMetError|Error|Failure"
)
_FRAME = re.compile(
    r"at \S|In \[\w+\] at: |Stack ?[Tt]race:|"
    r"File \"|\.\.\. \d+ more|# \S+:\d+|goroutine \d|def \w+\(|● |[-=]{10}|Traceback \("
)
CAPTURED = re.compile(r"-+ ?(?:>> begin captured|Captured)")
"""Below such a row stands what nose or pytest captured, and no longer the error."""
_FLATTENED_FRAMES = re.compile(r"\sat (?:app//)?[\w$/]+\.[\w$.<>/]+\(.*")
_LOCATION = re.compile(
    r"^(?:[A-Z]:)?[^\s:(]+\.\w{1,5}(?::\d+(?::\d+)?:?(?: \d+:\d+)?|\(\d+(?:,\d+)?\) ?:|:\[\d+,\d+\]) *"
)
# Who reports the error: the linker in an object file, or Maven in a goal.
_REPORTER = re.compile(
    r"^(?:\S*ld: )?\S+:\(\.\S+\): |"
    r"^Failed to execute goal (?:\S+ \(\S+\) )?on project \S+: (?:Execution \S+ of goal \S+ failed: )?"
)
_SHORTENED = re.compile(r"^» (\w+) ?")
_JVM_ERRORS = re.compile(r"OutOfMemory|StackOverflow|NoClassDefFound|ExceptionInInitializer|UnsatisfiedLink")
_SCALA_PLACE = re.compile(r" \(\w+\.scala:\d+\)$")
_PANIC = re.compile(r"thread '.*?' (?:\(\d+\) )?panicked at (?:'(?P<message>.*?)(?:', \S+)?$|\S+$)")
_CHECK_FAILED = re.compile(r"_test\.go:|: (?:Failure|error)|\.c(?:c|pp|xx)?:\d+$")
_DIAGNOSTIC = re.compile(r"(?i)\b(?:error|fatal)\b|ERR!|\*\*\*")
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,10}://[^\s'\")>\]]+")
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        (
            r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?Z?)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?",
            "<time>",
        ),
        (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "<id>"),
        (r"\b0x[0-9a-fA-F]+|(?<=\w@)[0-9a-f]{4,16}\b", "<address>"),
        (r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost(?=:\d))(?::\d+)?", "<address>"),
        (r"(?<![a-zA-Z0-9])(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,}+(?![a-zA-Z0-9])", "<id>"),
        # Digits that end a word belong to it (int32, E0308, LNK2019) unless there are many.
        (r"(?<![A-Za-z0-9])-?\d++(?:[.,]\d++)*+(?:e[+-]?\d+)?|\d{5,}", "<n>"),
        (r"<n> ?(?:[mnuµ]?s|secs?|(?:milli)?seconds?|minutes?)\b", "<time>"),
        (r"<n>(?:h\d+)?m\d+(?:s\b|\.<time>)", "<time>"),
        (r"<n>(?:,? +<n>)+", "<n>"),
    )
]
_COMPARISON = re.compile(
    r"assert \S+ \S|[eE]xpected\b.*<n>|<n> != |got: .* expected: |"
    r"(?i:expect(?:ed|ing)\b.*\b(?:to be|but (?:was|got))\b.*\w)"
)
# AssertJ and Gomega put each value and each verb of one sentence on a row of its own.
_SPREAD = re.compile(
    r"(?:\[.*\] ?)?(?:Expecting\b.*:|Expecting|Expected|expected: .*|Expected size: .*:|Unexpected error:"
    r"|Expected success, but got an error:|(?:Timed out|Failed) after [\d.]+s\.)$"
)
# Of a function whose source a message quotes, the name is enough.
_QUOTED_FUNCTION = re.compile(r"'{3,4} *\ndef (\w+)(?s:.*?\n'{3}(.*))?")
_SPREAD_ROWS, _SPREAD_PIECES, _SPREAD_WIDTH = 30, 6, 60
# What is left of a line that only says that something failed.
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a above an and are assert assertion at be been build but code command compilation completed
        details during error errors exception execution exit exited expected expecting fail failed failing
        failure failures false fatal finished for got has have id in is it job log make more n ninja non none
        not null occurred of one or output path process program recipe result returned run running script see
        some status step stop stopped subcommand target task terminated test tests the there this time to true
        unknown value was were with zero address url runtimeerror""",
    )
)
_GENERIC = re.compile(
    "|".join(
        (
            r"The command .* (?:exited with|failed)|.*exited with (?:exit )?(?:code|status) '?\d",
            r".*returned non-zero exit status|Exit code \d+ returned|.*script contains errors",
            r".*(?:failed|exited|terminated) with (?:(?:exit|error|return) )?(?:code|status):? \(?-?\d+\W*$",
            r"Command failed with status|(?:code|errno) E[A-Z0-9]+$|The operation was canceled",
            r"(?:FAILED|ERROR) \S+::\S+$|contains \d+ failed subtest|Test failed\. See exception logs",
            r"FAIL! -- |not ok\b|test failed$",
            r"g?make(?:\[\S+\])?: \*\*\* \[|Execution failed for task|rake aborted!",
            r"error: (?:aborting due to|[cC]ould not compile)|explicit panic$|Box<(?:dyn )?Any>$",
            r".*(?:ld returned \d+ exit|linker command failed)|.*Configuring incomplete",
            # A compiler says this of any crash; the panic below it tells which.
            r"(?:error: )?internal compiler error: unexpected panic",
            r"Tests run: \d|.*There (?:are|were) (?:test failures|failing tests)",
            r"To see the full|Re-run Maven|-> \[Help|For more information|After correcting|Please refer to",
            # Wrappers whose cause is further down the trace.
            r"(?:Completion|Execution|Runtime|InvocationTarget)Exception$",
            r"JobExecutionException: Job execution failed|JobException: Recovery is suppressed",
        )
    )
)
# Words that failed comparisons and timeouts have, whatever their cause.
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """actual after equal equality given left object out received right strictly testtimedoutexception
        these timed timeout timeoutexception tobe toequal values want
        assert contain differ found int bool nil string asserting that objects same
        xctassertequal xctasserttrue expectation expression""",
    )
)
# What a runtime says, whichever fault it has met.
_ANY_CRASH = re.compile(
    r"\(core dumped\)$|received signal SIG|'explicit panic'|::unwrap\(\)` on a `None` value"
    r"|no entry found for key|^(?:panic: )?(?:runtime error: )?(?:index out of (?:bounds|range)"
    r"|invalid memory address)"
)
_SYMBOL = re.compile(
    r"\b(?:[A-Za-z]\w{0,60}_\w+|[A-Za-z][a-z\d]{1,60}[A-Z]\w+|\w{1,60}::\w+|\w{2,60}\.(?:h|so|a)\b)"
)


def signature(row: str) -> str | None:
    """The signature of one error line, without credentials, or None if it is generic."""
    text = _FLATTENED_FRAMES.sub("", _LEVEL.sub("", _start(row)))
    text, kind = _SHORTENED.sub(_in_full, _LOCATION.sub("", _REPORTER.sub("", text))), ""
    # Wrappers repeat the exception that they wrap; the innermost one is the error.
    while match := _EXCEPTION.match(text):
        kind, text = re.split(r"\.|::", match["type"])[-1], match["message"] or ""
    if kind and not _ASSERTION.fullmatch(kind):
        text = f"{kind}: {text}" if text else kind
    text = _SCALA_PLACE.sub("", " ".join(text.split()))
    if _GENERIC.match(text):
        return None
    text = unicodedata.normalize("NFC", text).replace("‘", "'").replace("’", "'")
    is_diagnostic = not kind and bool(_DIAGNOSTIC.search(row[:_READ]))
    text = error_paths.masked(_URL.sub("<url>", text), is_diagnostic=is_diagnostic)
    for pattern, mask in _MASKS:
        text = pattern.sub(mask, text)
    text = text.replace(_SECRET, MARK)
    return text[:MAX_LENGTH].rstrip() if _telling_words(text) or _COMPARISON.match(text) else None


def _start(row: str) -> str:
    """The part of a row that is read. It is redacted first, since a cut can hide what a word was."""
    return redact(row[:MAX_ROW], _SECRET)[:_READ]


def _in_full(short: re.Match[str]) -> str:
    """Surefire's summary leaves the ending off an exception's name."""
    ending = "Error" if _JVM_ERRORS.fullmatch(short[1]) else "Exception"
    return f"{short[1].removesuffix(ending)}{ending}: "


def is_telling(found: str) -> bool:
    """Whether sharing this signature makes reports more alike. `expected:<<n>> but was:<<n>>` does not."""
    words = _telling_words(found) - _COMMON_WORDS
    return len(words) >= 3 and not words <= error_paths.FILE_WORDS


def is_distinctive(found: str) -> bool:
    """Whether sharing this signature is enough to suggest one cause."""
    return is_telling(found) and not _ANY_CRASH.search(found)


def is_same_failure(one: str, other: str) -> bool:
    """Whether a test failed in one way, whichever files it named, as far as a cut signature tells."""
    short, long = sorted(map(error_paths.without_paths, (one, other)), key=len)
    is_cut = max(len(one), len(other)) >= MAX_LENGTH - 1
    return long.startswith(short.rpartition(" ")[0] or short) if is_cut and len(short) > 40 else short == long


def id_of(found: str) -> str:
    """A short name for a signature, for an address."""
    return hashlib.sha256(found.encode(errors="replace")).hexdigest()[:12]


def names_a_symbol(found: str) -> bool:
    """Whether a signature names a function, type or file, besides the class of its exception."""
    return any(not re.search(r"(?:Error|Exception|Failure)$", name) for name in _SYMBOL.findall(found))


def _telling_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", text.replace(MARK, " ").lower())) - _EMPTY_WORDS


def of_output(rows: Sequence[str], *, any_row: bool = False) -> str | None:
    """The signature of what one failed test printed. With `any_row`, the first row will do for a reason."""
    return next(filter(None, map(signature, _reasons(rows, any_row))), None)


def of_message(rows: Sequence[str]) -> str | None:
    """The signature of a message that begins on the first filled row. It goes on if that says too little."""
    said = _until_frame([_LEVEL.sub("", _start(row)).lstrip("# ") for row in rows])
    if not said or _GENERIC.match(said[0]):
        return None
    first = _sentence(said) if _SPREAD.match(said[0]) else next(_with_message(said, 0))
    return signature(first) or signature(_joined(said[:3]))


def of_failure(message: str, exception: str = "", details: str = "") -> str | None:
    """The signature of a JUnit `<failure>`, from its `message`, its `type` and its text."""
    if details and (found := of_output(Log(details).rows(0, _MESSAGE_ROWS))):
        return found
    message = re.sub(r'^failed on (?:setup|teardown) with "(.*)"$', r"\1", message.strip(), flags=re.S)
    if _EXCEPTION.fullmatch(exception) and not _EXCEPTION.match(message):
        message = f"{exception}: {message}"
    return of_output(Log(f"{message}\n{details}").rows(0, _MESSAGE_ROWS), any_row=True)


def _reasons(rows: Sequence[str], any_row: bool) -> Iterator[str]:
    """Candidates for the reason of a failure, the best first."""
    marked = {i: row for i, row in enumerate(rows) if row.startswith("E  ") or row == "E"}
    if marked:
        # pytest marks each exception of a chain, and the last one is what failed the test.
        start = max(i for i in marked if i - 1 not in marked)
        raised = [row for i, row in marked.items() if i >= start]
        yield from (row for row in raised if _EXCEPTION.match(_LEVEL.sub("", row[:_READ])))
        yield from raised[:3]
        return
    plain = [_LEVEL.sub("", row if len(row) <= _READ else _start(row)) for row in rows]
    if any(row.startswith("Traceback (most") for row in plain):
        end = next((i for i, row in enumerate(plain) if CAPTURED.match(row)), None)
        raised_at = [i for i, row in enumerate(plain[:end]) if _EXCEPTION.match(row)]
        if raised_at:
            yield from _with_message(plain, raised_at[-1])
            return
    for index, row in enumerate(plain):
        if _EXCEPTION.match(row):
            yield from _with_message(plain, index)
        elif panic := _PANIC.match(row):
            yield from [panic["message"]] if panic["message"] else plain[index + 1 : index + 2]
        elif row.startswith("Failure/Error:"):  # RSpec quotes the source, and its report does not.
            below = [text for text in plain[index + 1 : index + 6] if text and not _FRAME.match(text)]
            yield " ".join(below[:2])
        elif row.startswith("Expecting"):  # Surefire's summary has AssertJ's message without its exception.
            yield _sentence(_until_frame(plain[index : index + _SPREAD_ROWS]))
        elif row.startswith(("panic: ", "expect(")) or _SCALA_PLACE.search(row):
            yield row.removesuffix(" [recovered]")
        elif (place := _LOCATION.match(row)) and _CHECK_FAILED.search(row):
            rest = row[place.end() :].removeprefix("error: ")
            if plain[index + 1 : index + 2] and plain[index + 1].startswith("Error Trace:"):
                continue  # testify gives the reason below, as `Error:`.
            block = takewhile(lambda text: text and not _LOCATION.match(text), plain[index + 1 : index + 4])
            yield " ".join(block) if rest in ("", "Failure") else rest
    if any_row:
        yield from [row for row in plain if row and not _FRAME.match(row) and row.strip("-=_ ")][:2]


def _with_message(rows: Sequence[str], index: int) -> Iterator[str]:
    """An exception's row. Matchers begin their message on a row below, or spread it over several."""
    row, below = rows[index], _until_frame(rows[index + 1 : index + _SPREAD_ROWS])
    head, _, message = row.partition(": ")
    if below and _EXCEPTION.match(row) and _SPREAD.match(message):
        yield f"{head}: {_sentence([message, *below])}"
    elif below and row.endswith(":"):
        yield f"{row} {_sentence(below)}"
    elif row.rstrip().endswith("'''"):
        yield _QUOTED_FUNCTION.sub(r"\1\2", "\n".join(rows[index : index + _SPREAD_ROWS])).partition("\n")[0]
    yield row


def _until_frame(rows: Sequence[str]) -> list[str]:
    return list(takewhile(lambda row: not _FRAME.match(row), filter(None, rows)))


def _sentence(rows: Sequence[str]) -> str:
    """The first row, or all of a matcher's sentence with its long values cut."""
    if len(rows) > 1 and re.fullmatch(r"\[.*\]", rows[0]) and _SPREAD.match(rows[1]):  # AssertJ's description
        return f"{rows[0]} {_sentence(rows[1:])}"
    return _joined(rows) if _SPREAD.match(rows[0]) else rows[0]


def _joined(rows: Sequence[str]) -> str:
    """Rows as one. Of a list with one item on each row only the first is kept, since the verb follows it."""
    kept = [row for above, row in pairwise(rows) if not above.endswith(",")][: _SPREAD_PIECES - 1]
    return " ".join([rows[0], *(shorten(row, _SPREAD_WIDTH, placeholder="") for row in kept)])
