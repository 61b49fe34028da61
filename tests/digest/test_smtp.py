from email.message import EmailMessage

import pytest

from app import mail_servers
from app.digest import smtp
from app.mail_servers import ServerError
from tests.digest import post_office
from tests.harness import free_port


def send(office, to="reader@example.org"):
    message = EmailMessage()
    message.set_content("Hello.\n.\nStill here.\n")
    with smtp.connected(office.url) as session:
        session.send(message, "sender@example.org", to)


@pytest.mark.parametrize(("security", "encrypted"), [("starttls", True), ("tls", True), ("plain", False)])
def test_mail_arrives(tmp_path, security, encrypted):
    with post_office.running(tmp_path, security) as office:
        smtp.check(office.url)
        assert office.received == []
        send(office)
    assert office.mail_to("reader@example.org").get_content().splitlines() == ["Hello.", ".", "Still here."]
    assert office.encrypted == [encrypted]


def test_a_password_need_not_be_ascii(tmp_path):
    with post_office.running(tmp_path, password="pässwörd") as office:
        send(office)
    assert office.recipients() == ["reader@example.org"]


@pytest.mark.parametrize(
    ("security", "mistake", "advice"),
    [
        ("starttls", lambda url: url.partition("?")[0], "not trusted.*ca="),
        ("tls", lambda url: url.partition("?")[0], "not trusted.*ca="),
        ("tls", lambda url: url.replace("127.0.0.1", "localhost"), "not trusted.*mismatch"),
        ("starttls", lambda url: url.replace("word", "wrong"), "refused the login of example-sender"),
        ("starttls", lambda url: url.replace("smtp:", "smtps:"), "begin TRIAGEBOX_SMTP_URL with smtp://"),
        ("starttls", lambda url: url + ".missing", "cannot read certificates"),
        ("plain", lambda url: url.replace("//", "//someone:example%2Fpass@"), "offers no login"),
        ("plain", lambda _: f"smtp://127.0.0.1:{free_port()}", "Check the host and port"),
    ],
)
def test_check_says_what_to_mend(tmp_path, security, mistake, advice):
    with (
        post_office.running(tmp_path, security) as office,
        pytest.raises(ServerError, match=advice) as caught,
    ):
        smtp.check(mistake(office.url))
    assert "example/pass" not in str(caught.value)


def test_starttls_is_required_of_a_server_on_another_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(mail_servers.Server, "is_local", False)
    with post_office.running(tmp_path, "plain") as office:
        with pytest.raises(ServerError, match="does not offer STARTTLS"):
            smtp.check(office.url)
        smtp.check(office.url + "?tls=off")


REPLIES = {
    ("RCPT", "address"): [
        "550 5.1.1 <reader@example.org>: Recipient address rejected: User unknown in relay recipient table",
        "550-5.1.1 The email account that you tried to reach does not exist. Please try\r\n"
        "550-5.1.1 double-checking the recipient's email address for typos or\r\n"
        "550 5.1.1 unnecessary spaces. https://support.google.com/mail/?p=NoSuchUser - gsmtp",
        "550 5.2.1 The email account that you tried to reach is disabled.",
        "550 5.7.1 No such user!",
        "554 5.7.1 <relay@example.org>: Recipient address rejected: User unknown",
        "550 5.7.1 <sender@example.org>... Recipient does not exist",
        "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)",
        "550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found by SMTP address lookup",
        "556 5.1.10 <reader@example.org>: Recipient address rejected: Domain does not accept mail (nullMX)",
        "550 5.5.0 Requested action not taken: mailbox unavailable",
        "550 sorry, no mailbox here by that name. (#5.7.17)",
        "550 #5.1.0 Address rejected.",
        "550 5.1.6 recipient no longer on server",
        "550 Unrouteable address",
        "550 5.1.1 Mailbox not found. Check the address, or try again later",
        "501 5.1.3 Bad recipient address syntax",
        "551 User not local",
        "554 No such account",
        "554 <reader@example.org>: Recipient address rejected: Domain not found",
        "550 5.1.1 Message rejected",
        "553 Requested action not taken: mailbox name not allowed",
        "550 No",
    ],
    ("RCPT", "login"): [
        "554 5.7.1 <reader@example.org>: Relay access denied",
        "550 relay not permitted",
        "550 5.7.54 SMTP; Unable to relay recipient in non-accepted domain",
        "553 sorry, that domain isn't in my list of allowed rcpthosts (#5.7.1)",
        "550 SMTP AUTH is required for message submission on port 587",
        "550 Please turn on SMTP Authentication in your mail client",
        "503 This mail server requires authentication when attempting to send to a non-local e-mail address",
        "530 5.7.0 Must issue a STARTTLS command first",
        "535 Incorrect authentication data",
        "525 5.7.13 User account disabled",
        "550 5.1.1 Relaying denied",
        "550 Bad credentials",
        "550 Wrong password",
        "550 TLS required",
    ],
    ("RCPT", "sender"): [
        "553 5.7.1 <sender@example.org>: Sender address rejected: not owned by user someone",
        "550 5.1.0 <sender@example.org>: Sender address rejected: User unknown in virtual mailbox table",
        "550-Verification failed for <sender@example.org>\r\n"
        "550-No Such User Here\r\n550 Sender verify failed",
        "553 5.1.8 <reader@example.org>... Domain of sender address sender@example.org does not exist",
        "550 SPF check failed",
        "550 Unknown sender",
        "550 Sender unknown",
    ],
    ("RCPT", "server"): [
        "554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using zen.spamhaus.org",
        "554 5.7.1 <reader@example.org>: Recipient address rejected: Access denied",
        "504 5.5.2 <box>: Helo command rejected: need fully-qualified hostname",
        "550 Administrative prohibition",
        "550 Access denied - Invalid HELO name (See RFC2821 4.1.1.1)",
        "503 5.5.1 Error: need MAIL command",
        "554 Transaction failed",
        "550 Invalid IP address",
        "550 Not authorized",
        "550 Unauthorized",
        "550 Message rejected",
        "550 Content refused",
        "550 This account is disabled for sending",
    ],
    ("RCPT", "message"): ["552 5.3.4 Message size exceeds fixed limit", "552 Message too large"],
    ("RCPT", "passing"): [
        "451 4.7.1 Greylisted",
        "450 4.1.1 <reader@example.org>: Recipient address rejected: User unknown",
        "552 5.2.2 The email account that you tried to reach is over quota.",
        "550 Mailbox is full / Blocks limit exceeded / Inode limit exceeded",
        "550 5.2.1 The user you are trying to contact is receiving mail at a rate that prevents delivery",
        "550-Requested action not taken: mailbox unavailable\r\n550 Failure sending mail. Try again later",
        "550 5.4.5 Daily user sending limit exceeded.",
    ],
    ("MAIL", "sender"): ["550 5.1.1 User unknown", "553 5.1.7 The address is not valid", "550 No"],
    ("MAIL", "login"): ["530 5.7.57 Client not authenticated to send mail", "550 Authentication required"],
    ("MAIL", "message"): ["552 5.3.4 Message size exceeds fixed limit"],
    ("DATA", "address"): [
        "554 delivery error: dd This user doesn't have a yahoo.com account (reader@example.org)",
        "554 30 Sorry, your message to reader@example.org cannot be delivered. This mailbox is disabled.",
        "550 5.1.1 <reader@example.org> User doesn't exist: reader@example.org",
        "550 Message was not accepted -- invalid mailbox. Local mailbox reader@example.org is unavailable",
    ],
    ("DATA", "message"): [
        "554 5.7.1 Spam message rejected",
        "554 Message not allowed - [299]",
        "550 5.6.0 Invalid address in a header",
        "552 5.3.4 Error: message file too big",
        "550 No",
    ],
    ("DATA", "sender"): [
        "550 The from address does not match a verified Sender Identity.",
        "554 Message rejected: Email address is not verified.",
        "554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException.MapiExceptionSendAsDenied",
        "550 5.7.26 Unauthenticated email from example.org is not accepted due to domain's DMARC policy.",
    ],
    ("DATA", "login"): ["550 5.7.1 Your account has been disabled"],
    ("DATA", "passing"): ["452 4.3.1 Insufficient system storage", "552 5.2.2 Mailbox full"],
}


@pytest.mark.parametrize(("stage", "fault"), REPLIES)
def test_only_a_dead_address_is_refused_for_good(tmp_path, stage, fault):
    judged = {}
    with post_office.running(tmp_path, "plain") as office:
        for answer in REPLIES[stage, fault]:
            office.mail_answer = answer if stage == "MAIL" else None
            office.refusals = {"reader@example.org": answer} if stage == "RCPT" else {}
            office.data_answer = answer if stage == "DATA" else None
            with pytest.raises(smtp.Refused, match=answer[:3]) as caught:
                send(office)
            judged[answer] = caught.value.fault, caught.value.for_good
    assert judged == dict.fromkeys(REPLIES[stage, fault], (fault, fault == "address"))


def test_a_login_that_cannot_be_checked_for_now_is_not_called_wrong(tmp_path):
    with post_office.running(tmp_path) as office, pytest.raises(ServerError, match=r"for now \(454\)$"):
        office.login_answer = "454 4.7.0 Temporary authentication failure"
        send(office)


def test_a_connection_lost_after_the_content_is_uncertain(tmp_path):
    with post_office.running(tmp_path) as office, pytest.raises(smtp.Uncertain):
        office.hangs_up_after_data = True
        send(office)
