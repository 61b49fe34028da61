"""The action log with its undo and retry, the storm brake, and labelling the backlog."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Path, Response
from pydantic import StringConstraints

from app.bot import backlog_labels, brakes, outbox
from app.bot import queries as bot
from app.bot import undo as bot_undo
from app.events import MAX_NUMBER
from app.web.access import AdminRepo, ReadConnection, ReadRepo, TriageRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, Line, PageNumber, PageRequest, offset_of

_ActionId = Annotated[int, Path(ge=1, le=MAX_NUMBER)]
_NumberAndLabel = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18} .{1,100}$")]

router = APIRouter(prefix=f"{REPO}/actions")


@router.get("")
def log_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    status: Literal["shadow", "pending", "done", "skipped", "failed", "undone"] | None = None,
    page: PageNumber = 1,
) -> Response:
    found = bot.log(connection, repository, status=status, offset=offset_of(page), limit=PAGE_SIZE + 1)
    return request.render_in(
        connection,
        repository,
        "actions",
        bot=bot.status(connection, repository, request.context.clock()),
        actions=found[:PAGE_SIZE],
        commands=bot.commands(connection, repository, 10) if page == 1 and not status else [],
        STATUSES=bot.STATUSES,
        status=status,
        page=page,
        has_more=len(found) > PAGE_SIZE,
    )


@router.get("/backlog")
def backlog_page(repository: TriageRepo, request: PageRequest, connection: ReadConnection) -> Response:
    preview, batches = backlog_labels.preview(connection, repository), bot.batches(connection, repository)
    return request.render_in(connection, repository, "backlog", preview=preview, batches=batches)


@router.post("/backlog")
def label_backlog(
    repository: TriageRepo,
    request: PageRequest,
    chosen: Annotated[list[_NumberAndLabel], Form(default_factory=list)],
) -> Response:
    pairs = [(int(number), label) for number, label in (each.split(" ", 1) for each in chosen)]
    backlog_labels.apply(request.context, repository, pairs, request.viewer)
    return request.done(repository, "/actions")


@router.post("/backlog/undo")
def undo_backlog(repository: TriageRepo, request: PageRequest, batch: Annotated[Line, Form()]) -> Response:
    backlog_labels.undo(request.context, repository, batch, request.viewer)
    return request.done(repository, "/actions/backlog")


@router.post("/release")
def release_brake(
    repository: AdminRepo, request: PageRequest, send_held: Annotated[bool, Form()] = False
) -> Response:
    with request.context.store.write() as connection:
        brakes.release(connection, repository.id, request.viewer, request.now, send_held=send_held)
    return request.done(repository, "/actions")


@router.post("/{action_id}/undo")
def undo(repository: TriageRepo, request: PageRequest, action_id: _ActionId) -> Response:
    bot_undo.undo(request.context, repository, action_id, request.actor)
    return request.done(repository, "/actions")


@router.post("/{action_id}/retry")
def retry(repository: TriageRepo, request: PageRequest, action_id: _ActionId) -> Response:
    with request.context.store.write() as connection:
        if not outbox.retry(connection, repository.id, action_id):
            raise HTTPException(400, "only an action that has failed can be tried again")
    return request.done(repository, "/actions")
