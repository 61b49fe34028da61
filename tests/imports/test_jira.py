"""One ticket has one history, through whichever of Jira's formats it comes, and in any order."""

import csv
import gzip
import json
import mailbox
import re
from collections import defaultdict
from email.utils import parsedate_to_datetime
from itertools import permutations

import pytest
from sqlalchemy import select

from app.events import Trust
from app.operations import forgetting
from app.pipeline import backlog
from app.store.tables.core import events
from tests import example_jira as jira
from tests.example_jira import REPO, comment, edit, take, ticket, told
from tests.harness import Box, json_lines, run
from tests.shared_data import DATA, needs_data
from tests.sources.example_mail import URL, mbox

STORY = ticket(
    "SHOP-4",
    comment(11, "ben", "03-02 08:00:10", "+1"),
    comment(12, "ada", "03-02 08:00:40", "+1"),
    comment(13, "ben", "03-05 12:00:20", "It was a race."),
    resolution="Fixed",
    updated="04-01 09:00:00",
    status="Closed",
    assignee=jira.person("ben"),
    labels=["tests"],
    fixVersions=[{"name": "2.0"}],
    issuelinks=[jira.link("Problem/Incident", "SHOP-1", outward=False)],
    edits=[
        edit("ben", "03-05 12:00:20", status=("Open", "Resolved"), resolution=(None, "Fixed")),
        edit("ada", "04-01 09:00:00", status=("Resolved", "Closed")),
    ],
)
_LATER = {"Assignee": "Example Ben", "Labels": "tests", "Fix_For": "2.0"}
MAIL = mbox(
    jira.created(),
    told("[Commented]", "commented on", "\n+1", "03-02 08:01:00", comment_id=11),
    told("[Commented]", "commented on", "\n+1", "03-02 08:01:00".replace(":00", ":01"), "ada", comment_id=12),
    told(
        "[Resolved]",
        "resolved",
        "    Fix Version/s: 2.0\n       Resolution: Fixed\n\nIt was a race.",
        "03-05 12:01:00",
        **_LATER,
    ),
    told("[Closed]", "closed", "", "04-01 09:01:00", "ada", **_LATER),
)
FORMATS = {
    "rest": jira.as_json(STORY),
    "csv": jira.as_csv(STORY),
    "csv in another zone": jira.as_csv(STORY, hours_ahead=-7),
    "xml": jira.as_xml(STORY),
    "mail": MAIL,
}


def steps(found):
    return [entry["kind"] for entry in found["timeline"]]


def bodies(found):
    return [each["body"] for each in found["comments"]]


def check_story(found):
    assert (found["title"], found["body"], found["state"], found["outcome"]) == (
        jira.TITLE,
        jira.BODY,
        "closed",
        "fixed",
    )
    assert bodies(found) == ["+1", "+1", "It was a race."]
    assert steps(found) == ["opened", "commented", "commented", "commented", "closed"]
    assert (found["tracker_labels"], len(found["assignees"])) == (["tests"], 1)
    own = found["ticket"]
    assert (own["status"], own["resolution"], own["components"], own["fix_versions"]) == (
        "Closed",
        "Fixed",
        ["cart"],
        ["2.0"],
    )
    assert [label["name"] for label in found["labels"]] == ["flaky-test"]


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_tells_the_story(quick_box, tmp_path, name):
    take(quick_box, tmp_path, FORMATS[name])
    check_story(quick_box.show("SHOP-4"))
    assert take(quick_box, tmp_path, FORMATS[name]).new == 0


@pytest.mark.parametrize(
    "pair", [p for p in permutations(FORMATS, 2) if not all("csv" in n for n in p)], ids=str
)
def test_any_two_formats_tell_it_once(quick_box, tmp_path, pair):
    take(quick_box, tmp_path, *(FORMATS[name] for name in pair))
    found = quick_box.show("SHOP-4")
    check_story(found)
    assert (found["closed_at"][:15], found["url"]) == ("2024-03-05T12:0", f"{jira.SITE}/browse/SHOP-4")


def test_all_formats_give_one_history_in_either_order(new_database, tmp_path):
    texts, results = [text for name, text in FORMATS.items() if name != "csv"], []
    for order in (texts, texts[::-1]):
        with Box(new_database()) as box:
            take(box, tmp_path, *order)
            results.append(box.everything())
            backlog.rebuild(box.context)
            assert box.everything() == results[-1]
    assert results[0] == results[1]
    [found] = results[0]
    check_story(found)
    assert found["timeline"][1]["sources"] == ["export", "jira-csv", "jira-xml", "mail"]
    assert [(link["type"], link["key"]) for link in found["links"]] == [("suspected-cause", "SHOP-1")]


def test_a_csv_that_is_imported_again_with_its_zone_is_corrected(tmp_path):
    (path := tmp_path / "export.csv").write_text(
        FORMATS["csv in another zone"].replace("/Mar/", "/Aug/").replace("/Apr/", "/Sep/")
    )
    for options in ((), ("--timezone", "America/Los_Angeles")):
        assert run("import", path, "--repo", REPO, *options).exit_code == 0
    [found] = json_lines(run("show", "SHOP-4", "--json"))
    check_story(found)
    assert (found["opened_at"], found["closed_at"]) == ("2024-08-01T10:00:00Z", "2024-08-05T12:00:00Z")
    assert "Did you mean Europe/Berlin?" in run("import", path, "--timezone", "Berlin").stderr


def test_the_same_words_twice_in_a_minute_are_two_comments_and_an_edit_is_none(quick_box, tmp_path):
    twice = [comment(number, "ben", "03-02 08:00:10", "Again") for number in (1, 2)]
    edited = ticket("SHOP-4", twice[0], twice[1] | {"body": "And again"}, updated="03-03 08:00:00")
    take(quick_box, tmp_path, jira.as_csv(edited), jira.as_csv(ticket("SHOP-4", *twice)))
    assert bodies(quick_box.show("SHOP-4")) == ["Again", "And again"]


def test_a_ticket_that_mail_only_quotes_has_no_known_state(quick_box, tmp_path):
    take(
        quick_box,
        tmp_path,
        mbox(told("[Commented]", "commented on", "\n> Key: x\nMe too", "03-02 08:00:00", comment_id=1)),
    )
    found = quick_box.show("SHOP-4")
    assert (found["state"], found["author"], found["opened_at"]) == ("unknown", "Example Ada", None)
    assert bodies(found) == ["> Key: x\nMe too"]


def test_mail_reopens_retitles_relabels_and_unassigns(quick_box, tmp_path):
    changes = "    Summary: Cart is empty  (was: Old)\n     Labels: a  (was: tests)\n"
    changes += "   Assignee:     (was: Example Ben)"
    later = (
        told("[Reopened]", "reopened", "\nIt is back.", "04-02 09:00:00", **_LATER),
        told(
            "[Updated]",
            "updated",
            changes.replace("   Assignee", "    Assignee"),
            "04-03 09:00:00",
            title="Cart is empty",
            Labels="a",
        ),
    )
    take(quick_box, tmp_path, FORMATS["rest"], mbox(*later))
    found = quick_box.show("SHOP-4")
    assert (found["state"], found["outcome"], found["ticket"]["resolution"]) == ("open", None, None)
    assert (found["title"], found["tracker_labels"], found["assignees"]) == ("Cart is empty", ["a"], [])
    assert bodies(found)[-1] == "It is back."


def test_a_resolution_can_arrive_as_an_update(quick_box, tmp_path):
    fields = "    Resolution: Won't Fix\n        Status: Resolved  (was: Patch Available)"
    take(quick_box, tmp_path, mbox(told("[Updated]", "updated", fields, "03-05 12:00:00")))
    found = quick_box.show("SHOP-4")
    assert (found["state"], found["closed_at"], found["outcome"]) == (
        "closed",
        "2024-03-05T12:00:00Z",
        "not-planned",
    )


def test_mail_edits_and_deletes_comments_and_tickets(box, tmp_path):
    edited = "\nIt was a lock.\n\n\nwas (Author: ben):\nIt was a race."
    take(
        box,
        tmp_path,
        FORMATS["rest"],
        mbox(told("[Comment Edited]", "edited comment on", edited, "04-02 09:00:00", comment_id=13)),
    )
    assert bodies(box.show("SHOP-4"))[-1] == "It was a lock."
    deleted = "    Comment: was deleted\n\n(was: It was a lock.)"
    take(box, tmp_path, mbox(told("[Issue Comment Deleted]", "updated", deleted, "04-03 09:00:00")))
    assert (bodies(box.show("SHOP-4")), box.tables_that_hold("It was a")) == (["+1", "+1"], set())
    take(box, tmp_path, mbox(told("[Deleted]", "deleted", "", "04-04 09:00:00")))
    assert (box.list(), box.tables_that_hold("cart is empty")) == ([], set())


@pytest.mark.parametrize("export", [jira.as_json, jira.as_csv, jira.as_xml])
def test_a_restricted_ticket_is_not_stored_and_hides_its_earlier_copy(box, tmp_path, export):
    secret = ticket(
        description="The hidden flaw", updated="03-09 10:00:00", security={"name": "Security team"}
    )
    public = ticket("SHOP-5", security={"name": "Public"})
    assert take(box, tmp_path, jira.as_json(ticket()), export(secret, public)).skipped == 1
    assert ([each["key"] for each in box.list()], box.show("SHOP-4")) == (["SHOP-5"], None)
    assert box.tables_that_hold("hidden flaw") == set()
    silent = mbox(told("[Commented]", "commented on", "\nAny news?", "03-09 11:00:00", comment_id=1))
    take(box, tmp_path, silent, jira.as_json(ticket(updated="03-09 12:00:00")))
    assert box.show("SHOP-4") is None
    take(box, tmp_path, export(ticket(updated="03-10 10:00:00", security={"name": "Public(For all)"})))
    assert box.show("SHOP-4")["body"] == jira.BODY


@pytest.mark.parametrize("export", [jira.as_json, jira.as_xml])
def test_a_restricted_comment_leaves_no_trace_and_takes_its_copies_along(quick_box, tmp_path, export):
    secret = ticket(
        "SHOP-4", comment(1, "ben", "03-02 08:00:00", "The hidden flaw", visibility={"type": "role"})
    )
    take(quick_box, tmp_path, jira.as_csv(secret), export(secret))
    assert steps(quick_box.show("SHOP-4")) == ["opened"]
    assert quick_box.tables_that_hold("hidden flaw") == set()


@pytest.mark.parametrize(
    "shown_by", [{"id": 1004}, {"edits": [edit("ben", "03-04 10:00:00", Key=("SHOP-4", "SEC-9"))]}]
)
def test_a_ticket_that_is_moved_out_of_sight_goes_under_its_old_key_too(quick_box, tmp_path, shown_by):
    moved = ticket("SEC-9", updated="03-04 10:00:00", security={"name": "Security team"}, **shown_by)
    take(quick_box, tmp_path, jira.as_json(ticket()), jira.as_json(moved))
    assert (quick_box.list(), quick_box.show("SHOP-4")) == ([], None)


@pytest.mark.parametrize(
    ("more", "expected"), [({}, ["Rotated. It was zebra."]), ({"visibility": {"type": "role"}}, [])]
)
def test_a_mailed_comment_without_an_id_is_known_again_after_an_edit(quick_box, tmp_path, more, expected):
    mail = told("[Resolved]", "resolved", "    Resolution: Fixed\n\nThe password is zebra.", "03-05 12:01:00")
    edited = comment(1, "ben", "03-05 12:00:20", "Rotated. It was zebra.", **more)
    edited["updated"] = jira.stamp("03-06 09:00:00")
    take(quick_box, tmp_path, mbox(mail), jira.as_json(ticket("SHOP-4", edited, resolution="Fixed")))
    assert bodies(quick_box.show("SHOP-4")) == expected


def test_spaces_at_the_ends_of_a_mails_lines_change_nothing(quick_box, tmp_path):
    mail = told("[Resolved]", "resolved", "    Resolution: Fixed\n\nIt was a race.", "03-05 12:01:00")
    head, _, body = mail.partition("\n\n")
    take(quick_box, tmp_path, mbox(head + "\n\n" + body.replace("\n", "  \n")))
    found = quick_box.show("SHOP-4")
    assert (found["outcome"], bodies(found)) == ("fixed", ["It was a race."])


def test_words_in_a_mailed_description_or_title_are_no_fields(quick_box, tmp_path):
    title = "New title (was: thing)"
    changes = "    Description: \nIt says:\n    Status: Done\n    Labels: app=cart\n\n  was:\nNothing\n\n"
    changes += f"        Summary: {title}  (was: Old)"
    take(
        quick_box,
        tmp_path,
        mbox(jira.created(), told("[Updated]", "updated", changes, "03-04 10:00:00", title=title)),
    )
    found = quick_box.show("SHOP-4")
    assert (found["state"], found["tracker_labels"], found["title"]) == ("open", [], title)


def test_githubbots_name_without_its_login_cannot_overrule_a_better_source(quick_box, tmp_path):
    said = comment(1, "ben", "03-03 08:00:00", f"example-ben merged PR #12:\nURL: {URL}/pull/12\n")
    said["author"] = {"accountId": "abc", "displayName": "ASF GitHub Bot"}
    take(quick_box, tmp_path, jira.as_json(ticket("SHOP-4", said)))
    with quick_box.store.read() as connection:
        assert connection.scalars(select(events.c.trust).where(events.c.type == "Merged")).all() == [
            Trust.POLLED
        ]


def test_a_name_with_any_letters_can_be_forgotten(box, tmp_path):
    said = comment(1, "ben", "03-02 08:00:00", "My words") | {"author": {"displayName": "Öz, Ümit"}}
    take(box, tmp_path, jira.as_json(ticket("SHOP-4", said, assignee={"displayName": "Öz, Ümit"})))
    assert forgetting.forget_person(box.context, "öz, ümit") == 2
    assert (box.show("SHOP-4")["assignees"], box.tables_that_hold("My words")) == (["ghost"], set())


def test_restricted_mail_is_not_stored(quick_box, tmp_path):
    assert take(quick_box, tmp_path, mbox(jira.created(Security_Level="Private"))).skipped == 1
    assert (quick_box.list(), quick_box.tables_that_hold("cart is empty")) == ([], set())


def test_what_githubbot_copied_counts_once_and_on_the_pull_request(quick_box, tmp_path):
    said = f"example-ben commented on PR #4:\nURL: {URL}/pull/4#issuecomment-77\n\n   Looks good.\n"
    opened = f"example-fixer opened a new pull request, #4:\nURL: {URL}/pull/4\n\n   A fix.\n"
    copies = (
        comment(1, "githubbot", "03-02 09:00:20", opened),
        comment(2, "githubbot", "03-03 08:00:00", said),
    )
    logged = {"worklogs": [comment(3, "githubbot", "03-03 08:00:00", "") | {"comment": said}]}
    del logged["worklogs"][0]["body"]
    value = ticket("SHOP-4", *copies, worklog=logged)
    mail = told("[Commented]", "commented on", f"\n{said}", "03-03 08:01:00", "githubbot", comment_id=2)
    take(
        quick_box,
        tmp_path,
        jira.as_json(value),
        jira.as_csv(value, hours_ahead=9),
        mbox(mail),
        jira.pull(4, "A fix", how=None),
    )
    own, pull = quick_box.show("SHOP-4"), quick_box.show(f"{REPO}#4")
    assert (bodies(own), bodies(pull), steps(pull)) == ([], ["Looks good."], ["opened", "commented"])
    assert [(link["type"], link["number"], link["key"]) for link in own["links"]] == [
        ("proposed-fix", 4, None)
    ]


MOVES = {
    "changelog": jira.as_json(
        ticket(
            "CART-9",
            id=77,
            updated="03-04 10:00:00",
            edits=[edit("ben", "03-04 10:00:00", Key=("SHOP-4", "CART-9"))],
        )
    ),
    "mail": mbox(
        told("[Moved]", "moved SHOP-4 to", "    Key: CART-9  (was: SHOP-4)", "03-04 10:00:00", key="CART-9")
    ),
    "id alone": jira.as_csv(ticket("CART-9", id=1004, updated="03-04 10:00:00")),
}


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("shown_by", MOVES)
def test_a_moved_ticket_is_one_thread_under_either_key(box, tmp_path, shown_by, backwards):
    before = jira.as_json(ticket("SHOP-4", comment(1, "ben", "03-02 08:00:00", "Before the move")))
    texts = [before, jira.pull(12, "SHOP-4: Lock the cart", how=None), MOVES[shown_by]]
    take(box, tmp_path, *(texts[::-1] if backwards else texts))
    found = box.show("SHOP-4")
    assert [each["key"] for each in box.list()] == [None, "CART-9"]
    assert (found["key"], found["ticket"]["former_keys"], bodies(found)) == (
        "CART-9",
        ["SHOP-4"],
        ["Before the move"],
    )
    assert [link["number"] for link in found["links"] if link["type"] == "proposed-fix"] == [12]
    assert [link["title"] for link in box.show(f"{REPO}#12")["links"]] == [jira.TITLE]

    take(box, tmp_path, mbox(jira.pull_mail(12, "SHOP-4: Lock the cart", "merged", "03-05 11:00:00")))
    assert box.show("CART-9")["ready_because"]["number"] == 12
    everything = box.everything()
    backlog.rebuild(box.context)
    assert box.everything() == everything


def test_the_same_id_in_another_jira_is_another_ticket(quick_box, tmp_path):
    take(
        quick_box,
        tmp_path,
        jira.as_json(ticket(), ticket("CART-9", id=1004, created=jira.stamp("01-01 10:00:00"))),
    )
    assert len(quick_box.list()) == 2


def test_a_csv_links_to_the_operators_jira(tmp_path):
    with Box(f"sqlite:///{tmp_path}/own.db", jira_url="https://own.example.org/") as box:
        take(box, tmp_path, FORMATS["csv"])
        assert box.show("SHOP-4")["url"] == "https://own.example.org/browse/SHOP-4"


def test_the_command_says_what_it_skipped_and_why(tmp_path):
    (path := tmp_path / "jira.mbox").write_text(MAIL)
    result = run("import", path, "--json")
    assert (result.exit_code, json_lines(result)[0]["skipped"]) == (0, 5)
    assert "Skipped Jira's mail, for lack of --repo OWNER/NAME: 5." in result.stderr


def _in_rest(path):
    tickets = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return {
        t["key"]: sum(c["author"]["name"] != "githubbot" for c in t["fields"]["comment"]["comments"])
        for t in tickets
    }


def _in_csv(path):
    with gzip.open(path, "rt", newline="") as file:
        headings, *rows = csv.reader(file)
    return {
        row[1]: sum(bool(cell) for h, cell in zip(headings, row, strict=True) if h == "Comment")
        for row in rows
    }


def _in_mail(path, folder):
    """A comment is a mail of its own, or what another has besides its heading, fields and quotation.

    The same words below two changes of one minute count once.
    """
    (plain := folder / "plain.mbox").write_bytes(gzip.decompress(path.read_bytes()))
    said, deleted = defaultdict(set), set()
    for mail in (mails := mailbox.mbox(plain)):
        if subject := re.match(r"\[jira\] ([\w ]+): \((\S+)\)", " ".join(mail["subject"].split())):
            own = re.split(r"\n> .*\n> -+\n", mail.get_payload(decode=True).decode(errors="replace"))[0]
            rest = re.sub(r"(?m)\A(?:\n|    .*\n)*", "", re.split(r"\n-{5,}\n", own + "\n", maxsplit=1)[-1])
            has_words = (
                subject[1] not in ("Created", "Work started")
                and "    Description: " not in own
                and rest.strip()
            )
            minute = parsedate_to_datetime(mail["date"]).replace(second=0)
            comments = said[subject[2]]
            if subject[1] == "Commented":
                comments.add(mail["message-id"])
            elif has_words:
                comments.add((minute, has_words))
            deleted |= {subject[2]} if subject[1] == "Deleted" else set()
    mails.close()
    return {key: len(comments) for key, comments in said.items() if key not in deleted}


@needs_data
@pytest.mark.slow
def test_the_real_files_import_whole_and_alike_in_any_order(tmp_path):
    rest, export, mail = paths = [
        DATA / "jira" / name for name in ("rest.jsonl.gz", "export-flink.csv.gz", "hadoop-2006.mbox.gz")
    ]
    counts = _in_rest(rest), _in_csv(export), _in_mail(mail, tmp_path)
    assert [(len(each), sum(each.values())) for each in counts[:2]] == [(130, 382), (358, 1403)]
    results = []
    for name, order in (("forwards", paths), ("backwards", paths[::-1])):
        with Box(f"sqlite:///{tmp_path}/{name}.db") as box:
            assert [box.import_(path, repo=REPO).failed for path in order] == [0, 0, 0]
            results.append(box.everything())
            assert (box.import_(*order, repo=REPO).new, box.everything()) == (0, results[-1])
    assert results[0] == results[1]
    assert {t["key"]: t["comment_count"] for t in results[0] if t["key"]} == counts[0] | counts[1] | counts[2]
