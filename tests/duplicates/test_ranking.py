import json
import random

import pytest
from sqlalchemy import update

from app.deliveries import processing
from app.duplicates import embedding, indexes
from app.duplicates import update as duplicate_update
from app.duplicates.rules import embeddings
from app.events import Deleted, Ref, Repo
from app.labels.rules.corpus import read_rows
from app.pipeline import backlog, intake, refresh
from app.store.tables.core import repositories
from app.store.tables.decisions import documents
from tests.examples import DAY, NAME, REPO, at, closed, issue_json, opened, payload
from tests.harness import Box, Clock, json_lines, run
from tests.labels.example_project import CRASH, correct, repository
from tests.shared_data import DATA, needs_data

AGAIN = opened(2, 10 * DAY, *CRASH, actor="example-other")


def links(box, number):
    found = box.show(f"{NAME}#{number}")["links"]
    return [(link["type"], link["number"]) for link in found if link["score"]]


def assert_ranked_alike(box, path):
    box.import_(path)
    lines = json_lines(run("duplicates", path, "--json"))
    for line in lines:
        stored = [link for link in box.show(f"{line['repo']}#{line['number']}")["links"] if link["score"]]
        expected = [
            c
            for c in line["candidates"]
            if c["score"] >= duplicate_update.RELATED or (line["confident"] and c is line["candidates"][0])
        ]
        assert {link["number"]: link["score"] for link in stored} == pytest.approx(
            {c["number"]: c["score"] for c in expected[:5]}, abs=0.001
        )
        assert any(link["confident"] for link in stored) == line["confident"]
    return lines


@pytest.mark.parametrize(
    "when", [at, lambda minute: at(minute)[:10], lambda _: None], ids=["time", "day", "none"]
)
def test_the_store_ranks_as_the_command_does(quick_box, tmp_path, when):
    dice, words = random.Random(0), " ".join(CRASH).split()
    rows = [
        {
            "repo": NAME,
            "number": number,
            "title": " ".join(dice.sample(words, 5)) if number % 6 else CRASH[0],
            "body": " ".join(dice.sample(words, 8)) + (f" Perhaps #{number - 3}." if number % 5 == 0 else ""),
            "author": f"example-{number % 4}",
            "created_at": when(number * 500),
            "closed_at": when(number * 500 + 3 * DAY) if number % 2 else None,
        }
        for number in range(1, 31)
    ]
    path = tmp_path / "issues.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    lines = assert_ranked_alike(quick_box, path)
    assert any("mentioned in the report" in c["reasons"] for line in lines for c in line["candidates"])


@pytest.mark.slow
@needs_data
def test_the_store_ranks_real_issues_as_the_command_does(quick_box, tmp_path):
    path = tmp_path / "issues.jsonl"
    path.write_text(
        "\n".join(map(json.dumps, read_rows(DATA / "duplicates/rust-lang__rust.jsonl.gz")[-150:]))
    )
    assert len(assert_ranked_alike(quick_box, path)) == 150


def test_the_index_survives_a_restart_and_an_earlier_issue_may_come_later(box):
    box.take(AGAIN)
    with Box(box.url, box.clock) as restarted:
        restarted.take(opened(1, 0, *CRASH))
    assert (links(box, 1), links(box, 2)) == ([], [("possible-duplicate", 1)])


@pytest.mark.parametrize(("on", "subject"), [(2, "#1"), (1, "#2"), (1, f"{NAME}#2")])
def test_a_rejected_link_stays_rejected_from_either_side_until_that_is_withdrawn(box, on, subject):
    box.take(opened(1, 0, *CRASH), AGAIN)
    correct(box, on, "duplicate", subject, False)
    assert links(box, 2) == []
    backlog.rebuild(box.context)
    assert links(box, 2) == []
    correct(box, on, "duplicate", subject, None, minute=2 * DAY)
    assert links(box, 2) == [("possible-duplicate", 1)]


@pytest.mark.parametrize(("day", "expected"), [(9, "recurrence"), (11, "possible-duplicate")])
def test_a_match_with_an_issue_fixed_earlier_is_a_recurrence_if_it_says_so(box, day, expected):
    back = opened(2, 10 * DAY, CRASH[0], f"{CRASH[1]} It is back.", actor="example-other")
    box.take(opened(1, 0, *CRASH), closed(1, day * DAY), back)
    assert links(box, 2) == [("possible-duplicate", 1)]
    box.take(closed(1, day * DAY, via=Ref(7)))
    assert links(box, 2) == [(expected, 1)]
    box.take(closed(2, 12 * DAY, reason="duplicate"))
    assert links(box, 2) == [("possible-duplicate", 1)]


def test_like_words_alone_make_no_recurrence(box):
    box.take(opened(1, 0, *CRASH), closed(1, 9 * DAY, via=Ref(7)), AGAIN)
    assert links(box, 2) == [("possible-duplicate", 1)]


def test_a_deleted_issue_is_no_candidate_even_before_the_next_ranking(box):
    box.take(opened(1, 0, *CRASH), AGAIN)
    intake.take(box.store, [Deleted(repo=REPO, source="mail", number=1)])
    refresh.refresh_all(box.context)
    assert links(box, 2) == []


def test_the_index_of_a_removed_repository_does_not_serve_the_next(box):
    box.take(opened(1, 0, "Document the sidebar"))
    box.take(opened(3, 0, "Rename the toolbar"))
    with box.store.write() as connection:
        connection.execute(repositories.delete())
    box.work()
    box.take(opened(1, 0, *CRASH), AGAIN)
    assert links(box, 2) == [("possible-duplicate", 1)]


def test_a_new_issue_is_ranked_on_a_warm_index_ahead_of_a_backlog(box, monkeypatch):
    monkeypatch.setattr(duplicate_update, "PRESENT", 3)
    repo = Repo(NAME, github_id=77)
    intake.take(box.store, [opened(n, n * DAY, *CRASH, repo=repo) for n in range(1, 11)])
    refresh.refresh_all(box.context)
    assert [indexes.warm(box.context), indexes.warm(box.context)] == [10, 0]

    box.receive("issues", payload("opened", issue=issue_json(11, *CRASH, created=11 * DAY)))
    processing.process(box.context)
    assert links(box, 11)
    assert not links(box, 5)
    box.work()
    assert sorted(number for _, number in links(box, 5)) == [1, 2, 3, 4]


def test_without_the_model_words_serve_and_the_product_says_so(tmp_path):
    with Box(f"sqlite:///{tmp_path / 'own.db'}", Clock(), embeddings=str(tmp_path)) as box:
        box.take(opened(1, 0, *CRASH), AGAIN)
        box.work()
        assert links(box, 2) == [("possible-duplicate", 1)]
        with box.store.read() as connection:
            assert "by words alone" in embedding.progress(connection)["summary"]
    result = run("embed")
    assert (result.exit_code, "switched off" in result.stderr) == (2, True)


def test_the_real_model_adds_meaning_and_vectors_of_another_version_are_not_mixed_in(new_database):
    try:
        embeddings.load()
    except embeddings.Unavailable as error:
        pytest.skip(str(error))

    def reasons():
        return [reason for link in box.show(f"{NAME}#2")["links"] for reason in link["reasons"]]

    with Box(new_database(), Clock(), embeddings="auto") as box:
        box.take(
            opened(1, 0, "Application freezes when opening a large picture"),
            opened(2, 60, "Application hangs when opening a large image", actor="example-other"),
        )
        assert "similar meaning" not in reasons()
        box.work()
        assert "similar meaning" in reasons()
        with box.store.write() as connection:
            assert (
                embedding.progress(connection, repository(box).id)["summary"] == "2 of 2 issues are embedded."
            )
            connection.execute(update(documents).values(vector_version="another", ranked=False))
    with Box(box.url, Clock(), embeddings="auto") as box:
        duplicate_update.rank_all(box.context)
        assert "similar meaning" not in reasons()
        box.work()
        assert "similar meaning" in reasons()


def test_the_issues_of_many_repositories_are_all_embedded_in_short_turns(tmp_path):
    try:
        embeddings.load()
    except embeddings.Unavailable as error:
        pytest.skip(str(error))
    with Box(f"sqlite:///{tmp_path}/own.db", Clock(), embeddings="auto") as box:
        box.take(*(opened(1, 0, *CRASH, repo=Repo(f"example-org/r{n}")) for n in range(45)))
        turns = []
        embedding.embed_all(box.context, turns.append)
        assert (sum(turns), max(turns)) == (45, 20)
        assert not embedding.waits(box.context)

        with box.store.write() as connection:
            connection.execute(repositories.delete())
        box.take(opened(1, 0, *CRASH))  # Its repository gets the id of one that is gone.
        assert embedding.embed_some(box.context) == 1
