"""Keep a repository that is only partly read from passing for the whole of it."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from app.store.repositories import Repository
from app.web.access import ReadRepo

_RETRY_SECONDS = 30


def require_whole(repository: ReadRepo, request: Request) -> Repository:
    """Refuse an answer that a program would take to be complete. A page says so in its frame instead."""
    if not request.state.is_whole:
        raise HTTPException(
            503,
            "the repository is still being read, so this would be incomplete; if that does not end, "
            "an import was stopped or no worker runs: see `triagebox doctor`",
            {"Retry-After": str(_RETRY_SECONDS)},
        )
    return repository


WholeRepo = Annotated[Repository, Depends(require_whole)]
