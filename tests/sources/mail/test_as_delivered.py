"""Mail as it leaves gateways and archives: in old charsets, below banners, with `From ` lines unescaped."""

import io

import pytest

from app.sources.mail.mbox import read_mbox
from app.sources.mail.raw_mail import read_message
from tests.sources.example_mail import (
    ENVELOPE,
    FOOTER,
    URL,
    comment_body,
    comment_mail,
    kinds,
    mail,
    mbox,
    only,
    read,
    read_saved,
)
from tests.sources.mail.test_commits import SHA
from tests.sources.mail.test_notifications import notified

BANNER = "CAUTION: This email came from outside.\nDo not click links.\n________\n\n"
CONTAINERS = {
    "eml": read_saved,
    "mbox": lambda folder, raw: read_saved(folder, ENVELOPE.encode() + raw),
    "download": lambda _, raw: read_mbox(io.BytesIO(ENVELOPE.encode() + raw), origin=""),
    "mailbox": lambda _, raw: read_message(raw.replace(b"\n", b"\r\n"), origin=""),
}


def eight_bit(text, charset, encoding=None, multipart=False):
    body, kind = comment_body(text=text), f'text/plain;\n charset="{charset}"'
    if multipart:
        body, kind = f"--b\nContent-Type: {kind}\n\n{body}\n--b--\n", "multipart/mixed; boundary=b"
    whole = mail(body, f"Re: [I] {text} [example]", Content_Type=kind, Content_Transfer_Encoding="8bit")
    return whole.encode(encoding or charset)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("multipart", [False, True])
@pytest.mark.parametrize(
    ("text", "charset", "encoding"),
    [
        ("Zażółć gęślą jaźń", "ISO-8859-2", None),
        ("Тест падает", "koi8-r", None),
        ("テスト①が失敗する", "Shift_JIS", "cp932"),
        ("テストが失敗する", "iso-2022-jp", None),
        ("“Café”", "iso-8859-1", "cp1252"),
        ("“Café”", "no-such-charset", "cp1252"),
        ("Zażółć", "ISO-8859-2", "utf-8"),
        ("Zażółć", "utf-16", "utf-8"),
    ],
    ids=range(8),
)
def test_body_and_subject_are_read_in_the_declared_charset(
    tmp_path, container, multipart, text, charset, encoding
):
    (event,) = CONTAINERS[container](tmp_path, eight_bit(text, charset, encoding, multipart))
    assert (event.body, event.title) == (text, text)


def test_each_mail_of_an_mbox_has_its_own_charset(tmp_path):
    texts = {"iso-8859-2": "Łódź", "utf-8": "Łódź ✓", "windows-1251": "Падает"}
    raw = b"".join(ENVELOPE.encode() + eight_bit(text, charset) for charset, text in texts.items())
    assert [event.body for event in read_saved(tmp_path, raw)] == list(texts.values())


@pytest.mark.parametrize("tag", ["[EXTERNAL] ", "EXT: ", "**External** ", "EXTERNAL EMAIL: ", "{External} "])
def test_a_gateways_banner_and_tag_change_nothing(tag):
    subject = "Re: [I] A title [example]"
    assert only(mail(BANNER + comment_body(), tag + subject)) == only(mail(comment_body(), subject))


def test_a_banner_in_a_part_of_its_own():
    parts = f"--b\n\n{BANNER}--b\n\n{comment_body(text='Again')}\n--b--\n"
    assert only(mail(parts, Content_Type="multipart/mixed; boundary=b")).body == "Again"


def test_a_banner_above_the_other_senders_mail():
    closed = f"Github user a closed the pull request at:\n\n    {URL}/pull/7\n"
    pushed = (
        "This is an automated email from the ASF dual-hosted git repository.\n\na pushed a change to branch "
        f"main\nin repository https://gitbox.apache.org/repos/asf/example.git\n\n     add {SHA} Fix\n"
    )
    outcomes = [
        *read(mail(BANNER + closed, sender="a <git@git.apache.org>")),
        *read(mail(BANNER + pushed, "[example] branch main updated (a -> b)", "a@apache.org")),
        *notified("issue/7/issue_event/5", BANNER + "Closed #7 as completed."),
    ]
    assert kinds(outcomes) == ["Closed", "Committed", "Closed"]
    (comment,) = notified("issues/7/55", BANNER + "example-dev left a comment (example/widgets#7)\n\nHi")
    assert comment.body == "Hi"


@pytest.mark.parametrize(
    "text",
    [
        mail(BANNER + comment_body(), sender="A Person <person@example.org>"),
        mail("I agree.\n\n" + comment_body(), sender=None),
        mail(
            "I agree.\n\n-----Original Message-----\n" + comment_body(), sender="GitBox fan <a@example.org>"
        ),
        mail(BANNER + "> " + comment_body()),
        mail(BANNER + "GitHub user a created a discussion: Hi\n\n" + comment_body()),
    ],
    ids=range(5),
)
def test_what_only_quotes_gitbox_is_still_skipped(text):
    assert kinds(read(text)) == ["Skipped"]


@pytest.mark.parametrize(
    "lines",
    [
        "From the log of Mon, 3 Jan 12:30\nError: it broke",
        "From here on\nDate: wrong",
        "From the bug\nSubject: slow\nDate: today",
        "From a@example.org Mon Jan  1 00:00:00 2024\n\nwas the last good run",
        f"From {SHA} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: [PATCH] Fix",
    ],
    ids=range(5),
)
def test_a_bare_from_line_does_not_end_a_mail(tmp_path, lines):
    start, subject = f"a opened a new issue, #7:\nURL: {URL}/issues/7\n\n", "[I] A title [example]"
    within = mail(f"{start}See:\n\n{lines}{FOOTER}", subject)
    opened, following = read_saved(tmp_path, mbox(within, comment_mail(8)))
    assert (opened.title, opened.body, opened.truncated) == ("A title", f"See:\n\n{lines}", False)
    assert following.number == 8


def test_a_bare_from_line_above_the_first_line_keeps_the_title(tmp_path):
    above = mail(f"From outside\nDate: checked today\n\n{comment_body()}", "Re: [I] A title [example]")
    assert [event.title for event in read_saved(tmp_path, mbox(above))] == ["A title"]


def test_a_gateways_tag_after_the_subject_is_not_part_of_the_title():
    assert only(mail(comment_body(), "Re: [I] A [b] title [example] [EXTERNAL]")).title == "A [b] title"


@pytest.mark.parametrize("kind", ["text/plain charset=utf-8", "text/plain, charset=utf-8"])
def test_a_content_type_without_its_semicolon_is_still_plain_text(kind):
    assert only(mail(comment_body(text="Café"), Content_Type=kind)).body == "Café"
