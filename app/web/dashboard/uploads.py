"""The import page. An uploaded file is the request's whole body, and goes into the store as it arrives."""

import hashlib
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Form, HTTPException, Path, Query, Response
from fastapi.responses import JSONResponse
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.imports import stored_uploads, take_back, upload_import
from app.sources.json_fields import repo_name
from app.store import dirty
from app.store.repositories import Repository, RepositoryIndex
from app.text import shorten
from app.web import forms
from app.web.access import Operator, ReadConnection, TriageRepo
from app.web.dashboard.rendering import PAGE_SIZE, REPO, FileRequest, Line, PageNumber, PageRequest, offset_of
from app.web.refusals import refusing

T = TypeVar("T")

_PART = 4 * 2**20
_FileName = Annotated[Line, Query(max_length=1000)]
_UploadId = Annotated[int, Path(ge=1, lt=2**63)]
_Belongs = Annotated[bool, Form()]

router = APIRouter()


@router.get("/import")
def import_page(
    _: Operator, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    known = request.viewer.readable(connection)
    return request.render("import", known=known, **_progress(request, connection, None, page))


@router.get(f"{REPO}/import")
def framed_import_page(
    repository: TriageRepo, request: PageRequest, connection: ReadConnection, page: PageNumber = 1
) -> Response:
    return request.render_in(
        connection, repository, "import", **_progress(request, connection, repository.id, page)
    )


@router.post("/import")
async def upload_anywhere(_: Operator, request: FileRequest, name: _FileName = "") -> Response:
    return await _receive(request, None, name)


@router.post(f"{REPO}/import")
async def upload(repository: TriageRepo, request: FileRequest, name: _FileName = "") -> Response:
    return await _receive(request, repository.id, name)


@router.post("/import/{upload_id}/repository")
def name_the_repository(
    _: Operator,
    request: PageRequest,
    upload_id: _UploadId,
    belongs: _Belongs,
    name: Annotated[Line, Form(max_length=300)] = "",
) -> Response:
    return _answer(request, None, upload_id, _chosen(request, name) if belongs else "")


@router.post(f"{REPO}/import/{{upload_id}}/repository")
def confirm_the_repository(
    repository: TriageRepo, request: PageRequest, upload_id: _UploadId, belongs: _Belongs
) -> Response:
    return _answer(request, repository, upload_id, repository.name if belongs else "")


@router.get("/import/{upload_id}/take-back")
def take_back_page(
    _: Operator, request: PageRequest, connection: ReadConnection, upload_id: _UploadId
) -> Response:
    return request.render("take_back", **_at_stake(request, connection, None, upload_id))


@router.get(f"{REPO}/import/{{upload_id}}/take-back")
def framed_take_back_page(
    repository: TriageRepo, request: PageRequest, connection: ReadConnection, upload_id: _UploadId
) -> Response:
    at_stake = _at_stake(request, connection, repository, upload_id)
    return request.render_in(connection, repository, "take_back", **at_stake)


@router.post("/import/{upload_id}/take-back")
def take_back_from_anywhere(_: Operator, request: PageRequest, upload_id: _UploadId) -> Response:
    return _take_back(request, None, upload_id)


@router.post(f"{REPO}/import/{{upload_id}}/take-back")
def take_back_an_upload(repository: TriageRepo, request: PageRequest, upload_id: _UploadId) -> Response:
    return _take_back(request, repository, upload_id)


def _progress(
    request: PageRequest, connection: Connection, repository_id: int | None, page: int
) -> dict[str, Any]:
    found = stored_uploads.latest(connection, repository_id, limit=PAGE_SIZE + 1, offset=offset_of(page))
    for each in found:
        may = request.viewer.role_in(repository_id or 0) >= take_back.role_needed(each, request.viewer)
        each["can_take_back"] = may and take_back.is_possible(each)
    return {
        "uploads": found[:PAGE_SIZE],
        "page": page,
        "has_more": len(found) > PAGE_SIZE,
        "is_busy": stored_uploads.is_busy(connection, repository_id),
        "unread": dirty.count(connection, repository_id),
        "limit": upload_import.MAX_BYTES,
    }


def _upload(connection: Connection, repository: Repository | None, upload_id: int) -> dict[str, Any]:
    if found := stored_uploads.one(connection, repository.id if repository else None, upload_id):
        return found
    raise HTTPException(404, "no such upload")


def _chosen(request: PageRequest, name: str) -> str:
    try:
        name = repo_name(name)
    except ValueError:
        raise forms.WrongValues({"name": "give the repository as owner/name"}) from None
    with request.context.store.read() as connection:
        known = RepositoryIndex(connection).find(name)
    return known.name if known else name


def _answer(request: PageRequest, repository: Repository | None, upload_id: int, name: str) -> Response:
    with refusing(stored_uploads.Answered, 409), request.context.store.write() as connection:
        _upload(connection, repository, upload_id)
        stored_uploads.answer(connection, upload_id, name, request.now)
    return request.back(repository, "/import")


def _own_upload(
    request: PageRequest, connection: Connection, repository: Repository | None, upload_id: int
) -> dict[str, Any]:
    found = _upload(connection, repository, upload_id)
    request.viewer.require(take_back.role_needed(found, request.viewer), found["repository_id"] or 0)
    return found


def _at_stake(
    request: PageRequest, connection: Connection, repository: Repository | None, upload_id: int
) -> dict[str, Any]:
    found = _own_upload(request, connection, repository, upload_id)
    return {
        "upload": found,
        "loss": take_back.loss(connection, upload_id) if take_back.is_possible(found) else None,
    }


def _take_back(request: PageRequest, repository: Repository | None, upload_id: int) -> Response:
    with request.context.store.write() as connection:
        if not _own_upload(request, connection, repository, upload_id)["digest"]:
            raise HTTPException(409, "an earlier release made this upload, and did not keep what it brought")
        take_back.request(connection, upload_id, request.actor, request.now)
    return request.done(repository, "/import")


async def _receive(request: FileRequest, repository_id: int | None, name: str) -> Response:
    def write(change: Callable[..., T], *arguments: object) -> T:
        with request.context.store.write() as connection:
            return change(connection, *arguments)

    headers = request.http.headers
    if headers.get("content-type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, not a form")
    _check_size(int(headers.get("content-length", 0)))
    upload_id = await run_in_threadpool(
        write, stored_uploads.begin, repository_id, shorten(name, 200) or "upload", request.actor, request.now
    )
    size, parts, held, digest, is_new = 0, 0, bytearray(), hashlib.sha256(), None
    try:
        async for chunk in request.http.stream():
            size += len(chunk)
            held += chunk
            digest.update(chunk)
            _check_size(size)
            # The stream ends with an empty chunk.
            if held and (len(held) >= _PART or not chunk):
                await run_in_threadpool(write, stored_uploads.add_part, upload_id, parts, bytes(held))
                parts, held = parts + 1, bytearray()
        if not size:
            raise HTTPException(400, "the file is empty")
        is_new = await run_in_threadpool(write, stored_uploads.release, upload_id, digest.hexdigest())
    except ClientDisconnect:
        return Response(status_code=400)
    finally:
        if is_new is None:
            await run_in_threadpool(write, stored_uploads.discard, upload_id)
    return JSONResponse({"is_new": is_new}, 202)


def _check_size(size: int) -> None:
    if size > upload_import.MAX_BYTES:
        limit = upload_import.MAX_BYTES >> 20
        raise HTTPException(413, f"the file is over the limit of {limit} MB: pack it or split it")
