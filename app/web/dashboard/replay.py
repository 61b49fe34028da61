"""The replay report, and choosing a cut-off from it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.config import Label
from app.labels import label_settings, models
from app.replay import queries as replay
from app.replay import replay_runs
from app.store import configs
from app.web.access import AdminRepo, Reading, ReadRepo, TriageRepo
from app.web.dashboard.rendering import REPO, Visit, refuse

router = APIRouter(prefix=f"{REPO}/replay")


@router.get("")
def replay_page(repository: ReadRepo, visit: Visit, connection: Reading) -> Response:
    cutoffs = models.cutoffs(
        models.in_use(connection, repository.id).model, configs.load(connection, repository.id)
    )
    return visit.render_in(
        connection,
        repository,
        "replay",
        replay=replay.latest(connection, repository),
        cutoffs=cutoffs,
        origin=configs.origin(connection, repository.id),
    )


@router.post("")
def start(repository: TriageRepo, visit: Visit) -> Response:
    replay_runs.request(visit.context, repository.id)
    return visit.done(repository, "/replay")


@router.post("/cutoff")
def choose_cutoff(
    repository: AdminRepo,
    visit: Visit,
    label: Annotated[Label, Form()],
    cutoff: Annotated[float, Form(ge=0, le=1)],
) -> Response:
    try:
        with visit.context.store.write() as connection:
            label_settings.use_cutoff(connection, repository.id, label, cutoff, visit.now, visit.viewer)
    except label_settings.Refused as error:
        refuse(error)
    return visit.done(repository, "/replay")
