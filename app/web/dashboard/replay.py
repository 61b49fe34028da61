"""The replay report, and choosing a cut-off from it."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from app import tasks
from app.labels import label_settings
from app.labels import queries as labels
from app.replay import queries as replay
from app.replay import replay_runs
from app.store import configs, repositories
from app.web.access import AdminRepo, ReadConnection, ReadRepo, TriageRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.refusals import refusing

router = APIRouter(prefix=f"{REPO}/replay")


@router.get("")
def replay_page(repository: ReadRepo, request: PageRequest, connection: ReadConnection) -> Response:
    return request.render_in(
        connection,
        repository,
        "replay",
        replay=replay.latest(connection, repository),
        cutoffs=labels.applied_from(connection, repository),
        origin=configs.origin(connection, repository.id),
        silent_since=tasks.silent_since(connection, request.now, "heartbeat-bulk"),
    )


@router.post("")
def start(
    repository: TriageRepo, request: PageRequest, after: Annotated[Line | None, Form()] = None
) -> Response:
    replay_runs.request(request.context, repository.id, after)
    return request.done(repository, "/replay")


@router.post("/cutoff")
def choose_cutoff(
    repository: AdminRepo,
    request: PageRequest,
    label: Annotated[Line, Form(max_length=100)],
    cutoff: Annotated[float, Form(ge=0, le=1)],
    shown: Annotated[float | None, Form()] = None,
) -> Response:
    with refusing(label_settings.Refused), request.context.store.write() as connection:
        repositories.lock(connection, repository.id)
        in_use = labels.applied_from(connection, repository).get(label)
        if in_use is not None and shown is not None and in_use not in (shown, cutoff):
            raise HTTPException(
                409, f"the cut-off of {label} has meanwhile been set to {in_use:.2f}; choose again"
            )
        if in_use != cutoff:
            label_settings.use_cutoff(connection, repository.id, label, cutoff, request.now, request.viewer)
    return request.done(repository, "/replay")
