import json

import pytest

from tests.bot.project import LIVE
from tests.harness import json_lines, run

NAME = "example-org/widgets"


@pytest.fixture
def cli(shadow):
    return lambda *arguments, **options: run(
        *arguments, env={"TRIAGEBOX_DATABASE_URL": shadow.box.url}, **options
    )


def test_config_is_shown_and_set(cli, shadow, tmp_path):
    shown = cli("config", NAME).stdout
    assert shown.startswith(f"# {NAME}, from the defaults\nmode: shadow\n")

    edited = shown.replace("hour: 9", "hour: 7")
    saved = json.loads(cli("config", NAME, "--set", "-", "--json", input=edited).stdout)
    assert (saved["source"], saved["config"]["digest"]["hour"]) == ("settings", 7)

    for source, cause in (("-", "digest.hour: "), (tmp_path / "missing.yml", "No such file")):
        refused = cli("config", NAME, "--set", source, input="digest: {hour: 25}")
        assert (refused.exit_code, cause in refused.stderr) == (1, True)
    assert "hour: 7" in cli("config", NAME).stdout

    shadow.configure(LIVE)
    shadow.configure("mode: loud")
    assert "is not in force as it stands: mode: " in cli("config", NAME).stderr
    assert cli("config", NAME, "--set", "-", input=edited).exit_code == 2


def test_the_backlog_the_log_the_brake_and_undo(cli, shadow):
    issue = shadow.open()
    assert "#1      would have added the label flaky-test: the model scored it" in cli("actions", NAME).stdout
    assert "1 of 1 missing labels. Nothing can be written: shadow mode." in cli("label-backlog", NAME).stdout

    shadow.say(issue, "/triage explain", by=issue.author)
    assert "explain: refused (example-reporter does not" in cli("actions", NAME, "--commands").stdout

    shadow.configure(LIVE)
    cli("brake", NAME, "--pull")
    batch = json.loads(cli("label-backlog", NAME, "--apply", "--json").stdout)["batch"]
    shadow.settle()
    assert (issue.labels, "holding 1" in cli("brake", NAME).stdout) == ([], True)
    assert "Brake: off" in cli("brake", NAME, "--release", "send").stdout
    shadow.settle()
    assert issue.labels == ["flaky-test"]

    [done] = json_lines(cli("actions", NAME, "--status", "done", "--json"))
    assert "Stopped 1. A worker will try" in cli("label-backlog", NAME, "--undo", batch).stdout
    shadow.settle()
    assert issue.labels == []
    assert "nothing to undo" in cli("undo", NAME, done["id"]).stderr
    assert "no failed action" in cli("actions", NAME, "--retry", done["id"]).stderr
