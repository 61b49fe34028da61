"""The action log with its undo and retry, the storm brake, and labelling the backlog."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Response
from pydantic import StringConstraints

from app.bot import action_log, backlog_labels, brakes, outbox
from app.bot import queries as bot
from app.bot import undo as bot_undo
from app.events import MAX_NUMBER
from app.web import forms
from app.web.access import AdminRepo, ReadConnection, ReadRepo, TriageRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, Line, PageNumber, PageRequest, offset_of
from app.web.refusals import refusing

_ActionId = Annotated[int, Path(ge=1, le=MAX_NUMBER)]
_NumberAndLabel = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18} .{1,100}$")]

router = APIRouter(prefix=f"{REPO}/actions")


@router.get("")
def log_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    status: outbox.Status | None = None,
    page: PageNumber = 1,
) -> Response:
    found = action_log.log(connection, repository, status=status, offset=offset_of(page), limit=PAGE_SIZE + 1)
    return request.render_in(
        connection,
        repository,
        "actions",
        bot=bot.status(request.context, connection, repository),
        actions=found[:PAGE_SIZE],
        commands=bot.commands(connection, repository, 10) if page == 1 and not status else [],
        STATUSES=action_log.STATUSES,
        status=status,
        page=page,
        has_more=len(found) > PAGE_SIZE,
    )


@router.get("/backlog")
def backlog_page(repository: TriageRepo, request: PageRequest, connection: ReadConnection) -> Response:
    return request.render_in(
        connection,
        repository,
        "backlog",
        bot=bot.status(request.context, connection, repository),
        preview=backlog_labels.preview(connection, repository),
        new_batch=backlog_labels.new_batch(),
        batches=action_log.batches(connection, repository),
    )


@router.post("/backlog")
def label_backlog(
    repository: TriageRepo,
    request: PageRequest,
    chosen: Annotated[list[_NumberAndLabel], Form(default_factory=list)],
    batch: Annotated[str | None, Form(pattern="^[0-9a-f]{8}$")] = None,
) -> Response:
    if not chosen:
        raise forms.WrongValues({"chosen": "tick at least one label"})
    pairs = [(int(number), label) for number, label in (each.split(" ", 1) for each in chosen)]
    _, size = backlog_labels.apply(request.context, repository, pairs, request.viewer, batch)
    if not size and batch:
        raise HTTPException(409, "nothing was queued: the ticked issues no longer lack these labels")
    return request.done(repository, "/actions")


@router.post("/backlog/undo")
def undo_backlog(repository: TriageRepo, request: PageRequest, batch: Annotated[Line, Form()]) -> Response:
    backlog_labels.undo(request.context, repository, batch, request.viewer)
    return request.done(repository, "/actions/backlog")


@router.post("/release")
def release_brake(
    repository: AdminRepo,
    request: PageRequest,
    send_held: Annotated[bool, Form()] = False,
    since: Annotated[Line | None, Form()] = None,
) -> Response:
    with refusing(brakes.PulledAgain, 409), request.context.store.write() as connection:
        brakes.release(
            connection, repository.id, request.viewer, request.now, send_held=send_held, since=since
        )
    return request.back(repository, "/actions")


@router.post("/{action_id}/undo")
def undo(repository: TriageRepo, request: PageRequest, action_id: _ActionId) -> Response:
    with refusing(bot_undo.Overtaken, 409), suppress(bot_undo.AlreadyUndone):
        bot_undo.undo(request.context, repository, action_id, request.actor)
    return request.back(repository, "/actions")


@router.post("/{action_id}/retry")
def retry(repository: TriageRepo, request: PageRequest, action_id: _ActionId) -> Response:
    with request.context.store.write() as connection:
        outbox.retry(connection, repository.id, action_id)
        action = outbox.get(connection, repository.id, action_id)
    if action is None or action.status == "shadow":
        raise HTTPException(400, "only an action that has failed can be tried again")
    return request.back(repository, "/actions")
