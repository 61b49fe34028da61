"""The search page leads to what people paste, and says how it read a query."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from app.events import Repo, RepoSeen, Trust
from tests.examples import NAME, opened, pull
from tests.harness import run

HOME, OTHER, FORMER = f"/repos/{NAME}", "example-org/other", "example-org/former"


def search(client, q, **filters):
    return client.get("/threads", params={"q": q, **filters}, follow_redirects=False)


def listed(answer):
    return [row.text() for row in LexborHTMLParser(answer.text).css("ul[aria-label=Threads] .id")]


@pytest.fixture
def box(quick_box):
    quick_box.take(
        opened(12, 0, "Crash with -reindex"),
        pull(13, 1, "Avoid a crash"),
        opened(4, 2, "Flaky test: test_resume fails intermittently", tracker="WIDGET"),
        opened(12, 0, "Elsewhere", repo=Repo(OTHER)),
        opened(7, 0, "Elsewhere", repo=Repo(OTHER), tracker="OTHER"),
        RepoSeen(repo=Repo(NAME), source="webhook", trust=Trust.GITHUB, former_name=FORMER),
    )
    return quick_box


def test_a_threads_name_or_address_leads_to_it(box, visit):
    client = visit(box, operator=True)
    expected = {
        "#12": f"{HOME}/threads/12",
        f" {NAME.upper()}#12 ": f"{HOME}/threads/12",
        f"https://github.com/{NAME}/issues/12#issuecomment-5": f"{HOME}/threads/12",
        f"<HTTPS://GITHUB.COM/{NAME}/ISSUES/12/>.": f"{HOME}/threads/12",
        f"github.com/{NAME}/pull/13/files?w=1#diff-1": f"{HOME}/threads/13",
        f"https://github.com/{NAME}/pull/13.diff": f"{HOME}/threads/13",
        f"https://github.com/{FORMER}/issues/12": f"{HOME}/threads/12",
        f"https://triage.example.org{HOME}/threads/13#top": f"{HOME}/threads/13",
        "PR #13": f"{HOME}/threads/13",
        f"[a crash](https://github.com/{NAME}/issues/12)": f"{HOME}/threads/12",
        "widget-4": f"{HOME}/threads/WIDGET-4",
        "https://issues.example.org/jira/browse/WIDGET-4?focusedId=1#c": f"{HOME}/threads/WIDGET-4",
        "https://issues.example.org/projects/WIDGET/issues/WIDGET-4": f"{HOME}/threads/WIDGET-4",
        f"{OTHER}#12": f"/repos/{OTHER}/threads/12",
        "OTHER-7": f"/repos/{OTHER}/threads/OTHER-7",
        f"https://example.org/{NAME}/issues/12": None,
        f"https://github.com/{NAME}/issues/4": None,
        "#99": None,
        "12": None,
    }
    assert {q: search(client, q).headers.get("location") for q in expected} == expected
    exported = client.get("/threads.csv", params={"q": f"{NAME}#13"}).text.splitlines()
    assert len(exported) == 2 and "Avoid a crash" in exported[1]


def test_a_repository_that_may_not_be_read_is_like_one_that_is_not_stored(box, visit):
    def answer(q):
        response = search(visit(box), q)
        return response.status_code, LexborHTMLParser(response.text).css_first("main").text()

    assert answer(f"{OTHER}#12") == answer("example-org/nowhere#12")
    assert answer("OTHER-7") == answer("OTHER-8")
    assert "No thread of that name was found" in answer(f"{OTHER}#12")[1]


def test_the_page_says_how_it_read_a_dash_and_links_to_the_other_reading(box, visit):
    client = visit(box)
    answer = search(client, "crash -reindex")
    said = LexborHTMLParser(answer.text).css_first("[data-reading]")
    assert (listed(answer), "the option -reindex" in said.text()) == (["#12"], True)
    assert listed(client.get("http://testserver" + said.css_first("a").attributes["href"])) == ["#13"]
    assert "Excluding threads with “avoid”" in search(client, "crash -avoid").text


def test_a_tests_name_leads_to_its_page(box, visit):
    client = visit(box)
    link = LexborHTMLParser(search(client, "TEST_RESUME").text).css_first("[aria-label^=Tests] a")
    assert (
        "test_resume"
        in LexborHTMLParser(client.get("http://testserver" + link.attributes["href"]).text)
        .css_first("h1")
        .text()
    )


def test_each_wrong_filter_has_its_message_and_the_rest_is_kept(box, visit):
    answer = search(visit(box), "crash", kind="pull", state="shut", label="nonesuch", opened_from="yesterday")
    page = LexborHTMLParser(answer.text)
    wrong = {field.attributes["name"]: field for field in page.css("form.filters [aria-invalid]")}
    assert (answer.status_code, set(wrong), listed(answer)) == (
        422,
        {"state", "label", "opened_from"},
        ["#13"],
    )
    assert all(page.css_first(f"form.filters #problem-{name}") for name in wrong)
    assert page.css_first("#problem-state").text() == "“shut” is not one of the choices."
    assert wrong["opened_from"].attributes["value"] == "yesterday" and page.css("form.filters details[open]")
    assert page.css_first("main [name=q]").attributes["value"] == "crash"


def test_an_own_label_called_none_can_be_picked_and_so_can_no_label(box, visit, monkeypatch):
    client = visit(box)
    assert listed(search(client, "crash", label="none", sort="oldest")) == ["#12", "#13"]
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    run("config", NAME, "--set", "-", input="labels: {none: {}}")
    box.take(opened(14, 3, "Another crash"))
    client.post("/threads/14/decide", data={"kind": "label", "subject": "none", "answer": "yes"})
    options = LexborHTMLParser(search(client, "").text).css("[name=label] option")
    values = {option.text(): option.attributes["value"] for option in options}
    assert listed(search(client, "crash", label=values["none"])) == ["#14"]
    assert listed(search(client, "crash", label=values["No label"], sort="oldest")) == ["#12", "#13"]


def test_a_wrong_filter_of_the_tests_has_its_message_in_the_form(box, visit):
    answer = visit(box).get("/tests", params={"q": "resume", "shelf": "top", "status": "odd"})
    page = LexborHTMLParser(answer.text)
    said = [problem.attributes["id"] for problem in page.css("form.filters .problem")]
    assert (answer.status_code, said) == (422, ["problem-shelf", "problem-status"])
    assert page.css_first("main [name=q]").attributes["value"] == "resume" and "test_resume" in answer.text
