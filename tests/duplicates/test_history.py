"""What the ranker learns from a repository's earlier issues: its boilerplate and its tests."""

import json

import pytest
from sqlalchemy import select, update

from app.duplicates import stored_documents
from app.duplicates.rules import boilerplate, embeddings
from app.duplicates.rules.documents import describe
from app.duplicates.rules.ranking import RELATED
from app.store.tables.core import threads
from app.store.tables.decisions import documents
from tests.examples import DAY, NAME, at, opened
from tests.harness import json_lines, run
from tests.labels.example_project import CRASH

FORM = """### Before you file
- [x] I searched the existing issues and read the troubleshooting guide.
- [x] I can reproduce this with every plugin disabled, on the newest stable release.

**Operating system and distribution:** Ubuntu 22.{n}
**How the shop was installed:** from the container image

### What happened?
{text}

### Output of shop --version
```
shop 3.{n}.0 (commit 4f9a{n}c01d, built 2024-01-0{n})
host: x86_64-unknown-linux-gnu
storage engine: embedded, with compression and encryption
```
"""
TOPICS = [
    ("Add a dark theme", "The white page hurts at night."),
    ("Invoices are rounded twice", "Totals end up one cent short."),
    ("Login takes ten seconds", "Signing in waits for a name lookup."),
    ("Translate the footer", "Our customers read Portuguese."),
    ("Thumbnails are upside down", "Photographs from phones are rotated."),
    ("Webhooks fire twice", "Each refund is delivered again."),
    ("Export drops the header row", "The first line of the CSV is missing."),
    ("Coupons never expire", "Last winter's discount still works."),
    ("CSV export has no header", "The first line is missing."),
]


def filled(n):
    title, text = TOPICS[n - 1]
    return title, FORM.format(n=n, text=text)


def ranked(tmp_path, texts):
    rows = [
        {"repo": NAME, "number": n, "title": title, "body": body, "created_at": at(n * DAY)}
        for n, (title, body) in enumerate(texts, 1)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return json_lines(run("duplicates", tmp_path / "a.jsonl", "--json"))


@pytest.mark.parametrize("model", ["off", "auto"])
def test_a_form_and_version_output_alone_make_nothing_related(tmp_path, monkeypatch, model):
    try:
        embeddings.load(model)
    except embeddings.Unavailable as error:
        pytest.skip(str(error))
    monkeypatch.setenv("TRIAGEBOX_EMBEDDINGS", model)
    lines = ranked(tmp_path, map(filled, range(1, 10)))
    related = [[c["number"] for c in line["candidates"] if c["score"] >= RELATED] for line in lines]
    # Two fillings are needed to tell a form from a report that was filed twice.
    assert related[2:] == [[], [], [], [], [], [], [7]]
    assert not any(line["confident"] for line in lines[:-1])


def test_the_model_reads_only_what_was_filled_in():
    recent = boilerplate.Recent(describe(*filled(n)).shapes for n in (1, 2))
    assert embeddings.passage(*filled(3), recent) == ". ".join(TOPICS[2])


def test_a_form_that_is_no_longer_used_is_forgotten():
    recent = boilerplate.Recent([frozenset([7])] * 50)
    assert 7 in recent
    for _ in range(boilerplate.WINDOW):
        recent.add(frozenset([8]))
    assert (7 in recent, 8 in recent) == (False, True)


@pytest.mark.parametrize("minutes", [DAY, 0])
def test_the_store_learns_a_form_from_earlier_issues_alone(box, minutes):
    box.take(*(opened(n, n * minutes, *filled(n)) for n in (3, 1, 2)))
    with box.store.read() as connection:
        ids = connection.scalars(select(threads.c.id).order_by(threads.c.number)).all()
        recent = stored_documents.recent_before(connection, ids)
        read = [embeddings.passage(*filled(4), recent[i]) for i in ids]
    assert ["troubleshooting" in text for text in read] == [True, True, False]


SHOWN = ("CI is red", "```\ntest cart::keeps_totals ... FAILED\n```")
NAMED = ("keeps_totals is flaky", "")


@pytest.mark.parametrize(("earlier", "expected"), [(SHOWN, True), (("keeps_totals is unclear", ""), False)])
def test_a_name_is_a_test_once_an_earlier_issue_has_shown_it_to_be(quick_box, tmp_path, earlier, expected):
    assert not describe(*NAMED).tests
    [candidate] = ranked(tmp_path, [earlier, NAMED])[-1]["candidates"]
    assert ("same test" in candidate["reasons"]) is expected
    quick_box.import_(tmp_path / "a.jsonl")
    links = [link for link in quick_box.show(f"{NAME}#2")["links"] if link["score"]]
    assert any("same test" in link["reasons"] for link in links) is expected


def test_documents_of_an_earlier_release_are_made_again(box):
    box.take(opened(1, 0, *CRASH))
    with box.store.write() as connection:
        old = b"\x03\x00" + connection.scalar(select(documents.c.content))[2:]
        connection.execute(update(documents).values(content=old, sureness=None))
    box.take(opened(2, DAY, *CRASH, actor="example-other"))
    box.work()
    [link] = [link for link in box.show(f"{NAME}#2")["links"] if link["score"]]
    assert (link["number"], link["confident"]) == (1, True)


@pytest.mark.parametrize(("named", "knows"), [("SHOP-1", True), ("CART-1", False), ("#1", False)])
def test_a_ticket_is_mentioned_by_its_key(quick_box, tmp_path, named, knows):
    title, body = TOPICS[1]
    rows = [
        {
            "repo": NAME,
            "key": f"SHOP-{n}",
            "number": n,
            "title": title,
            "body": text,
            "created_at": at(n * DAY),
        }
        for n, text in enumerate([body, f"{body} See {named}."], 1)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    line = json_lines(run("duplicates", tmp_path / "a.jsonl", "--json"))[-1]
    assert ("mentioned in the report" in line["candidates"][0]["reasons"]) is knows
    quick_box.import_(tmp_path / "a.jsonl")
    [link] = [link for link in quick_box.show("SHOP-2")["links"] if link["score"]]
    assert ("mentioned in the report" in link["reasons"]) is knows
