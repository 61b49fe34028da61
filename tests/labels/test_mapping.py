import pytest

from app.labels.rules.mapping import is_certain, propose

PLAIN = {
    "flaky-test": ["Flaky", "kind/flake", "flaky-test", "module: flaky-tests", "FlakyTest", ":bug: flaky ❄"],
    "performance": ["type:performance", "I-slow", "Performance 🚀", "perf", "memory_leak", "C-Performance"],
    "build-failure": ["build-failure", "kind/build-error", "Broken build", "FTBFS"],
}
LIKELY = {
    "flaky-test": ["A-spurious", "test-stability", "intermittent", "known flaky on arm"],
    "performance": ["area/performance", "module: memory usage", "I-compiletime", "replication-performance"],
    "build-failure": ["build problem", "compile-error"],
}


@pytest.mark.parametrize(("table", "certain"), [(PLAIN, True), (LIKELY, False)])
def test_names_are_mapped_and_only_plain_ones_are_certain(table, certain):
    expected = {name: label for label, names in table.items() for name in names}
    assert propose(expected) == expected
    assert {name: is_certain(name) for name in expected} == dict.fromkeys(expected, certain)


def test_areas_and_look_alikes_are_not_mapped():
    names = ["build", "module: build", "type:build/install", "component:Build System", "B-unstable", "bug"]
    names += ["A-stability", "not-flaky", "performance-tests", "flake8", "snowflake", "mlperf", "", "性能"]
    names += ["needs-performance-review", "test-failure", "nix flake"]
    assert propose(names) == {}
    assert not any(map(is_certain, names))
