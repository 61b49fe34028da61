import json
import subprocess

import httpx
import pytest
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import event

from app.auth import credentials
from app.digest import subscriptions, week_links
from app.sources import webhooks
from app.web.application import create_app
from tests.examples import NAME, opened
from tests.fake_github import FakeGitHub
from tests.harness import TOKEN, Box, Clock, eventually, free_port, run, serving, start
from tests.proxy import Proxy

HOST = "triagebox.example.org"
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


@pytest.fixture
def page(chromium):
    """A phone's browser, for which the example host is loopback."""
    from playwright.sync_api import sync_playwright

    rules = [f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP server.example 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as driver, driver.chromium.launch(executable_path=chromium, args=rules) as browser:
        yield browser.new_page(ignore_https_errors=True, viewport={"width": 375, "height": 700})


def press(page, name, role="button"):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


@pytest.mark.parametrize(
    ("prefix", "strips", "begins_directly"),
    [("", False, False), ("/triage", True, True)],
)
def test_from_nothing_to_a_sign_in_behind_a_tls_proxy(
    github, page, tmp_path, prefix, strips, begins_directly
):
    repo, port = github.add_repository("example-org/" + "widgets" * 9), free_port()
    github.open_issue(repo, "From before")
    with (
        serving(tmp_path, "--port", port, webhook_secret="", **github.settings(app=False)) as server,
        Proxy(port, prefix, strips=strips, tls=tmp_path) as proxy,
    ):
        public = proxy.url.replace("127.0.0.1", HOST)
        first = f"http://server.example:{port}" if begins_directly else public
        page.goto(f"{first}/setup?token={TOKEN}")
        page.get_by_label("public address").fill(public)
        page.get_by_label("Organisation").fill("example-org")
        press(page, "Continue")
        press(page, "Go back", "link")
        assert page.get_by_label("Organisation").input_value() == "example-org"
        press(page, "Continue")
        press(page, "Create the App on GitHub")
        assert page.url == f"{first}{prefix}/setup" and github.hooks.url == f"{public}/webhooks/github"

        github.hooks.target = f"{server.url}{prefix}/webhooks/github"
        press(page, "Install it", "link")
        page.get_by_label(repo.name).check()
        page.get_by_role("button", name="Install").click()
        page.wait_for_url(f"{public}/**")
        assert github.hooks.attempts[-1].status == 202
        eventually(lambda: server.client.get(f"/api/v1/repos/{repo.name}/issues/1").is_success)
        page.goto(f"{first}{prefix}/setup")
        press(page, repo.name, "link")

        page.context.clear_cookies()
        page.goto(wanted := f"{public}/repos/{repo.name}/threads?q=before&state=open")
        press(page, "Sign in with GitHub", "link")
        assert page.url == wanted and page.get_by_role("link", name="From before").is_visible()
        [cookie] = page.context.cookies()
        assert (cookie["secure"], cookie["path"], proxy.strays) == (True, prefix or "/", [])

        page.goto(f"http://server.example:{port}/setup")
        page.get_by_label("Token").fill(TOKEN)
        press(page, "Sign in with the token")
        assert page.get_by_role("heading", name="Connect to GitHub").is_visible()


def test_the_address_given_here_holds_in_every_process_unless_the_setting_names_another(github, site):
    with Box(None, api_token=TOKEN, **github.settings(app=False)) as box:
        other, public = TestClient(create_app(box.context), follow_redirects=False), f"https://{HOST}/triage"
        back = way_back(site, public_url=f"{public}/")
        assert "strict-transport-security" not in other.get("/sign-in").headers
        assert site.get(back).url.path == "/triage/setup"
        answer = other.get(f"/?token={TOKEN}")
        assert "Secure" in answer.headers["set-cookie"] and "strict-transport-security" in answer.headers
        assert other.get("/openapi.json").json()["servers"] == [{"url": public}]
        box.take(opened(1), opened(2))
        link = site.get(f"/api/v1/repos/{NAME}/issues?per_page=1").links["next"]["url"]
        assert link == f"{public}/api/v1/repos/{NAME}/issues?per_page=1&page=2"
        [repository] = box.context.repositories()
        assert week_links.link(box.context, repository, "2024-W09", "").startswith(f"{public}/digests/")
        leaving = subscriptions.unsubscribe_link(box.context, repository.id, "a@example.org", "b@example.org")
        assert leaving.startswith(f"{public}/unsubscribe/")
    with Box(None, base_url="https://other.example.org/") as box:
        assert box.context.public_address() == "https://other.example.org"


def test_the_settings_address_is_a_callback_even_if_deliveries_go_elsewhere(site):
    site.box.context.settings.base_url = "http://localhost:8000"
    manifest = json.loads(form_for(site)[1])
    assert manifest["callback_urls"][0] == "http://localhost:8000/sign-in/github/callback"
    assert manifest["hook_attributes"]["url"] == f"https://{HOST}/webhooks/github"


def test_serve_and_doctor_say_whether_deliveries_are_taken(github, site, tmp_path):
    def said():
        with start("serve", "--port", 0, "--no-worker", cwd=tmp_path, stderr=subprocess.PIPE) as process:
            link = process.stdout.readline().split()[-1]
            process.terminate()
            warned = "are refused" in process.stderr.read()
        settings = {f"TRIAGEBOX_{name.upper()}": value for name, value in github.settings(app=False).items()}
        return link, warned, run("doctor", "--json", env=settings).stdout

    _, warned, checked = said()
    assert warned and "deliveries are refused" in checked
    site.get(way_back(site))
    link, warned, checked = said()
    assert (link, warned) == (CHOICES["public_url"], False) and "stored secret are taken" in checked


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
        {"public_url": "https://example.org/a/../b"},
        {"public_url": "https://example.org:port"},
        {"public_url": "https://name:password@example.org"},
        {"organization": "a/../b"},
        {"name": '"><b>' * 10},
    ],
)
def test_a_bad_choice_is_explained_and_kept_as_text(site, wrong):
    response = site.post("/setup", data=CHOICES | wrong)
    page, [(name, value)] = LexborHTMLParser(response.text), wrong.items()
    assert response.status_code == 400
    assert [alert.parent.css_first("[aria-invalid]").id for alert in page.css("[role=alert]")] == [name]
    assert page.css_first(f"input[name={name}]").attributes["value"] == value


def test_every_bad_choice_is_named_at_once(site):
    typed = {"name": " ", "public_url": "nowhere", "organization": "a b", "read_only": "on"}
    page = LexborHTMLParser(site.post("/setup", data=typed).text)
    assert len(page.css(".field .problem")) == 3
    assert [box.attributes["name"] for box in page.css("[checked]")] == ["read_only"]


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
