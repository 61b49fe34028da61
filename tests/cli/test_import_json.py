"""Every shape of JSON keeps every field, in every command."""

import gzip
import json

import pytest

from app.events import Repo, Snapshot
from tests.examples import NAME, at, issue_json
from tests.harness import json_lines, run

ROW = {
    "number": 3,
    "title": "A change",
    "state": "closed",
    "labels": [{"name": "ci"}, "bug"],
    "created_at": at(0),
    "updated_at": at(9),
    "comments": [{"id": 5, "author": "example-dev", "body": "Hello", "created_at": at(1)}],
}


def import_rows(box, tmp_path, *rows, repo=None):
    (tmp_path / "rows").write_text("\n".join(map(json.dumps, rows)))
    tally = box.import_(tmp_path / "rows", repo=repo)
    assert tally.failed == 0
    return tally


@pytest.mark.parametrize(
    "home",
    [
        {"repo": NAME},
        {"repo": NAME, "key": "EXAMPLE-3", "state": "Resolved"},
        {"repo": NAME, "labels": "ci, bug"},
        {"repo": NAME, "labels": {"nodes": [{"name": "ci"}, {"name": "bug"}]}},
        {"repo": NAME, "labels": ["flaky-test"], "tracker_labels": ["ci", "bug"]},
        {"repository": {"nameWithOwner": NAME}},
        {"repository_url": f"https://api.github.com/repos/{NAME}"},
    ],
    ids=range(7),
)
def test_a_row_keeps_its_state_labels_and_comments(quick_box, tmp_path, home):
    import_rows(quick_box, tmp_path, ROW | home, repo="example-org/other")
    [thread] = quick_box.everything()
    assert (thread["repo"], thread["state"], thread["tracker_labels"]) == (NAME, "closed", ["bug", "ci"])
    assert [(comment["id"], comment["body"]) for comment in thread["comments"]] == [(5, "Hello")]


@pytest.mark.parametrize(
    "merged", [{"merged_at": at(9)}, {"state": "merged"}, {"pull_request": {"merged_at": at(9)}}]
)
def test_a_row_can_be_a_merged_pull_request(quick_box, tmp_path, merged):
    import_rows(quick_box, tmp_path, {"repo": NAME, "number": 3, "title": "A change"} | merged)
    assert [(thread["kind"], thread["state"]) for thread in quick_box.list()] == [("pull", "merged")]


def test_a_row_that_was_stored_without_its_fields_gains_them_and_doubles_nothing(box, quick_box, tmp_path):
    plain = {"repo": NAME, "number": 3, "title": "A change", "created_at": at(0), "closed_at": at(9)}
    shared = {"number": 3, "title": "A change", "created_at": at(0), "closed_at": at(9), "state": "closed"}
    box.take(Snapshot(repo=Repo(NAME), source="export", thread_kind="issue", **shared))
    assert import_rows(box, tmp_path, plain).new == 0
    for each in (box, quick_box):
        import_rows(each, tmp_path, plain | ROW)
    [thread] = box.everything()
    assert [entry["kind"] for entry in thread["timeline"]] == ["opened", "commented", "closed"]
    assert [thread] == quick_box.everything()


ISSUES = [issue_json(1, "Café"), issue_json(2)]
WRAPPED = json.dumps({"value": ISSUES, "Count": 2}, indent=4, ensure_ascii=False).replace("\n", "\r\n")
SAVINGS = {
    "gzip": gzip.compress(json.dumps(ISSUES).encode()),
    "search": json.dumps({"total_count": 2, "items": ISSUES}).encode(),
    "powershell": WRAPPED.encode(),
    "powershell with a mark": WRAPPED.encode("utf-8-sig"),
    "powershell in utf-16, gzipped": gzip.compress(WRAPPED.encode("utf-16")),
    "powershell in pages": json.dumps([{"value": [issue], "Count": 1} for issue in ISSUES]).encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_command_reads_wrapped_and_packed_exports(saving):
    assert run("import", "-", input=SAVINGS[saving]).exit_code == 0
    assert json_lines(run("show", f"{NAME}#1", "--json"))[0]["title"] == "Café"
    for command in ("classify", "duplicates"):
        result = run(command, "-", "--json", input=SAVINGS[saving])
        assert (result.exit_code, [row["number"] for row in json_lines(result)]) == (0, [1, 2])


def test_powershells_times_are_read_and_what_it_cut_off_is_refused():
    rows = [issue_json(1, created_at="/Date(1616707318000)/"), issue_json(2) | {"user": "@{login=a; id=1}"}]
    assert "ConvertTo-Json -Depth" in run("import", "-", input=json.dumps(rows)).stderr
    assert [thread["opened_at"] for thread in json_lines(run("list", "--json"))] == ["2021-03-25T21:21:58Z"]


def test_duplicates_keeps_the_repositories_of_githubs_objects_apart():
    rows = [issue_json(1), issue_json(2, name="example-org/other"), issue_json(3)]
    found = json_lines(run("duplicates", "-", "--json", input=json.dumps(rows)))
    assert [[each["number"] for each in row["candidates"]] for row in found] == [[], [], [1]]


def row_of(**fields):
    return json.dumps({"repo": "example-org/widgets", "number": 1, "title": "A title", **fields})


@pytest.mark.parametrize(
    "field", [{"updated_at": 1700000000}, {"comments": [101]}, {"labels": [None]}, {"merged_at": "NaT"}]
)
def test_a_row_keeps_its_issue_when_an_optional_field_is_of_another_kind(field):
    result = run("import", "-", input=row_of(state="closed", **field))
    assert result.exit_code == 1
    assert f"field `{next(iter(field))}" in result.stderr and "read without it" in result.stderr
    assert [(each["title"], each["state"]) for each in json_lines(run("list", "--json"))] == [
        ("A title", "closed")
    ]


@pytest.mark.parametrize(("labels", "read"), [("['bug', 'a, b']", ["a, b", "bug"]), ("[]", [])])
def test_a_row_from_a_spreadsheet_has_its_labels_and_stays_an_issue(labels, read):
    fix = "https://github.com/example-org/widgets/pull/2"
    assert run("import", "-", input=row_of(labels=labels, head="abc123", pull_request=fix)).exit_code == 0
    [listed] = json_lines(run("list", "--json"))
    assert (listed["kind"], listed["tracker_labels"]) == ("issue", read)


def test_equal_comments_on_ten_days_are_ten():
    said = [{"author": "example-bot", "body": "It failed", "created_at": f"2024-03-1{n}"} for n in range(10)]
    run("import", "-", input=row_of(comments=said))
    assert json_lines(run("list", "--json"))[0]["comment_count"] == 10
