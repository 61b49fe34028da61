"""The output of a runner that no declaration describes: a row that says "failed" and holds a known test."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from app.evidence import candidates, identifiers, signatures
from app.evidence.catalogue import Basis, Catalogue
from app.evidence.failures import Failure
from app.evidence.log import Log, Patterns
from app.evidence.names import TestName, parse

_MAX_ROWS = 30
_MAX_ROW = 400
_OUTPUT_ROWS = 12
_FAILED = (
    r"(?:^|[^\w/.-])(?:FAIL(?:ED|URE|S)?|[Ff]ail(?:ed|ure)?|not ok|NOK|KO|TIMEOUT|TIMED ?OUT"
    r"|[Tt]imed out|CRASH(?:ED)?"
    r"|FLAKY|BAD|ERRORED)(?:$|[^\w/-])|[✗✘✖✕❌⨯×]|^\W*(?:ERROR|ERR)\W|\WERROR\W*$"
)
may_hold_any = Patterns([_FAILED]).occur
_NO_FAILURE = re.compile(
    r"\b0 fail|fail\w*[:=] ?0\b|\b(?:PASS(?:ED)?|SKIP(?:PED)?|TODO|XFAIL|OK|passed|skipped|Running"
    r"|Starting|RUN)\b"
    r"|(?<!not )\bok\b|[✓✔✅]|[Ee]xpected(?:ly)? (?:to )?fail|[Ff]ailed to (?:build|compile|link"
    r"|download)|^\s*[$+] "
    r"|FAILED TO BUILD|known issue"
)


@dataclass(frozen=True, slots=True)
class _Row:
    number: int
    text: str
    below: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rows:
    """The last rows of a text that speak of a failure."""

    rows: tuple[_Row, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Rows":
        log = Log(text)
        found = log.find(_FAILED)[-_MAX_ROWS:]
        return cls(
            tuple(
                _Row(row, log[row][:_MAX_ROW], tuple(log.rows(row + 1, row + _OUTPUT_ROWS))) for row in found
            )
        )

    def failures(self, known: Catalogue) -> list[Failure]:
        """The known tests that they show failing, each once."""
        named = [(row, tests[0]) for row in self.rows if (tests := _tests_in(row.text, known))]
        ends = [row.number for row, _ in named[1:]]
        found: dict[TestName, Failure] = {}
        for (row, name), end in zip_longest(named, ends):
            own = row.below[: end - row.number - 1] if end else row.below
            found.setdefault(name, Failure(name, "unknown", row.number, signatures.of_output(list(own))))
        return list(found.values())


def _tests_in(row: str, known: Catalogue) -> list[TestName]:
    """The most telling first."""
    found = []
    for tests, start, end in known.titles_in(row):
        # A title may itself speak of failing or passing.
        if _is_failure(f"{row[:start]} {row[end:]}"):
            found.append(tests[0] if len({test.parts for test in tests}) == 1 else parse(tests[0].steps[-1]))
    if found or not _is_failure(row):
        return found
    spots = [*identifiers.spots(row), *candidates.words(row, row, is_title=False)]
    # "parse_header failed" is as often a program's own complaint.
    is_verdict = re.search(r"\b[A-Z]{2,}\b|not ok|[^\x00-\x7f]|(?i:test|spec|case)", row)
    found = [
        spot.name
        for spot in spots
        if known.knows(spot.name) and known.admits(spot.name, Basis.SHAPE if is_verdict else spot.basis)
    ]
    return sorted(found, key=lambda name: name.is_suite)


def _is_failure(row: str) -> bool:
    return re.search(_FAILED, row) is not None and not _NO_FAILURE.search(row)
