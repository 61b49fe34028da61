import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
import typer
from sqlalchemy import select

from app.cli import lists
from app.events import Trust
from app.imports import months, ponymail
from app.imports.list_import import import_list
from app.store.tables.core import events
from tests.harness import free_port
from tests.imports.fake_archive import LIST
from tests.shared_data import DATA, needs_data

WINTER = ["2020-12", "2021-01", "2021-02"]


@pytest.fixture
def winter(archive):
    for day in ("2020-12-31", "2021-01-01", "2021-01-31", "2021-02-10", "2021-03-01"):
        archive.add(day)
    return archive


def comments(box):
    return [comment["at"][:10] for comment in box.show("apache/example#7")["comments"]]


def test_months_are_fetched_once_unless_asked_again(box, winter):
    assert import_list(box.context, LIST, months.between("2020-12", "2021-02")).tally.new == 4
    assert comments(box) == ["2020-12-31", "2021-01-01", "2021-01-31", "2021-02-10"]
    assert import_list(box.context, LIST, WINTER).already_done == 3
    assert winter.asked == WINTER
    tally = import_list(box.context, LIST, WINTER, again=True).tally
    assert (tally.events, tally.new, winter.asked) == (4, 0, WINTER * 2)
    with box.store.read() as connection:
        assert set(connection.scalars(select(events.c.trust))) == {Trust.IMPORTED}


@pytest.mark.parametrize(("month", "day", "downloads"), [(2, 28, 2), (3, 1, 2), (3, 3, 1)])
def test_a_month_is_finished_only_when_late_mail_is_in(quick_box, winter, month, day, downloads):
    quick_box.clock.now = datetime(2021, month, day, 12, tzinfo=UTC)
    for _ in range(2):
        import_list(quick_box.context, LIST, ["2021-02"])
    assert len(winter.asked) == downloads


@pytest.mark.parametrize("fault", ["cut", "cut by a proxy", 502])
def test_a_broken_month_is_left_for_the_next_run(quick_box, winter, fault):
    winter.faults["2021-01"] = [fault] * 3
    failures = []
    assert import_list(quick_box.context, LIST, WINTER, on_failure=failures.append).tally.failed == 1
    assert failures[0].origin == f"{LIST} 2021-01"
    assert comments(quick_box) == ["2020-12-31", "2021-02-10"]
    winter.asked.clear()
    assert import_list(quick_box.context, LIST, WINTER).tally.new == 2
    assert winter.asked == ["2021-01"]


def test_one_cut_is_mended_by_trying_again(quick_box, winter):
    winter.faults["2021-01"] = ["cut"]
    tally = import_list(quick_box.context, LIST, WINTER).tally
    assert (tally.events, tally.failed) == (4, 0)


def test_a_reply_that_cannot_prove_its_end_does_not_finish_the_month(quick_box, winter):
    winter.faults["2021-01"] = ["unframed"]
    assert import_list(quick_box.context, LIST, WINTER).tally.new == 4
    assert import_list(quick_box.context, LIST, WINTER).already_done == 2


@pytest.mark.parametrize(("fault", "said"), [("page", "other than mail"), (404, "404"), (429, "later")])
def test_an_archive_that_will_not_serve_is_asked_only_once(quick_box, winter, fault, said):
    winter.faults["*"] = [fault]
    failures = []
    import_list(quick_box.context, LIST, WINTER, on_failure=failures.append)
    assert said in failures[0].reason
    assert winter.asked == ["2020-12"]


def test_an_unreachable_archive_names_the_setting():
    for url in (f"http://127.0.0.1:{free_port()}", "not a URL"):
        with (
            pytest.raises(ponymail.ArchiveError, match="ARCHIVE_URL"),
            ponymail.download(url, LIST, "2021-01"),
        ):
            pass


def test_an_endless_download_is_refused(winter, monkeypatch):
    monkeypatch.setattr(ponymail, "MAX_BYTES", 100)
    with pytest.raises(ponymail.ArchiveError, match="limit"), ponymail.download(winter.url, LIST, "2021-01"):
        pass


def test_empty_months_count_only_once_the_list_has_shown_mail(quick_box, archive):
    import_list(quick_box.context, LIST, WINTER)
    archive.add("2021-01-05")
    assert import_list(quick_box.context, LIST, WINTER).tally.new == 1
    assert import_list(quick_box.context, LIST, WINTER).already_done == 3


@pytest.mark.parametrize("text", ["2021", "2021-13", "2021-01-01", "21-01", "1900-01", "lte=30d", ""])
def test_what_is_not_a_month_is_refused(text):
    with pytest.raises(ValueError, match="not a month"):
        months.parse(text)


def test_the_command_says_what_it_left_out_and_fails_for_a_list_without_any_mail(winter, capsys):
    assert lists.import_list(LIST.upper(), "2021-1", "2021-02", False).new == 3
    assert lists.import_list(LIST, "2020-12", "2021-02", False).new == 1
    assert capsys.readouterr().err == "Months already imported: 2 of 3. --again downloads them anew.\n"
    assert lists.import_list(LIST, "2021-06", "2021-06", False).failed == 0
    assert lists.import_list("isues@example.apache.org", "2021-01", "2021-01", False).failed == 1
    assert "Is the list public" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        (None, "2021-01", None),
        (LIST, None, None),
        (LIST, "2021-02", "2021-01"),
        (LIST, "2999-01", None),
        ("x", "2021-01", None),
    ],
)
def test_wrong_use_of_the_command_downloads_nothing(archive, options):
    with pytest.raises(typer.Exit) as caught:
        lists.import_list(*options, False)
    assert (caught.value.exit_code, archive.asked) == (2, [])


@needs_data
def test_a_real_month_gives_its_forty_threads(quick_box, archive):
    real = min((DATA / "mail" / "gitbox").glob("maven-dev-2017-11-*")).read_bytes()
    archive.mbox = lambda *_: real
    assert import_list(quick_box.context, "dev@maven.apache.org", ["2017-11"]).tally.failed == 0
    assert len(quick_box.list()) == 40


def test_one_cause_in_many_months_is_said_once(archive, capsys):
    for month in WINTER:
        archive.add(f"{month}-05", "garbage\n")
    assert lists.import_list(LIST, WINTER[0], WINTER[-1], False).failed == 3
    [line] = capsys.readouterr().err.splitlines()
    assert "it has no mail headers (3 times" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_temporary_folder_is_named(winter, capsys, monkeypatch):
    where = tempfile.gettempdir()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: Path("/dev/full").open("w+b"))  # noqa: SIM115
    assert lists.import_list(LIST, WINTER[0], WINTER[-1], False).failed == 1
    assert f"temporary folder {where}: No space left on device" in capsys.readouterr().err
