"""Find the workflow's runs that this store knows nothing of, because theirs was lost or never saved."""

from app import times
from app.auth.credentials import Access
from app.github import errors
from app.github.client import segment
from app.run.job import KEEPING, Job
from app.run.memory import Memory
from app.sources import workflows
from app.sources.workflows import Run
from app.times import Time

_LISTED = 30
_REMEMBERED = 200


def account_for(access: Access, job: Job, memory: Memory, now: Time) -> None:
    """Bring `memory` up to date. Raises `GitHubError`."""
    if job.workflow is None:
        raise errors.NotFound("GITHUB_WORKFLOW_REF names no workflow")
    path = f"{access.path}/actions/workflows/{segment(job.workflow)}"
    if memory.installed_at is None:
        # It may have had another name before.
        memory.installed_at = memory.sent_until = times.parse(access.client.get(path)["created_at"])
    pages = (access.client.get(f"{path}/runs", event=event, per_page=_LISTED) for event in KEEPING)
    listed = [Run.model_validate(run) for page in pages for run in page["workflow_runs"]]
    unknown = [
        run
        for run in sorted(listed, key=lambda run: run.ended_at or "", reverse=True)
        if run.status in ("completed", "in_progress") and run.id not in (job.run_id, *memory.runs)
    ]
    last = next((run for run in unknown if _has_begun(access, run)), None)
    succeeded = (run.created_at or "" for run in unknown if run.conclusion == "success" and run.attempt == 1)
    memory.dealt_until = max([memory.dealt_until, *succeeded])
    memory.runs = sorted({*memory.runs, *(run.id for run in unknown if run.is_finished)})[-_REMEMBERED:]
    if last:
        ended_at = last.ended_at if last.is_finished and last.ended_at else now
        memory.sent_until = max(memory.sent_until or "", ended_at)


def _has_begun(access: Access, run: Run) -> bool:
    """A run that waits for its turn is cancelled when the next one comes."""
    if run.conclusion != "cancelled":
        return run.has_results
    jobs = access.client.items(f"{access.path}/actions/runs/{run.id}/jobs", "jobs", filter="all")
    return any(workflows.Job.model_validate(job).has_steps for job in jobs)
