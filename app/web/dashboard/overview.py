"""The first pages: the choice of a repository, and its overview."""

from fastapi import APIRouter, Response

from app import tasks
from app.auth import credentials
from app.bot import queries as bot
from app.deliveries import inbox
from app.flakes import coverage
from app.flakes import queries as flakes
from app.flakes.rules.status import TROUBLESOME
from app.labels import own_queries
from app.labels import queries as labels
from app.operations import freshness
from app.store import configs
from app.threads import queries as threads
from app.views import overview
from app.web.access import ReadConnection, ReadRepo
from app.web.dashboard.rendering import REPO, PageRequest

WORST = 5
BROKEN = 3
_FAILING = flakes.Filter(("broken", *TROUBLESOME))

router = APIRouter()


@router.get("/")
def front_page(request: PageRequest, connection: ReadConnection) -> Response:
    readable = request.viewer.readable(connection)
    if len(readable) == 1 and not request.viewer.unconfirmed:
        return overview_page(readable[0], request, connection)
    return repositories_page(request, connection)


@router.get("/repos")
def repositories_page(request: PageRequest, connection: ReadConnection) -> Response:
    return request.render(
        "repositories",
        repositories=request.viewer.readable(connection),
        has_app=credentials.app_credentials(request.context) is not None,
        sizes={repository.id: size for repository, size in threads.repositories(connection)},
        failed_deliveries=request.viewer.is_operator and inbox.count_failed(connection),
        failed_tasks=request.viewer.is_operator and tasks.count(connection, tasks.c.is_set_aside),
    )


@router.get(REPO)
def overview_page(repository: ReadRepo, request: PageRequest, connection: ReadConnection) -> Response:
    is_operator, clock = request.viewer.is_operator, request.context.clock()
    sources = freshness.sources(connection, repository.id, request.now)
    sources += freshness.jira(connection, request.context.settings, repository, request.now)
    if is_operator:
        sources += freshness.mail(connection, request.context.settings, request.now)
    return request.render_in(
        connection,
        repository,
        "overview",
        activity=overview.activity(connection, repository.id, clock),
        broken=flakes.broken(connection, repository, request.now, BROKEN),
        worst=flakes.page(connection, repository, request.now, _FAILING, limit=WORST),
        gap=coverage.gap(connection, repository, request.now),
        sources=sources,
        bot=bot.status(request.context, connection, repository),
        stopped_labels=labels.stopped_labels(connection, repository.id),
        own_labels=own_queries.own_labels(connection, repository),
        config_error=request.viewer.can_triage(repository)
        and configs.origin(connection, repository.id).error,
        failed_deliveries=is_operator and inbox.count_failed(connection),
        failed_tasks=is_operator and tasks.count(connection, tasks.c.is_set_aside),
    )
