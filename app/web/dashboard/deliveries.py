"""Failed deliveries and tasks. Any repository's may be among them, so they are the operator's alone."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Response
from sqlalchemy import Connection

from app import tasks
from app.deliveries import inbox
from app.events import MAX_NUMBER
from app.operations import set_aside
from app.times import Time
from app.web import access, pages
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, PageNumber, PageRequest, offset_of

_Id = Annotated[int | None, Form(ge=1, le=MAX_NUMBER)]

router = APIRouter(dependencies=[Depends(access.require_operator)])


@router.get("/deliveries")
def deliveries_page(request: PageRequest, connection: ReadConnection, page: PageNumber = 1) -> Response:
    return request.render("deliveries", **_listed(connection, page, request.now))


@router.get(f"{REPO}/deliveries")
def framed_deliveries_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    return request.render_in(connection, repository, "deliveries", **_listed(connection, page, request.now))


@router.post("/deliveries")
def retry(request: PageRequest, delivery: _Id = None, task: _Id = None) -> Response:
    """Retry a delivery or a task; with neither, all of both."""
    with request.context.store.write() as connection:
        if not task:
            inbox.retry_failed(connection, delivery)
        if not delivery:
            set_aside.retry(connection, request.now, [task] if task else None)
    return pages.redirect(request.http, "/deliveries")


@router.post(f"{REPO}/deliveries")
def framed_retry(
    repository: ReadRepo, request: PageRequest, delivery: _Id = None, task: _Id = None
) -> Response:
    retry(request, delivery, task)
    return request.done(repository, "/deliveries")


def _listed(connection: Connection, page: int, now: Time) -> dict[str, Any]:
    total = inbox.count_failed(connection)
    found = inbox.list_failed(connection, offset=offset_of(page), limit=PAGE_SIZE)
    return {
        "deliveries": found,
        "tasks": set_aside.listed(connection, PAGE_SIZE),
        "task_total": tasks.count(connection, tasks.c.is_set_aside),
        "can_retry_any": inbox.can_retry_any(connection),
        "retried_deliveries": inbox.list_retried(connection, PAGE_SIZE),
        "retried_tasks": set_aside.retried(connection, PAGE_SIZE),
        "retried_task_total": tasks.count(connection, set_aside.IS_RETRIED),
        "given_up": set_aside.given_up(connection, now, PAGE_SIZE),
        "silent_since": tasks.silent_since(connection, now),
        "total": total,
        "page": page,
        "has_more": page * PAGE_SIZE < total,
    }
