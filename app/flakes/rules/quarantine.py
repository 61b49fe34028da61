"""Lists that make pytest, Maven or Gradle leave out flaky tests.

Names come from strangers' comments, and a build reads these files. So a name is written only if it is
made of characters that no format treats as an option, a wildcard or code. Any other is left out, and said so.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from app.evidence.names import TestName

Format: TypeAlias = Literal["pytest", "pytest-plugin", "maven", "gradle"]

_NODE_ID = re.compile(r"\w[\w./-]*\.py(?:::\w+)*")
_JVM_NAME = re.compile(r"\w[\w$]*(?:\.[\w$]+)*(?:#\w+)?")

_PYTEST_PLUGIN = '''\
"""Flaky tests, listed by Triagebox. Save as quarantine.py and run: python -m pytest -p quarantine"""

import re

QUARANTINED = [
{entries}]


def pytest_collection_modifyitems(config, items):
    # Whole names only, in any folder, with all their parameters.
    patterns = [re.compile(r"(^|/)" + re.escape(name) + r"($|::|@)") for name in QUARANTINED]
    flaky = {{item for item in items if any(p.search(item.nodeid.partition("[")[0]) for p in patterns)}}
    config.hook.pytest_deselected(items=list(flaky))
    items[:] = [item for item in items if item not in flaky]
'''
# Repeating Surefire's default exclude, `**/*$*`, in this file would drop every JUnit 5 @Nested test.
_MAVEN = """\
# Flaky tests, listed by Triagebox. Run: mvn test -Dsurefire.excludesFile=FILE
{entries}"""
_GRADLE = """\
// Flaky tests, listed by Triagebox. Run: gradle --init-script FILE.gradle test
allprojects {{
    tasks.withType(Test).configureEach {{
        filter.failOnNoMatchingTests = false
{entries}    }}
}}
"""


@dataclass(frozen=True, slots=True)
class Quarantine:
    """A file's text, and the tests that it could not list."""

    text: str
    left_out: tuple[tuple[TestName, str], ...]
    """Each with the reason."""


@dataclass(frozen=True, slots=True)
class _Dialect:
    selector: Callable[[TestName], str | None]
    safe: re.Pattern[str]
    entry: Callable[[str], str]
    file: str


# JUnit 4 adds a test's parameters to its name, in brackets, so each JVM entry has a second pattern.
def _maven_entry(selector: str) -> str:
    owner, mark, method = selector.partition("#")
    path = "**/" + owner.replace(".", "/")
    return f"{path}#{method}\n{path}#{method}[*]" if mark else path


def _gradle_entry(selector: str) -> str:
    return "\n".join(f"        filter.excludeTestsMatching('{selector}{tail}')" for tail in ("", "[*"))


_DIALECTS: dict[Format, _Dialect] = {
    "pytest": _Dialect(TestName.pytest_id, _NODE_ID, "--deselect={}".format, "{entries}"),
    "pytest-plugin": _Dialect(TestName.pytest_id, _NODE_ID, '    "{}",'.format, _PYTEST_PLUGIN),
    "maven": _Dialect(TestName.maven_filter, _JVM_NAME, _maven_entry, _MAVEN),
    "gradle": _Dialect(TestName.gradle_filter, _JVM_NAME, _gradle_entry, _GRADLE),
}


def write(tests: Iterable[TestName], form: Format, *, known: Iterable[TestName] = ()) -> Quarantine:
    """The list of `tests` in `form`, sorted.

    pytest's `--deselect` matches by prefix, so `test_norm` would silently take `test_norm_large` with it.
    Give the project's `known` tests, and such a name is left out of the `pytest` list instead.
    """
    dialect = _DIALECTS[form]
    selectors = {test: dialect.selector(test) for test in sorted(tests)}
    healthy = (
        sorted({each.pytest_id() or "" for each in known} - set(selectors.values()))
        if form == "pytest"
        else []
    )
    entries, left_out = set(), []
    for test, selector in selectors.items():
        if selector is None:
            left_out.append((test, f"not a name that {form} can select"))
        elif not dialect.safe.fullmatch(selector):
            left_out.append((test, "its name has characters that the list cannot hold safely"))
        elif bystander := _longer_name(selector, healthy):
            left_out.append((test, f"pytest would also leave out {bystander}; use the pytest-plugin format"))
        else:
            entries.add(dialect.entry(selector) + "\n")
    return Quarantine(dialect.file.format(entries="".join(sorted(entries))), tuple(left_out))


def _longer_name(selector: str, names: list[str]) -> str | None:
    """One of the sorted `names` that starts with `selector` without being inside it."""
    for index in range(bisect_right(names, selector), len(names)):
        if not names[index].startswith(selector):
            break
        if not names[index].startswith(selector + "::"):
            return names[index]
    return None
