"""Readiness and metrics. Liveness, `/healthz`, asks nothing of the database."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from app.operations import health
from app.web.access import Operator, ReadConnection

router = APIRouter(tags=["operations"])


@router.get(
    "/readyz",
    responses={503: {"description": "The database is away or full, or has another release's schema."}},
)
async def readyz(request: Request) -> Response:
    """Whether this server can take deliveries now.

    503 means that the database is away or full, or has another release's schema.
    """
    is_ready = await request.app.state.intake.is_ready()
    return JSONResponse({"status": "ready" if is_ready else "not ready"}, 200 if is_ready else 503)


@dataclass
class _Gauges(Collector):
    gauges: Iterable[health.Gauge]

    def collect(self) -> Iterator[Metric]:
        for gauge in self.gauges:
            family = Metric(f"triagebox_{gauge.name}", gauge.meaning, "gauge")
            for label, value in gauge.values.items():
                family.add_sample(family.name, {gauge.label: label} if gauge.label else {}, value)
            yield family


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Operator, connection: ReadConnection) -> Response:
    """Measures for Prometheus.

    It takes the API token. They are read from the store, so scrape any one server. Each name starts with
    `triagebox_`: `queue_age_seconds`, `worker_silence_seconds`, `tasks_set_aside`, `threads_behind`,
    `issues_unranked`, `github_tasks_failing`, `github_rate_limit_left` by `credential`, and `deliveries`,
    `actions` and `digest_mails` by `status`.
    """
    gauges = health.gauges(connection, request.app.state.context.clock())
    return Response(generate_latest(_Gauges(gauges)), media_type=CONTENT_TYPE_LATEST)
