import gzip
import json
from itertools import permutations

import pytest

from app.event_keys import event_key
from app.events import Snapshot
from app.lifecycle.fold import fold
from app.operations import forgetting
from app.pipeline import intake
from app.sources import exports, webhooks
from tests.examples import MAINTAINER, NAME, at, issue_json, payload
from tests.shared_data import DATA, needs_data

ANA, BO = {"login": "example-ana"}, {"login": "example-bo"}


def issue(minute, milestone=None, assignees=(), **more):
    plans = {"milestone": milestone and {"title": milestone}, "assignees": list(assignees)}
    return issue_json(1) | {"updated_at": at(minute)} | plans | more


def delivered(action, shown, **objects):
    return webhooks.read("issues", payload(action, issue=shown, **objects))


def exported(shown):
    return list(exports.read_thread(shown, origin="a file"))


def plans(*sources):
    """The milestone and assignees, which must be the same in whatever order the sources are read."""
    folded = (fold([event for source in order for event in source]) for order in permutations(sources))
    [result] = {(history.milestone, history.assignees) for history in folded}
    return result


def happening(kind, minute, **details):
    return {"event": kind, "created_at": at(minute), "actor": {"login": MAINTAINER}, **details}


def test_a_move_between_milestones_within_one_second():
    first = delivered("milestoned", issue(1, "1.0"), milestone={"title": "1.0"})
    out = delivered("demilestoned", issue(5, "1.0"), milestone={"title": "1.0"})
    into = delivered("milestoned", issue(5, "2.0"), milestone={"title": "2.0"})
    assert plans(first, out) == (None, ())
    assert plans(first, out, into) == ("2.0", ())
    assert [(e.kind, e.details["milestone"], e.at) for e in fold([*first, *out, *into]).timeline[1:]] == [
        ("milestoned", "1.0", at(1)),
        ("demilestoned", "1.0", at(5)),
        ("milestoned", "2.0", at(5)),
    ]


def test_assignees_follow_deliveries():
    opened = delivered("opened", issue(0))
    ana = delivered("assigned", issue(0, assignees=[ANA]), assignee=ANA)
    bo = delivered("assigned", issue(0, assignees=[ANA, BO]), assignee=BO)
    assert plans(opened, ana, bo) == (None, ("example-ana", "example-bo"))
    assert plans(ana, bo, delivered("unassigned", issue(3, assignees=[BO]), assignee=ANA))[1] == (
        "example-bo",
    )


def test_a_later_object_without_them_clears_them_unless_it_has_no_such_field():
    earlier = exported(issue(1, "1.0", [ANA]))
    assert plans(earlier, exported(issue(2))) == (None, ())
    partial = {name: value for name, value in issue(2).items() if name not in ("milestone", "assignees")}
    assert plans(earlier, exported(partial)) == ("1.0", ("example-ana",))


def test_an_export_does_not_override_github():
    assert plans(exported(issue(9, "1.0", [ANA])), delivered("edited", issue(2))) == (None, ())


def test_a_timeline_that_names_no_milestone_gets_only_the_name_that_follows():
    events = [happening("milestoned", 1), happening("demilestoned", 2), happening("milestoned", 2)]
    history = fold(exported(issue(2, "2.0", [ANA], event_data=[*events, happening("assigned", 1)])))
    assert (history.milestone, history.assignees) == ("2.0", ("example-ana",))
    assert [(e.kind, e.details["milestone"]) for e in history.timeline if "milestone" in e.details] == [
        ("milestoned", None),
        ("demilestoned", None),
        ("milestoned", "2.0"),
    ]
    assert [e.details["assignee"] for e in history.timeline if e.kind == "assigned"] == [None]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"milestone": "1.0", "assignees": "example-ana, example-bo"},
            ("1.0", ("example-ana", "example-bo")),
        ),
        ({"milestone": {"title": " "}, "assignee": ANA}, (None, ("example-ana",))),
        ({"milestone": [7], "assignees": [None, 7, {"login": []}, {"name": "No Login"}]}, (None, ())),
        ({"milestone": "@{title=1.0}", "assignees": "System.Object[]"}, (None, ())),
    ],
)
def test_odd_values_cost_no_thread(fields, expected):
    row = {"repo": NAME, "number": 1, "title": "A row", **fields}
    assert plans(exported(row)) == expected


def test_reading_a_file_again_after_an_upgrade_adds_only_the_new_facts(box):
    shown = issue(2, "1.0", [ANA], event_data=[happening("milestoned", 1, milestone={"title": "1.0"})])
    events = exported(shown)
    [snapshot] = exported(
        {k: v for k, v in shown.items() if k not in ("milestone", "assignees", "event_data")}
    )
    assert [event_key(event) for event in events if isinstance(event, Snapshot)] == [event_key(snapshot)]
    box.take(snapshot)
    assert (box.take(*events), box.take(*events)) == (2, 0)
    [listed] = box.list()
    assert (listed["milestone"], listed["assignees"]) == ("1.0", ["example-ana"])
    assert [entry["kind"] for entry in box.show(f"{NAME}#1")["timeline"]] == ["opened", "milestoned"]


def test_a_forgotten_assignee_is_named_nowhere(box):
    box.take(*delivered("assigned", issue(1, assignees=[ANA, BO]), assignee=ANA))
    forgetting.forget_person(box.context, "Example-Ana")
    assert not box.tables_that_hold("example-ana")
    intake.take(box.store, delivered("assigned", issue(2, assignees=[ANA, BO]), assignee=ANA))
    assert not box.tables_that_hold("example-ana")
    assert box.show(f"{NAME}#1")["assignees"] == ["example-bo", "ghost"]


@needs_data
@pytest.mark.slow
def test_each_of_bitcoins_threads_has_the_milestone_and_assignees_of_its_export():
    with gzip.open(DATA / "conversations-2021/bitcoin__bitcoin.jsonl.gz") as lines:
        rows = [row for row in map(json.loads, lines) if "milestoned" in str(row) or "assigned" in str(row)]
    assert len(rows) > 272
    for row in rows:
        history = fold(exported(row))
        assert history.milestone == (row["milestone"] or {}).get("title"), row["number"]
        assert set(history.assignees) == {each["login"] for each in row["assignees"]}, row["number"]
