"""Headers, failures and limits that hold for every route."""

import pytest
from fastapi import Response
from fastapi.testclient import TestClient
from sqlalchemy import event

from app.store.database import Store
from app.web import headers
from app.web.middleware import SMALL_BODY
from tests.visitors import PRIVATE, PUBLIC, REPORT, csrf, issue


def test_every_kind_of_answer_has_the_strict_policy(quick_site):
    script = quick_site.script()
    answers = [script.get(path) for path in ("/sign-in", "/healthz", "/missing", issue(PUBLIC), "/?token=x")]
    answers += [
        script.post("/webhooks/github"),
        script.get("/", params={"token": quick_site.box.context.api_token()}),
    ]
    static = script.get("/static/style.css")
    assert {answer.headers["cache-control"] for answer in answers} == {"no-store"}
    assert static.headers["cache-control"] == "no-cache"
    for answer in [*answers, static]:
        policy = answer.headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert answer.headers["x-content-type-options"] == "nosniff"


def test_a_route_can_change_one_directive(quick_site):
    quick_site.app.get("/example")(lambda: Response(headers=headers.policy(form_action="https://a.example")))
    [policy] = quick_site.stranger().get("/example").headers.get_list("content-security-policy")
    assert "form-action https://a.example;" in policy and "default-src 'none'" in policy


@pytest.mark.parametrize(("path", "kind"), [("/example", "text/html"), ("/api/example", "application/json")])
def test_a_fault_is_answered_without_its_details(quick_site, path, kind):
    @quick_site.app.get(path)
    def fail():
        raise RuntimeError("an example secret")

    answer = TestClient(quick_site.app, raise_server_exceptions=False).get(path)
    assert answer.status_code == 500 and answer.headers["content-type"].startswith(kind)
    assert "example secret" not in answer.text and "content-security-policy" in answer.headers


def test_without_its_database_the_server_answers_503_and_recovers(site, tmp_path):
    context, browser, script = site.box.context, site.operator(), site.script()
    store, token = context.store, context.api_token()
    context.store = Store(store.url.set(database=str(tmp_path / "missing" / "example-secret")))
    answers = [script.get(issue(PUBLIC)), browser.get(f"/repos/{PUBLIC}/access")]
    answers += [site.stranger().get(path) for path in (issue(PUBLIC), f"/?token={token}")]
    assert {(answer.status_code, answer.headers["retry-after"]) for answer in answers} == {(503, "10")}
    assert not any("example-secret" in answer.text for answer in answers)
    assert script.get("/healthz").status_code == 200
    context.store = store
    assert browser.get(issue(PUBLIC)).status_code == 200


def test_a_bad_parameter_is_named_and_not_repeated(quick_site):
    answer = quick_site.script().get(f"/api/v1/repos/{PUBLIC}/issues?per_page=<b>")
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("per_page: ") and "<b>" not in answer.text


def test_only_someone_who_may_change_things_can_send_much(quick_site):
    large, form = {"file": bytes(SMALL_BODY + 1)}, f"/repos/{PUBLIC}/access/tokens"
    for browser in (quick_site.stranger(), quick_site.person(public="read")):
        assert {browser.post(path, files=large).status_code for path in ("/sign-in", form)} == {413}
    browser = quick_site.person(public="admin")
    assert browser.post(form, data={"csrf": csrf(browser), "name": "ci"}, files=large).status_code == 201
    ci = quick_site.stranger(quick_site.upload_token(PRIVATE))
    assert (
        ci.post(f"/api/v1/repos/{PRIVATE}/test-runs", content=REPORT + b" " * SMALL_BODY).status_code == 201
    )


def test_a_delivery_costs_no_look_at_sessions(quick_site):
    browser, statements = quick_site.operator(), []
    event.listen(quick_site.box.store.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    assert browser.post("/webhooks/github", content=bytes(SMALL_BODY + 1)).status_code == 401
    assert not [statement for statement in statements if "sessions" in statement]
