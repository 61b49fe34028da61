import csv
import io
import re
from html import unescape

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import event

from app.events import Labeled, Repo
from app.pipeline import backlog, rebuild
from app.roles import Role
from app.web.dashboard.templating import QUEUES
from tests.examples import DAY, NAME, REPO, closed, comment, merged, opened, pull

HOME = f"http://testserver/repos/{NAME}"
TEST = "tests/test_sync.py::test_resume"
LOG = f"```\nFAILED {TEST} - TimeoutError: the peer never answered\n```"
READERS_PAGES = [
    HOME,
    *("/threads", "/threads?q=flaky", "/threads/1", "/tests", f"/test?name={TEST}", "/slowdowns", "/builds"),
    *("/tests/owners", "/health", "/health?branch=7.x&milestone=2.0&as_of=2024-03-05", "/digest?slack=true"),
    *("/digest?week=2024-W09", "/digest?week=2024-W09&plain=true", "/actions", "/replay"),
    *(f"/queues/{name}" for name in QUEUES),
]
MAINTAINERS_PAGES = ["/settings", "/import", "/actions/backlog"]


def flaky(number, minute=0, **fields):
    return opened(number, minute, "Flaky test: test_resume fails intermittently", LOG, **fields)


def parsed(response):
    assert response.status_code == 200, response.url
    return LexborHTMLParser(response.text)


def test_script_formula_and_header_text_stays_text(quick_box, visit):
    script = """"'><script>alert(1)</script><img src=x onerror=alert(1)>"""
    body = (
        f"{script}\n\n[a](javascript:x) ![b](https://example.org/b.png) <a href='javascript:x'>c</a>\n\n"
        f"<details ontoggle=alert(1)><iframe src=/>{{{{ 7 * 7 }}}}\n\n{LOG[:-4]} {script}\n```"
    )
    quick_box.take(
        opened(1, 0, f"Flaky test_resume {script}", body, actor=script),
        comment(1, 1, body, actor=script, path=script),
        Labeled(repo=REPO, source="mail", number=1, label=script),
        opened(2, 2, f"Flaky test_resume {script}", body),
        opened(3, 3, '=HYPERLINK("https://example.org");=1+1', actor="@SUM(A1)\r\nSet-Cookie: a=b"),
    )
    client = visit(quick_box)
    for path in [*READERS_PAGES, *MAINTAINERS_PAGES, "/digest/mail?week=2024-W09", f"/threads?q={script}"]:
        page = parsed(client.get(path))
        assert not page.css(
            "script:not([src^='/static/']), img:not([src^='/static/']), [href^='javascript']"
        ), path
        assert not page.css("[onerror], [ontoggle], iframe:not(.mail)"), path
        assert "/mail" in path or not page.css("[style], style"), path
    page = parsed(client.get("/threads/1"))
    assert page.css_first("h1").text() == f"Flaky test_resume {script}"
    assert "<script>alert(1)</script>" in page.css_first(".prose").text()
    assert "{{ 7 * 7 }}" in page.css_first(".prose").text()

    export = client.get("/threads.csv")
    rows = list(csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"), newline="")))
    assert [row["number"] for row in rows] == ["3", "2", "1"]
    assert (rows[0]["title"][:11], rows[0]["author"][:5]) == ("'=HYPERLINK", "'@SUM")
    assert "set-cookie" not in export.headers


def test_a_reader_sees_no_controls_and_nothing_of_another_repository(box, visit):
    secret = Repo("example-org/secret", private=True)
    box.take(
        flaky(1),
        flaky(2, 1),
        comment(1, 2, "See example-org/other#1"),
        opened(1, 0, "Flaky test_resume in unannounced work", LOG, repo=secret),
        pull(9, 0, "Unannounced fix", f"Fixes {NAME}#1", repo=secret),
    )
    client = visit(box, Role.READ)
    for path in [*READERS_PAGES, "http://testserver/", "http://testserver/repos"]:
        page = parsed(client.get(path))
        assert [form.attributes["action"] for form in page.css("form[method=post]")] == ["/sign-out"], path
        assert "nannounced" not in page.html and "secret" not in page.html, path
    assert {client.get(path).status_code for path in [*MAINTAINERS_PAGES, "/deliveries"]} == {403}
    assert (
        client.post("/threads/1/decide", data={"kind": "label", "subject": "performance"}).status_code == 403
    )
    assert client.get("http://testserver/repos/example-org/secret/threads.csv").status_code == 404


def test_an_undated_archive_is_listed_and_shown_as_undated(quick_box, visit):
    quick_box.take(flaky(1, None), comment(1, None, "Again.", comment_id=5), comment(2, None, "Only this."))
    client = visit(quick_box)
    for path in [*READERS_PAGES, *MAINTAINERS_PAGES]:
        parsed(client.get(path))
    assert len(parsed(client.get("/threads")).css("li .undated")) == 2
    assert len(parsed(client.get("/threads/1")).css(".timeline .undated")) == 2
    assert "2 undated" in client.get(HOME).text


def test_each_number_of_the_overview_leads_to_as_many_threads(box, visit):
    box.take(
        flaky(1), closed(1, 8 * DAY), opened(5, 9 * DAY), flaky(2, 2 * DAY), opened(3, 3 * DAY), pull(4, DAY)
    )
    client = visit(box)
    page = parsed(client.get(HOME))
    assert "up to the newest thread" in page.html
    assert "<b>8 days</b> to close" in page.html
    links = [link for link in page.css(".trend a") if "to close" not in link.text()]
    assert len(links) > 12
    for link in links:
        listed = parsed(client.get("http://testserver" + link.attributes["href"])).css(
            "[aria-label=Threads] li"
        )
        assert len(listed) == int(link.text().split()[0]), link.attributes["href"]


def test_a_thread_tells_its_life_and_why_it_has_its_label(quick_box, visit):
    quick_box.take(flaky(1), pull(2, 5, body="Fixes #1"), merged(2, 10), closed(1, 10))
    page = parsed(visit(quick_box).get("/threads?q=%231"))
    steps = [" ".join(step.text().split()) for step in page.css(".timeline .what")]
    assert ["opened" in steps[0], "proposed a fix in #2" in steps[1], "closed via #2" in steps[2]] == [
        True
    ] * 3
    assert "mail" in steps[2] and page.css_first(".timeline .badge").text() in ("stated", "inferred")
    assert page.css("h1 mark")
    assert "the peer never answered" in page.css_first("main pre").text()


def test_the_number_of_queries_does_not_grow_with_the_threads(quick_box, visit):
    def add(numbers):
        quick_box.take(*(flaky(n, n) for n in numbers), *(comment(1, 100 + n, LOG) for n in numbers))

    def queries():
        counts = {}
        for path in [*READERS_PAGES, *MAINTAINERS_PAGES]:
            client.get(path)
            statements.clear()
            client.get(path)
            counts[path] = len(statements)
        return counts

    add(range(1, 4))
    client, statements = visit(quick_box), []
    event.listen(quick_box.store.engine, "before_cursor_execute", lambda *_: statements.append(1))
    few = queries()
    add(range(4, 30))
    assert queries() == few


def test_the_number_of_queries_does_not_grow_with_a_threads_duplicates(quick_box, visit):
    def shown_with(numbers):
        """Each odd thread repeats the first, and each even one the odd one before it."""
        for n in numbers:
            original = 1 if n % 2 else n - 1
            quick_box.take(opened(n, n), comment(n, 100 + n, f"Duplicate of #{original}"), closed(n, 101 + n))
        statements.clear()
        aside = parsed(client.get("/threads/1")).css_first("main aside").text()
        return len(statements), {int(number) for number in re.findall(r"#(\d+)", aside)} - {1}

    quick_box.take(opened(1))
    client, statements = visit(quick_box), []
    event.listen(quick_box.store.engine, "before_cursor_execute", lambda *_: statements.append(1))
    few, listed = shown_with(range(3, 5))
    assert listed == {3, 4}
    assert shown_with(range(5, 15)) == (few, set(range(3, 15)))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/threads/999", 404),
        ("/threads/" + "9" * 30, 404),
        ("/test?name=%00", 404),
        ("/queues/nothing", 404),
        ("/threads?page=0", 422),
        ("/threads?opened_to=9999-12-31", 422),
        ("/threads?page=99&author=%00", 200),
        ("/digest?week=2999-W01", 400),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(quick_box, visit, path, status):
    quick_box.take(flaky(1))
    response = visit(quick_box).get(path)
    assert (response.status_code, response.headers["content-type"][:9]) == (status, "text/html")


def test_an_empty_store_says_what_to_do(quick_box, visit):
    page = unescape(visit(quick_box, operator=True).get("http://testserver/").text)
    assert "Import an archive" in page and "triagebox demo" in page


def test_a_search_says_so_while_the_index_is_made_again(quick_box, visit, monkeypatch):
    monkeypatch.setattr(backlog, "_FOR_A_REQUEST", 1)
    quick_box.take(opened(1), opened(2))
    client, [repository] = visit(quick_box), quick_box.context.repositories()
    with quick_box.store.write() as connection:
        rebuild.start_afresh(connection, repository)
    assert "may miss some" in client.get("/threads?q=example").text
    backlog.catch_up(quick_box.context)
    assert "may miss some" not in client.get("/threads?q=example").text
