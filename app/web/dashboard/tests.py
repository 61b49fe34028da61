"""The list of flaky tests, one test's page, and maintainers' corrections of them."""

from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response

from app import times
from app.events import MAX_NUMBER
from app.flakes import coverage, details, flake_corrections, pasted_traces, register, shelves, suggestions
from app.flakes import queries as flakes
from app.flakes.shapes import Status
from app.flakes.stored_records import DISMISS, DROP, SNOOZE, name_in
from app.views import evidence_lists, story
from app.web.access import ReadConnection, ReadRepo, TriageRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, Line, PageNumber, PageRequest, offset_of
from app.web.refusals import refusing

SNOOZED_FOR = timedelta(weeks=4)

Name = Annotated[Line, Query(max_length=2000)]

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
    kind = {"dismissed": DISMISS, "snoozed": SNOOZE}.get(shelf)
    decided = shelves.by_test(connection, repository.id, kind, request.now) if kind else {}
    dropped = shelves.standing(connection, repository.id, [DROP], request.now) if kind == DISMISS else []
    # What has no row in the table has no status either.
    others = [] if status else [*decided.get(None, ()), *dropped]
    others = [each for each in others if q.lower() in each.subject.lower()]
    return request.render_in(
        connection,
        repository,
        "tests",
        decided=decided,
        others=[(name_in(e.kind, e.subject), e) for e in others[offset_of(page) :][:PAGE_SIZE]],
        tests=tests,
        counts=counts,
        gap=coverage.gap(connection, repository, request.now),
        q=q,
        status=status,
        shelf=shelf,
        page=page,
        has_more=page * PAGE_SIZE
        < max(counts.get(status, 0) if status else sum(counts.values()), len(others)),
    )


@router.get("/test")
def test_page(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    name: Name = "",
    branch: Annotated[Line, Query(max_length=255)] = "",
    show: evidence_lists.Show = "",
    error: Annotated[Line, Query(max_length=64)] = "",
    pull: Annotated[int | None, Query(ge=1, le=MAX_NUMBER)] = None,
    week: Annotated[int | None, Query(ge=0, le=1000)] = None,
    page: PageNumber = 1,
) -> Response:
    may_decide = request.viewer.can_triage(repository)
    found = details.find(connection, repository, name, request.now, branch, with_traces=may_decide)
    if found is None:
        left = shelves.on_name(connection, repository.id, name, request.now)
        # Without its last decision this page is gone, so its forms lead on to the register.
        after = {"address": f"{request.base(repository)}/tests"} if left else {}
        return request.render_in(
            connection, repository, "no_test", 200 if left else 404, name=name, decisions=left, **after
        )
    listing = evidence_lists.listing(found, evidence_lists.Asked(show, error, pull, week))
    lines = listing.lines[offset_of(page) :]
    ids = {line.report["id"] for line in lines[:PAGE_SIZE] if line.report}
    return request.render_in(
        connection,
        repository,
        "test",
        details=found,
        decisions=story.test_decisions(connection, repository, found.whole, request.now),
        listing=listing,
        lines=lines[:PAGE_SIZE],
        pasted=pasted_traces.of_sightings(connection, repository, found.record, ids),
        page=page,
        has_more=len(lines) > PAGE_SIZE,
    )


@router.get("/test/names")
def names_to_merge_into(
    repository: ReadRepo,
    request: PageRequest,
    connection: ReadConnection,
    name: Name = "",
    q: Annotated[Line, Query(max_length=2000)] = "",
) -> list[str]:
    entry = register.named(connection, repository.id, [name], request.now).get(name)
    return suggestions.for_merging(connection, repository.id, entry.record, request.now, q) if entry else []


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
                # Counted from the page's loading, so that a repeat names the same end.
                until = value or times.shifted(view.at if view else request.now, SNOOZED_FOR)
                flake_corrections.snooze(context, repository, name, until, actor, view)
            case "merge":
                flake_corrections.merge(context, repository, name, value, actor, view)
            case "split":
                flake_corrections.split(context, repository, value, actor, view, of=name)
            case "drop":
                flake_corrections.drop_sighting(context, repository, name, value, actor, view)
            case "withdraw":
                flake_corrections.withdraw(context, repository, kind, value, actor, view)
            case "undo":
                flake_corrections.list_again(context, repository, name, actor, view)
    return request.back(repository, f"/test?{urlencode({'name': name})}")
