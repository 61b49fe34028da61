from concurrent.futures import ThreadPoolExecutor

import pytest

from app.imports import mail_sources
from app.imports.list_import import import_list
from app.imports.mail_sources import statuses
from tests.harness import json_lines, run
from tests.imports.fake_archive import LIST, comment


def follow(box, address=LIST):
    with box.store.write() as connection:
        mail_sources.add(connection, mail_sources.Source("list", address), box.context.now())


def poll(box, **later):
    box.clock.advance(**later)
    polled = box.run_tasks("mail", "poll-list")
    box.work()
    return polled


def status(box):
    with box.store.read() as connection:
        return statuses(connection, box.context.settings, box.context.now())[0]


def days(box):
    return [found["at"][:10] for found in box.show("apache/example#7")["comments"]]


def test_a_followed_list_is_polled_every_half_hour(box, archive):
    archive.add("2024-03-01")
    archive.add("2024-05-20")
    follow(box)
    assert status(box).state == "waiting"
    assert poll(box) == 1
    assert days(box) == ["2024-05-20"]
    archive.add("2024-05-31")
    assert (poll(box, minutes=29), poll(box, minutes=1)) == (0, 1)
    assert days(box) == ["2024-05-20", "2024-05-31"]
    assert archive.asked[-1] == "dfr=2024-05-30|dto=2024-06-02"
    assert (status(box).state, status(box).news_at) == ("ok", "2024-06-01T12:30:00Z")
    box.clock.advance(hours=3)
    assert status(box).state == "stale"


def test_months_of_downtime_lose_nothing(quick_box, archive):
    follow(quick_box)
    poll(quick_box)
    missed = ["2024-06-02", "2024-07-01", "2024-07-31", "2024-09-08"]
    for day in missed:
        archive.add(day)
    quick_box.clock.advance(days=100)
    while poll(quick_box):
        pass
    assert days(quick_box) == missed


def test_a_failure_is_shown_holds_up_no_other_list_and_is_made_good(box, archive):
    archive.add("2024-05-20")
    archive.add("2024-05-21", comment("2024-05-21", 8), "notifications@example.apache.org")
    archive.faults["*"] = ["cut"] * 3
    follow(box)
    follow(box, "notifications@example.apache.org")
    poll(box)
    assert [thread["number"] for thread in box.list()] == [8]
    assert (status(box).state, status(box).succeeded_at) == ("failing", None)
    assert "broke off" in status(box).error
    poll(box, minutes=30)
    assert (status(box).state, status(box).error, days(box)) == ("ok", None, ["2024-05-20"])


def test_of_several_workers_one_polls(box, archive):
    follow(box)
    with ThreadPoolExecutor(4) as workers:
        assert sum(workers.map(lambda _: box.run_tasks("mail", "poll-list"), range(4))) == 1
    assert len(archive.asked) == 1


def test_mail_both_polled_and_imported_shows_once(quick_box, archive):
    archive.add("2024-05-20")
    follow(quick_box)
    poll(quick_box)
    import_list(quick_box.context, LIST, ["2024-05"])
    assert days(quick_box) == ["2024-05-20"]


def test_the_command_adds_lists_polls_and_removes(archive):
    assert "No list is followed" in run("follow").stdout
    assert "not polled yet" in run("follow", LIST.upper(), LIST).stdout
    assert archive.asked == []
    [found] = json_lines(run("follow", "--poll", "--json"))
    assert (found["name"], found["state"]) == (LIST, "ok")
    archive.faults["*"] = [404]
    failed = run("follow", "--poll")
    assert failed.exit_code == 1
    assert "404" in failed.stdout
    assert json_lines(run("follow", "--remove", LIST, "--json")) == []


@pytest.mark.parametrize("arguments", [["issues"], ["*@apache.org"], ["--remove"], ["--remove", LIST]])
def test_wrong_use_of_the_command(arguments):
    assert run("follow", *arguments).exit_code == 2
