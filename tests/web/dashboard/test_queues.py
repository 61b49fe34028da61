"""Paging through a queue while it is being worked."""

import pytest

from app.events import Repo
from app.roles import Role
from app.views import queues, story
from tests.examples import NAME, closed, comment, merged, opened, pull
from tests.web.dashboard.test_changes import LOG, flaky, page


@pytest.fixture(autouse=True)
def _short_pages(monkeypatch):
    monkeypatch.setattr(queues, "PAGE_SIZE", 2)


def fields(form):
    return {each.attributes["name"]: each.attributes["value"] or "" for each in form.css("input")}


def questions(shown):
    forms = shown.css("article form")
    return [
        (form.attributes["action"], fields(form).get("subject") or fields(form)["name"]) for form in forms
    ]


def walk(client, name, answer=lambda form: None):
    """The questions that someone meets who answers on each page and presses Next."""
    met, address = [], f"/queues/{name}"
    while address:
        shown = page(client, address)
        met += questions(shown)
        for form in shown.css("article form"):
            if said := answer(form):
                client.post(
                    "http://testserver" + form.attributes["action"], data=fields(form) | {"answer": said}
                )
        link = shown.css_first("a[rel=next]")
        address = link and "http://testserver" + link.attributes["href"]
    return met


def test_next_skips_no_pair_when_an_answer_settles_others(box, visit):
    box.take(*map(flaky, range(1, 6)))
    client = visit(box)
    every = walk(client, "duplicates")
    assert len(set(every)) == len(every) == int(client.get("/queues").json()["waiting"]["duplicates"]) > 4
    first = every[0]
    answers = iter(["yes"])
    met = walk(client, "duplicates", lambda form: next(answers, None))
    assert {pair for pair in met if pair[0] != first[0]} == {pair for pair in every if pair[0] != first[0]}
    left = walk(client, "duplicates")
    assert left == [pair for pair in every if pair[0] != first[0]]
    assert client.get("/queues").json()["waiting"]["duplicates"] == str(len(left))


@pytest.mark.parametrize(("name", "answer"), [("ready", "no"), ("untracked", "dismiss")])
def test_next_meets_each_item_once_whichever_are_answered(box, visit, name, answer):
    for n in range(1, 6):
        report = comment(10 + n, n + 1, "Unrelated flaky test:\n" + LOG.replace("resume", f"step_{n}"))
        box.take(opened(n), pull(10 + n, n, body=f"Fixes #{n}"), report, merged(10 + n, 9))
    client = visit(box)
    every, answers = walk(client, name), iter([None, answer, answer, answer, None])
    assert len(set(every)) == 5
    assert walk(client, name, lambda form: next(answers)) == every
    assert walk(client, name) == [every[0], every[4]]


def test_a_count_leaves_out_what_its_reader_may_not_see(box, visit):
    other = {"repo": Repo("example-org/unlisted")}
    box.take(opened(1), pull(7, 1, body=f"Fixes {NAME}#1", **other), merged(7, 8, **other))
    for client, length in ((visit(box, operator=True), 1), (visit(box, Role.READ), 0)):
        assert len(page(client, "/queues/ready").css("article")) == length
        assert client.get("/queues").json()["waiting"]["ready"] == str(length)


def test_a_pair_that_was_decided_the_other_way_round_is_not_asked(box, visit):
    box.take(flaky(1), flaky(2))
    client = visit(box)
    assert len(walk(client, "duplicates")) == 1
    client.post("/threads/1/decide", data={"kind": "duplicate", "subject": "#2"})
    assert walk(client, "duplicates") == []


@pytest.mark.parametrize("after", ["soon", "[1]", '[NaN,1,""]', f'[1,{2**70},""]'])
def test_a_broken_address_shows_the_queue_from_its_start(quick_box, visit, after):
    quick_box.take(flaky(1), flaky(2))
    answer = visit(quick_box).get("/queues/duplicates", params={"after": after})
    assert answer.status_code == 422 and "<article" in answer.text and "no place in this queue" in answer.text


def test_the_end_of_a_queue_does_not_say_that_nothing_waits(quick_box, visit):
    quick_box.take(flaky(1), flaky(2))
    shown = visit(quick_box).get("/queues/duplicates", params={"after": '[0,0,""]'}).text
    assert "for the 1 before it" in shown and "Nothing waits" not in shown


def test_the_untracked_queue_says_why_the_register_counts_more(quick_box, visit):
    quick_box.take(
        opened(1, 1, "test_resume fails", LOG), closed(1, 2), pull(2, 3), comment(2, 4, "CI:\n" + LOG)
    )
    client = visit(quick_box)
    assert len(page(client, "/tests?status=untracked").css("tbody tr")) == 1
    shown = page(client, "/queues/untracked")
    assert not shown.css("article") and "The register has 1 more test that failed" in shown.text()


def test_a_preview_leaves_out_images_and_keeps_the_words_of_links():
    image = "![image](https://example.org/a.png)"
    text = f"It hangs! {image} ![](https://example.org/b.png) See [the log](https://example.org/log)."
    assert story.preview(text)["words"].split() == ["It", "hangs!", "See", "the", "log."]
