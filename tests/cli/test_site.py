import json

import pytest

from app.events import Deleted, Repo
from tests.examples import NAME, at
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
