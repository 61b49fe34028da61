import random

import numpy as np
import pytest

from app.duplicates.rules.documents import describe
from app.duplicates.rules.embeddings import DIMENSIONS
from app.duplicates.rules.index import RELATED, Index
from app.duplicates.rules.vectors import Vectors
from tests.duplicates.example_index import query

ISSUES = {
    1: ("Export to CSV drops the header row", "The first line of the exported file is missing."),
    2: ("Login page is slow", "Signing in takes ten seconds since the upgrade."),
    3: ("Add a dark theme", "The white page hurts at night."),
    4: ("Crash when the config file is empty", "The server stops at start."),
    5: ("Document the retry settings", "The manual does not list them."),
}
NEW = describe("CSV export has no header", "When I export a file, the header line is missing.")
NOW = "2024-03-10T12:00:00Z"


def vector(seed):
    return np.random.default_rng(seed).integers(-127, 128, DIMENSIONS, dtype=np.int8).tobytes()


def keys(candidates):
    return [candidate.key for candidate in candidates]


def put(index, key, **facts):
    index.add(key, describe(*ISSUES[key]), created_at=f"2024-03-0{key}T12:00:00Z", **facts)


@pytest.fixture
def index():
    index = Index()
    for key in ISSUES:
        put(index, key)
    return index


def test_five_issues_are_enough_for_sensible_scores(index):
    first, *others = query(index, NEW, at=NOW)
    assert first.key == 1
    assert RELATED < first.score < 1
    assert first.reasons == ("similar title",)
    assert others
    assert all(0 < other.score < RELATED for other in others)


def test_nothing_to_compare(index):
    assert query(Index(), NEW) == []
    assert query(index, describe("", "")) == []
    index.add(6, describe("", ""))
    assert 6 not in keys(query(index, NEW))


def test_only_earlier_issues_count(index):
    assert query(index, NEW, at="2024-03-01T12:00:00Z") == []
    assert keys(query(index, NEW, at="2024-03-01T12:00:01Z")) == [1]


def test_later_issues_change_no_score(index):
    before = query(index, NEW, at=NOW)
    for key in range(10, 40):
        index.add(key, NEW, created_at="2024-04-01T00:00:00Z", closed_at="2024-04-02T00:00:00Z")
    assert query(index, NEW) != before
    assert query(index, NEW, at=NOW) == before


@pytest.mark.parametrize(
    ("closed_at", "counts"),
    [
        ("2024-03-11T00:00:00Z", False),
        ("2024-03-10", False),
        ("2024-03-09", True),
        ("2024-03-02T00:00:00Z", True),
    ],
)
def test_a_closing_counts_only_once_past(index, closed_at, counts):
    put(index, 5, closed_at="2024-03-06")
    still_open = query(index, NEW, at=NOW)[0].score
    put(index, 1, closed_at=closed_at)
    assert (query(index, NEW, at=NOW)[0].score < still_open) is counts
    put(index, 1, closed_at=None)
    assert query(index, NEW, at=NOW)[0].score == still_open


def test_exclude_remove_replace_and_limit(index):
    assert 1 not in keys(query(index, NEW, exclude=[1, 99]))
    assert keys(query(index, NEW, limit=1)) == [1]
    index.add(3, NEW)
    index.remove(1)
    index.remove(99)
    assert keys(query(index, NEW)) == [3, 4]
    assert set(index.compare(NEW, mentioned=range(100))["key"]) == {2, 3, 4, 5}


def test_a_vector_finds_what_words_miss_while_others_have_none(index):
    put(index, 3, vector=vector(1))
    assert set(keys(query(index, NEW, at=NOW, vector=vector(1)))[:2]) == {1, 3}
    put(index, 3, vector=None)
    assert query(index, NEW, at=NOW, vector=vector(1)) == query(index, NEW, at=NOW)


def test_a_bad_update_changes_nothing(index):
    before = query(index, NEW)
    with pytest.raises(ValueError, match="384 bytes"):
        index.add(1, NEW, vector=b"short")
    assert query(index, NEW) == before


def test_a_mentioned_issue_is_a_candidate(index):
    found = {candidate.key: candidate for candidate in query(index, NEW, mentioned=[3])}
    assert found[3].reasons == ("mentioned in the report",)


def test_answers_depend_on_the_issues_not_on_how_they_came():
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("bcdfgklmnp", k=6)) for _ in range(150)]
    documents = [describe(*(" ".join(chance.choices(vocabulary, k=k)) for k in (4, 20))) for _ in range(200)]

    def add(index, key, document):
        index.add(
            key, document, created_at=f"2024-02-{key % 28 + 1:02}", vector=vector(key) if key % 3 else None
        )

    plain, churned = Index(), Index()
    for key, document in enumerate(documents):
        add(plain, key, document)
    for step in range(700):
        add(churned, chance.randrange(200), chance.choice(documents))
        if step % 9 == 0:
            query(churned, chance.choice(documents), at=f"2024-02-{step % 28 + 1:02}")
            churned.remove(chance.randrange(200))
    for key in chance.sample(range(200), 200):
        add(churned, key, documents[key])
    for key in range(0, 200, 20):
        expected = query(plain, documents[key], at="2024-02-20", vector=vector(key))
        assert len(expected) == 10
        assert query(churned, documents[key], at="2024-02-20", vector=vector(key)) == expected


def test_an_index_that_has_rested_answers_as_before(index):
    before = query(index, NEW, at=NOW)
    index.rest()
    assert query(index, NEW, at=NOW) == before != []


def test_vectors_are_kept_in_whatever_order_their_slots_fill():
    held, slots = Vectors(), random.Random(0).sample(range(1200), 60)
    for slot in slots:
        held.put(slot, vector(slot))
    assert [held.get(slot) for slot in range(1200)] == [
        vector(s) if s in slots else None for s in range(1200)
    ]
    cosines = held.cosines(vector(slots[0]), 1200)
    assert (np.nanargmax(cosines), set(np.flatnonzero(~np.isnan(cosines)))) == (slots[0], set(slots))
