"""The deployment in docker-compose.yml. Docker itself is not needed: its commands run as processes."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.examples import NAME, issue_json, payload
from tests.harness import ROOT, eventually, serving, start

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
SECRETS = ("POSTGRES_PASSWORD", "TRIAGEBOX_SECRET_KEY", "TRIAGEBOX_API_TOKEN")


def compose_config(folder, secrets):
    program = shutil.which("docker-compose", path=f"{ROOT}/.venv/tools/bin:{os.environ['PATH']}")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("docker-compose is not installed")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(
        (ROOT / ".env.example").read_text() + "".join(f"{name}=example\n" for name in secrets)
    )
    command = [program, "--profile", "demo", "config", "--services"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env={"HOME": str(folder)}, check=False
    )


def test_the_file_is_valid(tmp_path):
    assert sorted(compose_config(tmp_path, SECRETS).stdout.split()) == [
        "database",
        "mail",
        "migrate",
        "web",
        "worker",
    ]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    result = compose_config(tmp_path, set(SECRETS) - {missing})
    assert (result.returncode != 0, missing in result.stderr) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("new_database", ["postgresql"], indirect=True)
def test_two_servers_and_two_workers_share_only_the_database_and_stop_in_good_order(new_database, tmp_path):
    shared = {"database_url": new_database(migrated=False), "secret_key": "example-key", "log_format": "json"}

    def machine(name):
        (tmp_path / name).mkdir()
        return {"cwd": tmp_path / name, "data_dir": tmp_path / name / "data", **shared}

    with start(*SERVICES["migrate"]["command"], **machine("migrate")) as migration:
        assert migration.wait() == 0
    with ExitStack() as running:
        workers = [
            running.enter_context(start(*SERVICES["worker"]["command"], **machine(f"worker{n}")))
            for n in (1, 2)
        ]
        for worker in workers:
            running.callback(worker.kill)
        flags = [*SERVICES["web"]["command"][1:], "--host", "127.0.0.1"]
        servers = [
            running.enter_context(serving(own.pop("cwd"), *flags, **own))
            for own in map(machine, ("web1", "web2"))
        ]
        for number in range(1, 41):
            assert (
                servers[number % 2].send("issues", payload("opened", issue=issue_json(number))).status_code
                == 202
            )

        eventually(lambda: 'deliveries{status="done"} 40.0' in servers[0].client.get("/metrics").text)
        assert servers[1].client.get(f"/api/v1/repos/{NAME}/issues").headers["X-Total-Count"] == "40"
        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0, 0]
    assert not list(tmp_path.glob("*/data"))
