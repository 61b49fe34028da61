"""A label is the same label under a new name, and one that was deleted stays deleted."""

import pytest

from app.bot import backlog_labels, undo
from app.labels import label_decisions
from app.labels import queries as labels
from app.store import renames, stored_settings
from app.threads import summaries
from tests.bot.project import LIVE, flaky
from tests.examples import ADMIN, MAINTAINER
from tests.fake_github.driving import reconcile

OLD, NEW = "flaky-test", "CI: dice"


@pytest.fixture(params=["webhook", "sync", "write"])
def unheard(request, live):
    """Does something on GitHub, of which Triagebox learns by its webhook, the next sync or its next write."""

    def act(deed, *arguments):
        target = live.github.hooks.target
        if request.param != "webhook":
            live.github.hooks.target = lambda *_: None
        deed(*arguments)
        live.github.hooks.target = target
        if request.param == "sync":
            reconcile(live.box)
        live.settle()

    return act


def other(name):
    return flaky(f"tests/test_{name}.py::test_{name}", f"AssertionError: {name} went wrong")


def added(project, issue):
    return next(entry for entry in project.log(issue) if entry["kind"] == "add-label")


def take_back(project, issue):
    undo.undo(project.context, project.repository, added(project, issue)["id"], MAINTAINER)
    project.settle()
    return added(project, issue)


def overview(project):
    return project.view(labels.overview)["labels"][0]


def test_undo_takes_off_the_renamed_label(live, unheard):
    issue = live.open()
    unheard(live.github.rename_label, live.repo, OLD, NEW)
    assert (take_back(live, issue)["status"], issue.labels) == ("undone", [])
    assert live.log(issue)[-1]["what"] == f"removed the label {NEW}"


@pytest.mark.parametrize("config", ["", f"labels: {{flaky-test: {{name: {OLD}}}}}"])
def test_the_bot_writes_the_new_name_and_shows_it(live, unheard, config):
    live.configure(LIVE + config)
    first = live.open()
    unheard(live.github.rename_label, live.repo, OLD, "on the way")
    unheard(live.github.rename_label, live.repo, "on the way", NEW)
    second = live.open(*other("upload"))
    assert (second.labels, live.repo.labels) == ([NEW], [NEW])
    assert (live.show(first)["tracker_labels"], overview(live)["writes"]) == ([NEW], NEW)
    assert [each["name"] for each in overview(live)["names"]] == [NEW]


def test_a_label_that_a_person_removed_stays_off_under_its_new_name(live, unheard):
    issue = live.github.open_issue(live.repo, "Something is odd", labels=[OLD])
    live.settle()
    unheard(live.github.unlabel, issue, OLD)
    unheard(live.github.rename_label, live.repo, OLD, NEW)
    live.github.edit(issue, **dict(zip(("title", "body"), flaky(), strict=True)))
    live.settle()
    assert (issue.labels, live.labels(issue), live.repo.labels) == ([], [], [NEW])


def test_a_label_that_a_person_removes_after_the_rename_stays_off(live, unheard):
    issue = live.open()
    unheard(live.github.rename_label, live.repo, OLD, NEW)
    live.github.unlabel(issue, NEW)
    live.say(issue, "It failed again, flaky as ever.")
    reconcile(live.box)
    assert (issue.labels, live.labels(issue)) == ([], [])


def test_undo_leaves_what_a_person_added_and_says_so(live, unheard):
    issue = live.open()
    unheard(live.github.unlabel, issue, OLD)
    unheard(live.github.label, issue, OLD)
    unheard(live.github.rename_label, live.repo, OLD, NEW)
    entry = take_back(live, issue)
    assert (issue.labels, entry["status"], entry["undone_by"]) == ([NEW], "done", None)
    assert entry["note"] == f"it could not be undone: {MAINTAINER} added this label"


def test_undo_tells_the_bots_label_from_a_persons_new_one_with_the_old_name(live, unheard):
    issue = live.open()
    unheard(live.github.rename_label, live.repo, OLD, NEW)
    unheard(live.github.label, issue, OLD)
    take_back(live, issue)
    assert issue.labels == [OLD]


def test_two_labels_may_swap_their_names(live, unheard):
    issue, bystander = live.open(), live.open("A question", labels=["triaged"])

    def swap():
        for old, new in ((OLD, "spare"), ("triaged", OLD), ("spare", "triaged")):
            live.github.rename_label(live.repo, old, new)

    unheard(swap)
    take_back(live, issue)
    reconcile(live.box)
    assert (issue.labels, live.show(bystander)["tracker_labels"]) == ([], [OLD])


def test_a_deleted_label_is_not_brought_back_and_is_no_verdict_on_its_issues(live, unheard):
    first = live.open()
    unheard(live.github.delete_label, live.repo, OLD)
    second = live.open(*other("upload"))
    assert (second.labels, live.repo.labels, overview(live)["lost"]) == ([], [], OLD)
    assert live.view(backlog_labels.preview).items == []
    shown = live.show(first)
    assert (shown["tracker_labels"], shown["timeline"][-1]["deleted"], live.labels(first)) == (
        [],
        True,
        [OLD],
    )
    with live.box.store.read() as connection:
        thread_id = summaries.numbered(connection, live.repository.id, first.number)["thread_id"]
        [(*_, decided)] = label_decisions.read(connection, live.repository, [thread_id])
    assert decided.by_people == {}
    assert take_back(live, first)["status"] == "undone"


@pytest.mark.parametrize("name", [OLD, "Flaky", "chosen"])
def test_labelling_goes_on_once_there_is_a_label_for_it_again(live, name):
    live.open()
    live.github.delete_label(live.repo, OLD)
    if name == "chosen":
        live.configure(LIVE + "labels: {flaky-test: {name: chosen}}")
    else:
        live.github.create_label(live.repo, name)
    assert live.open(*other("upload")).labels == [name]


def test_a_renamed_label_still_keeps_the_bot_away(live, unheard):
    live.configure(LIVE + "ignore: {labels: [no-bot]}")
    live.github.create_label(live.repo, "no-bot")
    live.settle()
    unheard(live.github.rename_label, live.repo, "no-bot", "humans only")
    assert live.open(labels=["humans only"]).labels == ["humans only"]


def test_a_rename_between_looking_and_removing_is_not_taken_for_a_removal(live):
    issue = live.open()

    def rename_meanwhile(*_):
        live.github.mend()
        live.github.rename_label(live.repo, OLD, NEW)

    live.github.choke("/events$", rename_meanwhile)
    assert take_back(live, issue)["what"] == f"to be undone: add the label {OLD}"
    live.settle(120)
    assert (issue.labels, added(live, issue)["what"]) == ([], f"undone: add the label {OLD}")


def test_a_rename_from_before_ids_were_kept_is_not_guessed_at(live):
    issue = live.open()
    with live.box.store.write() as connection:
        stored_settings.remove(connection, ["label-names"], live.repository.id)
        stored_settings.put(connection, "github-labels", [OLD], live.repository.id)
    live.github.hooks.target = lambda *_: None
    live.github.rename_label(live.repo, OLD, NEW)
    entry = take_back(live, issue)
    assert (issue.labels, entry["status"], overview(live)["lost"]) == ([NEW], "done", OLD)
    assert f"may have been renamed to {NEW}" in entry["note"]


def test_an_undoing_that_fails_is_not_called_undone_and_can_be_tried_again(live):
    issue = live.open()
    live.github.fail("DELETE", "/labels/", 403, message="Resource not accessible by integration")
    entry = take_back(live, issue)
    assert (entry["status"], entry["can_undo"], issue.labels) == ("done", True, [OLD])
    entry = take_back(live, issue)
    assert (entry["status"], entry["note"], issue.labels) == ("undone", None, [])


def test_a_batch_is_undone_across_a_rename(shadow):
    issue = shadow.open()
    shadow.configure(LIVE)
    batch, _ = backlog_labels.apply(shadow.context, shadow.repository, [(issue.number, OLD)], ADMIN)
    shadow.settle()
    shadow.github.rename_label(shadow.repo, OLD, NEW)
    backlog_labels.undo(shadow.context, shadow.repository, batch, ADMIN)
    shadow.settle()
    assert (issue.labels, shadow.repo.labels) == ([], [NEW])


def test_a_listing_that_fails_half_way_deletes_no_label(live):
    live.github.max_page_size = 2
    for name in "abcde":
        live.github.create_label(live.repo, name)
    live.settle()
    live.github.choke("/labels$", lambda _, page: "d" in page)
    reconcile(live.box)
    with live.box.store.read() as connection:
        assert renames.labels(connection, live.repository.id) == list("abcde")


def test_a_name_that_went_before_ids_were_kept_is_not_created_again(live):
    live.open()
    live.github.hooks.target, target = lambda *_: None, live.github.hooks.target
    live.github.rename_label(live.repo, OLD, NEW)
    live.github.hooks.target = target
    with live.box.store.write() as connection:
        stored_settings.remove(connection, ["label-names"], live.repository.id)
        stored_settings.put(connection, "github-labels", [NEW], live.repository.id)
    live.open(*other("crop"))
    assert (live.repo.labels, overview(live)["lost"]) == ([NEW], OLD)


@pytest.mark.parametrize("count", [199, 250])
def test_many_labels_cost_nothing_until_one_changes(live, count):
    live.repo.labels += [f"area/{number}" for number in range(count)]
    live.open()
    reconcile(live.box)
    live.github.exchanges.clear()
    live.open(*other("crop"))
    asked = (answer for request, answer in live.github.exchanges if request.verb == "GET")
    listed = [answer for answer in asked if "area/0" in repr(answer.data)]
    # Only a list that ends with a full page has to be read again.
    assert len(listed) == (count == 199)
    live.github.hooks.target = lambda *_: None
    live.github.rename_label(live.repo, OLD, NEW)
    live.github.create_label(live.repo, "last")
    reconcile(live.box)
    with live.box.store.read() as connection:
        assert renames.labels(connection, live.repository.id) == sorted(live.repo.labels)
