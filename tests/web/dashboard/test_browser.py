"""`triagebox demo` in a real browser. Each test leaves the demo's queues as it found them."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from app.demo.script import REPO
from app.web.dashboard.templating import QUEUES
from tests.examples import issue_json
from tests.harness import serving

PAGES = [
    "",
    "/threads",
    "/threads?q=nonesuch",
    "/tests",
    "/test?name=test_drops_tombstones",
    "/slowdowns",
    "/builds",
]
PAGES += ["/actions", "/actions/backlog", "/deliveries", "/import", "/settings", "/replay"]
PAGES += ["/tests/owners", "/health", "/health?branch=2.x", "/test?name=test_reload_certificates"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    with serving(folder, "--no-browser", command="demo", data_dir=folder / "data") as server:
        yield server
    assert not list(folder.iterdir()), "the demo touched the operator's store"


@pytest.fixture
def page(browser, demo):
    """A signed-in tab at the overview. Nothing may go wrong in its console, and GitHub is never reached."""
    with browser.new_context(base_url=demo.url, viewport={"width": 1280, "height": 800}) as context:
        context.route(re.compile("^https://"), lambda route: route.fulfill(body="GitHub"))
        tab, errors = context.new_page(), []
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.goto(demo.link)
        yield tab
        assert errors == []


def assert_accessible(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False, "iframes": False})
    serious = [each for each in found.response["violations"] if each["impact"] in ("serious", "critical")]
    assert [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious] == []


def decide(page, key):
    with page.expect_response("**/decide") as answer:
        page.keyboard.press(key)
    assert answer.value.status == 204


@pytest.mark.parametrize(
    ("queue", "keys"),
    [
        ("labels", "ar"),
        ("duplicates", "ar"),
        ("ready", "r"),
        ("returned", "rs"),
        ("untracked", "rs"),
        ("disabled", "rs"),
    ],
)
def test_a_queue_is_worked_by_keyboard_with_undo(page, queue, keys):
    page.keyboard.press("g")
    page.keyboard.press(str(list(QUEUES).index(queue) + 1))
    page.wait_for_url(f"**/queues/{queue}")
    items, counter = page.locator("article"), page.locator(f"[data-count={queue}]")
    expect(items.first).to_be_focused()
    length = items.count()
    assert_accessible(page)

    def stored():
        return page.request.get(page.url).text().count("<article")

    for key in keys:
        decide(page, key)
        expect(items.first.get_by_role("button", name="Undo")).to_be_visible()
        expect(items.nth(min(1, length - 1))).to_be_focused()
        expect(counter).to_have_text(str(length - 1 or ""))
        assert stored() == length - 1
        decide(page, "u")
        expect(items.first).to_be_focused()
        assert stored() == length
    if "a" not in keys:
        with page.expect_popup() as opened:
            page.keyboard.press("a")
        expect(opened.value).to_have_url(re.compile(f"^https://github.com/{REPO}/issues/"))
        assert stored() == length


@pytest.mark.parametrize(
    ("path", "choice", "value"), [("threads", "state", "closed"), ("tests", "shelf", "snoozed")]
)
def test_after_back_the_filters_shown_are_those_applied(page, path, choice, value):
    words, chosen = page.locator("main [name=q]"), page.locator(f"select[name={choice}]")
    page.goto(f"/repos/{REPO}/{path}?q=test")
    words.fill("checksum")
    chosen.select_option(value)
    page.wait_for_url(f"**{choice}={value}*")
    page.go_back()
    page.wait_for_timeout(200)  # A browser fills in a form only after it has loaded.
    assert (words.input_value(), chosen.input_value()) == ("test", "")
    page.go_forward()
    assert (words.input_value(), chosen.input_value()) == ("checksum", value)


def test_search_filters_and_a_thread_by_keyboard(page):
    page.keyboard.press("/")
    page.keyboard.type("checksum\n")
    page.wait_for_url("**/threads?q=checksum")
    page.get_by_label("Label", exact=True).select_option("performance")
    page.wait_for_url("**/threads?q=checksum&label=performance")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 2
    page.keyboard.press("j")
    page.keyboard.press("o")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Publishing is three times slower")
    expect(page.locator(".timing").first).to_contain_text("3.1× slower")
    expect(page.locator(".timeline")).to_contain_text("closed via")
    assert_accessible(page)


def test_the_digest_is_previewed_in_both_forms_and_for_past_weeks(page):
    page.get_by_role("link", name="Digest").click()
    mail = page.frame_locator("iframe")
    expect(mail.locator("body")).to_contain_text("test_retry_after_timeout")
    expect(mail.locator("h1")).to_have_css("font-size", "20px")
    assert_accessible(page)
    page.get_by_role("link", name="Plain text").click()
    expect(page.locator("main pre")).to_contain_text("test_reload_certificates")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("main")).not_to_contain_text("test_reload_certificates")


def test_an_upload_is_imported_while_the_page_watches(page):
    page.goto(f"/repos/{REPO}/import")
    content = json.dumps(issue_json(1, "An uploaded zeppelin", name=REPO)).encode()
    page.set_input_files("#file", {"name": "old.json", "mimeType": "application/json", "buffer": content})
    expect(page.locator("[data-live]:not([data-busy])")).to_contain_text("1 event, 1 new")
    page.goto(f"/repos/{REPO}/threads?q=zeppelin")
    expect(page.get_by_role("link", name="An uploaded zeppelin")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_every_page_is_accessible_and_fits(page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for path in PAGES:
        page.goto(f"/repos/{REPO}{path}")
        expect(page.locator("[data-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert_accessible(page)


def test_a_phone_has_a_menu_and_the_theme_is_remembered(page):
    page.set_viewport_size({"width": 375, "height": 800})
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.get_by_role("link", name="Possible duplicates").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Possible duplicates")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_two_tabs_of_settings_keep_each_others_changes_and_tell_of_a_conflict(page):
    def save(tab, notice="Saved."):
        button = tab.get_by_role("button", name="Save", exact=True).element_handle()
        button.press("Enter")
        tab.wait_for_function("button => !button.isConnected", arg=button)
        expect(tab.locator("main .notice").first).to_contain_text(notice)
        expect(tab.locator("main .notice").first).to_be_in_viewport()

    def opened():
        tab = page.context.new_page()
        tab.goto(f"/repos/{REPO}/settings")
        return tab

    first = opened()
    first.check("[name=mode][value=live]")
    save(first)
    second, third = opened(), opened()
    first.check("[name=mode][value=shadow]")
    first.get_by_label("Threads with these labels").fill("no-triage")
    save(first)
    second.get_by_label("Hour", exact=True).fill("7")
    save(second)
    expect(second.locator("[name=mode][value=shadow]")).to_be_checked()
    expect(second.get_by_label("Threads with these labels")).to_have_value("no-triage")

    third.get_by_label("Hour", exact=True).fill("8")
    third.get_by_label("Label pull requests").check()
    save(third, "Nothing was saved.")
    expect(third.locator("#conflicts td")).to_have_text(["Digest: Hour", "7", "8"])
    assert_accessible(third)
    save(third)
    expect(third.get_by_label("Hour", exact=True)).to_have_value("8")
    expect(third.get_by_label("Label pull requests")).to_be_checked()
    expect(third.locator("[name=mode][value=shadow]")).to_be_checked()


def test_one_button_copies_a_ready_made_issue(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/repos/{REPO}/test?name=test_lists_topics")
    page.get_by_role("button", name="Copy an issue").click()
    expect(page.locator("#draft-copied")).to_have_text("Copied.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert (
        copied.startswith("Flaky test: `tests/test_gateway.py::test_lists_topics`")
        and "a port in use" in copied
    )
