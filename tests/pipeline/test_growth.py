"""Work does not grow faster than its input. It is counted here, and timed in `benchmarks/shapes.py`."""

from contextlib import contextmanager

import pytest
from sqlalchemy import event

from app import memo
from app.duplicates import update as duplicate_update
from app.events import Commented, Repo
from app.lifecycle.fold import fold
from app.pipeline import backlog, intake, refresh
from app.store.repositories import RepositoryIndex
from app.threads import queries as threads
from tests.examples import NAME, closed, comment, opened

CRASH = "Export crashes when the header row is empty", "It stops with no message."


@contextmanager
def statements(box):
    seen = []

    def note(_connection, _cursor, statement, *_):
        seen.append(statement)

    event.listen(box.store.engine, "before_cursor_execute", note)
    yield seen
    event.remove(box.store.engine, "before_cursor_execute", note)


def test_a_new_original_reaches_a_whole_chain_in_a_few_batches(box):
    def duplicate(number):
        return (
            opened(number, number),
            comment(number, 100, f"Duplicate of #{number - 1}"),
            closed(number, 100),
        )

    box.take(opened(1), opened(2, 2), *(each for number in range(3, 43) for each in duplicate(number)))
    intake.take(box.store, duplicate(2))
    batches = 0
    while refresh.refresh_some(box.context):
        batches += 1
    assert batches <= 3
    links = box.show(f"{NAME}#42")["links"]
    assert [link["number"] for link in links if link["type"] == "duplicate"] == [1]


@pytest.mark.parametrize(
    ("minutes_apart", "sender", "comments"),
    [(0, "{}@x", 1), (None, "{}@x", 1), (0.1, "{}@x", None), (60, "{}@x", None), (0.1, "x@{}", 1)],
)
def test_equal_comments_are_not_each_compared_with_all_others(monkeypatch, minutes_apart, sender, comments):
    def looks(count):
        times = [minutes_apart and n * minutes_apart for n in range(count)]
        said = [
            comment(1, at, "Built.", comment_id=None, sender_id=sender.format(n))
            for n, at in enumerate(times)
        ]
        reads, slot = [], Commented.at
        counted = property(lambda self: reads.append(1) or slot.__get__(self))
        with monkeypatch.context() as patching:
            patching.setattr(Commented, "at", counted, raising=False)
            assert len(fold(said).comments) == (comments or count)
        return len(reads)

    assert looks(1200) < 5 * looks(300)


def in_repositories(count):
    return [opened(n, n, *CRASH, repo=Repo(f"example-org/r{r}")) for r in range(count) for n in (1, 2)]


def test_an_issue_has_no_other_repository_read(box):
    box.take(*in_repositories(3))
    with statements(box) as seen:
        box.take(opened(3, 3, *CRASH, repo=Repo("example-org/r1")))
    of_repositories = [
        each for each in seen if "FROM repositories" in each or "FROM repository_names" in each
    ]
    assert of_repositories
    assert [each for each in of_repositories if "WHERE" not in each] == []


def test_listing_repositories_takes_no_query_for_each(quick_box):
    quick_box.take(*in_repositories(30))
    with statements(quick_box) as seen, quick_box.store.read() as connection:
        assert len(threads.repositories(connection)) == 30
    assert len(seen) < 12


@pytest.mark.parametrize("name", ["a/b\0", "a/\ud800", "example-org/none"])
def test_no_repository_has_a_name_that_a_database_would_refuse(box, name):
    box.take(opened(1))
    with box.store.read() as connection:
        index = RepositoryIndex(connection)
    assert (index.find(name), index.find(NAME.upper()).name) == (None, NAME)


def test_many_repositories_take_short_turns_and_all_are_served(quick_box):
    intake.take(quick_box.store, in_repositories(45))
    assert refresh.refresh_some(quick_box.context) == 40
    refresh.refresh_all(quick_box.context)
    assert duplicate_update.rank_some(quick_box.context) == 40
    backlog.catch_up(quick_box.context)
    for r in range(45):
        assert [link["number"] for link in quick_box.show(f"example-org/r{r}#2")["links"]] == [1]


def test_a_text_in_use_stays_remembered_and_others_go(monkeypatch):
    monkeypatch.setattr(memo, "_BUDGET", 2000)
    reads = []
    read = memo.by_text(lambda text: reads.append(text))
    for n in range(100):
        read("busy"), read(str(n))
    read("0")
    assert (reads.count("busy"), reads.count("0")) == (1, 2)
    memo.forget()
    read("busy")
    assert reads.count("busy") == 2
