"""The JSON API: its shapes, paging and description."""

import re

import pytest
from fastapi.exceptions import ResponseValidationError
from pydantic import TypeAdapter

from app.flakes import ci, ci_results
from app.flakes import queries as flakes
from app.threads import queries as threads
from app.threads.shapes import Thread, ThreadSummary
from app.web.api_docs import type_name
from tests.visitors import PRIVATE, PUBLIC, issue


def test_a_thread_is_what_show_gives_and_fits_its_model(site):
    github = site.github
    slow = github.open_issue(site.public, "Flaky test_resize", "40.00s call     tests/test_a.py::test_resize")
    fix = github.open_pull(site.public, body=f"Fixes #{slow.number}")
    github.comment(slow, f"See #1. Fixed by #{fix.number}.")
    github.merge(fix)
    site.box.work()
    whole = site.person(public="read").get(issue(PUBLIC.upper(), slow.number)).json()
    assert whole == site.box.show(f"{PUBLIC}#{slow.number}")
    assert not [part for part in ("closed_via", "comments", "links", "labels", "timings") if not whole[part]]
    TypeAdapter(Thread).validate_python(whole, strict=True)
    listed = site.script().get(f"/api/v1/repos/{PUBLIC}/issues").json()
    assert len(TypeAdapter(list[ThreadSummary]).validate_python(listed, strict=True)) == 3


def test_following_the_links_gives_every_item_once(quick_site):
    for _ in range(4):
        quick_site.github.open_issue(quick_site.public)
    quick_site.box.work()
    for url, field, expected in [
        (f"/api/v1/repos/{PUBLIC}/issues?per_page=2&state=open", "number", [5, 4, 3, 2, 1]),
        ("/api/v1/repos?per_page=1", "repo", [PRIVATE, PUBLIC]),
    ]:
        found = []
        while url:
            answer = quick_site.script().get(url)
            assert answer.headers["x-total-count"] == str(len(expected))
            found += [item[field] for item in answer.json()]
            url = answer.links.get("next", {}).get("url")
        assert found == expected


def test_what_names_no_thread_is_not_found(quick_site):
    for number in ("9", "0", "x", "KAFKA-1", "9" * 30, "%00", "1%231"):
        assert quick_site.script().get(issue(PUBLIC, number)).status_code == 404


def test_the_docs_describe_every_api_route_and_load_nothing_from_elsewhere(quick_site):
    stranger = quick_site.stranger()
    described, page = stranger.get("/openapi.json").json(), stranger.get("/docs").text
    for path, operations in described["paths"].items():
        assert path in page.replace("<wbr>", "")
        assert not path.startswith("/api/") or all(o["security"] for o in operations.values()), path
    assert "list of ThreadSummary" in page and "closed_via" in page
    assert not re.search(r'(src|href)="(https?:)?//', page)


@pytest.mark.parametrize(
    ("path", "module", "function"),
    [
        ("issues", threads, "page"),
        ("issues/1", threads, "describe"),
        ("flakes", flakes, "page"),
        ("flakes/history?test=test_a", flakes, "history"),
        ("commits/abcdef1/failures", ci, "commit_failures"),
    ],
)
def test_an_answer_of_the_wrong_shape_is_not_sent(quick_site, monkeypatch, path, module, function):
    wrong = {"repo": PUBLIC, "number": "one"}
    answer = [wrong] if function in ("page", "describe") else wrong
    monkeypatch.setattr(module, function, lambda *_, **__: answer)
    with pytest.raises(ResponseValidationError):
        quick_site.script().get(f"/api/v1/repos/{PUBLIC}/{path}")


def test_an_answer_to_an_upload_is_checked_too(quick_site, monkeypatch):
    wrong = ci_results.Recorded(reports=1, new=1, tests="many", failed=0, flaky=0, outage=False)
    monkeypatch.setattr(ci_results, "record_run", lambda *_, **__: wrong)
    report = '<testsuite><testcase name="test_a"/></testsuite>'
    with pytest.raises(ResponseValidationError):
        quick_site.script().post(f"/api/v1/repos/{PUBLIC}/test-runs", content=report)


def test_openapi_names_the_shape_of_every_json_answer(quick_site):
    described = quick_site.stranger().get("/openapi.json").json()
    named = {
        path.removeprefix("/api/v1/repos").removeprefix("/{owner}/{repo}"): type_name(content["schema"])
        for path, operations in described["paths"].items()
        for operation in operations.values()
        for status, answer in operation["responses"].items()
        if path.startswith("/api/") and status.startswith("2")
        if (content := answer["content"].get("application/json"))
    }
    assert named == {
        "": "list of Repository",
        "/issues": "list of ThreadSummary",
        "/issues/{number}": "Thread",
        "/flakes": "list of TestEntry",
        "/flakes/owners": "list of OwnerTotal",
        "/flakes/causes": "list of CauseGroup",
        "/health": "Health",
        "/flakes/history": "TestHistory",
        "/commits/{commit}/failures": "CommitFailures",
        "/builds": "list of MailedJob",
        "/test-runs": "Upload",
    }
    certainty = described["components"]["schemas"]["Finding"]["properties"]["certainty"]
    assert "stated by a person" in certainty["description"]
