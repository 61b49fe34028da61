"""The configuration's word on which paths and names are tests."""

import pytest

from app.config import RepoConfig, Tests, config_changes, config_file


@pytest.mark.parametrize(
    ("glob", "text", "fits"),
    [
        ("tests/legacy/", "tests/legacy/test_a.py", True),
        ("tests/legacy/", "src/tests/legacy/test_a.py", False),
        ("tests/*.py", "tests/test_a.py::TestB::test_c[1]", True),
        ("tests/*.py", "tests/deep/test_a.py", False),
        ("tests/**/*.py", "tests/deep/er/test_a.py", True),
        ("*.spec.ts", "src/login.spec.ts › form › keeps the draft", True),
        ("keeps the *", "src/login.spec.ts › form › keeps the draft", True),
        ("check_*.sh", "qa/check_ports.sh", True),
        ("check_*.sh", "check_ports.sh --ipv6", True),
        ("check_*.sh", "qa/check_ports.sh.orig", False),
        ("*TestKit", "org.example.ClusterTestKit.start", True),
        ("org.example.FooTest", "org.example.FooTest#testBar", True),
        ("FooTest.testBar", "org.example.FooTest.testBar", True),
        ("FooTest", "org.example.FooTestCase.testBar", False),
        ("org.example.slow.*", "org.example.slow.FooTest.testBar", True),
        ("footest", "FooTest", False),
        ("测试/*.py", "测试/登录.py", True),
        ("a b+c/", "a b+c/d.py", True),
    ],
)
def test_a_glob_fits_a_name_or_a_part_of_it(glob, text, fits):
    assert Tests(patterns=[glob]).says(text) is (True if fits else None)
    assert Tests(ignore=[glob]).says(text) is (False if fits else None)


def test_ignore_wins_and_a_later_glob_takes_back_an_earlier_one():
    tests = Tests(patterns=["qa/*.py", "!qa/util.py"], ignore=["qa/old_*", "!qa/old_but_good.py"])
    said = {name: tests.says(f"qa/{name}.py") for name in ("new", "util", "old_one", "old_but_good")}
    assert said == {"new": True, "util": None, "old_one": False, "old_but_good": True}


def test_a_glob_that_would_backtrack_for_years_is_answered():
    assert Tests(patterns=["*a" * 10 + "b"]).says("a" * 100_000) is None


@pytest.mark.parametrize(
    ("globs", "problem"),
    [
        (["*a" * 11], "more than 10 wildcards"),
        (["[z-a].py"], "is not a glob"),
        (["# note"], "is not a glob"),
        ([""], "1 to 200 characters"),
        ([f"a{n}" for n in range(101)], "more than 100 items"),
    ],
)
def test_a_glob_that_cannot_be_used_is_refused_with_its_cause(globs, problem):
    with pytest.raises(config_file.BadConfig, match=f"tests.patterns.*{problem}"):
        config_file.named(f"tests: {{patterns: {config_changes.written(globs)}}}".encode())


def test_two_full_lists_can_be_united():
    first, second = (RepoConfig(tests={"ignore": [f"{each}{n}" for n in range(100)]}) for each in "ab")
    assert config_changes.united(first, second).tests == first.tests
