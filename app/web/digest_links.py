"""The whole week behind a digest's links. The signed link is the only proof needed."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from app.digest import rendering, week_links
from app.web import headers, pages

MAIL_POLICY = headers.policy(style_src="'unsafe-inline'", script_src="'none'", frame_ancestors="'self'")
"""Mail has its styles inline, which no other page of ours may."""

router = APIRouter(prefix="/digests", include_in_schema=False)


@router.get("/{token}")
def whole_week(request: Request, token: str) -> Response:
    digest = week_links.digest_of(request.app.state.context, token)
    if digest is None:
        return pages.render(request, "digest_link.html", 404)
    # A list's archive shows the link to every crawler.
    return HTMLResponse(rendering.html(digest, whole=True), headers=MAIL_POLICY | {"X-Robots-Tag": "noindex"})
