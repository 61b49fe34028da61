"""A repository's settings, the names of its labels, and its models."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from sqlalchemy import Connection

from app.bot import configuration
from app.bot import queries as bot
from app.config import config_form, shared_names
from app.config.config_changes import Change
from app.config.config_form import WrongSettings
from app.digest import subscriptions
from app.duplicates import embedding
from app.events import MAX_NUMBER
from app.labels import demotion, label_settings, models, training
from app.labels import queries as labels
from app.labels.rules.archives import UnreadableModel
from app.slack import consent
from app.slack import queries as slack
from app.store import configs
from app.store.repositories import Repository
from app.web import forms
from app.web.access import AdminRepo, ReadConnection, TriageRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.refusals import refusing

router = APIRouter(prefix=f"{REPO}/settings")


@router.get("")
def settings_page(repository: TriageRepo, request: PageRequest, connection: ReadConnection) -> Response:
    return _page(repository, request, connection)


@router.post("")
def save(repository: AdminRepo, request: PageRequest, connection: ReadConnection) -> Response:
    with request.context.store.read() as brief:
        current = configs.load(brief, repository.id)
    try:
        edits = config_form.edits(request.sent, current)
    except WrongSettings as error:
        detail = "; ".join(f"{key}: {words}" for key, words in error.problems.items())
        raise forms.WrongValues(error.problems, detail=detail) from None

    def again(why: str, problems: Mapping[str, str], conflicts: Sequence[Change] = ()) -> Response:
        """The settings as they are now, with the edits typed in again."""
        fields = config_form.redone(configs.load(connection, repository.id), edits)
        request.http.state.refusal = forms.Refusal(forms.name_of("/settings", {}), fields, "", problems, {""})
        return _page(repository, request, connection, 409, problem=why, conflicts=conflicts)

    if edits and config_form.is_of_unknown_age(request.sent):
        return again("This page does not say what it showed, so it may be old.", {}, edits)
    try:
        configuration.save_edits(request.context, repository, edits, request.viewer)
    except configuration.Conflict as error:
        return again("Someone has changed the same settings since this page was loaded.", {}, error.changes)
    except WrongSettings as error:
        return again("Your changes do not go with what someone has changed meanwhile.", error.problems)
    return request.done(repository, "/settings?saved=1")


@router.post("/labels")
def answer_on_label(
    repository: AdminRepo,
    request: PageRequest,
    label: Annotated[Line, Form(max_length=100)],
    answer: Annotated[Literal["yes", "no", "restore", "learn"], Form()],
    name: Annotated[Line, Form(max_length=100)] = "",
) -> Response:
    with refusing(label_settings.Refused), request.context.store.write() as connection:
        if answer == "yes":
            label_settings.accept(connection, repository.id, [name], request.now, request.viewer, label)
        elif answer == "no":
            label_settings.decline(connection, repository.id, [name], request.now, request.viewer)
        elif answer == "learn":
            label = configs.load(connection, repository.id).label_named(label) or label
            label_settings.change(connection, repository.id, label, request.now, request.viewer, learn=True)
            return request.done(repository, "/settings#own-labels")
        else:
            demotion.reset(connection, repository.id, label, request.now, request.viewer)
    return request.done(repository, "/settings#learning")


@router.post("/slack")
def allow_slack(
    repository: AdminRepo, request: PageRequest, webhook: Annotated[Line, Form(max_length=100)] = ""
) -> Response:
    """Only the webhook that the page showed, not one that has been set since."""
    consent.give(request.context, repository, webhook or None, request.viewer)
    return request.done(repository, "/settings#slack-posts")


@router.post("/train")
def train(repository: AdminRepo, request: PageRequest) -> Response:
    with request.context.store.write() as connection:
        training.ask(connection, repository.id, request.now, request.viewer)
    return request.done(repository, "/settings#learnable")


@router.post("/model")
def choose_model(
    repository: AdminRepo,
    request: PageRequest,
    model: Annotated[int | None, Form(ge=1, le=MAX_NUMBER)] = None,
) -> Response:
    with refusing(UnreadableModel), request.context.store.write() as connection:
        training.roll_back(connection, repository.id, model, request.viewer)
    return request.done(repository, "/settings#learning")


def _page(
    repository: Repository,
    request: PageRequest,
    connection: Connection,
    status: int = 200,
    **refusal: object,
) -> Response:
    config = configs.load(connection, repository.id)
    return request.render_in(
        connection,
        repository,
        "settings",
        status,
        slack=slack.state(request.context, connection, repository),
        address=f"{request.base(repository)}/settings",
        values=config_form.values(config),
        jira_url=request.context.settings.jira_url,
        clashes=shared_names.clashes(config),
        unsubscribed=subscriptions.unsubscribed(connection, repository.id),
        hold=subscriptions.hold(connection, repository),
        text=config_form.text,
        origin=bot.configuration(connection, repository),
        bot=bot.status(request.context, connection, repository),
        labels=labels.overview(connection, repository),
        models=labels.model_history(connection, repository),
        unreadable=models.unreadable(connection, repository.id),
        stopped_labels=labels.stopped_labels(connection, repository.id),
        is_training=models.is_training_wanted(connection, repository.id),
        embedding=embedding.progress(connection, repository.id),
        **refusal,
    )
