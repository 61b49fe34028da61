"""Readiness and metrics. Liveness, `/healthz`, asks nothing of the database."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.operations import health
from app.web.access import Operator, ReadConnection

router = APIRouter(tags=["operations"])


@router.get(
    "/readyz",
    responses={503: {"description": "The database is away or full, or has another release's schema."}},
)
async def readyz(request: Request) -> Response:
    """Whether this server can take deliveries now."""
    is_ready = await request.app.state.intake.is_ready()
    return JSONResponse({"status": "ready" if is_ready else "not ready"}, 200 if is_ready else 503)


class _Gauges(Collector):
    def __init__(self, gauges: list[health.Gauge]) -> None:
        self._gauges = gauges

    def collect(self) -> list[Metric]:
        return [_family(gauge) for gauge in self._gauges]


def _family(gauge: health.Gauge) -> Metric:
    family = GaugeMetricFamily(
        f"triagebox_{gauge.name}", gauge.meaning, labels=[gauge.label] if gauge.label else []
    )
    for label, value in gauge.values.items():
        family.add_metric([label] if gauge.label else [], value)
    return family


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Operator, connection: ReadConnection) -> Response:
    """Measures for Prometheus."""
    gauges = list(health.gauges(connection, request.app.state.context.clock()))
    return Response(generate_latest(_Gauges(gauges)), media_type=CONTENT_TYPE_LATEST)
