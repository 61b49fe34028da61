"""What the author wrote above a run: the command, a label, and whether it is the old code or the new."""

import re
from dataclasses import dataclass
from enum import IntEnum

from app.text import shorten


class Age(IntEnum):
    """Where a run's code stands in history. The main branch is after a release, but before a patch."""

    BEFORE = 0
    RELEASE = 1
    MAIN = 2
    AFTER = 3


_CHANGE = r"(?:(?:this|the|my|that) )?(?:pr|pull request|patch|change|fix|commit)(?:e?s)?"
_AGE = re.compile(
    r"(?<![a-z\d])(?:"
    rf"(?P<BEFORE>before|old(?:er)?|baseline|previous(?:ly)?|original|unpatched|good|prior to"
    rf"|(?:without|w/o) {_CHANGE}|(?:after |with )?revert(?:ed|ing)?)"
    rf"|(?P<AFTER>after(?:wards)?|new(?:er)?|now|patched|proposed|regressed|bad|with {_CHANGE}|pr"
    r"|(?:this|my) (?:branch|patch|change|commit))"
    r"|(?P<MAIN>master|(?<![/_])main(?![.(_])|trunk|nightly|head|latest|current(?:ly)?)"
    r"|(?P<RELEASE>stable)"
    r")(?![a-z\d(])",
    re.I,
)
_VERSION = re.compile(
    r"(?<![\d.])(?<!\d:)(\d{1,4}(?:\.\d{1,4}){1,2})(?![\d.]*+ ?(?:[a-zµ]?s\b|sec|%|x\b|[KMG]i?B))"
)
_FENCE = re.compile(r"```|~~~|\{(?:code|noformat)\b|</?pre>")
_PROMPT = re.compile(
    r"(?:\S{0,80}(?: \S{1,80})?[$%❯]|\+{1,3}|>{1,3}|➜|julia>|(?:\[ins\] )?(?:In )?\[\d+\]:?) +(?=\S)"
)
_TIMED = re.compile(
    r"(?:^|; |&& )(?:(?:/usr/bin/|\\)?time(?: -[pvl])?|@b?time|%time(?:it)?|python\S* -m timeit) +(.+)"
)
_HEADING = re.compile(r"#{1,6} |// ?|\*\*|h\d\. |(?:<details>)?<summary>")
_FOLD = re.compile(r"</?(?:details|summary|b|strong)>")
_BARE_LABEL = re.compile(r"[A-Za-z\d][\w.()+=,-]*+(?: [\w.()#@+=,-]++){0,3}$")
_LOG_LINE = re.compile(r"\w\.\w{1,4}:\d|\(\w+\.o\)|^Traceback|backtrace:$")
_TOOL_HEADING = re.compile(
    r"running \d+ tests?|Benchmark\s|goos:|goarch:|pkg:|cpu:|CPU Caches:|\W+$|=+ slowest"
)


@dataclass(frozen=True, slots=True)
class Caption:
    """What is known of a run from the lines above it."""

    label: str | None = None
    command: str | None = None
    age: Age | None = None
    version: tuple[int, ...] | None = None


def is_fence(line: str) -> bool:
    """Whether `line` opens or closes a code block."""
    return _FENCE.match(line) is not None


def is_remark(line: str) -> bool:
    """Whether `line` looks typed by a person rather than printed by a tool."""
    if _TOOL_HEADING.match(line):
        return False
    return bool(
        line.endswith(":")
        or len(line.split()) <= 4
        or _HEADING.match(line)
        or _PROMPT.match(line)
        or command(line)
    )


def command(line: str) -> str | None:
    """The command or expression that `line` asks to have timed."""
    prompt = _PROMPT.match(line)
    timed = _TIMED.search(line[prompt.end() :] if prompt else line)
    return shorten(timed[1].partition(" #")[0], 120) if timed else None


def without_ages(words: str) -> str:
    """`words` less those that name a place in history."""
    return _AGE.sub(" ", words)


def version(line: str) -> tuple[int, ...] | None:
    """The version that `line` names, if it names just one."""
    found = set(_VERSION.findall(line))
    return tuple(map(int, found.pop().split("."))) if len(found) == 1 else None


def read(lines: list[str]) -> Caption:
    """Read upwards through `lines`, as far as the words that introduce the run."""
    timed = age = bare = None
    above_fence, adjacent = False, True
    for line in reversed(lines):
        if is_fence(line):
            if above_fence:
                break
            above_fence = True
        elif _TOOL_HEADING.match(line) and not above_fence:
            continue
        elif not above_fence and ((typed := command(line)) or _PROMPT.match(line)):
            timed, adjacent = timed or typed, True
            age = age_in(line) if age is None else age
        elif above_fence or _introduces(line, adjacent):
            sentence = line.rpartition(". ")[2]
            release = version(sentence)
            known = (age_in(sentence), age, Age.RELEASE if release else None)
            label = shorten(_FOLD.sub("", sentence).strip("#*/:_- "), 120) or None
            caption = Caption(label, timed, next((each for each in known if each is not None), None), release)
            # A few bare words may be a program's output, so a clearer caption above them counts for more.
            if above_fence or caption.age is not None or not _BARE_LABEL.match(line):
                return caption
            adjacent = False
            bare = caption
        else:
            adjacent = False
    return Caption(bare.label if bare else None, timed, age)


def _introduces(line: str, adjacent: bool) -> bool:
    """A heading or a colon introduces all that follows; a few bare words only the line below them."""
    if _LOG_LINE.search(line):
        return False
    return bool(line.endswith(":") or _HEADING.match(line) or (adjacent and _BARE_LABEL.match(line)))


def age_in(sentence: str) -> Age | None:
    """The one place in history that `sentence` names."""
    if sentence.count(" ") > 12 and not sentence.endswith(":"):
        return None  # In running prose, "old" and "new" are seldom about the run below.
    ages = {Age[str(match.lastgroup)] for match in _AGE.finditer(sentence)}
    # "Before (master)" is a before; "before and after" says nothing of the run below it.
    ages = ages & {Age.BEFORE, Age.AFTER} or ages
    return ages.pop() if len(ages) == 1 else None
