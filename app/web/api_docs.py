"""`/docs`: the OpenAPI description as a page. It is drawn here, since Swagger UI needs a looser policy."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.web import access, pages

INTRODUCTION = """\
Send the API token as `Authorization: Bearer`. A signed-in browser's cookie works too, and a repository that
is open to everyone needs neither. Names of repositories ignore case, and a former name still works.
A token in the query is not accepted, and a wrong one is refused even for an open repository. A change with a
cookie needs the session's CSRF token, in the header `X-CSRF-Token` or the form field `csrf`.

A running server describes every route at `/docs`, and as OpenAPI at `/openapi.json`.

Times are ISO 8601 in UTC, `YYYY-MM-DD` where only the day is known, or null. Answers may gain fields.
In a paged list, `X-Total-Count` has the number of matches, and `Link` names the next page.

An error's body has a `detail`. 401 is for a wrong or missing token, 403 for too low a role, 404 for what
does not exist or may not be seen, 413 for too large a body, and 422 for a wrong parameter. 503 means that
the database or GitHub is away, or that a list would be incomplete: ask again after `Retry-After` seconds."""

router = APIRouter(include_in_schema=False)


def type_name(schema: dict[str, Any]) -> str:
    """A JSON schema in a few words, such as `list of Label`."""
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(type_name, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if schema.get("type") == "array":
        return f"list of {type_name(schema.get('items', {}))}"
    if "minimum" in schema and "maximum" in schema:
        return f"{schema['type']}, {schema['minimum']:,.0f} to {schema['maximum']:,.0f}"
    return str(schema.get("type", "any"))


@router.get("/openapi.json")
def description(request: Request) -> Response:
    return JSONResponse(request.app.openapi() | {"servers": [{"url": pages.site(request)}]})


@router.get("/docs")
def docs_page(request: Request, _: access.Anyone) -> Response:
    return pages.render(request, "api_docs.html", api=request.app.openapi(), type_name=type_name)
