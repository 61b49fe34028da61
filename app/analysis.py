"""Everything that can be said about one log, text or test report without a store."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from app.evidence import pieces, prose, reported_names, signatures, timings
from app.evidence.diagnosis import Diagnosis, Excerpt, diagnose
from app.evidence.errors import Kind
from app.evidence.reading import read
from app.evidence.timings import Timing
from app.flakes.rules import runs, verdicts
from app.redaction import redact
from app.sources import strays
from app.sources.limits import Unreadable
from app.sources.outcomes import Failed
from app.sources.reports import NO_TESTS, Attempt, Report, ReportError, kinds, read_text
from app.sources.streams import CHUNK_SIZE, open_text, read_chunks, shown
from app.text import clean

MAX_BYTES = 200 * 2**20

_SLOWDOWN = 1.5
_HEAD = 20_000
_MARKUP = re.compile(r"^```|\{(?:code|noformat)[:}]", re.M)
_COMMON_WORD = re.compile(
    r"(?i)\b(?:i|we|you|it|this|the|is|are|was|has|have|but|when|after|than|on|a)\b(?= )"
)


@dataclass(frozen=True, slots=True)
class Analysis:
    """What one file says."""

    failed_tests: dict[str, str | None] = field(default_factory=dict)
    """Each failed test's name, with its own signature."""
    flaky_tests: tuple[str, ...] = ()
    """The tests of a report that passed on a retry."""
    excerpt: Excerpt | None = None
    signature: str | None = None
    kind: Kind | None = None
    labels: tuple[str, ...] = ()
    timings: tuple[Timing, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)
    error: Failed | None = None
    """Why the file could not be read to its end."""

    def to_json(self) -> dict[str, object]:
        """The public shape."""
        excerpt = self.excerpt
        return {
            "failed_tests": list(self.failed_tests),
            "excerpt": excerpt and {"first_line": excerpt.first_line, "last_line": excerpt.last_line},
            "signature": self.signature,
            "labels": list(self.labels),
            "timings": [timing.to_json() for timing in self.timings],
            "counts": self.counts,
            "kind": self.kind,
            "test_signatures": {name: found for name, found in self.failed_tests.items() if found},
            "flaky_tests": list(self.flaky_tests),
            "error": self.error and f"{self.error.origin}: {self.error.reason}",
        }


def analyze_file(path: Path) -> Analysis:
    """Analyse a file or `-`. Of a damaged log, what came before the damage is analysed."""
    name, size = shown(str(path)), 0
    errors: list[Failed] = []

    def chunks() -> Iterator[bytes]:
        nonlocal size
        try:
            with open_text(path) as file:
                for chunk in read_chunks(file.buffer):
                    if (size := size + len(chunk)) > MAX_BYTES:
                        return
                    yield chunk
        except Unreadable as fault:
            errors.append(Failed(name, str(fault)))

    parts = list(pieces.of(codecs.iterdecode(chunks(), "utf-8", "ignore")))
    if size > MAX_BYTES:
        return Analysis(error=Failed(name, f"larger than the limit of {MAX_BYTES >> 20} MB"))
    if why := strays.spoilt_report(name, parts[0][: kinds.HEAD_SIZE]):
        errors.append(Failed(name, why))
    try:
        result = _of_pieces(parts, name)
    except ReportError as fault:
        result = Analysis(error=Failed(f"{name}, line {fault.line}", fault.reason))
    return replace(result, error=errors[0]) if errors else result


def analyze(text: str, name: str = "report") -> Analysis:
    """Analyse a log, a written text or a test report. A bad report raises `ReportError` under `name`."""
    return _of_pieces(list(pieces.of([text])), name)


def _of_pieces(parts: list[str], name: str) -> Analysis:
    head = parts[0][: kinds.HEAD_SIZE]
    # XML of any other kind is no log either, and to find no failure in it would mean nothing.
    is_xml = kinds.root_of(head) and (kinds.FILE_NAME.search(name) or head.lstrip().startswith("<?xml"))
    if is_xml or kinds.is_report(head):
        chunks = (part[at : at + CHUNK_SIZE] for part in parts for at in range(0, len(part), CHUNK_SIZE))
        report = read_text(chunks, name)
        return replace(_of_report(report), error=None if report.cases else Failed(name, NO_TESTS))
    short = "".join(parts) if sum(map(len, parts)) <= prose.MAX_CHARACTERS else ""
    measured = tuple(timings.find_in_pieces(parts))
    diagnosis = diagnose(parts)
    shown = {
        "performance": any(timing.ordered and (timing.ratio or 0) >= _SLOWDOWN for timing in measured),
        "build-failure": diagnosis.kind is not None and diagnosis.kind.breaks_build,
    }
    result = Analysis(
        failed_tests={str(failure.name): failure.signature for failure in diagnosis.failures},
        excerpt=diagnosis.excerpt and replace(diagnosis.excerpt, text=redact(diagnosis.excerpt.text)),
        signature=diagnosis.signature,
        kind=diagnosis.kind,
        labels=tuple(label for label, applies in shown.items() if applies),
        timings=measured,
    )
    return _with_words(result, clean(short)) if _is_written(short, diagnosis) else result


def _is_written(text: str, diagnosis: Diagnosis) -> bool:
    """Whether a person wrote this, perhaps around a log. The label model knows only what people write."""
    if not text or "\x1b[" in text:
        return False
    lines = [line for line in text[:_HEAD].split("\n") if line.strip()][:40]
    if len(lines) <= 5 and not diagnosis.excerpt:
        return bool(lines)
    sentences = [line[0].isalpha() and len(_COMMON_WORD.findall(line)) >= 3 for line in lines]
    return bool(_MARKUP.search("\n".join(lines))) or sum(sentences) >= max(len(lines) / 4, 1)


def _with_words(result: Analysis, text: str) -> Analysis:
    """Add what the author says, taking the first line for a title."""
    from app.labels.rules.model import Subject, shipped

    title, _, body = text.strip().partition("\n")
    if len(title) > 256 or _MARKUP.search(title):
        title, body = "", text
    model = shipped()
    verdicts = model.judge([Subject(title, body)])[0]
    said = [v.name for v in verdicts if v.score >= model.cutoffs[v.name].apply]
    # Figures show a slowdown, whatever the words around them.
    measured = [label for label in result.labels if label == "performance"]
    return replace(
        result,
        failed_tests=result.failed_tests
        or {str(test.name): test.signature for test in read(body, title).sightings},
        labels=tuple(dict.fromkeys(said + measured)),
    )


def _of_report(report: Report) -> Analysis:
    failed: dict[str, str | None] = {}
    flaky: dict[str, None] = {}
    of_run: list[tuple[str | None, Attempt]] = []
    for case in report.cases:
        if not (attempt := case.failure) or case.outcome == "skipped":
            continue
        is_named = case.role != "run" or reported_names.is_script(case.name)
        own = (str(runs.at_fault(case)), str(runs.name_of(case))) if is_named else ()
        if case.outcome == "flaky":
            flaky |= dict.fromkeys(own)
        elif not own or not all(map(failed.get, own)):
            signature = signatures.of_failure(attempt.message, attempt.exception, attempt.text)
            failed |= {name: failed.get(name) or signature for name in own}
            of_run += [] if own else [(signature, attempt)]
    kind = Kind.TEST if failed else (diagnose(of_run[0][1].text).kind or Kind.TEST) if of_run else None
    shown = {
        "flaky-test": bool(flaky) and not verdicts.outage_among([runs.results(report)]),
        "build-failure": kind is not None and kind.breaks_build,
    }
    return Analysis(
        failed_tests=failed,
        flaky_tests=tuple(flaky),
        signature=next(filter(None, [*failed.values(), *(each for each, _ in of_run)]), None),
        kind=kind,
        labels=tuple(label for label, applies in shown.items() if applies),
        counts=report.counts,
    )
