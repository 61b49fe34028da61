"""The settings page in a real browser."""

from playwright.sync_api import expect

from tests.examples import NAME, opened
from tests.harness import TOKEN, Box
from tests.web.dashboard.network import served
from tests.web.dashboard.test_browser import browser  # noqa: F401


def test_a_conflict_fits_a_phone(browser, tmp_path):  # noqa: F811
    with (
        Box(f"sqlite:///{tmp_path / 'own.db'}", api_token=TOKEN) as box,
        served(box.context) as network,
        browser.new_context(base_url=network.url, viewport={"width": 360, "height": 740}) as context,
    ):
        box.take(opened(1))
        context.request.post("/sign-in", form={"token": TOKEN}, max_redirects=0)
        tabs = {"maintainers": context.new_page(), "developers": context.new_page()}
        for page in tabs.values():
            page.goto(f"/repos/{NAME}/settings")
        for (name, page), answer in zip(tabs.items(), ("Saved.", "In force now"), strict=True):
            page.get_by_label("Mailing lists").fill(f"{name}@lists.example.org")
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_text(answer, exact=True)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
