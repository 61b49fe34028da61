"""A release that changes a rule draws the stored conclusions again."""

import shutil

import pytest

from app.pipeline import upgrade
from app.store import stored_settings
from app.store.tables.decisions import summaries
from app.store.tables.flakes import test_notes as mentions
from tests.examples import closed, commit, opened
from tests.harness import ROOT, json_lines, run


@pytest.mark.parametrize(
    "changed",
    [
        "evidence/runners/gradle.toml",
        "lifecycle/closers.py",
        "flakes/rules/mentions.py",
        "labels/rules/shipped.npz",
    ],
)
def test_any_change_to_a_rule_or_the_model_is_a_new_version(tmp_path, changed):
    ignored = shutil.ignore_patterns("__pycache__", "web")
    before, after = (shutil.copytree(ROOT / "app", tmp_path / name, ignore=ignored) for name in "ab")
    (after / changed).write_bytes((after / changed).read_bytes() + b" ")
    assert upgrade.version() == upgrade.version(before) != upgrade.version(after)


def test_the_first_command_of_a_new_release_mends_what_the_last_concluded(box):
    box.take(opened(1, 0, "Flaky test: tests/test_a.py::test_b"), commit(40, "Fixes #1"), closed(1, 40))
    env = {"TRIAGEBOX_DATABASE_URL": box.url}
    right = [json_lines(run(command, "--json", env=env)) for command in ("list", "flakes")]
    with box.store.write() as connection:
        connection.execute(summaries.update().values(outcome="not-planned"))
        connection.execute(mentions.update().values(name="test_wrong"))
        stored_settings.put(connection, "made-with", {"reading": "as 0.1.0 wrote it"})
    assert [json_lines(run(command, "--json", env=env)) for command in ("list", "flakes")] == right
