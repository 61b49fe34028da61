"""What GitHub Actions does."""

import io
import zipfile

from tests.fake_github.model import ACTIONS_BOT, Artifact, Caller, Installation, Issue, Job, Run
from tests.fake_github.people import act, sha_of

STATUSES = ("requested", "pending", "queued", "waiting", "in_progress")
"""Those of a run or a job before it is `completed`."""
CONCLUSIONS = (
    *("success", "failure", "cancelled", "timed_out", "skipped"),
    *("neutral", "stale", "action_required", "startup_failure"),
)
PULL_EVENTS = ("pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment")
BRANCH_EVENTS = ("push", "workflow_dispatch")
DEFAULT_BRANCH_EVENTS = ("schedule", "issue_comment", "issues", "workflow_run", "repository_dispatch")
"""A run of these bears the default branch's latest commit, whatever it checks out."""
EVENTS = (*PULL_EVENTS, *BRANCH_EVENTS, *DEFAULT_BRANCH_EVENTS, "merge_group", "dynamic")

_WITHOUT_JOBS = ("stale", "action_required", "startup_failure")
_CANCELLED = "##[error]The operation was canceled."


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writing:
        for name, content in files.items():
            writing.writestr(name, content)
    return archive.getvalue()


class Workflows:
    """The part of `FakeGitHub` that runs workflows."""

    def job_token(self, repo, permissions=None):
        """A `GITHUB_TOKEN`. All of a repository's share one rate limit."""
        known = (each.installation for each in self.tokens.values() if each.installation)
        actions = next((each for each in known if each.only is repo), None)
        actions = actions or Installation(self.new_id(), repo.owner, {}, only=repo)
        actions.permissions = {"metadata": "read", **(permissions or self.permissions)}
        self.tokens[token := f"ghs_{sha_of(self.new_id())}"] = Caller("installation", ACTIONS_BOT, actions)
        return token

    @act
    def start_run(self, on, workflow="CI", sha=None, event=None, status="in_progress"):
        """Start a run for a pull request, or on a repository's default branch."""
        issue, repo = (on, on.repo) if isinstance(on, Issue) else (None, on)
        event = event or ("pull_request" if issue else "push")
        assert event in EVENTS
        assert status in STATUSES
        if issue is None or event in DEFAULT_BRANCH_EVENTS:
            place = sha or sha_of(self.new_id()), repo.default_branch, None
        elif event == "merge_group":
            queue = f"gh-readonly-queue/{issue.pull.base}/pr-{issue.number}-{'b' * 40}"
            place = sha or sha_of(self.new_id()), queue, None
        elif event == "dynamic":
            place = sha or issue.pull.sha, f"refs/pull/{issue.number}/head", None
        else:
            place = sha or issue.pull.sha, issue.pull.branch, issue
        run = Run(self.new_id(), repo, workflow, *place, self.now(), self.now(), self.now())
        run.event, run.status, run.title = event, status, issue.title if event in PULL_EVENTS else None
        repo.runs[run.id] = run
        return run

    @act
    def rerun(self, run):
        """Start the next attempt of a finished run."""
        run.attempt, run.conclusion, run.started_at = run.attempt + 1, None, self.now()
        run.status = "in_progress"
        return run

    @act
    def hold_run(self, run, failed=None, passed=(), artifacts=None, status="waiting"):
        """End some jobs, and have one called `deploy` wait, as for an approval. No webhook tells of that."""
        self._end_jobs(run, failed, passed, {}, artifacts)
        waiting = Job(self.new_id(), "deploy", run.attempt, None, None, self.now(), None, status, False)
        run.jobs.append(waiting)
        run.status = status
        return run

    @act
    def finish_run(self, run, failed=None, passed=(), artifacts=None, conclusion=None, ended=None):
        """End the attempt in hand.

        `failed` maps jobs' names to their logs, `passed` names other jobs, and `ended` maps yet others to
        a conclusion and a log, which is None if no runner took the job. With none of them, a job called
        `test` ends as the run does. `artifacts` maps a name to its files, by path, or to the very bytes
        of a download.
        """
        run.jobs = [job for job in run.jobs if job.conclusion]
        if not (failed or passed or ended or conclusion in _WITHOUT_JOBS):
            ended = {"test": (conclusion or "success", None if conclusion == "skipped" else "All is well.")}
        self._end_jobs(run, failed, passed, ended or {}, artifacts)
        endings = {job.conclusion for job in run.jobs if job.attempt == run.attempt}
        worst = ("failure", "timed_out", "cancelled", "success", *CONCLUSIONS)
        run.conclusion = conclusion or next(ending for ending in worst if ending in endings)
        assert run.conclusion in CONCLUSIONS
        run.updated_at = self.now()
        self.announce("workflow_run", "completed", run.repo, workflow_run=self.shapes.run(run), workflow=None)
        return run

    def _end_jobs(self, run, failed, passed, ended, artifacts):
        outcomes = {name: ("failure", log) for name, log in (failed or {}).items()}
        outcomes |= dict.fromkeys(passed, ("success", "All is well.")) | ended
        for name, (outcome, log) in outcomes.items():
            # Only an annotation, which the App may not read, tells a time-out from a cancellation.
            lines = [*(log or "").splitlines(), *[_CANCELLED] * (outcome in ("cancelled", "timed_out"))]
            stamped = "".join(f"{self.now()[:-1]}.1234567Z {line}\n" for line in lines)
            job = Job(self.new_id(), name, run.attempt, outcome, stamped, run.started_at, self.now())
            job.has_run = log is not None
            run.jobs.append(job)
        for name, files in (artifacts or {}).items():
            content = files if isinstance(files, bytes) else zipped(files)
            run.artifacts.append(Artifact(self.new_id(), name, content, self.now()))
