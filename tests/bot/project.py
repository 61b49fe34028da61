"""An example project on the fake GitHub, with the App installed and a worker that runs when told to."""

import io
from datetime import timedelta

from fastapi.testclient import TestClient

from app.bot import action_log, throttle
from app.bot import corrections as bot_corrections
from app.bot import queries as bot
from app.config import config_file
from app.flakes import ci_results
from app.flakes.rules.runs import Run
from app.sources.reports import read_report
from app.store.repositories import RepositoryIndex
from app.threads import summaries
from app.web.application import create_app
from tests.examples import MAINTAINER

TEST = "tests/test_resize.py::test_resize_keeps_ratio"
ERROR = "TimeoutError: the thumbnail worker gave no answer within the deadline"
LIVE = "mode: live\n"
SLOW = (
    "Performance regression: resizing is much slower since 2.1",
    "Resizing got very slow.\n\nBefore:\n```\n1.20s call     tests/test_speed.py::test_big_image\n```\n"
    "After:\n```\n14.40s call     tests/test_speed.py::test_big_image\n```\n",
)


def flaky(test=TEST, error=ERROR):
    """The title and text of a report of a flaky test."""
    text = "This test is flaky: it fails intermittently on CI and passes on a rerun."
    text += f"\n\n```\nFAILED {test} - {error}\n```"
    return f"Flaky test: {test.rpartition('::')[2]}", text


def report(results):
    """JUnit XML, from each test to its error, or to None if it passed."""
    cases = []
    for test, error in {"tests/test_other.py::test_steady": None, **results}.items():
        path, _, name = test.partition("::")
        failure = f'<failure message="{error}">{error}</failure>' if error else ""
        module = path.removesuffix(".py").replace("/", ".")
        cases.append(
            f'<testcase classname="{module}" file="{path}" name="{name}" time="1">{failure}</testcase>'
        )
    return f'<testsuite name="pytest">{"".join(cases)}</testsuite>'.encode()


def junit_files(results):
    """The files of an artifact that holds `report(results)`."""
    return {"report.xml": report(results)}


def failing(job="test", test=TEST, error=ERROR):
    """A failed job's name and log."""
    return {job: f"FAILED {test} - {error}"}


class Project:
    """One repository."""

    def __init__(self, github, box, name="example-org/widgets", *, installed=None, **facts):
        self.github, self.box, self.context = github, box, box.context
        self.repo = installed or github.add_repository(name, **facts)
        if not installed:
            github.install(self.repo)
        self.settle()

    @property
    def repository(self):
        with self.box.store.read() as connection:
            return RepositoryIndex(connection).find(self.repo.name)

    def settle(self, seconds=0):
        """Let `seconds` pass, and then work until a pause between writes brings nothing more."""
        self.github.clock.advance(seconds=seconds)
        asked = None
        while asked != (asked := len(self.github.exchanges)) or self._waiting():
            self.github.clock.advance(seconds=1)
            self.box.work()

    def _waiting(self):
        with self.box.store.read() as connection:
            return throttle.next_due(connection, self.github.clock() + timedelta(seconds=1))

    def configure(self, text):
        self.github.push(self.repo, {config_file.PATH: text})
        self.settle()

    def open(self, *texts, **options):
        """Open an issue, by default about a flaky test, and let the bot do its work."""
        issue = self.github.open_issue(self.repo, *(texts or flaky()), **options)
        self.settle()
        return issue

    def open_pull(self, **options):
        pull = self.github.open_pull(self.repo, "Crop to squares", **options)
        self.settle()
        return pull

    def run(self, on, workflow="CI", sha=None, event=None, **outcome):
        """Run a workflow to its end, and let the bot do its work."""
        run = self.github.finish_run(self.github.start_run(on, workflow, sha, event), **outcome)
        self.settle()
        return run

    def say(self, issue, text, by=MAINTAINER):
        comment = self.github.comment(issue, text, by)
        self.settle()
        return comment

    def comments(self, issue):
        """The bot's comments on a thread."""
        return [comment for comment in issue.comments if comment.author == self.github.bot]

    def said(self, issue):
        """The text of the bot's comment, of which there must be exactly one."""
        [comment] = self.comments(issue)
        return comment.body

    def view(self, function, *arguments, **options):
        with self.box.store.read() as connection:
            return function(connection, self.repository, *arguments, **options)

    def status(self):
        with self.box.store.read() as connection:
            return bot.status(self.context, connection, self.repository)

    def log(self, issue=None, **chosen):
        """The action log, oldest first."""
        entries = reversed(self.view(action_log.log, limit=10_000, **chosen))
        return [entry for entry in entries if issue is None or entry["number"] == issue.number]

    def show(self, issue):
        return self.box.show(f"{self.repo.name}#{issue.number}")

    def labels(self, issue):
        """The labels that Triagebox holds the thread to have."""
        return [label["name"] for label in self.show(issue)["labels"]]

    def decide(self, issue, kind, subject, value):
        with self.box.store.read() as connection:
            [row] = summaries.by_number(connection, self.repository.id, [issue.number])
        return bot_corrections.decide(
            self.context, self.repository, row["thread_id"], kind, subject, value, MAINTAINER
        )

    def record(self, results, commit, live=False, **run):
        """Record a CI run; if `live`, through the upload route."""
        self.github.clock.advance(seconds=1)
        run = {"commit": commit, "job": "test", **run}
        if not live:
            reports = [read_report(io.BytesIO(report(results)))]
            ci_results.record_run(self.context, self.repository, reports, Run(**run))
        else:
            self.upload(report(results), **run)

    def upload(self, xml, **run):
        headers = {"Authorization": f"Bearer {self.context.api_token()}"}
        client = TestClient(create_app(self.context), headers=headers)
        client.post(f"/api/v1/repos/{self.repo.name}/test-runs", params=run, content=xml).raise_for_status()
        self.settle()
