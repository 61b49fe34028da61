"""The buttons that lead to writes on GitHub, and what one repository's readers see of another."""

from app.bot import brakes
from app.bot.rules import budget
from app.events import Repo
from app.roles import Role
from tests.bot.conftest import live, shadow  # noqa: F401
from tests.bot.project import LIVE
from tests.examples import closed, merged, opened, pull
from tests.fake_github.fixtures import github, quick_hub  # noqa: F401
from tests.web.dashboard.test_changes import press


def test_a_failed_label_is_retried_and_then_undone(live, github, visit):  # noqa: F811
    github.fail("POST", "/labels$", times=budget.MAX_FAILURES)
    issue = live.open()
    for _ in range(budget.MAX_FAILURES):
        live.settle(seconds=3600)
    client = visit(live.box, Role.TRIAGE)
    for button, labels in (("Retry", ["flaky-test"]), ("Undo", [])):
        assert press(client, "/actions", button)().status_code == 200
        live.settle()
        assert issue.labels == labels


def test_the_backlog_waits_for_the_brake_and_is_undone_as_one(shadow, github, visit):  # noqa: F811
    issue = shadow.open()
    shadow.configure(LIVE)
    with shadow.box.store.write() as connection:
        brakes.pull(connection, shadow.repository.id, "pulled by example-maintainer", github.now())
    for role, path, button, labels in (
        (Role.TRIAGE, "/actions/backlog", "Add the ticked labels on GitHub", []),
        (Role.ADMIN, "/actions", "Send them and go on", ["flaky-test"]),
        (Role.TRIAGE, "/actions/backlog", "Undo all", []),
    ):
        assert press(visit(shadow.box, role), path, button)().status_code == 200
        shadow.settle()
        assert issue.labels == labels


def test_a_fix_in_a_repository_that_the_viewer_may_not_read_is_not_named(box, visit):
    other = {"repo": Repo("example-org/unlisted")}
    box.take(opened(1), closed(1, 9), opened(2))
    for number in (1, 2):
        body = f"Fixes example-org/widgets#{number}"
        box.take(pull(70 + number, 1, body=body, **other), merged(70 + number, 8, **other))
    operator, reader = visit(box, operator=True), visit(box, Role.READ)
    for path in ("/threads", "/threads/1", "/threads/2", "/threads.csv", "/queues/ready"):
        assert "unlisted#7" in operator.get(path).text, path
        hidden = reader.get(path)
        assert (hidden.status_code, "unlisted" in hidden.text) == (200, False), path
    path = "http://testserver/api/v1/repos/example-org/widgets/issues/1"
    assert operator.get(path).json()["closed_via"]["number"] == 71
    assert reader.get(path).json()["closed_via"] is None
