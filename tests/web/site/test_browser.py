"""The site in a real browser, from files and under a path of a plain server."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.dashboard.test_browser import assert_accessible
from tests.web.site.reading import HOME, flaky, write


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Nothing may go wrong in its console, and nothing fail to load."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab, errors = context.new_page(), []
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
        assert errors == []


@pytest.fixture(params=["file", "server"])
def front(request, demo_site):
    if request.param == "file":
        yield (demo_site / "index.html").as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=demo_site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/site/"
        server.shutdown()


def test_a_search_leads_to_a_test_and_back_and_to_a_thread(page, front):
    page.goto(front)
    assert page.get_by_alt_text("Release health").evaluate("image => image.naturalWidth") > 100
    page.get_by_role("link", name="Search").click()
    words, results = page.get_by_label("Words to find"), page.locator("#results a")
    words.fill("TOMBSTONES compaction")
    results.first.click()
    expect(page.locator("h1")).to_have_text("test_drops_tombstones")
    page.go_back()
    expect(words).to_have_value("TOMBSTONES compaction")
    words.fill("nonesuch")
    expect(page.get_by_role("status")).to_have_text("0 matches")
    words.fill("queue-57")
    results.first.click()
    expect(page.locator(".crumbs")).to_contain_text("QUEUE-57")


def test_the_sites_own_pages_are_accessible_and_fit_a_phone(page, demo_site):
    [home] = demo_site.glob("repos/*/*")
    week = max(home.glob("digest/*")).relative_to(home)
    page.set_viewport_size({"width": 375, "height": 700})
    for name in ("index.html", "threads.html", "digest.html", week, "search.html?q=test"):
        page.goto(f"{home.as_uri()}/{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        assert_accessible(page)
    page.get_by_label("Menu").click()
    page.get_by_role("link", name="Flaky tests").click()
    expect(page.locator("h1")).to_have_text("Flaky tests")


def test_a_result_shows_markup_as_text(page, quick_box, out):
    title = "Flaky test </script><img src=x onerror=alert(1)> fails intermittently"
    quick_box.take(flaky(1, 0, title))
    write(quick_box, out)
    page.goto((out / HOME / "search.html").as_uri() + "?q=<img")
    expect(page.locator("#results a")).to_have_text(title)
    assert page.locator("main img").count() == 0
