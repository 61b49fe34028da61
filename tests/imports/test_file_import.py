import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.imports import file_import
from app.pipeline import backlog, intake, refresh
from tests.examples import NAME, closed, comment, comment_json, issue_json, merged, opened, pull
from tests.harness import Box
from tests.shared_data import DATA, needs_data


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "issues.jsonl"
    threads = (
        issue_json(n, f"Issue {n}", created=n, comment_data=[comment_json(n, n, "Hello", n)])
        for n in range(1, 13)
    )
    path.write_text("\n".join(map(json.dumps, threads)))
    return path


def test_a_second_import_adds_nothing(box, export):
    assert [(tally.events, tally.new) for tally in (box.import_(export), box.import_(export))] == [
        (24, 24),
        (24, 0),
    ]


@pytest.mark.parametrize(("module", "step"), [(intake, "take"), (refresh, "refresh_some")])
def test_an_interrupted_import_is_finished_by_running_it_again(
    box, quick_box, export, monkeypatch, module, step
):
    real, calls = getattr(module, step), iter([False, True])

    def interrupted(*arguments):
        if next(calls):
            raise KeyboardInterrupt
        return real(*arguments, **({"limit": 5} if module is refresh else {}))

    with monkeypatch.context() as patched:
        patched.setattr(file_import, "_BATCH_EVENTS", 10)
        patched.setattr(module, step, interrupted)
        with pytest.raises(KeyboardInterrupt):
            box.import_(export)
    assert len(box.list()) < 12
    box.import_(export)
    quick_box.import_(export)
    assert box.everything() == quick_box.everything()


def test_of_two_arrival_times_the_earlier_stands(box):
    assert [
        box.take(comment(1, minute, "Hello", comment_id=7, at_is_arrival=True)) for minute in (9, 5, 7)
    ] == [1, 0, 0]
    assert box.show(f"{NAME}#1")["comments"][0]["at"] == "2024-03-01T00:05:00Z"


def test_writers_at_the_same_time_agree_with_one_alone(box, quick_box):
    events = [
        event
        for n in range(1, 8)
        for event in (opened(n, n), pull(n + 100, 10, body=f"Fixes #{n}"), merged(n + 100, 60), closed(n, 60))
    ]

    def write(start):
        with Box(box.url) as own:
            for event in events[start::2]:
                own.take(event)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [0, 1, 0, 1]))
    quick_box.take(*events)
    assert box.list() == quick_box.list()
    assert [thread["closed_via"]["number"] for thread in box.list(kind="issue")] == list(range(101, 108))


def test_a_ticket_never_merges_with_a_github_number(box, tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text(json.dumps({"repo": NAME, "key": "WIDGET-4", "number": 4, "title": "The ticket"}))
    box.import_(path)
    box.take(opened(4, title="The issue"))
    ticket = box.show("WIDGET-4")
    assert (ticket["title"], ticket["url"], box.show(f"{NAME}#4")["title"]) == (
        "The ticket",
        None,
        "The issue",
    )


@pytest.mark.slow
@needs_data
def test_three_archives_of_one_month_give_the_same_forty_threads(new_database):
    archives = sorted((DATA / "mail/gitbox").glob("maven-dev-2017-11-*"))
    results = []
    for paths in [*([archive] for archive in archives), archives]:
        with Box(new_database()) as box:
            assert box.import_(*paths).failed == 0
            results.append(box.everything())
    assert len(results[0]) == 40
    assert results[1:] == [results[0]] * 3
    [release] = [t for t in results[0] if (t["repo"], t["number"]) == ("apache/maven-release", 4)]
    assert (release["state"], release["closed_via"]) == ("open", None)
    assert [comment["id"] for comment in release["comments"]].count(341118397) == 1


@pytest.mark.slow
@needs_data
def test_other_mail_gives_no_thread_and_jira_copies_all_parse(quick_box):
    other = quick_box.import_(DATA / "mail/other")
    assert (other.failed, quick_box.list()) == (0, [])
    jira = quick_box.import_(DATA / "mail/jira-bot")
    assert (jira.events, jira.skipped, jira.failed) == (1062 - 292 + 414, 0, 0)


def test_a_thread_that_cannot_be_read_holds_up_no_other_and_rebuild_tries_again(box, export, monkeypatch):
    describe = refresh.describe
    with monkeypatch.context() as patched:
        patched.setattr(
            refresh, "describe", lambda title, *rest: 1 / 0 if title == "Issue 5" else describe(title, *rest)
        )
        with pytest.raises(refresh.SetAside):
            box.import_(export)
        box.work()
    assert {thread["number"] for thread in box.list()} == set(range(1, 13)) - {5}
    backlog.rebuild(box.context)
    assert len(box.list()) == 12
