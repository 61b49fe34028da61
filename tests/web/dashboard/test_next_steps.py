"""Owners, groups, release health and the ready-made issue, on the dashboard and in the API."""

from urllib.parse import parse_qs, urlsplit

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from app.clones.rules.entries import Entry
from app.roles import Role
from tests.examples import NAME, merged, opened, pull
from tests.flakes.example_runs import TEST, declare, history, scanned
from tests.flakes.test_leads import FILE, PORT, together

API = f"http://testserver/api/v1/repos/{NAME}"


def page(client, path, **query):
    answer = client.get(path, params=query or None)
    assert answer.status_code == 200
    return LexborHTMLParser(answer.text)


def rows(document):
    return [link.text().rpartition(".")[2] for link in document.css("main a.test-name")]


def test_the_register_folds_a_group_and_filters_by_owner(box, visit):
    together(box, "aaaaaaa", 0, testSpin=PORT, testB=PORT, testC=PORT, testOwn="expected: 1 but was: 2")
    declare(box, Entry(TEST, FILE, True, "testSpin"))
    scanned(box, "* @example/qa")
    client = visit(box)
    register = page(client, "/tests")
    [group] = register.css(".clues a.label")
    assert (len(rows(register)), group.text()) == (2, "and 2 more failing alike")
    assert sorted(rows(page(client, "http://testserver" + group.attributes["href"]))) == [
        "testB",
        "testC",
        "testSpin",
    ]
    assert len(rows(page(client, "/health"))) == 2
    links = {
        link.text(): link.attributes["href"] for link in page(client, "/tests/owners").css("td:first-child a")
    }
    assert rows(page(client, "http://testserver" + links["@example/qa"])) == ["testSpin"]
    assert len(rows(page(client, "http://testserver" + links["No known owner"]))) == 3

    assert [each["test"] for each in client.get(f"{API}/flakes?owned_by=example/qa").json()] == [TEST]
    assert [each["size"] for each in client.get(f"{API}/flakes/causes").json()] == [3]
    assert [each["owner"] for each in client.get(f"{API}/flakes/owners").json()] == ["@example/qa", None]
    assert client.get(f"{API}/health").json()["counts"]["flaky"] == 4


def test_the_health_page_says_what_it_does_not_know(quick_box, visit):
    quick_box.take(opened(1, 0, "Document the gears"))
    client = visit(quick_box, Role.READ)
    text = page(client, "/health", branch="<b>7.x").css_first("main").text()
    assert "too little data" in text and "No CI run" in text and "against <b>7.x" in text
    assert client.get("/health?as_of=soon").status_code == 400


def test_an_untracked_flake_has_an_issue_ready_with_its_evidence(quick_box, visit):
    job = "@example-team `x` <img src=x>"
    history(quick_box, "." * 25 + "ffffff", job=job, url="https://ci.example.org/7(a)")
    history(quick_box, "." * 31, job="other")
    quick_box.take(pull(5, 0, "cc @example-team"), merged(5, 24 * 60 + 30))
    declare(quick_box, Entry(TEST, FILE, True, "testSpin"))
    scanned(quick_box, "* @example/qa")
    client = visit(quick_box)
    title, body = page(client, "/test", name=TEST).css_first("#draft").text().split("\n\n", 1)
    assert title == f"Flaky test: `{TEST}`"
    for words in (
        "failing 6 times",
        "/compare/",
        "- #5",
        "a time-out",
        "only in the job",
        "`example/qa`: CODEOWNERS",
    ):
        assert words in body
    shown = LexborHTMLParser(MarkdownIt().render(body))
    assert "https://ci.example.org/7%28a%29" in [link.attributes["href"] for link in shown.css("a")]
    shown.strip_tags(["code"])
    assert "@" not in shown.text() and not shown.css("img")

    there = client.get("/test/issue", params={"name": TEST}, follow_redirects=False).headers["location"]
    assert there.startswith(f"https://github.com/{NAME}/issues/new?")
    assert parse_qs(urlsplit(there).query) == {"title": [title], "body": [body]}
    assert not page(visit(quick_box, Role.READ), "/test", name=TEST).css("#draft")
    quick_box.take(opened(9, 0, "WidgetTest.testSpin is flaky"))
    assert not page(client, "/test", name=TEST).css("#draft")
