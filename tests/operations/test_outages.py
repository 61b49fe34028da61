"""A 202 always means that the delivery is kept. When it cannot be, the answer is 503."""

import json
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import psycopg
import pytest

from tests import postgres
from tests.examples import NAME, issue_json, payload
from tests.harness import Box, eventually, serving, start

needs_limits = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="fills the disk through Linux's prlimit"
)


@pytest.fixture
def own_postgres(postgres_server):
    """A server that the test may stop. The shared one is asked for only so that its absence skips."""
    with postgres.Server() as server:
        yield server


def send(server, number, body=""):
    return server.send("issues", payload("opened", issue=issue_json(number, body=body))).status_code


def limit_files(pid, size):
    """Let no file of a process grow past `size`, which is how a full disk looks from inside."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def check_a_filling_disk(server, url, fill, free):
    answers = {1: send(server, 1)}
    assert server.client.get("/readyz").status_code == 200
    fill()
    answers |= {
        number: send(server, number, Random(number).randbytes(50_000).hex()) for number in range(2, 16)
    }
    assert (answers[15], server.client.get("/readyz").status_code) == (503, 503)
    free()
    eventually(lambda: server.client.get("/readyz").is_success)
    eventually(lambda: send(server, 99) == 202)
    assert set(answers.values()) == {202, 503}
    with Box(url) as box:
        box.work()
        assert {thread["number"] for thread in box.list()} >= {99, *(n for n in answers if answers[n] == 202)}


@pytest.mark.slow
@needs_limits
def test_sqlites_disk_fills(tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    with serving(tmp_path, "--no-worker", database_url=url) as server:
        pid, size = server.process.pid, max(file.stat().st_size for file in tmp_path.glob("store.db*"))
        check_a_filling_disk(
            server,
            url,
            lambda: limit_files(pid, size + 300_000),
            lambda: limit_files(pid, resource.RLIM_INFINITY),
        )


@pytest.mark.slow
@needs_limits
def test_a_full_disk_is_not_ready_even_before_a_delivery_fails(tmp_path):
    with serving(tmp_path, "--no-worker", database_url=f"sqlite:///{tmp_path}/store.db") as server:
        assert send(server, 1) == 202
        limit_files(server.process.pid, (tmp_path / "store.db-wal").stat().st_size)
        assert server.client.get("/readyz").status_code == 503
        limit_files(server.process.pid, resource.RLIM_INFINITY)
        assert server.client.get("/readyz").status_code == 200
        assert 'deliveries{status="pending"} 1.0' in server.client.get("/metrics").text


@pytest.mark.slow
def test_postgresqls_disk_fills(own_postgres, tmp_path):
    def fill():
        with psycopg.connect(own_postgres.url, autocommit=True) as admin:
            # From the start of a new log file, which can then grow only a little.
            admin.execute("SELECT pg_switch_wal()")
            admin.execute("CHECKPOINT")
        own_postgres.stop()
        own_postgres.start(max_file_bytes=1_000_000)

    def free():
        own_postgres.stop()
        own_postgres.start()

    with serving(tmp_path, "--no-worker", database_url=own_postgres.url) as server:
        check_a_filling_disk(server, own_postgres.url, fill, free)


@pytest.mark.slow
def test_postgresql_restarts_under_a_server_and_its_worker(own_postgres, tmp_path):
    with serving(tmp_path, database_url=own_postgres.url) as server:
        assert send(server, 1) == 202
        own_postgres.stop()
        paths = ("/readyz", "/healthz", f"/api/v1/repos/{NAME}/issues/1")
        assert (send(server, 2), *(server.client.get(path).status_code for path in paths)) == (
            503,
            503,
            200,
            503,
        )
        own_postgres.start()
        assert send(server, 3) == 202
        eventually(lambda: server.client.get(f"/api/v1/repos/{NAME}/issues/3").is_success)
        eventually(lambda: server.client.get(paths[-1]).is_success)


@pytest.mark.slow
def test_an_import_runs_while_the_server_takes_deliveries(new_database, tmp_path):
    url, export = new_database(), tmp_path / "issues.jsonl"
    export.write_text(
        "\n".join(json.dumps(issue_json(n, f"Old issue {n}", created=n)) for n in range(1, 1201))
    )
    with serving(tmp_path, database_url=url) as server, ThreadPoolExecutor(1) as pool:
        with start("import", export, "--json", cwd=tmp_path, database_url=url) as importing:
            output, sent = pool.submit(importing.communicate), 0
            while not output.done() or not sent:
                sent += 1
                # Half of them are about threads that the import is writing too.
                assert send(server, sent if sent % 2 else 5000 + sent) == 202
                with suppress(TimeoutError):
                    output.result(timeout=0.1)
            assert json.loads(output.result()[0]) == {"events": 1200, "new": 1200, "skipped": 0, "failed": 0}
        eventually(lambda: f'deliveries{{status="done"}} {sent}.0' in server.client.get("/metrics").text)
        total = server.client.get(f"/api/v1/repos/{NAME}/issues").headers["X-Total-Count"]
        assert int(total) == len({*range(1, 1201), *(n if n % 2 else 5000 + n for n in range(1, sent + 1))})
