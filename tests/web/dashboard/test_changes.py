from selectolax.lexbor import LexborHTMLParser

from app.config import Limits, RepoConfig
from app.deliveries import inbox
from app.roles import Role
from app.store import configs
from app.store.repositories import RepositoryIndex
from tests.examples import ADMIN, NAME, closed, comment, issue_json, opened, payload

TEST = "tests/test_sync.py::test_resume"
LOG = f"```\nFAILED {TEST} - TimeoutError: the peer never answered\n```"


def flaky(number):
    return opened(number, number, "Flaky test: test_resume fails intermittently", LOG)


def page(client, path):
    return LexborHTMLParser(client.get(path).text)


def press(client, path, words):
    """Submit the first form on a page whose button says `words`, as a browser would."""
    form = next(
        f for f in page(client, path).css("main form") if f.css_first("button").text().strip() == words
    )
    ticked = ":is([type=checkbox], [type=radio])"
    fields = {
        f.attributes["name"]: f.attributes.get("value") or ""
        for f in form.css(f"input:not({ticked}), input[checked]")
    }
    return lambda **changes: client.post(
        "http://testserver" + form.attributes["action"] if "action" in form.attributes else path,
        data=fields | changes,
    )


def config(box):
    with box.store.read() as connection:
        return configs.load(connection, RepositoryIndex(connection).find(NAME).id)


def test_a_duplicate_leaves_its_queue_and_comes_back_on_undo(box, visit):
    box.take(flaky(1), flaky(2))
    client = visit(box, Role.TRIAGE)
    for answer, is_linked in (("yes", True), ("no", False)):
        assert len(page(client, "/queues/duplicates").css("article")) == 1
        client.post("/threads/2/decide", data={"kind": "duplicate", "subject": "1", "answer": answer})
        assert not page(client, "/queues/duplicates").css("article")
        assert any(link["type"] == "duplicate" for link in box.show(f"{NAME}#2")["links"]) == is_linked
        press(client, "/threads/2", "Undo")()
    assert len(page(client, "/queues/duplicates").css("article")) == 1


def test_closed_via_and_outcome_can_be_set_as_people_write_them(quick_box, visit):
    quick_box.take(opened(1), closed(1, 5))
    client = visit(quick_box)

    def decide(kind, value):
        return client.post("/threads/1/decide", data={"kind": kind, "value": value})

    for typed in ("7", "#7", f"https://github.com/{NAME}/pull/7"):
        assert "Closed via #7" in decide("closed-via", typed).text
    assert "Closed via abcdef1" in decide("closed-via", "ABCDEF1234").text
    decide("outcome", "not-planned")
    assert quick_box.show(f"{NAME}#1")["outcome"] == "not-planned"
    refused = [decide("closed-via", "the moon"), decide("outcome", "wontfix"), decide("colour", "red")]
    assert [response.status_code for response in refused] == [400] * 3


def test_a_test_can_be_merged_parted_and_relieved_of_a_sighting(quick_box, visit):
    quick_box.take(
        flaky(1),
        comment(1, 5, "Again:\n" + LOG),
        opened(2, 9, "Flaky test: test_restart", LOG.replace("resume", "restart")),
    )
    client, own = visit(quick_box), f"/test?name={TEST}"
    press(client, own, "Drop")()
    assert page(client, own).css_first(".tile b").text() == "1"
    assert "Merged" in press(client, own, "Merge")(value="tests/test_sync.py::test_restart").text
    assert len(page(client, "/tests").css("tbody tr")) == 1
    press(client, own, "Undo")()
    assert len(page(client, "/tests").css("tbody tr")) == 2
    press(client, own, "Split off")()
    assert "Split off test_resume" in client.get(own).text
    assert press(client, own, "Snooze")(value="2001-01-01").status_code == 400


def test_settings_are_saved_whole_or_not_at_all(quick_box, visit):
    quick_box.take(flaky(1))
    before = RepoConfig(limits=Limits(storm=7))
    with quick_box.store.write() as connection:
        configs.save(
            connection, RepositoryIndex(connection).find(NAME).id, before, quick_box.context.now(), ADMIN
        )
    save = press(visit(quick_box), "/settings", "Save")
    assert "Saved." in save().text and config(quick_box) == before

    refused = save(**{"mode": "live", "digest.timezone": "Mars/Olympus"})
    assert (
        refused.status_code == 400
        and "is not a time zone" in refused.text
        and 'value="Mars/Olympus"' in refused.text
    )
    assert visit(quick_box, Role.TRIAGE).post("/settings", data={"mode": "live"}).status_code == 403
    assert config(quick_box) == before

    save(
        **{
            "digest.people": "a@example.org, b@example.org",
            "labels.performance.apply": "0.9",
            "writes.ci_comments": "",
        }
    )
    saved = config(quick_box)
    assert saved.digest.people == ("a@example.org", "b@example.org")
    assert (saved.labels["performance"].apply, saved.writes.ci_comments, saved.limits.storm) == (
        0.9,
        False,
        7,
    )


def test_a_replay_is_run_by_a_worker_and_offers_cut_offs(quick_box, visit):
    quick_box.take(flaky(1), flaky(2))
    client = visit(quick_box)
    assert "Waiting for a worker" in press(client, "/replay", "Replay the history")().text
    quick_box.work()
    press(client, "/replay", "Use")(cutoff="0.95")
    assert config(quick_box).labels["flaky-test"].apply == 0.95
    assert page(client, "/replay").css_first("tr.chosen td").text() == "0.95"


def test_shadow_actions_are_logged_and_the_backlog_is_only_previewed(quick_box, visit):
    quick_box.deliver("issues", payload("opened", issue=issue_json(1, "Flaky test: test_resume", LOG)))
    client = visit(quick_box)
    assert "Would have added the label flaky-test" in client.get("/actions").text
    backlog = page(client, "/actions/backlog")
    assert (backlog.css_first("main li .label").text(), backlog.css("main form")) == ("flaky-test", [])
    assert client.post("/actions/backlog", data={"chosen": "1 flaky-test"}).status_code == 400
    assert client.post("/actions/1/retry").status_code == 400


def test_a_failed_delivery_is_handed_back_to_the_workers(box, visit):
    box.take(flaky(1))
    box.deliver("issues", payload("opened", issue={"title": "No number"}), guid="example-guid")
    client = visit(box, operator=True)
    assert "example-guid" in client.get("http://testserver/deliveries").text
    assert "To be tried again" in press(client, "/deliveries", "Retry")().text
    box.work()
    with box.store.read() as connection:
        assert inbox.count_failed(connection) == 1
