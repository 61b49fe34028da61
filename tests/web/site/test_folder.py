import hashlib
import json
from itertools import count
from pathlib import Path

import pytest

from app.web.site.folder import MANIFEST, Refused, update
from tests.web.site.reading import files

OLD = {"index.html": b"old", "a/b/gone.html": b"gone", "a/same.html": b"same"}
NEW = {"index.html": b"new", "c/new.html": b"new", "a/same.html": b"same"}


def own(folder):
    return {name: text.encode() for name, text in files(folder).items() if name != MANIFEST}


def test_a_rerun_removes_only_what_was_written_before(out):
    update(out, OLD)
    (out / "CNAME").write_text("theirs")
    (out / "a/notes.html").write_text("theirs")
    assert update(out, NEW) == []
    assert own(out) == NEW | {"CNAME": b"theirs", "a/notes.html": b"theirs"} and not (out / "a/b").exists()


@pytest.mark.parametrize("name", ["index.html", "c", "c/new.html", "c/new.html/inside", MANIFEST])
def test_what_it_did_not_write_is_never_overwritten(out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("theirs")
    with pytest.raises(Refused):
        update(out, NEW)
    assert files(out) == {name: "theirs"}


def test_a_page_that_someone_has_changed_is_theirs(out):
    update(out, OLD)
    (out / "a/b/gone.html").write_text("theirs")
    assert update(out, NEW) == update(out, NEW) == ["a/b/gone.html"]
    with pytest.raises(Refused, match="gone"):
        update(out, OLD)
    assert own(out) == NEW | {"a/b/gone.html": b"theirs"}


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "{}/outside", "..\\outside", ".git/x", ""])
def test_a_manifest_cannot_name_what_is_outside(out, tmp_path, name):
    update(out, OLD)
    (tmp_path / "outside").write_text("theirs")
    (out / MANIFEST).write_text(json.dumps({name.format(tmp_path): [hashlib.sha256(b"theirs").hexdigest()]}))
    with pytest.raises(Refused, match=MANIFEST):
        update(out, {})
    assert (tmp_path / "outside").exists() and own(out) == OLD


@pytest.mark.parametrize("name", ["a", "a/b", "a/b/gone.html", MANIFEST])
def test_no_link_is_followed(out, tmp_path, name):
    update(out, OLD)
    (outside := tmp_path / "outside").mkdir()
    (out / name).symlink_to((out / name).rename(outside / "moved"))
    before = files(outside)
    with pytest.raises(Refused):
        update(out, dict.fromkeys(OLD, b"other"))
    if name != MANIFEST:
        assert "a/b/gone.html" in update(out, {})
    assert files(outside) == before and (out / name).is_symlink()


def test_a_link_in_place_of_the_unfinished_file_is_not_written_through(out, tmp_path):
    out.mkdir()
    (out / "triagebox-site.part").symlink_to(tmp_path / "outside")
    update(out, NEW)
    assert own(out) == NEW and not (tmp_path / "outside").exists()


@pytest.mark.parametrize("following", [OLD, NEW, {}])
def test_a_run_that_is_stopped_anywhere_orphans_nothing(tmp_path, monkeypatch, following):
    def stopping(step, steps_left):
        def counted(*arguments, **options):
            if not next(steps_left):
                raise KeyboardInterrupt
            return step(*arguments, **options)

        return counted

    for allowed in count():
        update(out := tmp_path / str(allowed), OLD)
        with monkeypatch.context() as patch:
            steps_left = count(allowed, -1)
            for name in ("replace", "unlink", "rmdir"):
                patch.setattr(Path, name, stopping(getattr(Path, name), steps_left))
            try:
                update(out, NEW)
                break
            except KeyboardInterrupt:
                pass
        assert update(out, following) == [] and own(out) == following
        assert all(list(path.iterdir()) for path in out.rglob("*") if path.is_dir())
    assert allowed > 5
