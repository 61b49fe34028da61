from app.events import Repo
from app.operations import forgetting
from app.store.repositories import RepositoryIndex
from app.store.tables.core import threads
from app.threads import corrections
from app.threads.corrections import Correction
from tests.examples import (
    NAME,
    at,
    closed,
    comment,
    comment_json,
    issue_json,
    merged,
    opened,
    payload,
    pull,
    repository_json,
)
from tests.harness import run

LEAVER, WORDS = "example-leaver", "zanzibarwords"


def test_a_person_is_forgotten_everywhere_and_stays_so(box):
    theirs = [
        opened(2, body=WORDS, actor=LEAVER),
        comment(1, 5, f"Fixed by #12, {WORDS}", actor=LEAVER.title()),
    ]
    box.take(opened(1), comment(1, 4, "Someone else's words"), closed(1, 6, actor=LEAVER), *theirs)
    box.deliver(
        "issue_comment",
        payload("created", issue=issue_json(1), comment=comment_json(1, 9, WORDS, 9, login=LEAVER)),
    )
    with box.store.write() as connection:
        thread = connection.execute(threads.select().where(threads.c.number == 1)).one()
        corrections.record(
            connection,
            thread.repository_id,
            thread.id,
            Correction("label", "performance", True, LEAVER, at(9)),
        )

    assert forgetting.forget_person(box.context, f"@{LEAVER}") == 4
    assert box.take(*theirs, comment(2, 50, WORDS, actor=LEAVER)) == 1

    assert box.tables_that_hold(LEAVER) | box.tables_that_hold(WORDS) == set()
    thread = box.show(f"{NAME}#1")
    assert [(c["author"], c["body"]) for c in thread["comments"]][:2] == [
        ("example-maintainer", "Someone else's words"),
        ("ghost", ""),
    ]
    assert (thread["state"], thread["labels"][0]["reasons"]) == ("closed", ["set by ghost"])


def test_a_repository_is_forgotten_and_the_others_stay(box):
    doomed = repository_json("example-org/zanzibar", 78)
    box.deliver(
        "issues",
        payload(
            "opened", issue=issue_json(1, f"Flaky test_{WORDS}", name=doomed["full_name"]), repository=doomed
        ),
    )
    box.deliver("ping", {"repository": doomed})
    fix = {"repo": Repo(doomed["full_name"])}
    box.take(opened(1), pull(3, body=f"Fixes {NAME}#1", **fix), merged(3, 9, **fix))
    assert box.show(f"{NAME}#1")["ready_to_close"]

    with box.store.read() as connection:
        repository = RepositoryIndex(connection).find(doomed["full_name"])
    assert forgetting.forget_repository(box.context, repository) == 2
    assert box.tables_that_hold("zanzibar") == set()
    assert [(thread["repo"], thread["ready_to_close"]) for thread in box.list()] == [(NAME, False)]


def test_the_command_asks_first():
    run("import", "-", input=f'{{"repo": "{NAME}", "number": 1, "title": "An example"}}')
    assert run("forget", "--repo", NAME, input="n\n").exit_code == 1
    assert run("list", "--json").stdout
    assert run("forget", "--repo", NAME, "--yes").exit_code == 0
    assert not run("list", "--json").stdout
    assert run("forget").exit_code == 2
