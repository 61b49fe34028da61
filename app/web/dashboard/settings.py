"""A repository's settings, the names of its labels, and its models."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy import Connection

from app.config import Label
from app.events import MAX_NUMBER
from app.labels.model import UnreadableModel
from app.pipeline.bot import configuring
from app.pipeline.bot.write_rules import Refused
from app.pipeline.candidates import embedding
from app.pipeline.learning import label_settings, training
from app.store import configs, suggest_only
from app.store.repositories import Repository
from app.views import bot, config_form, labels
from app.web.access import AdminRepo, Reading, TriageRepo
from app.web.dashboard.rendering import REPO, Line, Visit, refuse

router = APIRouter(prefix=f"{REPO}/settings")


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


@router.get("")
def settings_page(repository: TriageRepo, visit: Visit, connection: Reading) -> Response:
    return _page(repository, visit, connection, config_form.values(configs.load(connection, repository.id)))


@router.post("")
def save(
    repository: AdminRepo,
    visit: Visit,
    connection: Reading,
    form: Annotated[dict[str, str], Depends(_fields)],
) -> Response:
    # Unticked boxes are not sent, so an empty request would read as "switch everything off".
    if "mode" not in form:
        refuse("the form is incomplete")
    try:
        config = config_form.read(form, configs.load(connection, repository.id))
        configuring.save_settings(visit.context, repository, config, visit.viewer)
    except (Refused, ValueError) as error:
        return _page(repository, visit, connection, form, str(error))
    return visit.done(repository, "/settings?saved=1")


@router.post("/labels")
def answer_on_label(
    repository: AdminRepo,
    visit: Visit,
    label: Annotated[Label, Form()],
    answer: Annotated[Literal["yes", "no", "restore"], Form()],
    name: Annotated[Line, Form(max_length=100)] = "",
) -> Response:
    try:
        with visit.context.store.write() as connection:
            if answer == "yes":
                label_settings.accept(connection, repository.id, [name], visit.now, visit.viewer, label)
            elif answer == "no":
                label_settings.decline(connection, repository.id, [name], visit.now, visit.viewer)
            else:
                suggest_only.reset(connection, repository.id, label, visit.now, visit.viewer)
    except label_settings.Refused as error:
        refuse(error)
    return visit.done(repository, "/settings#learning")


@router.post("/model")
def choose_model(
    repository: AdminRepo, visit: Visit, model: Annotated[int | None, Form(ge=1, le=MAX_NUMBER)] = None
) -> Response:
    try:
        with visit.context.store.write() as connection:
            training.roll_back(connection, repository.id, model, visit.viewer)
    except UnreadableModel as error:
        refuse(error)
    return visit.done(repository, "/settings#learning")


def _page(
    repository: Repository,
    visit: Visit,
    connection: Connection,
    values: dict[str, str],
    problem: str | None = None,
) -> Response:
    return visit.render_in(
        connection,
        repository,
        "settings",
        400 if problem else 200,
        values=values,
        problem=problem,
        origin=bot.configuration(connection, repository),
        bot=bot.status(connection, repository, visit.context.clock()),
        labels=labels.overview(connection, repository),
        models=labels.model_history(connection, repository),
        embedding=embedding.progress(connection, repository.id),
    )
