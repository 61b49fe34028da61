"""The replay report, and choosing a cut-off from it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.labels import label_settings
from app.labels import queries as labels
from app.replay import queries as replay
from app.replay import replay_runs
from app.store import configs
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
    )


@router.post("")
def start(repository: TriageRepo, request: PageRequest) -> Response:
    replay_runs.request(request.context, repository.id)
    return request.done(repository, "/replay")


@router.post("/cutoff")
def choose_cutoff(
    repository: AdminRepo,
    request: PageRequest,
    label: Annotated[Line, Form(max_length=100)],
    cutoff: Annotated[float, Form(ge=0, le=1)],
) -> Response:
    with refusing(label_settings.Refused), request.context.store.write() as connection:
        label_settings.use_cutoff(connection, repository.id, label, cutoff, request.now, request.viewer)
    return request.done(repository, "/replay")
