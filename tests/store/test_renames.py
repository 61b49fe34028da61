from itertools import permutations

import pytest

from tests.examples import NAME, issue_json, payload
from tests.fake_github.driving import installed, reconcile
from tests.fake_github.fixtures import github, hub  # noqa: F401


def renamed(old, new):
    return payload("edited", label={"id": 5, "name": new}, changes={"name": {"from": old}})


def labelled(box, name):
    label = {"id": 5, "name": name}
    box.deliver("issues", payload("labeled", issue=issue_json(1) | {"labels": [label]}, label=label))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_deliveries_alone_follow_a_label_in_any_order_and_however_often(box, order):
    steps = [lambda: labelled(box, "a")]
    steps += [lambda pair=pair: box.deliver("label", renamed(*pair)) for pair in ("ab", "bc")]
    for index in order * 2:
        steps[index]()
    assert box.show(f"{NAME}#1")["tracker_labels"] == ["c"]


def test_a_late_rename_does_not_bring_back_a_deleted_label(box):
    labelled(box, "a")
    box.deliver("label", payload("deleted", label={"id": 5, "name": "b"}))
    box.deliver("label", renamed("a", "b"))
    assert box.show(f"{NAME}#1")["tracker_labels"] == []


def test_a_new_colour_changes_nothing(box):
    labelled(box, "a")
    box.deliver("label", payload("edited", label={"id": 5, "name": "a"}, changes={"color": {"from": "fff"}}))
    assert box.show(f"{NAME}#1")["tracker_labels"] == ["a"]


@pytest.mark.parametrize("has_webhooks", [True, False])
def test_milestones_and_assignees_are_followed(github, hub, has_webhooks):  # noqa: F811
    repo = installed(github, hub)
    issue = github.open_issue(repo)
    if not has_webhooks:
        github.hooks.target = lambda *_: None

    def listed():
        hub.work() if has_webhooks else reconcile(hub)
        [thread] = hub.list()
        return thread["milestone"], thread["assignees"]

    github.set_milestone(issue, "1.0")
    github.assign(issue, "example-ana")
    assert listed() == ("1.0", ["example-ana"])
    milestone = github.set_milestone(issue, "Next")
    github.assign(issue, "example-ana", remove=True)
    assert listed() == ("Next", [])
    github.rename_milestone(milestone, "2.0")
    assert listed() == ("2.0", [])
    github.delete_milestone(milestone)
    assert listed() == (None, [])
    github.set_milestone(issue, "Next")
    assert listed() == ("Next", [])
