import email
import email.policy
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from selectolax.lexbor import LexborHTMLParser

from app import config
from app.digest import message, rendering, smtp, weeks, wording
from app.digest.content import SECTIONS, Breakage, Digest, Figures, Item, Pointer, Report
from tests.digest import project

EMPTY = Digest("example-org/widgets", weeks.named(project.WEEK, config.Digest()))
HOSTILE = '<script>alert(1)</script>"><img src=x>\r\nBcc: x@example.org\n-- \n\x1b[2J\u202e{{ 7*7 }}'


def sent(digest, unsubscribe=None):
    sender, now = message.sender("Trïage <triage@example.org>"), datetime(2024, 3, 11, tzinfo=UTC)
    return message.compose(digest, sender, project.ANN, now, unsubscribe).as_bytes()


def test_the_text_of_a_busy_week(quick_box):
    quick_box.take(*project.busy_week())
    assert project.preview(quick_box).text == EXPECTED


def test_strangers_text_stays_text():
    issue = Pointer("#1", 1, "https://github.com/example-org/widgets/issues/1", HOSTILE)
    items = (Item(test=HOSTILE, error=HOSTILE, tickets=(HOSTILE,)), Item(issues=(issue,), reason=HOSTILE))
    digest = replace(EMPTY, **dict.fromkeys(SECTIONS, items))
    mail = email.message_from_bytes(sent(digest), policy=email.policy.default)
    page = LexborHTMLParser(mail.get_body(["html"]).get_content())
    text = mail.get_body(["plain"]).get_content().splitlines()
    assert "Bcc" not in mail
    assert "script" not in str(mail.items())
    assert page.css("script, img") == []
    assert "<script>alert(1)</script>" in page.body.text()
    assert {link.attributes["href"] for link in page.css("a")} == {issue.url}
    assert text.count("-- ") == 1
    assert all(line.isprintable() for line in text)
    assert LexborHTMLParser(rendering.html(digest, whole=True)).css("script, img") == []


@pytest.mark.parametrize("words", [HOSTILE, "![x](https://example.org/x) [a](b) `c` **d** @everyone \\](e)"])
@pytest.mark.parametrize("url", ["https://github.com/example-org/widgets/issues/1", None])
def test_strangers_text_stays_text_in_markdown(words, url):
    issue = Pointer("#1", 1, url, words)
    row = Breakage(Pointer(words), 3, "2024-03-05", "2024-03-06", job=words, branch=words)
    items = (Item(test=words, error=words, breakage=row), Item(issues=(issue,), reason=words))
    written = rendering.markdown(replace(EMPTY, broken=items, ready_to_close=items))
    page = LexborHTMLParser(MarkdownIt().render(written))
    assert page.css("script, img, strong") == [] and "@everyone" not in written
    assert {link.attributes["href"] for link in page.css("a")} == {url} - {None}


@given(st.text("aW.:/ 漢é\n", max_size=300))
def test_no_line_is_wider_than_72_columns(words):
    items = (Item(test=words, error=words), Item(issues=(Pointer("#1", title=words),), reason=words))
    text = rendering.text(replace(EMPTY, new=items, ready_to_close=items))
    assert max(map(cell_len, text.splitlines())) <= 72


def test_a_terrible_week_still_fits_and_tells_the_totals():
    def items(key):
        return tuple(Item(test=f"test_{key}_{n}", this_week=Figures(2)) for n in range(200))

    digest = replace(EMPTY, **{key: items(key) for key in SECTIONS})
    sections = wording.sections(digest)
    assert sum(len(section.rows) for section in sections) == wording.MAX_ROWS
    assert all(section.rows and section.total == 200 for section in sections)
    assert len(rendering.text(digest).splitlines()) < 80
    closing = wording.sections(replace(digest, closed_unfixed=(Report("#1"),)))
    assert sum(len(section.rows) for section in closing) == wording.MAX_ROWS + 1


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        (Figures(reports=4), "4 reports (last week: 0)"),
        (Figures(flaked=2), "flaked in 2 runs;"),
        (Figures(reports=1, runs=1200, flaked=3), "flaked in 3 of 1,200 runs, 1 report;"),
    ],
)
def test_a_share_is_given_only_of_ci_runs(figures, words):
    assert words in rendering.text(replace(EMPTY, worst=(Item(test="test_a", this_week=figures),)))


def test_a_long_unsubscribe_link_is_neither_folded_nor_encoded():
    link = f"https://triage.example.org/{'long/' * 30}unsubscribe/1-abc"
    raw = sent(EMPTY, link)
    assert f"\r\nList-Unsubscribe: <{link}>\r\n".encode() in raw
    assert raw.isascii()


@pytest.mark.parametrize("setting", ["triage", "", "@", "a@", "ü@example.org", "a b@@c"])
def test_a_bad_sender_names_its_setting(setting):
    with pytest.raises(smtp.ServerError, match="TRIAGEBOX_MAIL_FROM"):
        message.sender(setting)


EXPECTED = """\
example-org/widgets, 4 to 10 Mar 2024
Flaky tests: 1 new, 1 perhaps returned, 2 fixed

New (1)
-------
* test_widgets.py::test_fresh
    TimeoutError: no answer from the spindle
    https://github.com/example-org/widgets/issues/30

Perhaps back after a fix (1)
----------------------------
* test_widgets.py::test_back
    TimeoutError: no answer from the spindle
    was fixed via #20 on 24 Jan; 1 report, perhaps of older code; issues
    #31, #2 (closed)
    https://github.com/example-org/widgets/issues/31

Worst (1)
---------
* test_widgets.py::test_worst
    3 reports (last week: 1); issue #1
    https://github.com/example-org/widgets/issues/1

Fixed (2)
---------
* test_widgets.py::test_ready
    fixed via #23; issue #5
    https://github.com/example-org/widgets/issues/5
* test_widgets.py::test_mended
    fixed via #21; issue #3
    https://github.com/example-org/widgets/issues/3

Failing with no open issue (1)
------------------------------
* test_widgets.py::test_stray
    TimeoutError: no answer from the spindle
    1 report (last week: 0); seen on #24
    https://github.com/example-org/widgets/issues/24

Disabled, with no open issue (1)
--------------------------------
* test_widgets.py::test_off
    disabled via #22 on 30 Dec 2023; issue #4 (closed)
    https://github.com/example-org/widgets/issues/4

Ready to close (1)
------------------
* Flaky test: test_ready
    fixed via #23; issue #5
    https://github.com/example-org/widgets/issues/5

Slowdowns (1)
-------------
* Performance regression: sorting is 3x slower since 2.0
    opened on 7 Mar; issue #32
    https://github.com/example-org/widgets/issues/32

Build failures (1)
------------------
* Build fails on main with a compile error
    opened on 8 Mar; issue #33
    https://github.com/example-org/widgets/issues/33

--\x20
A report is an issue or comment that says a test failed. It is not a
count of failed CI runs.
Sent by Triagebox.
"""
