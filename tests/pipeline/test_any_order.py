"""One set of mails, webhooks and exports gives one state, in any order and however often each is seen."""

import json
from email.utils import format_datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import times
from app.lifecycle.fold import fold
from app.pipeline import backlog
from tests import examples
from tests.examples import MAINTAINER, NAME, REPORTER, at, comment_json, issue_json, payload, pull_json
from tests.harness import Box

TITLE = "test_rebalance is flaky on CI"
BODY = "It fails about one run in ten, and passes on rerun."
SEEN_THREE_WAYS = "I can see it too, on the nightly job."


def mail(minute, actor, action, path, text="", title=TITLE):
    number = path.split("/")[1].partition("#")[0]
    return "mail", (
        f"From: GitBox <git@apache.org>\nDate: {format_datetime(times.to_datetime(at(minute + 0.1)))}\n"
        f"Subject: [GitHub] [widgets] {actor} {action} #{number}: {title}\n"
        f"Message-ID: <{minute}@example.org>\n\n"
        f"{actor} {action} #{number}:\nURL: https://github.com/{NAME}/{path}\n\n\n   {text}\n"
    )


def hook(name, action, **objects):
    return name, payload(action, **objects)


def export(thread, *comments):
    return "export", json.dumps({**thread, "comment_data": comments})


def issue(**fields):
    return issue_json(1, **{"title": TITLE, "body": BODY, **fields})


FIRST = comment_json(1, 2**33, SEEN_THREE_WAYS, 10)
SECRET = comment_json(1, 2**33 + 1, "my password is hunter2", 20)
INPUTS = [
    mail(0, REPORTER, "opened a new issue", "issues/1", BODY),
    hook("issues", "opened", issue=issue()),
    mail(10, MAINTAINER, "commented on issue", f"issues/1#issuecomment-{2**33}", SEEN_THREE_WAYS),
    hook("issue_comment", "created", issue=issue(updated=10), comment=FIRST),
    export(issue(updated=20), FIRST, SECRET),
    mail(20, MAINTAINER, "commented on issue", f"issues/1#issuecomment-{2**33 + 1}", SECRET["body"]),
    hook("issue_comment", "deleted", issue=issue(updated=21), comment=SECRET),
    hook("issues", "edited", issue=issue(updated=30, title=f"{TITLE}!"), changes={"title": {"from": TITLE}}),
    mail(40, MAINTAINER, "closed issue", "issues/1"),
    hook("issues", "closed", issue=issue(closed=40, title=f"{TITLE}!")),
    mail(100, REPORTER, "opened a new issue", "issues/1", BODY),
    hook("issues", "reopened", issue=issue(updated=100, title=f"{TITLE}!")),
    mail(110, REPORTER, "opened a new issue", "issues/2", BODY),
    mail(111, MAINTAINER, "commented on issue", "issues/2#issuecomment-9", "Duplicate of #1"),
    export(issue_json(2, TITLE, BODY, created=110, closed=112)),
    mail(120, MAINTAINER, "opened a new pull request", "pull/3", "Fixes #1", "Wait for the join"),
    hook(
        "pull_request",
        "closed",
        pull_request=pull_json(3, "Wait for the join", "Fixes #1", created=120, merged=200),
    ),
    mail(200, MAINTAINER, "merged pull request", "pull/3", title="Wait for the join"),
    export(issue(closed=200, title=f"{TITLE}!"), FIRST),
]


def feed(box, inputs, folder):
    for kind, content in inputs:
        if kind in ("mail", "export"):
            (folder / "input").write_text(content)
            assert box.import_(folder / "input").failed == 0
        else:
            box.deliver(kind, content)
    return box.everything()


@st.composite
def a_set_in_two_orders(draw):
    chosen = [given for given in INPUTS if draw(st.integers(0, 3)) < 3] or INPUTS
    return chosen, draw(st.permutations(chosen + draw(st.lists(st.sampled_from(chosen), max_size=4))))


@pytest.mark.slow
@settings(max_examples=12)
@given(orders=a_set_in_two_orders())
def test_order_and_repetition_change_nothing_and_rebuild_agrees(new_database, tmp_path, orders):
    with Box(new_database()) as one, Box(new_database()) as other:
        expected = feed(one, orders[0], tmp_path)
        assert feed(other, orders[1], tmp_path) == expected
        backlog.rebuild(other.context)
        assert other.everything() == expected


@pytest.mark.parametrize("inputs", [INPUTS, INPUTS[::-1]], ids=["forwards", "backwards"])
def test_the_one_state_is_the_right_one(box, tmp_path, inputs):
    first, second, fix = feed(box, inputs, tmp_path)
    assert (first["title"], first["state"], first["closed_via"]["number"]) == (f"{TITLE}!", "closed", 3)
    assert [comment["body"] for comment in first["comments"]] == [SEEN_THREE_WAYS]
    assert [(entry["kind"], entry["sources"]) for entry in first["timeline"] if entry["at"] == at(10)] == [
        ("commented", ["export", "mail", "webhook"])
    ]
    changes = [
        entry["kind"] for entry in first["timeline"] if entry["kind"] in ("opened", "closed", "reopened")
    ]
    assert changes == ["opened", "closed", "reopened", "closed"]
    assert (second["outcome"], fix["state"]) == ("duplicate", "merged")
    assert "hunter2" not in json.dumps(first)


minutes = st.none() | st.sampled_from([0, 0.05, 1, 1, 30, 3000])
places = st.sampled_from(
    [{}, {"page": "a", "position": 1}, {"page": "a", "position": 2}, {"page": "b", "position": 1}]
)
sources = st.sampled_from([{}, {"source": "export"}, {"source": "webhook", "trust": 3}, {"trust": 1}])


@st.composite
def any_event(draw):
    shared, minute = draw(places) | draw(sources), draw(minutes)
    if draw(st.booleans()):
        version = {"comment_id": draw(st.sampled_from([None, 1, 2])), "edited": draw(st.booleans())}
        return examples.comment(1, minute, draw(st.sampled_from(["", "one", "two"])), **version, **shared)
    make = draw(st.sampled_from([examples.opened, examples.closed, examples.reopened, examples.merged]))
    return make(1, minute, title=draw(st.sampled_from(["A", "B"])), **shared)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(any_event(), min_size=1, max_size=8).flatmap(
        lambda found: st.tuples(st.just(found), st.permutations(found * 2))
    )
)
def test_the_fold_of_any_events_ignores_order_and_repetition(orders):
    assert fold(orders[0]) == fold(orders[1])
