import gzip
import json
import tempfile

import pytest
from sqlalchemy import func, select

from app import tasks
from app.events import Repo
from app.imports import file_import, upload_import
from app.roles import Role
from app.store.repositories import RepositoryIndex
from app.store.tables.operations import upload_parts, uploads
from app.web.dashboard import uploads as pages
from tests.examples import NAME, issue_json, opened, repository_json
from tests.harness import Box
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

    def hang_until_another_has_finished(*arguments):
        monkeypatch.setattr(file_import, "store_outcomes", store)
        with Box(box.url, box.clock) as second:
            assert second.run_tasks("uploads", "upload") == 0
            box.clock.advance(seconds=tasks.LEASE.total_seconds() + 1)
            second.work()
        assert len(box.list()) == 8
        return store(*arguments)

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
