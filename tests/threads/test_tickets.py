"""What Jira's resolutions and links, and pull requests with a key, say of a ticket."""

import pytest

from app.bot import corrections
from app.events import Committed, Repo
from app.flakes import queries as flakes
from app.lifecycle import ticket_keys
from app.views import search
from tests import example_jira as jira
from tests.example_jira import REPO, comment, link, pull, take, ticket
from tests.examples import ADMIN
from tests.sources.example_mail import URL

SHA, BACKPORT = "a1b2c3d" * 5 + "e4f5a", "9f8e7d6" * 5 + "c5b4a"


def fixed(*said, **fields):
    comments = (comment(n, "ben", "03-05 12:00:10", words) for n, words in enumerate(said, 1))
    return jira.as_json(ticket("SHOP-4", *comments, **{"resolution": "Fixed"} | fields))


def closer(box):
    via = box.show("SHOP-4")["closed_via"]
    return via and (via["number"] or via["commit"], via["certainty"])


def links(box, name):
    return [
        (each["type"], each["key"] or each["number"], each["inverse"]) for each in box.show(name)["links"]
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("SHOP-4: Lock the cart", {"SHOP-4": "keyed"}),
        ("[SHOP-4][SQL][SHOP-5] Lock the cart", {"SHOP-4": "keyed", "SHOP-5": "keyed"}),
        ("SHOP-4. Undo the harm of SHOP-2", {"SHOP-4": "keyed", "SHOP-2": "mentions"}),
        ("Shop-4: Lock the cart", {"SHOP-4": "keyed"}),
        ("Lock the cart (SHOP-4)", {"SHOP-4": "keyed"}),
        ("Fix the regression from SHOP-4", {"SHOP-4": "mentions"}),
        ("MINOR: Tidy up SHOP-4", {"SHOP-4": "mentions"}),
        ("SHOP-4: Lock the cart [2/N]", {"SHOP-4": "tries"}),
        ("SHOP-4: Add logging to the test", {"SHOP-4": "mentions"}),
        ("[SHOP-4][FOLLOWUP] Fix a typo", {"SHOP-4": "tries"}),
        ("Add a workaround for SHOP-4", {"SHOP-4": "mentions"}),
        ('Revert "SHOP-4: Lock the cart"', {"SHOP-4": "mentions"}),
        ("[BP-1.17][SHOP-4] Lock the cart", {"SHOP-4": "mentions"}),
        ("Bump spark-3 and log4j-2.17", {}),
    ],
)
def test_a_title_gives_its_own_tickets(title, expected):
    assert {ref.key: role for ref, role in ticket_keys.roles(title).items()} == expected


@pytest.mark.parametrize("ticket_first", [True, False])
def test_a_ticket_is_followed_to_the_pull_request_with_its_key(box, tmp_path, ticket_first):
    texts = [jira.as_json(ticket()), pull(4, "SHOP-4: Read UTF-8 in the cart")]
    take(box, tmp_path, *(texts if ticket_first else texts[::-1]))
    assert box.show("SHOP-4")["ready_because"]["certainty"] == "inferred"
    assert links(box, f"{REPO}#4") == [("proposed-fix", "SHOP-4", True)]

    take(box, tmp_path, fixed())
    found = box.show("SHOP-4")
    assert found["closed_via"]["reason"] == "#4 has its key in the title, and is merged"
    assert (closer(box), found["outcome"]) == ((4, "inferred"), "fixed")
    assert [entry["kind"] for entry in found["timeline"]] == ["opened", "fix-proposed", "closed"]
    with box.store.read() as connection:
        [test] = flakes.every(connection, box.context.repositories()[0], box.context.now())
    assert (test["status"], test["fixed_by"]["number"], test["issue_details"][0]["url"]) == (
        "fixed",
        4,
        found["url"],
    )


REMOTE = {
    "remoteLinks": [{"object": {"url": f"{URL}/pull/12"}}, {"object": {"url": "https://a.example/pull/3"}}]
}
LINKED = jira.as_json(ticket(resolution="Fixed") | REMOTE)
SCRIPT = f"Issue resolved by pull request 12\n[{URL}/pull/12]"
AGAIN = SCRIPT.replace("12", "13")
FOREIGN = {"remoteLinks": [{"object": {"url": "https://github.com/other/library/pull/12"}}]}
COPIED = f"example-ben commented on PR #12:\nURL: {URL}/pull/12#issuecomment-77\n\n   Is this needed?\n"


def fixed_after(*said):
    """Each comment is a time, its author and its words."""
    comments = (comment(n, author, at, words) for n, (at, author, words) in enumerate(said, 1))
    return jira.as_json(ticket("SHOP-4", *comments, resolution="Fixed", resolved="05-05 12:00:00"))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([fixed(SCRIPT)], (12, "stated")),
        (
            [fixed(SCRIPT), pull(12, "[SHOP-4] Lock it", how="closed"), pull(13, "SHOP-4: More")],
            (12, "stated"),
        ),
        ([fixed(f"{{quote}}{SCRIPT}{{quote}}\nReally?")], None),
        ([LINKED], (12, "inferred")),
        ([LINKED, pull(12, "Lock the cart")], (12, "inferred")),
        ([LINKED, pull(12, "Lock the cart", how="closed")], None),
        ([LINKED, pull(12, "Lock the cart", how=None)], None),
        ([LINKED, pull(12, "Work around the harm of SHOP-4")], None),
        (
            [fixed(), pull(12, "SHOP-4: Lock it", "03-03 10:00:00"), pull(13, "SHOP-4: Lock more")],
            (13, "inferred"),
        ),
        (
            [fixed(), pull(12, "SHOP-4: Lock it"), pull(13, "[1.2.x] SHOP-4: Lock it", "03-05 11:30:00")],
            (12, "inferred"),
        ),
        ([fixed(), pull(12, "SHOP-4: Lock it", "03-20 10:00:00")], None),
        ([fixed(), pull(12, "SHOP-40: Lock it"), pull(4, "Lock it")], None),
        ([fixed(resolution="Won't Fix"), pull(12, "SHOP-4: Lock it")], None),
        ([fixed(resolution="Incomplete"), pull(12, "SHOP-4: Lock it")], None),
        ([fixed(f"1.17: {BACKPORT}\nmaster (1.18) via {SHA}")], (SHA, "stated")),
        ([fixed(f"Merged to master: {SHA}", f"Fixed in 1.17: {BACKPORT}")], (SHA, "stated")),
        ([fixed(f"master: {SHA}"), pull(12, "SHOP-4: Lock it")], (12, "inferred")),
        ([fixed(f"Fixed in shop-connectors (main): {SHA}")], None),
        ([fixed(f"It fails on master at {SHA}")], None),
        ([fixed(f"Reverted in master via {SHA}")], None),
        ([fixed_after(("03-03 10:00:00", "ben", SCRIPT))], (12, "stated")),
        ([fixed_after(("03-03 10:00:00", "ben", SCRIPT), ("05-05 12:00:00", "ben", AGAIN))], (13, "stated")),
        ([fixed_after(("05-05 12:00:00", "ben", SCRIPT), ("05-05 12:30:00", "ben", AGAIN))], (12, "stated")),
        ([fixed_after(("03-03 10:00:00", "ben", SCRIPT), ("03-04 10:00:00", "ada", "I reverted it."))], None),
        ([fixed_after(("03-03 10:00:00", "ben", f"master: {SHA}"))], (SHA, "stated")),
        (
            [
                fixed_after(
                    ("03-03 10:00:00", "ben", f"master: {SHA}"),
                    ("04-20 10:00:00", "ada", "The lock has a hole."),
                )
            ],
            None,
        ),
        (
            [
                fixed_after(
                    ("05-03 10:00:00", "ben", f"master: {SHA}"),
                    ("05-04 10:00:00", "ada", "It is still unstable"),
                )
            ],
            None,
        ),
        ([fixed_after(("05-04 10:00:00", "githubbot", COPIED))], (12, "inferred")),
        ([fixed_after(("09-02 10:00:00", "githubbot", COPIED))], None),
        ([jira.as_json(ticket(resolution="Fixed") | FOREIGN)], None),
        (
            [
                fixed(),
                pull(12, "SHOP-4: Lock it", "03-03 10:00:00"),
                pull(13, "[SHOP-4][FOLLOWUP] Fix a typo"),
            ],
            (12, "inferred"),
        ),
        ([fixed(), pull(12, "SHOP-4: Add debug logging")], None),
    ],
    ids=range(32),
)
def test_what_closed_a_ticket(quick_box, tmp_path, texts, expected):
    take(quick_box, tmp_path, *texts)
    assert closer(quick_box) == expected


def test_a_commit_with_its_key_closes_a_ticket(box, tmp_path):
    take(box, tmp_path, fixed())
    where = {"repo": Repo(REPO), "source": "mail", "at": "2024-03-05T11:00:00Z", "branch": "trunk"}
    box.take(Committed(**where, sha=BACKPORT, body="Lock it\n\nFixes #4"))
    assert closer(box) is None
    box.take(Committed(**where, sha=SHA, body="SHOP-4. Lock the cart (#12)"))
    assert closer(box) == (12, "inferred")


def test_a_pull_request_that_disables_the_test_of_a_ticket_fixes_nothing(quick_box, tmp_path):
    take(quick_box, tmp_path, pull(12, "SHOP-4: Disable the flaky test"), jira.as_json(ticket()))
    assert links(quick_box, "SHOP-4") == [("disabled-by", 12, False)]
    assert not quick_box.show("SHOP-4")["ready_to_close"]
    take(quick_box, tmp_path, fixed())
    assert quick_box.show("SHOP-4")["outcome"] == "test-disabled"
    with quick_box.store.read() as connection:
        [test] = flakes.every(connection, quick_box.context.repositories()[0], quick_box.context.now())
    assert test["status"] == "disabled"


@pytest.mark.parametrize(
    ("resolution", "outcome"),
    [
        *(
            ("Fixed", "fixed"),
            ("Done", "fixed"),
            ("Duplicate", "duplicate"),
            ("Cannot Reproduce", "not-reproducible"),
        ),
        *(("Won't Fix", "not-planned"), ("Not A Bug", "not-planned"), ("Information Provided", "answered")),
        *(("Auto Closed", "stale"), ("Incomplete", None), ("Something of our own", None)),
    ],
)
def test_a_resolution_gives_the_outcome(quick_box, tmp_path, resolution, outcome):
    take(quick_box, tmp_path, fixed(resolution=resolution))
    assert quick_box.show("SHOP-4")["outcome"] == outcome


def test_links_give_duplicates_and_causes(box, tmp_path):
    def other(key, *its, **fields):
        return ticket(key, summary=f"Report {key[-1] * 9}", description="", issuelinks=list(its), **fields)

    causes = (
        link("Regression", "SHOP-7", outward=False),
        link("Problem/Incident", "SHOP-8"),
        link("Blocker", "SHOP-9"),
    )
    tickets = (
        other("SHOP-3", link("Duplicate", "SHOP-2"), resolution="Duplicate"),
        other("SHOP-2", link("Duplicate", "SHOP-1", outward=False), resolution="Duplicate"),
        other("SHOP-1", link("Duplicate", "SHOP-2"), *causes, resolution="Fixed"),
    )
    take(box, tmp_path, *map(jira.as_json, tickets))
    assert [box.show(f"SHOP-{number}")["outcome"] for number in (1, 2, 3)] == [
        "fixed",
        "duplicate",
        "duplicate",
    ]
    assert links(box, "SHOP-3")[0] == links(box, "SHOP-2")[0] == ("duplicate", "SHOP-1", False)
    causes = {
        ("suspected-cause", "SHOP-7", False),
        ("suspected-cause", "SHOP-8", True),
        ("mention", "SHOP-9", False),
    }
    assert causes <= set(links(box, "SHOP-1"))


def test_mail_gives_the_original_that_is_named_with_the_resolution(quick_box, tmp_path):
    take(quick_box, tmp_path, fixed("The same as SHOP-2, and SHOP-4 is later.", resolution="Duplicate"))
    assert links(quick_box, "SHOP-4") == [("duplicate", "SHOP-2", False)]


def test_a_decision_overrules_a_link_and_follows_a_move(quick_box, tmp_path):
    take(quick_box, tmp_path, jira.as_json(ticket(issuelinks=[link("Duplicate", "SHOP-2")])))
    [repository] = quick_box.context.repositories()
    corrections.decide(quick_box.context, repository, 1, "duplicate", "SHOP-2", False, ADMIN.login)
    assert links(quick_box, "SHOP-4") == []
    moved = ticket("CART-9", id=1004, updated="03-04 10:00:00", issuelinks=[link("Duplicate", "SHOP-2")])
    take(quick_box, tmp_path, jira.as_json(moved))
    assert links(quick_box, "CART-9") == []


def test_a_key_beside_a_test_tracks_it_only_while_that_ticket_is_open(quick_box, tmp_path):
    def tracked_in():
        with quick_box.store.read() as connection:
            [test] = flakes.every(connection, quick_box.context.repositories()[0], quick_box.context.now())
        return test["tracked_in"], test["status"]

    told = comment(1, "ben", "03-02 08:00:00", "CartTest.testCheckout is flaky, and is tracked in SHOP-4.")
    plain = {"summary": "Tidy up", "description": ""}
    take(quick_box, tmp_path, jira.as_json(ticket("SHOP-9", told, **plain), ticket(**plain)))
    assert tracked_in() == (["SHOP-4"], "active")
    take(quick_box, tmp_path, fixed(**plain))
    assert tracked_in() == ([], "untracked")


def test_a_reopened_ticket_is_not_ready_by_the_fix_that_did_not_hold(quick_box, tmp_path):
    reopened = ticket(status="Reopened", updated="03-09 10:00:00")
    take(quick_box, tmp_path, pull(12, "SHOP-4: Lock it"), jira.as_json(reopened))
    assert not quick_box.show("SHOP-4")["ready_to_close"]


def test_a_link_the_wrong_way_round_leaves_the_resolution(quick_box, tmp_path):
    closed = ticket("SHOP-1", resolution="Duplicate", issuelinks=[link("Duplicate", "SHOP-2", outward=False)])
    take(
        quick_box, tmp_path, jira.as_json(closed, ticket("SHOP-2", issuelinks=[link("Duplicate", "SHOP-1")]))
    )
    assert quick_box.show("SHOP-1")["outcome"] == "duplicate"


def test_a_number_of_github_finds_no_ticket(quick_box, tmp_path):
    take(quick_box, tmp_path, jira.as_json(ticket()))
    assert quick_box.show(f"{REPO}#4") is None
    with quick_box.store.read() as connection:
        assert search.locate(connection, quick_box.context.repositories()[0], "4") is None
