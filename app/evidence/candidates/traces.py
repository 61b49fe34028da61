"""The tests that stack traces ran through, and the helpers."""

import re
from dataclasses import dataclass, field

from app.evidence import conventions, names, paths
from app.evidence.conventions import can_be_case, is_base, is_case, is_suite
from app.evidence.names import TestName

JVM_FRAME = re.compile(r"\bat (?:[\w.@-]{0,80}/{1,2})?([\w$.]{1,300}+)(?:<\w+>)?\([\w .:$]{0,200}\)")
PYTHON_FRAME = re.compile(r'File "([^"\n]{1,400}\.py)", line \d+, in ([\w<>]+)')

_RUNNER_FRAME = re.compile(r"reflect\.|org\.junit\.(?:runners|internal|platform)|java\.lang\.invoke")


@dataclass(frozen=True, slots=True)
class Traced:
    tests: list[TestName] = field(default_factory=list)
    helpers: list[TestName] = field(default_factory=list)


def in_jvm(text: str) -> list[TestName]:
    """The methods that a runner called, or that are named as tests."""
    frames = [match[1] for match in JVM_FRAME.finditer(text)]
    found = []
    for frame, caller in zip(frames, [*frames[1:], ""], strict=False):
        owner, _, method = frame.rpartition(".")
        suite = owner.rpartition(".")[2]
        if not (is_suite(suite) or is_base(suite)) or not can_be_case(method) or _RUNNER_FRAME.search(frame):
            continue
        # JMH generates such a class for each benchmark.
        if suite.endswith("_jmhTest") or conventions.may_be_fixture(method):
            continue
        # A method that another of its own class called is a helper, whatever its name.
        is_helper = caller.startswith(f"{owner}.") and caller.removesuffix("$") != frame
        if _RUNNER_FRAME.search(caller) or (is_case(method) and not is_helper):
            found.append(frame)
    return [names.parse(frame) for frame in dict.fromkeys(found)]


def in_python(text: str) -> Traced:
    """Each traceback's outermost test: a test function, or a script that the project's harness called.

    A reporter's own `test_model.py` is neither.
    """
    tests: list[str] = []
    helpers: list[str] = []
    for trace in text.split("Traceback (most recent call last)") if 'File "' in text else ():
        is_in_harness, script, is_found = False, "", False
        for match in PYTHON_FRAME.finditer(trace):
            file, function = paths.in_project(match[1]), match[2]
            if "-packages" in match[1] or not paths.TEST_FOLDER.fullmatch(file.partition("/")[0]):
                continue
            if conventions.is_harness(file):
                is_in_harness = True
                helpers.append(file)
            elif file == script and is_case(function):
                helpers.append(f"{file}::{function}")
            elif is_found:
                continue
            elif conventions.is_test_file(file) and is_case(function):
                is_found = True
                tests.append(f"{file}::{function}")
            elif is_in_harness and conventions.is_among_tests(file):
                is_found, script = True, file
                tests.append(file)
    return Traced(*([names.parse(name) for name in dict.fromkeys(each)] for each in (tests, helpers)))
