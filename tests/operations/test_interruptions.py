"""After an import or a restore is stopped, nothing answers from part of the store as if it were whole."""

import json
import signal
import subprocess

import pytest
from fastapi.testclient import TestClient

from app.duplicates import update as duplicate_update
from app.events import Repo
from app.pipeline import backlog, intake, refresh
from app.web.application import create_app
from tests.examples import NAME, closed, commit, opened
from tests.harness import Box, eventually, json_lines, run, start

QUARANTINE = ["flakes", "--repo", NAME, "--format", "pytest"]


def reports(count):
    title = "Flaky test: tests/test_queue.py::test_case_{} fails now and then"
    return [opened(n, n, title.format(n)) for n in range(1, count + 1)]


def stop_after(monkeypatch, module, name, calls):
    """Press Ctrl-C once a function has run so often."""
    real, made = getattr(module, name), []

    def stopping(*arguments, **options):
        if len(made) == calls:
            raise KeyboardInterrupt
        made.append(True)
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, stopping)


def findings(env):
    checks = json_lines(run("doctor", "--json", env=env))[0]["checks"]
    return {
        found["check"]: found["status"] for found in checks if found["check"] in ("import", "conclusions")
    }


@pytest.mark.parametrize(
    "question",
    [["list", "--json"], QUARANTINE, ["show", f"{NAME}#30"], ["digest", "--week", "2024-W09", "--json"]],
)
def test_a_stopped_restore_is_finished_by_the_next_question(quick_box, tmp_path, monkeypatch, question):
    quick_box.take(*reports(30), commit(40, "Fixes #30"), closed(30, 40))
    source, target = (
        {"TRIAGEBOX_DATABASE_URL": url} for url in (quick_box.url, f"sqlite:///{tmp_path}/new.db")
    )
    run("export", tmp_path / "export", env=source)
    with monkeypatch.context() as patch:
        stop_after(patch, backlog, "catch_up", 0)
        stopped = run("import", tmp_path / "export", env=target)
    assert (stopped.exit_code, "interrupted" in stopped.stderr) == (130, True)
    assert findings(target) == {"conclusions": "problem"}
    expected = run(*question, env=source).stdout
    assert "test_case_" in expected
    assert run(*question, env=target).stdout == expected


def test_a_restore_is_never_stopped_between_its_events_and_their_commits(
    quick_box, box, tmp_path, monkeypatch
):
    quick_box.take(opened(1), commit(40, "Fixes #1"), closed(1, 40))
    run("export", tmp_path / "export", env={"TRIAGEBOX_DATABASE_URL": quick_box.url})
    stop_after(monkeypatch, intake, "note_commits", 0)
    run("import", tmp_path / "export", env={"TRIAGEBOX_DATABASE_URL": box.url})
    box.work()
    assert box.list() == []


def test_show_ranks_an_issue_that_a_stopped_import_did_not_come_to(quick_box):
    title = "Flaky test: tests/test_queue.py::test_rebalance times out now and then"
    intake.take(quick_box.store, [opened(1, 0, title), opened(2, 5, title)])
    refresh.refresh_all(quick_box.context)
    env = {"TRIAGEBOX_DATABASE_URL": quick_box.url}
    assert findings(env) == {"conclusions": "warning"}
    shown = json_lines(run("show", f"{NAME}#2", "--json", env=env))
    duplicate_update.rank_all(quick_box.context)
    assert shown == [quick_box.show(f"{NAME}#2")]
    assert "possible-duplicate" in {link["type"] for link in shown[0]["links"]}


@pytest.mark.slow
def test_an_import_that_is_killed_while_it_reads_is_named_until_it_is_run_again(new_database, tmp_path):
    url = new_database()
    env = {"TRIAGEBOX_DATABASE_URL": url}
    rows = [
        json.dumps({"repo": NAME, "number": n, "title": f"Issue {n:0200}"}) + "\n" for n in range(1, 1901)
    ]
    with (
        Box(url) as box,
        start("import", "-", cwd=tmp_path, stdin=subprocess.PIPE, database_url=url) as importing,
    ):
        importing.stdin.writelines(rows)
        importing.stdin.flush()
        eventually(lambda: "texts" in box.tables_that_hold(f"Issue {1:0200}"))
        importing.send_signal(signal.SIGKILL)
    assert findings(env) == {"import": "warning", "conclusions": "problem"}
    listed = run("list", "--json", env=env)
    assert (len(json_lines(listed)), "the import of standard input" in listed.stderr) == (1000, True)
    assert [run(*question, env=env).exit_code for question in (["list"], QUARANTINE, ["digest"])] == [1] * 3
    assert run("show", f"{NAME}#1", env=env).exit_code == 0
    unsent = run("digest", "--send", "--to", "me@example.org", env=env)
    assert (unsent.exit_code, unsent.stderr.count("\n"), "has not ended" in unsent.stderr) == (1, 1, True)
    assert run("import", "-", input="", env=env).exit_code == 1
    with Box(url) as box:
        box.take(opened(1, repo=Repo("example-org/gadgets")))
        api = TestClient(
            create_app(box.context), headers={"Authorization": f"Bearer {box.context.api_token()}"}
        )
        assert [api.get(path).status_code for path in LISTS] == [503] * 3
        assert api.get("/api/v1/repos/example-org/gadgets/issues").status_code == 200
    assert run("import", "-", input="".join(rows[:3]), env=env).exit_code == 0
    assert (findings(env), run("list", env=env).stderr) == ({}, "")


@pytest.mark.parametrize(("count", "status"), [(10, 0), (1500, 1)])
def test_ctrl_c_leaves_a_mark_only_if_a_part_was_stored_and_rebuild_keeps_that_part(
    quick_box, tmp_path, monkeypatch, count, status
):
    path, env = tmp_path / "rows.json", {"TRIAGEBOX_DATABASE_URL": quick_box.url}
    path.write_text(json.dumps([{"repo": NAME, "number": n + 1, "title": "A"} for n in range(count)]))
    with monkeypatch.context() as patch:
        stop_after(patch, intake, "take", count // 1000)
        assert run("import", path, env=env).exit_code == 130
    assert run("list", env=env).exit_code == status
    assert (run("rebuild", env=env).exit_code, run("list", env=env).exit_code) == (0, 0)


@pytest.fixture
def client(box):
    headers = {"Authorization": f"Bearer {box.context.api_token()}"}
    return TestClient(create_app(box.context), headers=headers)


LISTS = [f"/api/v1/repos/{NAME}{path}" for path in ("/issues", "/flakes", "/flakes/quarantine?format=pytest")]


def test_the_server_finishes_a_few_threads_before_it_answers(box, client):
    intake.take(box.store, reports(30))
    assert [client.get(path).text.count("test_case_30") > 0 for path in LISTS] == [True] * 3


def test_the_server_refuses_programs_and_tells_people_while_many_are_unread(box, client):
    intake.take(box.store, reports(150))
    refresh.refresh_some(box.context, limit=20)
    for path in (*LISTS, f"/repos/{NAME}/threads.csv", f"/api/v1/repos/{NAME}/issues/150"):
        refused = client.get(path)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "30"), path
    assert client.get(f"/api/v1/repos/{NAME}/issues/1").status_code == 200
    assert "still being read" in client.get(f"/repos/{NAME}/tests").text
    box.work()
    assert client.get(LISTS[0]).headers["x-total-count"] == "150"
    assert "still being read" not in client.get(f"/repos/{NAME}/tests").text
