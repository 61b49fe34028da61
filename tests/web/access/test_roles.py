"""What someone may do follows GitHub, within minutes, and fails closed."""

import pytest
from fastapi.testclient import TestClient

from app.events import Repo
from app.web import access
from app.web.application import create_app
from tests import examples
from tests.harness import Box
from tests.visitors import PRIVATE, PUBLIC, csrf, issue, submit

CHANGE = f"/example/{PRIVATE}"


@pytest.fixture
def site(site):
    """With a route of each kind, so that these tests are about the guards alone."""

    @site.app.post("/example/{owner}/{repo}")
    def change(repository: access.TriageRepo):
        return repository.name

    @site.app.get("/example")
    def operate(viewer: access.Operator):
        return viewer.login

    return site


def test_each_role_has_its_rights(site):
    def tries(browser):
        answers = [browser.get(issue(PRIVATE)), submit(browser, CHANGE)]
        answers += [browser.get(f"/repos/{PRIVATE}/access"), browser.get("/example")]
        return [answer.status_code for answer in answers]

    roles = ("read", "triage", "write", "maintain", "admin")
    assert {role: tries(site.person(private=role)) for role in roles} == {
        "read": [200, 403, 403, 403],
        "triage": [200, 200, 403, 403],
        "write": [200, 200, 403, 403],
        "maintain": [200, 200, 200, 403],
        "admin": [200, 200, 200, 403],
    }
    assert tries(site.person("example-neighbour", public="admin")) == [404, 404, 404, 403]
    assert tries(site.operator()) == tries(site.script()) == [200] * 4
    assert tries(site.stranger()) == [401, 401, 303, 303]


def test_a_change_needs_its_own_sessions_csrf_token(site):
    browser, other = site.person(private="triage"), site.operator()
    own = csrf(browser)
    refused = [{}, {"data": {"csrf": ""}}, {"data": {"csrf": csrf(other)}}, {"params": {"csrf": own}}]
    refused += [{"headers": {"X-CSRF-Token": ""}}, {"files": {"csrf": own.encode()}}, {"json": {"csrf": own}}]
    assert {browser.post(CHANGE, **how).status_code for how in refused} == {403}
    taken = [{"headers": {"X-CSRF-Token": own}}, {"data": {"csrf": own}, "files": {"file": b"x"}}]
    assert {browser.post(CHANGE, **how).status_code for how in taken} == {200}
    assert other.post(CHANGE).status_code == 403
    assert other.post(CHANGE, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_lost_role_stops_changes_in_a_minute_and_reading_in_five(site):
    browser = site.person(private="triage")
    asked = len(site.github.requests("/user/"))
    site.private.roles["example-visitor"] = "read"
    assert submit(browser, CHANGE).status_code == 200 and len(site.github.requests("/user/")) == asked
    site.box.clock.advance(minutes=1)
    assert submit(browser, CHANGE).status_code == 403
    del site.private.roles["example-visitor"]
    site.box.clock.advance(minutes=5)
    assert browser.get(issue(PRIVATE)).status_code == 404


def test_while_github_is_silent_only_open_repositories_can_be_read(site):
    browser = site.person(private="admin")
    site.open_to_everyone()
    site.github.fail("GET", "/user/installations")
    site.box.clock.advance(minutes=5)
    answers = [browser.get(issue(name)) for name in (PRIVATE, "example-org/missing", PUBLIC)]
    assert [answer.status_code for answer in answers] == [503, 503, 200]
    assert submit(browser, CHANGE).status_code == 503
    site.box.clock.advance(seconds=15)
    assert browser.get(issue(PRIVATE)).status_code == 200


@pytest.mark.parametrize("is_open", [False, True])
def test_in_an_outage_no_page_says_that_a_member_has_no_repositories(quick_site, is_open):
    site = quick_site
    browser = site.person(private="admin")
    if is_open:
        site.open_to_everyone()
    site.github.fail("GET", "/user/installations")
    site.box.clock.advance(minutes=5)
    for path in ("/", "/repos", "/api/v1/repos", f"/repos/{PRIVATE}", f"/repos/{PUBLIC}/threads"):
        text = browser.get(path).text
        assert ("GitHub could not be asked" in text, "None that you can see" in text) == (True, False), path


def test_a_revoked_authorisation_ends_the_session(site):
    browser = site.person(private="admin")
    site.github.tokens.clear()
    site.box.clock.advance(minutes=5)
    assert browser.get(issue(PRIVATE)).status_code == 401 and not site.rows()["sessions"]


def test_sessions_expire_and_are_cleared_away(site):
    person, operator = site.person(private="read"), site.operator()
    site.box.clock.advance(hours=8)
    assert [browser.get(issue(PRIVATE)).status_code for browser in (person, operator)] == [401, 200]
    site.box.clock.advance(days=30)
    assert operator.get(issue(PRIVATE)).status_code == 401
    site.operator()
    assert len(site.rows()["sessions"]) == 1


def test_any_server_takes_a_session_until_the_api_token_changes(site):
    cookies = site.person(private="read").cookies
    site.box.clock.advance(minutes=5)
    for changed, status in [({}, 200), ({"api_token": "another"}, 401)]:
        with Box(site.box.url, site.box.clock, **site.github.settings(), **changed) as other:
            assert (
                TestClient(create_app(other.context), cookies=cookies).get(issue(PRIVATE)).status_code
                == status
            )


def test_the_store_holds_no_secret_of_a_session_or_upload(site):
    browser = site.person(private="read")
    secrets = [browser.cookies["triagebox"], csrf(browser), site.upload_token(PRIVATE), "ghu_"]
    stored = str(site.rows())
    assert "example-visitor" in stored and not [secret for secret in secrets if secret in stored]


def test_signing_in_grants_nothing(quick_site):
    browser = quick_site.person()
    assert browser.get("/api/v1/repos").json() == [] and browser.get(issue(PUBLIC)).status_code == 404


def test_a_repository_is_known_by_its_id_and_host_not_its_name(quick_site):
    site, github = quick_site, quick_site.github
    site.box.take(
        examples.opened(1, repo=Repo("example-org/archived")),
        examples.opened(1, repo=Repo("example-org/abroad", "github.example", site.public.id)),
    )
    github.hooks.target = lambda *_: None
    github.rename(site.private, "example-org/renamed")
    for name in (PRIVATE, "example-org/archived"):
        github.install(github.add_repository(name, roles={"example-visitor": "admin"}))
    listed = site.person(public="read").get("/api/v1/repos").json()
    assert listed == [{"repo": PUBLIC, "private": False, "role": "read"}]


def test_every_page_of_a_listing_counts_and_a_refusing_installation_hides_only_its_own(quick_site):
    site, github = quick_site, quick_site.github
    other = github.add_repository("example-other/gadgets", roles={"example-visitor": "read"})
    installation = github.install(other)
    github.open_issue(other)
    site.box.work()
    github.max_page_size = 1
    github.fail("GET", f"/user/installations/{installation.id}/", 403, message="Forbidden")
    listed = site.person(public="read", private="write").get("/api/v1/repos").json()
    assert [(found["repo"], found["role"]) for found in listed] == [(PRIVATE, "triage"), (PUBLIC, "read")]
