import gzip
import json
import tempfile

import pytest
from sqlalchemy import func, select, update

from app import tasks
from app.events import Repo
from app.imports import file_import, stored_uploads, upload_import
from app.operations import forgetting
from app.roles import Role
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import upload_parts, uploads
from app.web import forms
from app.web.dashboard import uploads as pages
from tests.examples import NAME, issue_json, opened, repository_json
from tests.harness import Box
from tests.sources.pages.example_pages import PULL
from tests.sources.test_files import zipped

OTHER = "example-org/other"


def export(*issues):
    return "".join(json.dumps(issue) + "\n" for issue in issues).encode()


def parts_kept(box):
    with box.store.read() as connection:
        return connection.scalar(select(func.count()).select_from(upload_parts))


def test_an_upload_reaches_only_its_own_repository(box, visit, monkeypatch):
    monkeypatch.setattr(pages, "_PART", 100)
    box.take(opened(1, repo=Repo(NAME, private=True)), opened(1, repo=Repo(OTHER)))
    client = visit(box, Role.TRIAGE)
    public = {"repository": repository_json(private=False), "updated_at": "2024-05-01T00:00:00Z"}
    content = export(
        issue_json(2, **public), issue_json(2, name=OTHER), issue_json(3, name="example-org/new")
    )
    assert client.post("/import?name=issues.jsonl.gz", content=gzip.compress(content)).status_code == 202
    assert "Waiting for a worker" in client.get("/import").text
    box.work()

    assert [(found["repo"], found["number"]) for found in box.list()] == [(OTHER, 1), (NAME, 1), (NAME, 2)]
    with box.store.read() as connection:
        assert (RepositoryIndex(connection).find(NAME).private, len(RepositoryIndex(connection).by_id)) == (
            True,
            2,
        )
    page = client.get("/import").text
    assert "2 left out" in page and "data-busy" not in page
    assert parts_kept(box) == 0
    assert client.post("http://testserver/import", content=content).status_code == 403


def test_the_operator_can_fill_an_empty_store(quick_box, visit):
    visit(quick_box, operator=True).post("http://testserver/import", content=export(issue_json(1)))
    quick_box.work()
    assert len(quick_box.list()) == 1


def test_a_file_that_is_too_large_or_empty_leaves_nothing(quick_box, visit, monkeypatch):
    monkeypatch.setattr(upload_import, "MAX_BYTES", 1000)
    quick_box.take(opened(1))
    client = visit(quick_box)
    answers = [client.post("/import", content=body) for body in (b"x" * 1001, iter([b"x" * 600] * 2), b"")]
    assert [answer.status_code for answer in answers] == [413, 413, 400]
    assert parts_kept(quick_box) == 0 and "Uploads" not in client.get("/import").text


def test_an_unreadable_file_is_reported_under_its_own_name(quick_box, visit):
    quick_box.take(opened(1))
    client = visit(quick_box)
    client.post("/import?name=../notes.txt", content=b"Buy milk.")
    quick_box.work()
    page = client.get("/import").text
    assert "../notes.txt: not a kind of file" in page and "Failed" in page and "triagebox-upload" not in page


def test_another_worker_finishes_the_upload_of_one_that_died(box, visit, monkeypatch):
    monkeypatch.setattr(upload_import, "_SLICE", 2)
    box.take(opened(1))
    visit(box).post("/import", content=export(*(issue_json(number) for number in range(2, 9))))
    store = file_import.store_outcomes

    def hang_until_another_has_finished(*arguments, **options):
        monkeypatch.setattr(file_import, "store_outcomes", store)
        with Box(box.url, box.clock) as second:
            assert second.run_tasks("uploads", "upload") == 0
            box.clock.advance(seconds=tasks.LEASE.total_seconds() + 1)
            second.work()
        assert len(box.list()) == 8
        return store(*arguments, **options)

    monkeypatch.setattr(file_import, "store_outcomes", hang_until_another_has_finished)
    assert box.run_tasks("uploads", "upload") == 1
    with box.store.read() as connection:
        upload = connection.execute(uploads.select()).mappings().one()
    assert (upload["status"], upload["tally"]["new"], len(box.list())) == ("done", 7, 8)
    assert [(task.due_at, task.error) for task in box.tasks()] == [(None, None)]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (zipped({".DS_Store": "junk"}), "it holds no file to read"),
        (b'<testsuite><testcase name="a"/></testsuite>', "a test report belongs to a CI run"),
        (export(*({"title": "No number"} for _ in range(600))), "(600 times: also line 2;"),
    ],
    ids=["nothing", "report", "one cause"],
)
def test_an_upload_that_gives_nothing_fails_and_says_why_once(quick_box, visit, content, problem):
    quick_box.take(opened(1))
    client = visit(quick_box)
    client.post("/import?name=a", content=content)
    quick_box.work()
    page = client.get("/import").text
    assert (page.count(problem), "Failed" in page) == (1, True)


def test_a_temporary_folder_that_cannot_be_written_is_named(quick_box, visit, monkeypatch, tmp_path):
    quick_box.take(opened(1))
    client = visit(quick_box)
    client.post("/import", content=export(issue_json(2)))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    quick_box.work()
    assert f"temporary folder {tmp_path}/gone: No such file" in client.get("/import").text


ROOT = "http://testserver"
ROW = {"number": 7, "title": "A <b>row</b> from nowhere"}


def listed(box):
    return [(found["repo"], found["number"]) for found in box.list()]


def test_the_same_file_twice_is_one_upload(box, visit):
    box.take(opened(1))
    client, content, answers = visit(box), export(issue_json(2)), []
    for _ in range(2):
        answers += [client.post("/import?name=a.json", content=content).json()["is_new"] for _ in range(2)]
        box.work()
    page = client.get("/import").text
    assert answers == [True, False, False, False] and parts_kept(box) == 0
    assert page.count('id="upload-') == 1 and "1 event, 1 new" in page and "data-busy" not in page


def test_a_file_sent_again_brings_back_a_forgotten_repository(quick_box, visit):
    client = visit(quick_box, operator=True)
    client.post(f"{ROOT}/import", content=export(issue_json(1)))
    quick_box.work()
    forgetting.forget_repository(quick_box.context, *quick_box.context.repositories())
    assert "Take back" not in client.get(f"{ROOT}/import").text
    client.post(f"{ROOT}/import", content=export(issue_json(1)))
    quick_box.work()
    assert listed(quick_box) == [(NAME, 1)]


@pytest.mark.parametrize("content", [PULL.encode(), export(ROW)], ids=["page", "row"])
def test_what_names_no_repository_waits_for_a_confirmation(box, visit, content):
    box.take(opened(1))
    client = visit(box, Role.TRIAGE)
    client.post("/import?name=saved", content=content)
    box.work()
    page = client.get("/import").text
    assert listed(box) == [(NAME, 1)]
    assert f"File under {NAME}" in page and "--repo" not in page and "<b>row" not in page
    assert "data-busy" not in page

    for _ in range(3):
        assert client.post("/import/1/repository", data={"belongs": "true", "name": OTHER}).status_code == 200
        box.work()
        client.post("/import?name=saved", content=content)
    assert [repo for repo, _ in listed(box)] == [NAME, NAME] and parts_kept(box) == 0
    assert "File under" not in client.get("/import").text
    late = client.post("/import/1/repository", data={"belongs": "false"})
    assert late.status_code == 409 and f"filed under {NAME}" in late.text


def test_the_operator_says_which_repository_and_only_the_unnamed_go_there(quick_box, visit):
    client = visit(quick_box, operator=True)
    client.post(f"{ROOT}/import", content=export(issue_json(1), ROW))
    quick_box.work()
    assert f'<option value="{NAME}">' in client.get(f"{ROOT}/import").text
    form = {"belongs": "true", "on": "/import", "form": forms.name_of("/import/1/repository", {})}
    refused = client.post(f"{ROOT}/import/1/repository", data=form | {"name": "other"})
    assert refused.status_code == 400 and 'value="other"' in refused.text and "as owner/name" in refused.text
    client.post(f"{ROOT}/import/1/repository", data=form | {"name": OTHER})
    quick_box.work()
    assert listed(quick_box) == [(OTHER, 7), (NAME, 1)]
    assert "2 events, 2 new" in client.get(f"{ROOT}/import").text

    forgetting.forget_repository(
        quick_box.context, *(r for r in quick_box.context.repositories() if r.name == OTHER)
    )
    assert quick_box.tables_that_hold(OTHER) == set()


def test_what_is_left_out_or_unanswered_for_a_week_loses_its_bytes(quick_box, visit):
    quick_box.take(opened(1))
    client = visit(quick_box)
    for content in (export(ROW), PULL):
        client.post("/import", content=content)
    quick_box.work()
    client.post("/import/1/repository", data={"belongs": "false"})
    stored_uploads.discard_abandoned(quick_box.context)
    assert parts_kept(quick_box) == 1 and quick_box.tables_that_hold("from nowhere") == set()
    quick_box.clock.advance(days=8)
    stored_uploads.discard_abandoned(quick_box.context)
    assert parts_kept(quick_box) == 0 and listed(quick_box) == [(NAME, 1)]
    assert client.get("/import").text.count("1 thread without a repository left out") == 2


def test_an_upload_is_answered_and_taken_back_only_where_it_was_made(quick_box, visit):
    quick_box.take(opened(1))
    visit(quick_box, operator=True).post(f"{ROOT}/import", content=export(ROW, issue_json(2)))
    quick_box.work()
    client = visit(quick_box)
    answers = [
        client.post(f"/import/1/{what}", data={"belongs": "true"}) for what in ("repository", "take-back")
    ]
    assert [each.status_code for each in (*answers, client.get("/import/1/take-back"))] == [404] * 3


def test_no_problem_speaks_of_the_command_line(quick_box, visit):
    quick_box.take(opened(1))
    client = visit(quick_box)
    for content in ('{"a": 1}', "12:00:01 ERROR it broke", "<Catch2TestRun></Catch2TestRun>", "earlier"):
        client.post("/import", content=content)
    quick_box.work()
    with quick_box.store.write() as connection:
        stored = ["a.txt: this GitHub page does not name its repository; give it with --repo OWNER/NAME"]
        connection.execute(update(uploads).where(uploads.c.id == 4).values(problems=stored))
    page = client.get("/import").text
    assert all(words in page for words in ("not an issue", "like a log", "own format", "name its repository"))
    assert "--" not in page and "`triagebox" not in page
