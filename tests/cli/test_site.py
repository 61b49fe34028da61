import json

import pytest

from app.auth import installations
from app.events import Deleted, Repo
from app.store.repositories import RepositoryIndex
from tests.examples import NAME, at
from tests.harness import run
from tests.web.site.reading import HOME, PUBLIC, faults, files, flaky, holding, pages, write


def test_json_gives_the_number_of_pages(quick_box, tmp_path):
    quick_box.take(flaky(1), flaky(1, repo=Repo("example-org/gadgets", github_id=2, private=False)))
    result = write(quick_box, out := tmp_path / "new/site", "--json", "--repo", NAME.upper())
    assert json.loads(result.stdout) == {"pages": len(pages(out))}
    assert holding(out, "gadgets") == [] and faults(out) == []


def test_a_rerun_removes_a_deleted_thread_and_keeps_the_users_files(box, tmp_path):
    box.take(flaky(1), flaky(2, 1, "Flaky test: test_resume fails with regretted words"))
    write(box, out := tmp_path / "site")
    assert f"{HOME}/threads/2.html" in holding(out, "regretted")
    (out / HOME / "threads/3.html").write_text("theirs")
    box.take(Deleted(repo=PUBLIC, source="webhook", number=2, at=at(5)))
    write(box, out)
    assert holding(out, "regretted") == [] and faults(out) == [f"{HOME}/threads/3.html"]


@pytest.mark.parametrize(
    ("folder", "options", "words"),
    [
        ("", [], "index.html would be overwritten"),
        ("index.html", [], "is not a folder"),
        ("new", ["--repo", "example-org/nonesuch"], "no repository example-org/nonesuch"),
    ],
)
def test_wrong_use_changes_nothing(quick_box, tmp_path, folder, options, words):
    quick_box.take(flaky(1))
    (out := tmp_path / "site").mkdir()
    (out / "index.html").write_text("theirs")
    result = write(quick_box, out / folder, "--json", *options, status=2)
    assert words in result.stderr and result.stdout == "" and files(out) == {"index.html": "theirs"}


def test_a_folder_that_cannot_be_made_is_a_message(quick_box, tmp_path):
    (tmp_path / "file").touch()
    assert "could not be written" in write(quick_box, tmp_path / "file/site", status=1).stderr


def test_an_empty_store_gives_an_empty_site(quick_box, tmp_path):
    assert "the store has no repository yet" in write(quick_box, tmp_path / "site").stderr


def test_a_mistyped_store_removes_no_site(quick_box, tmp_path):
    quick_box.take(flaky(1))
    write(quick_box, out := tmp_path / "site")
    before = files(out)
    assert run("site", out, env={"TRIAGEBOX_DATA_DIR": str(tmp_path / "typo")}).exit_code == 2
    assert files(out) == before


def test_a_page_that_should_go_and_was_edited_is_an_error_but_other_line_ends_are_no_edit(
    quick_box, tmp_path
):
    quick_box.take(flaky(1), flaky(2), flaky(3))
    write(quick_box, out := tmp_path / "site")
    for page in out.rglob("*.html"):
        page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    (out / HOME / "threads/3.html").write_text("edited")
    quick_box.take(*(Deleted(repo=PUBLIC, source="webhook", number=n, at=at(5)) for n in (2, 3)))
    assert "3.html" in write(quick_box, out, status=1).stderr
    assert sorted(page.name for page in (out / HOME / "threads").glob("?.html")) == ["1.html", "3.html"]


def test_an_unfinished_sync_is_said_and_is_a_gap_in_health(quick_box, tmp_path):
    quick_box.take(flaky(1))
    with quick_box.store.write() as connection:
        installations.set_source(connection, RepositoryIndex(connection).find(NAME).id, enrolled=True)
    write(quick_box, out := tmp_path / "site")
    assert {"index.html", f"{HOME}/health.html"} <= set(holding(out, "has not finished"))
