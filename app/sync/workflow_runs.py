"""Follow GitHub Actions: read each finished run, and tell its pull requests when no other is under way.

A `run` task comes from a delivery, or from a pass that finds the run has just ended. An `old-run` comes
from a sync, and never leads to a comment.
"""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from app import tasks, times
from app.bot import ci_comments
from app.flakes import ci_endings
from app.flakes.rules.endings import UNDER_WAY, RunEnd
from app.github import errors
from app.sources import workflows
from app.sources.workflows import Artifact, Job, Run
from app.sync import run_pulls
from app.sync.run_results import Results, ending_of, may_try_again
from app.sync.turns import Turn
from app.tasks import AT_ONCE

PATIENCE = timedelta(minutes=30)
"""How long results wait for a commit's other runs. After that the comment names those as unfinished."""
LOOK_AGAIN = timedelta(minutes=5)
"""No delivery tells that a run has begun to wait for an approval."""
MAX_LOOKS = 12
"""At a new head's runs, `PATIENCE` apart."""
SECOND_TRIES = (timedelta(minutes=15), timedelta(hours=1), timedelta(hours=6))
"""The pauses after which a run is read again, if GitHub failed to give a part of it."""


def _want(connection: Connection, turn: Turn, run_id: int) -> None:
    tasks.add(connection, turn.context.now(), turn.task.kind, turn.repository.id, run_id, run=run_id)


def _remind(turn: Turn, run: Run, pause: timedelta, why: str) -> None:
    """Come back to the run. A pause of its own task would hold up the reading of a rerun."""
    due = times.shifted(turn.context.now(), pause)
    with turn.context.store.write() as connection:
        tasks.add(connection, due, turn.task.kind, turn.repository.id, f"{run.id} {why}", reminds_of=run.id)


def advance(turn: Turn) -> timedelta | None:
    """Describe the run, then read one log or artifact a turn."""
    state = turn.state
    if "reminds_of" in state:
        with turn.context.store.write() as connection:
            _want(connection, turn, state["reminds_of"])
        return None
    if "head" in state:
        return _look_for_waiting(turn)
    if "failed" not in state.get("pass", {}) and not _describe(turn):
        return None
    current = state["pass"]
    run = Run.model_validate(current["run"])
    jobs = [Job.model_validate(job) for job in current["jobs"]]
    artifacts = [Artifact.model_validate(artifact) for artifact in current["artifacts"]]
    results = Results(turn, run, jobs, artifacts)
    if results.read_next():
        return AT_ONCE
    results.finish()
    tries = state.get("second_tries", 0)
    is_to_be_tried_again = bool(current["failed"]) and tries < len(SECOND_TRIES)
    if run.is_finished and not is_to_be_tried_again:
        state["attempt"] = run.attempt
    if turn.task.kind == "run" and run.event != "merge_group" and results.pulls:
        _tell_if_last(turn, run, results.pulls)
    if is_to_be_tried_again:
        state["second_tries"] = tries + 1
        # The other kind is left to a later sync, so that this one can end.
        if turn.task.kind == "run":
            _remind(turn, run, SECOND_TRIES[tries], "unread")
    del state["pass"]
    return None


def _runs_on(turn: Turn, sha: str) -> list[Run]:
    listed = turn.client.items(f"{turn.path}/actions/runs", "workflow_runs", head_sha=sha)
    return [run for run in map(Run.model_validate, listed) if run.bears_on_tests]


def _look_for_waiting(turn: Turn) -> timedelta | None:
    """Have the runs of a new head read that wait for a person, and come back while one may yet do so."""
    runs = _runs_on(turn, turn.state["head"])
    with turn.context.store.write() as connection:
        for run in runs:
            if run.ending in ("waiting", "action_required"):
                _want(connection, turn, run.id)
    turn.state["looks"] = turn.state.get("looks", 0) + 1
    is_under_way = any(run.ending in UNDER_WAY for run in runs)
    return PATIENCE if is_under_way and turn.state["looks"] < MAX_LOOKS else None


def _describe(turn: Turn) -> bool:
    """Note the run's jobs and artifacts. False if it is running again, and so will be heard of again."""
    path = f"{turn.path}/actions/runs/{turn.state['run']}"
    run = Run.model_validate(turn.client.get(path))
    if run.ending in UNDER_WAY:
        return False
    jobs = workflows.distinct(
        map(Job.model_validate, turn.client.items(f"{path}/jobs", "jobs", filter="all"))
    )
    artifacts, failed = [], []
    try:
        artifacts = list(map(Artifact.model_validate, turn.client.items(f"{path}/artifacts", "artifacts")))
    except errors.Uncertain as error:
        if may_try_again(turn):
            raise
        failed = [["list", run.workflow, "unread-run"]]
        turn.state["problem"] = f"run {run.id}: its artifacts were not read: {error}"
    # All attempts at a pull request's run are stored under the one that it was first taken for.
    if not (run.is_of_a_merge and turn.state.get("pulls")):
        turn.state["pulls"] = run_pulls.pulls_of(turn, run)
    turn.state["pass"] = {
        "run": run.model_dump(exclude={"title"}),
        "jobs": [job.model_dump() for job in jobs],
        "artifacts": [artifact.model_dump() for artifact in artifacts],
        "failed": failed,
    }
    return True


def _tell_if_last(turn: Turn, this: Run, pulls: list[int]) -> None:
    runs = _runs_on(turn, this.sha)
    with turn.context.store.write() as connection:
        stored = ci_endings.find(connection, turn.repository.id, ci_endings.c.commit == this.sha)
        known = {each.run: each for each in stored}
        awaited = [run for run in runs if _is_awaited(connection, turn, run, known.get(run.id))]
    # The last of those to be read asks for the comment, if there is a last.
    waiting_since = turn.state.setdefault("waiting_since", {}).setdefault(
        str(this.attempt), turn.context.now()
    )
    if awaited and turn.context.now() < times.shifted(waiting_since, PATIENCE):
        _remind(turn, this, LOOK_AGAIN, "waits")
        return
    for number in pulls:
        # After a further push, no comment is wanted.
        if turn.client.get(f"{turn.path}/pulls/{number}")["head"]["sha"] == this.sha:
            ended_at = this.ended_at if turn.polling else None
            ci_comments.runs_finished(turn.context, turn.repository, number, this.sha, ended_at)


def _is_awaited(connection: Connection, turn: Turn, run: Run, known: RunEnd | None) -> bool:
    """Note how a listed run stands, and have it read if it has results that are not yet stored."""
    seen = ending_of(run, turn.context.now())
    # The list may lag behind what has been read of a run itself.
    if (
        known
        and known.is_read
        and (known.progress > seen.progress or (known.attempt, known.ending) == (seen.attempt, seen.ending))
    ):
        return False
    seen = replace(seen, pulls=known.pulls, jobs=known.jobs) if known else seen
    ci_endings.save(connection, turn.repository.id, seen, turn.context.now())
    if run.ending not in UNDER_WAY and run.id != turn.state["run"]:
        _want(connection, turn, run.id)
    return True
