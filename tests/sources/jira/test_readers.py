"""What Jira's formats give, each by itself."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.events import Commented, Snapshot, TicketShown
from app.sources import csv_rows
from app.sources.jira import wiki
from app.sources.jira.dates import Dates
from app.sources.outcomes import Failed, Skipped
from tests import example_jira as jira
from tests.example_jira import REPO, comment, ticket
from tests.sources.example_mail import kinds, mbox, read_saved

TWO = ticket("SHOP-4", comment(1, "ben", "03-22 16:04:10", 'Again; "twice", too')), ticket("SHOP-5")


def said(outcomes):
    assert not [each for each in outcomes if isinstance(each, Failed)]
    texts = (each for each in outcomes if isinstance(each, Snapshot | Commented))
    return [(each.number, each.actor, each.at[:16], each.body) for each in texts]


EXPECTED = [
    (4, "ada", "2024-03-22T16:04", jira.BODY),
    (4, "ben", "2024-03-22T16:04", 'Again; "twice", too'),
    (5, "ada", "2024-03-01T10:00", jira.BODY),
]


@pytest.mark.parametrize(
    "text",
    [
        jira.as_json(*TWO),
        json.dumps(TWO, indent=2),
        json.dumps({"startAt": 0, "total": 2, "issues": TWO}),
        json.dumps([{"issues": TWO[:1], "nextPageToken": "a"}, {"issues": TWO[1:]}], indent=1),
        jira.as_xml(*TWO),
        jira.as_csv(*TWO),
        jira.as_csv(*TWO, delimiter=";"),
        jira.as_csv(*TWO, delimiter="\t").encode("utf-16"),
        "sep=;\r\n" + jira.as_csv(*TWO, delimiter=";"),
        "Our tickets,,\n\n" + jira.as_csv(*TWO) + ",,,\n\n",
        jira.as_csv(TWO[0]) + jira.as_csv(TWO[1]),
        *(
            jira.as_csv(*TWO, spelling=spelling)
            for spelling in (
                "%d/%b/%y %I:%M %p",
                "%Y-%m-%d %H:%M:%S",
                "%d.%m.%Y %H:%M",
                "%m/%d/%Y %H:%M",
                "%d/%m/%y %H:%M",
            )
        ),
    ],
    ids=range(16),
)
def test_every_export_gives_the_same_texts_and_times(tmp_path, text):
    assert said(read_saved(tmp_path, text, REPO)) == EXPECTED


@pytest.mark.parametrize("export", [jira.as_json, jira.as_csv, jira.as_xml])
def test_an_export_asks_for_its_repository(tmp_path, export):
    [failed] = read_saved(tmp_path, export(TWO[0]))
    assert failed.reason.endswith("pass --repo OWNER/NAME")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("29/Jun/23 4:04 PM", "2023-06-29T16:04:00Z"),
        ("29/Jun/23 12:04 AM", "2023-06-29T00:04:00Z"),
        ("3/Okt/23 16:04", "2023-10-03T16:04:00Z"),
        ("3/Mrz/23 16:04", "2023-03-03T16:04:00Z"),
        ("03/févr./23 16:04", "2023-02-03T16:04:00Z"),
        ("03/ago/23 4:04 p. m.", "2023-08-03T16:04:00Z"),
        ("03/июн/23 16:04", "2023-06-03T16:04:00Z"),
        ("03/十二月/23 4:04 下午", "2023-12-03T16:04:00Z"),
        ("2023/06/29 16:04", "2023-06-29T16:04:00Z"),
        ("Jun 29, 2023 4:04 PM", "2023-06-29T16:04:00Z"),
        ("Thu, 29 Jun 2023 16:04:05 +0200", "2023-06-29T14:04:05Z"),
        ("29-Jun-99", "1999-06-29"),
        ("", None),
    ],
)
def test_times_are_read_in_any_spelling(cell, expected):
    assert Dates([]).read(cell) == expected


def test_a_date_that_could_be_two_is_refused_and_not_guessed(tmp_path):
    [failed] = read_saved(tmp_path, jira.as_csv(TWO[1], spelling="%d/%m/%Y %H:%M"), REPO)
    assert failed.origin.endswith("line 2")
    assert "column `Created`: '01/03/2024 10:00' may have its day or its month first" in failed.reason


@pytest.mark.parametrize("export", [jira.as_csv, jira.as_xml, jira.as_json])
def test_an_export_that_is_cut_off_keeps_what_came_before(tmp_path, export):
    text = export(*TWO)
    *read, failed = read_saved(tmp_path, text[: text.rindex("cart is empty")], REPO)
    assert (said(read), type(failed)) == (EXPECTED[:2], Failed)


def test_a_bad_row_loses_only_itself(tmp_path):
    failed, *read = read_saved(tmp_path, jira.as_csv(*TWO).replace("SHOP-4", "four"), REPO)
    assert (said(read), failed.reason) == (EXPECTED[2:], "'four' is not a ticket key such as KAFKA-4")


def test_a_csv_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "MAX_SIZE", 2**20)
    [failed] = read_saved(tmp_path, jira.as_csv(ticket(description="x" * 2**20)), REPO)
    assert failed.reason == "the CSV is larger than the limit of 1 MB"


def test_xml_with_a_document_type_is_not_parsed(tmp_path):
    text = '<!DOCTYPE rss [<!ENTITY a "b">]>' + jira.as_xml(*TWO)
    assert kinds(read_saved(tmp_path, text, REPO)) == ["Failed"]


def node(kind, *content, **attrs):
    return {
        "type": kind,
        "content": [text(each) if isinstance(each, str) else each for each in content],
        "attrs": attrs,
    }


def text(words, *marks):
    return {
        "type": "text",
        "text": words,
        "marks": [m if isinstance(m, dict) else {"type": m} for m in marks],
    }


def test_clouds_document_becomes_wiki_markup(tmp_path):
    cell = lambda kind, words: node(kind, node("paragraph", words))  # noqa: E731
    document = node(
        "doc",
        node("heading", "Steps", level=2),
        node(
            "paragraph",
            "Run ",
            text("a<b>", "code"),
            ", ",
            text("see", {"type": "link", "attrs": {"href": "https://a.example/x"}}),
            node("hardBreak"),
            node("mention", text="@Ada"),
            " {code}",
        ),
        node("codeBlock", "  at Cart.java\n  at <init>"),
        node("blockquote", node("paragraph", "Fixed by #1")),
        node(
            "bulletList",
            node(
                "listItem",
                node("paragraph", text("one", "strong")),
                node("orderedList", cell("listItem", "two")),
            ),
        ),
        node(
            "table",
            node("tableRow", cell("tableHeader", "a"), cell("tableHeader", "b")),
            node("tableRow", cell("tableCell", "1"), cell("tableCell", "2")),
        ),
        node("somethingNew", node("paragraph", "Last")),
    )
    value = ticket(description=document, reporter={"accountId": "5b10", "displayName": "Example Ada"})
    snapshot = read_saved(tmp_path, jira.as_json(value), REPO)[0]
    assert snapshot.actor == "Example Ada"
    assert snapshot.body.split("\n\n") == [
        "h2. Steps",
        "Run {{a<b>}}, [see|https://a.example/x]\n@Ada \\{code\\}",
        "{noformat}\n  at Cart.java\n  at <init>\n{noformat}",
        "{quote}\nFixed by #1\n{quote}",
        "* *one*\n*# two",
        "||a ||b ||\n|1 |2 |",
        "Last",
    ]


_JSON = st.recursive(
    st.none()
    | st.integers()
    | st.sampled_from(["text", "heading", "link", "table", "tableRow", "listItem", "<", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["type", "content", "text", "marks", "attrs", "level", "href"]), inner
        )
    ),
)


@given(_JSON)
def test_no_document_is_a_crash(document):
    assert isinstance(wiki.of_document(document), str)


def test_a_link_to_something_that_is_no_ticket_is_left_out(tmp_path):
    value = ticket(issuelinks=[jira.link("Duplicate", "../x"), jira.link("Blocker", "SHOP-1", outward=False)])
    [shown] = [
        each for each in read_saved(tmp_path, jira.as_json(value), REPO) if isinstance(each, TicketShown)
    ]
    assert [(link.type, link.outward, link.key) for link in shown.links] == [("Blocker", False, "SHOP-1")]
    assert shown.site == jira.SITE


def test_mail_says_why_it_is_skipped_without_a_repository(tmp_path):
    [skipped] = read_saved(tmp_path, mbox(jira.created()))
    assert (type(skipped), skipped.why) == (Skipped, "Jira's mail, for lack of --repo OWNER/NAME")


def test_a_persons_reply_to_a_notification_is_no_comment(tmp_path):
    reply = jira.created().replace("Subject: ", "Subject: Re: ")
    forwarded = jira.created().replace('"Example Ada (Jira)" <jira@apache.org>', "ada@example.org")
    assert kinds(read_saved(tmp_path, mbox(reply, forwarded), REPO)) == ["Skipped", "Skipped"]
