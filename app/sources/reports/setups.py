"""The cases that are no tests: what producers write when a class, a file or a package cannot run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.evidence import reported_names
from app.sources.reports.cases import Case, Role

CLASS_STAND_INS = frozenset({"initializationError", "executionError", "classMethod"})

_OF_CLASS = re.compile(
    r"(?:(?:setUp|tearDown)(?:Class|Module)|(?:before|after)(?:All|Class)|(?:setup|cleanup)Spec)(?:\(\))?"
    r"(?: \(([\w.]+)\))?|\(It is not a test.*"
)
_OF_SUITE = re.compile(r"\[(?:Synchronized|Report)?(?:Before|After)Suite\]|\[DeferCleanup \(Suite\)\]")
_HOOK = re.compile(r'(?:^| )"(?:before|after) (?:all|each)" hook\b')
_BLOCKED = re.compile(
    r"OneTimeSetUp: |TestFixtureSetUp failed|(?:Class|Assembly) Initialization method "
    r"|.{0,200}?(?:Class|Collection) fixture type '[^']{1,300}' threw in"
)
_NOT_BUILT = re.compile(r"\[(?:build|setup) failed\]")


def marked(entries: Iterable[Case]) -> list[Case]:
    """One suite's `entries`, each with its role. The fields of a `setup` name what it is the set-up of."""
    cases = list(entries)
    titles = (case.name.split(" > ") for case in cases if " > " in case.name)
    groups = {" > ".join(steps[:end]) for steps in titles for end in range(1, min(len(steps), 20))}
    return [_marked(case, groups, len(cases) == 1) for case in cases]


def _marked(case: Case, groups: set[str], is_alone: bool) -> Case:
    classname, name, first = case.classname, case.name, case.attempts[0]
    if _NOT_BUILT.fullmatch(name) or not (name or classname):
        return replace(case, role="run")
    if classname == "Test suite failed to run":
        return replace(case, classname="", role="setup")
    if first.message in ("collection failure", "collection skipped"):
        file = name.replace(".", "/") + ".py"
        is_module = not classname and (file in first.text or re.search(r"test[^./]*\.py$", file))
        return replace(case, name=file if is_module else name, role="setup")
    if name == "TestMain" and (not classname or case.failure):  # gotestsum
        return _whole(case, classname or case.suite, "run" if _NOT_BUILT.search(first.text) else "setup")
    if not name or name in CLASS_STAND_INS:
        return _whole(case, classname or case.suite)
    if _OF_SUITE.match(name):  # Ginkgo
        return replace(case, role="setup")
    if not case.failure:
        return case
    if found := _OF_CLASS.fullmatch(name):
        return _whole(case, found[1] or classname or case.suite)
    if name == "Failure" and first.message == "Runtime error":  # go-junit-report
        return _whole(case, classname)
    if hook := _HOOK.search(name):  # Mocha and Cypress
        group = name[: hook.start()] or _HOOK.split(classname)[0]
        return replace(_whole(case, group), role="setup" if group or case.file else "run")
    # Vitest names a group or a file, Node a file, and Surefire 2 the class.
    is_file = reported_names.is_script(name) and (classname == "test" or (name == classname and is_alone))
    if name in groups or is_file or (name == classname == case.suite and reported_names.is_class(name)):
        return replace(case, role="setup")
    return blocked(case)


def _whole(case: Case, place: str, role: Role = "setup") -> Case:
    return replace(
        case, classname=place, name="", role=role if place else "run", written=(case.classname, case.name)
    )


def blocked(case: Case) -> Case:
    """.NET's runners fail every test of a class whose set-up failed, and say so in the message."""
    failure = case.failure
    is_blocked = failure and case.classname and _BLOCKED.match(failure.message)
    return replace(case, role="blocked") if is_blocked else case


def is_place(suite: Case, cases: Sequence[Case]) -> bool:
    """Whether a suite that failed is the class or file of its `cases`, and not just the name of a run."""
    if not reported_names.is_telling(suite.suite):
        return False
    return all(not case.classname or suite.suite in case.classname or suite.file for case in cases)


def traceable(cases: list[Case]) -> list[Case]:
    """A file that could not be loaded fails the run, if the report's tests do not say which file is theirs.

    No later report could show that it has passed.
    """
    tests = [case for case in cases if case.role == "test"]
    fields = (text for case in tests for text in (case.file or "", case.classname, case.suite, case.name))
    if (
        not any(case.role == "setup" for case in cases)
        or not tests
        or any(map(reported_names.is_script, fields))
    ):
        return cases
    return [
        replace(case, role="run") if case.role == "setup" and reported_names.is_script(case.name) else case
        for case in cases
    ]
