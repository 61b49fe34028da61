"""The names that a test's page offers for a merge, in a real browser."""

from playwright.sync_api import expect

from tests.examples import NAME, opened
from tests.flakes.example_runs import register
from tests.harness import TOKEN, Box
from tests.web.dashboard.network import served
from tests.web.dashboard.test_browser import browser  # noqa: F401

SPIN, ROLL, TURN = (f"test_gears.test_{verb}" for verb in ("spin", "roll", "turn"))


def test_suggestions_follow_what_is_typed_also_after_a_refusal(browser, tmp_path):  # noqa: F811
    with (
        Box(f"sqlite:///{tmp_path / 'own.db'}", api_token=TOKEN) as box,
        served(box.context) as network,
        browser.new_context(base_url=network.url) as context,
    ):
        box.take(*(opened(n, n, f"Flaky test: {name}") for n, name in enumerate((SPIN, ROLL, TURN), 1)))
        context.request.post("/sign-in", form={"token": TOKEN}, max_redirects=0)
        page = context.new_page()
        page.goto(f"/repos/{NAME}/test?name={SPIN}")
        page.get_by_text("Correct this test").click()
        field, offered = page.get_by_label("Merge into"), page.locator("datalist option")
        expect(offered).to_have_count(2)
        field.fill("no such test")
        expect(offered).to_have_count(0)
        field.press("Enter")
        expect(field).to_have_attribute("aria-invalid", "true")
        field.fill("TURN")
        expect(offered).to_have_count(1)
        field.fill(offered.get_attribute("value"))
        field.press("Enter")
        expect(page.get_by_text(f"Merged {SPIN} into {TURN}")).to_be_visible()
        assert set(register(box)) == {ROLL, TURN}
