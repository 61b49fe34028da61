"""No impossible decision is taken, by the form, a program or a command, and old ones can be undone."""

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import select

from app.bot import queries as bot
from app.events import Repo
from app.pipeline import backlog
from app.roles import Role
from app.store.tables.core import threads
from app.threads import corrections
from app.threads.corrections import Correction
from tests.examples import NAME, at, closed, comment, merged, opened, pull, reopened
from tests.web.dashboard.conftest import visit  # noqa: F401

PUBLIC, SECRET = Repo("example-org/gadgets", private=False), Repo("example-org/secret", private=True)
URL = f"https://github.com/{NAME}"
TITLES = ("Crash", "Typo", "Docs", "Logo", "Menu", "Font", "Sound", "Icons", "Export")


def issues(count, **fields):
    return [opened(n, n, TITLES[(n - 1) % len(TITLES)], **fields) for n in range(1, count + 1)]


class Site:
    """The example repository's dashboard, for someone who may triage there and nowhere else."""

    def __init__(self, box, client):
        self.box, self.client = box, client

    def decide(self, number, kind, answer="yes", **fields):
        """None if the decision is taken, else why not. A refusal must store nothing."""
        before, data = self.rows(), {"kind": kind, "answer": answer, **fields}
        sent = self.client.post(
            f"/threads/{number}/decide", data=data, headers={"Accept": "application/json"}
        )
        if sent.status_code == 204:
            return None
        assert (sent.status_code, self.rows()) == (400, before)
        return sent.json()["detail"]

    def duplicate(self, number, subject, answer="yes"):
        return self.decide(number, "duplicate", answer, subject=subject)

    def rows(self):
        with self.box.store.read() as connection:
            return [(row.subject, row.value) for row in connection.execute(corrections.IN_ORDER)]

    def show(self, number):
        return self.box.show(f"{NAME}#{number}")

    def originals(self, number):
        links = self.show(number)["links"]
        return [link["key"] or link["number"] for link in links if link["type"] == "duplicate"]

    def page(self, number):
        answer = self.client.get(f"/threads/{number}")
        assert answer.status_code == 200
        return LexborHTMLParser(answer.text)

    def section(self, number, heading):
        """What follows a heading beside the thread."""
        for found in self.page(number).css("main aside h2"):
            if found.text() == heading:
                return found.next.next
        return None

    def words(self, number, heading):
        found = self.section(number, heading)
        return " ".join(found.text().split()) if found else ""

    def press(self, within, words):
        """Press the first such button, twice, as the script may."""
        form = next(f for f in within.css("form") if buttons(f) == [words])
        data = {f.attributes["name"]: f.attributes.get("value") or "" for f in form.css("input")}
        address = "http://testserver" + form.attributes["action"]
        assert self.client.post(address, data=data).status_code == 200
        once = self.rows()
        assert (self.client.post(address, data=data).status_code, self.rows()) == (200, once)

    def keep_unchecked(self, number, kind, subject, value):
        """Store a decision as release 0.1.0 would have."""
        with self.box.store.write() as connection:
            thread = connection.execute(select(threads).where(threads.c.number == number)).first()
            said = Correction(kind, subject, value, "example-predecessor", at(999))
            corrections.record(connection, thread.repository_id, thread.id, said)
        backlog.catch_up(self.box.context)


def buttons(within):
    return [button.text() for button in within.css("button")]


@pytest.fixture
def site(quick_box, visit):  # noqa: F811
    def of(*events, box=quick_box, role=Role.TRIAGE, operator=False):
        box.take(*events)
        return Site(box, visit(box, role, operator=operator))

    return of


@pytest.fixture
def ended(site):
    return site(
        *(opened(1), comment(1, 50, "Fixed by #4"), closed(1, 51)),
        *(opened(2, 2, "Typo"), opened(3, 3, "Logo"), closed(3, 9)),
        *(pull(4), merged(4, 40), pull(5), pull(6), closed(6, 9, thread_kind="pull")),
        *(pull(7), closed(7, 9, thread_kind="pull", merge_unknown=True), comment(8, 8, "Looks good")),
        *(opened(2, repo=PUBLIC), opened(2, repo=SECRET)),
    )


def test_an_impossible_closer_is_refused(ended):
    for typed, why in {
        "#1": "via itself",
        "Example-Org/Widgets#1": "via itself",
        f"{URL}/issues/1#issuecomment-5": "via itself",
        "2": "#2 is an issue",
        "#3": "#3 is an issue",
        "example-org/gadgets#2": "example-org/gadgets#2 is an issue",
        "#5": "#5 is still open",
        f"{URL}/pull/6/files": "#6 was closed without being merged",
        f"https://gitlab.example/{NAME}/pull/4": "is on gitlab.example",
        f"gitlab.example/{NAME}/commit/abcdef1": "is on gitlab.example",
        f"https://github.com.example/{NAME}/pull/4": "is on github.com.example",
        "": "name what closed it",
        "  ": "name what closed it",
        "#0": "name what closed it",
        "²": "name what closed it",
        "KAFKA-4": "name what closed it",
        "12e45": "at least 7 characters",
    }.items():
        assert why in (ended.decide(1, "closed-via", value=typed) or ""), typed
    assert ended.show(1)["closed_via"]["number"] == 4


def test_a_closer_that_may_be_true_is_taken(ended):
    for typed, expected in {
        "7": (NAME, 7, None),
        "#8": (NAME, 8, None),
        "#1234567": (NAME, 1234567, None),
        "example-org/secret#2": (SECRET.name, 2, None),
        "1234567": (NAME, None, "1234567"),
        "0012345": (NAME, None, "0012345"),
        "12e4567": (NAME, None, "12e4567"),
        "1" * 40: (NAME, None, "1" * 40),
        f"{URL}/commit/7654321": (NAME, None, "7654321"),
        f"{URL}/pull/4/commits/ABCDEF12#diff-1": (NAME, None, "abcdef12"),
        "example-org/gadgets@abcdef1": (PUBLIC.name, None, "abcdef1"),
        f"www.github.com/{NAME}/pull/4": (NAME, 4, None),
    }.items():
        assert ended.decide(1, "closed-via", value=typed) is None, typed
        via = ended.show(1)["closed_via"]
        assert (via["repo"], via["number"], via["commit"]) == expected


def test_digits_that_could_be_either_are_asked_about(site):
    large = site(opened(1_234_000), closed(1_234_000, 5))
    assert "Write #1234567 or @1234567" in large.decide(1_234_000, "closed-via", value="1234567")
    assert large.decide(1_234_000, "closed-via", value="@1234567") is None
    assert large.rows() == [("", {"commit": "1234567"})]


def test_that_nothing_closed_it_is_said_outright_and_undone(ended):
    ended.press(ended.page(1), "No pull request or commit closed it")
    assert ended.show(1)["closed_via"] is None
    assert "No pull request or commit closed it" not in buttons(ended.page(1))
    ended.press(ended.section(1, "Decisions"), "Undo")
    assert ended.show(1)["closed_via"]["number"] == 4
    assert "takes no value" in ended.decide(1, "closed-via", "no", value="#4")


def test_only_a_thread_that_may_be_closed_has_a_closer_or_an_outcome(ended):
    assert ended.decide(2, "closed-via", value="#4") == "#2 is open, so nothing has closed it"
    assert ended.decide(2, "outcome", value="fixed") == "#2 is open, so it has no outcome"
    assert "its own merge" in ended.decide(4, "closed-via", value="#7")
    assert "its own merge" in ended.decide(4, "closed-via", "no")
    assert ended.decide(8, "outcome", value="stale") is None
    assert ended.show(8)["outcome"] is None
    assert "no effect until the thread is known to be closed" in ended.words(8, "Decisions")
    ended.box.take(closed(8, 60))
    assert ended.show(8)["outcome"] == "stale"


def test_a_closer_that_turns_out_to_be_an_issue_is_set_aside(ended):
    ended.decide(1, "closed-via", value="#30")
    assert "#30 is not known here" in ended.words(1, "Decisions")
    ended.box.take(opened(30))
    assert ended.show(1)["closed_via"]["number"] == 4
    assert "#30 is an issue" in ended.words(1, "Decisions")


def test_a_closer_from_before_a_reopening_can_be_given_again(ended):
    ended.decide(1, "closed-via", value="#7")
    ended.decide(1, "closed-via", value="#7")
    assert len(ended.rows()) == 1
    ended.box.take(reopened(1, 200_000), closed(1, 200_001))
    assert "it was reopened since" in ended.words(1, "Decisions")
    ended.box.clock.advance(days=100)
    ended.decide(1, "closed-via", value="#7")
    assert ended.show(1)["closed_via"]["number"] == 7


def test_an_impossible_original_is_refused(ended):
    for typed, why in {
        "2": "of itself",
        "EXAMPLE-ORG/widgets#2": "of itself",
        f"{URL}/issues/2": "of itself",
        "#4": "#4 is a pull request, and #2 is an issue",
        f"https://gitlab.example/{NAME}/issues/1": "is on gitlab.example",
        "1234567": "looks like a commit",
        "example-org/gadgets#KAFKA-4": "name the original",
        "": "name the original",
    }.items():
        assert why in (ended.duplicate(2, typed) or ""), typed
    assert ended.duplicate(5, "#8") is None, "only its comments were seen, so it may be a pull request"


def test_a_duplicate_has_one_original(site):
    three = site(*issues(3))
    assert three.duplicate(3, f"{NAME.upper()}#1") is None
    assert three.duplicate(3, "#1") is None
    assert three.duplicate(3, "#2") == "#3 is already a duplicate of #1: take that back first"
    assert three.rows() == [("#1", True)]
    assert three.page(3).css_first("#correct-duplicate") is None
    assert three.duplicate(3, "1", "undo") is None
    assert three.duplicate(3, "#2") is None
    assert three.originals(3) == [2]


def test_a_circle_is_refused_through_decisions_and_claims(site, box):
    chain = site(*issues(9), *(comment(n, 20 + n, f"Duplicate of #{n - 1}") for n in (3, 5, 7)), box=box)
    for number in (2, 4, 6, 8):
        assert chain.duplicate(number, f"#{number - 1}") is None
    assert chain.duplicate(1, "#2") == "that would make a circle: #2 is a duplicate of #1"
    assert chain.duplicate(1, "#4").endswith("#4 is a duplicate of #1, through #3, #2")
    assert chain.duplicate(1, "#8").endswith("through #7, #6, #5, 3 more")
    assert chain.duplicate(5, "#4", "no") is None
    assert chain.duplicate(1, "#8") is None
    assert "circle" in chain.duplicate(5, "#4", "undo")
    assert chain.words(1, "Duplicates").count("through") == 2


@pytest.mark.parametrize("overruling", [("#1", "no"), ("#3", "yes")])
def test_an_undo_may_not_bring_a_circle_back(site, overruling):
    three = site(*issues(3), comment(2, 9, "Duplicate of #1"))
    assert three.duplicate(2, *overruling) is None
    assert three.duplicate(1, "#2") is None
    assert "#2 would again be a duplicate of #1" in three.duplicate(2, overruling[0], "undo")
    assert overruling[1] == "no" or "circle" in three.duplicate(2, "#3", "no")
    assert "It cannot be undone yet" in three.words(2, "Decisions")
    assert not [
        f for f in three.page(2).css(f"form[action$='/2/decide'] [value='{overruling[0]}']") if is_undo(f)
    ]
    three.press(three.section(2, "Duplicates"), "Undo")
    assert three.duplicate(2, overruling[0], "undo") is None
    assert three.originals(2) == [1]


def is_undo(field):
    return buttons(field.parent) == ["Undo"]


def test_a_circle_is_seen_before_the_threads_are_refreshed(site, monkeypatch):
    three = site(*issues(3), comment(2, 9, "Duplicate of #1"))
    three.duplicate(2, "#3")
    monkeypatch.setattr("app.bot.corrections.show_effect", lambda *_: None)
    three.duplicate(2, "#3", "undo")
    assert "circle" in three.duplicate(1, "#2")
    assert three.duplicate(3, "#2") is None


def test_tickets_have_originals_too(site):
    tickets = site(*issues(3, tracker="KAFKA"))
    assert tickets.duplicate("KAFKA-2", "kafka-1") is None
    assert tickets.originals("KAFKA-2") == ["KAFKA-1"]
    assert "KAFKA-2" in tickets.words("KAFKA-1", "Duplicates")
    assert "of itself" in tickets.duplicate("KAFKA-1", "KAFKA-1")
    assert "circle" in tickets.duplicate("KAFKA-1", "KAFKA-2")
    assert "already a duplicate of KAFKA-1" in tickets.duplicate("KAFKA-2", "KAFKA-3")
    assert tickets.duplicate("KAFKA-3", "#3") is None
    assert tickets.originals("KAFKA-3") == [3]
    tickets.press(tickets.section("KAFKA-2", "Related"), "Undo")
    assert tickets.originals("KAFKA-2") == []


def test_a_private_repository_shows_in_no_answer_and_on_no_page(site):
    elsewhere = [
        event
        for repo in (PUBLIC, SECRET)
        for event in (opened(5, 5, "Plans", repo=repo), comment(5, 9, f"Duplicate of {NAME}#1", repo=repo))
    ]
    member, operator = site(*issues(2), *elsewhere), site(operator=True)
    assert "circle" in member.duplicate(1, "example-org/gadgets#5")
    assert "circle" in operator.duplicate(1, "example-org/secret#5")
    assert "example-org/secret#5" in operator.words(1, "Duplicates")
    assert "example-org/gadgets#5" in member.words(1, "Duplicates")
    assert "secret" not in member.page(1).html
    assert member.duplicate(1, "example-org/secret#5") is None

    member.keep_unchecked(2, "duplicate", "example-org/secret#5", True)
    assert "secret" not in member.page(2).html + member.duplicate(2, "#1")
    member.press(member.section(2, "Decisions"), "Undo")
    assert member.rows()[-1] == ("example-org/secret#5", None)


def test_an_original_lists_its_duplicates(site):
    four = site(*issues(4), comment(2, 9, "Duplicate of #1"), comment(4, 9, "Unrelated to #1"))
    four.duplicate(3, "#2")
    assert four.words(1, "Duplicates") == (
        "#2 open Typo example-maintainer wrote: Duplicate of #1 "
        "#3 open Docs through #2, set by example-maintainer Undo"
    )
    assert buttons(site(role=Role.READ).page(1).css_first("main")) == []
    four.press(four.section(1, "Duplicates"), "Undo")
    four.press(four.section(2, "Related"), "Not a duplicate")
    assert (four.originals(2), four.originals(3), four.section(1, "Duplicates")) == ([], [], None)


def test_a_possible_duplicate_is_answered_on_its_page(site):
    alike = site(*(opened(n, n, "The export crashes on an empty album") for n in (1, 2, 3)))
    assert buttons(alike.section(3, "Related")) == ["Duplicate", "Different"] * 2
    alike.press(alike.section(3, "Related"), "Duplicate")
    assert buttons(alike.section(3, "Related")) == ["Undo", "Different"]
    alike.press(alike.section(3, "Related"), "Different")
    alike.press(alike.section(3, "Related"), "Undo")
    assert buttons(alike.section(3, "Related")) == ["Duplicate", "Different"]
    alike.duplicate(1, "#2")
    assert alike.section(2, "Related") is None


@pytest.mark.parametrize("tracker", ["", "KAFKA"])
def test_the_queue_offers_no_pair_that_would_be_refused(site, box, tracker):
    title, prefix = "The export crashes on an empty album", f"{tracker}-" if tracker else ""
    alike = site(*(opened(n, n, title, tracker=tracker) for n in (1, 2, 3)), box=box)

    def waiting():
        backlog.catch_up(box.context)
        return len(LexborHTMLParser(alike.client.get("/queues/duplicates").text).css("article"))

    assert waiting() == 3
    assert alike.duplicate(f"{prefix}2", f"{prefix}3") is None
    assert waiting() == 1
    assert alike.duplicate(f"{prefix}1", f"{prefix}{3 if tracker else 2}") is None
    assert waiting() == 0


def test_each_decision_is_undone_where_it_shows(ended):
    before = ended.show(1)
    ended.decide(1, "label", subject="performance")
    ended.decide(1, "closed-via", value="#7")
    ended.decide(1, "outcome", value="stale")
    ended.press(ended.section(1, "Labels"), "Undo")
    ended.press(ended.section(1, "Outcome"), "Undo")
    ended.press(ended.page(1).css_first(".heading"), "Undo")
    assert ended.show(1) == before

    ended.box.take(comment(2, 70, "This can be closed"))
    ended.press(ended.page(2), "Not yet")
    assert not ended.show(2)["ready_to_close"]
    ended.press(ended.section(2, "Decisions"), "Undo")
    assert ended.show(2)["ready_to_close"]


def test_impossible_decisions_of_the_release_are_shown_sanely_and_undone(ended):
    before = ended.box.everything()
    ended.keep_unchecked(1, "closed-via", "", {"repo": None, "number": 1})
    ended.keep_unchecked(3, "closed-via", "", {"repo": None, "number": 5})
    ended.keep_unchecked(2, "outcome", "", "fixed")
    for number, original in ((2, "#3"), (2, "#1"), (1, "#2"), (3, "#2"), (3, f"{NAME}#3")):
        ended.keep_unchecked(number, "duplicate", original, True)
    assert (ended.show(1)["closed_via"]["number"], ended.show(3)["closed_via"]) == (4, None)
    assert [ended.originals(number) for number in (1, 2, 3)] == [[], [1], [1]]
    assert "cannot be closed via itself" in ended.words(1, "Decisions")
    assert "#2 is open" in ended.words(2, "Decisions")

    for number in (2, 1, 3):
        while decisions := ended.section(number, "Decisions"):
            ended.press(decisions, "Undo")
    backlog.catch_up(ended.box.context)
    assert ended.box.everything() == before


def test_commands_get_the_same_rules(live):
    first, second, third = (live.open(title, "See below.") for title in TITLES[:3])
    change = live.open_pull()
    address = f"https://{live.repository.host}/{live.repo.name}/issues/1"
    for issue, rest, note in (
        (second, address, None),
        (second, "#3", "#2 is already a duplicate of #1: take that back first"),
        (first, "#2", "that would make a circle: #2 is a duplicate of #1"),
        (third, f"#{change.number}", "#4 is a pull request, and #3 is an issue"),
        (
            third,
            f"https://gitlab.example/{NAME}/issues/1",
            "the commands are label X, unlabel X, duplicate #N",
        ),
    ):
        live.say(issue, f"/triage duplicate {rest}")
        found = live.view(bot.commands)[0]["note"]
        assert found == note or found.startswith(note)

    def originals(issue):
        return [link["number"] for link in live.show(issue)["links"] if link["type"] == "duplicate"]

    assert [originals(issue) for issue in (first, second, third)] == [[], [1], []]
    live.decide(second, "duplicate", "#1", None)
    assert originals(second) == []
