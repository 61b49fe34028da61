"""Follow GitHub Actions: read each finished run, and say when all of a pull request's have finished.

A `run` task comes from a delivery. An `old-run` comes from a sync, and never leads to a comment.
"""

from datetime import timedelta

from sqlalchemy import Connection

from app import tasks, times
from app.bot import ci_comments
from app.github.client import PAGE_SIZE
from app.sources import workflows
from app.sources.workflows import Artifact, Job, Run
from app.sync.run_results import Results
from app.sync.turns import Turn
from app.tasks import AT_ONCE

LOOK_BACK = timedelta(days=3)
"""A sync reads the runs that began this recently, and so sees their reruns."""

_WITH_RESULTS = ("success", "failure", "timed_out", "cancelled")


def _want(connection: Connection, turn: Turn, kind: str, run: Run) -> None:
    tasks.add(connection, turn.context.now(), kind, turn.repository.id, run.id, run=run.id)


def _is_read(connection: Connection, turn: Turn, run: Run, *, or_waits: bool = False) -> bool:
    own = tasks.named("run", turn.repository.id, run.id) | tasks.named("old-run", turn.repository.id, run.id)
    return run.conclusion not in _WITH_RESULTS or any(
        task.state.get("attempt", 0) >= run.attempt or (or_waits and task.due_at)
        for task in tasks.find(connection, own)
    )


def discover(turn: Turn) -> bool:
    """Have the runs on one page of the recent ones read, unless they have been. True after the last."""
    place = turn.state["pass"]
    # The window moves once a day, so that a quiet repository keeps answering 304.
    since = times.shifted(turn.context.now(), -LOOK_BACK)[:10]
    recent = {"status": "completed", "created": f">={since}", "per_page": PAGE_SIZE}
    reply = turn.next_page("actions/runs", recent, turn.state.get("runs"))
    if reply.status == 304:
        return True
    with turn.context.store.write() as connection:
        for run in map(Run.model_validate, reply.data["workflow_runs"]):
            if not _is_read(connection, turn, run, or_waits=True):
                _want(connection, turn, "old-run", run)
    turn.state["runs"] = None if place.get("url") or reply.next_url else reply.etag
    place["url"] = reply.next_url
    return reply.next_url is None


def advance(turn: Turn) -> timedelta | None:
    """Describe the run, then read one log or artifact a turn."""
    state = turn.state
    if "pass" not in state and not _describe(turn):
        return None
    current = state["pass"]
    run = Run.model_validate(current["run"])
    jobs = [Job.model_validate(job) for job in current["jobs"]]
    artifacts = [Artifact.model_validate(artifact) for artifact in current["artifacts"]]
    results = Results(turn, run, jobs, artifacts, current["pull"])
    if results.read_next():
        return AT_ONCE
    results.record_passes()
    state["attempt"] = run.attempt
    if turn.task.kind == "run" and results.pull:
        _tell_if_last(turn, run, results.pull)
    del state["pass"]
    return None


def _describe(turn: Turn) -> bool:
    """Note the run's jobs and artifacts. False if it is running again, and so will be heard of again."""
    path = f"{turn.path}/actions/runs/{turn.state['run']}"
    run = Run.model_validate(turn.client.get(path))
    if not run.is_finished:
        return False
    jobs = workflows.really_run(
        map(Job.model_validate, turn.client.items(f"{path}/jobs", "jobs", filter="all"))
    )
    artifacts = map(Artifact.model_validate, turn.client.items(f"{path}/artifacts", "artifacts"))
    turn.state["pass"] = {
        "run": run.model_dump(),
        "jobs": [job.model_dump() for job in jobs],
        "artifacts": [artifact.model_dump() for artifact in artifacts],
        "pull": _pull_of(turn, run),
    }
    return True


def _pull_of(turn: Turn, run: Run) -> int | None:
    if not run.is_proposal and run.branch == turn.repository.default_branch:
        return None
    if named := [pull.number for pull in run.pull_requests or () if pull.into == run.home]:
        return max(named)
    if not (run.is_proposal and run.head_owner and run.branch):
        return None
    # GitHub names no pull request that comes from a fork, or that has been closed.
    found = turn.client.get(f"{turn.path}/pulls", head=f"{run.head_owner}:{run.branch}", state="all")
    ranked = [(pull["head"]["sha"] == run.sha, pull["number"]) for pull in found]
    return int(max(ranked)[1]) if ranked else None


def _tell_if_last(turn: Turn, this: Run, pull_number: int) -> None:
    listed = turn.client.items(f"{turn.path}/actions/runs", "workflow_runs", head_sha=this.sha)
    runs = [Run.model_validate(run) for run in listed]
    if not all(run.is_finished for run in runs):
        return
    with turn.context.store.write() as connection:
        others = [run for run in runs if (run.id, run.attempt) != (this.id, this.attempt)]
        unread = [run for run in others if not _is_read(connection, turn, run)]
        for run in unread:
            _want(connection, turn, "run", run)
    # The last of those to be read asks for the comment. After a further push, none is wanted.
    if not unread and turn.client.get(f"{turn.path}/pulls/{pull_number}")["head"]["sha"] == this.sha:
        ci_comments.runs_finished(turn.context, turn.repository, pull_number, this.sha)
