"""The output of a runner that no declaration describes: a row that says "failed" and holds a known test."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from app.evidence import conventions, paths, signatures
from app.evidence.candidates import mentions
from app.evidence.catalogue import Basis, Catalogue, Spot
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
VERDICT = re.compile(r"\b(?:FAIL(?:ED)?|NOK|KO|TIMEOUT|CRASH(?:ED)?|not ok)\b|[✗✘✖✕❌⨯]")
"""Only a program writes these."""
may_hold_any = Patterns([_FAILED]).occur
_NO_FAILURE = re.compile(
    r"\b0 fail|fail\w*[:=] ?0\b|\b(?:PASS(?:ED)?|SKIP(?:PED)?|TODO|XFAIL|OK|passed|skipped|Running"
    r"|Starting|RUN)\b"
    r"|(?<!not )\bok\b|[✓✔✅]|(?i:expected(?:ly)? (?:to )?fail)|[Ff]ailed to (?:build|compile|link"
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

    def failures(self, known: Catalogue, *, with_guesses: bool = False) -> list[Failure]:
        """The known tests that they show failing, each once. A guess is a name that goes by convention."""
        named = [(row, tests[0]) for row in self.rows if (tests := _tests_in(row.text, known, with_guesses))]
        ends = [row.number for row, _ in named[1:]]
        found: dict[TestName, Failure] = {}
        for (row, name), end in zip_longest(named, ends):
            own = row.below[: end - row.number - 1] if end else row.below
            found.setdefault(name, Failure(name, "unknown", row.number, signatures.of_output(list(own))))
        return list(found.values())


def _tests_in(row: str, known: Catalogue, with_guesses: bool) -> list[TestName]:
    """The most telling first."""
    found = []
    for tests, start, end in known.titles_in(row):
        # A title may itself speak of failing or passing.
        if _is_failure(f"{row[:start]} {row[end:]}"):
            found.append(tests[0] if len({test.parts for test in tests}) == 1 else parse(tests[0].steps[-1]))
    if found or not _is_failure(row):
        return found
    spots = mentions.proposed(row, False)
    guesses = with_guesses and VERDICT.search(row) is not None
    # "parse_header failed" is as often a program's own complaint.
    is_verdict = re.search(r"\b[A-Z]{2,}\b|not ok|[^\x00-\x7f]|(?i:test|spec|case)", row)
    found = [
        spot.name
        for spot in spots
        for is_guess in [guesses and _is_named_as_test(spot) and _stands_alone(spot, row)]
        if is_guess or known.knows(spot.name)
        if known.admits(spot.name, Basis.CALLED if is_guess or is_verdict else spot.basis)
    ]
    return sorted(found, key=lambda name: name.is_suite)


def _is_named_as_test(spot: Spot) -> bool:
    """Not the source file of an assertion, which a line's number follows."""
    is_script = paths.CODE_FILE.fullmatch(spot.name.file) and conventions.is_among_tests(spot.name.file)
    return (spot.basis is Basis.CONVENTION or bool(is_script)) and not re.search(r":\d+$", spot.name.text)


def _stands_alone(spot: Spot, row: str) -> bool:
    """A verdict's row says little else, unlike "TIMEOUT waiting for test_database"."""
    is_job = len(spot.name.parts) == 1 and not spot.name.file and spot.name.key.endswith("_test")
    rest = VERDICT.sub("", f"{row[: spot.start]} {row[spot.end :]}")
    return not is_job and len(re.findall(r"\b[A-Za-z]{3,}", rest)) <= 1


def _is_failure(row: str) -> bool:
    return re.search(_FAILED, row) is not None and not _NO_FAILURE.search(row)
