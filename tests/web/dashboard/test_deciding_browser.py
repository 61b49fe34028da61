"""Each way of deciding, in a real browser on a bad network. The screen and the store must then agree."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, select

from app.config import LabelConfig, RepoConfig
from app.events import Repo
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.store.tables.access import sessions
from app.store.tables.decisions import corrections
from app.threads.corrections import IN_ORDER, in_force
from tests.examples import ADMIN, NAME, comment, merged, opened, pull
from tests.harness import TOKEN, Box, Clock, eventually
from tests.web.dashboard.network import served
from tests.web.dashboard.test_browser import assert_accessible, browser  # noqa: F401
from tests.web.dashboard.test_changes import LOG, TEST, config, flaky

SLOW = ("import", "export", "search", "backup", "restore", "sync", "upload", "render", "compile", "merge")
UNTRACKED = "tests/test_sync.py::test_abort"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A store with something in each kind of queue."""
    path = tmp_path_factory.mktemp("example") / "example.db"
    with Box(f"sqlite:///{path}", Clock()) as box:
        box.take(flaky(1))
        with box.store.write() as connection:
            hesitant = RepoConfig(labels={"performance": LabelConfig(apply=1, suggest=0.3)})
            configs.save(
                connection, RepositoryIndex(connection).find(NAME).id, hesitant, box.context.now(), ADMIN
            )
        box.take(
            flaky(2),
            flaky(3),
            *(
                opened(10 + n, 10 + n, f"Performance regression: {what} is slower")
                for n, what in enumerate(SLOW)
            ),
            opened(30, 30, "The icon is missing"),
            pull(31, 31, body="Fixes #30"),
            merged(31, 32),
            pull(32, 33),
            comment(32, 34, "Unrelated flaky test:\n" + LOG.replace(TEST, UNTRACKED)),
        )
    return path


@pytest.fixture
def box(example, tmp_path):
    with closing(sqlite3.connect(example)) as source, closing(sqlite3.connect(tmp_path / "own.db")) as copy:
        source.backup(copy)
    with Box(f"sqlite:///{tmp_path / 'own.db'}", Clock(), api_token=TOKEN) as made:
        yield made


@pytest.fixture
def network(box):
    with served(box.context) as made:
        yield made


@pytest.fixture
def page(browser, network):  # noqa: F811
    with browser.new_context(base_url=network.url, viewport={"width": 1280, "height": 800}) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.request.post("/sign-in", form={"token": TOKEN}, max_redirects=0)
        yield context.new_page()
        assert errors == []


def stored(box):
    """The decisions in force, as (kind, subject, value)."""
    with box.store.read() as connection:
        rows = connection.execute(IN_ORDER).all()
    threads = dict.fromkeys(row.thread_id for row in rows)
    standing = (in_force(row for row in rows if row.thread_id == i).values() for i in threads)
    return [(said.kind, said.subject, said.value) for own in standing for said in own]


def rows(box):
    with box.store.read() as connection:
        return connection.execute(select(corrections)).all()


def visit(page, path):
    page.goto(f"/repos/{NAME}{path}")
    return page


def end_sessions(box):
    with box.store.write() as connection:
        connection.execute(delete(sessions))


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in with the token").click()


def unsaved(page):
    return page.get_by_role("list", name="Not saved")


def saved(page):
    return page.locator("article[data-state=saved].decided")


def key(letter):
    return lambda page: page.keyboard.press(letter)


def button(name):
    return lambda page: page.get_by_role("button", name=name, exact=True).first.click()


def type_original(page, typed="#30"):
    page.get_by_text("Correct this thread").click()
    page.get_by_label("Duplicate of").fill(typed)
    page.keyboard.press("Enter")


def set_hour(page):
    page.get_by_label("Hour", exact=True).fill("7")
    button("Save")(page)


@dataclass
class Way:
    path: str
    decide: Callable
    kind: str | None
    """Of the correction that is stored, if it is one."""
    shows: str | None = None
    """Under "Decisions". A queue shows its item as saved."""

    def assert_stored_once(self, box):
        if self.kind:
            eventually(lambda: rows(box))
            assert [row.kind for row in rows(box)] == [self.kind]
        else:
            eventually(lambda: config(box).digest.hour == 7)

    def assert_shown(self, page):
        if self.shows:
            expect(page.locator("aside")).to_contain_text(self.shows)
        elif self.kind:
            expect(saved(page)).to_have_count(1)
        else:
            expect(page.locator("[name='digest.hour'][value='7']")).to_be_visible()
        expect(unsaved(page)).to_be_hidden()


WAYS = {
    "label queue": Way("/queues/labels", key("a"), "label"),
    "duplicate queue": Way("/queues/duplicates", key("r"), "duplicate"),
    "ready queue": Way("/queues/ready", key("r"), "ready"),
    "test queue": Way("/queues/untracked", key("s"), "snooze-test"),
    "thread's button": Way("/threads/10", button("Accept"), "label", "Is performance"),
    "thread's field": Way("/threads/10", type_original, "duplicate", "Duplicates #30"),
    "test's button": Way(f"/test?name={TEST}", button("Dismiss"), "dismiss-test", "Dismissed"),
    "settings": Way("/settings", set_hour, None),
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


@each_way
def test_a_slow_request_that_arrives_twice_is_stored_once(page, network, box, way):
    async def slow_and_doubled(forward, send):
        await network.slow(lambda answer: network.doubled(forward, answer), send)

    network.clear = slow_and_doubled
    way.decide(visit(page, way.path))
    way.assert_shown(page)
    assert network.passed == 2
    way.assert_stored_once(box)


@each_way
def test_a_failure_stays_in_sight_and_a_retry_after_a_lost_answer_stores_nothing_more(
    page, network, box, way
):
    network.usual = "failed"
    way.decide(visit(page, way.path))
    expect(unsaved(page)).to_contain_text("1 change is not saved")
    assert not rows(box) and config(box).digest.hour != 7
    network.faults, network.usual = ["answer_lost"], "clear"
    button("Retry")(page)
    way.assert_shown(page)
    assert network.passed == 2
    way.assert_stored_once(box)


@each_way
def test_a_hung_request_is_told_of_and_changes_nothing_when_it_arrives_at_last(page, network, box, way):
    network.faults, network.usual = ["hung"], "failed"
    page.clock.install()
    way.decide(visit(page, way.path))
    eventually(lambda: network.arrived)
    page.clock.fast_forward(8_000)
    expect(unsaved(page)).to_contain_text("not saved")
    network.usual = "clear"
    page.clock.fast_forward(60_000)
    way.assert_shown(page)
    network.released.set()
    eventually(lambda: network.passed >= 2)
    way.assert_stored_once(box)


@each_way
def test_after_signing_in_again_one_is_back_and_the_decision_is_saved(page, network, box, way):
    address = visit(page, way.path).url
    end_sessions(box)
    way.decide(page)
    expect(unsaved(page)).to_contain_text("Your session has ended")
    assert not rows(box)
    unsaved(page).get_by_role("link", name="Sign in").click()
    sign_in(page)
    way.assert_shown(page)
    assert page.url.partition("?")[0] == address.partition("?")[0]
    way.assert_stored_once(box)


@each_way
def test_what_could_not_be_sent_is_sent_from_the_next_page(page, network, box, way):
    network.usual = "failed"
    way.decide(visit(page, way.path))
    expect(unsaved(page)).to_be_visible()
    visit(page, "/builds")
    expect(unsaved(page).get_by_role("link", name="Open")).to_be_visible()
    network.usual = "clear"
    with page.expect_response(lambda response: response.request.method == "POST" and response.ok):
        visit(page, "/slowdowns")
    expect(unsaved(page)).to_be_hidden()
    way.assert_stored_once(box)
    eventually(lambda: not page.evaluate("localStorage.length"))


@each_way
def test_a_decision_outlives_its_tab(page, network, box, way):
    network.usual = "slow"
    way.decide(visit(page, way.path))
    page.goto("about:blank")
    way.assert_stored_once(box)


def test_eight_quick_answers_and_an_undo_are_stored_though_the_page_is_left(page, network, box):
    network.usual = "slow"
    visit(page, "/queues/labels")
    for letter in "arararar" + "au":
        page.keyboard.press(letter)
    page.goto("about:blank")
    eventually(lambda: network.passed == 10)
    assert sorted(value for _, _, value in stored(box)) == [False] * 4 + [True] * 4
    expect(visit(page, "/queues/labels").locator("article")).to_have_count(len(SLOW) - 8)


def test_one_items_trouble_is_its_own(page, network, box):
    network.faults = ["hung"]
    page.clock.install()
    items = visit(page, "/queues/labels").locator("article")
    page.keyboard.press("a")
    eventually(lambda: network.arrived)
    page.route(
        "**/threads/*/decide", lambda route: route.fulfill(status=400, json={"detail": "example"}), times=1
    )
    page.keyboard.press("a")
    expect(items.nth(1)).to_contain_text("“Labelled performance” is not saved. Example.")
    page.keyboard.press("r")
    expect(items.nth(2)).to_have_attribute("data-state", "saved")
    expect(items.nth(0)).to_contain_text("Saving…")
    expect(items.nth(1)).not_to_have_class(re.compile("decided"))
    expect(unsaved(page)).to_contain_text("1 change is not saved")
    expect(page.locator("[data-count=labels]")).to_have_text(str(len(SLOW) - 1))
    assert stored(box) == [("label", "performance", False)]
    assert_accessible(page)
    page.keyboard.press("t")
    network.released.set()
    expect(saved(page)).to_have_count(3)
    assert len(stored(box)) == 3


@pytest.mark.parametrize(("queue", "keys"), [("labels", "au"), ("labels", "aur"), ("untracked", "sur")])
def test_the_last_word_holds_though_the_first_arrives_after_it(page, network, box, queue, keys):
    network.faults = ["hung"]
    first = visit(page, f"/queues/{queue}").locator("article").first
    for count, letter in enumerate(keys, 1):
        page.keyboard.press(letter)
        eventually(lambda count=count: network.arrived == count)
    expect(first).to_have_attribute("data-state", "saved")
    network.released.set()
    eventually(lambda: network.passed == len(keys))
    last = {"au": [], "aur": [("label", "performance", False)], "sur": [("dismiss-test", UNTRACKED, True)]}
    assert stored(box) == last[keys]
    expect(saved(page)).to_have_count(len(last[keys]))


@pytest.mark.parametrize("path", ["/queues/labels", "/threads/10"])
def test_a_double_click_is_one_decision(page, network, box, path):
    visit(page, path).get_by_role("button", name="Reject").first.hover()
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("button", name="Undo").first).to_be_visible()
    expect(page.locator("[data-state=sending], [aria-busy]")).to_have_count(0)
    page.evaluate("""() => addEventListener("pointerdown", ({ clientX, clientY }) => {
        const undo = [...document.querySelectorAll("main button")].find((b) => /Undo/.test(b.textContent));
        Object.assign(undo.style, { position: "fixed", left: `${clientX - 9}px`, top: `${clientY - 9}px` });
    })""")
    page.mouse.down()
    page.mouse.up(click_count=2)
    assert not page.locator("[data-state=sending], [aria-busy]").count()
    assert (network.arrived, stored(box)) == (1, [("label", "performance", False)])


@pytest.mark.parametrize(("choice", "value"), [("Overrule", False), ("Keep theirs", True)])
def test_a_stale_tab_is_told_and_may_choose(page, box, choice, value):
    other = visit(page.context.new_page(), "/queues/labels")
    visit(page, "/queues/labels").keyboard.press("a")
    expect(saved(page)).to_have_count(1)
    other.keyboard.press("r")
    expect(other.locator("article").first).to_contain_text("has decided “Is performance” since this page")
    assert stored(box) == [("label", "performance", True)]
    button(choice)(other)
    expect(other.locator("article:is([data-state=''], :not([data-state=saved]))")).to_have_count(
        len(SLOW) - 1
    )
    expect(unsaved(other)).to_be_hidden()
    assert stored(box) == [("label", "performance", value)]


def test_a_stale_thread_page_is_told_and_brought_up_to_date(page, box):
    other = visit(page.context.new_page(), "/threads/10")
    button("Accept")(visit(page, "/threads/10"))
    expect(page.locator("aside")).to_contain_text("Is performance")
    button("Reject")(other)
    expect(other.get_by_role("alert")).to_contain_text("has decided “Is performance”")
    expect(other.locator("aside")).to_contain_text("Is performance")
    assert stored(box) == [("label", "performance", True)]


def test_a_new_session_from_another_tab_is_taken_up(page, box):
    visit(page, "/queues/labels")
    end_sessions(box)
    page.request.post("/sign-in", form={"token": TOKEN}, max_redirects=0)
    page.keyboard.press("a")
    expect(saved(page)).to_have_count(1)
    assert len(stored(box)) == 1


def test_a_duplicate_settles_its_threads_other_pairs_until_it_is_undone(page, box):
    count = visit(page, "/queues/duplicates").locator("[data-count=duplicates]")
    before, own = int(count.text_content()), page.locator("article:has([action$='/3/decide'])")
    expect(own).to_have_count(2)
    own.first.get_by_role("button", name="Duplicate").click()
    expect(own.last).to_contain_text("Settled: duplicate of #")
    expect(count).to_have_text(str(before - 2))
    page.keyboard.press("u")
    expect(page.locator("article.decided")).to_have_count(0)
    expect(count).to_have_text(str(before))
    assert stored(box) == []


def test_a_wrong_value_is_told_beside_its_field_with_and_without_scripts(page, browser, network, box):  # noqa: F811
    state = page.context.storage_state()
    with browser.new_context(base_url=network.url, storage_state=state, java_script_enabled=False) as plain:
        for tab in (page, plain.new_page()):
            type_original(visit(tab, "/threads/10"), "the <other> one")
            field = tab.get_by_label("Duplicate of")
            expect(field).to_have_attribute("aria-invalid", "true")
            expect(field).to_have_value("the <other> one")
            expect(tab.locator("form:has([aria-invalid]) .problem")).to_have_count(1)
            expect(unsaved(tab)).to_be_hidden()
    expect(page.get_by_label("Duplicate of")).to_be_focused()
    assert not rows(box)


@pytest.mark.parametrize("in_another_tab", [False, True])
def test_signing_out_asks_before_it_drops_what_is_not_saved(page, network, in_another_tab):
    network.usual = "failed"
    visit(page, "/builds")
    deciding = page.context.new_page() if in_another_tab else page
    visit(deciding, "/queues/labels").keyboard.press("a")
    expect(unsaved(deciding)).to_be_visible()
    page.once("dialog", lambda dialog: dialog.dismiss())
    button("Sign out")(page)
    assert page.evaluate("localStorage.length") == 1
    page.once("dialog", lambda dialog: dialog.accept())
    button("Sign out")(page)
    page.wait_for_url("**/sign-in")
    assert page.evaluate("localStorage.length") == 0


def test_an_answer_leaves_what_is_being_typed_and_its_caret(page, network, box):
    network.faults = ["hung"]
    button("Accept")(visit(page, "/threads/10"))
    page.get_by_text("Correct this thread").click()
    page.get_by_label("Duplicate of").press_sequentially("#0")
    page.keyboard.press("ArrowLeft")
    network.released.set()
    expect(page.locator("aside")).to_contain_text("Is performance")
    page.keyboard.type("3\n")
    expect(page.locator("aside")).to_contain_text("Duplicates #30")
    page.locator("li:has-text('Duplicates #30') button").click()
    expect(page.get_by_label("Duplicate of")).to_have_value("")


def test_a_refusal_outlasts_the_success_that_it_crossed(page, network):
    network.faults = ["hung"]
    button("Accept")(visit(page, "/threads/10"))
    eventually(lambda: network.arrived)
    type_original(page, "#10")
    expect(page.locator("aside .problem")).to_contain_text("of itself")
    network.released.set()
    expect(page.locator("aside")).to_contain_text("Is performance")
    expect(unsaved(page)).to_contain_text("of itself")
    expect(page.get_by_label("Duplicate of")).to_have_value("#10")


def test_a_second_label_does_not_take_the_place_of_one_that_failed(page, network, box):
    page.clock.install()
    network.faults = ["failed"]
    visit(page, "/threads/30").get_by_text("Correct this thread").click()
    for label in ("performance", "build-failure"):
        page.get_by_label("Add a label").select_option(label)
        button("Set")(page)
        page.mouse.click(900, 5)
        eventually(lambda: network.arrived)
    expect(page.locator("aside")).to_contain_text("Is build-failure")
    page.clock.fast_forward(2_000)
    expect(page.locator("aside")).to_contain_text("Is performance")
    assert len(stored(box)) == 2


def test_settings_that_failed_are_in_their_form_again_and_go_with_the_next(page, network, box):
    network.usual = "failed"
    set_hour(visit(page, "/settings"))
    expect(unsaved(page)).to_be_visible()
    page.reload()
    expect(unsaved(page)).to_be_visible()
    page.get_by_label("Time zone").fill("Europe/Berlin")
    network.usual = "clear"
    page.keyboard.press("Enter")
    eventually(lambda: config(box).digest.timezone == "Europe/Berlin")
    assert config(box).digest.hour == 7


def test_a_change_is_not_taken_for_its_like_in_another_repository(page, network, box):
    box.take(opened(1, 50, "The icon is missing", repo=Repo("example-org/gadgets")))
    page.route(f"**/{NAME}/settings", lambda it: it.abort() if it.request.post_data else it.continue_())
    set_hour(visit(page, "/settings"))
    expect(unsaved(page)).to_be_visible()
    page.goto("/repos/example-org/gadgets/settings")
    button("Save")(page)
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expect(unsaved(page)).to_contain_text("1 change is not saved")


def test_a_tab_that_took_over_a_change_follows_what_becomes_of_it(page, network, box):
    network.usual = "failed"
    visit(page, "/queues/labels").keyboard.press("a")
    expect(unsaved(page)).to_be_visible()
    other = visit(page.context.new_page(), "/queues/labels")
    expect(unsaved(other)).to_be_visible()
    network.usual = "clear"
    page.keyboard.type("ur")
    expect(saved(other)).to_contain_text("Not performance")
    other.keyboard.press("u")
    eventually(lambda: rows(box) and not stored(box))
    expect(page.locator("article.decided")).to_have_count(0)


def test_discarding_while_the_server_is_down_keeps_the_page_and_the_place(page, network):
    page.clock.install()
    network.usual = "failed"
    items = visit(page, "/queues/labels").locator("article")
    page.keyboard.type("jja")
    page.route("**/queues/labels", lambda route: route.fulfill(status=502, body="Bad Gateway"))
    with page.expect_response("**/queues/labels"):
        button("Discard")(page)
    page.keyboard.press("j")
    items.first.evaluate("(item) => item.classList.add('old')")
    page.unroute("**/queues/labels")
    page.clock.fast_forward(5_000)
    expect(page.locator("article.old")).to_have_count(0, timeout=10_000)
    expect(items.nth(3)).to_be_focused()


def test_without_storage_signing_in_leaves_the_page_that_holds_the_change(page, box):
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error() } })")
    visit(page, "/queues/labels")
    end_sessions(box)
    page.keyboard.press("a")
    with page.context.expect_page(timeout=5_000) as tab:
        unsaved(page).get_by_role("link", name="Sign in").click()
    sign_in(tab.value)
    tab.value.wait_for_url("**/queues/labels")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(saved(page)).to_have_count(1)
    assert len(stored(box)) == 1


def test_another_original_holds_though_it_overtakes_the_undo_of_the_first(page, network, box):
    own = visit(page, "/queues/duplicates").locator("article:has([action$='/3/decide'])")
    second = own.last.locator("[name=subject]").input_value()
    own.first.press("a")
    expect(saved(page)).to_have_count(1)
    network.faults = ["hung"]
    page.keyboard.press("u")
    eventually(lambda: network.arrived == 2)
    own.last.press("a")
    expect(own.last).to_have_attribute("data-state", "saved")
    network.released.set()
    expect(own.first).to_have_attribute("data-state", "saved")
    assert stored(box) == [("duplicate", second, True)]
