"""A real server and its worker, on both databases."""

import json
import os
import signal
import socket
from pathlib import Path
from urllib.parse import urlencode

import pytest

from app.sources import webhooks
from tests.examples import NAME, issue_json, payload
from tests.harness import Box, eventually, serving
from tests.shared_data import DATA, needs_data

FLAKY = issue_json(1, "Flaky test: test_rebalance times out", "It fails now and then, and passes on rerun.")
OPENED = payload("opened", issue=FLAKY)


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A server without a worker."""
    folder = tmp_path_factory.mktemp("idle")
    url = f"sqlite:///{folder}/store.db"
    with serving(folder, "--no-worker", database_url=url) as server:
        server.database_url = url
        yield server


def read_back(server, number):
    return eventually(
        lambda: (
            (reply := server.client.get(f"/api/v1/repos/{NAME}/issues/{number}")).is_success and reply.json()
        )
    )


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.slow
def test_a_signed_issue_is_read_back_labelled(new_database, tmp_path):
    with serving(tmp_path, database_url=new_database(migrated=False)) as server:
        assert server.send("issues", OPENED).status_code == 202
        assert [label["name"] for label in read_back(server, 1)["labels"]] == ["flaky-test"]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="finds the worker through Linux's /proc")
def test_the_worker_is_replaced_when_it_dies_and_ends_with_a_killed_server(tmp_path):
    with serving(tmp_path) as server:
        for first in eventually(lambda: len(found := children(server.process)) == 3 and found):
            os.kill(first, signal.SIGKILL)
        server.send("issues", OPENED)
        assert read_back(server, 1)["number"] == 1
        second = eventually(lambda: len(found := children(server.process)) == 3 and found)
        server.process.kill()
        eventually(lambda: not any(map(is_running, second)))


def test_githubs_own_test_vector():
    expected = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert webhooks.is_signed("It's a Secret to Everybody", b"Hello, World!", expected)


def test_a_form_is_on_disk_when_it_is_answered(idle):
    form = urlencode(
        {"payload": json.dumps(payload("opened", issue=issue_json(2, "Größe + 100%")), ensure_ascii=False)}
    )
    assert (
        idle.send(
            "issues", form.encode(), **{"Content-Type": "application/x-www-form-urlencoded"}
        ).status_code
        == 202
    )
    with Box(idle.database_url) as box:
        box.work()
        assert box.show(f"{NAME}#2")["title"] == "Größe + 100%"


@pytest.mark.parametrize(
    "signature", ["", "sha256=" + "0" * 64, "sha256=é".encode(), webhooks.sign("other", b"{}")]
)
def test_a_bad_signature_is_401(idle, signature):
    assert idle.send("issues", b"{}", **{"X-Hub-Signature-256": signature}).status_code == 401


@pytest.mark.parametrize(
    ("name", "body"), [("issues", b"{"), ("issues", b"[]"), ("issues", b"\xff"), ("", b"{}")]
)
def test_an_unreadable_delivery_is_400(idle, name, body):
    assert idle.send(name, body).status_code == 400


def test_a_repeat_and_an_unknown_event_are_202(idle):
    assert [idle.send("new_kind", {}, guid="same").status_code for _ in range(2)] == [202, 202]


def test_too_large_a_body_is_refused_before_it_is_sent(idle):
    with socket.create_connection(("127.0.0.1", idle.client.base_url.port), timeout=30) as connection:
        length = webhooks.MAX_DELIVERY_BYTES + 1
        connection.sendall(
            f"POST /webhooks/github HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.slow
def test_without_a_secret_deliveries_are_refused(tmp_path):
    with serving(tmp_path, "--no-worker", webhook_secret="") as server:
        assert (
            server.send("issues", b"{}", **{"X-Hub-Signature-256": webhooks.sign("", b"{}")}).status_code
            == 401
        )


def test_the_api_needs_its_token_and_health_does_not(idle):
    stranger = {"Authorization": "Bearer wrong"}
    assert idle.client.get(f"/api/v1/repos/{NAME}/issues/1", headers=stranger).status_code == 401
    assert idle.client.get(f"/api/v1/repos/{NAME}/issues/999").status_code == 404
    assert idle.client.get("/healthz", headers=stranger).status_code == 200


@pytest.mark.slow
@needs_data
def test_every_example_payload_of_githubs_is_accepted(idle):
    replies = [
        idle.send(file.parent.name, file.read_bytes()) for file in (DATA / "webhooks").glob("*/*.json")
    ]
    assert [reply.status_code for reply in replies] == [202] * 117
