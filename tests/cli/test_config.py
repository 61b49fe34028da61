"""`triagebox config` changes what it is told to, and nothing that was saved is lost on the way."""

import json

import pytest

from app.events import Repo
from tests.bot.project import LIVE, flaky
from tests.examples import NAME, opened, payload, repository_json
from tests.harness import run

LABELS = {"flaky-test": {"name": None, "also": ["test-stability"], "apply": 0.95, "suggest": 0.6}}
LIST = "digest: {lists: [dev@example.org]}"


def config(*arguments, repo=NAME, input=None):
    result = run("config", repo, *arguments, input=input)
    assert result.exit_code == 0, result.stderr
    return result


def set_(text, *more, repo=NAME):
    return config("--set", "-", *more, repo=repo, input=text)


def in_force(repo=NAME):
    return json.loads(config("--json", repo=repo).stdout)["config"]


def tune(box, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    arguments = f"labels flaky-test --repo {NAME} --accept test-stability --apply 0.95 --suggest 0.6"
    assert run(*arguments.split()).exit_code == 0
    return box


@pytest.fixture
def tuned(quick_box, monkeypatch):
    quick_box.take(opened(1))
    return tune(quick_box, monkeypatch)


def test_a_file_changes_only_what_it_names_and_says_so(tuned):
    said = set_(LIST).stderr
    assert (in_force()["labels"], in_force()["digest"]["lists"]) == (LABELS, ["dev@example.org"])
    assert said.startswith('Changed digest.lists: [] -> ["dev@example.org"]\nKept, ')
    assert "labels.flaky-test.apply" in said
    changes = json.loads(set_("digest: {hour: 7}", "--json").stdout)["changes"]
    assert changes == [{"key": "digest.hour", "before": 9, "after": 7}]
    assert in_force()["digest"]["lists"] == ["dev@example.org"]


@pytest.mark.parametrize("text", ["", "# to do\n", "digest:\n  # hour: 7\n", "labels: {flaky-test: {}}"])
def test_a_file_that_names_nothing_changes_nothing(tuned, text):
    set_(LIST)
    before = in_force()
    said = set_(text).stderr
    assert in_force() == before
    assert "Nothing changed" in said


def test_the_round_trip_can_change_and_empty_a_setting(tuned):
    set_(LIST)
    edited = config().stdout.replace("apply: 0.95", "apply: 0.9").replace("  - dev@example.org\n", "")
    set_(edited)
    assert (in_force()["labels"]["flaky-test"]["apply"], in_force()["digest"]["lists"]) == (0.9, [])
    assert set_(config().stdout).stderr == "Nothing changed.\n"


def test_a_setting_a_section_or_everything_can_be_reset(tuned):
    set_("mode: live\ndigest: {hour: 7, day: friday}\nignore: {labels: [wontfix]}")
    set_("labels: {flaky-test: {suggest: null}}")
    config("--reset", "labels.flaky-test.also", "--reset", "digest")
    now = in_force()
    assert now["labels"] == {"flaky-test": {"name": None, "also": [], "apply": 0.95, "suggest": None}}
    assert (now["mode"], now["digest"]["hour"], now["digest"]["day"]) == ("live", 9, "monday")

    assert 'mode: "live" -> "shadow"' in set_(LIST, "--replace").stderr
    now = in_force()
    assert (now["labels"], now["ignore"]["labels"], now["digest"]["lists"]) == ({}, [], ["dev@example.org"])
    for arguments, cause in ((["--reset", "dig"], "no setting dig"), (["--replace"], "goes with --set")):
        refused = run("config", NAME, *arguments)
        assert (refused.exit_code, cause in refused.stderr) == (2, True)


def test_what_contradicts_the_file_gives_way_and_is_named(tuned):
    said = set_("labels: {flaky-test: {apply: 0.5}, performance: {name: Test-Stability}}").stderr
    assert in_force()["labels"]["flaky-test"] == {"name": None, "also": [], "apply": 0.5, "suggest": None}
    assert "labels.flaky-test.suggest: 0.6 -> null" in said


def test_labels_train_and_models_leave_the_other_settings_alone(tuned):
    set_(LIST)
    before = in_force()
    for command in ("train", "models --use shipped", "labels --decline bug"):
        assert run(*command.split()).exit_code == 0
    assert in_force() == before and before["labels"] == LABELS


def test_committing_the_file_keeps_the_saved_settings_that_it_does_not_name(shadow, monkeypatch):
    shadow.open()
    tune(shadow.box, monkeypatch)
    set_(f"{LIST}\nignore: {{authors: [example-robot]}}")
    shadow.configure(LIVE)
    assert shadow.open(*flaky(), by="example-robot").labels == []
    now = in_force()
    assert (now["mode"], now["labels"], now["digest"]["lists"]) == ("live", LABELS, ["dev@example.org"])
    assert "ignore.authors" in config().stderr

    # Taking a recipient out of the file must not bring back the one that it had replaced.
    shadow.configure(LIVE + "digest: {lists: [ci@example.org]}")
    assert in_force()["digest"]["lists"] == ["ci@example.org"]
    shadow.configure(LIVE)
    assert (in_force()["digest"]["lists"], in_force()["labels"]) == ([], LABELS)

    shadow.configure(None)
    now = in_force()
    assert (now["mode"], now["labels"], now["digest"]["lists"]) == ("shadow", LABELS, ["dev@example.org"])


def test_the_file_alone_decides_the_mode(shadow, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", shadow.box.url)
    set_(LIVE)
    shadow.configure("")
    assert in_force()["mode"] == "shadow"


def test_two_names_that_turn_out_to_be_one_repository_keep_the_settings_of_both(box, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    old, new = "example-org/gadgets", NAME
    box.take(opened(1, repo=Repo(old)), opened(2, repo=Repo(new)))
    set_("digest: {lists: [old@example.org], hour: 7}\nlabels: {performance: {apply: 0.9}}", repo=old)
    set_("digest: {lists: [new@example.org]}\nignore: {labels: [wontfix]}", repo=new)
    for repo, name in ((old, "flaky"), (new, "perf")):
        assert run("labels", "--repo", repo, "--decline", name).exit_code == 0
    renamed = {"repository": repository_json(new), "changes": {"repository": {"name": {"from": "gadgets"}}}}
    box.deliver("repository", payload("renamed") | renamed)

    now = in_force(old)
    assert now == in_force(new)
    assert (sorted(now["digest"]["lists"]), now["digest"]["hour"]) == (
        ["new@example.org", "old@example.org"],
        7,
    )
    assert (now["labels"]["performance"]["apply"], now["ignore"]["labels"]) == (0.9, ["wontfix"])
    assert box.tables_that_hold("['flaky', 'perf']") == {"repository_settings"}
