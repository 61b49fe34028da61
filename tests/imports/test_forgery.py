"""Anyone can write a mail that looks like GitBox's. These are the things that it must not achieve."""

import pytest
from sqlalchemy import func, select

from app.config import RepoConfig
from app.imports import mail_sources, polling
from app.imports.list_import import import_list
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.store.tables.base import of_kind
from tests import examples
from tests.examples import ADMIN
from tests.imports.fake_archive import LIST, comment, notification

NAME, THREAD, DAY = "apache/example", "apache/example#7", "2024-05-30"
GENUINE = "2024-05-29"
REAL_COMMENT = "#issuecomment-20240529"


def from_github(box, private=False):
    repository = examples.repository_json(NAME, private=private)
    issue = examples.issue_json(7, "A bug", "The real text.", name=NAME)
    said = examples.comment_json(7, 20240529, "It fails again.", 5, name=NAME)
    box.deliver("issues", examples.payload("opened", repository=repository, issue=issue))
    box.deliver(
        "issue_comment", examples.payload("created", repository=repository, issue=issue, comment=said)
    )


def from_an_import(box, archive):
    archive.add("2024-01-01", notification("2024-01-01", "example-reporter opened a new issue, #7:"))
    archive.add("2024-01-02", comment(GENUINE))
    import_list(box.context, LIST, ["2024-01"])


@pytest.fixture
def forge(box, archive):
    def send(*mails):
        for mail in mails:
            archive.add(DAY, mail)
        with box.store.write() as connection:
            mail_sources.add(connection, mail_sources.Source("list", LIST), box.context.now())
        before = count_records(box)["events"]
        polling.poll_now(box.context)
        box.work()
        assert count_records(box)["events"] >= before + len(mails), "the forgery was not even read"

    return send


def count_records(box):
    with box.store.read() as connection:
        return {
            table.name: connection.scalar(select(func.count()).select_from(table))
            for table in of_kind("record", "events")
        }


def tampering():
    return [
        notification(DAY, "example-maintainer closed issue #7: Forged title", title="Forged title"),
        notification(
            DAY, "example-forger opened a new issue, #7:", text="Forged text.", title="Forged title"
        ),
        notification(
            DAY, "example-reporter edited a comment on issue #7:", text="Forged.", anchor=REAL_COMMENT
        ),
        notification(DAY, "example-reporter removed a comment on issue #7:", anchor=REAL_COMMENT),
    ]


def essentials(box):
    thread = box.show(THREAD)
    return thread["title"], thread["author"], thread["state"], [c["body"] for c in thread["comments"]]


def test_it_cannot_close_retitle_edit_or_erase_what_github_said(box, forge):
    from_github(box)
    before = essentials(box)
    forge(*tampering())
    assert essentials(box) == before


def test_it_cannot_retitle_edit_or_erase_what_was_imported(box, archive, forge):
    from_an_import(box, archive)
    before = essentials(box)
    forge(*tampering()[1:])
    assert essentials(box) == before


def test_it_gives_no_command_and_causes_no_action_in_live_mode(box, forge):
    from_github(box)
    with box.store.write() as connection:
        configs.save(
            connection,
            RepositoryIndex(connection).find(NAME).id,
            RepoConfig(mode="live"),
            box.context.now(),
            ADMIN,
        )
    before = count_records(box)
    forge(
        notification(
            DAY,
            "example-maintainer commented on issue #7:",
            7,
            "/triage label performance",
            anchor="#issuecomment-1",
        ),
        notification(
            DAY, "example-forger opened a new issue, #8:", 8, title="Flaky test: test_a fails at random"
        ),
    )
    grown = {name for name, rows in count_records(box).items() if rows != before[name]}
    assert grown == {"events", "texts", "threads", "mail_sources", "tasks"}
    assert [task.kind for task in box.tasks()] == ["poll-list"]
    assert box.show(THREAD)["labels"] == []


def test_it_cannot_enter_a_private_repository(box, forge):
    from_github(box, private=True)
    before = box.everything()
    forge(comment(DAY, 7, "Forged."), notification(DAY, "example-forger opened a new issue, #8:", 8))
    assert box.everything() == before


def test_it_cannot_rename_a_repository(box, archive, forge):
    from_an_import(box, archive)
    forge(comment(DAY, repo="incubator-example"))
    assert {thread["repo"] for thread in box.list()} == {NAME}
