"""Damaged input gives outcomes, never an exception, and never text that a database would refuse."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.events import Event
from app.sources.outcomes import Failed, Skipped
from app.text import clean
from tests.sources.example_mail import comment_body, comment_mail, mail, mbox, read_saved
from tests.sources.pages import example_pages, test_archive_pages
from tests.sources.test_files import tarred, zipped

MULTIPART = mail(
    "--b\nContent-Type: text/plain; charset=utf-8\n"
    f"Content-Transfer-Encoding: quoted-printable\n\n{comment_body()}--b--",
    "=?utf-8?q?=5BI=5D_A_title?=",
    Content_Type="multipart/mixed; boundary*=utf-8''b",
)
SEEDS = [
    text.encode()
    for text in (
        mbox(comment_mail(1), MULTIPART),
        MULTIPART,
        test_archive_pages.PONY_TEXT,
        test_archive_pages.PONY_HTML,
        test_archive_pages.search_page("2025-01-09", "2025-01-02"),
        example_pages.CLASSIC_ISSUE,
        example_pages.CURRENT_ISSUE,
        example_pages.PULL,
        example_pages.CLASSIC_HTML,
        example_pages.current_html(7),
    )
]
SEEDS += [
    gzip.compress(SEEDS[0], mtime=0),
    zipped({"a": SEEDS[0]}),
    gzip.decompress(tarred(SEEDS[0]))[:3_072],
]

insertions = st.binary(max_size=6) | st.sampled_from(
    [b"\n", b"\n\n", b"\r", b"9" * 30, b" ", b"#", b"\\ud800"]
)
edits = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 4, 40, 400]), insertions), min_size=1, max_size=4
)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(SEEDS)))
@settings(derandomize=True, max_examples=60, deadline=None)
@given(edits=edits)
def test_damaged_files(tmp_path_factory, seed, edits):
    data = SEEDS[seed]
    for place, removed, inserted in edits:
        at = int(place * len(data))
        data = data[:at] + inserted + data[at + removed :]
    for outcome in read_saved(tmp_path_factory.getbasetemp(), data, repo="example/widgets"):
        assert isinstance(outcome, Event | Skipped | Failed)
        for text in (getattr(outcome, name, None) or "" for name in ("body", "title", "actor")):
            assert text == clean(text).strip()
