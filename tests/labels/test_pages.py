from collections import defaultdict

import pytest

from app.events import ThreadEvent
from app.labels.rules.model import Subject, shipped
from app.lifecycle.fold import fold
from app.sources.files import read
from tests.shared_data import DATA, needs_data

LISTING = "mail-archive-listing-mxnet-2018.txt"


def labels(page, repo=None, *, with_comments=True):
    threads = defaultdict(list)
    for event in read(DATA / "pages" / page, repo=repo):
        if isinstance(event, ThreadEvent):
            threads[event.number].append(event)
    model, found = shipped(), {}
    for number, events in threads.items():
        thread = fold(events)
        comments = thread.comments if with_comments and thread.kind == "issue" else []
        subject = Subject(thread.title, thread.body, tuple(comment.body for comment in comments))
        found[number] = {v.name for v in model.judge([subject])[0] if v.score >= model.cutoffs[v.name].apply}
    return found


@needs_data
@pytest.mark.parametrize("with_comments", [True, False])
def test_the_slowdowns_are_performance_and_nothing_else(with_comments):
    assert labels("ponymail-thread-mxnet-20092.txt", with_comments=with_comments) == {20092: {"performance"}}
    page = "github-issue-tensorflow-13603.txt"
    assert labels(page, "tensorflow/tensorflow", with_comments=with_comments) == {13603: {"performance"}}


@needs_data
def test_the_flaky_issues_of_the_listing():
    found = labels(LISTING)
    flaky = {number for number in found if "flaky-test" in found[number]}
    assert flaky >= {9649, 10278, 11173, 11509, 11517}
    assert flaky.isdisjoint({8090, 8971, 11423, 11508, 11516, 11021})
    assert "build-failure" not in found[10149]


@needs_data
def test_a_pull_request_that_avoids_a_crash_is_no_failure():
    assert labels("github-pull-paddle-34619.txt", "PaddlePaddle/Paddle")[34619] <= {"performance"}
