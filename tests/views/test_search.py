from pathlib import Path

import pytest

from app.events import CommentRemoved, Deleted, Repo
from app.operations.purge import purge
from app.pipeline import backlog, intake
from app.store.repositories import RepositoryIndex
from app.views import search
from tests.examples import DAY, NAME, REPO, closed, comment, opened, pull


def results(box, q="", **asked):
    with box.store.read() as connection:
        return search.page(connection, RepositoryIndex(connection).find(NAME), search.Search(q=q, **asked))


def found(box, q="", **asked):
    return [thread["number"] for thread in results(box, q, **asked).threads]


def test_words_phrases_and_names_are_found_alike_on_both_databases(box):
    box.take(
        opened(1, 0, "ConsumerTest.testReadTimeout fails", "It throws a NullPointerException in c91b1e0."),
        opened(2, 1, "Timeouts while reading", "File not found: /var/lib/queue.db with --release"),
        opened(3, 2, "Größe der Warteschlange", "队列超时 was found. An IOException too."),
        comment(3, 3, "test_read_timeout is the one"),
        opened(4, 3, "Timeout elsewhere", repo=Repo("example-org/other")),
    )
    expected = {
        "timeout": [1, 2, 3],
        "testReadTimeout": [1, 3],
        "test_read_timeout": [1, 3],
        "nullpointerexception": [1],
        "ioexception": [3],
        "pointer FAILING": [1],
        '"not found"': [2],
        "found -not": [3],
        "-found": [1],
        "queue.db": [2],
        "--release": [2],
        "c91b*": [1],
        "größe": [3],
        "超时": [3],
        "nothing": [],
    }
    assert {query: sorted(found(box, query)) for query in expected} == expected
    assert {query: found(box, query, sort="oldest") for query in expected} == expected


def test_no_query_is_a_syntax_error(box):
    box.take(opened(1, 0, "An example issue"))
    for query in [
        '"',
        "'",
        "a:*&|!(",
        "NEAR(x y)",
        "title:x OR",
        "\\",
        "*",
        "x\x00y",
        "%",
        "^x",
        "x " * 400,
        "ั",
    ]:
        assert found(box, query) == []


def test_a_match_in_the_title_comes_first(box):
    box.take(
        opened(1, 0, "Deadlock on shutdown", "It hangs."),
        opened(2, 1, "Update the guide", "Mention the deadlock."),
        *(opened(number, 2) for number in range(3, 9)),
    )
    assert found(box, "deadlock") == [1, 2]
    assert found(box, "deadlock", sort="newest") == [2, 1]


def test_filters_combine_with_words(box):
    box.take(
        opened(1, 0, "Flaky test: test_sync fails intermittently"),
        closed(1, 2 * DAY),
        opened(2, DAY, "Document sync", actor="Example-Writer"),
        pull(3, None, "Rename sync"),
    )
    for q in ("", "sync"):
        assert found(box, q, label="flaky-test") == [1]
        assert found(box, q, label="none", kind="issue") == [2]
        assert found(box, q, author="@example-writer") == [2]
        assert found(box, q, opened_from="2024-03-02", opened_to="2024-03-02") == [2]
        assert found(box, q, closed_to="2024-03-03", state="closed") == [1]
        assert found(box, q, undated=True, state="") == [3]
    assert found(box, sort="active") == [1, 2, 3]


def test_pages_cover_every_match_and_only_the_newest_are_ranked(box, monkeypatch):
    monkeypatch.setattr(search, "PAGE_SIZE", 2)
    monkeypatch.setattr(search, "RANKED", 3)
    for number in range(1, 6):
        box.take(opened(number, number))
    assert [found(box, page=page) for page in (1, 2, 3)] == [[5, 4], [3, 2], [1]]
    first = results(box, "example")
    assert (first.total, first.is_capped, first.has_more) == (3, True, True)
    assert found(box, "example", page=2) == [3]
    with box.store.read() as connection:
        exported = search.every(
            connection, RepositoryIndex(connection).find(NAME), search.Search(q="example")
        )
        assert len(list(exported)) == 5


@pytest.mark.parametrize("tombstone", [CommentRemoved, Deleted])
def test_erased_text_leaves_at_once(box, tombstone):
    box.take(opened(1), comment(1, 1, "my password is xyzzyplugh", comment_id=7), opened(2))
    assert found(box, "xyzzyplugh") == [1]
    which = {"comment_id": 7} if tombstone is CommentRemoved else {}
    intake.take(box.store, [tombstone(repo=REPO, source="mail", number=1, **which)])
    assert found(box, "xyzzyplugh") == found(box, "xyzzyplugh", sort="newest") == []
    backlog.catch_up(box.context)
    assert found(box, "xyzzyplugh") == []
    assert (1 in found(box, "example")) == (tombstone is CommentRemoved)
    if box.store.is_sqlite:
        purge(box.context)
        assert b"yzzyplugh" not in Path(box.store.url.database).read_bytes()


def test_a_huge_thread_is_indexed_up_to_the_cap(box):
    filler = " ".join(f"w{n}" for n in range(200_000))
    box.take(opened(1, 0, "Huge", f"opening {filler} ending"), comment(1, 1, "a remark"))
    assert (found(box, "opening remark"), found(box, "ending")) == ([1], [])
