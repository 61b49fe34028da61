import io
from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.config import BUILT_IN
from app.labels.rules.archives import UnreadableModel
from app.labels.rules.model import LabelModel, Subject, shipped

PIECES = ["flaky", " ", "\n", "slow", "build fails", "not ", "```", "Test", "3x", "’t", ". ", "\t", "error: "]


def applied(subject):
    model = shipped()
    return {v.name for v in model.judge([subject])[0] if v.score >= model.cutoffs[v.name].apply}


def test_reasons_are_found_in_the_text():
    subject = Subject("QueueTest.testDrain fails intermittently", "The test is flaky on our CI.")
    verdicts = shipped().judge([subject])[0]
    assert tuple(verdict.name for verdict in verdicts) == BUILT_IN
    assert verdicts[0].reasons
    assert all(reason in subject.title or reason in subject.body for reason in verdicts[0].reasons)


def test_an_aside_in_a_long_thread_labels_nothing():
    comments = ("I would like this.",) * 6 + ("It is slow too, and the build fails with cmake.",)
    assert applied(Subject("Add a dark theme", comments=comments)) == set()


def test_comments_that_agree_count():
    title = "test_upload_retries failed"
    comments = ("This test is flaky.", "Yes, the test fails intermittently on CI. Flaky.")
    assert "flaky-test" in applied(Subject(title, comments=comments))
    alone, discussed = shipped().judge([Subject(title), Subject(title, comments=comments)])
    assert discussed[0].score > alone[0].score


def test_a_stored_model_is_the_same_model():
    copy = LabelModel.from_bytes(shipped().to_bytes())
    subjects = [Subject("Parsing is slow")]
    assert (copy.version, copy.cutoffs) == (shipped().version, shipped().cutoffs)
    assert copy.judge(subjects) == shipped().judge(subjects)


@pytest.mark.parametrize("content", [b"", b"not a model", b"PK\x03\x04cut short"])
def test_other_bytes_are_refused(content):
    with pytest.raises(UnreadableModel, match="not a label model"):
        LabelModel.from_bytes(content)


def stored(**changes):
    """A model in format 2, written without the package's own code."""
    weights = np.zeros((2**18, 3), np.float16)
    weights[crc32(b"title treacl") % 2**18, 1] = 30
    weights[crc32(b"title!is-flaky") % 2**18, 0] = 10
    arrays = {"format": 2, "weights": weights, "bias": np.full(3, -4.0), "cutoffs": [[0.7, 0.3]] * 3}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays | changes)
    return buffer.getvalue()


def test_a_model_stored_in_format_2_keeps_its_meaning():
    verdicts = LabelModel.from_bytes(stored()).judge([Subject("Treacle in a flaky test")])[0]
    assert [verdict.score for verdict in verdicts] == pytest.approx([0.982, 0.973, 0.018], abs=0.001)
    assert [verdict.reasons for verdict in verdicts] == [
        ("Treacle in a flaky test",),
        ("Treacle in a flaky",),
        (),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format": 3}, "has format 3"), ({"bias": [0.0]}, "`bias`"), ({"bias": [0, 0, np.nan]}, "`bias`")],
)
def test_a_later_format_or_a_damaged_model_is_refused(changes, message):
    with pytest.raises(UnreadableModel, match=message):
        LabelModel.from_bytes(stored(**changes))


@pytest.mark.parametrize(
    ("title", "comment", "label"),
    [
        ("test_upload_retries", "This test is flaky, it failed again on an unrelated PR.", "flaky-test"),
        ("UploadTest.testRetry failed", "This is flaky.", "flaky-test"),
        ("", "This test is flaky", "flaky-test"),
        ("Fedora", "The build fails with gcc 13: undefined reference to foo", "build-failure"),
        ("Exporter", "Still very slow in 2.1: it takes 5 minutes and uses too much memory.", "performance"),
    ],
)
def test_an_issue_known_only_by_a_comment_gets_its_label(title, comment, label):
    assert applied(Subject(title, comments=(comment,))) == {label}


def test_one_remark_does_not_outweigh_the_report():
    subject = Subject("Add a dark theme", "It would be easier on the eyes.", ("CI is flaky today.",))
    assert applied(subject) == set()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*[st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)] * 3)
def test_any_text_is_judged_and_every_suggestion_has_reasons(title, body, comment):
    model = shipped()
    for verdict in model.judge([Subject(title, body, (comment,))])[0]:
        assert 0 <= verdict.score <= 1
        assert verdict.reasons or verdict.score < model.cutoffs[verdict.name].suggest
