"""The list of flaky tests, one test's page, and maintainers' corrections of them."""

from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response

from app import times
from app.flakes import coverage, flake_corrections
from app.flakes import queries as flakes
from app.flakes.shapes import Status
from app.views import happenings, story
from app.web.access import ReadConnection, ReadRepo, TriageRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, Line, PageNumber, PageRequest, offset_of
from app.web.refusals import refusing

SNOOZE = timedelta(weeks=4)

router = APIRouter(prefix=REPO)


@router.get("/tests")
def register_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    q: Annotated[Line, Query(max_length=200)] = "",
    status: Status | Literal[""] = "",
    shelf: Literal["", "snoozed", "dismissed"] = "",
    page: PageNumber = 1,
) -> Response:
    matching = flakes.Filter(search=q, shelf=shelf or "listed")
    counts = flakes.by_status(connection, repository, request.now, matching)
    chosen = flakes.Filter([status], q, shelf=matching.shelf) if status else matching
    tests = flakes.page(connection, repository, request.now, chosen, offset=offset_of(page), limit=PAGE_SIZE)
    return request.render_in(
        connection,
        repository,
        "tests",
        tests=tests,
        counts=counts,
        gap=coverage.gap(connection, repository, request.now),
        q=q,
        status=status,
        shelf=shelf,
        page=page,
        has_more=page * PAGE_SIZE < (counts[status] if status else sum(counts.values())),
    )


@router.get("/test")
def test_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    name: Annotated[Line, Query(max_length=2000)] = "",
    page: PageNumber = 1,
) -> Response:
    test = flakes.history(connection, repository, name, request.now)
    if test is None:
        words = "No test has this name, or more than one has. Filter the list of flaky tests for it."
        return request.render_in(connection, repository, "missing", 404, title="No such test", words=words)
    history = happenings.history(test)[offset_of(page) :]
    return request.render_in(
        connection,
        repository,
        "test",
        test=test,
        decisions=story.test_decisions(connection, repository, test),
        history=history[:PAGE_SIZE],
        page=page,
        has_more=len(history) > PAGE_SIZE,
    )


@router.post("/test/decide")
def decide(
    repository: TriageRepo,
    request: PageRequest,
    name: Annotated[Line, Form(max_length=2000)],
    answer: Annotated[Literal["dismiss", "snooze", "merge", "split", "drop", "withdraw", "undo"], Form()],
    value: Annotated[Line, Form(max_length=2300)] = "",
    kind: Annotated[Line, Form(max_length=100)] = "",
) -> Response:
    context, actor, view = request.context, request.actor, request.view
    with refusing(ValueError, field="value"):
        match answer:
            case "dismiss":
                flake_corrections.dismiss(context, repository, name, actor, view)
            case "snooze":
                until = value or times.shifted(request.now, SNOOZE)
                flake_corrections.snooze(context, repository, name, until, actor, view)
            case "merge":
                flake_corrections.merge(context, repository, name, value, actor, view)
            case "split":
                flake_corrections.split(context, repository, value, actor, view)
            case "drop":
                flake_corrections.drop_sighting(context, repository, name, value, actor, view)
            case "withdraw":
                flake_corrections.withdraw(context, repository, kind, value, actor, view)
            case "undo":
                flake_corrections.list_again(context, repository, name, actor, view)
    return request.back(repository, f"/test?{urlencode({'name': name})}")
