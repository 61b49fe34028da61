"""Work that keeps failing holds up no other, is shown, and can be tried again."""

import pytest
from fastapi.testclient import TestClient

from app import tasks
from app.bot import configuration
from app.duplicates import update as duplicate_update
from app.duplicates.rules.issue_index import IssueIndex
from app.pipeline import intake, refresh
from app.web.application import create_app
from tests.bot.project import LIVE, Project, flaky
from tests.examples import NAME, opened
from tests.fake_github.fixtures import github, hub  # noqa: F401
from tests.harness import json_lines, run

TITLE = "Flaky test: tests/test_queue.py::test_rebalance times out now and then"


def wait_out_every_try(box):
    for _ in range(10):
        box.work()
        box.clock.advance(hours=1)


def has_candidates(box, number):
    return any(link["type"] == "possible-duplicate" for link in box.show(f"{NAME}#{number}")["links"])


def break_for(patch, owner, name, is_victim):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *given: 1 / 0 if is_victim(*given) else real(*given))


@pytest.mark.parametrize("by", ["command", "page"])
def test_an_issue_that_cannot_be_ranked_is_set_aside_shown_and_retried(box, monkeypatch, by):
    env = {"TRIAGEBOX_DATABASE_URL": box.url}
    client = TestClient(
        create_app(box.context), headers={"Authorization": f"Bearer {box.context.api_token()}"}
    )
    with monkeypatch.context() as patch:
        break_for(patch, IssueIndex, "compare", lambda _, issue, __: issue.number == 3)
        intake.take(box.store, [opened(n, n, TITLE) for n in range(1, 6)])
        wait_out_every_try(box)
    assert [has_candidates(box, n) for n in range(2, 6)] == [True, False, True, True]
    [listed] = json_lines(run("tasks", "--json", env=env))
    assert (listed["kind"], listed["about"]) == (duplicate_update.RETRY, f"{NAME}#3")
    assert "set aside: 1" in run("doctor", env=env).stdout
    assert "triagebox_tasks_set_aside 1" in client.get("/metrics").text
    assert "1 failed task" in client.get(f"/repos/{NAME}").text
    assert f"{NAME}#3" in client.get("/deliveries").text
    if by == "page":
        client.post("/deliveries", data={"task": listed["id"]})
    else:
        assert run("tasks", "--retry", listed["id"], "--retry", 999, env=env).exit_code == 2
        assert run("tasks", "--retry", listed["id"], env=env).exit_code == 0
        box.clock.advance(weeks=520)
    box.work()
    assert (has_candidates(box, 3), box.tasks()) == (True, [])


def test_an_issue_that_cannot_be_indexed_is_only_no_candidate(box, monkeypatch):
    break_for(monkeypatch, IssueIndex, "add", lambda _, issue: issue.number == 1)
    box.take(*(opened(n, n, TITLE) for n in range(1, 4)))
    assert [has_candidates(box, n) for n in (2, 3)] == [False, True]


def test_a_thread_whose_refresh_fails_for_a_while_is_read_later(box, monkeypatch):
    with monkeypatch.context() as patch:
        break_for(patch, refresh, "describe", lambda title, *_: title == "Two")
        intake.take(box.store, [opened(1, 1, "One"), opened(2, 2, "Two")])
        box.work()
    assert [thread["number"] for thread in box.list()] == [1]
    box.clock.advance(seconds=30)
    box.work()
    assert ([thread["number"] for thread in box.list()], box.tasks()) == ([1, 2], [])


def test_a_configuration_task_that_kills_each_worker_stops_blocking_the_outbox(github, hub):  # noqa: F811
    project = Project(github, hub)
    project.configure(LIVE)
    with hub.store.write() as connection:
        [task] = tasks.find(connection, tasks.c.kind == "config")
        tasks.add(connection, hub.context.now(), "config", task.repository_id)
    assert tasks.claim(hub.context, task.id)
    issue = project.open(*flaky())
    for _ in range(10):
        assert issue.labels == []
        hub.clock.advance(seconds=tasks.LEASE.total_seconds())
        tasks.claim(hub.context, task.id)
    project.settle(seconds=2 * tasks.LEASE.total_seconds())
    assert (issue.labels, [each.kind for each in hub.tasks(tasks.c.is_set_aside)]) == (
        ["flaky-test"],
        ["config"],
    )
    configuration.want_every_file(hub.context)
    assert tasks.claim(hub.context, task.id)
    assert project.open(*flaky()).labels == ["flaky-test"]
