"""One repository's bulk work does not keep another's new issue waiting. Order is checked, never time."""

import json

import pytest

from app.events import Repo
from app.imports import file_import, stored_uploads
from app.pipeline import intake
from app.store.tables.core import dirty_threads
from app.store.tables.operations import uploads as uploaded
from app.sync import status
from app.worker import lanes
from tests.bot.project import LIVE, Project, flaky
from tests.examples import NAME, issue_json, opened, payload
from tests.fake_github.driving import repository_of
from tests.fake_github.fixtures import github, hub  # noqa: F401
from tests.survival.fleet import count

LARGE = "example-giant/monolith"
OLD_ISSUES = 1500
TURNS = 10
REPORT = "Performance regression: resizing is much slower since 2.1", "Resizing a large image got very slow."


def take_turns(box, until):
    """Let each of a worker's queues do one piece at a time, and only a few."""
    for _ in range(TURNS):
        box.clock.advance(seconds=1)
        lanes.step(box.context)
        if until():
            return
    pytest.fail("the new issue is still waiting")


def during_import(box, act, _):
    """Act on what `triagebox import` leaves when it has read its files."""
    intake.take(box.store, [opened(n, n, f"Old issue {n}", repo=Repo(LARGE)) for n in range(1, OLD_ISSUES)])
    act()
    assert count(box, dirty_threads) > OLD_ISSUES / 2


def during_upload(box, act, monkeypatch):
    lines = [json.dumps(issue_json(n, f"Old issue {n}", created=n, name=LARGE)) for n in range(1, OLD_ISSUES)]
    with box.store.write() as connection:
        upload_id = stored_uploads.begin(
            connection, None, "issues.jsonl", "example-operator", box.context.now()
        )
        stored_uploads.add_part(connection, upload_id, 0, "\n".join(lines).encode())
        stored_uploads.release(connection, upload_id, "example-digest")
    store, unfinished = file_import.store_outcomes, []

    def act_after_the_first_slice(*arguments, **options):
        monkeypatch.setattr(file_import, "store_outcomes", store)
        tally = store(*arguments, **options)
        act()
        unfinished.append(count(box, uploaded, uploaded.c.status == "reading"))
        return tally

    monkeypatch.setattr(file_import, "store_outcomes", act_after_the_first_slice)
    box.run_tasks("uploads", "upload")
    assert unfinished == [1]


def is_triaged(box):
    thread = box.show(f"{NAME}#2")
    links = [(link["type"], link["number"]) for link in thread["links"]] if thread else []
    return ("possible-duplicate", 1) in links and bool(thread["labels"])


@pytest.mark.parametrize("bulk", [during_import, during_upload])
@pytest.mark.parametrize("way", ["delivery", "mail"])
def test_a_new_issue_has_its_label_and_duplicate_before_a_large_import_ends(box, bulk, way, monkeypatch):
    box.take(opened(1, 0, *REPORT))
    box.work()
    now = (box.clock() - box.clock().replace(month=3, hour=0)).total_seconds() / 60

    def report():
        if way == "delivery":
            box.receive("issues", payload("opened", issue=issue_json(2, *REPORT, created=now)))
        else:
            intake.take(box.store, [opened(2, now, *REPORT)])
        take_turns(box, until=lambda: is_triaged(box))

    bulk(box, report, monkeypatch)


def test_a_new_issue_is_labelled_on_github_before_a_backfill_ends(github, hub):  # noqa: F811
    small = Project(github, hub)
    small.configure(LIVE)
    large = github.add_repository(LARGE)
    for number in range(300):
        github.open_issue(large, f"Old issue {number}")
    github.max_page_size = 10
    github.install(large)
    take_turns(hub, until=lambda: github.requests(f"({LARGE}|{large.id})/issues$"))

    issue = github.open_issue(small.repo, *flaky())
    take_turns(hub, until=lambda: issue.labels == ["flaky-test"])
    with hub.store.read() as connection:
        assert status.waiting(connection, repository_of(hub, large).id)[0]
    assert len(hub.list()) < 150
