"""Uploading an archive. The file is the request's whole body, and goes into the store as it arrives."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.imports import upload_import
from app.store import dirty
from app.text import shorten
from app.web.access import Operator, ReadConnection, TriageRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest

T = TypeVar("T")

_PART = 4 * 2**20
_FileName = Annotated[Line, Query(max_length=1000)]

router = APIRouter()


@router.get("/import")
def import_page(_: Operator, request: PageRequest, connection: ReadConnection) -> Response:
    return request.render("import", **_progress(connection, None))


@router.get(f"{REPO}/import")
def framed_import_page(repository: TriageRepo, request: PageRequest, connection: ReadConnection) -> Response:
    return request.render_in(connection, repository, "import", **_progress(connection, repository.id))


@router.post("/import")
async def upload_anywhere(_: Operator, request: PageRequest, name: _FileName = "") -> Response:
    return await _receive(request, None, name)


@router.post(f"{REPO}/import")
async def upload(repository: TriageRepo, request: PageRequest, name: _FileName = "") -> Response:
    return await _receive(request, repository.id, name)


def _progress(connection: Connection, repository_id: int | None) -> dict[str, Any]:
    return {
        "uploads": upload_import.latest(connection, repository_id),
        "unread": dirty.count(connection, repository_id),
        "limit": upload_import.MAX_BYTES,
    }


async def _receive(request: PageRequest, repository_id: int | None, name: str) -> Response:
    def write(change: Callable[..., T], *arguments: object) -> T:
        with request.context.store.write() as connection:
            return change(connection, *arguments)

    headers = request.http.headers
    if headers.get("content-type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, not a form")
    _check_size(int(headers.get("content-length", 0)))
    upload_id = await run_in_threadpool(
        write, upload_import.begin, repository_id, shorten(name, 200) or "upload", request.actor, request.now
    )
    size, parts, held, outcome = 0, 0, bytearray(), upload_import.discard
    try:
        async for chunk in request.http.stream():
            size += len(chunk)
            held += chunk
            _check_size(size)
            # The stream ends with an empty chunk.
            if held and (len(held) >= _PART or not chunk):
                await run_in_threadpool(write, upload_import.add_part, upload_id, parts, bytes(held))
                parts, held = parts + 1, bytearray()
        if not size:
            raise HTTPException(400, "the file is empty")
        outcome = upload_import.release
    except ClientDisconnect:
        return Response(status_code=400)
    finally:
        await run_in_threadpool(write, outcome, upload_id)
    return Response(status_code=202)


def _check_size(size: int) -> None:
    if size > upload_import.MAX_BYTES:
        limit = upload_import.MAX_BYTES >> 20
        raise HTTPException(
            413, f"the file is over the limit of {limit} MB: pack it, split it, or use `triagebox import`"
        )
