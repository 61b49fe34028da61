"""The import page in a real browser, against a real server and worker."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.examples import NAME, issue_json
from tests.harness import TOKEN, serving
from tests.web.dashboard.test_browser import assert_accessible, browser  # noqa: F401

SENDING = re.compile(r"/import\?name=")


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("uploads")
    with serving(folder, data_dir=folder / "data", embeddings="off") as running:
        yield running


@pytest.fixture
def page(browser, server):  # noqa: F811
    with browser.new_context(base_url=server.url) as context:
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.clock.install()
        tab.goto(f"/import?token={TOKEN}")
        yield tab
        assert errors == []


def choose(page, **files):
    chosen = [
        {"name": name, "mimeType": "application/json", "buffer": json.dumps(row).encode() if row else b""}
        for name, row in files.items()
    ]
    page.set_input_files("#file", chosen)


def line(page, name):
    return page.locator(".sending > li", has=page.get_by_text(name, exact=True))


def stored(page, name):
    return page.locator("#uploads > li", has=page.get_by_text(name, exact=True))


def test_each_file_keeps_its_outcome_and_can_be_sent_again(page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    faults = {
        "hung": lambda route: None,
        "large": lambda route: route.fulfill(status=413, body="<h1>Too large</h1>"),
        "gateway": lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"),
        "portal": lambda route: route.fulfill(body="<h1>Sign in to the VPN</h1>"),
        "lost": lose_the_answer,
    }
    page.route(
        SENDING, lambda route: faults.get(route.request.url.partition("=")[2], lambda r: r.continue_())(route)
    )
    choose(page, **{name: issue_json(n) for n, name in enumerate(faults, 1)}, empty=None, good=issue_json(9))
    for name, words in {
        "good": "Has arrived",
        "empty": "it is empty",
        "large": "too large by a proxy",
        "gateway": "error 502",
        "portal": "a page of its own",
        "lost": "The connection broke",
        "hung": "Sending",
    }.items():
        expect(line(page, name)).to_contain_text(words)
    assert_accessible(page)

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("heading", level=1).click()
    with page.expect_event("dialog") as warned:
        page.evaluate("setTimeout(() => location.reload())")
    assert warned.value.type == "beforeunload"
    page.clock.fast_forward(61_000)
    expect(line(page, "hung")).to_contain_text("No answer for 60 seconds")

    names = list(faults)
    faults.clear()
    for name in names:
        line(page, name).get_by_role("button", name="Send again").press("Enter")
        expect(line(page, name)).to_contain_text("Has arrived")
    for name in (*names, "good"):
        expect(stored(page, name)).to_contain_text("1 event, 1 new")


def test_an_ended_session_is_named_and_the_file_is_kept_for_the_next(page):
    page.context.clear_cookies()
    choose(page, late=issue_json(20))
    expect(line(page, "late")).to_contain_text("not signed in any more")
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    with page.context.expect_page() as opened:
        line(page, "late").get_by_role("link").click()
    opened.value.locator("[name=token]").fill(TOKEN)
    opened.value.keyboard.press("Enter")
    expect(opened.value).to_have_url("/import")
    line(page, "late").get_by_role("button", name="Send again").click()
    expect(stored(page, "late")).to_contain_text("1 event, 1 new")
    expect(page.get_by_role("link", name="Sign in again")).to_have_count(0)


def test_a_question_is_answered_while_the_list_changes_and_the_upload_taken_back(page, server):
    choose(page, nameless={"number": 30, "title": "A zeppelin"})
    field = stored(page, "nameless").get_by_label("Repository")
    field.fill("example-org/wr")

    page.route("**/import", lambda route: route.fulfill(status=503, body="<h1>Away</h1>"))
    choose(page, meanwhile=issue_json(31))
    expect(page.get_by_role("alert")).to_contain_text("error 503")
    page.unroute("**/import")
    expect(stored(page, "meanwhile")).to_contain_text(f"1 event, 1 new · in {NAME}")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(field).to_be_focused()
    page.keyboard.type("ong\n")

    expect(stored(page, "nameless")).to_contain_text("1 new · in example-org/wrong")
    assert server.client.get("/repos/example-org/wrong/threads/30").status_code == 200
    page.get_by_role("link", name="Take back nameless").click()
    expect(page.get_by_role("main")).to_contain_text("The repository example-org/wrong")
    assert_accessible(page)
    page.get_by_role("button", name="Take it back").click()
    expect(stored(page, "nameless")).to_contain_text("Taken back by operator")
    assert server.client.get("/repos/example-org/wrong").status_code == 404


def test_a_live_part_keeps_the_focus_and_an_open_fold_but_puts_no_other_button_under_the_focus(page):
    frame = page.request.get("/import").text()
    part = {}

    def show(count, button):
        form = f'<form><input type="hidden" name="form" value="{button}"><button>{button}</button></form>'
        fold = "<details><summary>More</summary>Folded</details>"
        part["html"] = f"<div data-live data-busy>{'<p>News</p>' * count}{fold}<div>{count}{form}</div>"

    page.route(
        "**/import",
        lambda route: route.fulfill(
            content_type="text/html", body=re.sub("<div data-live[^>]*>", part["html"], frame)
        ),
    )
    show(1, "Retry")
    page.goto("/import")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Retry").focus()
    show(2, "Retry")
    expect(page.get_by_text("News", exact=True)).to_have_count(2)
    expect(page.get_by_role("button", name="Retry")).to_be_focused()
    expect(page.get_by_text("Folded")).to_have_attribute("open", "")
    show(2, "Undo")
    expect(page.get_by_role("button", name="Undo").locator("../..")).to_be_focused()
