import base64
import io
import quopri

import pytest

from app.events import Trust
from app.sources import limits
from app.sources.mail.mbox import read_mbox
from app.sources.mail.raw_mail import read_message
from tests.sources.example_mail import ENVELOPE, comment_body, comment_mail, kinds, mail, mbox, only

TEXT = "It fails again, café included."
RECEIVED = "from b; Wed, 1 Nov 2017 09:00:00 +0000\nReceived: from a;\n\tWed, 1 Nov 2017 08:00:00 +0100 (CET)"


@pytest.mark.parametrize(
    ("text", "at", "is_arrival"),
    [
        (mail(comment_body(), date="Wed, 1 Nov 2017 08:00:00 +0530"), "2017-11-01T02:30:00Z", False),
        (
            mail(comment_body(), date=None, Message_ID="<150951629010.1.2.gitbox@x>"),
            "2017-11-01T06:04:50Z",
            False,
        ),
        (ENVELOPE + mail(comment_body(), date="soon", Received=RECEIVED), "2017-11-01T07:00:00Z", True),
        (ENVELOPE + mail(comment_body(), date=None), "2017-11-01T06:04:52Z", True),
        ("From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n" + mail(comment_body(), date=None), None, False),
    ],
)
def test_where_the_time_comes_from(text, at, is_arrival):
    event = only(text)
    assert (event.at, event.at_is_arrival) == (at, is_arrival)


@pytest.mark.parametrize(
    ("encoding", "charset", "encode"),
    [("base64", "utf-8", base64.encodebytes), ("quoted-printable", "iso-8859-1", quopri.encodestring)],
)
def test_transfer_encodings(encoding, charset, encode):
    body = encode(comment_body().encode(charset)).decode()
    text = mail(body, Content_Type=f"text/plain; charset={charset}", Content_Transfer_Encoding=encoding)
    assert only(text).body == TEXT


def test_the_plain_part_wins_and_html_serves_without_one():
    html = f"--b\nContent-Type: text/html\n\n<pre>{comment_body(text='From HTML')}</pre>\n"
    plain = f"--b\nContent-Type: text/plain; charset=utf-8\n\n{comment_body()}\n"
    for parts, expected in ((html + plain, TEXT), (html, "From HTML")):
        assert (
            only(mail(parts + "--b--\n", Content_Type='multipart/alternative; boundary="b"')).body == expected
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("just words", "no mail headers"),
        (mail("!!! not base64", Content_Transfer_Encoding="base64"), "base64"),
        (mail("words", Content_Type="multipart/mixed"), "boundary"),
        (mail("--b\n\nx\n" * 300, Content_Type="multipart/mixed; boundary=b"), "MIME parts"),
        (mail("", X_Filler="x" * limits.MAX_HEADER_SIZE), "headers are larger"),
    ],
    ids=lambda value: value[:16],
)
def test_unreadable_mail_names_the_cause(text, cause):
    assert cause in only(text).reason


def test_deeply_nested_parts_are_refused():
    nested = "".join(f"--b{n}\nContent-Type: multipart/mixed; boundary=b{n + 1}\n\n" for n in range(5_000))
    assert "MIME parts" in only(mail(nested, Content_Type="multipart/mixed; boundary=b0")).reason


def test_trust_reaches_the_events():
    raw = comment_mail().encode()
    (single,) = read_message(raw, origin="list", trust=Trust.POLLED)
    (boxed,) = read_mbox(io.BytesIO(ENVELOPE.encode() + raw), origin="list", trust=Trust.POLLED)
    assert single == boxed and single.trust == Trust.POLLED


def test_a_bad_message_is_named_by_position_and_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE_SIZE", 5_000)
    text = mbox(comment_mail(1), "garbage\n", comment_mail(2, "x" * 200_000), comment_mail(3))
    outcomes = list(read_mbox(io.BytesIO(text.encode()), origin="dev.mbox"))
    assert kinds(outcomes) == ["Commented", "Failed", "Failed", "Commented"]
    line = text.split("\n").index("garbage")
    assert outcomes[1].origin == f"dev.mbox, message 2 (line {line})"
    assert "larger than the limit" in outcomes[2].reason


def test_no_mail_is_lost_at_the_edge_of_a_chunk():
    text = mbox(*(comment_mail(number, "x" * (number % 97)) for number in range(1, 1_500)))
    assert [e.number for e in read_mbox(io.BytesIO(text.encode()), origin="")] == list(range(1, 1_500))


def test_pipermail_respells_addresses_and_leaves_from_lines_alone():
    envelope = "From git at apache.org  Wed Nov  1 06:04:52 2017\n"
    human = mail("Hello\n\nFrom here on it is slow.\nNote: really.\n", sender="a at example.org (A)")
    text = (
        envelope
        + human
        + "\n"
        + envelope
        + mail(comment_body(), sender="git at apache.org (git at apache.org)")
    )
    assert kinds(read_mbox(io.BytesIO(text.encode()), origin="")) == ["Skipped", "Commented"]
