"""What kind of thing a report pastes: a compiler's error, a build command, a program, a stack trace.

"It doesn't compile" is a broken build above the output of `make`, but a user's own bug above a program.
"""

import re2

from app.text import one_line

_KINDS = {
    "compiler-error": r"\.(?:c|cc|cpp|cxx|cuh?|h|hpp|[sS]|mm?)[:(]\d+[^\n]{0,20}(?i:error)|COMPILATION ERROR"
    r"|\.(?:java|scala|kt):(?:\[\d+,\d+\]|\d+: error)|error (?:C|CS|TS)\d{4}|Compilation failure",
    "linker-error": r"undefined reference to|Undefined symbols for|unresolved external|\bld(?:\.\w+)?: ",
    "build-stopped": r"make(?:\[\d+\])?: \*\*\*|ninja: build stopped|CMake Error|BUILD FAIL|Build FAILED"
    r"|Failed to execute goal|Build did NOT complete|failed to build|configure: error|error MSB\d",
    "build-command": r"\./configure|\bcmake [-.]|bazel build|\bbuild\.(?:sh|bat|py)|\bmvn [-\w]|gradlew"
    r"|setup\.py (?:build|install|develop|bdist)|\bmake (?:-j|install)|npm run build",
    "program": r"\b(?:fn|int|void|func) main ?\(|(?m:^\s*(?:import \w|def \w+\(|impl\b|trait \w|struct \w))",
    "trace": r"Traceback \(most|(?m:^\s*at [\w$.<>]+ ?\()|stack backtrace|ImportError",
    "test-failed": r"Tests run: \d|<<< (?:FAILURE|ERROR)|AssertionError|(?m:^(?:--- )?FAIL:)|\[  FAILED  \]",
    "test-file": r"\b(?:tests?|specs?|__tests__)[/\\]\w[^\s]*\.\w|_(?:test|spec)\.\w+:\d",
    "perf-prefix": r"^(?i:perf(?:\([^)\n]{1,40}\))?!?:)",
    "bump": r"^(?:[\w()-]{1,20}: )?[Bb]umps? \S+ from v?\d",
    "timing": r"ns/(?:iter|op)|\breal\s+\d+m\d|\d ?ms/step|time\.time\(\)|perf_counter|timeit|Stopwatch",
    "ci-run": r"travis-ci\.|dev\.azure\.com/|/actions/runs/|circleci\.com/|/job/|/builders/"
    r"|cirrus-ci\.com/|buildkite\.com/|ci\.appveyor\.com/|/-/jobs/|//prow\.|//teamcity\.",
}
_PATTERNS = [(kind, re2.compile(pattern.encode())) for kind, pattern in _KINDS.items()]
_MARGIN = 80


def _any_kind() -> re2.Set:
    """All the patterns as one, so that a text is read once."""
    patterns = re2.Set.SearchSet()
    for pattern in _KINDS.values():
        patterns.Add(pattern.encode())
    patterns.Compile()
    return patterns


_ANY_KIND = _any_kind()


def find_signs(text: str) -> tuple[tuple[str, str], ...]:
    """Each kind that `text` shows, with the part of the line where it first does."""
    raw, signs = text.encode(errors="replace"), []
    for kind, pattern in (_PATTERNS[at] for at in sorted(_ANY_KIND.Match(raw) or ())):
        start, end = pattern.search(raw).span()
        before = raw[max(start - _MARGIN, 0) : start].rpartition(b"\n")[2].rpartition(b" ")[2]
        after = raw[end : end + _MARGIN].partition(b"\n")[0]
        signs.append((kind, one_line((before + raw[start:end] + after).decode(errors="ignore"))))
    return tuple(signs)
