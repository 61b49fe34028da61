"""What an older version stored under a test's class stays with the test once reports name its place."""

import pytest
from sqlalchemy import update

from app.flakes import flake_corrections
from app.store.tables.flakes import ci_tests
from tests.examples import MAINTAINER
from tests.flakes.example_runs import only, register, repository
from tests.flakes.test_setups import BUSY, HOOK, case, send, suite

FILE = "src/login.test.js"
# The name that the release stored, the fields of the case, its suite, and the name now.
NAMES = [
    ("form keeps it", ("form keeps it", "form keeps it", FILE), "form", f"{FILE} › form keeps it"),
    ("form › keeps it", ("form", "keeps it", FILE), "form", f"{FILE} › form › keeps it"),
    (f"{FILE} › form > keeps it", (FILE, "form > keeps it", ""), FILE, f"{FILE} › form › keeps it"),
    ("test › keeps it", ("test", "keeps it", ""), "form", "form › keeps it"),
    ("a.spec.js.loads", ("a.spec.js", "loads", ""), "a.spec.js", "a.spec.js › loads"),
    ("Retries", ("", "Retries", ""), "Upload", "Upload › Retries"),
    ("src/net/io_test", ("", "src/net/io_test", ""), "src/net/io_test", "//src/net:io_test"),
]


def flake(box, classname, name, file, commit, suite_name="", minute=0):
    for attempt, error in enumerate((BUSY, ""), 1):
        send(box, suite(case(classname, name, error, file), suite_name), commit, minute, attempt=attempt)


def released(box, name):
    """A flake under `name`, as the migration leaves it."""
    flake(box, "", name, "", "aaaaaaa")
    with box.store.write() as connection:
        connection.execute(update(ci_tests).values(later_name=""))


@pytest.mark.parametrize(("old", "fields", "suite_name", "new"), NAMES)
def test_counts_and_a_snooze_stay_with_the_test(quick_box, old, fields, suite_name, new):
    released(quick_box, old)
    flake_corrections.snooze(quick_box.context, repository(quick_box), old, "2099-01-01", MAINTAINER)
    flake(quick_box, *fields, "bbbbbbb", suite_name, 10)
    assert not register(quick_box)
    entry = only(quick_box, shelf="snoozed")
    assert (entry["test"], entry["runs"], entry["snoozed_until"][:4]) == (new, 4, "2099")


@pytest.mark.parametrize(("old", "fields", "suite_name", "new"), NAMES)
def test_a_dismissal_holds(quick_box, old, fields, suite_name, new):
    released(quick_box, old)
    flake_corrections.dismiss(quick_box.context, repository(quick_box), old, MAINTAINER)
    flake(quick_box, *fields, "bbbbbbb", suite_name, 10)
    assert not register(quick_box)


@pytest.mark.parametrize(("old", "fields", "suite_name", "new"), NAMES)
def test_a_merge_holds(quick_box, old, fields, suite_name, new):
    released(quick_box, old)
    flake(quick_box, "org.example.ATest", "b", "", "ccccccc")
    flake_corrections.merge(quick_box.context, repository(quick_box), old, "org.example.ATest.b", MAINTAINER)
    flake(quick_box, *fields, "bbbbbbb", suite_name, 10)
    assert (only(quick_box)["test"], only(quick_box)["runs"]) == ("org.example.ATest.b", 6)


def test_a_name_that_was_two_tests_goes_to_neither(quick_box):
    released(quick_box, "Retries")
    for attempt, error in enumerate((BUSY, ""), 1):
        both = "".join(suite(case("", "Retries", error), name) for name in ("Upload", "Download"))
        send(quick_box, both, attempt=attempt)
    assert {name: entry["runs"] for name, entry in register(quick_box).items()} == dict.fromkeys(
        ("Retries", "Upload › Retries", "Download › Retries"), 2
    )


def test_a_name_that_this_version_stored_is_never_tied(quick_box):
    flake(quick_box, "", "Retries", "", "aaaaaaa")
    flake(quick_box, "", "Retries", "", "bbbbbbb", "Upload")
    assert len(register(quick_box)) == 2


def test_a_hook_that_was_stored_as_a_test_becomes_its_group(box):
    released(box, f"db {HOOK}")
    send(box, suite(case(HOOK, f"db {HOOK}", BUSY, FILE), "db"), "bbbbbbb", 10)
    assert only(box)["test"] == f"{FILE} › db"
