"""After an upload is taken back, the store equals one that never had it."""

import io
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text, update

from app import tasks
from app.demo import archive, everyday, flaky_tests, regressions, script
from app.events import CommentRemoved, Repo, RepoSeen, Trust
from app.imports import file_import, take_back, upload_import
from app.labels import training
from app.lifecycle import erasure
from app.operations import export as exporting
from app.operations import forgetting, purge
from app.pipeline import backlog, withdrawal
from app.roles import Actor, Role
from app.sources import files
from app.store import stored_settings
from app.store.tables import metadata
from app.store.tables.core import events, repositories, threads
from app.store.tables.operations import uploads
from tests.examples import (
    NAME,
    REPO,
    at,
    closed,
    comment,
    comment_json,
    commit,
    issue_json,
    opened,
    pull,
)
from tests.harness import Box, Clock
from tests.web.dashboard.test_uploads import OTHER, ROOT, export, listed

_NOT_COMPARED = {"uploads", "tasks", "register_stamps", "store_settings"}
_BOOKKEEPING = {"id", "revision", "index_stamp", "awaits_purge"}
CRASH = "The parser crashes with a segmentation fault on an empty header line"


def contents(box):
    """Every row, with names in the place of ids."""
    with box.store.read() as connection:
        repos = dict(connection.execute(select(repositories.c.id, repositories.c.name)).all())
        names = {
            "repository_id": repos,
            "to_repository_id": repos,
            "thread_id": {
                t.id: (repos[t.repository_id], t.number) for t in connection.execute(select(threads))
            },
            "event_id": dict(connection.execute(select(events.c.id, events.c.key)).all()),
        }
        queries = {t.name: select(t) for t in metadata.sorted_tables if t.name not in _NOT_COMPARED}
        return {
            name: sorted(
                repr(
                    {
                        c: names.get(c, {}).get(v, v) if c in names else v
                        for c, v in row.items()
                        if c not in _BOOKKEEPING
                    }
                )
                for row in connection.execute(query).mappings()
            )
            for name, query in (queries | {"search": text("SELECT * FROM search_texts")}).items()
        }


@pytest.fixture
def never(new_database):
    """The store that never has the upload."""
    with Box(new_database(), Clock()) as made:
        yield made


@pytest.fixture
def operator(box, visit):
    return Operator(box, visit(box, operator=True))


class Operator:
    def __init__(self, box, client):
        self.box, self.client = box, client

    def upload(self, content, home=ROOT):
        assert self.client.post(f"{home}/import", content=content).status_code == 202
        self.box.work()
        with self.box.store.read() as connection:
            return max(connection.scalars(select(uploads.c.id)))

    def upload_events(self, *given, name="upload"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(files, "read", lambda *_, **__: iter(given))
            return self.upload(name)

    def take_back(self, upload_id, home=ROOT):
        for _ in range(2):
            assert self.client.post(f"{home}/import/{upload_id}/take-back").status_code == 200
            self.box.work()
        assert "Taken back by example-maintainer" in self.client.get(f"{home}/import").text


def both(box, never, *given):
    for each in (box, never):
        each.take(*given)
        each.work()


def test_an_archive_that_overlaps_with_imports_before_and_after_it(box, never, operator, tmp_path):
    every = script.numbered([*flaky_tests.THREADS, *regressions.THREADS, *everyday.threads()])
    steps = sorted(((t, step) for t in every for step in t.steps), key=lambda pair: -pair[1].days_ago)
    third = len(steps) // 3
    path = tmp_path / "all.mbox"
    path.write_bytes(archive.mbox(steps, box.clock()))
    read = list(files.read(path))
    both(box, never, *read[:third])
    upload_id = operator.upload(path.read_bytes())
    both(box, never, *read[third::4])
    assert contents(box)["test_notes"] != contents(never)["test_notes"]

    operator.take_back(upload_id)
    assert contents(box) == contents(never)
    assert box.everything() == never.everything()

    operator.upload(path.read_bytes())
    never.import_(path)
    assert box.list() == never.list()


def test_a_repository_goes_if_only_the_upload_brought_it(box, never, operator):
    both(box, never, opened(1, body=f"See {OTHER}#1"), closed(1, 9))
    upload_id = operator.upload_events(
        pull(1, 2, body=f"Fixes {NAME}#1", repo=Repo(OTHER)), commit(3, "Fix #1")
    )
    page = operator.client.get(f"{ROOT}/import/{upload_id}/take-back").text
    assert (
        "2 events that no other" in page and "1 thread known only" in page and f"repository {OTHER}," in page
    )
    assert f"repository {NAME}," not in page
    operator.take_back(upload_id)
    assert contents(box) == contents(never)


def test_a_repository_stays_for_its_settings_without_what_the_upload_said_of_it(box, operator):
    upload_id = operator.upload_events(opened(1, repo=Repo(NAME, github_id=77, private=False)))
    [before] = box.context.repositories()
    with box.store.write() as connection:
        stored_settings.put(connection, "saved_config", {"mode": "off"}, before.id)
    assert "The repository" not in operator.client.get(f"{ROOT}/import/{upload_id}/take-back").text
    operator.take_back(upload_id)
    [after] = box.context.repositories()
    assert (before.private, after.private, after.github_id, box.list()) == (False, None, None, [])


_REPOS = [
    REPO,
    Repo(NAME, github_id=77, private=False),
    Repo(NAME.upper(), private=True, default_branch="trunk"),
]
_EVENTS = st.builds(
    lambda event, repo, minute, origin: replace(
        event, repo=repo, at=at(minute), at_is_arrival=True, origin=origin
    ),
    st.sampled_from(
        [opened(1, title=CRASH), opened(2, title=CRASH), comment(1, 5, "As in #2"), closed(2, 9)]
    ),
    st.sampled_from(_REPOS),
    st.integers(0, 3),
    st.sampled_from("ab"),
)


@pytest.mark.slow
@settings(max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.booleans(), st.lists(_EVENTS, min_size=1, max_size=2)), max_size=4), st.randoms()
)
def test_any_order_of_uploads_other_sources_and_taking_back(tmp_path_factory, visit, arrivals, random):
    folder = tmp_path_factory.mktemp("stores")
    with Box(f"sqlite:///{folder}/a.db", Clock()) as box, Box(f"sqlite:///{folder}/b.db", Clock()) as never:
        operator, made = Operator(box, visit(box, operator=True)), []
        for index, (is_upload, some) in enumerate(arrivals):
            if is_upload:
                made.append(operator.upload_events(*some, name=str(index)))
            else:
                both(box, never, *some)
        for upload_id in random.sample(made, len(made)):
            operator.take_back(upload_id)
        assert contents(box) == contents(never)


def test_what_a_second_upload_gave_too_stays_until_that_is_taken_back(box, operator):
    first, second = (operator.upload(export(issue_json(1), issue_json(n))) for n in (2, 3))
    operator.take_back(first)
    assert listed(box) == [(NAME, 1), (NAME, 3)]
    operator.take_back(second)
    assert not any(contents(box).values())


def test_an_earlier_arrival_and_a_visibility_go_with_the_upload(box, never, operator):
    late = opened(1, 9, at_is_arrival=True, origin="list")
    both(box, never, late)
    early = replace(late, at=at(1), origin="upload", repo=Repo(NAME, github_id=77, private=False))
    upload_id = operator.upload_events(early)
    assert box.list()[0]["opened_at"] == at(1)
    operator.take_back(upload_id)
    assert contents(box) == contents(never)


@pytest.mark.parametrize("uploaded_to", [NAME, OTHER])
def test_repositories_that_were_merged_and_renamed_meanwhile(box, never, operator, uploaded_to):
    known = Repo(OTHER if uploaded_to == NAME else NAME)
    both(box, never, opened(1, repo=known), opened(2, repo=known))
    upload_id = operator.upload_events(*(opened(n, repo=Repo(uploaded_to)) for n in (2, 3)))
    renamed = RepoSeen(repo=Repo(NAME, github_id=77), source="webhook", trust=Trust.GITHUB, former_name=OTHER)
    both(box, never, renamed)
    assert listed(box) == [(NAME, 1), (NAME, 2), (NAME, 3)]
    operator.take_back(upload_id)
    assert contents(box) == contents(never)


def test_a_decision_is_announced_kept_and_holds_again(box, operator):
    content = export(issue_json(1), issue_json(2))
    upload_id = operator.upload(content)
    operator.client.post(
        "/threads/1/decide", data={"kind": "label", "subject": "performance", "answer": "yes"}
    )
    labels, actions = box.show(f"{NAME}#1")["labels"], contents(box)["actions"]
    page = operator.client.get(f"{ROOT}/import/{upload_id}/take-back").text
    assert labels and "Those on 1 of the threads" in page and "The repository" not in page
    operator.take_back(upload_id)
    assert box.list() == [] and len(contents(box)["threads"]) == 1 and contents(box)["actions"] == actions
    assert operator.client.get("").status_code == 200
    operator.upload(content)
    assert box.show(f"{NAME}#1")["labels"] == labels


def test_a_file_in_the_wrong_repository_erases_nothing_at_a_purge(box, never, operator, tmp_path):
    path = tmp_path / "right.json"
    path.write_bytes(export(issue_json(1, body="The right words")))
    for each in (box, never):
        each.import_(path)
    upload_id = operator.upload(export(issue_json(1, body="Another project's", created=90_000)))
    purge.erase_rows(box.store)
    operator.take_back(upload_id)
    assert contents(box) == contents(never)


def test_an_edit_or_removal_stays_once_the_text_before_it_is_erased(box, operator, tmp_path):
    path = tmp_path / "old.json"
    old = [comment_json(1, n, f"Old secret {n}", n) for n in (5, 6)]
    path.write_bytes(export(issue_json(1, body="Kept\nOld secret"), *old))
    box.import_(path)
    path.write_bytes(
        export(
            issue_json(1, body="Kept\nNew", updated=50),
            comment_json(1, 5, "New", 5, updated=50),
            issue_json(2),
        )
    )
    upload_id = operator.upload_events(
        *files.read(path), CommentRemoved(repo=REPO, source="mail", number=1, comment_id=6)
    )
    purge.erase_rows(box.store)
    shown = box.show(f"{NAME}#1")
    operator.take_back(upload_id)
    assert box.everything() == [shown] and box.tables_that_hold("Old secret") == set()
    assert "Kept: 3 edits or removals" in operator.client.get(f"{ROOT}/import").text


@pytest.mark.parametrize("order", [list, reversed])
def test_an_edit_that_was_kept_goes_with_the_upload_that_it_was_kept_for(box, operator, order):
    made = [
        operator.upload(
            export(issue_json(1, body=words, updated=at), comment_json(1, 5, words, 5, updated=at))
        )
        for words, at in (("Old secret", 10), ("New", 50))
    ]
    purge.erase_rows(box.store)
    assert box.tables_that_hold("Old secret") == set()
    for upload_id in order(made):
        operator.take_back(upload_id)
    assert not any(contents(box).values())


def test_a_purge_erases_nothing_for_an_edit_that_was_taken_back_while_it_read(
    box, never, operator, tmp_path, monkeypatch
):
    path = tmp_path / "right.json"
    path.write_bytes(export(issue_json(1, body="The right words")))
    for each in (box, never):
        each.import_(path)
    upload_id = operator.upload(export(issue_json(1, body="Wrong words", updated=50)))
    has_lost_words = erasure.has_lost_words

    def overtaken(events):
        monkeypatch.undo()
        operator.take_back(upload_id)
        return has_lost_words(events)

    monkeypatch.setattr(erasure, "has_lost_words", overtaken)
    purge.erase_rows(box.store)
    assert contents(box) == contents(never)


def test_the_survey_of_labels_forgets_those_of_the_upload(box, operator):
    box.take(opened(1))
    rows = (issue_json(n, labels=[{"name": "zeppelin"}]) for n in range(2, 12))
    upload_id = operator.upload(export(*rows))
    training.want_all(box.context)
    box.work()
    assert "repository_settings" in box.tables_that_hold("zeppelin")
    operator.take_back(upload_id)
    assert box.tables_that_hold("zeppelin") == set()


def test_a_workers_index_forgets_the_threads(box, never, operator):
    both(box, never, opened(1, title="Something else altogether"))
    upload_id = operator.upload_events(opened(2, 1, CRASH))
    with Box(box.url, box.clock) as other_worker:
        Operator(other_worker, operator.client).take_back(upload_id)
    both(box, never, opened(3, 2, "An unrelated wish"), opened(4, 3, CRASH))
    assert contents(box) == contents(never)


def test_it_is_finished_after_dying_in_any_transaction(box, never, operator, monkeypatch):
    monkeypatch.setattr(withdrawal, "_BATCH", 2)
    monkeypatch.setattr(take_back, "_THREADS_AT_ONCE", 2)
    both(box, never, opened(1))
    upload_id = operator.upload(export(*(issue_json(n) for n in range(1, 5)), issue_json(1, name=OTHER)))
    save, calls = tasks.save, []

    def die_every_other_time(*arguments, **state):
        calls.append(None)
        if len(calls) % 2:
            raise RuntimeError
        return save(*arguments, **state)

    monkeypatch.setattr(tasks, "save", die_every_other_time)
    operator.client.post(f"{ROOT}/import/{upload_id}/take-back")
    for _ in range(30):
        box.work()
        box.clock.advance(minutes=1)
    assert len(calls) > 12 and "Taken back by" in operator.client.get(f"{ROOT}/import").text
    assert contents(box) == contents(never)


@pytest.mark.parametrize("how", ["taken back", "forgotten"])
def test_a_worker_that_is_still_reading_stores_no_more(box, operator, monkeypatch, how):
    monkeypatch.setattr(upload_import, "_SLICE", 1)
    box.take(opened(1))
    store, calls = file_import.store_outcomes, []

    def overtaken_at_the_second_slice(*arguments, **options):
        calls.append(None)
        if len(calls) == 2:
            with Box(box.url, box.clock) as second:
                if how == "forgotten":
                    forgetting.forget_repository(second.context, *second.context.repositories())
                else:
                    Operator(second, operator.client).take_back(1, home="")
        return store(*arguments, **options)

    monkeypatch.setattr(file_import, "store_outcomes", overtaken_at_the_second_slice)
    operator.client.post("/import", content=export(*(issue_json(n) for n in (2, 3, 4))))
    box.work()
    assert (len(calls), listed(box)) == (2, [] if how == "forgotten" else [(NAME, 1)])
    assert [task.error for task in box.tasks() if task.error] == []


def test_it_can_be_taken_back_after_a_restore_and_a_forget(box, never, operator, new_database, visit):
    both(box, never, opened(1))
    upload_id = operator.upload_events(opened(1), opened(2), comment(1, 3, "Words", actor="example-leaver"))
    forgetting.forget_person(box.context, "example-leaver")
    exporting.write(box.store.url, written := io.BytesIO())
    with Box(new_database(), box.clock) as restored:
        exporting.load(restored.store, [written.getvalue()])
        backlog.catch_up(restored.context)
        Operator(restored, visit(restored, operator=True)).take_back(upload_id)
        assert contents(restored) == contents(never)


def test_no_button_for_an_earlier_releases_upload_or_a_triager_who_did_not_make_it(quick_box, visit):
    quick_box.take(opened(1))
    triager, admin = visit(quick_box, Role.TRIAGE), visit(quick_box)
    for number in (2, 3, 4):
        triager.post("/import", content=export(issue_json(number)))
    quick_box.work()
    with quick_box.store.write() as connection:
        connection.execute(update(uploads).where(uploads.c.id == 1).values(digest=None))
        connection.execute(update(uploads).where(uploads.c.id == 2).values(actor="example-colleague"))
    for client, offered in ((triager, [3]), (admin, [2, 3])):
        page = client.get("/import").text
        assert [n for n in (1, 2, 3) if f"/import/{n}/take-back" in page] == offered
    assert [triager.post(f"/import/{n}/take-back").status_code for n in (1, 2, 3)] == [409, 403, 200]
    quick_box.work()
    assert listed(quick_box) == [(NAME, 1), (NAME, 2), (NAME, 3)]


def test_the_operators_upload_is_not_that_of_a_namesake_on_github():
    assert take_back.role_needed({"actor": "operator"}, Actor("Operator")) == Role.ADMIN
