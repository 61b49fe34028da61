"""The register of flaky tests in the JSON API."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import PlainTextResponse

from app import times
from app.flakes import ci, list_mails
from app.flakes import queries as flakes
from app.flakes.rules.quarantine import Format
from app.flakes.shapes import (
    CauseGroup,
    CommitFailures,
    MailedJob,
    OwnerTotal,
    Status,
    TestEntry,
    TestHistory,
)
from app.health import report
from app.health.shapes import Health
from app.text import one_line
from app.web.access import ReadConnection, Viewer, WholeRepo
from app.web.api import Paging

router = APIRouter(prefix="/api/v1/repos/{owner}/{repo}", tags=["flaky tests"])


def _as_of(request: Request, as_of: str | None = None) -> times.Time:
    try:
        return times.parse(as_of) if as_of else str(request.app.state.context.now())
    except ValueError:
        raise HTTPException(422, "as_of must be an ISO 8601 time or date") from None


AsOf = Annotated[times.Time, Depends(_as_of)]
Statuses = Annotated[list[Status] | None, Query()]


@router.get("/flakes")
def list_flakes(
    repository: WholeRepo,
    connection: ReadConnection,
    paging: Paging,
    as_of: AsOf,
    status: Statuses = None,
    q: str = "",
    owned_by: str = "",
    cause: str = "",
) -> list[TestEntry]:
    """The register, the most harmful test first. `Link` names the next page, as on GitHub.

    Broken tests come before all others. `as_of` goes by the threads' present text and latest close.
    """
    chosen = flakes.Filter(status or (), q, owner=owned_by, cause=cause)
    paging.announce(flakes.count(connection, repository, as_of, chosen))
    return flakes.page(connection, repository, as_of, chosen, offset=paging.offset, limit=paging.per_page)


@router.get("/flakes/owners")
def list_owners(
    repository: WholeRepo, connection: ReadConnection, paging: Paging, as_of: AsOf
) -> list[OwnerTotal]:
    """The register's totals for each owner, the most harm first."""
    return paging.page_of(flakes.by_owner(connection, repository, as_of))


@router.get("/flakes/causes")
def list_causes(
    repository: WholeRepo, connection: ReadConnection, paging: Paging, as_of: AsOf
) -> list[CauseGroup]:
    """The groups of tests that seem to fail for one reason, the largest first."""
    return paging.page_of(flakes.groups(connection, repository, as_of))


@router.get("/health")
def get_health(
    repository: WholeRepo, connection: ReadConnection, as_of: AsOf, branch: str = "", milestone: str = ""
) -> Health:
    """What stands between a branch or milestone and a release. Each list has at most 100 items."""
    return report.of(connection, repository, as_of, one_line(branch), one_line(milestone), limit=100)


@router.get("/flakes/history")
def get_history(
    repository: WholeRepo, connection: ReadConnection, viewer: Viewer, as_of: AsOf, test: str
) -> TestHistory:
    """One test's whole history, by any of its names. Stack traces take the triage role."""
    name, may_decide = test.replace("\0", ""), viewer.can_triage(repository)
    if found := flakes.history(connection, repository, name, as_of, with_traces=may_decide):
        return found
    raise HTTPException(404, "no test has that name, or several have")


@router.get("/flakes/quarantine", response_class=PlainTextResponse)
def get_quarantine(
    repository: WholeRepo, connection: ReadConnection, as_of: AsOf, format: Format, status: Statuses = None
) -> PlainTextResponse:
    """A list of flaky tests for a build to skip. `X-Left-Out` counts those that it cannot hold."""
    written = flakes.quarantine_list(connection, repository, as_of, format, status or ())
    return PlainTextResponse(written.text, headers={"X-Left-Out": str(len(written.left_out))})


@router.get("/commits/{commit}/failures")
def get_commit_failures(
    repository: WholeRepo, connection: ReadConnection, as_of: AsOf, commit: str
) -> CommitFailures:
    """What failed on a commit: known flakes, flaky tests with a new error, and new failures.

    What the commit itself or its pull request shows does not count as known.
    """
    return ci.commit_failures(connection, repository, commit.replace("\0", ""), as_of)


@router.get("/builds")
def list_mailed_jobs(repository: WholeRepo, connection: ReadConnection, as_of: AsOf) -> list[MailedJob]:
    """The jobs that have mailed a failure to a list, those that have not passed since first."""
    return list_mails.jobs(connection, repository, as_of)
