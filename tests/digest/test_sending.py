from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient
from pydantic import SecretStr
from selectolax.lexbor import LexborHTMLParser

from app import tasks
from app.context import Context
from app.digest import queries as digests
from app.digest import send as digest_send
from app.digest import smtp
from app.flakes import flake_corrections
from app.store.tables.mail import digest_mails
from app.web.application import create_app
from tests import examples
from tests.digest import project
from tests.digest.project import ANN, BOB, LIST, flaky
from tests.survival.fleet import count

EVERYONE = [ANN, BOB, LIST]


def set_up(box):
    """A project with a new flaky test, a minute before its Monday digest."""
    box.take(flaky(1, 1, "test_a"))
    project.configure(box, people=[ANN, "Bob@example.org", LIST], lists=[LIST])
    box.clock.now = datetime(2024, 3, 11, 8, 59, tzinfo=UTC)
    assert tick(box) == 0
    return box


@pytest.fixture
def monday(office, box):
    return set_up(box)


@pytest.fixture
def quick_monday(office, quick_box):
    return set_up(quick_box)


def tick(box, **later):
    box.clock.advance(**later)
    before = count(box, digest_mails, digest_mails.c.status == "sent")
    digest_send.queue_due(box.context)
    box.run_tasks("mail", "digest-mail")
    return count(box, digest_mails, digest_mails.c.status == "sent") - before


def history(box):
    with box.store.read() as connection:
        return digests.history(connection, project.repository(box).id)


def statuses(box):
    return [found.status for found in history(box)[0].mails]


def test_everyone_gets_it_once_at_the_hour_over_tls(office, monday):
    assert (tick(monday, minutes=1), tick(monday, minutes=1), tick(monday, days=2)) == (3, 0, 0)
    assert (office.recipients(), office.encrypted, statuses(monday)) == (EVERYONE, [True] * 3, ["sent"] * 3)
    received = office.mail_to(ANN)
    assert (received["To"], received["Subject"]) == (
        ANN,
        "[example-org/widgets] Flaky tests, 2024-W10: 1 new",
    )
    assert [part.get_content_type() for part in received.iter_parts()] == ["text/plain", "text/html"]
    assert received["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    on_the_list = office.mail_to(LIST)
    everything = [str(on_the_list.items()), *(part.get_content() for part in on_the_list.iter_parts())]
    assert "unsubscribe" not in " ".join(everything).lower()


def test_several_workers_send_it_once(office, monday):
    monday.clock.advance(minutes=1)
    contexts = [Context(monday.context.settings, monday.store, monday.clock) for _ in range(4)]
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda each: (digest_send.queue_due(each), digest_send.deliver(each)), contexts))
    assert statuses(monday) == ["sent"] * 3
    assert office.recipients() == EVERYONE


def test_a_quiet_week_sends_nothing(office, quick_monday):
    assert (tick(quick_monday, minutes=1), tick(quick_monday, weeks=1)) == (3, 0)
    assert [(week.week, week.quiet) for week in history(quick_monday)] == [
        ("2024-W11", True),
        ("2024-W10", False),
    ]


def test_a_quiet_week_is_sent_where_the_settings_ask_for_it(office, quick_monday):
    project.configure(quick_monday, lists=[LIST], quiet_weeks=True)
    assert (tick(quick_monday, minutes=1), tick(quick_monday, weeks=1)) == (1, 1)
    assert office.received[-1][1]["Subject"].endswith("2024-W11: a quiet week")


def test_a_week_in_which_issues_were_only_closed_without_a_fix_sends_nothing(office, quick_monday):
    tick(quick_monday, minutes=1)
    quick_monday.take(examples.closed(1, project.day(8)))
    assert project.preview(quick_monday, "2024-W11").digest.closed_unfixed
    assert tick(quick_monday, weeks=1) == 0


def test_a_mail_that_is_tried_again_leaves_out_what_was_dismissed_meanwhile(office, monday):
    def dismiss(test):
        flake_corrections.dismiss(monday.context, project.repository(monday), test, examples.MAINTAINER)

    monday.take(flaky(2, 2, "test_b"))
    office.refusals = dict.fromkeys([ANN, BOB], "451 Later")
    tick(monday, minutes=1)
    dismiss("test_a")
    del office.refusals[ANN]
    tick(monday, minutes=5)
    told = {to: mail.get_body(["plain"]).get_content() for to, mail in office.received}
    assert ("test_a" in told[LIST], "test_a" in told[ANN], "test_b" in told[ANN]) == (True, False, True)
    dismiss("test_b")
    office.refusals = {}
    assert (tick(monday, hours=1), statuses(monday)) == (0, ["sent", "cancelled", "sent"])


def test_a_bad_address_fails_alone_and_a_refused_mail_is_tried_again(office, monday):
    office.refusals = {ANN: "550 5.1.1 No such user", BOB: "451 4.7.1 Greylisted"}
    assert tick(monday, minutes=1) == 1
    assert statuses(monday) == ["failed", "pending", "sent"]
    assert history(monday)[0].mails[0].error == "550 5.1.1 No such user"
    office.refusals = {}
    assert (tick(monday, minutes=4), tick(monday, minutes=1)) == (0, 1)
    assert office.recipients() == [BOB, LIST]


def test_a_refusal_that_is_our_fault_waits_to_be_mended_and_a_dead_address_does_not(office, quick_monday):
    office.refusals = {ANN: "550 relay not permitted", BOB: "550 5.7.1 No such user!"}
    office.data_answer = "554 5.7.1 Spam message rejected"
    assert (tick(quick_monday, minutes=1), statuses(quick_monday)) == (0, ["pending", "failed", "pending"])
    assert "TRIAGEBOX_SMTP_URL" in history(quick_monday)[0].mails[0].error
    office.refusals, office.data_answer = {}, None
    tick(quick_monday, minutes=5)
    assert office.recipients() == [ANN, LIST]


def test_a_server_that_cannot_be_used_is_tried_again(office, quick_monday):
    settings = quick_monday.context.settings
    settings.smtp_url = SecretStr(office.url.replace("word", "wrong"))
    assert tick(quick_monday, minutes=1) == 0
    assert "refused the login" in history(quick_monday)[0].mails[0].error
    settings.smtp_url = SecretStr(office.url)
    assert tick(quick_monday, minutes=5) == 3


def test_trying_again_has_an_end(office, quick_monday):
    office.data_answer = "452 4.3.1 Disk full"
    for _ in range(25):
        tick(quick_monday, hours=6)
    assert [(m.status, m.attempts) for m in history(quick_monday)[0].mails] == [("failed", 24)] * 3
    assert len(quick_monday.tasks(tasks.c.is_set_aside)) == 3


def test_a_mail_that_may_have_arrived_is_not_repeated(office, quick_monday):
    office.hangs_up_after_data = True
    tick(quick_monday, minutes=1)
    tick(quick_monday, days=1)
    assert (office.recipients(), statuses(quick_monday)) == (EVERYONE, ["unconfirmed"] * 3)


def test_a_dead_workers_mail_is_sent_when_its_lease_ends(office, monday, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(smtp.Session, "send", die)
        tick(monday, minutes=1)
    assert (tick(monday, seconds=59), tick(monday, seconds=1)) == (2, 1)
    assert office.recipients() == EVERYONE


def test_after_downtime_one_mail_covers_the_missed_weeks(office, quick_monday):
    box = quick_monday
    tick(box, minutes=1)
    office.received.clear()
    box.context = Context(box.context.settings, box.store, box.clock)
    assert tick(box, days=23) == 0, "the sources have not caught up yet"
    box.take(flaky(2, 8, "test_b"), flaky(3, 22, "test_c"))
    assert tick(box, minutes=10) == 3
    assert office.mail_to(LIST).get_body(["plain"]).get_content().splitlines()[:2] == [
        "example-org/widgets, 11 to 31 Mar 2024",
        "Flaky tests: 2 new",
    ]
    assert project.preview(box, "2024-W13").digest.week.days == 21


def test_a_change_of_day_neither_repeats_nor_skips_a_day(office, quick_monday):
    tick(quick_monday, minutes=1)
    project.configure(quick_monday, lists=[LIST], day="wednesday")
    for _ in range(17):
        tick(quick_monday, days=1)
    covered = [(week.since[5:10], week.until[5:10]) for week in reversed(history(quick_monday))]
    assert covered == [("03-04", "03-11"), ("03-11", "03-20"), ("03-20", "03-27")]


def test_recipients_added_in_midweek_wait_for_the_next_digest(office, quick_box):
    quick_box.take(flaky(1, 1, "test_a"), flaky(2, 8, "test_b"))
    project.configure(quick_box, lists=[LIST])
    quick_box.clock.now = datetime(2024, 3, 14, 9, tzinfo=UTC)
    assert [tick(quick_box, days=days) for days in (0, 1, 3)] == [0, 0, 1]
    assert office.mail_to(LIST)["Subject"].endswith("2024-W11: 1 new")


def test_someone_taken_off_while_a_mail_waits_does_not_get_it(office, quick_monday):
    office.refusals = {ANN: "451 Later"}
    tick(quick_monday, minutes=1)
    office.refusals = {}
    project.configure(quick_monday, lists=[LIST])
    assert statuses(quick_monday)[0] == "cancelled"
    assert (tick(quick_monday, hours=1), statuses(quick_monday)[0]) == (0, "cancelled")


def test_a_long_link_arrives_whole(office, quick_monday):
    base = quick_monday.context.settings.base_url = f"https://{'long.' * 20}example.org"
    tick(quick_monday, minutes=1)
    assert dict(office.mail_to(ANN).raw_items())["List-Unsubscribe"].startswith(f"<{base}/unsubscribe/")


def test_without_a_dashboard_people_are_told_to_write(office, quick_monday):
    quick_monday.context.settings.base_url = None
    tick(quick_monday, minutes=1)
    assert office.mail_to(ANN)["List-Unsubscribe"] == "<mailto:triage@example.org?subject=unsubscribe>"
    assert "List-Unsubscribe-Post" not in office.mail_to(ANN)


def unsubscribe_path(office, address):
    return office.mail_to(address)["List-Unsubscribe"].strip("<>").removeprefix("https://triage.example.org")


def next_weeks_recipients(office, box, number):
    office.received.clear()
    box.take(flaky(number, 7 * (number - 1), f"test_{number}"))
    tick(box, weeks=1)
    return office.recipients()


def test_the_link_asks_on_get_and_unsubscribes_on_post(office, monday):
    tick(monday, minutes=1)
    path, stranger = (
        unsubscribe_path(office, BOB),
        TestClient(create_app(monday.context), follow_redirects=False),
    )
    assert "Unsubscribe from the digest?" in stranger.get(path).text
    assert next_weeks_recipients(office, monday, 2) == EVERYONE
    for _ in range(2):
        assert stranger.post(path, data={"List-Unsubscribe": "One-Click"}).status_code == 200
    assert next_weeks_recipients(office, monday, 3) == [ANN, LIST]
    assert "subscribed again" in stranger.post(f"{path}/undo").text
    assert next_weeks_recipients(office, monday, 4) == EVERYONE


def test_without_https_there_is_no_one_click_and_the_link_still_works(office, quick_monday):
    quick_monday.context.settings.base_url = "http://triage.example.org"
    tick(quick_monday, minutes=1)
    mail, stranger = office.mail_to(BOB), TestClient(create_app(quick_monday.context))
    link = mail["List-Unsubscribe"].strip("<>")
    assert "List-Unsubscribe-Post" not in mail
    assert link in mail.get_body(["plain"]).get_content()
    form = LexborHTMLParser(stranger.get(link).text).css_first("form")
    assert "You are unsubscribed" in stranger.post(form.attributes["action"]).text
    assert next_weeks_recipients(office, quick_monday, 2) == [ANN, LIST]


def test_a_link_that_we_did_not_sign_tells_and_does_nothing(office, quick_monday):
    tick(quick_monday, minutes=1)
    path, stranger = unsubscribe_path(office, BOB), TestClient(create_app(quick_monday.context))
    for wrong in (path[:-1], path + "é", path.replace("/1-", "/2-"), "/unsubscribe/1-", "/unsubscribe/%00"):
        answer = stranger.post(wrong)
        assert answer.status_code == 404
        assert "example-org" not in answer.text
    assert next_weeks_recipients(office, quick_monday, 2) == EVERYONE
