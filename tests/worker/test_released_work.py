"""What 0.1.0 still owed is done after the upgrade."""

import json
from urllib.parse import urlsplit

import pytest
from sqlalchemy import MetaData, insert

from app import tasks
from app.bot import queries as bot
from app.digest import queries as digests
from app.replay import queries as replay
from app.store.repositories import RepositoryIndex
from tests.digest.conftest import office  # noqa: F401
from tests.fake_github.fixtures import github  # noqa: F401
from tests.harness import Box
from tests.imports.conftest import archive  # noqa: F401
from tests.imports.fake_archive import LIST
from tests.store.test_migrations import connect, upgrade

AT = "2024-03-01T00:00:00Z"
LEASED = {"leased_until": "2024-03-01T00:05:00Z"}
READER = "reader@example.org"
SYNCED = "From the sync: test_spin is flaky"
"""News for the digest that is owed."""


def rows_of_the_release(repo, host):
    own = {"repository_id": 50}
    errand = own | {"status": "pending", "attempts": 1, "created_at": AT}
    command = {"actor": "example-stranger", "at": AT, "commands": [{"verb": "explain"}]}
    row = json.dumps({"repo": repo.name, "number": 9, "title": "From the upload"}).encode()
    yield (
        "repositories",
        {"id": 50, "host": host, "github_id": repo.id, "name": repo.name, "revision": 0}
        | {"name_rank": "", "facts_rank": ""},
    )
    yield "repository_names", own | {"name": repo.name, "slug": repo.name}
    yield "github_sources", own | {"enrolled": True}
    yield "repository_settings", own | {"name": "config", "value": {"digest": {"lists": [READER]}}}
    yield (
        "threads",
        own | {"id": 100, "tracker": "", "number": 1, "has_tombstone": False, "awaits_purge": False},
    )
    yield "errands", errand | {"kind": "config", "key": "abc", "details": {}}
    yield (
        "errands",
        errand | {"kind": "upload", "key": "def", "details": {"sha": "a" * 40, "pull": 2, "at": AT}},
    )
    yield "errands", errand | {"kind": "flakes", "key": "run 1 1", "details": {"sha": "a" * 40, "at": AT}}
    yield (
        "errands",
        errand | {"kind": "command", "key": "6", "thread_id": 100, "details": command, "status": "done"},
    )
    yield "errands", errand | {"kind": "command", "key": "7", "thread_id": 100, "details": command}
    begun = {
        "state": {"asked": 1, "pass": {"step": "issues"}, "started": AT, "left_out": {}},
        "asked": 1,
        "failures": 1,
    }
    yield "github_tasks", own | LEASED | begun | {"kind": "sync", "key": "50", "urgency": 5, "due_at": AT}
    yield "job_runs", LEASED | {"job": "purge", "period": "1"}
    upload = {
        "id": 1,
        "name": "a",
        "actor": "operator",
        "at": AT,
        "size": len(row),
        "bytes_read": 0,
        "problems": [],
    }
    yield "uploads", upload | LEASED | {"status": "reading", "attempts": 1}
    yield "upload_parts", {"upload_id": 1, "position": 0, "content": row}
    yield "replays", own | LEASED | {"requested_at": AT, "progress": 0.5}
    yield "mail_sources", {"kind": "list", "name": LIST, "due_at": AT}
    week = own | {"week": "2024-W22"}
    yield (
        "digests",
        week
        | {"since": "2024-05-27T00:00:00Z", "until": "2024-06-03T00:00:00Z", "quiet": False, "subject": ""},
    )
    yield (
        "digest_mails",
        week | {"address": READER, "is_list": True, "status": "pending", "attempts": 2, "due_at": AT},
    )


@pytest.mark.migrates
def test_every_kind_of_pending_work_still_runs(new_database, github, office, archive):  # noqa: F811
    repo, url = github.add_repository(), new_database(migrated=False)
    github.open_issue(repo, SYNCED)
    rows = list(rows_of_the_release(repo, urlsplit(github.url).netloc))
    with connect(url) as store, store.migration() as connection:
        upgrade(connection, "0008")
        (released := MetaData()).reflect(connection, only=[name for name, _ in rows])
        for name, row in rows:
            connection.execute(insert(released.tables[name]).values(row))

    with Box(url, github.clock, **github.settings(app=False, token=True)) as box:
        box.work()
        assert box.run_tasks("mail", "digest-mail", "poll-list") == 2
        assert sorted(thread["title"] for thread in box.list()) == [SYNCED, "From the upload"]
        assert (office.recipients(), len(archive.asked)) == ([READER], 1)
        assert box.tasks(tasks.c.error.is_not(None)) == []
        assert [task.kind for task in box.tasks(tasks.c.due_at.is_not(None))] == ["poll-list"]
        with box.store.read() as connection:
            repository = RepositoryIndex(connection).by_id[50]
            assert replay.latest(connection, repository)["report"]["issues"] == 1
            assert [each["status"] for each in bot.commands(connection, repository)] == ["refused", "done"]
            assert [(mail.status, mail.attempts) for mail in digests.mails(connection, 50, "2024-W22")] == [
                ("sent", 3)
            ]
