"""A maintainer's decisions about a thread, from a queue or from its own page."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Response

from app.bot import corrections as bot_corrections
from app.names import ThreadName, parse_thread
from app.store.repositories import Repository, RepositoryIndex
from app.views import search
from app.web.access import TriageRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.refusals import refusing

_ANSWERS = {"yes": True, "no": False, "undo": None}
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")

router = APIRouter(prefix=REPO)


@router.post("/threads/{name}/decide")
def decide(
    repository: TriageRepo,
    request: PageRequest,
    name: str,
    kind: Annotated[Line, Form()],
    subject: Annotated[Line, Form(max_length=1000)] = "",
    answer: Annotated[Literal["yes", "no", "undo"], Form()] = "yes",
    value: Annotated[Line, Form(max_length=300)] = "",
) -> Response:
    with request.context.store.read() as connection:
        row, repo_index = search.locate(connection, repository, name), RepositoryIndex(connection)
    if row is None:
        raise HTTPException(404, "no such thread")
    decided: Any = _ANSWERS[answer]
    with refusing(ValueError, field="value" if kind in ("closed-via", "outcome") else "subject"):
        if kind == "duplicate" and answer != "undo":
            named = _typed(subject, repo_index, repository)
            subject = (f"{named.tracker}-" if named.tracker else f"{named.repo or ''}#") + str(named.number)
        elif kind == "closed-via" and answer != "undo":
            decided = _closer(value, repo_index, repository)
        elif kind == "outcome" and answer != "undo":
            decided = value
        bot_corrections.decide(
            request.context, repository, row["thread_id"], kind, subject, decided, request.actor, request.view
        )
    return request.back(repository, f"/threads/{name.removeprefix('#')}")


def _typed(text: str, repo_index: RepositoryIndex, repository: Repository) -> ThreadName:
    """A thread as a person types it: `12`, `#12`, `owner/repo#12`, its URL or a ticket's key."""
    bare = text.removeprefix("#")
    named = parse_thread(f"{repository.name}#{bare}" if bare.isdigit() else text)
    is_own = named.repo is None or repo_index.find(named.repo) == repository
    return replace(named, repo=None) if is_own else named


def _closer(text: str, repo_index: RepositoryIndex, repository: Repository) -> dict[str, Any]:
    if not text:
        return {}
    if _COMMIT.fullmatch(text) and not text.isdigit():
        return {"commit": text.lower()}
    named = _typed(text, repo_index, repository)
    if named.tracker:
        raise ValueError("name what closed it by a pull request's number or a commit's hash")
    return {"repo": named.repo, "number": named.number}
