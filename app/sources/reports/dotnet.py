"""What .NET's three formats share: how they write a test's name and its failure."""

import re

from app.sources.reports import setups
from app.sources.reports.cases import Attempt, Case, Result
from app.sources.reports.elements import MAX_NAME, Element, plain, whole_lines

_ARGUMENTS = r"""((?:<[^()]*>)?(?: ?\((?:"(?:[^"\\]|\\.)*+"|[^")])*+\))?)"""
_FULL_NAME = re.compile(rf"((?:[\w+`]++\.)*[\w+`]++){_ARGUMENTS}\.(\w++(?: ?[(<].*)?)", re.S)
_CLASS = re.compile(r"([^(<,]*+)((?:[(<].*)?)", re.S)
_METHOD = re.compile(r"(\w++) ?((?:[(<].*)?)", re.S)
_CLEANUP = re.compile(r"\[Test (\w+ )?Cleanup Failure \((.*)\)\].*", re.S)
_EXCEPTION = re.compile(r"([\w.+`]+(?:Exception|Error)) : ")


def case(classname: str, title: str, method: str, attempts: list[Attempt]) -> Case:
    """A test as its class and method. A fixture's arguments, and a display name, become its parameters."""
    if cleanup := _CLEANUP.fullmatch(title):
        own = case("", cleanup[2], "", attempts)
        if cleanup[1] in (None, "Case ", "Method "):
            return own
        place = (classname or own.classname) if cleanup[1] == "Class " else ""
        return Case(place, "", (), None, own.outcome, own.attempts, "setup" if place else "run")
    classname = re.sub(r"^([\w.+`]+), .*", r"\1", classname)  # Visual Studio adds the assembly.
    if not classname and (whole := _FULL_NAME.fullmatch(title)):
        classname = whole[1] + whole[2]
    title, method = (each.removeprefix(f"{classname}.") for each in (title or method, method))
    classname, fixture = found.groups() if (found := _CLASS.match(classname)) else (classname, "")
    classname = re.sub(r"`\d+", "", classname).replace("+", ".")
    shown, declared = _METHOD.fullmatch(title), _METHOD.fullmatch(method)
    if declared and (not shown or shown[1] != declared[1]):
        title = f"{declared[1]}({title}){fixture}"
    elif shown:
        arguments = shown[2] + fixture
        is_plain = not arguments or (arguments.startswith("(") and arguments.endswith(")"))
        title = shown[1] + (arguments if is_plain else f"[{arguments}]")
    is_flaky = len(attempts) > 1 and attempts[-1].result == "passed"
    outcome = attempts[-1].result
    return setups.blocked(Case(classname, title, (), None, "flaky" if is_flaky else outcome, tuple(attempts)))


def hand_up(element: Element, parent: Element) -> None:
    """Give an element's message, trace or output to the one around it, on their way to a test."""
    if element.text:
        parent.texts.setdefault(element.tag.lower().replace("-", ""), element.text)
    parent.texts = element.texts | parent.texts


def attempt(result: Result, seconds: float | None, element: Element) -> Attempt:
    """An attempt, with the texts that were handed up to `element`."""
    if result not in ("failed", "error"):
        return Attempt(result, seconds)
    message, trace = (plain(element.texts.get(kind, "")) for kind in ("message", "stacktrace"))
    if thrown := _EXCEPTION.match(message[:MAX_NAME]):
        message = f"{thrown[1]}: {message[thrown.end() :]}"
    # A trace here does not repeat the message, as Java's does.
    text = f"{message}\n{trace}".strip() or whole_lines(element.texts.get("stdout", ""))
    return Attempt(result, seconds, message[:MAX_NAME], text, element.texts.get("exception", ""))
