import pytest
from pydantic import SecretStr
from sqlalchemy import select

from app import mail_servers
from app.events import Trust
from app.imports import imap
from app.imports.mail_sources import statuses
from app.sources import limits
from app.store.tables.core import events
from tests.imports import fake_imap
from tests.imports.fake_archive import comment
from tests.sources.mail.test_as_delivered import eight_bit


def mails(*numbers):
    return [comment("2024-05-20", number) for number in numbers]


def poll(box, url):
    box.context.settings.imap_url = SecretStr(url)
    box.clock.advance(minutes=5)
    assert box.run_tasks("mail", "poll-mailbox") == 1
    box.work()
    with box.store.read() as connection:
        return statuses(connection, box.context.settings, box.context.now())[0]


def numbers(box):
    return sorted(thread["number"] for thread in box.list())


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_new_mail_is_read_and_left_unread(box, mailbox, scheme):
    assert poll(box, mailbox.url(scheme)).state == "ok"
    mailbox.add(*mails(1, 2), "From: a@example.org\nSubject: Lunch\n\nAt noon?\n")
    poll(box, mailbox.url(scheme))
    mailbox.add(*mails(3))
    assert poll(box, mailbox.url(scheme)).error is None
    assert numbers(box) == [1, 2, 3]
    with box.store.read() as connection:
        assert set(connection.scalars(select(events.c.trust))) == {Trust.POLLED}
    with mailbox.owner() as client:
        assert b"MESSAGES 4 RECENT 4 UNSEEN 4" in client.status("INBOX", "(MESSAGES RECENT UNSEEN)")[1][0]


def test_mail_is_downloaded_once_though_others_are_deleted(mailbox):
    server = mail_servers.parse(mailbox.url(), "imap")
    mailbox.add(*mails(1, 2))
    [batch] = imap.new_mail(server, imap.Position())
    assert list(imap.new_mail(server, batch.position)) == []
    with mailbox.owner() as client:
        client.select()
        client.store("1:2", "+FLAGS", r"\Deleted")
        client.expunge()
    mailbox.add(*mails(3))
    assert [list(found.mails) for found in imap.new_mail(server, batch.position)] == [[3]]


def test_a_folder_made_anew_is_read_from_its_start(quick_box, mailbox):
    on_the_wire, url = '"Entw&APw-rfe &- more"', mailbox.url(folder="Entwürfe & more")
    mailbox.add(*mails(1, 2), folder=on_the_wire)
    poll(quick_box, url)
    with mailbox.owner() as client:
        assert client.delete(on_the_wire)[0] == "OK"
    mailbox.add(*mails(3), folder=on_the_wire)
    poll(quick_box, url)
    assert numbers(quick_box) == [1, 2, 3]


def test_a_full_mailbox_is_read_over_several_polls(quick_box, mailbox, monkeypatch):
    monkeypatch.setattr(imap, "BATCH_MAILS", 1)
    mailbox.add(*mails(*range(1, 31)))
    poll(quick_box, mailbox.url())
    assert len(numbers(quick_box)) == 25
    assert quick_box.run_tasks("mail", "poll-mailbox") == 1
    quick_box.work()
    assert len(numbers(quick_box)) == 30


def test_an_oversized_mail_is_named_and_passed(quick_box, mailbox, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE_SIZE", 5000)
    mailbox.add(comment("2024-05-20", 1, "long\n" * 2000), *mails(2))
    status = poll(quick_box, mailbox.url())
    assert (status.state, numbers(quick_box)) == ("ok", [2])
    assert "UID 1: the mail is larger" in status.unreadable


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda box: box.url().partition("?")[0], "not trusted"),
        (lambda box: box.url("imap").partition("?")[0], "not trusted"),
        (lambda box: box.url().replace("word", "wrong"), "refused the login"),
        (lambda box: box.url(folder="Missing"), "no folder Missing"),
        (lambda box: box.url("imap").replace("imap:", "imaps:"), "does not speak TLS"),
        (lambda box: box.url().replace("%2F", "/"), "must look like"),
    ],
)
def test_a_mistake_is_shown_without_the_password(quick_box, mailbox, mistake, advice):
    status = poll(quick_box, mistake(mailbox))
    assert status.state == "failing"
    assert advice in status.error
    assert "mple%20" not in repr(status)
    assert "exämple" not in repr(status)
    with pytest.raises(mail_servers.ServerError, match=advice):
        next(imap.new_mail(mail_servers.parse(mistake(mailbox), "imap"), imap.Position()))


def test_eight_bit_mail_is_read_in_its_charset(quick_box, mailbox):
    mailbox.add(eight_bit("Zażółć gęślą", "iso-8859-2"))
    poll(quick_box, mailbox.url())
    [thread] = quick_box.everything()
    assert (thread["title"], thread["comments"][0]["body"]) == ("Zażółć gęślą", "Zażółć gęślą")


@pytest.mark.parametrize("fault", ["NIL", "NO", "NO to the size too", "BYE"])
def test_a_withheld_mail_blocks_no_other_and_is_asked_for_again(box, fault):
    with fake_imap.running() as server:
        server.mails |= enumerate(mails(1, 2, 3, 4), start=1)
        server.faults |= {2: fault, 4: fault}
        status = poll(box, server.url)
        assert numbers(box) == [1, 3]
        assert "did not give 2 of its mails (UID 2, 4)" in status.error
        del server.faults[2], server.mails[4]
        server.mails[5] = mails(5)[0]
        assert (poll(box, server.url).state, numbers(box)) == ("ok", [1, 2, 3, 5])


def test_a_mail_that_dovecot_cannot_open_is_read_once_it_can(quick_box, mailbox):
    mailbox.add(*mails(1, 2, 3))
    [file] = [file for file in mailbox.files() if b"#2:" in file.read_bytes()]
    file.chmod(0)
    assert "(UID 2)" in poll(quick_box, mailbox.url()).error
    assert numbers(quick_box) == [1, 3]
    file.chmod(0o600)
    assert (poll(quick_box, mailbox.url()).state, numbers(quick_box)) == ("ok", [1, 2, 3])
