"""What the user names is read, or the command says why not."""

import gzip
import io
import json
import os
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.examples import NAME, issue_json
from tests.harness import json_lines, run
from tests.sources.example_mail import comment_mail, mbox

REPORT = '<testsuite><testcase classname="Cart" name="sum"><failure message="no"/></testcase></testsuite>'
BESIDE = {
    "Cart.txt": "Tests run: 1, FAILURE",
    "index.html": "<html><p>A page</p></html>",
    "output.bin": "",
    "results.json": '{"passed": 0}',
    "summary.xml": '<?xml version="1.0"?>\n<failsafe-summary/>',
}
NOISE = dict.fromkeys([".git/a.xml", "__MACOSX/a.xml", "._a.xml", ".DS_Store"], "junk")
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def folder(path, members):
    path.mkdir()
    for name, content in members.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(content)
    return path


def zip_file(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def tar_file(path, members):
    with tarfile.open(path, "w:gz", format=tarfile.GNU_FORMAT) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return path


def imported(*paths, **more):
    """The exit status, the events, the failures and standard error."""
    result = run("import", *paths, "--repo", NAME, "--json", **more)
    [tally] = json_lines(result)
    return result.exit_code, tally["events"], tally["failed"], result.stderr


@pytest.mark.parametrize("pack", [zip_file, tar_file])
@pytest.mark.parametrize(
    ("members", "events"),
    [
        ({"../target/reports/a.xml": REPORT}, 1),
        ({".tox/py311/a.xml": REPORT, ".tox/py311/pyvenv.cfg": "home = /usr"}, 1),
        ({".tox/a.xml": REPORT, "target/b.xml": REPORT.replace("sum", "tax")}, 2),
        ({"home/a/.thunderbird/Inbox": mbox(comment_mail().replace("é", "e")), ".thunderbird/a.js": "x"}, 1),
    ],
    ids=["parent", "tox", "both", "thunderbird"],
)
def test_hidden_folders_in_an_archive_are_read(tmp_path, pack, members, events):
    assert imported(pack(tmp_path / "packed", members | NOISE)) == (0, events, 0, "")


@pytest.mark.parametrize("pack", [folder, zip_file, tar_file])
@pytest.mark.parametrize(
    "members", [{}, NOISE, {"a.mbox": ""}, BESIDE], ids=["none", "noise", "empty", "logs"]
)
def test_a_path_with_nothing_to_read_fails_even_beside_a_report(tmp_path, pack, members):
    good = folder(tmp_path / "good", {"a.xml": REPORT})
    status, events, _, errors = imported(good, pack(tmp_path / "useless", members))
    assert (status, events) == (1, 1)
    assert errors.startswith(str(tmp_path / "useless"))


@pytest.mark.parametrize("pack", [folder, zip_file, tar_file])
@pytest.mark.parametrize("content", ["", "\0" * 99, "<?xml vers", "<testsui", "junk", "<html>502</html>"])
def test_a_spoilt_report_fails_and_logs_beside_it_do_not(tmp_path, pack, content):
    status, events, failed, errors = imported(
        pack(tmp_path / "r", {"a.xml": REPORT, "b.xml": content} | BESIDE)
    )
    assert (status, events, failed) == (1, 1, 1)
    assert "r/b.xml: the report is " in errors


def test_a_named_file_is_not_passed_over_beside_a_report(tmp_path):
    reports = folder(tmp_path / "r", {"a.xml": REPORT} | BESIDE)
    assert imported(reports) == (0, 1, 0, "")
    status, events, failed, errors = imported(reports / "a.xml", reports / "Cart.txt")
    assert (status, events, failed) == (1, 1, 1) and "Cart.txt: this looks like a log" in errors


def test_a_dangling_link_is_named(tmp_path):
    reports = folder(tmp_path / "r", {"a.xml": REPORT})
    (reports / "b.xml").symlink_to("gone")
    assert "b.xml: cannot open it: No such file" in imported(reports)[3]


def test_a_quiet_month_in_a_folder_and_an_empty_list_are_no_failures(tmp_path):
    assert imported(folder(tmp_path / "m", {"1.mbox": mbox(comment_mail()), "2.mbox": ""})) == (0, 1, 0, "")
    assert imported("-", input="[]") == (0, 0, 0, "")


@pytest.mark.parametrize("command", ["import", "analyze", "classify", "duplicates"])
@pytest.mark.parametrize(
    "content", [b"", b"\r\n", gzip.compress(b"", mtime=0)], ids=["none", "blank", "gzip"]
)
def test_empty_input_fails(tmp_path, command, content):
    (tmp_path / "file").write_bytes(content)
    for result in (run(command, tmp_path / "file"), run(command, "-", input=content)):
        assert (result.exit_code, "it is empty" in result.stderr) == (1, True)


def test_analyze_finds_no_success_in_what_it_cannot_read(tmp_path):
    (tmp_path / "a.xml").write_text("<?xml vers")
    result = run("analyze", tmp_path / "a.xml", zip_file(tmp_path / "b.zip", {"a.xml": REPORT}))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "a.xml: the report is cut off" in result.stderr and "b.zip: it is a zip" in result.stderr


@pytest.mark.parametrize("pack", [folder, tar_file])
def test_names_that_are_not_utf8(tmp_path, new_database, pack):
    members = {f"{NOT_UTF8}.json": json.dumps(issue_json(1)), f"{NOT_UTF8}.txt": "junk"}
    path = pack(tmp_path / "files", members).rename(tmp_path / NOT_UTF8)
    status, events, failed, errors = imported(path, env={"TRIAGEBOX_DATABASE_URL": new_database()})
    assert (status, events, failed) == (1, 1, 1)
    assert r"caf\xe9/caf\xe9.txt: not a kind of file" in errors


def test_analyze_prints_such_a_name_as_text(tmp_path):
    (tmp_path / NOT_UTF8).write_text(REPORT)
    assert json_lines(run("analyze", tmp_path / NOT_UTF8, "--json"))[0]["file"].endswith(r"caf\xe9")


@pytest.mark.parametrize("command", ["import", "classify", "duplicates"])
def test_one_cause_is_said_once_with_its_count(command):
    rows = [{"repo": NAME, "number": n, "title": "T", "created_at": f"Day {n} of May"} for n in range(500)]
    result = run(command, "-", input="\n".join([*map(json.dumps, rows), "{oops}"]))
    assert result.exit_code == 1
    [line] = [line for line in result.stderr.splitlines() if "ISO 8601" in line]
    assert line.startswith("standard input, line 1: field `created_at`: 'Day 0 of May'")
    assert line.endswith("(500 times: also line 2; line 3; line 4; line 5; and 495 more)")
    assert "line 501: not valid JSON" in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("pack", [zip_file, tar_file])
def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch, pack):
    packed = gzip.compress(pack(tmp_path / "packed", {"a.xml": REPORT}).read_bytes())
    where = tempfile.gettempdir()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: Path("/dev/full").open("w+b"))  # noqa: SIM115
    status, _, _, errors = imported("-", input=packed)
    assert status == 1 and f"temporary folder {where}: No space left on device" in errors


def test_a_report_is_read_in_the_charset_that_it_declares(tmp_path):
    report = '<?xml version="1.0" encoding="ISO-8859-2"?>' + REPORT.replace("sum", "łódź")
    (tmp_path / "a.xml").write_bytes(report.encode("iso-8859-2"))
    assert json_lines(run("analyze", tmp_path / "a.xml", "--json"))[0]["failed_tests"] == ["Cart.łódź"]
