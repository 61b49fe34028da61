import re
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import pytest

from app.events import Repo
from app.health.wording import NOUNS
from app.web.site import badge
from tests import example_jira as jira
from tests.examples import DAY, NAME, comment, opened
from tests.shared_data import DATA, needs_data
from tests.web.site.reading import (
    HOME,
    LOG,
    PUBLIC,
    faults,
    files,
    flaky,
    holding,
    index,
    pages,
    record,
    write,
)

DEMO = "repos/example-org/example-queue"


def hrefs(page, selector="main a[href]"):
    return [link.attributes["href"] for link in page.css(selector)]


def test_the_demo_has_every_kind_of_page_and_no_dead_link(demo_site):
    assert faults(demo_site) == []
    own = {name.removeprefix(f"{DEMO}/") for name in files(demo_site)}
    lists = {"index", "tests", "tests/owners", "health", "slowdowns", "builds", "threads", "digest", "search"}
    assert {f"{name}.html" for name in lists} | {"badge.svg", "threads/queue-57.html"} <= own
    assert {name.partition("/")[0] for name in own} >= {"test", "digest", "builds", "health"}


def test_the_link_checker_finds_what_is_dead(out):
    out.mkdir()
    dead = ["gone.html", "#none", "/index.html", ".", "../index.html", "INDEX.html", "index.html?q=1"]
    (out / "index.html").write_text(
        "".join(f'<a href="{to}"></a>' for to in dead) + '<img src="https://x/y">'
    )
    (out / "alone.html").write_text("")
    assert faults(out) == [*(("index.html", to) for to in [*dead, "https://x/y"]), "alone.html"]


def test_no_page_needs_a_server_or_goes_false_with_time(demo_site):
    for name, page in pages(demo_site).items():
        assert not page.css("form, select, iframe, [type=module], main button, a.button:not([href])"), name
        assert re.search(r"made on \d+ \w+ \d{4} at \d\d:\d\d UTC", page.css_first(".made").text()), name
        assert all(re.match(r"\d+ \w+ \d{4}", time.text()) for time in page.css("time")), name


def test_nothing_tells_of_the_bot_its_operator_or_its_readers(demo_site):
    for words in ("shadow", "The bot", "Sign in", "dev@example.org", "Recipients", "GitHub sync", "Worker<"):
        assert holding(demo_site / "repos", words) == [], words
    for words in ("deliveries", "/settings", "csrf", "/digests/", "token=", "/queues/", "triagebox scan"):
        assert holding(demo_site / "repos", words) == [], words


def test_long_lists_and_threads_stay_whole(box, out):
    names = [f"tests/test_many.py::test_case_{n}" for n in range(1, 56)]
    box.take(
        *(flaky(n, n, f"Flaky test {name}", f"```\nFAILED {name}\n```") for n, name in enumerate(names, 1)),
        flaky(99),
        *(comment(99, n * DAY, f"It failed again:\n{LOG}", repo=PUBLIC, source="api") for n in range(1, 61)),
    )
    write(box, out)
    assert faults(out) == []
    found = pages(out)

    def count(pattern, selector):
        return sum(len(page.css(selector)) for name, page in found.items() if re.search(pattern, name))

    assert count(r"/threads(--p2)?\.html", "main [data-item]") == 56
    assert count(r"/tests(--p2)?\.html", "main [data-item]") == 56
    assert count(r"/threads/99", ".timeline > li") == 61
    assert count(r"/test/.*resume", ".timeline a[href*='99.html#comment-']") == 60
    assert len(index(out)) == 2 * 56


def test_a_thread_without_a_page_is_linked_to_its_tracker(quick_box, out, tmp_path):
    quick_box.take(
        flaky(1, body=f"Unlike #2 and #3.\n{LOG}"),
        flaky(3),
        opened(2, 0, "A question on the manual", repo=PUBLIC, source="api"),
        comment(2, 5, f"It failed here too:\n{LOG}", repo=PUBLIC, source="api", comment_id=7),
    )
    tickets = jira.ticket("SHOP-4", issuelinks=[jira.link("Relates", "SHOP-5")])
    jira.take(quick_box, tmp_path, jira.as_json(tickets), repo=NAME)
    write(quick_box, out)
    found = pages(out)
    assert faults(out) == [] and f"{HOME}/threads/2.html" not in found
    assert hrefs(found[f"{HOME}/threads/1.html"], ".prose a") == [
        f"https://github.com/{NAME}/issues/2",
        f"../../../../{HOME}/threads/3.html",
    ]
    assert holding(out, f'href="https://github.com/{NAME}/issues/2#issuecomment-7"')
    assert [to for to in hrefs(found[f"{HOME}/threads/shop-4.html"]) if to.endswith("/browse/SHOP-5")]


def test_hostile_names_and_text_stay_text_under_safe_names(quick_box, out):
    script = """"'></script><script>alert(1)</script><img src=x onerror=alert(1)>"""
    body = f'{script}\n\n`<a href="/static/x">` href="/x" [a](../x) [b](//x) [c](javascript:x)\n\n{LOG}'
    names = [script, "../../../up", "Case it", "case it", "_a b", "a#b?c=d&page=2 %41", "試験 一", "x " * 400]
    quick_box.take(flaky(1, 0, f"Flaky test_resume {script}", body, actor=script))
    for minute in range(3):
        flake = '<testcase classname="Suite" name={}><flakyFailure message="boom"/></testcase>'
        record(quick_box, "".join(flake.format(quoteattr(name)) for name in names), minute)
    write(quick_box, out)
    first = files(out)
    assert faults(out) == []
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,80}", part) for name in first for part in name.split("/"))
    assert sum(entry["name"] == "Test" for entry in index(out)) == len(names) + 1
    assert not [name for name, page in pages(out).items() if page.css("script:not([src]), [onerror]")]
    assert "<" not in first[f"{HOME}/search-index.js"] and script in index(out)[-1]["title"]
    assert 'href="/x"' in pages(out)[f"{HOME}/threads/1.html"].css_first(".prose").text()
    write(quick_box, out)
    assert files(out).keys() == first.keys()


def test_each_repository_has_a_folder_of_its_own(quick_box, out):
    names = ["example-org/.github", "example-org/_x", "Example-Org/Next.js", NAME, NAME]
    for number, name in enumerate(names, 1):
        quick_box.take(flaky(number, number, repo=Repo(name, github_id=number, private=False)))
    write(quick_box, out)
    assert faults(out) == [] and len(hrefs(pages(out)["index.html"])) == 5
    assert len(list(out.glob("repos/example-org/[a-z]*/threads/?.html"))) == 5
    assert (out / HOME / "threads/5.html").exists() and (out / "repos/example-org/next.js").is_dir()


def test_a_week_has_a_page_if_it_had_news_and_no_date_breaks_that(quick_box, out):
    quick_box.take(
        flaky(1, 0), flaky(2, 28 * DAY, "Flaky test_other", ""), flaky(3, at="0001-01-01T00:00:00Z")
    )
    write(quick_box, out)
    assert sorted(path.stem for path in (out / HOME / "digest").iterdir()) == ["2024-w09", "2024-w13"]
    assert hrefs(pages(out)[f"{HOME}/digest/2024-w13.html"], "[rel=prev]")[0].endswith("2024-w09.html")


def test_the_badge_says_no_more_than_the_data(quick_box, out):
    def title():
        write(quick_box, out)
        return ElementTree.parse(out / HOME / "badge.svg").find("{*}title").text

    quick_box.take(opened(1, None, repo=PUBLIC, source="api"))
    assert title() == "health: too little data"
    quick_box.take(flaky(2, DAY))
    assert title() == "health, data to 2 Mar 2024: 1 flaky test"


@pytest.mark.parametrize(
    ("counts", "verdict", "words"),
    [
        ({}, "none-known", "no known problem"),
        ({"slowdowns": 9, "flaky": 2, "worse": 1, "broken": 1}, "problems", "1 broken test, 2 flaky tests"),
    ],
)
def test_the_badge_gives_the_gravest_counts(counts, verdict, words):
    assert badge.verdict({"counts": dict.fromkeys(NOUNS, 0) | counts, "verdict": verdict})[0] == words


@needs_data
@pytest.mark.slow
def test_a_site_of_bitcoins_threads_has_no_dead_link(quick_box, out):
    quick_box.import_(DATA / "conversations-2021")
    write(quick_box, out, "--include-private")
    assert faults(out) == []
    found = {entry["name"] for entry in index(out, "repos/bitcoin/bitcoin")} - {"Test"}
    assert found == {f"#{thread['number']}" for thread in quick_box.list() if thread["labels"]}
    assert len(found) > 200
