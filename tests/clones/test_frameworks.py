"""Which files are tests, and what they declare.

A sample holds files, each after `--- PATH`, and after `===` every entry that they give.
"""

import re
from pathlib import Path

import pytest

from app.clones.rules.frameworks import FRAMEWORKS
from app.clones.rules.reading import Files
from app.config import Tests
from app.evidence import names

SAMPLES = {path.stem: path for path in sorted(Path(__file__).with_name("samples").glob("*.txt"))}


def sample(name):
    files, _, expected = SAMPLES[name].read_text().partition("===\n")
    _, *parts = re.split(r"^--- (.+)\n", files, flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True)), sorted(expected.splitlines())


def found(texts, source="clone", **configured):
    tests = Tests(**configured)
    files = Files({path: path for path in texts}, tests, source, texts.get if source == "clone" else {}.get)
    verdicts = ((entry.name, entry.counts_as_test(tests)) for own in files.entries.values() for entry in own)
    return sorted(name if is_test else f"helper {name}" for name, is_test in verdicts if is_test is not None)


def test_every_framework_has_a_sample():
    assert {each.name for each in FRAMEWORKS} <= set(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_entries_and_no_other(name):
    texts, expected = sample(name)
    assert found(texts) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_other_indentation_and_trailing_space_change_nothing(name):
    texts, expected = sample(name)
    wider = {path: re.sub(r"(?m)^[ \t]+", r"\g<0>\g<0>", text) for path, text in texts.items()}
    assert found({path: text.replace("\n", "  \n\n") for path, text in wider.items()}) == expected


def test_paths_alone_tell_scripts_from_their_harness():
    texts, expected = sample("scripts")
    by_content = ("test/jdk/lang/Rounding.java", "test/functional/combine_logs.py")
    paths = {path: None for path in texts if path not in by_content}
    assert found(paths, "tree") == [name for name in expected if name.removeprefix("helper ") in paths]


def test_paths_alone_call_nothing_a_helper_that_may_hold_tests():
    paths = [
        "tests/test_base.py",
        "tests/models.py",
        "tests/test_a.py",
        "tests/urls.py",
        "test/utils/format.js",
    ]
    paths += ["src/test/java/AbstractStoreTest.java", "src/test/java/StoreTestBase.java", "test/config.js"]
    assert found(dict.fromkeys(paths), "tree") == ["tests/test_a.py"]


def test_tests_of_an_unknown_runner_are_not_called_helpers():
    paths = ["tests/util/splice.c", "tests/core/env.c", "tests/tools/dump.sh", "tests/core/ref_helpers.c"]
    assert found(dict.fromkeys(paths, "")) == ["helper tests/core/ref_helpers.c"]


def test_the_configuration_overrides_conventions():
    texts = {
        "qa/check_ports.sh": "",
        "checks/ports.py": "def test_free(): ...\nclass TestUtils: ...\n",
        "tests/test_old.py": "def test_a(): ...\n",
        "tests/test_new.py": "def test_a(): ...\ndef test_demo(): ...\n",
    }
    assert found(texts, patterns=["check_*.sh", "checks/"], ignore=["test_old.py", "test_demo"]) == [
        "checks/ports.py",
        "checks/ports.py::test_free",
        "helper checks/ports.py::TestUtils",
        "helper tests/test_new.py::test_demo",
        "helper tests/test_old.py",
        "helper tests/test_old.py::test_a",
        "qa/check_ports.sh",
        "tests/test_new.py",
        "tests/test_new.py::test_a",
    ]


def test_a_base_with_a_namesake_is_taken_from_the_same_folder_or_not_at_all():
    base = "package {0};\nabstract class Base {{\n  @Test void of_{0}() {{}}\n}}"
    texts = {f"src/test/java/{each}/Base.java": base.format(each) for each in "ab"}
    texts |= {f"src/test/java/{p}/XTest.java": f"package {p};\nclass XTest extends Base {{}}" for p in "ac"}
    assert [name for name in found(texts) if "/" not in name] == ["a.XTest", "a.XTest.of_a", "c.XTest"]


def test_classes_that_extend_each_other_end():
    text = "class TestA(TestB):\n  def test_a(self): ...\nclass TestB(TestA): ...\n"
    assert "test_x.py::TestB::test_a" in found({"test_x.py": text})


def test_a_credential_in_a_title_is_not_kept():
    token = "ghp_" + "a1B2" * 9
    assert token not in str(found({"a.test.js": f"it('accepts {token}', () => {{}})"}))


@pytest.mark.parametrize(
    ("name", "reported"),
    [
        ("pytest", "tests.net.test_io.TestUnix.test_path"),
        ("junit", "hasNoSize(org.example.FooTest$WhenEmpty)"),
        ("go", "example.org/lamp/v2/wick.TestTrim/short"),
        ("rust", "queue::tests::drains"),
        ("gtest", "Ports/PortTest.IsFree/0"),
        ("boost", "fee_tests/rounds_up"),
        ("javascript", "login.spec.ts > form > keeps the draft"),
        ("scalatest", "FeeSuite › charges once"),
        ("scalatest", "bank.StackSpec › A stack should pop values"),
        ("exunit", "Tower.BellTest › ring/1 notifies every listener"),
        ("minitest", "Shop::CartTest#test_is_empty_at_first"),
        ("phpunit", "Shop\\Tests\\CartTest::testTotal"),
        ("dotnet", "Ledger.Tests.ParserTests+Dates.Leap"),
        ("bazel", "//src/net:socket_test"),
        ("scripts", "wallet_basic.py --descriptors"),
        ("scripts", "parallel/test-http-close"),
        ("scripts", "04012_join"),
    ],
)
def test_the_name_that_a_runner_reports_meets_one_entry(name, reported):
    wanted = names.parse(reported)
    known = (names.parse(each) for each in found(sample(name)[0]))
    assert sum(each.key == wanted.key and wanted.abbreviates(each) for each in known) == 1
