"""Tests that stand under a heading which says what they are: a form's field, a checklist, a bot's report."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from app.evidence import claims, conventions, names, reported_names
from app.evidence.candidates import mentions, titled, words
from app.evidence.catalogue import Basis, Spot
from app.evidence.names import TestName

_MAX_LINES = 2000
_MAX_LINE = 600
_TESTS = (
    r"(?:(?:unit|e2e|integration|functional) )?(?:test|spec)(?: ?case| name| file| class| method"
    r"| suite)?(?:s|\(s\))?"
)
_FAILING = r"(?:flak(?:e?y|ing)|failing|failed|broken|unstable|affected|quarantined)"
_ASKS_FOR_FAILING = re.compile(
    rf"(?i)(?:(?:which|what) {_TESTS} (?:is|are|is/are) {_FAILING}|\d+ {_TESTS} {_FAILING}"
    r"|(?:(?:link|path|url) to |(?:name|list)s? of |view the (?:top"
    rf"|full list of) )?(?:the )?(?:\d+ )?{_FAILING} {_TESTS}"
    r"(?: names?| (?:in|by|on) [\w ]{1,40})?)"
)
_ASKS_FOR_A_TEST = re.compile(
    r"(?i)(?:full )?(?:test|spec)(?: ?(?:case|name|title|file|class|method|id)){0,2}(?:\(s\))?"
    r"|name of (?:the )?test"
)
_HEADING = re.compile(r"(?:#{1,6} |h\d\. |<details>\s*<summary>|<summary>)(.*)|\*\*([^*]+)\*\*:?")
_FIELD = re.compile(r"(?:[-*] )?\**([A-Za-z][\w ()/]{2,50}?)\??\**:\**(?: +(\S.*))?")
_TRIMMINGS = re.compile(r"</?\w+>|:[a-z_]+:|[^\w\s()/]")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +(?P<box>\[[ xX]\] +)?")
_MARKED = re.compile(r"(\*\*|[`\"_*])[^`\"*]+\1")
_RULE = re.compile(r"(?=.*\|)(?=.*-)[|:\s-]++")
_JOBS = re.compile(
    r"(?im)^#+ [^\n]{0,30}\b(?:jobs?|workflows?"
    r"|builders?)\b[^\n]{0,30}\n+((?:[-*` ]*+[\w.-]++`? *+(?:\n|$))++)"
)
_FENCE = re.compile(r"```|~~~|\{(?:code|noformat)")
_PROSE = re.compile(
    r"(?i)^(?:the|same|every)\b|\b(?:i|we|my|our|see|below|above|many|several|various|multiple|different|all|these|those|lots|tests"
    r"|seems?|looks?|happens?|sometimes|flak\w+|no response|n/a|unknown|since|mostly|usually)\b|https?:"
    r"|[.?!:]$|^(?:no|not|none)\b|(?:don|can)'t (?:know|tell)"
)


def find(text: str, title: str, *, has_log: bool) -> list[Spot]:
    """The names that are listed as failing. Blocks are skipped if the text `has_log` of a runner."""
    lines = [line[:_MAX_LINE].strip() for line in text.split("\n", _MAX_LINES)[:_MAX_LINES]]
    is_troubled = claims.asserts_trouble(title)
    # "Deflake these tests" leads in the checklist below it.
    of_title = is_troubled and bool(re.search(r"(?i)\b(?:tests|specs|flakes)\b", title))
    found: list[Spot] = []
    mode, has_values, is_fenced = "", False, False
    for line in _without_tables(lines):
        is_quoted, line = line.startswith(">"), line.removeprefix(">").strip()
        if _FENCE.match(line) and line.count("```") < 2:
            is_fenced = not is_fenced
        elif not line or line.startswith((">", "<!--")) or (is_quoted and not (mode and is_fenced)):
            continue
        elif is_fenced:
            if mode == "field" and (is_quoted or not has_log):
                found += _reported(line) if is_quoted else _value(line, any_sentence=False)
        elif (asked := _asked(line, is_troubled)) is not None:
            mode, value = asked
            found += (own := list(_value(value, any_sentence=True)) if mode and value else [])
            mode, has_values = "" if value else mode, bool(own)
        elif item := _ITEM.match(line):
            if mode or (of_title and item["box"]):
                value = line[item.end() :]
                is_marked = mode and _MARKED.fullmatch(value)
                found += _value(value, any_sentence=mode == "field" or bool(is_marked))
                has_values = True
        elif mode == "field" and (own := list(_value(line, any_sentence=not has_values))):
            found, has_values = found + own, True
        elif not line.startswith("<"):
            mode = "list" if _leads_in(line) else ""
    return _with_file(found)


def _without_tables(lines: list[str]) -> Iterator[str]:
    """A table whose first column holds tests becomes a list of them. Any other is left out."""
    holds_tests = False
    for line, below in zip_longest(lines, lines[1:], fillvalue=""):
        cell = line.strip("| ").partition("|")[0].strip()
        if "|" in line and _RULE.fullmatch(below):
            holds_tests = bool(re.fullmatch(r"(?i)\W*(?:(?:test|spec)s?(?: ?name| ?case)?|name)\W*", cell))
        elif not line.startswith("|") and not _RULE.fullmatch(line):
            yield line
        elif holds_tests and not _RULE.fullmatch(line):
            yield f"- {cell}"


def _reported(line: str) -> Iterator[Spot]:
    """A bot's quoted block holds a name as a report has it: `classname::name`."""
    owner, mark, own = line.partition("::")
    if mark and owner.strip() and own.strip() and not owner.endswith(".py"):
        yield Spot(reported_names.name_of(owner, own), 0, 0, Basis.CALLED)
    else:
        yield from _value(f"`{line}`", any_sentence=True)


def jobs(text: str) -> list[TestName]:
    """The answers to a form's question about jobs, which its reporter often puts in the title too."""
    answers = (match[1] for match in _JOBS.finditer(text))
    return [names.parse(name) for answer in answers for name in re.findall(r"\w[\w.-]*", answer)]


def _with_file(found: list[Spot]) -> list[Spot]:
    """A form may ask for a test's name and for its file. That is one test."""
    files = [spot.name.file for spot in found if spot.name.file and spot.name.is_suite]
    titles = [spot for spot in found if spot.name.steps and len(spot.name.parts) == 1]
    if (len(found), len(files), len(titles)) != (2, 1, 1):
        return found
    return [replace(titles[0], name=names.parse(names.joined(files[0], *titles[0].name.steps)))]


def may_list(text: str) -> bool:
    lower = text.lower()
    return any(word in lower for word in ("test", "spec", "flak", "[ ] ", "[x] "))


def _asked(line: str, is_troubled: bool) -> tuple[str, str] | None:
    """For a heading or a field: whether it asks for tests, and any answer on its own line."""
    heading, field = _HEADING.fullmatch(line), _FIELD.fullmatch(line)
    if not heading and not field:
        return None
    written, value = (
        (heading[1] or heading[2] or "", "") if heading else (field[1], field[2] or "") if field else ("", "")
    )
    words = " ".join(_TRIMMINGS.sub(" ", written).split())
    if _ASKS_FOR_FAILING.fullmatch(words) or (is_troubled and _ASKS_FOR_A_TEST.fullmatch(words)):
        return "field", value
    if not heading and value:  # "CartTest: adds tax" is an answer.
        return None
    return "list" if _leads_in(f"{words}:") else "", ""


def _leads_in(line: str) -> bool:
    return (
        line.endswith(":") and claims.asserts_trouble(line) and bool(re.search(r"(?i)\btests\b|flak", line))
    )


def _value(line: str, *, any_sentence: bool) -> Iterator[Spot]:
    """The name with which a line starts."""
    line = html.unescape(re.sub(r"</?(?:code|b|pre|li)>", "`", line)).strip()
    if re.search(r"(?i)\b(?:pass(?:e[sd])?|ok)\W*$", line) and not titled.is_specification(line):
        return
    lead = "Flaky test: "
    spots = mentions.proposed(lead + line, True)
    first = spots[0] if spots and not re.search(r"\w", (lead + line)[len(lead) : spots[0].start]) else None
    sentence = line.strip("`\"'*_ ")
    is_title = titled.is_specification(sentence) and (first is None or first.basis < Basis.CALLED)
    if first and not is_title and (first.basis >= Basis.CALLED or _is_located(first)):
        yield from (
            replace(spot, basis=max(spot.basis, Basis.CALLED)) for spot in spots if spot.basis >= first.basis
        )
    elif titled.is_sentence(sentence):
        is_answer = any_sentence and len(sentence.split()) >= 3 and not first and not _PROSE.search(sentence)
        if is_title or is_answer:
            # "The whole suite" is an answer too. People mark a name, or give it as it is written.
            is_name = is_title or line != sentence or sentence[0].islower() or "[It] " in sentence
            yield Spot(
                names.parse(titled.without_suite(sentence)), 0, 0, Basis.CALLED if is_name else Basis.SHAPE
            )


def _is_located(spot: Spot) -> bool:
    return words.is_located(spot.name) and conventions.is_among_tests(spot.name.label)
