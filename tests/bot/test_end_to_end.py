"""From installing the App to a confirmed fix, through a real server and worker, and the fake GitHub."""

import time

import pytest
from sqlalchemy import select

from app.auth import installations
from app.config.config_file import PATH
from app.store.tables.actions import actions
from app.store.tables.operations import deliveries, tasks
from tests.bot.project import ERROR, LIVE, TEST, flaky, report
from tests.fake_github import FakeGitHub
from tests.harness import Box, eventually, serving, start

NAME = "example-org/widgets"


def is_idle(box):
    waiting = [select(table).where(table.c.status == "pending") for table in (deliveries, actions)]
    waiting.append(select(tasks).where(tasks.c.due_at <= box.context.now()))
    with box.store.read() as connection:
        return not any(connection.execute(query).first() for query in waiting)


def is_backfilled(box):
    with box.store.read() as connection:
        return any(source.synced_at for source in installations.sources(connection))


@pytest.mark.slow
def test_from_install_to_a_confirmed_fix(new_database, tmp_path):
    url = new_database()
    with (
        FakeGitHub() as github,
        Box(url) as box,
        serving(tmp_path, database_url=url, **github.settings()) as server,
    ):
        github.hooks.target = f"{server.url}/webhooks/github"

        def settle():
            eventually(lambda: is_idle(box), seconds=120)

        def show(issue):
            return server.client.get(f"/api/v1/repos/{NAME}/issues/{issue.number}").json()

        repo = github.add_repository(NAME, labels=["kind/flake"])
        old = github.open_issue(repo, *flaky("tests/test_old.py::test_old", "OSError: the disk is full"))
        github.comment(old, "/triage label performance")
        github.install(repo)
        eventually(lambda: is_backfilled(box), seconds=120)
        assert [label["name"] for label in eventually(lambda: show(old).get("labels"))] == ["flaky-test"]

        github.push(repo, {PATH: LIVE})
        settle()
        assert github.writes == []

        first = github.open_issue(repo, *flaky())
        settle()
        assert (first.labels, first.comments) == (["kind/flake"], [])

        second = github.open_issue(repo, *flaky(), by="example-second-reporter")
        settle()
        [comment] = second.comments
        assert (comment.author, f"#{first.number} (open): same test" in comment.body) == (github.bot, True)

        # GitHub's times are whole seconds.
        time.sleep(1)
        github.unlabel(second, "kind/flake")
        github.edit(second, body=second.body + "\n\nIt is still flaky.")
        settle()
        with start("rebuild", cwd=tmp_path, database_url=url) as rebuilding:
            assert rebuilding.wait() == 0
        github.comment(second, "Any news?")
        settle()
        assert second.labels == show(second)["labels"] == []

        pull = github.open_pull(repo, "Wait for the thumbnail worker", "The worker needs more time.")
        run = github.finish_run(
            github.start_run(pull),
            failed={"test": f"FAILED {TEST} - {ERROR}"},
            artifacts={"junit": {"report.xml": report({TEST: ERROR})}},
        )
        [verdict] = eventually(lambda: pull.comments, seconds=120)
        assert "1 test failed, a known flake" in verdict.body
        assert f"#{first.number} (open)" in verdict.body
        github.finish_run(github.rerun(run))
        eventually(lambda: "the tests pass" in verdict.body, seconds=120)

        # It is linked by hand, so only GitHub's own record can tell what closed the issue.
        github.merge(pull, closes=[first])
        via = eventually(lambda: (v := show(first)["closed_via"]) and v["certainty"] == "confirmed" and v)
        assert via["number"] == pull.number
        settle()
        written = [(write.verb, write.path) for write in github.writes]
        assert written == [
            ("POST", f"/issues/{first.number}/labels"),
            ("POST", f"/issues/{second.number}/labels"),
            ("POST", f"/issues/{second.number}/comments"),
            ("POST", f"/issues/{pull.number}/comments"),
            ("PATCH", f"/issues/comments/{verdict.id}"),
        ]

        delivered = list(github.hooks.attempts)
        github.hooks.replay()
        for attempt in delivered:
            assert server.send(attempt.name, attempt.payload).status_code == 202
        settle()
        assert len(github.writes) == len(written)
        assert old.labels == []
