"""Workflow runs, their jobs and artifacts, and the storage that downloads are redirected to."""

import secrets
from datetime import datetime, timedelta, timezone
from operator import ge, gt, le, lt

from tests.fake_github.routing import Refusal, Response, found, paged, route

MAX_FOUND = 1000
"""A filtered list of runs ends here, though its `total_count` counts on."""


def _is_within(at, wanted):
    """GitHub's syntax for dates: `>=A`, `<B`, `A..B` and the like, each a day or a time in UTC."""
    for sign, holds in ((">=", ge), ("<=", le), (">", gt), ("<", lt)):
        if wanted.startswith(sign):
            bound = wanted.removeprefix(sign)
            return holds(at[: len(bound)], bound)
    first, _, last = wanted.partition("..")
    last = last or first
    return (first == "*" or at[: len(first)] >= first) and (last == "*" or at[: len(last)] <= last)


def _workflow(repo, file):
    return found(next((name for name in repo.workflows if f"{name.lower()}.yml" == file), None))


@route("GET", "{repo}/actions/workflows/{file}", "actions:read")
def get_workflow(github, request, file):
    name, url = _workflow(request.repo, file), f"{github.shapes.api(request.repo)}/actions/workflows/{file}"
    # Unlike all other times, these have a zone of their own.
    added = datetime.fromisoformat(request.repo.workflows[name]).astimezone(timezone(timedelta(hours=-8)))
    return {
        "id": 1,
        "node_id": "W_1",
        "name": name,
        "path": f".github/workflows/{file}",
        "state": "active",
        **dict.fromkeys(["created_at", "updated_at"], added.isoformat(timespec="milliseconds")),
        **dict.fromkeys(["url", "html_url", "badge_url"], url),
    }


@route("GET", "{repo}/actions/runs", "actions:read")
@route("GET", "{repo}/actions/workflows/{file}/runs", "actions:read")
def list_runs(github, request, file=None):
    asked, workflow = request.query, file and _workflow(request.repo, file)
    runs = [
        run
        for run in sorted(request.repo.runs.values(), key=lambda run: (run.created_at, run.id), reverse=True)
        if workflow in (None, run.workflow)
        and asked.get("head_sha") in (None, run.sha)
        and asked.get("event") in (None, run.event)
        and asked.get("branch") in (None, run.branch)
        and asked.get("status")
        in (None, *(("completed", run.conclusion) if run.conclusion else [run.status]))
        and _is_within(run.created_at, asked.get("created", "*"))
    ]
    is_filtered = asked.keys() & {"head_sha", "event", "branch", "status", "created"}
    page = paged(
        github, request, runs[:MAX_FOUND] if is_filtered else runs, github.shapes.run, "workflow_runs"
    )
    page.data["total_count"] = len(runs)
    return page


@route("GET", "{repo}/actions/runs/{id}", "actions:read")
def get_run(github, request, id):
    return github.shapes.run(found(request.repo.runs.get(id)))


@route("GET", "{repo}/actions/runs/{id}/jobs", "actions:read")
def list_jobs(github, request, id):
    run, api = found(request.repo.runs.get(id)), github.shapes.api(request.repo)

    def shape(job):
        return {
            **{
                name: getattr(job, name)
                for name in ("id", "name", "status", "conclusion", "started_at", "completed_at")
            },
            **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name"]),
            "node_id": f"CR_{job.id}",
            "run_id": run.id,
            "run_attempt": job.attempt,
            "run_url": f"{api}/actions/runs/{run.id}",
            "url": f"{api}/actions/jobs/{job.id}",
            "check_run_url": f"{api}/check-runs/{job.id}",
            "html_url": f"{github.shapes.web(run.repo)}/actions/runs/{run.id}/job/{job.id}",
            "head_sha": run.sha,
            "head_branch": run.branch,
            "workflow_name": run.workflow,
            "steps": [{"number": 1, "name": "Run", "status": job.status, "conclusion": job.conclusion}]
            * job.has_run,
            "created_at": job.started_at,
            "labels": ["ubuntu-latest"],
        }

    jobs = [job for job in run.jobs if request.query.get("filter") == "all" or job.attempt == run.attempt]
    return paged(github, request, jobs, shape, "jobs")


@route("GET", "{repo}/actions/runs/{id}/artifacts", "actions:read")
def list_artifacts(github, request, id):
    def shape(artifact):
        url = f"{github.shapes.api(request.repo)}/actions/artifacts/{artifact.id}"
        return {
            **{name: getattr(artifact, name) for name in ("id", "name", "expired", "created_at")},
            "node_id": f"AR_{artifact.id}",
            "size_in_bytes": len(artifact.content),
            "url": url,
            "archive_download_url": f"{url}/zip",
            "updated_at": artifact.created_at,
            "expires_at": None,
        }

    return paged(github, request, found(request.repo.runs.get(id)).artifacts, shape, "artifacts")


@route("GET", "{repo}/actions/jobs/{id}/logs", "actions:read")
def job_log(github, request, id):
    job = found(next((job for run in request.repo.runs.values() for job in run.jobs if job.id == id), None))
    if not job.has_run:
        raise Refusal(404)
    return _link(github, None if job.log is None else job.log.encode("utf-8-sig"))


@route("GET", "{repo}/actions/artifacts/{id}/zip", "actions:read")
def artifact_zip(github, request, id):
    every = (artifact for run in request.repo.runs.values() for artifact in run.artifacts)
    artifact = found(next((artifact for artifact in every if artifact.id == id), None))
    return _link(github, None if artifact.expired else artifact.content)


def _link(github, content):
    if content is None:
        raise Refusal(410, "It has expired")
    github.codes[code := secrets.token_hex(8)] = content, github.clock() + timedelta(minutes=1)
    return Response(None, 302, {"Location": f"{github.url}/storage/blob?sig={code}"})


@route("GET", "/storage/blob", "web")
def blob(github, request):
    content, until = found(github.codes.get(request.query.get("sig")))
    if "authorization" in request.headers or github.clock() > until:
        raise Refusal(403, "Server failed to authenticate the request")
    return Response(content)
