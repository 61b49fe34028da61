"""A repository on the fake GitHub that has Triagebox's workflow, with the Actions cache and the events."""

import json
import shutil
from dataclasses import dataclass

import yaml

from app.config import config_file
from app.run.job import KEEPING
from tests import harness
from tests.fake_github.model import ACTIONS_BOT, MAINTAINER

WORKFLOWS = harness.ROOT / "docs/workflows"
NAME = "Triagebox"


def workflow(file="triagebox.yml"):
    found = yaml.safe_load((WORKFLOWS / file).read_text())
    # YAML 1.1 reads `on` as true.
    return found | {"on": found[True]}


@dataclass
class Ended:
    status: int
    counts: dict | None
    log: str
    summary: str


class Actions:
    """Runs `triagebox run` in this process. `runner.py` has the same with the workflow's own steps."""

    def __init__(self, github, folder, repo=None, file="triagebox.yml"):
        self.github, self.folder, self.workflow = github, folder, workflow(file)
        self.repo = repo or github.add_repository()
        self.repo.workflows[NAME] = github.now()
        self.permissions = {
            name.replace("-", "_"): level for name, level in self.workflow["permissions"].items()
        }
        self.caches = []
        """The saved stores, the newest last."""
        self.events = []
        """Those that would start the workflow, and have not yet."""
        self.env = {}
        github.announce = self._notice
        github.limits.hourly = 1000

    def _notice(self, name, action, repo, by=MAINTAINER, **objects):
        if by != ACTIONS_BOT and action in self.workflow["on"].get(name, {}).get("types", ()):
            shapes = self.github.shapes
            objects |= {"action": action, "repository": shapes.repository(repo), "sender": shapes.user(by)}
            self.events.append((name, objects))

    def configure(self, text):
        self.github.push(self.repo, {config_file.PATH: text})

    def on_events(self, **options):
        """Run the workflow for each event that waits. Returns how the last run ended."""
        events, self.events = self.events, []
        return [self.run(*event, **options) for event in events][-1] if events else None

    def on_schedule(self, minutes=60, **options):
        self.github.clock.advance(minutes=minutes)
        return self.run("schedule", {"schedule": "23 * * * *"}, **options)

    def run(self, event, payload, arguments=(), status=0, again=None):
        github = self.github
        github.clock.advance(seconds=30)
        run = github.rerun(again) if again else github.start_run(self.repo, NAME, event=event)
        self.last_run, temp = run, self.folder / f"{run.id}-{run.attempt}"
        temp.mkdir()
        (temp / "event.json").write_text(json.dumps(payload))
        (temp / "summary.md").touch()
        given = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": self.repo.name,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary.md"),
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_RUN_ATTEMPT": str(run.attempt),
            "GITHUB_WORKFLOW_REF": f"{self.repo.name}/.github/workflows/triagebox.yml@refs/heads/main",
        }
        self.token = github.job_token(self.repo, self.permissions)
        code, counts, log = self.job(temp, given | self.env, arguments)
        github.finish_run(run, conclusion="failure" if code else "success")
        assert code == status, log
        return Ended(code, counts, log, (temp / "summary.md").read_text())

    def job(self, temp, env, arguments):
        own = {
            "TRIAGEBOX_DATA_DIR": str(temp / "store"),
            "TRIAGEBOX_GITHUB_TOKEN": self.token,
            "TRIAGEBOX_GITHUB_API_URL": self.github.api_url,
            "TRIAGEBOX_GITHUB_WEB_URL": self.github.url,
        }
        self.restore(temp / "store")
        result = harness.run("run", "--json", *arguments, env=own | env)
        if env["GITHUB_EVENT_NAME"] in KEEPING and env["GITHUB_RUN_ATTEMPT"] == "1":
            self.caches.append(temp / "store")
        return result.exit_code, json.loads(result.stdout or "null"), result.stderr

    def restore(self, to):
        if self.caches:
            shutil.copytree(self.caches[-1], to)

    def lose_store(self):
        self.caches.clear()

    def roll_back(self, saves=1):
        del self.caches[-saves:]

    def box(self):
        """The store that was saved last."""
        return harness.Box(f"sqlite:///{self.caches[-1] / 'triagebox.db'}", self.github.clock)

    def comments(self, issue):
        return [each for each in issue.comments if each.author == ACTIONS_BOT and "triagebox" in each.body]

    def said(self, issue):
        [comment] = self.comments(issue)
        return comment.body


def backlog(actions, count):
    github = actions.github
    github.max_page_size, github.deepest_page = 5, 1000
    issues = [github.open_issue(actions.repo, f"An old idea, number {n}", "Text.") for n in range(count)]
    github.clock.advance(days=30)
    actions.events.clear()
    return issues
