"""Propose which of a tracker's own label names mean one of ours."""

import re
from collections.abc import Iterable

_MAX_NAME = 200
_EMOJI_CODE = re.compile(r"(?<!\w):\w+:")
_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")


def _phrases(text: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


# Prefixes that say what kind of issue it is, as in `kind/flake` and `I-slow`.
_KINDS = _phrases("kind, type, t, c, i, is, issue, category, cat, bug, problem, status, tenet, theme, label")
# Prefixes that say where in the project it lies. `area/perf` may be the benchmark suite.
_AREAS = _phrases("a, area, module, mod, component, comp, topic, scope, domain, team, sig, tag, ci, o")

_PLAIN = {
    "flaky-test": _phrases(
        """flaky, flakey, flake, flakes, flakiness, flaky test, flaky tests, flakey test, flakey tests,
        flakytest, test flaky, tests flaky, test flake, test flakes, test flakiness, flaky ci, flaky spec,
        flaky failure, failure flaky test, intermittent test, intermittent test failure, unstable test,
        unstable tests, flapping test, random test failure"""
    ),
    "performance": _phrases(
        """performance, perf, slow, slowness, slowdown, performance issue, performance bug,
        performance problem, performance regression, perf regression, performance improvement, memory leak"""
    ),
    "build-failure": _phrases(
        """build failure, build failures, build fail, build fails, build failed, build error, build errors,
        build break, build breakage, build broken, broken build, failing build, failed build, ftbfs,
        fails to build, compile failure, compilation failure"""
    ),
}
_LIKELY = {
    "flaky-test": _phrases(
        """spurious, spurious failure, intermittent, intermittent failure, test stability, test instability,
        test reliability, random failure, nondeterministic test, deflake"""
    ),
    "performance": _phrases(
        """optimization, optimisation, speed, latency, memory usage, memory consumption, cpu usage,
        high memory, high cpu, compiletime, compile time, compilemem, slow use case, scalability, heavy"""
    ),
    "build-failure": _phrases(
        """build problem, build issue, build issues, compile error, compilation error, link error,
        linker error"""
    ),
}
_TELLING = {"flaky": "flaky-test", "flakey": "flaky-test", "performance": "performance"}
# These turn a name into something else: `not-flaky`, `performance-tests`, `needs-performance-review`.
_CONTRARY = _phrases("not, no, non, needs, need, run, skip, review, reviewed, tool, tools, docs, nix, model")
_TOOLING = _phrases("test, tests, testing, benchmark, benchmarks, monitoring, counter, counters, dashboard")


def propose(names: Iterable[str]) -> dict[str, str]:
    """Our label for each of `names` that seems to mean one. Areas such as `module: build` mean none."""
    return {name: found[0] for name in names if (found := _meaning(name))}


def is_certain(name: str) -> bool:
    """Whether `name` is so plain that its mapping may be used before a maintainer confirms it."""
    found = _meaning(name)
    return found is not None and found[1]


def _meaning(name: str) -> tuple[str, bool] | None:
    """Our label for `name`, and whether that is certain."""
    words = [word.lower() for word in _WORD.findall(_EMOJI_CODE.sub(" ", name[:_MAX_NAME]))]
    is_area = False
    while len(words) > 1 and (words[0] in _KINDS or words[0] in _AREAS):
        is_area |= words.pop(0) in _AREAS
    phrase = " ".join(words)
    for label, plain in _PLAIN.items():
        if phrase in plain:
            # Only flaky tests are a fault even as an area.
            return label, label == "flaky-test" or not is_area
        if phrase in _LIKELY[label]:
            return label, False
    if _CONTRARY.isdisjoint(words):
        for word, label in _TELLING.items():
            if word in words and (label == "flaky-test" or _TOOLING.isdisjoint(words)):
                return label, False
    return None
