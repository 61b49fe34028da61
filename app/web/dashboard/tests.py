"""The list of flaky tests, one test's page, and maintainers' corrections of them."""

from collections import Counter
from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response
from fastapi.responses import RedirectResponse

from app import times
from app.bot import issue_draft
from app.events import MAX_NUMBER
from app.flakes import coverage, details, flake_corrections, pasted_traces, register, shelves, suggestions
from app.flakes import queries as flakes
from app.flakes.rules.status import STATUSES
from app.flakes.shapes import Status
from app.flakes.stored_records import DISMISS, DROP, SNOOZE, name_in
from app.views import evidence_lists, standing, story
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
    owned_by: Annotated[Line, Query(max_length=300)] = "",
    cause: Annotated[Line, Query(max_length=64)] = "",
    page: PageNumber = 1,
) -> Response:
    wanted = flakes.Filter(search=q, shelf=shelf or "listed", owner=owned_by, cause=cause)
    entries = flakes.matching(connection, repository, request.now, wanted)
    counts = dict.fromkeys(STATUSES, 0) | Counter(entry.standing.status for entry in entries)
    entries = [entry for entry in entries if entry.standing.status == status] if status else entries
    # Whoever looks for a test by its name, or opens a group, wants to see each.
    rows = (
        [(e, 1) for e in entries]
        if q or cause
        else flakes.one_for_each_cause(connection, repository, entries, request.now)
    )
    shown = rows[offset_of(page) :][:PAGE_SIZE]
    tests = flakes.described(connection, repository, [entry for entry, _ in shown], request.now)
    kind = {"dismissed": DISMISS, "snoozed": SNOOZE}.get(shelf)
    decided = shelves.by_test(connection, repository.id, kind, request.now) if kind else {}
    dropped = shelves.standing(connection, repository.id, [DROP], request.now) if kind == DISMISS else []
    # What has no row in the table has no status either.
    others = [] if status or owned_by or cause else [*decided.get(None, ()), *dropped]
    others = [each for each in others if q.lower() in each.subject.lower()]
    return request.render_in(
        connection,
        repository,
        "tests",
        decided=decided,
        others=[(name_in(e.kind, e.subject), e) for e in others[offset_of(page) :][:PAGE_SIZE]],
        tests=tests,
        alike={test["test"]: count for test, (_, count) in zip(tests, shown, strict=True)},
        owners=flakes.by_owner(connection, repository, request.now),
        owned_by=owned_by,
        cause=cause,
        counts=counts,
        gap=coverage.gap(connection, repository, request.now),
        q=q,
        status=status,
        shelf=shelf,
        page=page,
        has_more=page * PAGE_SIZE < max(len(rows), len(others)),
    )


@router.get("/tests/owners")
def owners_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    totals = flakes.by_owner(connection, repository, request.now)
    shown, has_more = totals[offset_of(page) :][:PAGE_SIZE], page * PAGE_SIZE < len(totals)
    return request.render_in(connection, repository, "owners", totals=shown, page=page, has_more=has_more)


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
        draft=issue_draft.of(repository.host, found.whole)
        if may_decide and standing.needs_issue(found.whole)
        else None,
        decisions=story.test_decisions(connection, repository, found.whole, request.now),
        listing=listing,
        lines=lines[:PAGE_SIZE],
        pasted=pasted_traces.of_sightings(connection, repository, found.record, ids),
        page=page,
        has_more=len(lines) > PAGE_SIZE,
    )


@router.get("/test/issue")
def to_new_issue(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, name: Name = ""
) -> Response:
    """Lead on to GitHub's form, filled in. A list would be slow to gather each test's evidence."""
    if (test := flakes.history(connection, repository, name, request.now)) is None:
        return request.render_in(connection, repository, "no_test", 404, name=name, decisions=[])
    return RedirectResponse(issue_draft.of(repository.host, test).url, 303)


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
