"""What the pages say of the bot's writes and of undoing them, against the store and the fake GitHub."""

import pytest

from app import tasks
from app.bot import brakes
from app.roles import Role
from tests.bot.conftest import live, shadow  # noqa: F401
from tests.bot.project import LIVE, SLOW, flaky
from tests.examples import opened
from tests.fake_github.driving import reconcile
from tests.fake_github.fixtures import github, quick_hub  # noqa: F401
from tests.web.dashboard.test_changes import page, press

WRITES = "Live: it writes to GitHub"
VAGUE = ("Something is off", "See below.")


@pytest.fixture
def project(live):  # noqa: F811
    beat(live)
    return live


def beat(project):
    project.box.run_tasks("writes", "heartbeat-network")


@pytest.fixture
def client(project, visit):
    return visit(project.box, Role.ADMIN)


def rows(html):
    """Each action of a log, oldest first: its words, its badge and its buttons."""
    return [
        (
            row.css_first(".title").text(),
            row.css_first(".badge").text(),
            *(button.text() for button in row.css("button")),
        )
        for row in reversed(html.css("li[data-item]"))
    ]


def log(client, query=""):
    return rows(page(client, f"/actions{query}"))


def said(client, path):
    return " ".join(page(client, path).css_first("main").text().split())


def suspend(project, suspended=True):
    project.github.suspend(project.repo.installation, suspended)
    project.settle()


def lose_the_app(project):
    project.context.settings = project.context.settings.model_copy(update={"github_app_id": None})
    project.settle(60)


def delete_the_app(project):
    project.github.app_id += 1
    reconcile(project.box)


def revoke_the_key(project):
    project.github.fail("GET", "^/app$", 401)
    reconcile(project.box)
    project.settle = lambda: None


def grant(**levels):
    def accept(project):
        project.github.permissions = project.github.permissions | levels
        project.github.accept_permissions(project.repo.installation)

    return accept


def pull_the_brake(project):
    with project.box.store.write() as connection:
        brakes.pull(connection, project.repository.id, "more than 40 actions", project.context.now())


def stop_the_worker(project):
    project.github.clock.advance(minutes=6)
    project.settle = lambda: None


def spend_the_budget(project):
    project.configure(LIVE + "limits: {writes_per_hour: 1}")
    project.open()


def meet(status, **options):
    def fail(project):
        project.github.fail("POST", "/labels$", status, **options)
        project.open()

    return fail


def switch_all_off(project):
    off = ("issue_labels", "duplicate_comments", "history_comments", "ci_comments")
    project.configure(LIVE + "writes:\n" + "".join(f"  {name}: false\n" for name in off))


@pytest.mark.parametrize(
    ("happen", "why"),
    [
        (lose_the_app, "id and key are missing"),
        (delete_the_app, "GitHub refused the App's id or key"),
        (revoke_the_key, "GitHub refused the App's id or key"),
        (grant(issues="read", pull_requests="read"), "the App may only read"),
        (grant(issues="read"), "the App may not write to issues"),
        (suspend, "installation is suspended"),
        (lambda project: project.github.uninstall(project.repo.installation), "is not installed"),
        (lambda project: project.github.deselect(project.repo), "is not installed"),
        (pull_the_brake, "the brake is on"),
        (stop_the_worker, "no worker is running"),
        (spend_the_budget, "all the writes that it may make"),
        (meet(502), "did not get through"),
        (meet(429, headers={"Retry-After": "600"}), "rate limit"),
        (switch_all_off, "every kind of write is switched off"),
    ],
)
def test_no_page_says_that_it_writes_when_it_cannot(project, client, happen, why):
    assert WRITES in said(client, "/")
    happen(project)
    project.settle()
    assert why in project.status()["why_not"]
    for path in ("/", "/actions", "/settings"):
        assert (WRITES in (words := said(client, path)), why in words) == (False, True), path


def test_it_writes_again_once_github_takes_the_key(project):
    revoke_the_key(project)
    project.github.clock.advance(minutes=15)
    reconcile(project.box)
    assert project.status()["summary"] == WRITES


def test_it_does_not_write_before_a_worker_has_run(live):  # noqa: F811
    assert live.status()["why_not"] == "no worker is running"


def test_the_workers_key_counts_and_not_that_of_the_process_that_is_asked(project):
    with_key = project.context.settings
    project.context.settings = with_key.model_copy(update={"github_app_id": None})
    assert project.status()["summary"] == WRITES
    lose_the_app(project)
    project.context.settings = with_key
    assert "missing from the worker's settings" in project.status()["why_not"]


def test_live_mode_without_an_app_says_so(quick_box, visit):
    quick_box.take(opened(1))
    client = visit(quick_box)
    client.post("/settings", data={"mode": "live"})
    for path in ("/", "/actions", "/actions/backlog", "/settings"):
        assert (WRITES in (words := said(client, path)), "no GitHub App is set up" in words) == (False, True)


def test_a_read_only_app_is_asked_for_no_write(project, client):
    grant(issues="read", pull_requests="read")(project)
    project.settle()
    project.open()
    assert log(client) == [("Would have added the label flaky-test", "Withheld")]
    assert not project.github.requests("/labels$", "POST")
    backlog = page(client, "/actions/backlog")
    assert ("the App may only read" in backlog.text(), backlog.css("main button")) == (True, [])


def test_an_undo_is_undone_only_when_github_has_it(project, client):
    issue = project.open()
    undo = press(client, "/actions", "Undo")
    assert [undo().status_code for _ in range(2)] == [200, 200]
    assert log(client) == [
        ("To be undone: add the label flaky-test", "Undo waiting"),
        ("Waiting to remove the label flaky-test", "Waiting"),
    ]
    assert (log(client, "?status=undone"), "undone by" in said(client, "/actions")) == ([], False)
    project.settle()
    assert (undo().status_code, issue.labels) == (200, [])
    assert log(client) == [
        ("Undone: add the label flaky-test", "Undone"),
        ("Removed the label flaky-test", "Done"),
    ]


@pytest.mark.parametrize("button", ["Retry", "Undo"])
def test_an_undo_during_a_suspension_is_tried_again_afterwards(project, client, button):
    issue = project.open()
    suspend(project)
    press(client, "/actions", "Undo")()
    project.settle()
    assert log(client) == [
        ("Added the label flaky-test", "Undo failed"),
        ("Could not remove the label flaky-test", "Failed"),
    ]
    assert "it could not be undone: the App's installation is suspended" in said(client, "/actions")
    suspend(project, False)
    again = press(client, "/actions", button)
    assert [again().status_code for _ in range(2)] == [200, 200]
    assert [row[1] for row in log(client)] == ["Undo waiting", "Waiting"]
    project.settle()
    assert (again().status_code, issue.labels) == (200, [])
    assert [row[1:] for row in log(client)] == [("Undone",), ("Done",)]


def test_a_duplicate_withdrawn_during_a_suspension_is_tried_again_afterwards(project, client):
    first, second = project.open(*VAGUE), project.open("Thumbnails are blue", "They should be grey.")
    project.decide(second, "duplicate", f"#{first.number}", True)
    project.settle()
    suspend(project)
    project.decide(second, "duplicate", f"#{first.number}", None)
    assert log(client)[-1] == ("Would have updated its comment", "Withheld")
    suspend(project, False)
    assert "1 decision of the last week did not reach GitHub" in said(client, "/")
    press(client, "/actions?status=shadow", "Retry")()
    project.settle()
    assert second.comments == []
    assert log(client) == [("Wrote its comment", "Done"), ("Deleted its comment", "Done")]


def test_only_the_withheld_decisions_that_stand_are_offered_again(project, client):
    issue = project.open(*VAGUE)
    suspend(project)
    for label, second_thought in (("performance", None), ("build-failure", False)):
        for value in (True, second_thought):
            project.decide(issue, "label", label, value)
    suspend(project, False)
    assert [row[0] for row in log(client) if "Retry" in row] == ["Would have removed the label build-failure"]
    assert "1 decision of the last week" in said(client, "/")


def test_what_was_decided_in_shadow_cannot_be_retried(shadow, visit):  # noqa: F811
    shadow.decide(shadow.open(*VAGUE), "label", "performance", True)
    shadow.configure(LIVE)
    client = visit(shadow.box)
    assert log(client) == [("Would have added the label performance", "Shadow")]
    assert client.post(f"/actions/{shadow.log()[0]['id']}/retry").status_code == 400


def test_in_shadow_mode_the_log_owns_up_to_what_was_sent(project, client):
    project.open()
    project.configure("mode: shadow")
    assert "What the bot did on GitHub" in said(client, "/actions")
    assert "nothing is written" in said(client, "/")
    press(client, "/actions", "Undo")()
    assert "only undoing is written" in said(client, "/")


@pytest.mark.parametrize("texts", [VAGUE, flaky()])
def test_an_undo_on_an_old_page_reverses_no_later_decision(project, client, texts):
    issue = project.open(*texts)
    if not issue.labels:
        project.decide(issue, "label", "flaky-test", True)
        project.settle()
    undo = press(client, "/actions", "Undo")
    for value in (False, True):
        project.decide(issue, "label", "flaky-test", value)
        project.settle()
    answer = undo()
    project.settle()
    assert (answer.status_code, "has since said that it is flaky-test" in answer.text) == (409, True)
    assert issue.labels == project.labels(issue) == ["flaky-test"]
    assert [row[2:] for row in log(client)] == [(), (), ("Undo",)]


def test_an_undo_on_an_old_page_deletes_no_later_decisions_comment(project, client):
    first, issue = project.open(*VAGUE), project.open(*SLOW)
    undo = press(client, "/actions", "Undo")
    project.decide(issue, "duplicate", f"#{first.number}", True)
    project.settle()
    assert undo().status_code == 409
    project.settle()
    assert f"#{first.number}" in project.said(issue)


def test_a_retried_undo_does_not_overrule_a_later_decision(project, client):
    issue = project.open()
    project.decide(issue, "label", "flaky-test", False)
    project.settle()
    suspend(project)
    project.decide(issue, "label", "flaky-test", None)
    project.settle()
    suspend(project, False)
    retry = press(client, "/actions", "Retry")
    project.decide(issue, "label", "flaky-test", False)
    retry()
    project.settle()
    assert issue.labels == []


def test_the_backlog_is_labelled_once_however_often_it_is_asked(shadow, visit):  # noqa: F811
    issue = shadow.open()
    shadow.configure(LIVE)
    client = visit(shadow.box)
    label, in_another_tab = (
        press(client, "/actions/backlog", "Add the ticked labels on GitHub") for _ in range(2)
    )
    refused = label(chosen=[])
    assert (refused.status_code, "Tick at least one label." in refused.text) == (400, True)
    assert [label().status_code, label().status_code, in_another_tab().status_code] == [200, 200, 409]
    shadow.settle()
    undo = press(client, "/actions/backlog", "Undo all")
    assert all("1 undo waiting" in undo().text for _ in range(2))
    shadow.settle()
    assert (label().status_code, undo().status_code) == (200, 200)
    shadow.settle()
    assert (issue.labels, "1 undone" in said(client, "/actions/backlog")) == ([], True)


def test_a_repeated_release_does_not_end_a_later_stop(project, client):
    pull_the_brake(project)
    release = press(client, "/actions", "Go on")
    assert [release().status_code for _ in range(2)] == [200, 200]
    project.settle(60)
    pull_the_brake(project)
    assert (release().status_code, bool(project.status()["brake"])) == (409, True)


def test_a_failed_task_is_shown_until_its_retry_has_worked(project, visit):
    client = visit(project.box, operator=True)
    with project.box.store.write() as connection:
        tasks.add(connection, project.context.now(), "replay", project.repository.id)

    def crash(*_):
        raise tasks.Failed("the disk is full")

    def fail():
        [task] = project.box.tasks(tasks.c.kind == "replay")
        tasks.run(project.context, ("replay", task.id), crash, tasks.Policy(tries=1))

    fail()
    for outcome in (fail, project.box.work):
        assert "Last time" not in said(client, "/deliveries")
        retry = press(client, "/deliveries", "Retry all")
        assert all("Last time: the disk is full" in retry().text for _ in range(2))
        assert not page(client, "/deliveries").css("main button")
        outcome()
    assert "No failed work is left" in said(client, "/deliveries")
