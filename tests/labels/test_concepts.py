import pytest

from app.labels.rules.features import describe
from app.labels.rules.reading import read


@pytest.mark.parametrize(
    ("title", "said", "unsaid"),
    [
        ("It is not really flaky", "not-flaky", "flaky"),
        ("Not only slow but wrong", "slow", "not-slow"),
        ("Not sure why slow", "slow", "not-slow"),
        ("There is no memory leak", "not-leak", "leak"),
        ("PerformanceCounterTest", "test-name", "performance"),
        ("BrokerIT is unstable", "shaky+test-name", "test"),
        ("Test with flake8", "test", "flaky"),
        ("Fails 2 out of 50 runs", "fail+sometimes", "always"),
        ("It does not fail every time", "sometimes", "flaky"),
        ("It fails every time", "always", "sometimes"),
        ("Doesn’t compile", "unbuildable", "slow"),
    ],
)
def test_what_a_title_says(title, said, unsaid):
    cues = describe(title, read("")).cues
    assert f"title:{said}" in cues
    assert f"title:{unsaid}" not in cues
