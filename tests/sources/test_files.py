import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from app.sources import files, limits
from tests.sources.example_mail import comment_mail, kinds, mbox, read_saved

MBOX = mbox(comment_mail(1), comment_mail(2))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./lists/dev")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def write(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "nul": lambda text: text.replace("e", "e\0").encode(),
    "hard spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "blank lines first": lambda text: b"\n\n" + text.encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "tar": lambda text: tarred(text.encode()),
    "nested": lambda text: zipped(
        {"a.zip": zipped({"b.gz": gzip.compress(text.encode()), "__MACOSX/b": "?"})}
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", [MBOX, comment_mail()], ids=["mbox", "eml"])
def test_how_a_file_was_saved_changes_nothing(tmp_path, text, saving):
    expected = read_saved(tmp_path, text)
    assert set(kinds(expected)) == {"Commented"}
    assert read_saved(tmp_path, SAVINGS[saving](text)) == expected


@pytest.mark.parametrize("data", [MBOX.encode(), zipped({"dev": MBOX})], ids=["mbox", "zip"])
def test_standard_input_has_no_size(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [event.number for event in files.read(Path("-"))] == [1, 2]
    assert files.total_size(Path("-")) is None


def test_a_folder_is_read_in_order_without_housekeeping(tmp_path):
    wanted = ["a/.Lists/cur/1", "a/cur/2:2,S", "a/new/3", "b.eml", "tmp/5"]
    write(tmp_path, {name: comment_mail(number) for number, name in enumerate(wanted, start=1)})
    write(tmp_path, dict.fromkeys(["a/tmp/9", "a/dovecot.index", ".git/HEAD", ".DS_Store"], "junk"))
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [event.number for event in files.read(tmp_path)] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("prefix", ["", "repositories/widgets/"])
def test_only_the_threads_of_a_github_backup_are_read(tmp_path, prefix):
    issue = '{"number": 1, "title": "A title", "html_url": "https://github.com/example/widgets/issues/1"}'
    others = [
        "repository/README.md",
        "repository/issues/2.json",
        "wiki/Home.md",
        "issues/attachments/1/a.png",
    ]
    write(tmp_path, {prefix + name: "junk" for name in others} | {prefix + "issues/1.json": issue})
    write(tmp_path, {"last_update": "junk", prefix + "labels/labels.json": "junk"})
    write(tmp_path, {prefix.replace("widgets", "quiet") + "repository/README.md": "junk"})
    assert kinds(files.read(tmp_path)) == ["Snapshot"]


def test_progress_adds_up_to_the_size(tmp_path):
    write(tmp_path, {"a.mbox": MBOX * 200, "unknown": "?" * 300_000})
    (tmp_path / "b.zip").write_bytes(zipped({"dev": MBOX}))
    steps = []
    list(files.read(tmp_path, progress=steps.append))
    assert sum(steps) == files.total_size(tmp_path) and len(steps) > 3


def test_a_cut_gzip_keeps_the_whole_mails_before_the_cut(tmp_path):
    noise = random.Random(0)
    packed = gzip.compress(
        mbox(*(comment_mail(n, noise.randbytes(200).hex()) for n in range(1, 101))).encode()
    )
    *events, failure = read_saved(tmp_path, packed[: len(packed) // 2])
    assert 40 < len(events) < 60 and {len(event.body) for event in events} == {400}
    assert "cut short" in failure.reason and f"message {len(events) + 1} " in failure.origin


def test_a_bad_member_is_named_and_the_rest_is_read(tmp_path):
    *events, failure = read_saved(tmp_path, zipped({"a.png": b"\x89PNG", "b.mbox": MBOX}))
    assert failure.origin.endswith("saved/a.png") and len(events) == 2


def test_an_mbox_whose_start_is_cut_off(tmp_path):
    assert kinds(read_saved(tmp_path, MBOX[300:])) == ["Failed", "Commented"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Dear diary", "Accepted are mail"),
        (
            b"[2021-03-01T06:10:05.320Z] FAILED test_a\n",
            "a log, not a thread; read it with `triagebox analyze`",
        ),
        (b"Instantly share code, notes, and snippets.\n", "a gist, not a thread"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
        (zipped({"dev": MBOX})[:-30], "archive is damaged"),
        (zipped({"a": zipped({"b": gzip.compress(tarred(b"x"))})}), "layers deep"),
        (b"<html>" + b"<div>" * 100_000, "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_one_failure_with_its_cause(tmp_path, content, cause):
    (failure,) = read_saved(tmp_path, content)
    assert cause in failure.reason


def test_a_missing_file_and_an_empty_one_fail(tmp_path):
    (failure,) = files.read(tmp_path / "missing")
    assert "No such file" in failure.reason
    assert [failure.reason for failure in read_saved(tmp_path, b"")] == ["it is empty"]


def test_a_bomb_stops_the_whole_archive(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 0)
    monkeypatch.setattr(limits, "MAX_EXPANSION_RATIO", 20)
    (failure,) = read_saved(tmp_path, zipped({str(n): bytes(1_000_000) for n in range(5)}))
    assert "times its size" in failure.reason


def test_json_lines_whose_first_line_is_damaged(tmp_path):
    rows = 'tle": "Cut"}\n{"number": 2, "title": "Whole"}\n'
    assert kinds(read_saved(tmp_path, rows, repo="example/widgets")) == ["Failed", "Snapshot"]
