import json

import httpx
import pytest
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import event

from app.auth import credentials
from app.sources import webhooks
from app.web.application import create_app
from tests.fake_github import FakeGitHub
from tests.harness import TOKEN, Box, Clock, eventually, serving

CHOICES = {"name": "Example Triagebox", "public_url": "https://triagebox.example.org/"}


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def site(github, tmp_path):
    """The web application, as its operator."""
    with (
        Box(None, Clock(), api_token=TOKEN, **github.settings(app=False)) as box,
        TestClient(create_app(box.context), headers={"Authorization": f"Bearer {TOKEN}"}) as client,
    ):
        client.box = box
        yield client


def form_for(site, **choices):
    page = LexborHTMLParser(site.post("/setup", data=CHOICES | choices).text)
    field = page.css_first("input[name=manifest]")
    return field.parent.attributes["action"], field.attributes["value"]


def way_back(site, **choices):
    url, manifest = form_for(site, **choices)
    return httpx.post(url, data={"manifest": manifest}, trust_env=False).headers["location"]


def ping(site, secret):
    headers = {"X-GitHub-Event": "ping", "X-Hub-Signature-256": webhooks.sign(secret, b"{}")}
    return site.post("/webhooks/github", content=b"{}", headers=headers).status_code


def test_from_nothing_to_a_backfill_in_a_browser_without_a_restart(github, chromium, tmp_path):
    from playwright.sync_api import sync_playwright

    repo = github.add_repository()
    github.open_issue(repo, "From before")
    with (
        serving(tmp_path, webhook_secret="", **github.settings(app=False)) as server,
        sync_playwright() as driver,
    ):
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"{server.url}/setup?token={TOKEN}")
        page.get_by_label("public address").fill(CHOICES["public_url"])
        page.get_by_label("Organisation").fill("example-org")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Create the App on GitHub").click()
        link = page.get_by_role("link", name="Install it").get_attribute("href")
        assert link == f"{github.url}/apps/{github.slug}/installations/new"
        assert github.hooks.url == "https://triagebox.example.org/webhooks/github"

        github.hooks.target = f"{server.url}/webhooks/github"
        github.install(repo)
        assert github.hooks.attempts[-1].status == 202
        eventually(lambda: server.client.get(f"/api/v1/repos/{repo.name}/issues/1").is_success)
        page.reload()
        assert page.get_by_role("cell", name=repo.name).is_visible()


def test_the_manifest_asks_for_the_least(site):
    manifest = json.loads(form_for(site)[1])
    reads = dict.fromkeys(["metadata", "contents", "actions"], "read")
    assert manifest["default_permissions"] == reads | {"issues": "write", "pull_requests": "write"}
    assert not manifest["public"]
    assert set(json.loads(form_for(site, read_only="on")[1])["default_permissions"].values()) == {"read"}


def test_only_the_operator_gets_in(site):
    back = way_back(site)
    stranger = {"Authorization": "", "Accept": "application/json"}
    for verb, url in (("GET", "/setup"), ("POST", "/setup"), ("GET", back)):
        assert site.request(verb, url, headers=stranger).status_code == 401
    assert credentials.app_credentials(site.box.context) is None


def test_a_wrong_late_or_used_state_is_refused_before_github_is_asked(github, site):
    late = way_back(site)
    site.box.clock.advance(minutes=61)
    assert site.get(late).status_code == 400
    back = way_back(site)
    for wrong in (back + "x", back.partition("&state")[0], back + "é"):
        assert site.get(wrong).status_code == 400
    assert not github.requests("conversions")
    assert [site.get(back).status_code for _ in range(2)] == [200, 400]
    assert len(github.requests("conversions")) == 1


def test_a_failed_exchange_can_be_repeated_and_no_page_shows_a_secret(github, site):
    back = way_back(site)
    github.fail("POST", "conversions", 502)
    assert "Load this page again" in site.get(back).text
    page = site.get(back).text
    assert str(github.app_id) in page
    assert not any(secret in page for secret in ("PRIVATE KEY", github.hooks.secret, github.client_secret))


@pytest.mark.parametrize(
    "wrong",
    [
        {"public_url": "http://localhost:8000"},
        {"public_url": "http://127.0.0.1"},
        {"public_url": "triagebox.example.org"},
        {"public_url": "http://[broken"},
        {"organization": "a/../b"},
        {"name": '"><b>' * 10},
    ],
)
def test_a_bad_choice_is_explained_and_kept_as_text(site, wrong):
    response = site.post("/setup", data=CHOICES | wrong)
    page, [(name, value)] = LexborHTMLParser(response.text), wrong.items()
    assert (response.status_code, bool(page.css_first("[role=alert]"))) == (400, True)
    assert page.css_first(f"input[name={name}]").attributes["value"] == value


def test_without_a_key_postgresql_is_refused_before_anything_is_created(github, new_database):
    with (
        Box(new_database(), api_token=TOKEN, **github.settings(app=False)) as box,
        TestClient(create_app(box.context), headers={"Authorization": f"Bearer {TOKEN}"}) as site,
    ):
        refused = "TRIAGEBOX_SECRET_KEY" in site.post("/setup", data=CHOICES).text
        assert refused != box.store.is_sqlite


def test_the_webhook_learns_another_processs_secret_without_a_query_each_time(site, monkeypatch):
    asked = []
    event.listen(site.box.store.engine, "before_cursor_execute", lambda *call: asked.append(call[2]))
    with Box(None) as other:
        credentials.save(other.context, credentials.AppCredentials("1", "key", "stored-secret"))
    eventually(lambda: ping(site, "stored-secret") == 202)
    monkeypatch.setattr(credentials, "RELOAD_SECONDS", 600)
    asked.clear()
    assert [ping(site, secret) for secret in ("stored-secret", "wrong") * 10] == [202, 401] * 10
    assert sum("store_settings" in statement for statement in asked) <= 1
