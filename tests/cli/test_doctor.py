import json
import sys

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from tests.fake_github import FakeGitHub
from tests.fake_github.server import example_key
from tests.harness import Box, Clock, free_port, run


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        fake.hooks.target = lambda *_: None
        fake.install(fake.add_repository())
        yield fake


def doctor(**settings):
    """Every finding. Whatever is not in order must say how to mend it."""
    result = run(
        "doctor", "--json", env={f"TRIAGEBOX_{name.upper()}": value for name, value in settings.items()}
    )
    report = json.loads(result.stdout)
    assert result.exit_code == (not report["ok"]) == any(c["status"] == "problem" for c in report["checks"])
    assert all(check["mend"] for check in report["checks"] if check["status"] != "ok")
    return report["checks"]


def trouble(checks):
    [found] = [check for check in checks if check["status"] in ("warning", "problem")]
    return " ".join(found.values())


def test_with_nothing_set_up_nothing_is_wrong():
    assert {check["check"]: check["status"] for check in doctor()} == {
        "database": "ok",
        "credentials": "off",
        "webhook": "off",
        "label model": "ok",
        "embedding model": "off",
        "smtp": "off",
    }
    assert "TRIAGEBOX_GITHUB_TOKEN" in run("doctor").stdout


def test_a_sound_app_and_token_pass_on_each_database(github, new_database):
    checks = doctor(**github.settings(token=True), database_url=new_database())
    assert {c["status"] for c in checks if c["check"] in ("credentials", "permissions", "webhook")} == {"ok"}
    assert not any(secret in str(checks) for secret in (github.token, github.hooks.secret, "PRIVATE"))
    assert github.writes == []


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"github_private_key": "not a key"}, "not an RSA key"),
        ({"github_app_id": "1"}, "TRIAGEBOX_GITHUB_APP_ID"),
        ({"github_app_id": ""}, "Set TRIAGEBOX_GITHUB_APP_ID"),
        ({"github_token": "ghp_wrong"}, "Make a new token"),
        ({"webhook_secret": ""}, "Set TRIAGEBOX_WEBHOOK_SECRET"),
        ({"base_url": "https://other.example.org"}, "https://other.example.org/webhooks/github"),
        ({"github_web_url": ""}, "TRIAGEBOX_GITHUB_WEB_URL"),
        ({"embeddings": "/no/such/folder"}, "tokenizer.json"),
        ({"database_url": "mysql://example"}, "TRIAGEBOX_DATABASE_URL"),
    ],
)
def test_a_wrong_setting_is_named(github, wrong, said):
    assert said in trouble(doctor(**github.settings() | wrong))


def test_a_missing_embedding_runtime_is_a_warning_that_names_a_python_with_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    said = trouble(doctor(embeddings="auto"))
    assert "warning duplicates are ranked by words alone: onnxruntime" in said
    assert "Python 3.13" in said


def test_another_apps_key_and_a_silent_api_are_told_apart(github):
    assert "PRIVATE_KEY match" in trouble(
        doctor(**github.settings() | {"github_private_key": example_key("other")[0]})
    )
    github.fail("GET", "/app$", 503)
    assert "TRIAGEBOX_GITHUB_API_URL" in trouble(doctor(**github.settings()))


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda github, own: github.permissions.pop("actions"), "problem the App lacks Actions: read"),
        (lambda github, own: github.permissions.update(issues="read"), "it needs Issues: write"),
        (lambda github, own: own.permissions.pop("contents"), "has not accepted Contents: read"),
        (lambda github, own: github.suspend(own), "suspended on example-org"),
        (lambda github, own: github.uninstall(own), "/installations/new"),
        (lambda github, own: github.events.remove("push"), "these events: push"),
        (lambda github, own: setattr(github.hooks.attempts[-1], "status", 401), "the same"),
        (lambda github, own: setattr(github.hooks.attempts[-1], "status", 413), "take bodies of 25 MB"),
        (lambda github, own: setattr(github.hooks.attempts[-1], "status", 0), "timed out"),
    ],
)
def test_what_is_wrong_on_github_is_named(github, harm, said):
    harm(github, github.repositories[0].installation)
    assert said in trouble(doctor(**github.settings()))


def test_deliveries_that_wait_mean_that_no_worker_runs():
    with Box(None, Clock()) as box:
        box.receive("ping", {})
    assert "triagebox worker" in trouble(doctor())


def test_smtp_is_really_tried():
    url = f"smtp://127.0.0.1:{(port := free_port())}"
    assert "TRIAGEBOX_SMTP_URL" in trouble(doctor(smtp_url=url, mail_from="bot@example.org"))
    server = Controller(Sink(), "127.0.0.1", port)
    server.start()
    try:
        assert "TRIAGEBOX_MAIL_FROM" in trouble(doctor(smtp_url=url))
        assert doctor(smtp_url=url, mail_from="bot@example.org")[-1]["status"] == "ok"
    finally:
        server.stop()
