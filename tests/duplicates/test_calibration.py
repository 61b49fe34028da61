import json

import pytest

from app.duplicates import stored_documents
from app.duplicates import update as duplicate_update
from app.duplicates.rules import calibration
from app.duplicates.rules.calibration import is_confident
from app.events import Deleted
from app.pipeline import intake
from tests.examples import NAME, REPO, at
from tests.harness import json_lines, run

QUIET = [0.1] * 1000


@pytest.mark.parametrize(
    ("sureness", "past", "expected"),
    [
        (0.8, [], True),
        (0.8, QUIET, True),
        (0.8, [*QUIET, *[0.85] * 50], False),
        (0.95, [*QUIET, *[0.99] * 500], True),
        (0.8, [0.85] * 4, False),
        (0.8, [*QUIET, *[0.85] * 4], True),
        (0.7, [], False),
        (0.7, [*QUIET, 0.95, 0.95], False),
    ],
)
def test_a_pair_that_is_not_plain_must_stand_out(sureness, past, expected):
    assert is_confident(sureness, past) is expected


@pytest.fixture
def one_place(monkeypatch):
    """One surer pair is then enough to crowd out another."""
    monkeypatch.setattr(calibration, "_IMAGINED_ISSUES", 1)


def tracker(plain):
    """A likely pair comes last, after a report that was filed twice or not."""
    report = ("Invoices are rounded twice", "Totals with tax end up one cent short on every second order.")
    texts = [
        report,
        report if plain else ("Add a dark theme", "The white page hurts at night."),
        ("Export to CSV drops the header row", ""),
        ("Header row dropped from the CSV export", ""),
    ]
    return [
        {"repo": NAME, "number": n, "title": title, "body": body, "author": f"example-{n}"}
        | {"created_at": at(n * 3000)}
        for n, (title, body) in enumerate(texts, 1)
    ]


def written(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def is_named(box, number):
    return any(link["confident"] for link in box.show(f"{NAME}#{number}")["links"] if link["score"])


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.usefixtures("one_place")
def test_the_command_judges_by_the_earlier_lines_of_the_same_repository(tmp_path, plain):
    others = [row | {"repo": "example-org/other"} for row in tracker(True)[:2]]
    lines = json_lines(run("duplicates", written(tmp_path / "a.jsonl", others + tracker(plain)), "--json"))
    assert [line["confident"] for line in lines[2:]] == [False, plain, False, not plain]


@pytest.mark.usefixtures("one_place")
def test_the_store_agrees_though_it_ranks_the_newest_first(box, tmp_path, monkeypatch):
    one_by_one = duplicate_update.rank_some
    monkeypatch.setattr(duplicate_update, "rank_some", lambda context: one_by_one(context, 1))
    box.import_(written(tmp_path / "a.jsonl", tracker(True)))
    assert [is_named(box, number) for number in (1, 2, 3, 4)] == [False, True, False, False]


@pytest.mark.parametrize(("window", "expected"), [(1, True), (2, False)])
@pytest.mark.usefixtures("one_place")
def test_only_so_many_earlier_issues_count(quick_box, tmp_path, monkeypatch, window, expected):
    monkeypatch.setattr(calibration, "WINDOW", window)
    path = written(tmp_path / "a.jsonl", tracker(True))
    quick_box.import_(path)
    assert (
        is_named(quick_box, 4) is json_lines(run("duplicates", path, "--json"))[-1]["confident"] is expected
    )


@pytest.mark.usefixtures("one_place")
def test_later_duplicates_do_not_count(quick_box, tmp_path):
    rows = [
        row | {"created_at": at(row["number"] % 3 * 3000 + 9000 * (row["number"] < 3))}
        for row in tracker(True)
    ]
    quick_box.import_(written(tmp_path / "a.jsonl", rows))
    assert (is_named(quick_box, 2), is_named(quick_box, 4)) == (True, True)


@pytest.mark.usefixtures("one_place")
def test_undated_issues_are_the_past_of_a_batch_that_has_none(box, tmp_path):
    rows = [row | {"created_at": None} if row["number"] < 3 else row for row in tracker(True)]
    box.import_(written(tmp_path / "a.jsonl", rows[:3]))
    box.import_(written(tmp_path / "b.jsonl", rows[3:]))
    assert (is_named(box, 2), is_named(box, 4)) == (True, False)


@pytest.mark.usefixtures("one_place")
def test_a_deleted_precedent_no_longer_counts(box, tmp_path, monkeypatch):
    box.import_(written(tmp_path / "a.jsonl", tracker(True)))
    assert not is_named(box, 4)
    # As if it lay beyond the issues that any change has ranked again.
    monkeypatch.setattr(stored_documents, "rank_later_ones_again", lambda *_: None)
    intake.take(box.store, [Deleted(repo=REPO, source="mail", number=2)])
    box.work()
    assert is_named(box, 4)
