"""Whatever a reader makes of damaged input, the store and the pipeline accept it, and it can be shown."""

import itertools
import json
from collections import defaultdict
from dataclasses import replace

import pytest
from sqlalchemy import select

from app import analysis
from app.cli.display.threads import print_thread
from app.duplicates import update as duplicate_update
from app.events import Event, ThreadEvent
from app.flakes import queries as flakes
from app.imports import file_import
from app.lifecycle.fold import fold
from app.pipeline import backlog
from app.sources import webhooks
from app.store import dirty
from app.store.repositories import RepositoryIndex
from app.store.tables.decisions import summaries
from app.store.tables.operations import deliveries
from app.views import thread
from tests.examples import NAME, issue_json, repository_json
from tests.fake_github.fixtures import github, hub  # noqa: F401
from tests.sources.example_mail import read_saved
from tests.survival import specimens
from tests.survival.damage import damaged_json, damaged_text, fuzzed

pytestmark = pytest.mark.slow

AT_ONCE = 10
"""The inputs in one example: a batch costs the pipeline little more than one."""
STEP = 10**6

_numbers = itertools.count(STEP, STEP)


def as_bytes(text):
    return text.encode(errors="surrogatepass")


def show_latest(box):
    with box.store.read() as connection:
        repo_index = RepositoryIndex(connection)
        latest = select(summaries).order_by(summaries.c.thread_id.desc()).limit(2 * AT_ONCE)
        for row in connection.execute(latest).mappings().all():
            shown = thread.whole(connection, repo_index, row)
            json.dumps(shown, allow_nan=False, ensure_ascii=False).encode()
            print_thread(shown, full=False)


def show_register(box):
    with box.store.read() as connection:
        for repository in RepositoryIndex(connection).by_id.values():
            tests = flakes.page(
                connection, repository, box.context.now(), flakes.Filter(), offset=0, limit=500
            )
            json.dumps(tests, allow_nan=False, ensure_ascii=False).encode()


def read_files(folder, texts):
    """Read each file as threads of its own, so that no good copy hides a damaged one."""
    return [
        replace(found, number=found.number + offset)
        if isinstance(found, ThreadEvent) and found.number < STEP
        else found
        for text, offset in zip(texts, _numbers, strict=False)
        for found in read_saved(folder, as_bytes(text), repo=NAME)
    ]


def store(box, outcomes):
    tally = file_import.store_outcomes(box.context, outcomes, on_failure=lambda _: None)
    backlog.catch_up(box.context)
    return tally


def assert_all_is_kept(box, outcomes):
    """Each event is stored once, each thread that has a history is listed, and nothing is left waiting."""
    events = [found for found in outcomes if isinstance(found, Event)]
    tally = store(box, outcomes)
    assert tally.events == len(events) >= tally.new > 0
    assert tally.events + tally.skipped + tally.failed == len(outcomes)

    by_thread = defaultdict(list)
    for event in events:
        if isinstance(event, ThreadEvent):
            by_thread[event.repo, event.tracker, event.number].append(event)
    expected = {(tracker, number) for (_, tracker, number), own in by_thread.items() if fold(own, None)}
    with box.store.read() as connection:
        listed = set(map(tuple, connection.execute(select(summaries.c.tracker, summaries.c.number))))
        assert (dirty.count(connection), duplicate_update.waiting(connection)) == (0, 0)
    assert expected and expected <= listed
    show_latest(box)

    before = box.list()
    assert store(box, outcomes).new == 0
    assert box.list() == before


def some_damaged(random, texts):
    return [damaged_text(random, text) for text in random.choices(texts, k=AT_ONCE)]


@fuzzed(4)
def test_mail(box, tmp_path, random):
    assert_all_is_kept(box, read_files(tmp_path, some_damaged(random, specimens.MAILS)))


@fuzzed(4)
def test_pages(box, tmp_path, random):
    assert_all_is_kept(box, read_files(tmp_path, some_damaged(random, specimens.PAGES)))


@fuzzed(4)
def test_exports(box, tmp_path, random):
    texts = [json.dumps(damaged_json(random, specimens.export(7))) for _ in range(AT_ONCE)]
    assert_all_is_kept(box, read_files(tmp_path, [*texts[1:], damaged_text(random, texts[0])]))


@fuzzed(4)
def test_logs_alone_and_quoted_in_an_issue(box, tmp_path, random):
    logs, path = some_damaged(random, specimens.LOGS), tmp_path / "log"
    for log in logs:
        path.write_bytes(as_bytes(log))
        found = analysis.analyze_file(path).to_json()
        json.dumps(found, allow_nan=False)
        assert found["error"] == (None if log.strip() else f"{path}: it is empty")
        assert found["test_signatures"].keys() <= set(found["failed_tests"])
        if excerpt := found["excerpt"]:
            assert 1 <= excerpt["first_line"] <= excerpt["last_line"] <= len(log.splitlines())
    issues = [issue_json(7, "Flaky and slow on CI", f"It fails:\n```\n{log}\n```") for log in logs]
    before = len(box.list())
    assert_all_is_kept(box, read_files(tmp_path, map(json.dumps, issues)))
    assert [found["title"] for found in box.list()] == ["Flaky and slow on CI"] * (before + AT_ONCE)
    show_register(box)


@fuzzed(15)
def test_junit_reports(box, tmp_path, random):
    path = tmp_path / "report.xml"
    path.write_bytes(as_bytes(damaged_text(random, specimens.JUNIT)))
    json.dumps(analysis.analyze_file(path).to_json(), allow_nan=False)
    tally = box.import_(path, repo=NAME)
    assert tally.events + tally.failed == 1
    show_register(box)


def is_readable(name, payload):
    try:
        webhooks.read(name, payload)
    except ValueError:
        return False
    return True


@fuzzed(3)
def test_a_delivery_is_done_unless_the_reader_refuses_it(hub, random):  # noqa: F811
    expected = {}
    for number in itertools.islice(_numbers, AT_ONCE):
        name, payload = random.choice(specimens.deliveries(number))
        payload = damaged_json(random, payload)
        expected[str(number)] = "done" if is_readable(name, payload) else "failed"
        hub.receive(name, payload, guid=str(number))
    hub.work()
    with hub.store.read() as connection:
        rows = connection.execute(select(deliveries).where(deliveries.c.guid.in_(expected))).all()
    assert {row.guid: row.status for row in rows} == expected, [row.error for row in rows]
    show_latest(hub)


def test_an_issue_opened_at_the_end_of_time_is_ranked_like_any_other(box):
    for number in (1, 2):
        issue = issue_json(number, created_at="9999-12-31T23:59:59Z")
        box.deliver("issues", {"action": "opened", "issue": issue, "repository": repository_json()})
    with box.store.read() as connection:
        assert (len(box.list()), duplicate_update.waiting(connection)) == (2, 0)
