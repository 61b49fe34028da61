"""A maintainer's decisions about a thread, from a queue or from its own page."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Response

from app.bot import corrections as bot_corrections
from app.bot import typed
from app.bot.write_rules import Refused
from app.threads import corrections
from app.threads.sight import Sight
from app.views import search
from app.web.access import TriageRepo
from app.web.dashboard.rendering import REPO, Line, PageRequest
from app.web.refusals import refusing

_ANSWERS = {"yes": True, "no": False, "undo": None}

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
    decision: Annotated[int | None, Form(ge=1, le=2**31 - 1)] = None,
) -> Response:
    """`decision` is the id of the one to undo, where the page may not show its `subject`."""
    context, may_read = request.context, request.viewer.can_read
    with refusing(Refused, field="value" if kind in ("closed-via", "outcome") else "subject"):
        with context.store.read() as connection:
            row, sight = search.locate(connection, repository, name), Sight(connection, repository, may_read)
            if row is None:
                raise HTTPException(404, "no such thread")
            thread_id, decided = row["thread_id"], _value(sight, kind, answer, value)
            if decision and answer == "undo":
                subject = corrections.subject_by_id(connection, thread_id, decision)
            elif kind == "duplicate" and not corrections.named_in(subject):
                subject = corrections.subject_for(typed.original(sight, subject))
        bot_corrections.decide(
            context, repository, thread_id, kind, subject, decided, request.actor, request.view, may_read
        )
    return request.back(repository, f"/threads/{name.removeprefix('#')}")


def _value(sight: Sight, kind: str, answer: str, text: str) -> Any:
    match kind, answer:
        case "closed-via" | "outcome", "no" if text:
            raise Refused("“no” says that there is none, so it takes no value")
        case "closed-via", "no":
            return {}
        case "closed-via", "yes":
            return typed.closer(sight, text)
        case "outcome", "yes" | "no":
            return text
    return _ANSWERS[answer]
