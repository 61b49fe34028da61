"""Signing in both ways in a real browser, on a real server."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import serving
from tests.visitors import PRIVATE, PUBLIC


@pytest.fixture
def page(chromium, server):
    """A page that must log no error, which is also how a breach of the content security policy shows."""
    errors = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


@pytest.fixture
def server(quick_site, tmp_path):
    """It makes its own token and is started on a terminal, so it prints the link."""
    settings = quick_site.github.settings() | {"database_url": quick_site.box.url, "api_token": ""}
    with serving(tmp_path, "--no-worker", on_terminal=True, **settings) as server:
        quick_site.github.callback_urls.append(f"{server.url}/sign-in/github/callback")
        yield server


def test_the_printed_link_signs_the_operator_in(page, server):
    page.goto(server.link)
    assert "token" in server.link and "token" not in page.url and "sign-in" not in page.url
    assert page.evaluate("document.cookie") == ""
    page.goto(f"{server.url}/sign-out")
    page.get_by_role("main").get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")

    page.goto(f"{server.url}/repos/{PRIVATE}/access")
    page.get_by_label("Token").fill(server.link.partition("token=")[2])
    page.get_by_label("Token").press("Enter")
    expect(page.get_by_role("heading", name="Upload tokens")).to_be_visible()


def test_a_maintainer_signs_in_with_github_and_opens_a_repository(page, server):
    page.goto(wanted := f"{server.url}/repos/{PUBLIC}/access")
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.wait_for_url(wanted)
    page.get_by_label("Name of a new token").fill("nightly")
    page.get_by_role("button", name="Make a token").click()
    assert page.get_by_label("The new token").input_value().startswith("tbu_")
    page.get_by_role("button", name="Open to everyone").click()
    expect(page.get_by_text("Anyone can read this repository")).to_be_visible()

    page.context.clear_cookies()
    assert page.request.get(f"{server.url}/api/v1/repos").json() == [
        {"repo": PUBLIC, "private": False, "role": "read"}
    ]
    page.goto(f"{server.url}/docs")
    expect(page.get_by_role("heading", name="The JSON API")).to_be_visible()
