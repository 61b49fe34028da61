"""The Action and the workflows that the manual offers."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from app.run.job import KEEPING
from tests.bot.project import LIVE, flaky
from tests.harness import ROOT
from tests.run.actions import WORKFLOWS, workflow
from tests.run.runner import ACTION, Runner

FILES = sorted(path.name for path in WORKFLOWS.iterdir())
STEPS = [
    *ACTION["runs"]["steps"],
    *(step for file in FILES for job in workflow(file)["jobs"].values() for step in job["steps"]),
]


def lint(folder, texts):
    if (program := shutil.which("actionlint")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("actionlint is not on the PATH")
    for made in (".git", ".github/workflows"):
        (folder / made).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", folder)
    for name, text in texts.items():
        (folder / ".github/workflows" / name).write_text(text)
    return subprocess.run([program], cwd=folder, capture_output=True, text=True)


def test_actionlint_accepts_the_workflows(tmp_path):
    texts = {file: (WORKFLOWS / file).read_text() for file in FILES}
    # As a local action, its file and its inputs are checked too.
    texts |= {
        f"local-{file}": text.replace("OWNER/triagebox@COMMIT\n", "./\n")
        for file, text in texts.items()
        if file != "plain.yml"
    }
    # It does not look into a composite action's steps, so they are given to it as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    texts["steps.yml"] = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    ended = lint(tmp_path, texts)
    assert (ended.returncode, ended.stdout) == (0, "")


def test_the_check_can_fail(tmp_path):
    text = (WORKFLOWS / "pages.yml").read_text().replace("OWNER/triagebox@COMMIT", "./")
    assert (
        '"folder" is not defined'
        in lint(tmp_path, {"a.yml": text.replace("site: site", "folder: site")}).stdout
    )


def test_nothing_is_spliced_into_a_script_or_checked_out_and_all_is_pinned():
    for step in STEPS:
        assert "${{" not in step.get("run", "")
        assert "github.event." not in repr(step)
        assert re.fullmatch(
            r"|OWNER/triagebox@COMMIT|actions/(?!checkout)[\w/-]+@[0-9a-f]{40}", step.get("uses", "")
        )


@pytest.mark.parametrize("file", FILES)
def test_runs_take_turns_and_no_pull_request_starts_one(file):
    found = workflow(file)
    assert found["concurrency"] == "triagebox"
    assert found["on"].keys() == {"issues", "issue_comment", *KEEPING}


def test_the_manual_shows_the_workflow_as_it_is():
    assert (WORKFLOWS / "triagebox.yml").read_text() in (ROOT / "docs/action.md").read_text()


@pytest.mark.slow
def test_the_plain_steps_do_the_same(github, tmp_path):
    runner = Runner(github, tmp_path, file="plain.yml")
    runner.configure(LIVE)
    runner.on_schedule()
    issue = github.open_issue(runner.repo, "Flaky test: $(touch owned) `touch owned`", flaky()[1])
    assert "added the label flaky-test" in runner.on_events().summary
    assert (issue.labels, len(runner.caches), list(tmp_path.rglob("owned"))) == (["flaky-test"], 1, [])


@pytest.mark.slow
def test_a_scheduled_run_writes_the_site(github, tmp_path):
    runner = Runner(github, tmp_path, file="pages.yml")
    github.open_issue(runner.repo, *flaky())
    runner.on_schedule()
    assert any("test_resize_keeps_ratio" in page.read_text() for page in runner.uploaded.rglob("*.html"))


@pytest.mark.slow
def test_a_failed_run_still_saves_its_store(github, tmp_path):
    runner = Runner(github, tmp_path)
    runner.configure("mode: lvie\n")
    runner.on_schedule(status=1)
    assert len(runner.caches) == 1
