"""Signing in with the token and with GitHub, and signing out."""

from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from app.settings import BadSettings
from app.web.application import create_app
from tests.harness import Box
from tests.visitors import PRIVATE, PUBLIC, csrf, issue, submit

ELSEWHERE = [
    "https://elsewhere.example/",
    "//elsewhere.example",
    "/\\elsewhere.example",
    "/\t/elsewhere.example",
    "javascript:alert(1)",
    "/\r\nSet-Cookie: a=b",
    "",
]


def test_loopback_grants_nothing(quick_site):
    refused = quick_site.stranger().get(issue(PUBLIC))
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert "Authorization: Bearer" in refused.json()["detail"]
    assert quick_site.stranger("wrong").get(issue(PUBLIC)).status_code == 401
    assert quick_site.script().get(issue(PUBLIC)).status_code == 200


def test_the_token_link_works_on_any_page_and_leaves_the_address(site):
    browser, token = site.stranger(), site.box.context.api_token()
    answer = browser.get(f"/repos/{PUBLIC}/access?a=1&token={token}&b=%26")
    assert answer.headers["location"] == f"/repos/{PUBLIC}/access?a=1&b=%26"
    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert browser.get(answer.headers["location"]).status_code == 200


def test_the_api_takes_no_token_in_the_address(quick_site):
    answer = quick_site.stranger().get(issue(PUBLIC), params={"token": quick_site.box.context.api_token()})
    assert answer.status_code == 401 and "set-cookie" not in answer.headers


def test_a_browser_is_sent_to_sign_in_and_then_back(quick_site):
    browser, page = quick_site.stranger(), f"/repos/{PUBLIC}/access"
    sent = urlsplit(browser.get(f"{page}?token=wrong").headers["location"])
    assert (sent.path, parse_qs(sent.query)) == ("/sign-in", {"next": [page]})
    wrong = browser.post("/sign-in", data={"token": "wröng", "next": page})
    assert wrong.status_code == 401 and not browser.cookies
    right = browser.post("/sign-in", data={"token": f" {quick_site.box.context.api_token()}\n", "next": page})
    assert right.headers["location"] == page and browser.get(page).status_code == 200


def test_no_way_in_leads_to_another_site(quick_site):
    browser, token = quick_site.stranger(), quick_site.box.context.api_token()
    for target in ELSEWHERE:
        assert browser.post("/sign-in", data={"token": token, "next": target}).headers["location"] == "/"
        assert browser.get(quick_site.approve(browser, next=target)).headers["location"] == "/"
        assert "elsewhere" not in browser.get("/sign-in", params={"next": target}).text
    assert browser.get(f"http://testserver//elsewhere.example/?token={token}").headers["location"] == "/"


def test_github_is_asked_with_state_and_pkce(quick_site):
    browser = quick_site.stranger()
    answer = browser.get(quick_site.approve(browser, next="/docs?a=1.2&b=%2F"))
    assert answer.headers["location"] == "/docs?a=1.2&b=%2F"
    [asked] = quick_site.github.requests("/authorize")
    assert asked.query["code_challenge_method"] == "S256" and len(asked.query["state"]) >= 32
    assert asked.query["redirect_uri"] == "http://testserver/sign-in/github/callback"
    assert list(browser.cookies) == ["triagebox"]
    assert "Continue as example-visitor" in browser.get("/sign-in").text


def test_a_return_counts_only_once_and_in_the_browser_that_left(quick_site):
    own, other = quick_site.stranger(), quick_site.stranger()
    back = quick_site.approve(own)
    assert other.get(back).status_code == 400
    assert other.get("/sign-in/github/callback?code=x&state=").status_code == 400
    quick_site.approve(other)
    assert other.get(back).status_code == 400 and not csrf(other)
    assert [own.get(back).status_code for _ in range(2)] == [303, 400]


def test_someone_elses_code_is_of_no_use(quick_site):
    own, other = quick_site.stranger(), quick_site.stranger()
    code = parse_qs(urlsplit(quick_site.approve(own)).query)["code"]
    state = parse_qs(urlsplit(quick_site.approve(other)).query)["state"]
    answer = other.get("/sign-in/github/callback", params={"code": code, "state": state})
    assert answer.status_code == 400 and "bad_verification_code" in answer.text and not csrf(other)


def test_declining_on_github_is_explained(quick_site):
    browser = quick_site.stranger()
    answer = browser.get(quick_site.approve(browser).replace("code=", "error=access_denied&x="))
    assert answer.status_code == 403 and "not approved" in answer.text


@pytest.mark.parametrize(
    "fault", [("POST", "access_token", 502), ("POST", "access_token", 0), ("GET", "/user/installations", 502)]
)
def test_no_session_begins_if_github_fails(quick_site, fault):
    browser = quick_site.stranger()
    quick_site.github.fail(*fault)
    assert browser.get(quick_site.approve(browser)).status_code == 502
    assert not browser.cookies and not quick_site.rows()["sessions"]


def test_without_an_app_only_the_token_is_offered(quick_box):
    browser = TestClient(create_app(quick_box.context), follow_redirects=False)
    assert "/sign-in/github" not in browser.get("/sign-in").text
    assert browser.get("/sign-in/github").status_code == 404


def test_signing_out_takes_the_csrf_token_and_ends_the_session_on_the_server(site):
    browser, copy = site.person(private="read"), site.stranger()
    copy.cookies.update(browser.cookies)
    assert browser.get("/sign-out").status_code == 200
    assert browser.post("/sign-out").status_code == 403
    assert copy.get(issue(PRIVATE)).status_code == 200
    assert submit(browser, "/sign-out").headers["location"] == "/sign-in"
    assert not browser.cookies and copy.get(issue(PRIVATE)).status_code == 401


def test_signing_in_again_replaces_the_session(quick_site):
    browser, copy = quick_site.person(), quick_site.stranger()
    copy.cookies.update(browser.cookies)
    browser.get("/", params={"token": quick_site.box.context.api_token()})
    assert [client.get(issue(PRIVATE)).status_code for client in (browser, copy)] == [200, 401]


def test_behind_https_the_cookie_is_secure_and_the_callback_is_the_base_urls(quick_site):
    settings = {**quick_site.github.settings(), "base_url": "https://triage.example/", "api_token": "t"}
    with Box(quick_site.box.url, **settings) as box:
        browser = TestClient(create_app(box.context), follow_redirects=False)
        answer = browser.get("/?token=t")
        there = parse_qs(urlsplit(browser.get("/sign-in/github").headers["location"]).query)
    assert answer.headers["set-cookie"].startswith("__Host-triagebox=")
    assert "Secure" in answer.headers["set-cookie"] and "strict-transport-security" in answer.headers
    assert there["redirect_uri"] == ["https://triage.example/sign-in/github/callback"]


def test_a_callback_that_the_app_does_not_have_is_explained(quick_site):
    quick_site.box.context.settings.base_url = "http://testserver:8000"
    browser = TestClient(create_app(quick_site.box.context), follow_redirects=False)
    answer = browser.get(quick_site.approve(browser))
    assert answer.status_code == 400 and "http://testserver:8000/sign-in/github/callback" in answer.text


def test_the_sidebars_link_and_an_expired_form_lead_back_with_the_query(quick_site):
    quick_site.open_to_everyone()
    browser, page = quick_site.stranger(), f"/repos/{PUBLIC}/threads?q=C%2B%2B+%C3%A9&state=open"
    link = LexborHTMLParser(browser.get(page).text).css_first(".sidebar footer a").attributes["href"]
    for answer in (browser.get(link), browser.post(f"/repos/{PUBLIC}/replay", data={"on": page})):
        offered = LexborHTMLParser(answer.text)
        assert offered.css_first("[name=next]").attributes["value"] == page
        assert parse_qs(urlsplit(offered.css_first("a.primary").attributes["href"]).query) == {"next": [page]}


def test_signing_out_again_is_no_error(quick_site):
    answer = quick_site.stranger().post("/sign-out", data={"csrf": "old"})
    assert answer.headers["location"] == "/sign-in" and "set-cookie" not in answer.headers


def test_installations_on_one_host_keep_their_own_cookies_and_addresses(quick_box):
    names = set()
    for root in ("", "/a", "/a/b", "/tri%C3%A4ge"):
        with Box(quick_box.url, base_url=f"https://example.org{root}", api_token="t") as box:
            browser = TestClient(create_app(box.context), "https://example.org", follow_redirects=False)
            for target in (*ELSEWHERE, "/a/../other", "/a/%2e%2e/other"):
                answer = browser.post(f"{root}/sign-in", data={"token": "t", "next": target})
                assert answer.headers["location"] == f"{root}/"
            [cookie] = browser.cookies.jar
            assert (cookie.path, cookie.secure) == (root or "/", True)
            assert cookie.name.startswith("__Secure-" if root else "__Host-")
            assert browser.get(f"{root}/setup").status_code == 200
            names.add(cookie.name)
    assert len(names) == 4


def test_the_operator_gets_in_around_the_proxy_but_that_cookie_is_nothing_behind_it(quick_box):
    with Box(quick_box.url, base_url="https://example.org/triage", api_token="t") as box:
        browser = TestClient(create_app(box.context), "http://localhost:8000")
        form = {"token": "t", "next": "/setup"}
        answer = browser.post("/sign-in", data=form, headers={"Origin": "http://localhost:8000"})
        assert (answer.url, answer.status_code) == ("http://localhost:8000/triage/setup", 200)
        sent = {"Cookie": answer.request.headers["cookie"], "Host": "example.org"}
        assert browser.get("/triage/setup", headers=sent).url.path == "/triage/sign-in"


@pytest.mark.parametrize(
    "given", ["example.org", "https://example.org//a", "https://example.org/?a", "ftp://a"]
)
def test_a_base_address_that_cannot_work_is_refused(given):
    with pytest.raises(BadSettings, match="TRIAGEBOX_BASE_URL: give an address"):
        Box(None, base_url=given)
