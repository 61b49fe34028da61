"""Searching threads, exporting them, and one thread's page."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from app.bot import action_log
from app.bot.thread_decisions import ThreadDecisions
from app.config import RepoConfig
from app.flakes import queries as flakes
from app.names import web_url
from app.pipeline import backlog
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.threads import queries as threads
from app.threads.corrections import subject_for
from app.views import search, search_query, spreadsheet, story, thread, wording
from app.web.access import ReadConnection, ReadRepo, WholeRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, PageNumber, PageRequest, offset_of
from app.web.refusals import known_label

Asked = Annotated[search.Search, Query()]

router = APIRouter(prefix=REPO)


@router.get("/threads")
def list_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, asked: Asked
) -> Response:
    config = configs.load(connection, repository.id)
    asked = _with_known_label(config, asked)
    name = search_query.thread_name(repository, asked.q)
    found = name and search_query.find_thread(connection, repository, name, request.viewer)
    if name and found and not hasattr(request.http.state, "refusal"):
        key = subject_for(replace(name, repo=None)).removeprefix("#")
        return RedirectResponse(f"{request.base(found[0])}/threads/{key}", 303)
    named = search.named(connection, repository, asked.q)
    results, shown = search.page(connection, repository, asked), request.shown(connection, repository)
    results, named = replace(results, threads=list(map(shown, results.threads))), named and shown(named)
    return request.render_in(
        connection,
        repository,
        "threads",
        asked=asked,
        results=results,
        named=named,
        is_being_indexed=asked.q and backlog.is_far_behind(connection, repository.id),
        is_unknown=name and not (found or named) and (name.repo or not name.tracker or "/" in asked.q),
        label_choices=config.all_labels,
        no_label=search.no_label(config),
    )


def _with_known_label(config: RepoConfig, asked: search.Search) -> search.Search:
    if asked.label in (None, search.no_label(config)):
        return asked
    return asked.model_copy(update={"label": known_label(config, asked.label)})


@router.get("/threads.csv")
def export(repository: WholeRepo, request: PageRequest, asked: Asked) -> Response:
    with request.context.store.read() as connection:
        asked = _with_known_label(configs.load(connection, repository.id), asked)

    def pieces() -> Iterator[str]:
        with request.context.store.read() as connection:
            shown = request.shown(connection, repository)
            name = search_query.thread_name(repository, asked.q)
            found = name and search_query.find_thread(connection, repository, name, request.viewer)
            matches = (
                threads.describe(connection, RepositoryIndex(connection), [found[1]])
                if found and found[0].id == repository.id
                else search.every(connection, repository, asked)
            )
            yield from spreadsheet.of_threads(map(shown, matches))

    saved_as = {"Content-Disposition": 'attachment; filename="threads.csv"'}
    return StreamingResponse(pieces(), headers=saved_as, media_type="text/csv")


@router.get("/threads/{name}")
def thread_page(
    repository: ReadRepo, request: PageRequest, connection: ReadConnection, name: str, page: PageNumber = 1
) -> Response:
    row = search.locate(connection, repository, name)
    found = thread.whole(connection, RepositoryIndex(connection), row) if row else None
    if row is None or found is None:
        is_number = name.isascii() and name.isdigit() and len(name) < 19
        return request.render_in(
            connection,
            repository,
            "missing",
            404,
            title="No such thread",
            words="It has not been imported or synced, or it was deleted or has moved.",
            elsewhere=web_url(repository.host, repository.name, int(name)) if is_number else None,
        )
    found = request.shown(connection, repository)(found)
    via = found["closed_via"]
    entries, thread_id = wording.with_texts(found)[offset_of(page) :], row["thread_id"]
    closer = search.locate(connection, repository, str(via["number"])) if via else None
    return request.render_in(
        connection,
        repository,
        "thread",
        thread=found,
        label_choices=configs.load(connection, repository.id).all_labels,
        entries=entries[:PAGE_SIZE],
        page=page,
        has_more=len(entries) > PAGE_SIZE,
        closer_is_listed=bool(closer and not closer["tracker"]),
        phrases=story.telling_phrases(found),
        failure=story.failure(found),
        tests=flakes.of_thread(connection, repository, thread_id, request.now),
        decisions=ThreadDecisions(connection, repository, row, request.viewer),
        actions=action_log.log(connection, repository, thread_id=thread_id, limit=5),
    )
