import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app import logs, settings
from app.operations import health
from app.operations.purge import purge
from tests.examples import issue_json, payload
from tests.harness import serving


def gauges(box):
    with box.store.read() as connection:
        return {gauge.name: gauge.values for gauge in health.gauges(connection, box.clock())}


def test_the_gauges_show_a_queue_that_waits(box):
    box.deliver("issues", payload("opened"))
    box.receive("issues", payload("opened", issue=issue_json(1)))
    box.run_tasks("live", "heartbeat")
    box.clock.advance(seconds=90)
    measured = gauges(box)
    assert measured["deliveries"] == {"pending": 1, "done": 0, "failed": 1}
    assert measured["queue_age_seconds"] == measured["worker_silence_seconds"] == {"": 90}


def test_finished_deliveries_go_after_their_retention_and_others_stay(box):
    box.deliver("issues", payload("opened", issue=issue_json(1)))
    box.deliver("issues", payload("opened"))
    box.clock.advance(days=13)
    assert purge(box.context) == 0
    box.clock.advance(days=2)
    assert purge(box.context) == 1
    assert (gauges(box)["deliveries"], len(box.list())) == ({"pending": 0, "done": 0, "failed": 1}, 1)


@pytest.mark.slow
def test_metrics_need_the_token_and_readiness_does_not(tmp_path):
    with serving(tmp_path, "--no-worker") as server:
        server.send("ping", {})
        stranger = {"Authorization": "Bearer wrong"}
        assert server.client.get("/readyz", headers=stranger).status_code == 200
        assert server.client.get("/metrics", headers=stranger).status_code == 401
        families = {
            family.name: family
            for family in text_string_to_metric_families(server.client.get("/metrics").text)
        }
    assert {sample.labels["status"]: sample.value for sample in families["triagebox_deliveries"].samples}[
        "pending"
    ] == 1


@pytest.mark.parametrize(
    "text",
    [
        "the secret is hunter2-hook",
        "password p@hunter2 refused",
        "cannot reach postgresql://app:hunter2@database/x",
        "Authorization: Bearer hunter2",
        "token ghs_123_hunter2.abc-def expired",
        "GET /?token=hunter2&x=1",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_log_line_is_json_without_secrets(text):
    chosen = settings.load(
        log_format="json", webhook_secret="hunter2-hook", smtp_url="smtp://me:p%40hunter2@mail"
    )
    record = logging.LogRecord(
        "app.example", logging.ERROR, "", 0, "failed: %s", (text,), (ValueError, ValueError(text), None)
    )
    line = logs.Formatter(chosen).format(record)
    assert "hunter2" not in line
    assert "\n" not in line
    assert json.loads(line)["message"].startswith("failed: ")
